// Package walk holds the engine's operations on a value under its type. Each is a
// plain recursive function; they share the path, the list index and the scratch
// space of a walker.
package walk

import (
	"fmt"
	"sync"

	"github.com/fieldmerge/fieldmerge/internal/engine/datum"
	"github.com/fieldmerge/fieldmerge/internal/engine/packed"
	"github.com/fieldmerge/fieldmerge/internal/engine/scratch"
	"github.com/fieldmerge/fieldmerge/internal/engine/shape"
)

// An Object is a value with its type.
type Object struct {
	Node datum.Node
	Type *shape.Type
	Facts
}

// Facts are what validation learns besides problems.
type Facts struct {
	// Sound says that it passed, and met nothing that a merge refuses.
	Sound bool
	// HasEmptyList says that it met an empty associative list.
	HasEmptyList bool
}

// ObjectOf returns what a *typed.TypedValue holds. Package typed sets it.
var ObjectOf func(typedValue any) Object

// A Problem is a fault at a path.
type Problem struct{ Path, Message string }

type walker struct {
	path     []packed.Label // kept only by walks that need it
	depth    int
	deepest  int
	problems []Problem
	// ordered is set for the second pass, which reports problems. The first
	// follows Go's map order and stops at any.
	ordered bool
	stopped bool

	fields  stack[datum.Field]
	items   stack[item]
	numbers stack[int32]
	labels  []byte // holds the labels in items

	recorders [3]recorder
	usage     scratch.Usage

	operation
}

// operation is the state that belongs to one kind of walk.
type operation struct {
	// validate
	allowDuplicates bool
	unmergeable     bool // a list is neither atomic nor associative

	// merge and compare
	sound bool // both sides are

	// validate and merge
	emptyList bool

	// remove
	inPlace bool

	// survey
	out                *packed.Builder
	changed, irregular bool

	// compare
	lists  int // how many the present path passes through
	scoped bool
	scope  packed.Set // what lies below the present path
}

// A stack lends runs of scratch elements to nested calls. A run stays valid if a
// deeper call makes the stack grow, since it keeps the old array.
type stack[T any] struct {
	elements []T
	high     int
}

func (s *stack[T]) take(n int) []T {
	start := len(s.elements)
	if cap(s.elements)-start < n {
		s.elements = make([]T, start, max(2*cap(s.elements), start+n, 64))
	}
	s.elements = s.elements[:start+n]
	return s.elements[start : start+n : start+n]
}

func (s *stack[T]) release(run []T) {
	s.high = max(s.high, len(s.elements))
	s.elements = s.elements[:len(s.elements)-len(run)]
}

// reset lets go of the objects that the elements point into, and returns how
// many were used.
func (s *stack[T]) reset() (used int) {
	used = s.high
	clear(s.elements[:used])
	s.elements, s.high = s.elements[:0], 0
	return used
}

var walkers = sync.Pool{New: func() any { return new(walker) }}

func newWalker() *walker { return walkers.Get().(*walker) }

func (w *walker) release() {
	const elementSize = 40 // roughly, in bytes
	used := w.fields.reset() + w.items.reset() + w.numbers.reset() + w.deepest
	held := cap(w.fields.elements) + cap(w.items.elements) + cap(w.numbers.elements) + cap(w.path) + cap(w.labels)/elementSize
	clear(w.path[:min(w.deepest, cap(w.path))])
	w.problems, w.ordered, w.stopped, w.deepest, w.operation = nil, false, false, 0, operation{}
	if w.usage.Keep(used*elementSize, held*elementSize) {
		walkers.Put(w)
	}
}

// run calls pass once, and if that fails once more in a fixed order, so that the
// same input always gives the same problems and good input pays for no sorting.
func (w *walker) run(pass func()) []Problem {
	if pass(); w.stopped {
		w.ordered, w.stopped, w.problems = true, false, nil
		pass()
	}
	return w.problems
}

// enter descends by one label. Whatever it returns, leave must follow.
func (w *walker) enter(label packed.Label) bool {
	w.path = append(w.path, label)
	return w.deeper()
}

// leave reports whether the walk goes on.
func (w *walker) leave() bool {
	w.path = w.path[:len(w.path)-1]
	return w.shallower()
}

// deeper and shallower are enter and leave for a walk that reports no path.
func (w *walker) deeper() bool {
	w.depth++
	if w.depth > w.deepest {
		w.deepest = w.depth
	}
	if w.depth > datum.MaxDepth {
		w.failTooDeep()
	}
	return !w.stopped
}

func (w *walker) shallower() bool {
	w.depth--
	return !w.stopped
}

func (w *walker) failTooDeep() {
	w.problems = nil
	w.fail(datum.ErrTooDeep.Error())
	w.stopped = true
}

func (w *walker) fail(message string) {
	w.stopped = w.stopped || !w.ordered
	if !w.stopped {
		w.problems = append(w.problems, Problem{w.pathText(), message})
	}
}

// pathText cuts the middle out of a path that nobody could read.
func (w *walker) pathText() string {
	const longest, kept = 1000, 10
	var text []byte
	for i := 0; i < len(w.path); i++ {
		if i == kept && len(w.path) > longest {
			text = fmt.Appendf(text, "...(%d levels)...", len(w.path)-2*kept)
			i = len(w.path) - kept
		}
		text = w.path[i].AppendText(text)
	}
	return string(text)
}

// sortedFields returns a run of the fields stack, which the caller releases.
func (w *walker) sortedFields(n datum.Node) []datum.Field {
	start := len(w.fields.elements)
	w.fields.elements = n.AppendSorted(w.fields.elements)
	return w.fields.elements[start:]
}

func (w *walker) zip(left, right datum.Node, visit func(string, datum.Node, datum.Node) bool) {
	if w.ordered {
		datum.ZipSorted(left, right, visit)
	} else {
		datum.Zip(left, right, visit)
	}
}

// checkReadable reports a Go value that could not be read, in data that was not
// validated. It would pass for an empty container.
func (w *walker) checkReadable(n datum.Node) {
	if err := n.Parsed().Err(); err != nil {
		w.fail(err.Error())
	}
}

// isFilled reports whether n is a container of the given granular shape with
// something in it. Anything else counts as empty.
func isFilled(n datum.Node, s shape.Shape) bool {
	return s == shape.GranularMap && n.HasFields() || s == shape.GranularList && n.Len() > 0
}
