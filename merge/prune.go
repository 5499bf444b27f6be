package merge

import (
	"cmp"
	"slices"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/engine/link"
	"github.com/fieldmerge/fieldmerge/internal/engine/packed"
	"github.com/fieldmerge/fieldmerge/internal/engine/walk"
	"github.com/fieldmerge/fieldmerge/typed"
)

// pruneInSteps is the definition of pruning, which works across versions because
// it converts objects and never paths. It strips all that the caller owned, puts
// back what anyone owns now, and removes from the merged object what is still
// missing and was the caller's. walk.Abandoned does the usual case in one walk.
func (r *request) pruneInSteps(merged *typed.TypedValue) (*typed.TypedValue, error) {
	whole, err := r.convert(merged, r.last.version)
	if err != nil {
		return nil, flattened(err, "failed to convert merged object to last applied version")
	}
	if whole == nil {
		return merged, nil
	}
	mine := withNamedFields(r.last.set, whole)
	restored, err := r.restoreOwned(restoration{whole: whole, stripped: without(whole, mine)})
	if err != nil {
		return nil, flattened(err, "failed add back owned items")
	}
	pruned, err := r.removeMissing(whole, restored, mine)
	if err != nil {
		return nil, flattened(err, "failed add back dangling items")
	}
	return r.mustConvert(pruned, r.version)
}

// A restoration is an object on its way back, in the version of its last step.
type restoration struct {
	whole, stripped *typed.TypedValue
	// waits says that a step could not bring back a field that is owned.
	waits bool
	// orderMatters says that a later step may have made room for such a field, or
	// that an item had the wrong key at some step.
	orderMatters bool
	// atLastVersion, if set, is stripped in the caller's last version.
	atLastVersion *typed.TypedValue
}

// restoreOwned takes one version after another, the caller's last one first. A
// field comes back only if the item around it is back already, so of several
// orders for the other versions it takes the one that restores the most. It fails
// only if every order does.
func (r *request) restoreOwned(start restoration) (best restoration, err error) {
	first, rest := r.versionsToRestore()
	if start, err = r.restoreInOrder(start, first); err != nil {
		return start, err
	}
	if len(rest) < 2 {
		return r.restoreInOrder(start, rest)
	}
	most := -1
	for _, order := range someOrders(rest) {
		restored, failure := r.restoreInOrder(start, order)
		if failure != nil {
			err = cmp.Or(err, failure)
			continue
		}
		size := r.measure(&restored)
		if size > 0 && !restored.orderMatters {
			return restored, nil // No order can restore more of what is owned.
		}
		if size > most {
			best, most = restored, size
		}
	}
	if most < 0 {
		return best, err
	}
	return best, nil
}

// versionsToRestore sets the caller's last version apart, if anything is owned in it.
func (r *request) versionsToRestore() (first, rest []fieldpath.APIVersion) {
	rest = r.versions()
	if i := slices.Index(rest, r.last.version); i >= 0 {
		return []fieldpath.APIVersion{r.last.version}, slices.Delete(rest, i, i+1)
	}
	return nil, rest
}

// someOrders returns every order of up to three versions, and six of more.
func someOrders(versions []fieldpath.APIVersion) (orders [][]fieldpath.APIVersion) {
	for i := range min(len(versions), 3) {
		rotated := slices.Concat(versions[i:], versions[:i])
		orders = append(orders, rotated)
		if len(versions) > 2 {
			reversed := slices.Clone(rotated)
			slices.Reverse(reversed)
			orders = append(orders, reversed)
		}
	}
	return orders
}

// measure sets atLastVersion, and counts its fields. It returns 0 on a failure,
// which the next step reports.
func (r *request) measure(s *restoration) int {
	if s.atLastVersion, _ = r.convert(s.stripped, r.last.version); s.atLastVersion == nil {
		return 0
	}
	fields, _ := fieldsOf(s.atLastVersion)
	return fields.Size()
}

func (r *request) restoreInOrder(s restoration, versions []fieldpath.APIVersion) (_ restoration, err error) {
	for _, version := range versions {
		whole := s.whole
		// The last version comes first or never, and the converter has just made whole for it.
		if version != r.last.version {
			if whole, err = r.convert(whole, version); err != nil {
				return s, flattened(err, "failed to convert merged object at version %v", version)
			}
		}
		if whole == nil {
			continue
		}
		stripped, err := r.convert(s.stripped, version)
		if err != nil {
			return s, flattened(err, "failed to convert pruned object at version %v", version)
		}
		s.whole = whole
		if stripped == nil {
			continue
		}
		all, err := fieldsOf(whole)
		if err != nil {
			return s, flattened(err, "failed to create field set from merged object at version %v", version)
		}
		left, err := fieldsOf(stripped)
		if err != nil {
			return s, flattened(err, "failed to create field set from pruned object at version %v", version)
		}
		owned := withNamedFields(r.ownedAt(version), whole)
		s.stripped = without(whole, packed.Difference(all, packed.Union(left, owned)))
		if len(versions) > 1 && !s.orderMatters { // Only then is there a choice of orders.
			back, err := fieldsOf(s.stripped)
			changesKeys := packed.Difference(packed.Union(left, back), packed.Intersection(all, back)) != ""
			s.orderMatters = err != nil || changesKeys || s.waits && !packed.Equal(back, left)
			s.waits = s.waits || packed.Difference(packed.Intersection(owned, all), back) != ""
		}
	}
	return s, nil
}

// removeMissing removes from whole the paths in mine that did not come back. What
// else is missing is nobody's, and stays if its surroundings do.
func (r *request) removeMissing(whole *typed.TypedValue, restored restoration, mine packed.Set) (_ *typed.TypedValue, err error) {
	stripped := restored.atLastVersion
	if stripped == nil {
		if stripped, err = r.convert(restored.stripped, r.last.version); err != nil {
			return nil, flattened(err, "failed to convert pruned object to last applied version")
		}
	}
	if stripped == nil {
		return whole, nil
	}
	left, err := fieldsOf(stripped)
	if err != nil {
		return nil, flattened(err, "failed to create field set from pruned object in last applied version")
	}
	all, err := fieldsOf(whole)
	if err != nil {
		return nil, flattened(err, "failed to create field set from merged object in last applied version")
	}
	return without(whole, packed.Intersection(packed.Difference(all, left), mine)), nil
}

func without(object *typed.TypedValue, set packed.Set) *typed.TypedValue {
	return object.RemoveItems(unpack(set))
}

func withNamedFields(set packed.Set, of *typed.TypedValue) packed.Set {
	return walk.WithNamedFields(set, walk.ObjectOf(of).Type)
}

// fieldsOf returns an object's field set, with its named fields.
func fieldsOf(object *typed.TypedValue) (packed.Set, error) {
	set, err := object.ToFieldSet()
	return withNamedFields(link.Pack(set), object), err
}
