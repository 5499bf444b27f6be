package migrate

import (
	"maps"
	"slices"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/kube/cursor"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
)

// Collapse is a value that becomes atomic, with what an entry held of it.
type Collapse struct {
	OldPath, NewPath string
	Held             cursor.Owned
}

func (w *rewriter) collapse(n node) cursor.Owned {
	if n.own.Inside != nil && !serverCollapses(n) {
		w.note(Orphaned, "the value is atomic, so the paths inside it match nothing")
	}
	w.result.Collapsed = append(w.result.Collapsed, Collapse{OldPath: w.path.Old(), NewPath: w.path.New(), Held: n.own})
	return cursor.Owned{Itself: true}
}

// serverCollapses reports whether the next write turns the paths inside an
// atomic value into the whole by itself. It passes over maps of untyped values,
// and over lists whose type allows other shapes too.
func serverCollapses(n node) bool {
	if _, isList := n.value.([]any); isList || n.To.Map == nil {
		return n.To.Shapes() == object.ListShape
	}
	return !n.To.Schemaless()
}

// expand gives the owner of a formerly atomic value the paths that it would
// have got by writing that value under the adopted schema.
func (w *rewriter) expand(n node) cursor.Owned {
	if n.absent && w.Converted {
		return w.keepConverted(n)
	}
	expanded := w.ownInside(n.value, n.To, n.all)
	if expanded.Inside == nil {
		return n.own
	}
	w.note(InsideUnowned, "the manager owns only the container, so it guards and prunes nothing inside")
	expanded.Itself = w.ownsContainer(n.declared)
	return expanded
}

// ownsContainer reports whether the writer of a value also owns the container
// around it. An applier does not, if that is a declared field.
func (w *rewriter) ownsContainer(declared bool) bool { return !declared || !w.entry.Applied }

// ownInside returns the paths inside v, but for those that others have taken
// since the change.
func (w *rewriter) ownInside(v any, t cursor.Type, taken cursor.Owned) (inside cursor.Owned) {
	if atomic, known := t.Atomic(v); atomic || !known {
		return inside
	}
	switch v := v.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(v)) {
			if fieldType := t.StoredField(name); fieldType.Known() {
				inside.Add(fieldpath.FieldNameElement(name), w.ownPart(v[name], fieldType, taken.Field(name), t.Declares(name)))
			}
		}
	case []any:
		for _, item := range v {
			if element, identified := t.Identify(item); identified {
				inside.Add(element, withKeys(w.ownPart(item, t.Item(), taken.At(element), false), item, t.Keys()))
			}
		}
	}
	return inside
}

func (w *rewriter) ownPart(v any, t cursor.Type, taken cursor.Owned, declared bool) cursor.Owned {
	atomic, _ := t.Atomic(v)
	fields, _ := v.(map[string]any)
	_, isList := v.([]any)
	if isLeaf := atomic || !isList && len(fields) == 0; isLeaf {
		return cursor.Owned{Itself: !taken.Itself}
	}
	part := w.ownInside(v, t, taken)
	part.Itself = w.ownsContainer(declared) && (part.Inside != nil || taken.Empty())
	return part
}

// withKeys adds the key fields, which all the owners of an item share.
func withKeys(owned cursor.Owned, item any, keys []string) cursor.Owned {
	for _, key := range keys {
		if owned.Inside != nil && setsAny(item, key) {
			owned.Add(fieldpath.FieldNameElement(key), cursor.Owned{Itself: true})
		}
	}
	return owned
}
