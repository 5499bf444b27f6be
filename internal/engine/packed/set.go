// Package packed stores a set of field paths in one string.
//
// A string is immutable, holds no pointers and costs one allocation, so sets are
// shared freely, the collector never looks inside, and a subtree that an
// operation leaves alone is copied or compared as bytes.
package packed

import "runtime"

// A Set is one level of a tree of paths: its entries in label order. The empty
// string is the empty set. An entry is
//
//	header   the label's kind, and the flags below
//	label    length and text
//	alias    length and text, if flagAlias
//	below    four bytes of length and a Set, if flagBelow
//
// A level of more than maxUnindexed entries has flagIndexed in its first header,
// and after them four bytes for the offset of each entry and four for their count.
// Every level ends with four bytes for its number of members at all depths.
type Set string

const (
	kindMask    = 7
	flagMember  = 1 << 3
	flagBelow   = 1 << 4
	flagAlias   = 1 << 5
	flagIndexed = 1 << 6

	maxUnindexed = 16
)

// An Entry is what a level holds for one label.
type Entry struct {
	Label Label
	// Below holds the paths that continue after the label, if HasBelow. It may
	// be empty even so, as fieldpath's Descend leaves it.
	Below    Set
	HasBelow bool
	// Member says that the path which ends in the label is in the set.
	Member bool
	// alias, if not empty, is how the paths below spell the label. A union can
	// take its member 1 from one operand, and what lies below 1.0 from the other.
	alias string
}

// BelowLabel returns the label as the paths in Below spell it.
func (e *Entry) BelowLabel() Label {
	if e.alias != "" {
		return Label{e.Label.Kind, e.alias}
	}
	return e.Label
}

// SpellBelow sets what BelowLabel returns to a label equal to e.Label.
func (e *Entry) SpellBelow(label Label) {
	e.alias = ""
	if !e.Member {
		e.Label = label
	} else if label.Text != e.Label.Text {
		e.alias = label.Text
	}
}

// A Cursor steps through the entries of a level.
type Cursor struct {
	Entry
	rest string
}

func uint32At(s string, i int) int {
	s = s[i : i+4]
	return int(uint32(s[0]) | uint32(s[1])<<8 | uint32(s[2])<<16 | uint32(s[3])<<24)
}

// split separates the entries of a level from its offsets.
func (s Set) split() (entries, offsets string) {
	if s == "" {
		return "", ""
	}
	end := len(s) - 4
	if s[0]&flagIndexed == 0 {
		return string(s[:end]), ""
	}
	end -= 4
	start := end - 4*uint32At(string(s), end)
	return string(s[:start]), string(s[start:end])
}

// IsWiderThan reports whether the level is large, and has more than n entries.
func (s Set) IsWiderThan(n int) bool {
	_, offsets := s.split()
	return len(offsets)/4 > n
}

// LabelsExceed reports whether the labels of the level take more than size bytes.
func (s Set) LabelsExceed(size int) bool {
	if len(s) <= size {
		return false
	}
	for c := s.Entries(); size >= 0 && c.Next(); {
		size -= 1 + len(c.Label.Text)
	}
	return size < 0
}

// Entries returns a Cursor that stands before the first entry.
func (s Set) Entries() Cursor {
	entries, _ := s.split()
	return Cursor{rest: entries}
}

// Next moves to the next entry, and reports whether there is one.
func (c *Cursor) Next() bool {
	s := c.rest
	if s == "" {
		return false
	}
	header := s[0]
	text, rest := cutSized(s[1:])
	c.Label = Label{LabelKind(header & kindMask), text}
	c.Member, c.HasBelow = header&flagMember != 0, header&flagBelow != 0
	// Storing a string costs a write barrier, and cutting one short does not.
	c.alias = c.alias[:0]
	if !c.HasBelow {
		c.Below, c.rest = c.Below[:0], rest
		return true
	}
	if header&flagAlias != 0 {
		c.alias, rest = cutSized(rest)
	}
	end := 4 + uint32At(rest, 0)
	c.Below, c.rest = Set(rest[4:end]), rest[end:]
	return true
}

func cutLabel(entry string) (Label, string) {
	text, rest := cutSized(entry[1:])
	return Label{LabelKind(entry[0] & kindMask), text}, rest
}

// Find returns the entry of a label. Without one, it is the zero Entry.
func (s Set) Find(label Label) Entry {
	c := Cursor{rest: s.seek(label)}
	c.Next()
	return c.Entry
}

// Step is Find for a caller that needs only two of the entry's fields.
func (s Set) Step(label Label) (below Set, member bool) {
	entry := s.seek(label)
	if entry == "" {
		return "", false
	}
	_, rest := cutLabel(entry)
	below, _ = cutBelow(entry[0], rest)
	return below, entry[0]&flagMember != 0
}

// StepField is Step for a field. It is most of the time of a look-up.
func (s Set) StepField(name string) (below Set, member bool) {
	if s == "" || s[0]&flagIndexed != 0 {
		return s.Step(Field(name))
	}
	for entries := string(s[:len(s)-4]); entries != ""; {
		header := entries[0]
		text, rest := cutSized(entries[1:])
		if below, entries = cutBelow(header, rest); text == name && LabelKind(header&kindMask) == FieldLabel {
			return below, header&flagMember != 0
		}
	}
	return "", false
}

// Prefetch loads a small set that has an index into the processor's cache all at
// once. A binary search would wait for one line after another.
func (s Set) Prefetch() {
	const line, most = 64, 4 << 10
	if s == "" || len(s) > most || s[0]&flagIndexed == 0 {
		return
	}
	var sum byte
	for i := line; i < len(s); i += line {
		sum += s[i]
	}
	runtime.KeepAlive(sum)
}

// seek returns the level's bytes from the entry of label on, or nothing.
func (s Set) seek(label Label) string {
	entries, offsets := s.split()
	if offsets != "" {
		if position, found := search(entries, offsets, label); found {
			return entries[uint32At(offsets, 4*position):]
		}
		return ""
	}
	for entries != "" {
		found, rest := cutLabel(entries)
		// Equal labels have one length, since all numbers have, unless a key has references.
		if (len(found.Text) == len(label.Text) || label.Kind == KeyLabel) && found.Equal(label) {
			return entries
		}
		_, entries = cutBelow(entries[0], rest)
	}
	return ""
}

// search returns the position that label has, or would have, in a level with an index.
func search(entries, offsets string, label Label) (position int, found bool) {
	for end := len(offsets) / 4; position < end; {
		middle := (position + end) / 2
		other, _ := cutLabel(entries[uint32At(offsets, 4*middle):])
		switch order := other.Compare(label); {
		case order == 0:
			return middle, true
		case order < 0:
			position = middle + 1
		default:
			end = middle
		}
	}
	return position, false
}

// cutBelow takes the part of an entry that follows its label.
func cutBelow(header byte, s string) (below Set, rest string) {
	if header&flagBelow == 0 {
		return "", s
	}
	if header&flagAlias != 0 {
		_, s = cutSized(s)
	}
	end := 4 + uint32At(s, 0)
	return Set(s[4:end]), s[end:]
}

// IsEmpty reports whether the set has no member at any depth.
func (s Set) IsEmpty() bool { return s.Size() == 0 }

// Size returns the number of members at all depths.
func (s Set) Size() int {
	if s == "" {
		return 0
	}
	return uint32At(string(s), len(s)-4)
}

// SizeAtTop returns the number of members of one element.
func (s Set) SizeAtTop() (size int) {
	for entries, _ := s.split(); entries != ""; {
		header := entries[0]
		_, rest := cutSized(entries[1:])
		if _, entries = cutBelow(header, rest); header&flagMember != 0 {
			size++
		}
	}
	return size
}

// SameBytes is a cheap sufficient test for equality, for use at every level of
// a recursion. It declines large sets, which a deep tree would scan again and again.
func SameBytes(a, b Set) bool { return len(a) <= 4096 && a == b }

// Equal reports whether two sets have the same entries at every level.
func Equal(a, b Set) bool { return a == b || equalEntries(a, b) }

func equalEntries(a, b Set) bool {
	left, right := a.Entries(), b.Entries()
	for left.Next() {
		if !right.Next() || left.Member != right.Member || left.HasBelow != right.HasBelow || !left.Label.Equal(right.Label) ||
			!SameBytes(left.Below, right.Below) && !equalEntries(left.Below, right.Below) {
			return false
		}
	}
	return !right.Next()
}
