package fieldpath

import (
	"iter"

	"github.com/fieldmerge/fieldmerge/internal/engine/packed"
)

// A PathElementSet is an ordered set of elements. The zero value is empty.
type PathElementSet struct{ level *level }

// MakePathElementSet returns an empty set. The size is only a hint.
func MakePathElementSet(size int) PathElementSet { return PathElementSet{} }

// Insert adds pe, unless an equal element is there.
func (s *PathElementSet) Insert(pe PathElement) {
	if s.level == nil {
		s.level = new(level)
	}
	s.level.unpackMembers().place(&pe)
}

// Has reports whether pe is in the set.
func (s *PathElementSet) Has(pe PathElement) bool {
	var room labelRoom
	label, _ := pe.label(room[:0])
	_, found := s.level.findMember(label)
	return found
}

// Size returns the number of elements.
func (s *PathElementSet) Size() int {
	switch {
	case s.level == nil:
		return 0
	case s.level.members != nil:
		return s.level.members.size
	}
	return s.level.peek().SizeAtTop()
}

// All yields the elements in order.
func (s *PathElementSet) All() iter.Seq[PathElement] {
	return func(yield func(PathElement) bool) {
		var maker elementMaker
		members := s.level.memberCursor()
		for label, ok := members.next(); ok && yield(maker.element(label)); {
			label, ok = members.next()
		}
	}
}

// Iterate calls f for each element, in order.
func (s *PathElementSet) Iterate(f func(PathElement)) {
	for pe := range s.All() {
		f(pe)
	}
}

func (s *PathElementSet) pack() packed.Set { return (&Set{Members: *s}).pack() }

func membersOf(content packed.Set) *PathElementSet { return &newSet(content).Members }

// Copy returns an independent set of the same elements.
func (s PathElementSet) Copy() PathElementSet { return *membersOf(s.pack()) }

// Equals reports whether the sets have equal elements.
func (s *PathElementSet) Equals(s2 *PathElementSet) bool { return packed.Equal(s.pack(), s2.pack()) }

// Union returns the elements that are in either set.
func (s *PathElementSet) Union(s2 *PathElementSet) *PathElementSet {
	return membersOf(packed.Union(s.pack(), s2.pack()))
}

// Intersection returns the elements that are in both sets.
func (s *PathElementSet) Intersection(s2 *PathElementSet) *PathElementSet {
	return membersOf(packed.Intersection(s.pack(), s2.pack()))
}

// Difference returns the elements of s that are not in s2.
func (s *PathElementSet) Difference(s2 *PathElementSet) *PathElementSet {
	return membersOf(packed.Difference(s.pack(), s2.pack()))
}
