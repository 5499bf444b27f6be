package locate

// Entry returns the type of the fields that a map does not declare.
func (t Type) Entry() Type {
	if t.Map == nil {
		return Type{}
	}
	return t.resolve(t.Map.ElementType)
}
