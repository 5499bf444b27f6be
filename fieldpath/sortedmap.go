package fieldpath

import (
	"slices"
	"sort"

	"github.com/fieldmerge/fieldmerge/internal/engine/packed"
)

// A sortedMap keeps values in label order. It is cut into short runs, so an
// insertion moves one run and not the whole map. A nil map reads as empty.
type sortedMap[V any] struct {
	runs  [][]slot[V] // none is empty
	size  int
	first [1][]slot[V] // backs runs while there is only one
}

type slot[V any] struct {
	value V
	label packed.Label
}

const maxRun = 128

// search returns where label is, or would go.
func (m *sortedMap[V]) search(label packed.Label) (run, i int, found bool) {
	if m == nil || len(m.runs) == 0 {
		return 0, 0, false
	}
	if len(m.runs) > 1 {
		run = sort.Search(len(m.runs)-1, func(r int) bool { return m.runs[r+1][0].label.Compare(label) > 0 })
	}
	slots := m.runs[run]
	for end := len(slots); i < end; {
		middle := (i + end) / 2
		switch order := slots[middle].label.Compare(label); {
		case order == 0:
			return run, middle, true
		case order < 0:
			i = middle + 1
		default:
			end = middle
		}
	}
	return run, i, false
}

func (m *sortedMap[V]) find(label packed.Label) (slot[V], bool) {
	if run, i, found := m.search(label); found {
		return m.runs[run][i], true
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

// place returns the value of label, which it adds if need be. The pointer is
// good until the next call.
func (m *sortedMap[V]) place(label packed.Label) *V {
	run, i, found := m.search(label)
	if !found {
		run, i = m.insert(run, i, label)
	}
	return &m.runs[run][i].value
}

// push adds a label that sorts after all others.
func (m *sortedMap[V]) push(label packed.Label, v V) {
	run, i := 0, 0
	if len(m.runs) > 0 {
		run = len(m.runs) - 1
		i = len(m.runs[run])
	}
	run, i = m.insert(run, i, label)
	m.runs[run][i].value = v
}

func (m *sortedMap[V]) insert(run, i int, label packed.Label) (int, int) {
	if m.runs == nil {
		m.runs = m.first[:]
	}
	if full := m.runs[run]; len(full) == maxRun {
		m.runs = slices.Insert(m.runs, run+1, append(make([]slot[V], 0, maxRun), full[maxRun/2:]...))
		m.runs[run] = full[:maxRun/2]
		if i > maxRun/2 {
			run, i = run+1, i-maxRun/2
		}
	}
	m.runs[run] = slices.Insert(m.runs[run], i, slot[V]{label: label})
	m.size++
	return run, i
}

func (m *sortedMap[V]) all(yield func(packed.Label, V) bool) {
	for _, run := range m.runs {
		for i := range run {
			if !yield(run[i].label, run[i].value) {
				return
			}
		}
	}
}
