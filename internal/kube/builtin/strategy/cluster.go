package strategy

import (
	"maps"
	"slices"

	"github.com/fieldmerge/fieldmerge/internal/kube/builtin"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
)

func prepareNamespace(w Write) {
	if w.isCreate() {
		appendOnce(w.Object, "kubernetes", "spec", "finalizers")
	} else {
		object.Restore(w.Object, w.Live, "spec", "finalizers") // Only the finalize subresource writes them.
	}
}

func taintNewNode(w Write) {
	const key, effect = "node.kubernetes.io/not-ready", "NoSchedule"
	isNotReady := func(taint fields) bool { return taint["key"] == key && taint["effect"] == effect }
	if w.isCreate() && !slices.ContainsFunc(object.Maps(w.Object, "spec", "taints"), isNotReady) {
		appendOnce(w.Object, fields{"key": key, "effect": effect}, "spec", "taints")
	}
}

func keepNamesOfSecrets(w Write) {
	for _, secret := range object.Maps(w.Object, "secrets") {
		maps.DeleteFunc(secret, func(name string, _ any) bool { return name != "name" })
	}
}

func recordStorageVersion(w Write) {
	if version := builtin.StorageVersion(w.Object); version != nil {
		appendOnce(w.Object, version, "status", "storedVersions")
	}
}

func markLocalServiceAvailable(w Write) {
	if spec, _ := w.specs(); w.isCreate() && spec["service"] == nil {
		appendOnce(w.Object, fields{
			"type": "Available", "status": "True", "lastTransitionTime": assigned,
			"reason": "Local", "message": "Local APIServices are always available",
		}, "status", "conditions")
	}
}

// keepDeprecatedTopology lets no write through v1 set it. It stays while the endpoints do.
// The server counts a generation before it drops the field, so such a write is never a no-op.
func keepDeprecatedTopology(w Write) {
	if object.Equal(w.Object["endpoints"], w.Live["endpoints"]) {
		return
	}
	for _, endpoint := range object.Maps(w.Object, "endpoints") {
		if generation, counts := object.Map(w.Live, "metadata")["generation"].(int64); counts && endpoint["deprecatedTopology"] != nil {
			object.Set(w.Object, generation+1, "metadata", "generation")
		}
		delete(endpoint, "deprecatedTopology")
	}
}

func recordRequester(w Write) {
	if spec, _ := w.specs(); w.isCreate() && spec != nil {
		maps.Copy(spec, fields{"username": assigned, "uid": assigned, "groups": assigned, "extra": assigned})
	}
}
