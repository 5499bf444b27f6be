package managedfields

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/tree"
)

// Usage counts the stored fields that one manager owns in one object.
type Usage struct {
	Manager string
	// Entries are the manager's, one for each operation, subresource and version.
	Entries []*Entry
	// Sole fields have no other manager; Shared fields have.
	Sole, Shared int
}

// Usage returns the share of each manager, in the order of the entries.
func (o *Ownership) Usage() []Usage {
	var usages []Usage
	position := map[string]int{}
	for i := range o.Entries {
		entry := &o.Entries[i]
		if _, seen := position[entry.Manager]; !seen {
			position[entry.Manager] = len(usages)
			usages = append(usages, Usage{Manager: entry.Manager})
		}
		usage := &usages[position[entry.Manager]]
		usage.Entries = append(usage.Entries, entry)
	}
	var managers []int
	o.Root.walk(func(field *Field) bool {
		managers = managers[:0]
		for _, owner := range field.Owners {
			if at := position[owner.Manager]; !slices.Contains(managers, at) {
				managers = append(managers, at)
			}
		}
		for _, at := range managers {
			if len(managers) == 1 {
				usages[at].Sole++
			} else {
				usages[at].Shared++
			}
		}
		return !field.Atomic
	})
	return usages
}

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
	// Exactly one of Transfer and Forget is set. It is the cure.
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

func (o *Ownership) object() map[string]any {
	object, _ := o.Root.Value.(map[string]any)
	return object
}

func (o *Ownership) removedVersions() []Finding {
	var findings []Finding
	var last Entry
	for _, entry := range o.Entries {
		removed, fatal := isRemovedVersion(o.object(), entry.APIVersion, o.catalog)
		if !removed {
			continue
		}
		effect := "the next write drops the entry"
		if fatal {
			effect = "every apply fails, and the next update erases all ownership"
		}
		findings, last = append(findings, Finding{
			Rule: RuleRemovedVersion, Manager: entry.Manager, Forget: &ForgetOptions{APIVersion: entry.APIVersion},
			Message: fmt.Sprintf("%q is recorded at %s, which no longer exists: %s", entry.Manager, entry.APIVersion, effect),
		}), entry
	}
	// All such entries must go in one write. A lone applier can keep its fields.
	if len(findings) == 1 && last.Operation == OperationApply {
		findings[0].Forget = nil
		findings[0].Transfer = &TransferOptions{From: []string{last.Manager}, To: last.Manager, Subresource: last.Subresource}
	}
	return findings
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
			entry.Fields.Has(namesPath("metadata", "annotations", lastAppliedAnnotation)))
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
// version may have fields that this one lacks.
func (o *Ownership) unmatchedPaths() []Finding {
	apiVersion := tree.String(o.object(), "apiVersion")
	var findings []Finding
	for _, usage := range o.Usage() {
		cure := &ForgetOptions{Managers: []string{usage.Manager}}
		var texts []string
		for _, claim := range o.Unmatched {
			if claim.Owner.Manager == usage.Manager && claim.Owner.APIVersion == apiVersion && !o.isNeverStored(claim.Path) {
				texts = append(texts, fieldpath.FormatPath(claim.Path))
				cure.Patterns = append(cure.Patterns, exactPattern(claim.Path))
			}
		}
		if len(texts) > 0 {
			findings = append(findings, Finding{
				Rule: RuleUnmatchedPath, Manager: usage.Manager, Forget: cure,
				Message: fmt.Sprintf("%q owns what the object does not hold: %s", usage.Manager, strings.Join(texts, ", ")),
			})
		}
	}
	return findings
}

// isNeverStored knows the fields that healthy manifests send and servers drop.
func (o *Ownership) isNeverStored(path fieldpath.Path) bool {
	text := path.String()
	return strings.HasSuffix(text, ".metadata.creationTimestamp") || text == ".stringData" && o.object()["kind"] == "Secret"
}
