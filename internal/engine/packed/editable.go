package packed

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"
	"unsafe"

	"github.com/fieldmerge/fieldmerge/internal/engine/jsonwire"
)

// An Editable is a Set that takes new paths in place. Without spare capacity its
// bytes may be those of a Set, and are never written. So equal Editables differ
// only in capacity, which reflect.DeepEqual does not see.
type Editable []byte

// EditableOf copies nothing until the first Insert.
func EditableOf(s Set) Editable {
	if s == "" {
		return nil
	}
	return unsafe.Slice(unsafe.StringData(string(s)), len(s))
}

// Peek returns a Set that is good until the next Insert.
func (e Editable) Peek() Set { return Set(jsonwire.View(e)) }

// Set returns a Set for keeping.
func (e Editable) Set() Set {
	if cap(e) > len(e) {
		return Set(e)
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
	if cap(*e) == len(*e) {
		*e = append(make([]byte, 0, 2*len(*e)+128), *e...)
	}
	if e.insert(0, len(*e), path) {
		return
	}
	// Passing on the labels themselves would move every caller's to the heap.
	copies := make([]Label, len(path))
	for i, label := range path {
		copies[i] = Label{label.Kind, strings.Clone(label.Text)}
	}
	*e = EditableOf(with(e.Peek(), copies))
}

// insert adds path to the level between start and end. It leaves two rare cases to
// with: a label that needs an alias, and a level that gets its index.
func (e *Editable) insert(start, end int, path []Label) bool {
	level, before := e.Peek()[start:end], len(*e)
	entries, offsets := level.split()
	offset, position, found := locate(entries, offsets, path[0])
	switch {
	case found:
		if !e.extend(start+offset, path) {
			return false
		}
	case offsets == "" && position+countEntries(entries[offset:]) == maxUnindexed:
		return false
	default:
		e.insertChain(start+offset, path, false)
	}
	if offsets == "" {
		return true
	}
	grown, count := len(*e)-before, len(offsets)/4
	index := start + len(entries) + grown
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
	return true
}

// extend adds path to the entry at start, which has its first label.
func (e *Editable) extend(start int, path []Label) bool {
	entry := Cursor{rest: string(e.Peek()[start:])}
	entry.Next()
	end, before := len(*e)-len(entry.rest), len(*e)
	switch isLast := len(path) == 1; {
	case isLast && entry.Member:
	case !isLast && entry.HasBelow:
		below := end - len(entry.Below)
		if !e.insert(below, end, path[1:]) {
			return false
		}
		e.add(below-4, len(*e)-before)
	case entry.Label.Text != path[0].Text:
		return false
	case isLast:
		(*e)[start] |= flagMember
		*e = (*e)[: len(*e) : cap(*e)-1] // makes a new Edition
	default:
		(*e)[start] |= flagBelow
		e.insertChain(end, path[1:], true)
	}
	return true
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
		other, after := cutLabel(rest)
		if order := other.Compare(label); order >= 0 {
			return len(entries) - len(rest), position, order == 0
		}
		_, rest = cutBelow(rest[0], after)
	}
	return len(entries), position, false
}

// insertChain inserts a set of one path. With isBelow, its length comes first.
func (e *Editable) insertChain(at int, path []Label, isBelow bool) {
	dst, size := make([]byte, 0, 256), -4
	for _, label := range path {
		size += chainedSize(label)
	}
	for i, label := range path {
		if isBelow || i > 0 {
			dst = binary.LittleEndian.AppendUint32(dst, uint32(size))
		}
		flag := byte(flagBelow)
		if i == len(path)-1 {
			flag = flagMember
		}
		dst = appendSized(append(dst, byte(label.Kind)|flag), label.Text)
		size -= chainedSize(label)
	}
	*e = slices.Insert(*e, at, dst...)
}

// chainedSize counts a header, a label with its length, and the length of a level.
func chainedSize(label Label) int {
	return 1 + (bits.Len(uint(len(label.Text))|1)+6)/7 + len(label.Text) + 4
}
