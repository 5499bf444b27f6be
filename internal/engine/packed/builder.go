package packed

import (
	"encoding/binary"
	"slices"
	"sync"

	"github.com/fieldmerge/fieldmerge/internal/engine/jsonwire"
	"github.com/fieldmerge/fieldmerge/internal/engine/scratch"
)

// A Builder writes a Set from the top down, each level in label order. Its
// buffer is reused, and the finished Set is a copy of exactly its own size.
type Builder struct {
	buf   []byte
	count int // entries so far in the open level
	// members counts those of all levels so far.
	members int

	unsorted []byte // what FinishUnsorted reads while it writes buf
	drafts   []draft
	usage    scratch.Usage
}

var builders = sync.Pool{New: func() any { return new(Builder) }}

// NewBuilder returns an empty Builder. Finish or Discard must be its last use.
func NewBuilder() *Builder { return builders.Get().(*Builder) }

// Discard gives the Builder up.
func (b *Builder) Discard() {
	if b.usage.Keep(len(b.buf), cap(b.buf)+cap(b.unsorted)) {
		b.buf = b.buf[:0]
		b.count, b.members = 0, 0
		builders.Put(b)
	}
}

// Finish returns the set.
func (b *Builder) Finish() Set { return b.FinishAs("") }

// FinishAs is Finish, but returns known itself if that is what was built.
func (b *Builder) FinishAs(known Set) Set {
	b.endLevel(0, b.members)
	if jsonwire.View(b.buf) != string(known) {
		known = Set(b.buf)
	}
	b.Discard()
	return known
}

func (b *Builder) begin(label Label, flags byte) {
	// Doubling keeps the garbage of a large set in proportion to it.
	if room := len(label.Text) + 16; cap(b.buf)-len(b.buf) < room {
		b.buf = slices.Grow(b.buf, len(b.buf)+room+1024)
	}
	b.count++
	if len(label.Text) >= 0x80 {
		b.buf = appendSized(append(b.buf, byte(label.Kind)|flags), label.Text)
		return
	}
	// Only an append of this very form leaves the pointer alone, and costs no write barrier.
	b.buf = append(b.buf, byte(label.Kind)|flags, byte(len(label.Text)))
	b.buf = append(b.buf, label.Text...)
}

// Leaf adds a member with nothing below it.
func (b *Builder) Leaf(label Label) {
	b.begin(label, flagMember)
	b.members++
}

// Add adds an entry with all that is below it, unless it holds nothing.
func (b *Builder) Add(e *Entry) {
	switch {
	case e.HasBelow:
		mark := b.OpenEntry(e)
		b.buf = append(b.buf, e.Below...)
		b.members += e.Below.Size()
		b.seal(mark, e.Member)
	case e.Member:
		b.Leaf(e.Label)
	}
}

// A Mark is an entry whose level below is being written. With more than four
// fields it would not stay in registers.
type Mark struct{ start, below, siblings, members int }

// Open starts the level below a label.
func (b *Builder) Open(label Label) Mark {
	start := len(b.buf)
	b.begin(label, flagBelow)
	return b.descend(start)
}

// OpenEntry is Open with the label of e, as it is spelt there.
func (b *Builder) OpenEntry(e *Entry) Mark {
	if e.alias == "" {
		return b.Open(e.Label)
	}
	start := len(b.buf)
	b.begin(e.Label, flagBelow|flagAlias)
	b.buf = appendSized(b.buf, e.alias)
	return b.descend(start)
}

func (b *Builder) descend(start int) Mark {
	b.buf = append(b.buf, 0, 0, 0, 0)
	mark := Mark{start, len(b.buf), b.count, b.members}
	b.count = 0
	return mark
}

// IsLevelEmpty reports whether the open level has no entry yet.
func (b *Builder) IsLevelEmpty() bool { return b.count == 0 }

// Close ends the level that Open started. If that is empty, the entry becomes a
// leaf if it is a member, and vanishes if not.
func (b *Builder) Close(mark Mark, member bool) {
	switch {
	case b.count > 0:
		b.CloseKeeping(mark, member)
	case member:
		_, afterLabel := cutLabel(jsonwire.View(b.buf[mark.start:]))
		b.buf = b.buf[:len(b.buf)-len(afterLabel)]
		b.count = mark.siblings
		b.buf[mark.start] = b.buf[mark.start]&kindMask | flagMember
		b.members++
	default:
		b.buf = b.buf[:mark.start]
		b.count = mark.siblings - 1
	}
}

// CloseKeeping is Close, but keeps an empty level.
func (b *Builder) CloseKeeping(mark Mark, member bool) {
	b.endLevel(mark.below, b.members-mark.members)
	b.seal(mark, member)
}

func (b *Builder) seal(mark Mark, member bool) {
	binary.LittleEndian.PutUint32(b.buf[mark.below-4:], uint32(len(b.buf)-mark.below))
	if member {
		b.buf[mark.start] |= flagMember
		b.members++
	}
	b.count = mark.siblings
}

// endLevel ends the open level, which begins at start.
func (b *Builder) endLevel(start, members int) {
	if b.count > maxUnindexed {
		b.index(start)
	}
	if b.count > 0 {
		b.buf = append(b.buf, byte(members), byte(members>>8), byte(members>>16), byte(members>>24))
	}
}

func (b *Builder) index(start int) {
	b.buf = slices.Grow(b.buf, 4*b.count+4)
	b.buf[start] |= flagIndexed
	entries := jsonwire.View(b.buf[start:])
	for c := (Cursor{rest: entries}); c.rest != ""; c.Next() {
		b.buf = binary.LittleEndian.AppendUint32(b.buf, uint32(len(entries)-len(c.rest)))
	}
	b.buf = binary.LittleEndian.AppendUint32(b.buf, uint32(b.count))
}
