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
	packed  packed.Set
	members *sortedMap[struct{}]
	// children is atomic because handing out a child counts as a read.
	children atomic.Pointer[sortedMap[*Set]]
}

// A storedSet is a Set and its level in one allocation.
type storedSet struct {
	set   Set
	level level
}

func (s *storedSet) hold(content packed.Set) *Set {
	s.level.packed = content
	s.set = Set{PathElementSet{&s.level}, SetNodeMap{&s.level}}
	return &s.set
}

func newSet(content packed.Set) *Set {
	if content == "" {
		return new(Set)
	}
	return new(storedSet).hold(content)
}

func init() {
	link.Pack = func(set any) packed.Set { return set.(*Set).pack() }
	link.Unpack = func(content packed.Set) any { return newSet(content) }
	link.Element = func(label packed.Label) any { return new(elementMaker).element(label) }
}

// intact returns the packed form if it is still the whole truth.
func (s *Set) intact() (packed.Set, bool) {
	if s == nil {
		return "", true
	}
	switch l := s.Members.level; {
	case l != s.Children.level:
		return "", false
	case l == nil:
		return "", true
	default:
		return l.packed, l.members == nil && l.children.Load() == nil
	}
}

func (s *Set) pack() packed.Set {
	if content, ok := s.intact(); ok {
		return content
	}
	out := packed.NewBuilder()
	s.packInto(out)
	return out.Finish()
}

// packInto interleaves members and children.
func (s *Set) packInto(out *packed.Builder) {
	members := s.Members.level.memberCursor()
	member, more := members.next()
	add := func(label packed.Label, content packed.Set, unpacked *Set) {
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
		if unpacked == nil {
			out.Add(&entry)
			return
		}
		mark := out.OpenEntry(&entry)
		unpacked.packInto(out)
		out.CloseKeeping(mark, entry.Member)
	}
	for label, child := range s.Children.level.eachChild {
		add(label, child.content, child.unpacked)
	}
	for ; more; member, more = members.next() {
		out.Leaf(member)
	}
}

// A memberCursor steps through the members of a level in either form.
type memberCursor struct {
	entries packed.Cursor
	run     []slot[struct{}]
	runs    [][]slot[struct{}]
}

func (l *level) memberCursor() memberCursor {
	switch {
	case l == nil:
		return memberCursor{}
	case l.members != nil:
		return memberCursor{runs: l.members.runs}
	}
	return memberCursor{entries: l.packed.Entries()}
}

func (c *memberCursor) next() (label packed.Label, ok bool) {
	if len(c.run) == 0 && len(c.runs) > 0 {
		c.run, c.runs = c.runs[0], c.runs[1:]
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

// A child is what lies below a label: content, unless it is unpacked.
type child struct {
	content  packed.Set
	unpacked *Set
}

func childOf(s *Set) child {
	if content, ok := s.intact(); ok {
		return child{content: content}
	}
	return child{unpacked: s}
}

// eachChild yields the children without unpacking them.
func (l *level) eachChild(yield func(packed.Label, child) bool) {
	if l == nil {
		return
	}
	if children := l.children.Load(); children != nil {
		children.all(func(label packed.Label, s *Set) bool { return yield(label, childOf(s)) })
		return
	}
	entries := l.packed.Entries()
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
	entries := l.packed.Entries()
	for entries.Next() {
		if entries.HasBelow {
			children.push(entries.BelowLabel(), new(storedSet).hold(entries.Below))
		}
	}
	l.children.CompareAndSwap(nil, children)
	return l.children.Load()
}
