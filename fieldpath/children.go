package fieldpath

import (
	"iter"

	"github.com/fieldmerge/fieldmerge/internal/engine/packed"
	"github.com/fieldmerge/fieldmerge/schema"
)

// A SetNodeMap holds, for each element, the Set of paths that continue after it.
// The zero value is empty. Methods named like those of [Set] do the same.
type SetNodeMap struct{ level *level }

// Descend returns a view of the set below pe, which it adds if need be.
func (s *SetNodeMap) Descend(pe PathElement) *Set {
	if s.level == nil {
		s.level = new(level)
	}
	below := s.level.unpackChildren().place(&pe)
	if *below == nil {
		*below = newView("")
	}
	return *below
}

// Get returns a view of the set below pe, if there is one.
func (s *SetNodeMap) Get(pe PathElement) (*Set, bool) {
	var room labelRoom
	label, _ := pe.label(room[:0])
	if _, _, found := s.level.findChild(label); !found {
		return nil, false
	}
	return s.level.unpackChildren().get(label)
}

// All yields the elements that have a set below them, in order.
func (s *SetNodeMap) All() iter.Seq[PathElement] {
	return func(yield func(PathElement) bool) {
		var maker elementMaker
		for label := range s.level.eachChild {
			if !yield(maker.element(label)) {
				return
			}
		}
	}
}

// Iterate calls f for each element that has a set below it, in order.
func (s *SetNodeMap) Iterate(f func(PathElement)) {
	for pe := range s.All() {
		f(pe)
	}
}

// Size returns the number of members in all the sets.
func (s *SetNodeMap) Size() (size int) {
	if s.level == nil {
		return 0
	}
	children := s.level.children.Load()
	if children == nil {
		return s.level.peek().Size() - s.level.peek().SizeAtTop()
	}
	for _, run := range children.runs {
		for i := range run.slots {
			size += run.slots[i].value.Size()
		}
	}
	return size
}

// Empty reports whether none of the sets has a member.
func (s *SetNodeMap) Empty() bool {
	for _, child := range s.level.eachChild {
		if !child.content.IsEmpty() || !child.view.Empty() {
			return false
		}
	}
	return true
}

func (s *SetNodeMap) alone() *Set { return &Set{Children: *s} }

// Copy returns an independent copy.
func (s *SetNodeMap) Copy() SetNodeMap { return s.alone().Copy().Children }

// Equals reports whether both have equal sets below equal elements.
func (s *SetNodeMap) Equals(s2 *SetNodeMap) bool {
	return packed.Equal(s.alone().pack(), s2.alone().pack())
}

// Union returns the paths that are in either.
func (s *SetNodeMap) Union(s2 *SetNodeMap) *SetNodeMap {
	return &s.alone().Union(s2.alone()).Children
}

// Intersection returns the paths that are in both.
func (s *SetNodeMap) Intersection(s2 *SetNodeMap) *SetNodeMap {
	return &s.alone().Intersection(s2.alone()).Children
}

// Difference returns the paths that are not in s2.
func (s *SetNodeMap) Difference(s2 *Set) *SetNodeMap {
	return &s.alone().Difference(s2).Children
}

// RecursiveDifference returns the paths that neither are in s2 nor continue one that is.
func (s *SetNodeMap) RecursiveDifference(s2 *Set) *SetNodeMap {
	return &s.alone().RecursiveDifference(s2).Children
}

// Leaves returns the paths that no other continues.
func (s *SetNodeMap) Leaves() *SetNodeMap { return &s.alone().Leaves().Children }

// EnsureNamedFieldsAreMembers adds the declared fields on the way to each path.
func (s *SetNodeMap) EnsureNamedFieldsAreMembers(sc *schema.Schema, tr schema.TypeRef) *SetNodeMap {
	return &s.alone().EnsureNamedFieldsAreMembers(sc, tr).Children
}

// FilterIncludeMatches returns the paths that the pattern matches.
func (s *SetNodeMap) FilterIncludeMatches(pattern *SetMatcher) *SetNodeMap {
	if pattern.matchesAll() {
		return s
	}
	return &s.alone().FilterIncludeMatches(pattern).Children
}
