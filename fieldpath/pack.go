package fieldpath

import (
	"cmp"
	"math"
	"slices"

	"github.com/fieldmerge/fieldmerge/internal/engine/packed"
)

// pack returns the present content of s.
func (s *Set) pack() packed.Set {
	switch {
	case s.isZero():
		return ""
	case s.isIntact():
		return s.Members.level.content()
	}
	return s.repack()
}

// peek is pack for a caller that keeps none of it.
func (s *Set) peek() packed.Set {
	if content, ok := s.intact(); ok {
		return content
	}
	return s.repack()
}

// A snapshot is the packed form of a set that has unpacked parts. A caller who
// holds a view can assign to it, which no method sees, so a snapshot lists all the
// parts and is checked against them. That is far cheaper than packing them.
type snapshot struct {
	content packed.Set
	root    state
	parts   []part
}

type part struct {
	set *Set
	was state
}

// A state tells whether a set has changed at its own level.
type state struct {
	set               Set
	members, children levelState
}

// What a level has unpacked can only grow, so a count of it tells.
type levelState struct {
	packed packed.Edition
	stamp  int
}

func (s *Set) state() state {
	now := state{set: *s}
	if l := s.Members.level; l != nil {
		now.members = levelState{l.packed.Edition(), l.members.stamp()}
	}
	if l := s.Children.level; l != nil {
		now.children = levelState{l.packed.Edition(), l.children.Load().stamp()}
	}
	return now
}

// home returns the level in which a set that is not intact keeps its snapshot.
func (s *Set) home() *level { return cmp.Or(s.Children.level, s.Members.level) }

func (s *Set) repack() packed.Set {
	last := s.home().snapshot.Load()
	if last != nil && last.root == s.state() && !slices.ContainsFunc(last.parts, part.hasChanged) {
		return last.content
	}
	next := &snapshot{root: s.state()}
	if last != nil {
		next.parts = make([]part, 0, len(last.parts)+1)
	}
	out := packed.NewBuilder()
	s.packInto(out, next)
	next.content = out.Finish()
	if !s.home().isView {
		s.home().snapshot.Store(next)
	}
	return next.content
}

func (p part) hasChanged() bool { return p.set.state() != p.was }

// packInto interleaves members and children.
func (s *Set) packInto(out *packed.Builder, taken *snapshot) {
	members := s.Members.level.memberCursor()
	member, more := members.next()
	for label, child := range s.Children.level.eachChild {
		if child.view != nil {
			taken.parts = append(taken.parts, part{child.view, child.view.state()})
		}
		content, isPacked := child.packed()
		entry := packed.Entry{Label: label, HasBelow: true, Below: content}
		for ; more; member, more = members.next() {
			if order := member.Compare(label); order > 0 || entry.Member {
				break
			} else if order < 0 {
				out.Leaf(member)
				continue
			}
			entry.Label, entry.Member = member, true
			entry.SpellBelow(label)
		}
		if isPacked {
			out.Add(&entry)
			continue
		}
		mark := out.OpenEntry(&entry)
		child.view.packInto(out, taken)
		out.CloseKeeping(mark, entry.Member)
	}
	for ; more; member, more = members.next() {
		out.Leaf(member)
	}
}

// roughSize returns the bytes that s has when packed, or had when it last was. A view
// that is not intact counts as large, since only packing it would tell.
func (s *Set) roughSize() int {
	if !s.isIntact() {
		if s.home().isView {
			return math.MaxInt
		}
		if last := s.home().snapshot.Load(); last != nil {
			return len(last.content)
		}
	}
	return len(s.peek())
}

// packWithin returns a set that agrees with s at every label of scope. For a small
// scope that takes no look at the rest of s.
func (s *Set) packWithin(scope packed.Set) packed.Set {
	const ratio = 16
	if s.isIntact() || s.roughSize() < ratio*len(scope) {
		return s.pack()
	}
	out := packed.NewBuilder()
	s.packWithinInto(out, scope)
	return out.Finish()
}

func (s *Set) packWithinInto(out *packed.Builder, scope packed.Set) {
	for wanted := scope.Entries(); wanted.Next(); {
		var entry packed.Entry
		entry.Label, entry.Member = s.Members.level.findMember(wanted.Label)
		label, child, found := s.Children.level.findChild(wanted.Label)
		if !found {
			out.Add(&entry)
			continue
		}
		entry.SpellBelow(label)
		mark := out.OpenEntry(&entry)
		cmp.Or(child.view, newSet(child.content)).packWithinInto(out, wanted.Below)
		out.CloseKeeping(mark, entry.Member)
	}
}
