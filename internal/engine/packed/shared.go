package packed

import (
	"encoding/binary"
	"sync"
	"sync/atomic"
	"unsafe"
)

// The label of an item holds the defaults of the key fields that the item omits.
// Where those are long, it holds a reference to one copy of them, or a list of
// small items would cost as much as if each had spelt them out. A reference is
//
//	tagShared, and four bytes each for a text's number, a start and an end
//
// and stands for whole fields. Sets hold no pointers, so nothing can tell when a
// text is no longer used: each distinct one stays for the life of the process.
const (
	referenceSize = 13
	longestCopied = 32
	// Past this many bytes of texts, new defaults are copied like any other value.
	mostShared = 64 << 20
)

var shared struct {
	texts atomic.Pointer[[]*Defaults] // by number; only ever appended to

	sync.Mutex
	byText map[string]*Defaults
	bytes  int
}

// Defaults is a run of encoded key fields, parts of which labels may refer to.
type Defaults struct {
	text          string
	isShared      bool
	number        uint32
	hasHugeNumber bool
}

// NewDefaults takes encoded fields. They may include references, but only to
// texts that have none.
func NewDefaults(text string) *Defaults {
	d := &Defaults{text: text}
	if len(text) <= longestCopied {
		return d
	}
	shared.Lock()
	defer shared.Unlock()
	if known := shared.byText[text]; known != nil {
		return known
	}
	if shared.bytes+len(text) > mostShared {
		return d
	}
	if shared.byText == nil {
		shared.byText = map[string]*Defaults{}
		shared.texts.Store(new([]*Defaults))
	}
	d.isShared, d.number, d.hasHugeNumber = true, uint32(len(shared.byText)), Label{KeyLabel, text}.HasHugeNumber()
	texts := append(*shared.texts.Load(), d)
	shared.texts.Store(&texts)
	shared.byText[text], shared.bytes = d, shared.bytes+len(text)
	return d
}

// Len returns the length of the text.
func (d *Defaults) Len() int { return len(d.text) }

// Append appends the fields between two offsets, or a reference to them.
func (d *Defaults) Append(dst []byte, start, end int) []byte {
	if end-start <= longestCopied || !d.isShared {
		return append(dst, d.text[start:end]...)
	}
	dst = binary.LittleEndian.AppendUint32(append(dst, tagShared), d.number)
	return binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(dst, uint32(start)), uint32(end))
}

func referred(reference string) *Defaults { return (*shared.texts.Load())[uint32At(reference, 1)] }

// A keyReader reads the text of a key through its references. It is passed by
// value, or the labels of every look-up would escape to the heap.
type keyReader struct {
	rest  string
	outer [2]string // what follows each reference that is being read
	depth int
}

// resolved returns the reader with text at the start of rest, unless none is left.
func (r keyReader) resolved() keyReader {
	for {
		switch {
		case r.rest == "" && r.depth > 0:
			r.depth--
			r.rest = r.outer[r.depth]
		case r.rest != "" && r.rest[0] == tagShared:
			r.outer[r.depth] = r.rest[referenceSize:]
			r.rest = referred(r.rest).text[uint32At(r.rest, 5):uint32At(r.rest, 9)]
			r.depth++
		default:
			return r
		}
	}
}

// compareThroughReferences is compareEncoded from a reference on.
func compareThroughReferences(a, b string) int {
	left, right := keyReader{rest: a}, keyReader{rest: b}
	for {
		left, right = left.resolved(), right.resolved()
		common := min(len(left.rest), len(right.rest))
		if common == 0 {
			return len(left.rest) - len(right.rest)
		}
		if unsafe.StringData(left.rest) == unsafe.StringData(right.rest) {
			left.rest, right.rest = left.rest[common:], right.rest[common:]
			continue
		}
		var x, y string
		x, left.rest = cutToken(left.rest)
		y, right.rest = cutToken(right.rest)
		if order := compareEncoded(x, y); order != 0 {
			return order
		}
	}
}

// KeyFields yields the names of a KeyLabel's fields, and their encoded values.
func (l Label) KeyFields(yield func(name, encoded string) bool) {
	for r := (keyReader{rest: l.Text}).resolved(); r.rest != ""; r = r.resolved() {
		name, encoded := cutName(r.rest)
		r.rest = skipValue(encoded)
		if !yield(name, encoded) {
			return
		}
	}
}
