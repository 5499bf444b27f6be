package packed

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"
	"sync/atomic"
	"unsafe"

	"github.com/fieldmerge/fieldmerge/internal/engine/jsonwire"
)

// An Editable is a Set that takes new paths in place. Without spare capacity its
// bytes may be those of any Set, and are never written. With it, they are its own,
// and the four bytes before them say whether a Set has been handed out since.
// Equal Editables so differ in nothing that reflect.DeepEqual sees.
type Editable []byte

const flagSize = 4

// handedOut is atomic because reading a set sets it. e must have spare capacity.
func (e Editable) handedOut() *atomic.Bool {
	return (*atomic.Bool)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(e)), -flagSize))
}

// EditableOf copies nothing until the first Insert.
func EditableOf(s Set) Editable {
	if s == "" {
		return nil
	}
	return unsafe.Slice(unsafe.StringData(string(s)), len(s))
}

// Peek returns a Set that is good until the next Insert.
func (e Editable) Peek() Set { return Set(jsonwire.View(e)) }

// Set returns a Set for keeping. The next Insert will leave it alone, and work on a copy.
func (e Editable) Set() Set {
	if cap(e) > len(e) && !e.handedOut().Load() {
		e.handedOut().Store(true)
	}
	return e.Peek()
}

// An Edition is equal to an earlier one only if nothing has been inserted since.
type Edition struct {
	start          *byte
	size, capacity int
}

// Edition returns the present one.
func (e Editable) Edition() Edition { return Edition{unsafe.SliceData(e), len(e), cap(e)} }

// Insert adds a path, which must not be empty. A label that is there already keeps
// its spelling.
func (e *Editable) Insert(path []Label) {
	// With this room no step moves the bytes, or uses up the spare capacity.
	room := 8
	for _, label := range path {
		room += chainedSize(label)
	}
	if cap(*e)-len(*e) < room || e.handedOut().Load() {
		own := make([]byte, flagSize, flagSize+2*len(*e)+max(room, 124))
		*e = append(own[flagSize:], *e...)
	}
	if e.insert(0, len(*e), path) != unusual {
		return
	}
	// Passing on the labels themselves would move every caller's to the heap.
	copies := make([]Label, len(path))
	for i, label := range path {
		copies[i] = Label{label.Kind, strings.Clone(label.Text)}
	}
	*e = EditableOf(with(e.Peek(), copies))
}

// An insertion is how an attempt to add a path has ended.
type insertion int

const (
	present insertion = iota
	added
	// unusual leaves the set alone: a label needs an alias, or a level its index.
	unusual
)

// insert adds path to the level between start and end.
func (e *Editable) insert(start, end int, path []Label) insertion {
	if start == end {
		e.insertChain(start, path, asLevel)
		return added
	}
	before := len(*e)
	entries, offsets := e.Peek()[start:end].split()
	offset, position, found := locate(entries, offsets, path[0])
	switch {
	case found:
		if result := e.extend(start+offset, path); result != added {
			return result
		}
	case offsets == "" && position+countEntries(entries[offset:]) == maxUnindexed:
		return unusual
	default:
		e.insertChain(start+offset, path, asEntry)
	}
	grown := len(*e) - before
	e.add(end+grown-4, 1)
	if offsets == "" {
		return added
	}
	index, count := start+len(entries)+grown, len(offsets)/4
	if !found {
		if position == 0 {
			(*e)[start] |= flagIndexed
			(*e)[start+grown] &^= flagIndexed
		}
		*e, count = slices.Insert(*e, index+4*position, 0, 0, 0, 0), count+1
		e.add(index+4*position, offset)
		e.add(index+4*count, 1)
	}
	for later := position + 1; later < count; later++ {
		e.add(index+4*later, grown)
	}
	return added
}

// extend adds path to the entry at start, which has its first label.
func (e *Editable) extend(start int, path []Label) insertion {
	header, before := (*e)[start], len(*e)
	text, rest := cutSized(string(e.Peek()[start+1:]))
	below, rest := cutBelow(header, rest)
	end := before - len(rest)
	switch isLast := len(path) == 1; {
	case isLast && header&flagMember != 0:
		return present
	case !isLast && header&flagBelow != 0:
		result := e.insert(end-len(below), end, path[1:])
		e.add(end-len(below)-4, len(*e)-before)
		return result
	case text != path[0].Text:
		return unusual
	case isLast:
		(*e)[start] |= flagMember
		*e = (*e)[: len(*e) : cap(*e)-1] // makes a new Edition
	default:
		(*e)[start] |= flagBelow
		e.insertChain(end, path[1:], asBelow)
	}
	return added
}

// add adds n to the four bytes at i.
func (e Editable) add(i, n int) {
	binary.LittleEndian.PutUint32(e[i:], binary.LittleEndian.Uint32(e[i:])+uint32(n))
}

// locate returns where the entry of label is or would go, in bytes and in entries.
func locate(entries, offsets string, label Label) (offset, position int, found bool) {
	if offsets != "" {
		if position, found = search(entries, offsets, label); 4*position == len(offsets) {
			return len(entries), position, false
		}
		return uint32At(offsets, 4*position), position, found
	}
	for rest := entries; rest != ""; position++ {
		header := rest[0]
		text, after := cutSized(rest[1:])
		var order int
		if kind := LabelKind(header & kindMask); kind == FieldLabel && label.Kind == FieldLabel {
			order = compareText(text, label.Text) // spares a call
		} else {
			order = Label{kind, text}.Compare(label)
		}
		if order >= 0 {
			return len(entries) - len(rest), position, order == 0
		}
		_, rest = cutBelow(header, after)
	}
	return len(entries), position, false
}

func countEntries(entries string) (count int) {
	for ; entries != ""; count++ {
		_, rest := cutLabel(entries)
		_, entries = cutBelow(entries[0], rest)
	}
	return count
}

// A chain is a set of one path. These are the forms in which it is inserted.
const (
	asEntry = iota // without the number of members
	asLevel
	asBelow // with its length first
)

func (e *Editable) insertChain(at int, path []Label, form int) {
	chain, size := make([]byte, 0, 256), -4
	for _, label := range path {
		size += chainedSize(label)
	}
	for i, label := range path {
		if i > 0 || form == asBelow {
			chain = binary.LittleEndian.AppendUint32(chain, uint32(size))
		}
		flag := byte(flagBelow)
		if i == len(path)-1 {
			flag = flagMember
		}
		chain = appendSized(append(chain, byte(label.Kind)|flag), label.Text)
		size -= chainedSize(label)
	}
	for i := range path {
		if i > 0 || form != asEntry {
			chain = binary.LittleEndian.AppendUint32(chain, 1)
		}
	}
	*e = slices.Insert(*e, at, chain...)
}

// chainedSize counts a header, a label with its length, and a level's length and members.
func chainedSize(label Label) int {
	return 1 + (bits.Len(uint(len(label.Text))|1)+6)/7 + len(label.Text) + 4 + 4
}
