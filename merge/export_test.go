package merge

import (
	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/typed"
)

// Restored returns the fields that pruning restores, and those that each order of versions would.
func (s *Updater) Restored(live, config *typed.TypedValue, version fieldpath.APIVersion, managers fieldpath.ManagedFields, manager string) (chosen *fieldpath.Set, byOrder []*fieldpath.Set) {
	r := s.newRequest(live, version, manager)
	if r.load(managers, config) != nil || r.last.set.IsEmpty() {
		return nil, nil
	}
	a, err := r.prepare(config)
	if err != nil {
		return nil, nil
	}
	merged, err := r.merge(&a, live)
	if err != nil {
		return nil, nil
	}
	whole, _ := r.convert(typeLike(live, merged.Data), r.last.version)
	if whole == nil {
		return nil, nil
	}
	start := restoration{whole: whole, stripped: without(whole, withNamedFields(r.last.set, whole))}
	if restored, err := r.restoreOwned(start); err == nil {
		chosen = fieldsIn(restored)
	}
	first, rest := r.versionsToRestore()
	for _, order := range someOrders(rest) {
		if restored, err := r.restoreInOrder(start, append(first, order...)); err == nil {
			byOrder = append(byOrder, fieldsIn(restored))
		}
	}
	return chosen, byOrder
}

func fieldsIn(s restoration) *fieldpath.Set {
	fields, _ := fieldsOf(s.stripped)
	return unpack(fields)
}
