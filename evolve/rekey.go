package evolve

import (
	"slices"
	"strings"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/locate"
	"github.com/fieldmerge/fieldmerge/value"
)

// liveItem is a list item with its identity in the adopted schema.
type liveItem struct {
	value   any
	element fieldpath.PathElement
	id      string
}

// itemIndex finds the items of one list that a recorded element may mean.
type itemIndex struct {
	list    pair
	rekeyed bool
	byNewID map[string]liveItem
	byOldID map[string][]liveItem
	// byRest holds the items that the server may have pruned of their lostKeys,
	// by the rest of their old identity.
	byRest   map[string][]liveItem
	lostKeys []string
}

func indexItems(items []any, list pair, pruned bool) *itemIndex {
	index := &itemIndex{list: list, rekeyed: list.rekeyed(), byNewID: make(map[string]liveItem, len(items))}
	if index.rekeyed {
		index.byOldID, index.byRest = map[string][]liveItem{}, map[string][]liveItem{}
	}
	if pruned {
		index.lostKeys = list.lostKeys()
	}
	for _, v := range items {
		element, identified := list.to.Identify(v)
		if !identified {
			continue
		}
		item := liveItem{value: v, element: element, id: locate.ID(element)}
		index.byNewID[item.id] = item
		if !index.rekeyed {
			continue
		}
		old, _ := list.from.Identify(v)
		id := locate.ID(old)
		index.byOldID[id] = append(index.byOldID[id], item)
		if len(index.lostKeys) > 0 && !setsAny(v, index.lostKeys) {
			rest := index.restID(old)
			index.byRest[rest] = append(index.byRest[rest], item)
		}
	}
	return index
}

func setsAny(item any, names []string) bool {
	fields, _ := item.(map[string]any)
	return slices.ContainsFunc(names, func(name string) bool { _, set := fields[name]; return set })
}

func (x *itemIndex) restID(element fieldpath.PathElement) string {
	if element.Key == nil {
		return locate.ID(element)
	}
	rest := slices.DeleteFunc(slices.Clone(*element.Key), func(f value.Field) bool { return slices.Contains(x.lostKeys, f.Name) })
	return locate.ID(fieldpath.PathElement{Key: &rest})
}

// meanings returns the distinct items that a recorded element may name. It may
// date from either schema, and items may have been added since the change. All
// holds every entry's paths in the list.
func (x *itemIndex) meanings(element fieldpath.PathElement, all *fieldpath.Set) []liveItem {
	id := locate.ID(element)
	var items []liveItem
	current, isCurrent := x.byNewID[id]
	if isCurrent {
		items = append(items, current)
	}
	former := x.byOldID[id]
	if former == nil && len(x.lostKeys) > 0 {
		former = x.byRest[x.restID(element)]
	}
	items = append(items, former...)
	slices.SortStableFunc(items, func(a, b liveItem) int { return strings.Compare(a.id, b.id) })
	items = slices.CompactFunc(items, func(a, b liveItem) bool { return a.id == b.id })
	if len(items) < 2 {
		return items
	}
	// An item that has an owner under its new identity needs no other to explain
	// it. Nor does one with a key that the old schema could not have stored.
	newKeys := slices.DeleteFunc(slices.Clone(x.list.to.Keys()), func(key string) bool { return x.list.from.item().field(key).Known() })
	likely := slices.DeleteFunc(slices.Clone(items), func(item liveItem) bool {
		return item.id != id && (claimOf(all, item.element).member || isCurrent && setsAny(item.value, newKeys))
	})
	if len(likely) == 1 {
		return likely
	}
	return items
}

func (w *rewriter) items(s spot) claim {
	values, _ := s.value.([]any)
	index := indexItems(values, s.pair, prunes(w.to))
	rewritten := claim{member: s.own.member}
	for _, element := range s.own.elements() {
		w.trail.push(step{from: element, to: element})
		rewritten.add(w.item(s, element, index))
		w.trail.pop()
	}
	return rewritten
}

func (w *rewriter) item(list spot, element fieldpath.PathElement, index *itemIndex) (fieldpath.PathElement, claim) {
	s := spot{pair: list.item(), own: claimOf(list.own.below, element), all: claimOf(list.all.below, element)}
	meanings := index.meanings(element, list.all.below)
	switch {
	case len(meanings) > 1:
		w.note(effect{}, SeverityUnsafe, RuleAmbiguousOwnership, "the path may mean %s or %s", elementText(meanings[0].element), elementText(meanings[1].element))
		return element, s.own
	case len(meanings) == 0 && index.rekeyed && w.converted:
		return element, w.unseen(s)
	case len(meanings) == 0:
		if index.rekeyed && !list.onlyGainsOptionalKeys() {
			w.note(effect{}, SeverityWarning, RuleNotChecked, "no live item shows what this path is under the new keys, so it stays and may come to name another")
		}
		s.absent = true
		return element, w.visit(s)
	}
	item := meanings[0]
	s.value = item.value
	if item.id != locate.ID(element) {
		w.note(effect{mended: true}, SeverityUnsafe, RuleOrphanedPath, "the path matches nothing, as the item is named %s", elementText(item.element))
		element = item.element
		w.trail[len(w.trail)-1].to = element
		s.all = s.all.union(claimOf(list.all.below, element))
	}
	if index.rekeyed && s.own.member && !s.from.atomicMap() {
		w.unownedKeys(s, item)
	}
	return element, w.visit(s)
}

// unownedKeys finds the keys of an item that its owner never set. An applier
// owns what its manifest holds, so without them that names another item.
func (w *rewriter) unownedKeys(s spot, item liveItem) {
	if item.element.Key == nil {
		return
	}
	var unowned value.FieldList
	for _, key := range *item.element.Key {
		fallback := s.to.Default(key.Name)
		implied := fallback != nil && value.Equals(key.Value, value.NewValueInterface(fallback))
		if !implied && !s.own.hasField(key.Name) && (w.applied() || s.all.hasField(key.Name)) {
			unowned = append(unowned, key)
		}
	}
	if unowned == nil {
		return
	}
	keys := strings.Trim(elementText(fieldpath.PathElement{Key: &unowned}), "[]")
	if w.applied() {
		w.note(effect{}, SeverityWarning, RuleManifestMustChange, "the manifest must set %s in this item, or it names another", keys)
	} else {
		w.note(effect{}, SeverityWarning, RuleKeyUnowned, "others own the key %s, and if they drop it this manager's item goes with it", keys)
	}
}
