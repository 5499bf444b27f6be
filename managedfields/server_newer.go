package managedfields

import (
	"slices"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/kube/cursor"
	"github.com/fieldmerge/fieldmerge/internal/kube/decoding"
	"github.com/fieldmerge/fieldmerge/openapi"
)

// tolerateNewerFields lets the write go on if the live object has fields that
// the schema does not declare.
func (w *write) tolerateNewerFields() {
	for _, field := range cursor.Undeclared(cursor.TypeOf(w.kind.Type, nil), w.live) {
		w.result.NewerFields = append(w.result.NewerFields, field.Path())
	}
	if len(w.result.NewerFields) > 0 {
		w.result.objectType = cursor.Tolerate(w.kind.Type)
	}
}

// prune removes the unknown fields from obj, and notes them. Fields that
// the live object has too are not unknown to the server, and stay.
func (w *write) prune(kind *openapi.Kind, obj map[string]any) {
	if len(w.result.NewerFields) == 0 {
		w.result.PrunedFields = append(w.result.PrunedFields, decoding.Of(kind).Prune(obj)...)
		return
	}
	newer := fieldpath.NewSet(w.result.NewerFields...)
	w.result.PrunedFields = append(w.result.PrunedFields, cursor.RemoveUndeclared(cursor.TypeOf(w.kind.Type, nil), obj, newer)...)
}

// sealNewerFields makes each newer field that the applier has a part in go or
// stay as a whole: it stays if another has a part in it too. Pruning inside it
// would take its lists for atomic, and lose the items of the others.
func (w *write) sealNewerFields(owners ledger) {
	self := w.owner.owner()
	applier, found := owners[self]
	if !found || len(w.result.NewerFields) == 0 {
		return
	}
	others := &fieldpath.Set{}
	for owner, entry := range owners {
		if owner != self {
			others = others.Union(entry.Fields)
		}
	}
	alone := slices.DeleteFunc(slices.Clone(w.result.NewerFields), func(path fieldpath.Path) bool {
		return !hasPartIn(applier.Fields, path) || hasPartIn(others, path)
	})
	applier.Fields = applier.Fields.RecursiveDifference(fieldpath.NewSet(w.result.NewerFields...)).Union(fieldpath.NewSet(alone...))
	owners[self] = applier
}

func hasPartIn(set *fieldpath.Set, path fieldpath.Path) bool {
	return !cursor.Owned{Inside: set}.AtPath(path).Empty()
}
