package managedfields

import (
	"fmt"
	"slices"

	"github.com/fieldmerge/fieldmerge/internal/kube/object"
)

// controlPlane names the managers of Kubernetes' own components.
var controlPlane = []string{
	"kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubelet", "cloud-controller-manager",
	"clusterrole-aggregation-controller", "k3s",
}

// Drift tells how request.Live differs from the manifest in request.Object, which
// request.Manager applies. In each difference Old is the manifest's field, as a server
// would store it, and New is the live one, whose owners say who wrote it and when. Nothing
// records who removed a field. A missing object gives one difference, at the root.
//
// These are no drift: defaults, status, undeclared fields that nobody owns, and
// what only Kubernetes' own components or the ignored managers own. Undeclared replicas
// are the exception, since a write to the scale leaves them without an owner. They count
// as added if they are not the default, unless the name "" is ignored.
func (s Server) Drift(request Request, ignoreManagers ...string) ([]Difference, error) {
	create := Request{Object: request.Object, Manager: request.Manager}
	created, err := s.Apply(create)
	if err != nil {
		return nil, err
	}
	d := drifter{manifest: s.newPlanner(create, created), ignored: slices.Concat(controlPlane, ignoreManagers)}
	if request.Live == nil {
		declared := newOwnership(request.Object, nil, created.kind)
		return []Difference{{Type: DifferenceRemoved, Old: declared.Root}}, nil
	}
	// An apply reads the live object as the server does, at the manifest's version.
	applied, err := s.Apply(Request{Live: request.Live, Object: request.Object, Manager: request.Manager, Force: true})
	if err != nil {
		return nil, err
	}
	if from, to := object.APIVersion(request.Live), applied.kind.APIVersion(); from != to && slices.Contains(applied.ApproximateVersions, from) {
		return nil, fmt.Errorf("the live object is at %s, and only a server can convert it: read it at %s", from, to)
	}
	entries := slices.DeleteFunc(applied.Before, func(e Entry) bool { return e.Manager == beforeFirstApply })
	live := newOwnership(applied.Live, entries, applied.kind)
	d.defaults = live.defaults(func(f *Field) bool { return !d.manifest.lacks(f) })
	d.writesByUpdate = !slices.ContainsFunc(entries, func(e Entry) bool { return d.manifest.isWriter(&e) })

	if deletion := live.Find(object.Path("metadata", "deletionTimestamp")); deletion != nil {
		d.report(Difference{Type: DifferenceAdded, New: deletion})
	}
	d.compare(d.manifest.after.Root, live.Root)
	// The manifest's owner only served to tell its fields from defaults.
	d.manifest.after.Root.walk(func(f *Field) bool {
		f.Owners = nil
		return true
	})
	return d.differences, nil
}

type drifter struct {
	// manifest is the plan of creating the object.
	manifest *planner
	ignored  []string
	// defaults are among the live fields.
	defaults map[*Field]bool
	// writesByUpdate is true of a tool such as Helm 3, which also adds fields of its own.
	writesByUpdate bool
	differences    []Difference
}

func (d *drifter) report(difference Difference) { d.differences = append(d.differences, difference) }

func (d *drifter) compare(declared, live *Field) {
	s := states{before: declared, after: live}
	switch field := s.field(); {
	case isSystemMetadata(field), isRecordKeeping(field):
	case live == nil && field.Element.FieldName != nil && len(field.Owners) == 0 && hasParts(field):
		d.compareParts(s)
	case live == nil:
		if d.isDeclared(declared) {
			d.report(Difference{Type: DifferenceRemoved, Old: declared})
		}
	case declared == nil:
		d.findAdditions(live)
	case !s.isWhole() && !live.Atomic || field.System:
		d.compareParts(s)
	case isSame(declared, live):
	case !d.isDeclared(declared) && !d.isScaledByNobody(live):
		d.findAdditions(live)
	case !d.isDeclared(declared):
		d.report(Difference{Type: DifferenceAdded, New: live})
	case !d.isIgnored(live):
		d.report(Difference{Type: DifferenceModified, Old: declared, New: live})
	}
}

func (d *drifter) compareParts(s states) {
	pairs, reordered := pairChildren(s.before, s.after)
	if reordered {
		d.report(Difference{Type: DifferenceReordered, Old: s.before, New: s.after})
	}
	for _, pair := range pairs {
		d.compare(pair.before, pair.after)
	}
}

// findAdditions reports what others wrote in a field that the manifest lacks. A list
// item counts as one addition, and a map as one for each entry.
func (d *drifter) findAdditions(live *Field) {
	live.walk(func(f *Field) bool {
		isWhole := f.isValue() || f.Element.Key != nil
		switch {
		case d.defaults[f], isRecordKeeping(f), d.isLeftToTheServer(f):
			return false
		case isWhole && slices.ContainsFunc(f.Owners, d.adds):
			d.report(Difference{Type: DifferenceAdded, New: f})
			return false
		}
		return !f.isValue()
	})
}

func (d *drifter) isScaledByNobody(live *Field) bool {
	return len(live.Owners) == 0 && !slices.Contains(d.ignored, "") && live.Path().Equals(object.Path(d.manifest.result.kind.ReplicasPath...))
}

// isLeftToTheServer is true of a value that was assigned because the manifest has, say, nodePort: 0.
func (d *drifter) isLeftToTheServer(live *Field) bool {
	return slices.ContainsFunc(live.Owners, d.manifest.isWriter) && !d.manifest.lacks(live) && slices.ContainsFunc(d.manifest.result.Assigned, live.Path().Equals)
}

// isDeclared tells a field that the manifest gives from one that the server adds to it.
func (d *drifter) isDeclared(f *Field) bool {
	return len(f.AllOwners()) > 0 || d.manifest.isSecretData(f)
}

// isIgnored reports whether a field has owners, and all of them are ignored.
func (d *drifter) isIgnored(f *Field) bool {
	owners := f.AllOwners()
	return len(owners) > 0 && !slices.ContainsFunc(owners, d.counts)
}

func (d *drifter) counts(owner *Entry) bool {
	return owner.Subresource != subresourceStatus && !slices.Contains(d.ignored, owner.Manager)
}

// adds reports whether a field of this owner is drift if the manifest lacks it.
func (d *drifter) adds(owner *Entry) bool {
	isOwnTool := d.writesByUpdate && owner.Manager == d.manifest.request.Manager && owner.Subresource == ""
	return d.counts(owner) && !isOwnTool
}

func isSame(a, b *Field) bool {
	var d differ
	d.compare(a, b)
	return len(d.differences) == 0
}

// isRecordKeeping is true for the status, and for kubectl's copy of the manifest.
func isRecordKeeping(f *Field) bool {
	if name := f.Element.FieldName; name != nil {
		return *name == lastAppliedAnnotation || *name == "status" && f.Parent.Parent == nil
	}
	return false
}
