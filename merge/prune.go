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
	stripped, err := r.restoreOwned(whole, without(whole, mine))
	if err != nil {
		return nil, flattened(err, "failed add back owned items")
	}
	pruned, err := r.removeMissing(whole, stripped, mine)
	if err != nil {
		return nil, flattened(err, "failed add back dangling items")
	}
	return r.mustConvert(pruned, r.version)
}

// restoreOwned takes one version after another, the caller's last one first. A
// field comes back only if the item around it is back already, so of several
// orders for the other versions it takes the one that restores the most. It fails
// only if every order does.
func (r *request) restoreOwned(whole, stripped *typed.TypedValue) (best *typed.TypedValue, err error) {
	var first []fieldpath.APIVersion
	rest := r.versions()
	if i := slices.Index(rest, r.last.version); i >= 0 {
		first, rest = []fieldpath.APIVersion{r.last.version}, slices.Delete(rest, i, i+1)
	}
	if len(rest) < 2 {
		return r.restoreInOrder(whole, stripped, append(first, rest...))
	}
	most := -1
	for _, order := range someOrders(rest) {
		restored, failure := r.restoreInOrder(whole, stripped, slices.Concat(first, order))
		if failure != nil {
			err = cmp.Or(err, failure)
		} else if size := r.sizeAtLastVersion(restored); size > most {
			best, most = restored, size
		}
	}
	if best == nil {
		return nil, err
	}
	return best, nil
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

// sizeAtLastVersion is 0 on a failure, which the next step reports.
func (r *request) sizeAtLastVersion(object *typed.TypedValue) int {
	converted, _ := r.convert(object, r.last.version)
	if converted == nil {
		return 0
	}
	fields, _ := fieldsOf(converted)
	return fields.Size()
}

func (r *request) restoreInOrder(whole, stripped *typed.TypedValue, versions []fieldpath.APIVersion) (*typed.TypedValue, error) {
	for _, version := range versions {
		wholeHere, err := r.convert(whole, version)
		if err != nil {
			return nil, flattened(err, "failed to convert merged object at version %v", version)
		}
		if wholeHere == nil {
			continue
		}
		strippedHere, err := r.convert(stripped, version)
		if err != nil {
			return nil, flattened(err, "failed to convert pruned object at version %v", version)
		}
		whole = wholeHere
		if strippedHere == nil {
			continue
		}
		all, err := fieldsOf(whole)
		if err != nil {
			return nil, flattened(err, "failed to create field set from merged object at version %v", version)
		}
		left, err := fieldsOf(strippedHere)
		if err != nil {
			return nil, flattened(err, "failed to create field set from pruned object at version %v", version)
		}
		stripped = without(whole, packed.Difference(all, packed.Union(left, withNamedFields(r.ownedAt(version), whole))))
	}
	return stripped, nil
}

// removeMissing removes from whole the paths in mine that stripped lacks. What
// else it lacks is nobody's, and stays if its surroundings do.
func (r *request) removeMissing(whole, stripped *typed.TypedValue, mine packed.Set) (*typed.TypedValue, error) {
	stripped, err := r.convert(stripped, r.last.version)
	if err != nil {
		return nil, flattened(err, "failed to convert pruned object to last applied version")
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
