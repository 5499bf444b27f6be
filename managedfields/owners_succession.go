package managedfields

import (
	"slices"

	"github.com/fieldmerge/fieldmerge/internal/kube/object"
)

// succession counts the values of a former writer, and of an applier that may have taken
// its place. A tool that took over a manifest shares most of it with the old one, while
// managers that work side by side share little.
type succession struct {
	shared, applied int
	// former leaves out defaults, and the metadata that only the former writer has: each
	// tool adds labels and annotations of its own.
	former int
	// appliesContent is true if the applier writes more than metadata.
	appliesContent bool
}

func (o *Ownership) succession(former Entry, isApplied func(*Field) bool) (s succession) {
	defaults := o.defaults(isApplied)
	for _, top := range o.Root.Children {
		isContent := *top.Element.FieldName != "metadata"
		top.walk(func(f *Field) bool {
			if !f.isValue() {
				return true
			}
			wasWritten := slices.ContainsFunc(f.Owners, func(owner *Entry) bool { return owner.SameOwner(former) })
			switch applied := isApplied(f); {
			case applied && wasWritten:
				s.shared, s.former = s.shared+1, s.former+1
				fallthrough
			case applied:
				s.applied, s.appliesContent = s.applied+1, s.appliesContent || isContent
			case wasWritten && isContent && !defaults[f]:
				s.former++
			}
			return false
		})
	}
	return s
}

// coversFormer reports whether the applier writes at least half of what the former writer did.
func (s succession) coversFormer() bool { return s.shared > 0 && 2*s.shared >= s.former }

// tookOver is coversFormer, where the shared values are also a third of what the applier
// writes. That rules out a former writer who made one edit by hand.
func (s succession) tookOver() bool { return s.coversFormer() && 3*s.shared >= s.applied }

// isClientSide reports whether an entry says of itself that it is from before server-side apply.
func isClientSide(entry Entry) bool {
	return entry.Operation == OperationUpdate && entry.Subresource == "" &&
		(entry.Manager == "kubectl-client-side-apply" || entry.Manager == beforeFirstApply ||
			entry.Fields.Has(object.Path("metadata", "annotations", lastAppliedAnnotation)))
}
