package fieldpath

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fieldmerge/fieldmerge/internal/engine/datum"
	"github.com/fieldmerge/fieldmerge/internal/engine/packed"
)

// A PathElementMatcher matches one element, or with Wildcard any.
type PathElementMatcher struct {
	Wildcard bool
	PathElement
}

// MatchAnyPathElement returns the wildcard.
func MatchAnyPathElement() PathElementMatcher { return PathElementMatcher{Wildcard: true} }

// Equals reports whether both are wildcards, or match the same element.
func (p PathElementMatcher) Equals(p2 PathElementMatcher) bool {
	return p.Wildcard == p2.Wildcard && (p.Wildcard || p.PathElement.Equals(p2.PathElement))
}

// Less reports whether p sorts before p2.
func (p PathElementMatcher) Less(p2 PathElementMatcher) bool { return p.Compare(p2) < 0 }

// Compare puts the wildcard first, and the others in the order of their elements.
func (p PathElementMatcher) Compare(p2 PathElementMatcher) int {
	if p.Wildcard || p2.Wildcard {
		return datum.CompareBools(p2.Wildcard, p.Wildcard)
	}
	return p.PathElement.Compare(p2.PathElement)
}

// A SetMemberMatcher matches the paths that begin with an element that Path
// matches, and either end there or go on as Child matches.
type SetMemberMatcher struct {
	Path  PathElementMatcher
	Child *SetMatcher
}

// A SetMatcher is a tree of patterns for paths.
type SetMatcher struct {
	wildcard bool
	members  []*SetMemberMatcher // sorted
}

// NewSetMatcher returns a matcher of every path if wildcard is set, and otherwise
// of what its members match. A member that is a wildcard hides all the others.
func NewSetMatcher(wildcard bool, members ...*SetMemberMatcher) *SetMatcher {
	members = slices.Clone(members)
	slices.SortStableFunc(members, func(a, b *SetMemberMatcher) int { return a.Path.Compare(b.Path) })
	return &SetMatcher{wildcard, members}
}

// MatchAnySet returns a matcher of every path.
func MatchAnySet() *SetMatcher { return &SetMatcher{wildcard: true} }

// PrefixMatcher returns a matcher of the paths that lead to, or continue, the
// given prefix. A part is a PathElementMatcher, or anything that MakePath takes.
func PrefixMatcher(parts ...any) (*SetMatcher, error) {
	matcher := MatchAnySet()
	for _, part := range slices.Backward(parts) {
		step, ok := part.(PathElementMatcher)
		if !ok {
			var err error
			step.PathElement, err = elementOf(part)
			if errors.Is(err, errNoElement) {
				return nil, fmt.Errorf("unexpected type %T", part)
			} else if err != nil {
				return nil, err
			}
		}
		matcher = &SetMatcher{members: []*SetMemberMatcher{{step, matcher}}}
	}
	return matcher, nil
}

// MakePrefixMatcherOrDie is PrefixMatcher for literals. It panics on an error.
func MakePrefixMatcherOrDie(parts ...any) *SetMatcher { return must(PrefixMatcher(parts...)) }

func (s *SetMatcher) matchesAll() bool { return s != nil && s.wildcard }

// Merge returns a matcher with the members of both. Equal members become one,
// whose Child is the merge of theirs.
func (s *SetMatcher) Merge(s2 *SetMatcher) *SetMatcher {
	switch {
	case s.matchesAll() || s2.matchesAll():
		return MatchAnySet()
	case s == nil:
		return s2
	case s2 == nil:
		return s
	}
	merged := new(SetMatcher)
	for _, member := range NewSetMatcher(false, slices.Concat(s.members, s2.members)...).members {
		if last := len(merged.members) - 1; last >= 0 && merged.members[last].Path.Equals(member.Path) {
			merged.members[last] = &SetMemberMatcher{member.Path, merged.members[last].Child.Merge(member.Child)}
		} else {
			merged.members = append(merged.members, member)
		}
	}
	return merged
}

// FilterIncludeMatches returns the members that the pattern matches. If it
// matches every path, that is s itself.
func (s *Set) FilterIncludeMatches(pattern *SetMatcher) *Set {
	if pattern.matchesAll() {
		return s
	}
	out := packed.NewBuilder()
	pattern.addMatches(out, s.pack())
	return newSet(out.Finish())
}

func (s *SetMatcher) addMatches(out *packed.Builder, content packed.Set) {
	if s == nil || len(s.members) == 0 {
		return
	}
	if first := s.members[0]; first.Path.Wildcard {
		entries := content.Entries()
		for entries.Next() {
			first.Child.addEntry(out, &entries.Entry)
		}
		return
	}
	if len(s.members) > fewMatchers && !content.IsWiderThan(len(s.members)) {
		s.addMatchesByEntry(out, content)
		return
	}
	var room labelRoom
	for i, member := range s.members {
		if i == 0 || !member.Path.Equals(s.members[i-1].Path) {
			label, _ := member.Path.label(room[:0])
			entry := content.Find(label)
			member.Child.addEntry(out, &entry)
		}
	}
}

const fewMatchers = 16

// addMatchesByEntry serves a matcher that is wider than the level. Below a
// wildcard, it meets every item of a list.
func (s *SetMatcher) addMatchesByEntry(out *packed.Builder, content packed.Set) {
	var room labelRoom
	for entries := content.Entries(); entries.Next(); {
		i, found := slices.BinarySearchFunc(s.members, entries.Label, func(member *SetMemberMatcher, wanted packed.Label) int {
			label, _ := member.Path.label(room[:0])
			return label.Compare(wanted)
		})
		if found {
			s.members[i].Child.addEntry(out, &entries.Entry)
		}
	}
}

// addEntry adds an entry whose label matched, with what s matches below it.
func (s *SetMatcher) addEntry(out *packed.Builder, entry *packed.Entry) {
	if !entry.HasBelow || s.matchesAll() {
		entry.HasBelow = !entry.Below.IsEmpty()
		out.Add(entry)
		return
	}
	mark := out.OpenEntry(entry)
	s.addMatches(out, entry.Below)
	out.Close(mark, entry.Member)
}
