package walk

import (
	"github.com/fieldmerge/fieldmerge/internal/engine/datum"
	"github.com/fieldmerge/fieldmerge/internal/engine/packed"
	"github.com/fieldmerge/fieldmerge/internal/engine/shape"
)

// Extract returns the members of set in n, with the containers on the way to
// them. A granular container in which nothing is selected becomes null, but a
// list item that is a member with nothing below it is kept whole.
func Extract(n datum.Node, t *shape.Type, set packed.Set) any {
	w := newWalker()
	data := w.extract(n, t, packed.Compact(set), nil)
	w.release()
	return data
}

// extract keeps the fields that keys names too.
func (w *walker) extract(n datum.Node, t *shape.Type, set packed.Set, keys []shape.Key) any {
	kind := n.Kind()
	switch s := t.ShapeOf(kind); {
	case s == shape.Scalar:
		return n.Unstructured()
	case s == shape.Broken, kind != s.ContainerKind():
		return nil
	case !isFilled(n, s):
		return n.Unstructured()
	case s == shape.GranularMap:
		return nullIfEmpty(w.extractFields(n, t, set, keys))
	}
	var kept []any
	for child, entry := range w.itemsIn(n, t, set) {
		switch {
		case entry.Below.Find(keyFields).Member:
			kept = append(kept, w.extract(child, t.Item, entry.Below, t.Keys))
		case entry.Below != "":
			kept = append(kept, w.extract(child, t.Item, entry.Below, nil))
		case entry.Member:
			kept = append(kept, child.Unstructured())
		}
	}
	return nullIfEmpty(kept)
}

func (w *walker) extractFields(n datum.Node, t *shape.Type, set packed.Set, keys []shape.Key) map[string]any {
	if set == "" {
		return nil
	}
	kept := map[string]any{}
	for name, child := range n.Fields {
		if entry := set.Find(packed.Field(name)); entry.Member || entry.Below != "" || len(shape.KeysNamed(keys, name)) > 0 {
			field, _ := t.Field(name)
			kept[name] = w.extract(child, field, entry.Below, nil)
		}
	}
	return kept
}

// keyFields stands, below an item, for all of its key fields. There may be very many,
// and no real path has such a label.
var keyFields = packed.Label{Kind: packed.InvalidLabel, Text: "\x00"}

// WithKeyFields returns set with the key fields of every list item on the way to
// a path that is in both set and present. The result is only for Extract.
func WithKeyFields(set, present packed.Set) packed.Set {
	out := packed.NewBuilder()
	addKeyFields(out, packed.Intersection(set, present))
	return packed.Union(set, out.FinishUnsorted())
}

func addKeyFields(out *packed.Builder, set packed.Set) {
	entries := set.Entries()
	for entries.Next() {
		mark := out.Open(entries.Label)
		if entries.Label.Kind == packed.KeyLabel {
			out.Leaf(keyFields)
		}
		addKeyFields(out, entries.Below)
		out.Close(mark, false)
	}
}
