package walk

import (
	"github.com/fieldmerge/fieldmerge/internal/engine/datum"
	"github.com/fieldmerge/fieldmerge/internal/engine/packed"
	"github.com/fieldmerge/fieldmerge/internal/engine/shape"
)

// Reconcile collapses the paths below each place that t has made atomic into one
// member. It reports whether there was such a place; the root is one that stays as it is.
func Reconcile(set packed.Set, t *shape.Type) (reconciled packed.Set, changed bool, problems []Problem) {
	if fitsAsItIs(set, t) {
		return set, false, nil
	}
	return reconcileInFull(set, t)
}

// fitsAsItIs is a cheap sufficient test that there is nothing to collapse and
// nothing to report. Schemas seldom change, so it nearly always passes.
func fitsAsItIs(set packed.Set, t *shape.Type) bool {
	s := t.ShapeOf(datum.Null)
	switch {
	case s == shape.Scalar || t.Schemaless:
		return true
	case s != shape.GranularList && s != shape.GranularMap || t.HasBrokenPart:
		return false
	}
	for label, below := range set.Branches {
		if part := partOf(t, label); part != shape.Undeclared && !fitsAsItIs(below, part) {
			return false
		}
	}
	return true
}

// partOf returns the type at a label of a granular map or list.
func partOf(t *shape.Type, label packed.Label) *shape.Type {
	switch {
	case t.ShapeOf(datum.Null) == shape.GranularList:
		return t.Item
	case label.Kind != packed.FieldLabel:
		return t.Other()
	}
	field, _ := t.Field(label.Text)
	return field
}

func reconcileInFull(set packed.Set, t *shape.Type) (reconciled packed.Set, changed bool, problems []Problem) {
	w := newWalker()
	w.ordered = true
	atomicRoot := w.reconcile(set, t)
	atomic, problems := w.recorders[0].finish(), w.problems
	w.release()
	return packed.Union(packed.RecursiveDifference(set, atomic), atomic), atomicRoot || atomic != "", problems
}

// reconcile records the atomic places below, and reports whether t itself is one.
func (w *walker) reconcile(set packed.Set, t *shape.Type) bool {
	s := t.ShapeOf(datum.Null)
	switch {
	case !t.Resolved:
		w.failAnywhere("could not resolve " + t.Name)
		return false
	case s == shape.Broken:
		w.failAnywhere(t.Problem)
		return false
	case s == shape.Scalar, t.Schemaless:
		return false
	case s == shape.AtomicList:
		return true
	case s == shape.AtomicMap:
		return !set.IsEmpty()
	}
	entries := set.Entries()
	for !w.stopped && entries.Next() {
		if !entries.HasBelow && !t.HasBrokenPart {
			continue
		}
		if part := partOf(t, entries.Label); part != shape.Undeclared {
			w.enter(entries.BelowLabel())
			w.recorders[0].record(w.path, w.reconcile(entries.Below, part) && entries.HasBelow)
			w.leave()
		}
	}
	return false
}
