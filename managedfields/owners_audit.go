package managedfields

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/kube/migrate"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
)

// FindingRule names a kind of [Finding].
type FindingRule string

const (
	// RuleLeftoverManager is a manager from the time of client-side apply, beside an
	// applier. A field that the applier drops stays, because this one owns it too.
	RuleLeftoverManager FindingRule = "leftover-manager"
	// RuleUnmatchedPath is a claim to something that the object does not hold.
	RuleUnmatchedPath FindingRule = "unmatched-path"
	// RuleRemovedVersion is an entry at a version that the kind no longer has.
	RuleRemovedVersion FindingRule = "removed-version"
	// RuleDamagedEntry is an entry that cannot be read.
	RuleDamagedEntry FindingRule = "damaged-entry"
)

// Finding is something wrong with an object's managedFields.
type Finding struct {
	Rule    FindingRule
	Manager string
	Message string
	// Exactly one of Transfer and Forget is set. It is the cure. Forget is the
	// last resort, for claims that name nothing under the present schema either.
	Transfer *TransferOptions
	Forget   *ForgetOptions
}

// Audit returns what is wrong with the managedFields, in the order in which to
// cure it. Removed versions are found only for the kinds in the catalog that
// [Owners] was given.
func (o *Ownership) Audit() []Finding {
	var findings []Finding
	for _, damage := range o.Damaged {
		findings = append(findings, Finding{
			Rule: RuleDamagedEntry, Manager: damage.Manager, Message: damage.Error(), Forget: &ForgetOptions{Damaged: true},
		})
	}
	return slices.Concat(findings, o.removedVersions(), o.leftoverManagers(), o.unmatchedPaths())
}

// removedVersions gives all its findings one cure: a server erases the ownership
// of a custom resource on any write that leaves an entry at a removed version.
func (o *Ownership) removedVersions() []Finding {
	var stale []*Entry
	for i := range o.Entries {
		if o.lacks(o.Entries[i].APIVersion) {
			stale = append(stale, &o.Entries[i])
		}
	}
	if stale == nil {
		return nil
	}
	effect := "the next write drops the entry"
	if o.kind.Custom {
		effect = "every apply fails, and the next update erases all ownership"
	}
	keepsAny := slices.ContainsFunc(o.restate(stale), func(r restated) bool { return !r.Fields.Empty() })
	findings := make([]Finding, len(stale))
	for i, entry := range stale {
		state := "no longer exists"
		if _, known := o.catalog.Removed(o.kind, entry.APIVersion); !known {
			state = "is unserved or no longer exists; if it is gone"
		}
		findings[i] = Finding{
			Rule: RuleRemovedVersion, Manager: entry.Manager,
			Message: fmt.Sprintf("%q is recorded at %s, which %s: %s", entry.Manager, entry.APIVersion, state, effect),
		}
		if keepsAny || slices.ContainsFunc(stale, func(other *Entry) bool { return other.APIVersion != entry.APIVersion }) {
			findings[i].Transfer = o.restating(entry.Manager, stale)
		} else {
			findings[i].Forget = &ForgetOptions{APIVersion: entry.APIVersion}
		}
	}
	return findings
}

// restating returns the transfer that restates some entries, and leaves each with its owner.
func (o *Ownership) restating(manager string, stale []*Entry) *TransferOptions {
	transfer := &TransferOptions{To: manager, Catalog: o.catalog}
	for _, entry := range stale {
		if !slices.Contains(transfer.From, entry.Manager) {
			transfer.From = append(transfer.From, entry.Manager)
		}
	}
	// To itself, a manager that has only ever applied gives its own entry and no more.
	hasUpdated := slices.ContainsFunc(o.Entries, func(e Entry) bool { return e.Manager == manager && e.Operation == OperationUpdate })
	if len(stale) == 1 && !hasUpdated {
		transfer.Subresource = stale[0].Subresource
	} else {
		transfer.InPlace = true
	}
	return transfer
}

func (o *Ownership) leftoverManagers() []Finding {
	var findings []Finding
	for _, entry := range o.Entries {
		if !isClientSide(entry) || slices.ContainsFunc(findings, func(f Finding) bool { return f.Manager == entry.Manager }) {
			continue
		}
		if heir, ok := o.heirOf(entry); ok {
			findings = append(findings, Finding{
				Rule: RuleLeftoverManager, Manager: entry.Manager, Transfer: &TransferOptions{From: []string{entry.Manager}, To: heir},
				Message: fmt.Sprintf("%q is left over from before server-side apply: its fields stay when %q stops applying them", entry.Manager, heir),
			})
		}
	}
	return findings
}

func isClientSide(entry Entry) bool {
	return entry.Operation == OperationUpdate && entry.Subresource == "" &&
		(entry.Manager == "kubectl-client-side-apply" || entry.Manager == beforeFirstApply ||
			entry.Fields.Has(object.Path("metadata", "annotations", lastAppliedAnnotation)))
}

// heirOf returns the applier that shares most fields with leftover, which is
// the one that took over its manifest. A tie goes to kubectl.
func (o *Ownership) heirOf(leftover Entry) (heir string, found bool) {
	most := 0
	for _, entry := range o.Entries {
		// kubectl-last-applied only holds the annotation for kubectl.
		if entry.Operation != OperationApply || entry.Subresource != "" || entry.Manager == "kubectl-last-applied" {
			continue
		}
		shared := entry.Fields.Intersection(leftover.Fields).Size()
		if !found || shared > most || shared == most && entry.Manager == "kubectl" {
			heir, most, found = entry.Manager, shared, true
		}
	}
	return heir, found
}

// unmatchedPaths judges only the entries at the object's version: another
// version may have fields that this one lacks. A path that has a new name gets
// it, and only the rest is forgotten.
func (o *Ownership) unmatchedPaths() []Finding {
	var managers []string
	suspects := map[string][]*Entry{}
	for i := range o.Entries {
		entry := &o.Entries[i]
		if entry.APIVersion != o.apiVersion() || len(o.reportable(o.unmatchedOf(entry))) == 0 {
			continue
		}
		if suspects[entry.Manager] == nil {
			managers = append(managers, entry.Manager)
		}
		suspects[entry.Manager] = append(suspects[entry.Manager], entry)
	}
	var findings []Finding
	for _, manager := range managers {
		var rekeyed []*Entry
		var renamed, lost []fieldpath.Path
		advice := ""
		for _, r := range o.restate(suspects[manager]) {
			if r.changed() {
				rekeyed = append(rekeyed, r.original)
			}
			if slices.ContainsFunc(r.notes, func(note migrate.Note) bool { return note.Kind == migrate.Ambiguous }) {
				advice = "; several items could be meant, so if the keys have changed, first try evolve --fix with the old schema"
			}
			renamed, lost = append(renamed, r.renamed...), append(lost, o.reportable(r.unmatched)...)
		}
		if rekeyed != nil {
			findings = append(findings, Finding{
				Rule: RuleUnmatchedPath, Manager: manager, Transfer: o.restating(manager, rekeyed),
				Message: fmt.Sprintf("%q names list items by their former keys: %s", manager, pathsText(renamed)),
			})
		}
		if lost != nil {
			cure := &ForgetOptions{Managers: []string{manager}}
			for _, path := range lost {
				cure.Patterns = append(cure.Patterns, exactPattern(path))
			}
			findings = append(findings, Finding{
				Rule: RuleUnmatchedPath, Manager: manager, Forget: cure,
				Message: fmt.Sprintf("%q owns what the object does not hold: %s%s", manager, pathsText(lost), advice),
			})
		}
	}
	return findings
}

func pathsText(paths []fieldpath.Path) string {
	texts := make([]string, len(paths))
	for i, path := range paths {
		texts[i] = fieldpath.FormatPath(path)
	}
	return strings.Join(texts, ", ")
}

// reportable leaves out the fields that healthy manifests send and servers drop.
func (o *Ownership) reportable(unmatched []fieldpath.Path) []fieldpath.Path {
	return slices.DeleteFunc(slices.Clone(unmatched), func(path fieldpath.Path) bool {
		isCreationTime := path[max(len(path)-2, 0):].Equals(object.Path("metadata", "creationTimestamp"))
		return isCreationTime || kindOf(o.object()) == secretKind && path.Equals(object.Path("stringData"))
	})
}
