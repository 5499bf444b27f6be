package managedfields

import (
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
	obj = w.admit(w.kind.Default(w.result.merged))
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
	switch validation := (refusal.Write{Release: w.release, Type: t, Object: obj, Live: w.live, Merged: w.sentOrMerged()}); w.owner.Subresource {
	case "":
		w.noteRefusals(validation.Faults())
	case subresourceStatus:
		w.noteRefusals(validation.StatusFaults())
	}
	if mayAssign && object.HoldsAssigned(obj) {
		w.leaveOutAssigned(obj)
	}
	live, hides := strategy.Shown(t.Name(), w.live)
	keepsValues = object.Equal(obj, live)
	if keepsValues {
		w.result.Assigned = nil // The live object is itself a prediction.
		w.keepTimes()
	}
	if !isFinalized(obj) {
		var hidesNow bool
		obj, hidesNow = strategy.Shown(t.Name(), obj)
		hides = hides || hidesNow
	}
	if hides {
		keepsValues = object.Equal(obj, w.live)
	}
	return obj, keepsValues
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

// leaveOutAssigned moves what only the server knows from obj to the result's list.
func (w *write) leaveOutAssigned(obj map[string]any) {
	w.result.Assigned = cursor.RemoveWhere(cursor.TypeOf(w.result.objectType, nil), obj, func(at *cursor.Place) bool {
		return at.Value == object.Assigned{}
	})
}
