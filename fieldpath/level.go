package fieldpath

import (
	"sync/atomic"

	"github.com/fieldmerge/fieldmerge/internal/engine/link"
	"github.com/fieldmerge/fieldmerge/internal/engine/packed"
)

// A level is the storage behind a Set's Members and Children. It starts packed,
// which is what every operation reads and returns. Its members are unpacked by
// the first write to them, and its children once a caller could write to one;
// from then on the unpacked form is the truth.
type level struct {
	packed  packed.Editable
	pile    *pile // if set, it stands for packed
	members *sortedMap[struct{}]
	// children is atomic because handing out a child counts as a read.
	children atomic.Pointer[sortedMap[*Set]]
	snapshot atomic.Pointer[snapshot]
	// A view keeps no snapshot, or each level of a deep set would hold all below it.
	isView bool
}

// content returns the packed form, which later writes may have outdated.
func (l *level) content() packed.Set {
	if l.pile != nil {
		return l.pile.joined()
	}
	return l.packed.Set()
}

// peek is content for a caller that keeps none of it, and calls no code of the user's.
// It spares the next Insert a copy.
func (l *level) peek() packed.Set {
	if l.pile != nil {
		return l.pile.joined()
	}
	return l.packed.Peek()
}

// A storedSet is a Set and its level in one allocation.
type storedSet struct {
	set   Set
	level level
}

func (s *storedSet) hold(content packed.Set) *Set {
	s.level.packed = packed.EditableOf(content)
	s.set = Set{PathElementSet{&s.level}, SetNodeMap{&s.level}}
	return &s.set
}

func newSet(content packed.Set) *Set {
	if content == "" {
		return new(Set)
	}
	return new(storedSet).hold(content)
}

func newView(content packed.Set) *Set {
	view := new(storedSet)
	view.level.isView = true
	return view.hold(content)
}

func init() {
	link.Pack = func(set any) packed.Set { return set.(*Set).pack() }
	link.Unpack = func(content packed.Set) any { return newSet(content) }
	link.Element = func(label packed.Label) any { return new(elementMaker).element(label) }
}

func (s *Set) isZero() bool { return s == nil || *s == Set{} }

// isIntact reports whether the packed form is still the whole truth.
func (s *Set) isIntact() bool {
	if s.isZero() {
		return true
	}
	l := s.Members.level
	return l == s.Children.level && l.members == nil && l.children.Load() == nil
}

// intact returns the packed form, as peek does, if s is intact.
func (s *Set) intact() (packed.Set, bool) {
	switch {
	case s.isZero():
		return "", true
	case s.isIntact():
		return s.Members.level.peek(), true
	}
	return "", false
}

// A memberCursor steps through the members of a level in either form.
type memberCursor struct {
	entries packed.Cursor
	run     []slot[struct{}]
	runs    []run[struct{}]
}

func (l *level) memberCursor() memberCursor {
	switch {
	case l == nil:
		return memberCursor{}
	case l.members != nil:
		return memberCursor{runs: l.members.runs}
	}
	return memberCursor{entries: l.content().Entries()}
}

func (c *memberCursor) next() (label packed.Label, ok bool) {
	if len(c.run) == 0 && len(c.runs) > 0 {
		c.run, c.runs = c.runs[0].slots, c.runs[1:]
	}
	if len(c.run) > 0 {
		label, c.run = c.run[0].label, c.run[1:]
		return label, true
	}
	for c.entries.Next() {
		if c.entries.Member {
			return c.entries.Label, true
		}
	}
	return label, false
}

// A child is what lies below a label: a view if the level is unpacked, or else content.
type child struct {
	content packed.Set
	view    *Set
}

func (c child) packed() (packed.Set, bool) {
	if c.view != nil {
		return c.view.intact()
	}
	return c.content, true
}

// findMember returns a member as the level spells it.
func (l *level) findMember(label packed.Label) (packed.Label, bool) {
	switch {
	case l == nil:
		return packed.Label{}, false
	case l.members != nil:
		member, found := l.members.find(label)
		return member.label, found
	}
	entry := l.peek().Find(label)
	return entry.Label, entry.Member
}

// findChild returns a child and its label, without unpacking anything.
func (l *level) findChild(label packed.Label) (packed.Label, child, bool) {
	if l == nil {
		return packed.Label{}, child{}, false
	}
	if children := l.children.Load(); children != nil {
		below, found := children.find(label)
		return below.label, child{view: below.value}, found
	}
	entry := l.peek().Find(label)
	return entry.BelowLabel(), child{content: entry.Below}, entry.HasBelow
}

// eachChild yields the children without unpacking them.
func (l *level) eachChild(yield func(packed.Label, child) bool) {
	if l == nil {
		return
	}
	if children := l.children.Load(); children != nil {
		children.all(func(label packed.Label, s *Set) bool { return yield(label, child{view: s}) })
		return
	}
	entries := l.content().Entries()
	for entries.Next() {
		if entries.HasBelow && !yield(entries.BelowLabel(), child{content: entries.Below}) {
			return
		}
	}
}

func (l *level) unpackMembers() *sortedMap[struct{}] {
	if l.members == nil {
		members, cursor := new(sortedMap[struct{}]), l.memberCursor()
		for label, ok := cursor.next(); ok; label, ok = cursor.next() {
			members.push(label, struct{}{})
		}
		l.members = members
	}
	return l.members
}

func (l *level) unpackChildren() *sortedMap[*Set] {
	if children := l.children.Load(); children != nil {
		return children
	}
	children := new(sortedMap[*Set])
	entries := l.content().Entries()
	for entries.Next() {
		if entries.HasBelow {
			children.push(entries.BelowLabel(), newView(entries.Below))
		}
	}
	l.children.CompareAndSwap(nil, children)
	return l.children.Load()
}
