package value

import (
	"slices"
	"strings"
)

// A Field is a name with its value.
type Field struct {
	Name  string
	Value Value
}

// A FieldList is the key of a list item: fields with distinct names.
type FieldList []Field

// Copy returns a new list of the same fields.
func (f FieldList) Copy() FieldList {
	return append(make(FieldList, 0, len(f)), f...)
}

// Sort orders the fields by name, stably.
func (f FieldList) Sort() {
	slices.SortStableFunc(f, func(a, b Field) int { return strings.Compare(a.Name, b.Name) })
}

// Less reports whether f sorts before rhs.
func (f FieldList) Less(rhs FieldList) bool { return f.Compare(rhs) < 0 }

// Compare orders lists position by position, name and then value, a prefix
// first. It does not sort them.
func (f FieldList) Compare(rhs FieldList) int {
	return slices.CompareFunc(f, rhs, func(a, b Field) int {
		if order := strings.Compare(a.Name, b.Name); order != 0 {
			return order
		}
		return Compare(a.Value, b.Value)
	})
}

// Equals reports whether the lists have equal fields in the same order.
func (f FieldList) Equals(rhs FieldList) bool {
	return slices.EqualFunc(f, rhs, func(a, b Field) bool { return a.Name == b.Name && Equals(a.Value, b.Value) })
}
