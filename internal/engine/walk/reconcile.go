package walk

import (
	"github.com/fieldmerge/fieldmerge/internal/engine/datum"
	"github.com/fieldmerge/fieldmerge/internal/engine/packed"
	"github.com/fieldmerge/fieldmerge/internal/engine/shape"
)

// Reconcile collapses the paths below each place that t has made atomic into one
// member. It reports whether there was such a place; the root is one that stays as it is.
func Reconcile(set packed.Set, t *shape.Type) (reconciled packed.Set, changed bool, problems []Problem) {
	w := newWalker()
	// Schemas seldom change, so the first pass only looks for anything to do.
	var atomicRoot bool
	problems = w.run(func() { atomicRoot = w.reconcile(set, t) })
	atomic := w.recorders[0].finish()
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
		below := t.Item
		if s == shape.GranularMap {
			below = t.Other()
			if entries.Label.Kind == packed.FieldLabel {
				below, _ = t.Field(entries.Label.Text)
			}
		}
		switch {
		case below == shape.Undeclared:
		case !w.ordered:
			if w.reconcile(entries.Below, below) && entries.HasBelow {
				w.stopped = true
			}
		default:
			w.enter(entries.BelowLabel())
			w.recorders[0].record(w.path, w.reconcile(entries.Below, below) && entries.HasBelow)
			w.leave()
		}
	}
	return false
}
