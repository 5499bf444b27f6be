package managedfields

import (
	"maps"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
	"github.com/fieldmerge/fieldmerge/openapi"
)

var (
	scaleKind     = openapi.GroupVersionKind{Group: "autoscaling", Version: "v1", Kind: "Scale"}
	scaleReplicas = object.Path("spec", "replicas")
)

// scale writes to a Scale made from the live object, whose entries are the
// owners of the replicas field, and carries the outcome back.
func (w *write) scale() error {
	if w.damaged != nil {
		return w.damaged
	}
	kind, err := openapi.Builtin().Lookup(scaleKind.APIVersion(), scaleKind.Kind)
	if err != nil {
		return err
	}
	inner := w.server.writeOf(kind, w.owner.Operation, Request{Manager: w.owner.Manager, Force: w.force, Subresource: subresourceScale})
	inner.now, inner.namespace, inner.name, inner.object = w.now, w.namespace, w.name, w.object
	replicas, _ := object.Get(w.live, w.kind.ReplicasPath...)
	inner.live = kind.Default(map[string]any{
		"apiVersion": scaleKind.APIVersion(),
		"kind":       scaleKind.Kind,
		"metadata":   map[string]any{"name": w.name, "namespace": w.namespace},
		"spec":       map[string]any{"replicas": replicas},
	})
	for _, entry := range newLedger(w.liveEntries).entries() {
		if path, _ := w.replicasPathAt(entry.APIVersion); entry.Fields.Has(path) {
			entry.APIVersion, entry.Fields = scaleKind.APIVersion(), fieldpath.NewSet(scaleReplicas)
			inner.liveEntries = append(inner.liveEntries, entry)
		}
	}
	// The server hands the Scale of an apply to the custom resource's converter,
	// both to adopt an unowned one and to store a changed one.
	appliesToCustom := w.kind.Custom && w.owner.Operation == OperationApply
	if appliesToCustom && len(inner.liveEntries) == 0 {
		return errCustomScale()
	}
	if err := inner.run(); err != nil {
		return err
	}
	if appliesToCustom && inner.needsDefaults {
		return errCustomScale()
	}
	replicas, _ = object.Get(inner.result.merged, "spec", "replicas")
	if replicas == nil {
		replicas = int64(0)
	}
	w.result.merged = object.Clone(w.live)
	object.Set(w.result.merged, replicas, w.kind.ReplicasPath...)
	w.result.After = w.entriesFromScale(newLedger(inner.result.After))
	w.result.PrunedFields = inner.result.PrunedFields
	for _, forced := range inner.result.Forced {
		w.result.Forced = append(w.result.Forced, w.conflictInParent(forced))
	}
	return nil
}

func errCustomScale() error {
	return refuse(statusServerError, nil, "%v (the server cannot change the scale of a custom resource by an apply; use an update)",
		&VersionError{APIVersion: scaleKind.APIVersion()})
}

// replicasPathAt returns no path for a version that cannot be scaled.
func (w *write) replicasPathAt(apiVersion string) (path fieldpath.Path, exists bool) {
	kind, err := w.server.Catalog.Lookup(apiVersion, w.kind.Kind)
	if err != nil || kind.Source == openapi.SourceDeduced {
		kind = w.kind
	}
	// The server still maps the removed versions of built-in kinds.
	removed, _ := w.server.Catalog.Removed(w.kind, apiVersion)
	return object.Path(kind.ReplicasPath...), !removed || !w.kind.Custom
}

func (w *write) conflictInParent(conflict Conflict) Conflict {
	for _, entry := range w.liveEntries {
		path, _ := w.replicasPathAt(entry.APIVersion)
		inScale := entry
		inScale.APIVersion = scaleKind.APIVersion()
		if inScale.SameOwner(conflict.Owner) && entry.Fields.Has(path) {
			return Conflict{Owner: entry, Path: path}
		}
	}
	return Conflict{Owner: conflict.Owner, Path: object.Path(w.kind.ReplicasPath...)}
}

// entriesFromScale hands the replicas field to its owners in the Scale. An
// updater's identity includes its version, so up to 1.37 the server never recognises one
// there: if it still owns replicas, that field gets a second entry, with no time.
func (w *write) entriesFromScale(scaleOwners ledger) []Entry {
	parents := newLedger(w.liveEntries)
	updated, newcomers := ledger{}, maps.Clone(scaleOwners)
	for owner, entry := range parents {
		path, exists := w.replicasPathAt(entry.APIVersion)
		if !exists {
			continue
		}
		inScale := entry
		if w.release >= scaleKnowsUpdaters && entry.APIVersion == w.kind.APIVersion() {
			inScale.APIVersion = scaleKind.APIVersion()
		}
		if _, kept := scaleOwners[inScale.owner()]; kept && entry.Fields.Has(path) {
			delete(newcomers, inScale.owner())
		} else {
			entry.Fields = entry.Fields.Difference(fieldpath.NewSet(path))
		}
		updated[owner] = entry
	}
	for owner, entry := range newcomers {
		if entry.Fields.Has(scaleReplicas) {
			entry.APIVersion, entry.Time = w.kind.APIVersion(), parents[owner].Time
			entry.Fields = fieldpath.NewSet(object.Path(w.kind.ReplicasPath...))
			updated[owner] = entry
		}
	}
	return updated.entries()
}
