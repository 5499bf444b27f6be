package managedfields

import (
	"maps"

	"github.com/fieldmerge/fieldmerge/internal/kube/builtin/refusal"
	"github.com/fieldmerge/fieldmerge/internal/kube/builtin/strategy"
	"github.com/fieldmerge/fieldmerge/internal/kube/cursor"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
	"github.com/fieldmerge/fieldmerge/openapi"
)

// hasCode reports whether the server has Go code for a kind.
func hasCode(kind *openapi.Kind) bool {
	return !kind.Custom && kind.Source != openapi.SourceMergeSchema && kind.Source != openapi.SourceDeduced
}

// storeBuiltin follows the server's order: defaults, admission and the kind's own
// rules, validation, and then the defaults again as the object is read back.
func (w *write) storeBuiltin() (obj map[string]any, keepsValues bool) {
	t := cursor.TypeOf(w.result.objectType, nil)
	obj = w.admit(w.decodedCopy())
	mayAssign := false
	if w.owner.Subresource == "" {
		w.generateName(obj)
		mayAssign = strategy.Prepare(t.Name(), strategy.Write{Object: obj, Live: w.live, Merged: w.sentOrMerged()}) || w.name == ""
	}
	// The merged object fits its schema, but a default may not if that is a server's.
	if w.kind.Source != openapi.SourceBuiltin || w.result.NewerFields != nil {
		w.prune(w.kind, obj)
	}
	w.readBack(obj)
	kept := keptFields(obj, w.live)
	switch validation := (refusal.Write{Release: w.release, Type: t, Object: obj, Live: w.live, Merged: w.sentOrMerged(), Kept: kept}); w.owner.Subresource {
	case "":
		w.noteRefusals(validation.Faults())
	case subresourceStatus:
		w.noteRefusals(validation.StatusFaults())
	}
	if hides := strategy.Hides(t.Name(), obj) || strategy.Hides(t.Name(), w.live); hides || mayAssign && object.HoldsAssigned(obj) {
		w.leaveOutUnseen(t, obj)
		return obj, object.Equal(obj, w.live)
	}
	if keepsValues = len(kept) == len(obj) && len(kept) == len(w.live); keepsValues {
		w.keepTimes()
	}
	return obj, keepsValues
}

// decodedCopy returns the merged object with its defaults, less a status that is about to be replaced.
func (w *write) decodedCopy() map[string]any {
	obj := w.result.merged
	if w.keepsLiveStatus() {
		obj = maps.Clone(obj)
		delete(obj, "status")
	}
	if w.owner.Operation == OperationUpdate && w.owner.Subresource != subresourceScale {
		return object.Clone(obj) // It was decoded on its way in.
	}
	return w.kind.Default(obj)
}

// keptFields names the top-level fields that have their live values.
func keptFields(obj, live map[string]any) (names []string) {
	for name, v := range obj {
		if old, found := live[name]; found && object.Equal(v, old) {
			names = append(names, name)
		}
	}
	return names
}

// sentOrMerged returns the object before it was decoded.
func (w *write) sentOrMerged() map[string]any {
	if w.owner.Operation == OperationUpdate {
		return w.object
	}
	return w.result.merged
}

func (w *write) generateName(obj map[string]any) {
	if w.name == "" {
		object.Set(obj, object.Assigned{}, "metadata", "name")
	}
}

// leaveOutUnseen takes from obj what only the server knows, which goes to the result's
// list, and what it never shows.
func (w *write) leaveOutUnseen(t cursor.Type, obj map[string]any) {
	w.result.Assigned = cursor.RemoveWhere(t, obj, func(at *cursor.Place) bool { return at.Value == object.Assigned{} })
	live := object.Clone(w.live)
	if strategy.Hide(t.Name(), live); object.Equal(obj, live) {
		w.result.Assigned = nil // The live object is itself a prediction.
		w.keepTimes()
	}
	if !isFinalized(obj) {
		strategy.Hide(t.Name(), obj)
	}
}
