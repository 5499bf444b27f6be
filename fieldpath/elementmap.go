package fieldpath

import "github.com/fieldmerge/fieldmerge/value"

// A PathElementMap maps elements to anything. The zero value is empty.
type PathElementMap struct{ entries *sortedMap[any] }

// MakePathElementMap returns an empty map. The size is only a hint.
func MakePathElementMap(size int) PathElementMap { return PathElementMap{} }

// Insert sets the value of pe.
func (s *PathElementMap) Insert(pe PathElement, v any) {
	if s.entries == nil {
		s.entries = new(sortedMap[any])
	}
	*s.entries.place(&pe) = v
}

// Get returns the value of pe, if it has one.
func (s *PathElementMap) Get(pe PathElement) (any, bool) {
	var room labelRoom
	label, _ := pe.label(room[:0])
	return s.entries.get(label)
}

// A PathElementValueMap maps elements to values. The zero value is empty.
type PathElementValueMap struct{ values PathElementMap }

// MakePathElementValueMap returns an empty map. The size is only a hint.
func MakePathElementValueMap(size int) PathElementValueMap { return PathElementValueMap{} }

// Insert sets the value of pe.
func (s *PathElementValueMap) Insert(pe PathElement, v value.Value) { s.values.Insert(pe, v) }

// Get returns the value of pe, if it has one.
func (s *PathElementValueMap) Get(pe PathElement) (value.Value, bool) {
	found, ok := s.values.Get(pe)
	v, _ := found.(value.Value)
	return v, ok
}
