package managedfields

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/kube/migrate"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
	"github.com/fieldmerge/fieldmerge/openapi"
)

// FindingRule names a kind of [Finding].
type FindingRule string

const (
	// RuleLeftoverManager is an updater whose manifest an applier has taken over, such as
	// client-side apply, Helm 3 or a backup tool. A field that the applier drops stays,
	// because this one owns it too.
	RuleLeftoverManager FindingRule = "leftover-manager"
	// RuleOwnUpdate is an applier that has an Update entry too. The server takes that for
	// another manager: it keeps what the apply drops, and conflicts with what it changes.
	RuleOwnUpdate FindingRule = "own-update"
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
	// Exactly one of Transfer and Forget is set. It is the step that the finding calls
	// for. Forget is the last resort, since a field without an owner is never pruned.
	Transfer *TransferOptions
	Forget   *ForgetOptions
	// Cure has that step if it was proved: after it, and after the applier has sent its
	// last manifest again, the finding is gone. Otherwise NoCure says what stands in the way.
	Cure   *Cure
	NoCure string
}

// suspect is a finding whose cure is not proved yet.
type suspect struct {
	Finding
	// applier, if set, gains fields by a transfer, so its next apply is part of the proof.
	applier string
	// fallback, if set, is tried if the finding's own step fails.
	fallback *ForgetOptions
	// rekeys tells apart the two findings that a manager's unmatched paths may give.
	rekeys bool
}

// Audit returns what is wrong with the managedFields, in the order in which to
// cure it. Removed versions are found only for the kinds in the catalog that
// [Owners] was given.
func (o *Ownership) Audit() []Finding {
	if o.catalog == nil && o.whole != nil && len(o.Entries) > 0 {
		// A proof needs a schema, and so do the claims to empty values.
		findings := Owners(o.whole, openapi.Builtin()).Audit()
		return slices.DeleteFunc(findings, func(f Finding) bool { return f.Rule == RuleRemovedVersion })
	}
	var findings []Finding
	live := o.whole
	for _, s := range o.suspects() {
		live = o.prove(&s, live)
		findings = append(findings, s.Finding)
	}
	return findings
}

func (o *Ownership) suspects() []suspect {
	var damaged []suspect
	for _, damage := range o.Damaged {
		damaged = append(damaged, suspect{Finding: Finding{
			Rule: RuleDamagedEntry, Manager: damage.Manager, Message: damage.Error(), Forget: &ForgetOptions{Damaged: true},
		}})
	}
	return slices.Concat(damaged, o.removedVersions(), o.leftoverManagers(), o.ownUpdates(), o.unmatchedPaths())
}

// removedVersions gives all its findings one cure: a server erases the ownership
// of a custom resource on any write that leaves an entry at a removed version.
func (o *Ownership) removedVersions() []suspect {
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
		effect = "every apply fails, and up to Kubernetes 1.36 the next update erases all ownership"
	}
	keepsAny := slices.ContainsFunc(o.restate(stale), func(r restated) bool { return !r.Fields.Empty() })
	findings := make([]suspect, len(stale))
	for i, entry := range stale {
		state := "no longer exists"
		if _, known := o.catalog.Removed(o.kind, entry.APIVersion); !known {
			state = "is unserved or no longer exists; if it is gone"
		}
		findings[i].Finding = Finding{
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

// applierNamed returns a manager's Apply entry for the main resource, or nil.
func (o *Ownership) applierNamed(manager string) *Entry {
	if at := slices.IndexFunc(o.Entries, Entry{Manager: manager, Operation: OperationApply}.SameOwner); at >= 0 {
		return &o.Entries[at]
	}
	return nil
}

// updaters returns one Update entry for the main resource of each manager that has any.
func (o *Ownership) updaters() (entries []Entry) {
	for _, entry := range o.Entries {
		if entry.Operation == OperationUpdate && entry.Subresource == "" && !slices.ContainsFunc(entries, entry.sameWriter) {
			entries = append(entries, entry)
		}
	}
	return entries
}

func (o *Ownership) ownUpdates() (findings []suspect) {
	for _, entry := range o.updaters() {
		if name := entry.Manager; o.applierNamed(name) != nil {
			findings = append(findings, suspect{applier: name, Finding: Finding{
				Rule: RuleOwnUpdate, Manager: name, Transfer: &TransferOptions{From: []string{name}, To: name, Catalog: o.catalog},
				Message: fmt.Sprintf("%q both applies and updates: its applies conflict with what its updates wrote, and do not remove it", name),
			}})
		}
	}
	return findings
}

func (o *Ownership) leftoverManagers() (findings []suspect) {
	for _, entry := range o.updaters() {
		if o.applierNamed(entry.Manager) != nil {
			continue
		}
		heir, s := o.heirOf(entry)
		if !s.tookOver() && (!isClientSide(entry) || s.shared == 0 && !s.appliesContent) {
			continue
		}
		found := suspect{applier: heir, Finding: Finding{
			Rule: RuleLeftoverManager, Manager: entry.Manager, Forget: &ForgetOptions{Managers: []string{entry.Manager}, Catalog: o.catalog},
			Message: fmt.Sprintf("%q is left over from before server-side apply: its fields stay when %q stops applying them", entry.Manager, heir),
		}}
		if !isClientSide(entry) {
			found.Message = fmt.Sprintf("%q still owns what %q now applies: those fields stay when %[2]q drops them, and conflict when it changes them", entry.Manager, heir)
		}
		// An applier that writes only a small part would delete all the rest.
		if s.coversFormer() || heir == upgradingManager && entry.Manager != beforeFirstApply {
			found.fallback, found.Forget = found.Forget, nil
			found.Transfer = &TransferOptions{From: []string{entry.Manager}, To: heir, Catalog: o.catalog}
		}
		findings = append(findings, found)
	}
	return findings
}

// heirOf returns the applier that shares most values with leftover, which is
// the one that took over its manifest. A tie goes to kubectl.
func (o *Ownership) heirOf(leftover Entry) (heir string, best succession) {
	for i := range o.Entries {
		entry := &o.Entries[i]
		// kubectl-last-applied only holds the annotation for kubectl.
		if entry.Operation != OperationApply || entry.Subresource != "" || entry.Manager == "kubectl-last-applied" {
			continue
		}
		if !isClientSide(leftover) && kindOf(o.whole) != secretKind && entry.Fields.Intersection(leftover.Fields).Empty() {
			continue
		}
		s := o.succession(leftover, func(f *Field) bool { return slices.Contains(f.Owners, entry) || o.isFromStringData(f, entry) })
		if best.applied == 0 || s.shared > best.shared || s.shared == best.shared && entry.Manager == upgradingManager {
			heir, best = entry.Manager, s
		}
	}
	return heir, best
}

// isFromStringData reports whether f is a Secret's data that an applier gave as stringData.
func (o *Ownership) isFromStringData(f *Field, applier *Entry) bool {
	key, isKey := secretKey(kindOf(o.whole), f)
	return isKey && applier.Fields.Has(object.Path("stringData", key))
}

// unmatchedPaths judges only the entries at the object's version: another
// version may have fields that this one lacks. A path that has a new name gets
// it, and only the rest is forgotten.
func (o *Ownership) unmatchedPaths() []suspect {
	var managers []string
	stale := map[string][]*Entry{}
	for i := range o.Entries {
		entry := &o.Entries[i]
		if entry.APIVersion != o.apiVersion() || len(o.reportable(entry, o.unmatchedOf(entry))) == 0 {
			continue
		}
		if stale[entry.Manager] == nil {
			managers = append(managers, entry.Manager)
		}
		stale[entry.Manager] = append(stale[entry.Manager], entry)
	}
	var findings []suspect
	for _, manager := range managers {
		var rekeyed []*Entry
		var renamed, lost []fieldpath.Path
		advice := ""
		for _, r := range o.restate(stale[manager]) {
			if r.changed() {
				rekeyed = append(rekeyed, r.original)
			}
			if slices.ContainsFunc(r.notes, func(note migrate.Note) bool { return note.Kind == migrate.Ambiguous }) {
				advice = "; several items could be meant, so if the keys have changed, first try evolve --fix with the old schema"
			}
			renamed, lost = append(renamed, r.renamed...), append(lost, o.reportable(r.original, r.unmatched)...)
		}
		if rekeyed != nil {
			findings = append(findings, suspect{rekeys: true, Finding: Finding{
				Rule: RuleUnmatchedPath, Manager: manager, Transfer: o.restating(manager, rekeyed),
				Message: fmt.Sprintf("%q names list items by their former keys: %s", manager, strings.Join(each(renamed, fieldpath.FormatPath), ", ")),
			}})
		}
		if lost != nil {
			cure := &ForgetOptions{Managers: []string{manager}}
			for _, path := range lost {
				cure.Patterns = append(cure.Patterns, exactPattern(path))
			}
			findings = append(findings, suspect{Finding: Finding{
				Rule: RuleUnmatchedPath, Manager: manager, Forget: cure,
				Message: fmt.Sprintf("%q owns what the object does not hold: %s%s", manager, strings.Join(each(lost, fieldpath.FormatPath), ", "), advice),
			}})
		}
	}
	return findings
}

// reportable leaves out the claims that healthy writes leave, and that would be back after
// a cure: a server does not store value: "", hostNetwork: false, data: {} or a null.
func (o *Ownership) reportable(entry *Entry, unmatched []fieldpath.Path) []fieldpath.Path {
	isBuiltin := o.kind != nil && hasCode(o.kind)
	return slices.DeleteFunc(slices.Clone(unmatched), func(path fieldpath.Path) bool {
		if kindOf(o.object()) == secretKind && path.Equals(object.Path("stringData")) {
			return true
		}
		if !isBuiltin && entry.Operation == OperationUpdate {
			return false // A custom resource is pruned before its updater gets any claim.
		}
		return !slices.ContainsFunc(Claim{Owner: entry, Path: path}.members(), func(member fieldpath.Path) bool {
			return !o.mayBeSentEmpty(member, len(path)-1, isBuiltin)
		})
	})
}

// mayBeSentEmpty reports whether a manifest can name a path of which nothing is stored from
// the element at index from on.
func (o *Ownership) mayBeSentEmpty(path fieldpath.Path, from int, isBuiltin bool) bool {
	t := o.Root.typ()
	for i, element := range path {
		if element.FieldName == nil {
			if t = t.Item(); i >= from {
				return false
			}
			continue
		}
		// A built-in kind stores the entry of a map however empty, but drops some retired annotations.
		name := *element.FieldName
		isStored := isBuiltin && !t.Declares(name) && (!strings.Contains(name, "/") || !object.IsKubernetesName(name))
		if i >= from && (t.Refuses(name) || isStored) {
			return false
		}
		t = t.Field(name)
	}
	return true
}
