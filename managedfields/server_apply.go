package managedfields

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/fieldmerge/fieldmerge/internal/engine/walk"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
	"github.com/fieldmerge/fieldmerge/merge"
	"github.com/fieldmerge/fieldmerge/typed"
	"github.com/fieldmerge/fieldmerge/value"
)

// beforeFirstApply is given the fields of an object that nobody tracked.
const beforeFirstApply = "before-first-apply"

func (w *write) apply() error {
	if w.damaged != nil {
		return w.damaged
	}
	manifest, err := w.parseManifest()
	if err != nil {
		return err
	}
	live, err := w.parseLive()
	if err != nil {
		return err
	}
	owners := newLedger(w.liveEntries)
	if len(owners) == 0 && w.live != nil {
		if owners, err = w.adoptUntracked(live); err != nil {
			return fmt.Errorf("failed to create manager for existing fields: %w", err)
		}
		w.result.Before = owners.entries()
	}
	w.sealNewerFields(owners)

	merged, updated, err := w.mergeManifest(live, manifest, owners, false)
	var refusal *ConflictError
	if errors.As(err, &refusal) {
		if !w.force {
			if standing := w.withoutUpgradable(refusal.Conflicts, live); len(standing) > 0 {
				return &ConflictError{Conflicts: standing}
			}
		}
		w.result.Forced = refusal.Conflicts
		merged, updated, err = w.mergeManifest(live, manifest, owners, true)
	}
	if err != nil {
		return err
	}
	w.result.merged, w.result.After = asObject(merged), updated.entries()
	w.lastMerge.live, w.lastMerge.manifest, w.lastMerge.merged, w.lastMerge.owners = live, manifest, merged, owners
	return w.rewriteLastApplied()
}

// mergesOtherwise reports whether the corrected mode gives another merged object. The two
// modes differ only in pruning, so the applier must have owned something.
func (w *write) mergesOtherwise() bool {
	last := w.lastMerge
	if w.server.Corrected || last.owners[w.owner.owner()].Fields == nil || walk.ObjectOf(last.merged).AsCorrected {
		return false
	}
	again, notes := *w, *w.result // A converter writes to its result.
	again.server.Corrected, again.versions = true, &versionConverter{server: w.server, kind: w.kind, result: &notes}
	corrected, _, err := again.mergeManifest(last.live, last.manifest, last.owners, true)
	return err == nil && corrected != last.merged && !value.Equals(corrected.AsValue(), last.merged.AsValue())
}

// parseManifest holds the manifest to the schema, even if the live object has
// newer fields.
func (w *write) parseManifest() (*typed.TypedValue, error) {
	parsed, err := w.kind.Type.FromUnstructured(w.object)
	if err == nil && len(w.result.NewerFields) > 0 {
		parsed, err = w.result.objectType.FromUnstructured(w.object)
	}
	if err != nil {
		return nil, w.schemaError(err, false)
	}
	return parsed, nil
}

func (w *write) adoptUntracked(live *typed.TypedValue) (ledger, error) {
	empty, err := w.parse(w.emptyObject(), true)
	if err != nil {
		return nil, err
	}
	adopter := w.owner
	adopter.Manager, adopter.Operation = beforeFirstApply, OperationUpdate
	return w.recordUpdate(empty, live, ledger{}, adopter)
}

func (w *write) mergeManifest(live, manifest *typed.TypedValue, owners ledger, force bool) (*typed.TypedValue, ledger, error) {
	self := w.owner.owner()
	merged, managed, err := w.updater(owners).Apply(live, manifest, w.version(), owners.managedFields(), self, force)
	var conflicts merge.Conflicts
	if errors.As(err, &conflicts) {
		return nil, nil, conflictError(conflicts, owners)
	}
	if err != nil {
		return nil, nil, cmp.Or(w.versions.failure, err)
	}
	updated := owners.withSets(managed)
	entry := w.owner
	entry.Time, w.needsDefaults = w.now, merged != nil
	if merged == nil {
		merged, entry.Time = live, owners[self].Time
	}
	if set := managed[self]; set != nil {
		entry.Fields = set.Set().Difference(object.Stripped)
		updated[self] = entry
	}
	return merged, updated, nil
}

func conflictError(conflicts merge.Conflicts, owners ledger) error {
	slices.SortStableFunc(conflicts, func(a, b merge.Conflict) int { return cmp.Compare(a.Manager, b.Manager) })
	refusal := &ConflictError{Conflicts: make([]Conflict, len(conflicts))}
	for i, conflict := range conflicts {
		refusal.Conflicts[i] = Conflict{Owner: owners[conflict.Manager], Path: conflict.Path}
	}
	return refusal
}
