package managedfields

import (
	"encoding/base64"
	"slices"

	"github.com/fieldmerge/fieldmerge/internal/tree"
	"github.com/fieldmerge/fieldmerge/openapi"
)

// assignedMetadata is set by the server, whatever a request says.
var assignedMetadata = []string{
	"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds", "selfLink",
}

// readLive takes the live object as the server would read it from storage.
func (w *write) readLive(live map[string]any) error {
	if live == nil {
		return nil
	}
	w.liveEntries, w.damaged = Entries(live)
	w.result.Before = w.liveEntries
	tree.Delete(live, "metadata", "managedFields")
	converted := kindOf(live) != w.kind.GroupVersionKind
	live, err := w.versions.convert(live, w.kind.APIVersion())
	if err != nil {
		return err
	}
	if converted && !w.versions.needsCode() {
		live, _ = w.kind.Prune(live)
	}
	w.live = live
	w.tolerateNewerFields()
	w.live = w.readBack(live)
	w.result.Live = tree.Clone(w.live)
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

// decode returns the object of an update as the server reads it from the request.
func (w *write) decode(object map[string]any) map[string]any {
	return w.withSecretData(w.kind.Default(w.prune(w.kind, object)))
}

// withSecretData moves a Secret's stringData, which is never stored, into data.
func (w *write) withSecretData(object map[string]any) map[string]any {
	if w.kind.GroupVersionKind != (openapi.GroupVersionKind{Version: "v1", Kind: "Secret"}) {
		return object
	}
	for name, v := range tree.Map(object, "stringData") {
		text, isString := v.(string)
		if !isString && v != nil {
			return object // for the schema to refuse
		}
		tree.Set(object, base64.StdEncoding.EncodeToString([]byte(text)), "data", name)
	}
	delete(object, "stringData")
	return object
}

// store turns the merged object and its entries into what the server stores.
func (w *write) store() error {
	object := w.admit(tree.Clone(w.result.merged))
	if w.result.RefusedNulls = w.kind.RefusedNulls(object); len(w.result.RefusedNulls) == 0 {
		sent := object
		if w.needsDefaults {
			object = w.admit(w.withSecretData(w.kind.Default(w.result.merged)))
		}
		// A custom resource is compared before it loses empty metadata such as
		// labels: {}, so there that counts as a change.
		unchanged := tree.Equal(object, w.live) && (!w.kind.Custom || keepsEveryField(object, sent))
		if unchanged && sameButForTimes(w.result.After, w.liveEntries) {
			w.result.After = w.liveEntries
		}
		object = w.prune(w.kind, object)
		if storage := w.storageKind(); storage != w.kind {
			object = w.prune(storage, object)
		}
		object = w.readBack(object)
	}
	w.result.Object = object
	return setEntries(object, w.result.After)
}

// admit undoes in object what no request to this endpoint can change.
func (w *write) admit(object map[string]any) map[string]any {
	object = w.limitToEndpoint(object)
	for _, name := range assignedMetadata {
		restoreField(object, w.live, "metadata", name)
	}
	tree.Delete(object, "metadata", "namespace")
	if w.namespace != "" {
		tree.Set(object, w.namespace, "metadata", "namespace")
	}
	return object
}

// readBack returns a stored object as a client at the request's version gets it.
func (w *write) readBack(object map[string]any) map[string]any {
	storage := w.storageKind()
	object = storage.Default(object)
	if storage != w.kind && len(w.result.NewerFields) == 0 {
		object, _ = w.kind.Prune(object)
	}
	return object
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
