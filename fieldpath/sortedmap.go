package fieldpath

import (
	"bytes"
	"hash/maphash"
	"slices"
	"sort"
	"strings"

	"github.com/fieldmerge/fieldmerge/internal/engine/packed"
)

// A sortedMap keeps values in label order. It is cut into short runs, so an
// insertion moves one run and not the whole map. A nil map reads as empty.
type sortedMap[V any] struct {
	runs  []run[V] // none is empty
	size  int
	first [1]run[V] // backs runs while there is only one
}

type run[V any] struct {
	slots []slot[V]
	// tags has a byte of each label's hash. Scanning them touches far less memory
	// than a binary search of the labels does.
	tags []byte
}

type slot[V any] struct {
	value V
	label packed.Label
}

// Searching fewLabels is faster than hashing one.
const maxRun, fewLabels = 256, 7

var tagSeed = maphash.MakeSeed()

func tagOf(label packed.Label) byte { return byte(maphash.String(tagSeed, label.Text)) }

// search returns where label is, or would go.
func (m *sortedMap[V]) search(label packed.Label) (r, i int, found bool) {
	if m == nil || len(m.runs) == 0 {
		return 0, 0, false
	}
	if len(m.runs) > 1 {
		r = sort.Search(len(m.runs)-1, func(r int) bool { return m.runs[r+1].slots[0].label.Compare(label) > 0 })
	}
	if m.size > fewLabels {
		if i, found = m.runs[r].findSpelling(label); found {
			return r, i, true
		}
	}
	i, found = m.runs[r].search(label)
	return r, i, found
}

// findSpelling finds a label only if it has the same bytes, which 1 and 1.0 have not.
func (r *run[V]) findSpelling(label packed.Label) (i int, found bool) {
	for tag := tagOf(label); ; i++ {
		next := bytes.IndexByte(r.tags[i:], tag)
		if i += next; next < 0 || r.slots[i].label == label {
			return i, next >= 0
		}
	}
}

func (r *run[V]) search(label packed.Label) (i int, found bool) {
	for end := len(r.slots); i < end; {
		middle := (i + end) / 2
		switch order := r.slots[middle].label.Compare(label); {
		case order == 0:
			return middle, true
		case order < 0:
			i = middle + 1
		default:
			end = middle
		}
	}
	return i, false
}

func (m *sortedMap[V]) find(label packed.Label) (slot[V], bool) {
	if r, i, found := m.search(label); found {
		return m.runs[r].slots[i], true
	}
	return slot[V]{}, false
}

func (m *sortedMap[V]) get(label packed.Label) (V, bool) {
	s, found := m.find(label)
	return s.value, found
}

// stamp grows with every change to the labels, and when the map comes to exist.
func (m *sortedMap[V]) stamp() int {
	if m == nil {
		return 0
	}
	return m.size + 1
}

// place returns the value of pe, which it adds if need be. The pointer is good
// until the next call.
func (m *sortedMap[V]) place(pe *PathElement) *V {
	if pe.FieldName != nil {
		r, i, found := m.search(packed.Field(*pe.FieldName))
		if !found {
			return m.insert(r, i, packed.Field(*pe.FieldName))
		}
		return &m.runs[r].slots[i].value
	}
	var room labelRoom
	label, _ := pe.label(room[:0])
	r, i, found := m.search(label)
	if found {
		return &m.runs[r].slots[i].value
	}
	return m.insert(r, i, packed.Label{Kind: pe.kind(), Text: strings.Clone(label.Text)})
}

// push adds a label that sorts after all others.
func (m *sortedMap[V]) push(label packed.Label, v V) {
	r, i := 0, 0
	if len(m.runs) > 0 {
		r = len(m.runs) - 1
		i = len(m.runs[r].slots)
	}
	*m.insert(r, i, label) = v
}

func (m *sortedMap[V]) insert(r, i int, label packed.Label) *V {
	if m.runs == nil {
		m.runs = m.first[:]
	}
	if full := m.runs[r]; len(full.slots) == maxRun {
		const half = maxRun / 2
		m.runs = slices.Insert(m.runs, r+1, run[V]{append(make([]slot[V], 0, maxRun), full.slots[half:]...), slices.Clone(full.tags[half:])})
		m.runs[r] = run[V]{full.slots[:half], full.tags[:half]}
		if i > half {
			r, i = r+1, i-half
		}
	}
	into := &m.runs[r]
	into.slots, into.tags = slices.Insert(into.slots, i, slot[V]{label: label}), slices.Insert(into.tags, i, tagOf(label))
	m.size++
	return &into.slots[i].value
}

func (m *sortedMap[V]) all(yield func(packed.Label, V) bool) {
	for _, run := range m.runs {
		for i := range run.slots {
			if !yield(run.slots[i].label, run.slots[i].value) {
				return
			}
		}
	}
}
