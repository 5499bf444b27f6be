package managedfields

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/kube/cursor"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
	"github.com/fieldmerge/fieldmerge/internal/words"
)

// WarningRule names a kind of [Warning].
type WarningRule string

// The kinds of warning.
const (
	WarnRefusedNull      WarningRule = "refused-null"      // validation refuses a null in the result
	WarnTwinItem         WarningRule = "twin-item"         // a partial key adds a second item
	WarnRoundedKey       WarningRule = "rounded-key"       // managedFields cannot hold a list key exactly
	WarnStringData       WarningRule = "string-data"       // stringData is owned but never stored
	WarnReplicasDropped  WarningRule = "replicas-dropped"  // the workload goes back to its default size
	WarnAllDropped       WarningRule = "all-dropped"       // the manifest has nothing of the manager's last one
	WarnLeftBehind       WarningRule = "left-behind"       // the settings of a former type stay
	WarnOwnershipErased  WarningRule = "ownership-erased"  // an update erases all managedFields
	WarnOwnershipKept    WarningRule = "ownership-kept"    // an update changes values and no owner
	WarnEntryDropped     WarningRule = "entry-dropped"     // an entry's version no longer exists
	WarnEntriesFolded    WarningRule = "entries-folded"    // the oldest updaters become ancient-changes
	WarnNoManagedFields  WarningRule = "no-managed-fields" // the live object has none
	WarnKubectlMigration WarningRule = "kubectl-migration" // kubectl does more than the server
	WarnNotWritten       WarningRule = "not-written"       // the endpoint ignores a part of the request
	WarnPrunedField      WarningRule = "pruned-field"      // an unknown field is not stored
	WarnNewerField       WarningRule = "newer-field"       // the schema lacks a live field
	WarnApproximate      WarningRule = "approximate"       // a conversion could not be run
	WarnOwnUpdate        WarningRule = "own-update"        // the applier's own Update entry keeps a field
	WarnFinalizer        WarningRule = "finalizer"         // an object that is being deleted waits for it
	WarnMergeFault       WarningRule = "merge-fault"       // the corrected mode gives another result
)

// isCurable reports whether the warning is about a field that a transfer can make go.
func (r WarningRule) isCurable() bool {
	return r == WarnLeftBehind || r == WarnStringData || r == WarnOwnUpdate || r == WarnFinalizer
}

// Warning is something about a write that may surprise its writer.
type Warning struct {
	Rule WarningRule
	// Path is empty for a warning about the whole object.
	Path fieldpath.Path
	// Message quotes no secret. Its wording may change.
	Message string
	// Transfer, if set, is that of [Plan.Cure], which resolves the warning.
	Transfer *TransferOptions
}

func warning(rule WarningRule, path fieldpath.Path, format string, args ...any) Warning {
	return Warning{Rule: rule, Path: path, Message: fmt.Sprintf(format, args...)}
}

func (p *planner) warnings() []Warning {
	all := slices.Concat(p.resultWarnings(), p.trackingWarnings(), p.unwrittenWarnings(), p.roundedKeys())
	if !p.isApply() {
		return all
	}
	for _, parts := range p.altered() {
		all = append(all, twins(parts)...)
	}
	return slices.Concat(all, p.stringDataWarnings(), p.leftoverWarnings(), p.droppedWarnings(), p.faultWarnings())
}

func (p *planner) resultWarnings() []Warning {
	var all []Warning
	for _, path := range p.result.RefusedNulls {
		all = append(all, warning(WarnRefusedNull, path, "the result has a null here, so the server will refuse it (422); leave the field out, or give it a value"))
	}
	for _, path := range p.result.PrunedFields {
		all = append(all, warning(WarnPrunedField, path, "the schema has no such field, so it is not stored"))
	}
	for _, path := range p.result.NewerFields {
		all = append(all, warning(WarnNewerField, path, "the live object has this field and the schema does not; its type is guessed, so give a newer schema"))
	}
	for _, version := range p.result.ApproximateVersions {
		all = append(all, warning(WarnApproximate, nil, "conversion to and from %s is approximate: fields are taken to have the same paths there", version))
	}
	for _, entry := range p.result.DroppedEntries {
		all = append(all, warning(WarnEntryDropped, nil, "%q loses all its fields, since %s no longer exists", entry.Manager, entry.APIVersion))
	}
	if folded := p.foldedManagers(); len(folded) > 0 {
		all = append(all, warning(WarnEntriesFolded, nil, "an object has at most %d updaters, so the fields of %s go to %q", maxUpdaters, words.Some(folded, 3), ancientChanges))
	}
	return all
}

// foldedManagers returns, quoted, the updaters whose fields ancient-changes gains.
func (p *planner) foldedManagers() []string {
	var names []string
	for _, ancient := range p.result.After {
		if !isAncient(ancient) {
			continue
		}
		for _, entry := range p.result.Before {
			if entry.Operation == OperationUpdate && !slices.ContainsFunc(p.result.After, entry.SameOwner) && !entry.Fields.Intersection(ancient.Fields).Empty() {
				names = append(names, strconv.Quote(entry.Manager))
			}
		}
	}
	return names
}

func (p *planner) trackingWarnings() []Warning {
	tracked := len(object.ManagedFields(p.request.Live)) > 0
	switch {
	case p.result.OwnershipError != nil && len(p.result.After) > 0:
		return []Warning{warning(WarnOwnershipKept, nil, "the managedFields stay as they are, since the server cannot compute new ones: %v", p.result.OwnershipError)}
	case p.result.OwnershipError != nil:
		return []Warning{warning(WarnOwnershipErased, nil, "this update erases all ownership, which the server cannot compute: %v", p.result.OwnershipError)}
	case tracked && len(p.result.After) == 0 && p.result.isReset:
		return []Warning{warning(WarnOwnershipErased, object.Path("metadata", "managedFields"), "this empty list erases all ownership; leave it out to keep the owners")}
	case !tracked && p.request.Live != nil:
		return []Warning{warning(WarnNoManagedFields, nil, "the live object has no managedFields; was it saved without --show-managed-fields?")}
	}
	return nil
}

func (p *planner) unwrittenWarnings() []Warning {
	var all []Warning
	for _, name := range []string{"spec", "status"} {
		path := object.Path(name)
		sent := p.wanted.Find(path)
		if sent == nil || len(sent.Children) == 0 || !p.isUnwritten(path[0]) || object.Equal(sent.Value, p.result.Object[name]) {
			continue
		}
		message := "it is written only through the status subresource, and ignored here"
		if name == "spec" {
			message = "the status subresource ignores it"
		}
		all = append(all, warning(WarnNotWritten, path, "%s", message))
	}
	return all
}

func (p *planner) stringDataWarnings() []Warning {
	if p.result.kind.GroupVersionKind != secretKind || len(object.Map(p.request.Object, "stringData")) == 0 {
		return nil
	}
	return []Warning{warning(WarnStringData, object.Path("stringData"), "its keys are stored in .data, where no apply removes them and no conflict guards them; use .data")}
}

// previous returns what the writer owned.
func (p *planner) previous() *fieldpath.Set {
	return entryList(p.result.Before).of(p.result.owner).Fields
}

func (p *planner) droppedWarnings() []Warning {
	var all []Warning
	if names := p.result.kind.ReplicasPath; names != nil {
		path := object.Path(names...)
		old, stored := p.before.Find(path), p.after.Find(path)
		if p.writerOwns(old) && (stored == nil || len(stored.Owners) == 0 && !object.Equal(old.Value, stored.Value)) {
			all = append(all, warning(WarnReplicasDropped, path,
				"nobody else owns it, so dropping it resets %v to the default; first let the autoscaler take it, or forget your claim", old.Value))
		}
	}
	previous, next := p.previous(), entryList(p.result.After).of(p.result.owner).Fields
	if !previous.Empty() && !next.Empty() && !sharesTopField(previous, next) {
		all = append(all, warning(WarnAllDropped, nil,
			"the manifest has nothing of what %q applied before; if two manifests use this name, give each its own", p.request.Manager))
	}
	return all
}

func sharesTopField(a, b *fieldpath.Set) bool {
	for element := range (cursor.Owned{Inside: a}).Children() {
		if hasPartIn(b, fieldpath.Path{element}) {
			return true
		}
	}
	return false
}

// migrationWarnings tells what "kubectl apply --server-side" does after an apply that the
// server accepts: it gives the applier the entries that hold the last-applied annotation,
// and applies again.
func (p *planner) migrationWarnings() []Warning {
	annotation := p.after.Find(object.Path("metadata", "annotations", lastAppliedAnnotation))
	if annotation == nil || p.request.Subresource != "" || p.result.Refusals != nil {
		return nil
	}
	migration := TransferOptions{To: p.request.Manager, Manifest: p.request.Object, Catalog: p.server.Catalog}
	for _, owner := range annotation.Owners {
		if owner.Operation == OperationUpdate {
			migration.From = append(migration.From, owner.Manager)
		}
	}
	edit, err := Transfer(p.result.Object, migration)
	if err != nil { // Such as that there is nobody to take from.
		return nil
	}
	var removed []string
	for _, d := range edit.Deleted {
		isAnnotation := overlap(d.Path(), annotation.Path()) && len(d.Old.Children) <= 1 // kubectl keeps it
		if !isAnnotation {
			removed = append(removed, fieldpath.FormatPath(d.Path()))
		}
	}
	effect := "and applies again"
	if len(edit.Refusals) > 0 {
		effect = "and applies again, which the server refuses for " + fieldpath.FormatPath(edit.Refusals[0].Path)
	} else if len(removed) > 0 {
		effect = "and so removes, or resets to the default, " + words.Some(removed, 3)
	}
	return []Warning{warning(WarnKubectlMigration, nil,
		"this is what the server does; if the kubectl program sends the apply, it then moves the fields of %q to you, %s", migration.From[0], effect)}
}

// faultWarnings compares with the corrected mode, which differs only in pruning.
func (p *planner) faultWarnings() []Warning {
	if !p.write.mergesOtherwise() {
		return nil
	}
	corrected := p.server
	corrected.Corrected = true
	result, err := corrected.Apply(p.request)
	if err != nil || object.Equal(object.WithoutManagedFields(p.result.Object), object.WithoutManagedFields(result.Object)) {
		return nil
	}
	var all []Warning
	for _, d := range Diff(p.result.Object, result.Object, DiffOptions{Catalog: p.server.Catalog}) {
		all = append(all, warning(WarnMergeFault, d.Path(), "a known fault of the server's merge leaves %s here, where the corrected merge leaves %s",
			describeOutcome(d.Old), describeOutcome(d.New)))
	}
	return all
}

func describeOutcome(f *Field) string {
	switch {
	case f == nil:
		return "nothing"
	case f.Value == nil:
		return "null"
	case holds[map[string]any](f) && len(f.Children) == 0:
		return "{}"
	case holds[[]any](f) && len(f.Children) == 0:
		return "[]"
	}
	return "a value"
}
