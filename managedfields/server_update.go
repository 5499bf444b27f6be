package managedfields

import (
	"cmp"
	"maps"
	"slices"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/kube/cursor"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
	"github.com/fieldmerge/fieldmerge/openapi"
	"github.com/fieldmerge/fieldmerge/typed"
)

const (
	maxUpdaters = 10
	// ancientChanges collects the fields of the updaters beyond maxUpdaters.
	ancientChanges = "ancient-changes"
)

func (w *write) update() error {
	sent, damaged := Entries(w.object)
	if damaged != nil || w.owner.Subresource != "" {
		sent = nil // The server ignores them.
	}
	owners := w.startingOwners(sent)
	if err := w.checkSentManagers(sent); err != nil {
		return err
	}
	w.result.merged = object.Clone(object.WithoutManagedFields(w.object))
	w.decode(w.result.merged)

	updated, err := w.parse(w.result.merged, false)
	if err != nil && w.refusesUpdate() {
		return err
	}
	if len(owners) == 0 && w.live != nil {
		return nil // nobody tracks this object until it is first applied to
	}
	if err == nil {
		owners, err = w.ownersAfterUpdate(updated, owners)
	}
	if err != nil {
		w.result.OwnershipError = err
		if w.release >= keepsEntriesOnFailure {
			w.result.After = w.liveEntries
		}
		return nil //nolint:nilerr // the server stores the object all the same
	}
	w.result.After = owners.entries()
	return nil
}

// checkSentManagers refuses an edited entry whose manager has too long a name.
func (w *write) checkSentManagers(sent []Entry) error {
	for i := range sent {
		if len(sent[i].Manager) > maxManagerBytes {
			return refuse(statusInvalid, fieldpath.MakePathOrDie("metadata", "managedFields", i, "manager"),
				"%s %q is invalid: metadata.managedFields[%d].manager: Too long: may not be more than %d bytes", w.kind.Kind, w.name, i, maxManagerBytes)
		}
	}
	return nil
}

// refusesUpdate reports whether an object that does not fit the schema has a
// value of the wrong type, which decoding or validation refuses. If its only
// faults are list items without identity, it is stored.
func (w *write) refusesUpdate() bool {
	if w.kind.Source == openapi.SourceMergeSchema {
		return true
	}
	_, err := cursor.WithoutKeys(w.result.objectType).FromUnstructured(w.result.merged)
	return err != nil
}

// startingOwners returns the entries that an update builds on. Its object may
// bring edited ones, or erase them all.
func (w *write) startingOwners(sent []Entry) ledger {
	switch {
	case w.owner.Subresource == "" && w.resetsEntries():
		w.result.isReset = true
		return ledger{}
	case len(sent) > 0:
		return newLedger(sent)
	case w.damaged != nil:
		w.result.OwnershipError = w.damaged
		return ledger{}
	}
	return newLedger(w.liveEntries)
}

func (w *write) resetsEntries() bool {
	sent := object.ManagedFields(w.object)
	if len(sent) == 0 {
		// Decoding a custom resource drops an empty list before it is seen.
		return sent != nil && !w.kind.Custom
	}
	return len(sent) == 1 && object.Equal(sent[0], map[string]any{})
}

func (w *write) ownersAfterUpdate(updated *typed.TypedValue, owners ledger) (ledger, error) {
	live, err := w.parseLive()
	if err != nil {
		return nil, err
	}
	return w.recordUpdate(live, updated, owners, w.owner)
}

// recordUpdate gives the fields that differ between two objects to an updater.
func (w *write) recordUpdate(before, after *typed.TypedValue, owners ledger, updater Entry) (ledger, error) {
	// The changes are gathered under a name that no entry has, to tell whether
	// there are any: only then does the updater's time move.
	const pending = ""
	_, managed, err := w.updater(owners).Update(before, after, w.version(), owners.managedFields(), pending)
	if err != nil {
		return nil, cmp.Or(w.versions.failure, err)
	}
	updated := owners.withSets(managed)
	if changed := managed[pending]; changed != nil {
		updater.Time, updater.Fields = w.now, changed.Set().Difference(object.Stripped)
		if !updater.Fields.Empty() {
			if previous, found := updated[updater.owner()]; found {
				updater.Fields = updater.Fields.Union(previous.Fields)
			}
			updated[updater.owner()] = updater
		}
	}
	updated.mergeAncientUpdaters()
	return updated, nil
}

// mergeAncientUpdaters folds the oldest updaters into one entry a version,
// until few enough are left. The oldest of a version goes only with the next.
func (l ledger) mergeAncientUpdaters() {
	updaters := slices.DeleteFunc(slices.Sorted(maps.Keys(l)), func(owner string) bool { return l[owner].Operation != OperationUpdate })
	slices.SortStableFunc(updaters, func(a, b string) int { return l[a].Time.Compare(l[b].Time) })
	excess := len(updaters) - maxUpdaters
	oldest := map[string]string{}
	for _, owner := range updaters {
		entry := l[owner]
		if excess <= 0 {
			return
		}
		first, seen := oldest[entry.APIVersion]
		if !seen {
			oldest[entry.APIVersion] = owner
			continue
		}
		ancient := Entry{Manager: ancientChanges, Operation: OperationUpdate, APIVersion: entry.APIVersion, Time: entry.Time}
		if _, exists := l[ancient.owner()]; exists {
			first = ancient.owner()
		}
		ancient.Fields = entry.Fields
		if earlier, found := l[first]; found {
			ancient.Fields = ancient.Fields.Union(earlier.Fields)
		}
		delete(l, first)
		l[ancient.owner()] = ancient
		// Like the server, this loses an ancient-changes entry that is not
		// itself the oldest of its version.
		delete(l, owner)
		excess--
	}
}
