package managedfields

import (
	"maps"
	"slices"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/kube/decoding"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
	"github.com/fieldmerge/fieldmerge/openapi"
)

var (
	secretKind    = openapi.GroupVersionKind{Version: "v1", Kind: "Secret"}
	namespaceKind = openapi.GroupVersionKind{Version: "v1", Kind: "Namespace"}
)

// readLive takes the live object as the server would read it from storage.
func (w *write) readLive(live map[string]any) error {
	if live == nil {
		return nil
	}
	w.result.Before = w.liveEntries
	object.Delete(live, "metadata", "managedFields")
	converted := kindOf(live) != w.kind.GroupVersionKind
	live, err := w.versions.convert(live, w.kind.APIVersion())
	if err != nil {
		return err
	}
	if converted && !w.versions.needsCode() {
		decoding.Of(w.kind).Prune(live)
	}
	w.live, w.result.Live = live, live
	if w.storageKind() != w.kind { // Reading it back would prune them.
		w.tolerateNewerFields()
	}
	w.readBack(live)
	// An object that fits has no newer fields. Any other fault is reported where it matters.
	if w.typedLive, _ = w.parse(live, true); w.typedLive == nil && w.result.NewerFields == nil {
		w.tolerateNewerFields()
	}
	return nil
}

// storageKind returns the version whose schema prunes and defaults what is
// stored. If reaching it takes a webhook, the request's version stands in.
func (w *write) storageKind() *openapi.Kind {
	if w.kind.Source != openapi.SourceCRD || w.kind.Storage || w.kind.ConversionWebhook || w.server.Convert != nil {
		return w.kind
	}
	for _, version := range w.server.Catalog.Versions(w.kind.Group, w.kind.Kind) {
		if kind, err := w.server.Catalog.Lookup(w.kind.Group+"/"+version, w.kind.Kind); err == nil && kind.Storage {
			return kind
		}
	}
	return w.kind
}

// decode makes the object of an update what the server reads from the request.
func (w *write) decode(obj map[string]any) {
	w.prune(w.kind, obj)
	decoding.Of(w.kind).Default(obj)
	var distinct []any
	for _, owner := range object.List(obj, "metadata", "ownerReferences") {
		if !object.Contains(distinct, owner) {
			distinct = append(distinct, owner)
			object.Set(obj, distinct, "metadata", "ownerReferences")
		}
	}
}

// store turns the merged object and its entries into what the server stores.
func (w *write) store() error {
	var keepsValues bool
	if hasCode(w.kind) {
		w.result.Object, keepsValues = w.storeBuiltin()
	} else {
		w.result.Object = w.storeCustom()
		keepsValues = object.Equal(w.result.Object, w.live)
	}
	w.result.Deleted = len(w.result.Refusals) == 0 && isFinalized(w.result.Object)
	w.result.Unchanged = keepsValues && w.live != nil && w.result.Refusals == nil && w.result.Assigned == nil && !w.result.Deleted && w.damaged == nil &&
		sameButForTimes(sortedByOwner(w.liveEntries), sortedByOwner(w.result.After))
	return setEntries(w.result.Object, w.result.After)
}

// storeCustom also serves a kind that has only a merge schema.
func (w *write) storeCustom() map[string]any {
	sent := w.admit(object.Clone(w.result.merged))
	if w.kind.Custom {
		w.validateCustom(sent)
	}
	if len(w.result.RefusedNulls) > 0 {
		return sent
	}
	obj := sent
	if w.needsDefaults {
		obj = w.admit(w.kind.Default(w.result.merged))
	}
	if comparesEqual(obj, sent, w.live) {
		w.keepTimes()
	}
	w.result.movesGeneration = w.kind.Custom && !comparesEqual(withoutMetadata(obj), withoutMetadata(sent), withoutMetadata(w.live))
	w.prune(w.kind, obj)
	if storage := w.storageKind(); storage != w.kind {
		w.prune(storage, obj)
	}
	w.readBack(obj)
	if w.name == "" {
		w.result.Assigned = []fieldpath.Path{object.Path("metadata", "name")}
	}
	return obj
}

// comparesEqual reports whether the server finds a custom resource equal to the live one. It
// compares them before the new one loses empty metadata such as labels: {}, so that is a change.
func comparesEqual(defaulted, sent, live map[string]any) bool {
	return object.Equal(defaulted, live) && keepsEveryField(defaulted, sent)
}

func withoutMetadata(obj map[string]any) map[string]any {
	obj = maps.Clone(obj)
	delete(obj, "metadata")
	return obj
}

// keepTimes is for a write that changes no value. Unless it changes an owner, the
// server stores nothing.
func (w *write) keepTimes() {
	if sameButForTimes(w.result.After, w.liveEntries) {
		w.result.After = w.liveEntries
	}
}

// isFinalized reports whether nothing keeps an object that is being deleted.
func isFinalized(obj map[string]any) bool {
	metadata := object.Map(obj, "metadata")
	holdsContent := kindOf(obj) == namespaceKind && len(object.List(obj, "spec", "finalizers")) > 0
	return metadata["deletionTimestamp"] != nil && object.IsEmpty(metadata["finalizers"]) &&
		object.IsEmpty(metadata["deletionGracePeriodSeconds"]) && !holdsContent
}

// admit undoes in obj what no request to this endpoint can change.
func (w *write) admit(obj map[string]any) map[string]any {
	obj = w.limitToEndpoint(obj)
	for _, name := range object.AssignedMetadata {
		object.Restore(obj, w.live, "metadata", name)
	}
	object.Delete(obj, "metadata", "namespace")
	if w.namespace != "" {
		object.Set(obj, w.namespace, "metadata", "namespace")
	}
	return obj
}

// readBack makes a stored object what a client at the request's version gets.
func (w *write) readBack(obj map[string]any) {
	storage := w.storageKind()
	decoding.Of(storage).Default(obj)
	if storage != w.kind && len(w.result.NewerFields) == 0 {
		decoding.Of(w.kind).Prune(obj)
	}
}

// keepsEveryField reports whether defaulting, which leaves list items in place,
// dropped no field.
func keepsEveryField(defaulted, sent any) bool {
	switch sent := sent.(type) {
	case map[string]any:
		fields, _ := defaulted.(map[string]any)
		for name, v := range sent {
			if kept, found := fields[name]; !found || !keepsEveryField(kept, v) {
				return false
			}
		}
	case []any:
		items, _ := defaulted.([]any)
		return slices.EqualFunc(items, sent, keepsEveryField)
	}
	return true
}

func sameButForTimes(a, b []Entry) bool {
	return slices.EqualFunc(a, b, func(x, y Entry) bool {
		return x.SameOwner(y) && x.APIVersion == y.APIVersion && x.Fields.Equals(y.Fields)
	})
}
