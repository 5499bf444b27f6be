package migrate

import (
	"slices"
	"strings"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/kube/cursor"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
)

// liveItem is a list item with its name in the adopted schema.
type liveItem struct {
	value   any
	element fieldpath.PathElement
}

// itemIndex finds the items of one list that a recorded element may mean.
type itemIndex struct {
	list             Types
	rekeyed          bool
	byName, byFormer cursor.ByElement[liveItem]
	// lostKeys are the former keys that the server has pruned from the items.
	// byRest has the items that lack them, by the rest of their former name.
	lostKeys []string
	byRest   cursor.ByElement[liveItem]
}

func indexItems(items []any, list Types, pruned bool) *itemIndex {
	x := &itemIndex{list: list, rekeyed: list.Rekeyed()}
	if pruned {
		x.lostKeys = list.LostKeys()
	}
	for _, v := range items {
		element, identified := list.To.Identify(v)
		if !identified {
			continue
		}
		item := liveItem{value: v, element: element}
		x.byName.Add(element, item)
		if !x.rekeyed {
			continue
		}
		former, hadName := list.From.Identify(v)
		if !hadName {
			former.Key = fieldpath.KeyByFields()
		}
		x.byFormer.Add(former, item)
		if len(x.lostKeys) > 0 && !setsAny(v, x.lostKeys...) {
			x.byRest.Add(x.withoutLostKeys(former), item)
		}
	}
	return x
}

func setsAny(item any, names ...string) bool {
	fields, _ := item.(map[string]any)
	return slices.ContainsFunc(names, func(name string) bool { _, set := fields[name]; return set })
}

func (x *itemIndex) withoutLostKeys(element fieldpath.PathElement) fieldpath.PathElement {
	return cursor.KeyPart(element, func(name string) bool { return !slices.Contains(x.lostKeys, name) })
}

// meanings returns the distinct items that a recorded element may name. It may
// date from either schema, and items may have been added since the change. all
// is what every entry holds of the list.
func (x *itemIndex) meanings(element fieldpath.PathElement, all cursor.Owned) []liveItem {
	present, former := x.byName.Get(element), x.byFormer.Get(element)
	if former == nil && len(x.lostKeys) > 0 {
		former = x.byRest.Get(x.withoutLostKeys(element))
	}
	// Of the items that the element still names, the last stands for all.
	items := slices.Concat(present[max(len(present)-1, 0):], slices.DeleteFunc(slices.Clone(former), func(item liveItem) bool {
		return item.element.Equals(element)
	}))
	slices.SortStableFunc(items, func(a, b liveItem) int { return a.element.Compare(b.element) })
	items = slices.CompactFunc(items, func(a, b liveItem) bool { return a.element.Equals(b.element) })
	if len(items) < 2 {
		return items
	}
	// An item that has an owner under its new name needs no other to explain it.
	// Nor does one with a key that the old schema could not have stored.
	likely := slices.DeleteFunc(slices.Clone(items), func(item liveItem) bool {
		explained := all.At(item.element).Itself || present != nil && setsAny(item.value, x.list.newKeys()...)
		return explained && !item.element.Equals(element)
	})
	if len(likely) == 1 {
		return likely
	}
	return items
}

func (w *rewriter) items(list node) cursor.Owned {
	values, _ := list.value.([]any)
	index := indexItems(values, list.Types, w.Prunes)
	guesser := keyGuesser{list: list, prunes: w.Prunes, present: index}
	rewritten := cursor.Owned{Itself: list.own.Itself}
	for element := range list.own.Children() {
		w.path.Push(Step{From: element, To: element})
		if w.GuessKeys {
			index = guesser.indexFor(element)
		}
		rewritten.Add(w.item(list, element, index))
		w.path.Pop()
	}
	return rewritten
}

// item returns the new name of the item that element meant, and what the entry holds of it.
func (w *rewriter) item(list node, element fieldpath.PathElement, index *itemIndex) (fieldpath.PathElement, cursor.Owned) {
	n := node{Types: list.Item(), own: list.own.At(element), all: list.all.At(element)}
	meanings := index.meanings(element, list.all)
	switch {
	case len(meanings) > 1:
		w.note(Ambiguous, "the path may mean %s or %s", cursor.Text(meanings[0].element), cursor.Text(meanings[1].element))
		return element, n.own
	case len(meanings) == 0 && index.rekeyed && w.Converted:
		return element, w.keepConverted(n)
	case len(meanings) == 0:
		if index.rekeyed && !index.list.onlyGainsOptionalKeys() {
			w.note(NoLiveItem, "no live item shows what this path is under the new keys, so it stays and may come to name another")
		}
		n.absent = true
		return element, w.visit(n)
	}
	item := meanings[0]
	n.value = item.value
	if !item.element.Equals(element) {
		w.note(Orphaned, "the path matches nothing, as the item is named %s", cursor.Text(item.element))
		element = item.element
		w.path[len(w.path)-1].To = element
		n.all = n.all.Union(list.all.At(element))
	}
	if index.rekeyed && n.own.Itself && !n.From.AtomicMap() {
		w.noteUnownedKeys(n, item.element)
	}
	return element, w.visit(n)
}

// noteUnownedKeys finds the keys of an item that its owner never set. An applier
// owns what its manifest holds, so without them that names another item.
func (w *rewriter) noteUnownedKeys(item node, element fieldpath.PathElement) {
	fields, _ := item.value.(map[string]any)
	unowned := cursor.KeyPart(element, func(name string) bool {
		v, stored := fields[name]
		fallback := item.To.Default(name)
		isDefault := fallback != nil && (!stored || object.Equal(v, fallback))
		return !isDefault && item.own.Field(name).Empty() && (w.entry.Applied || !item.all.Field(name).Empty())
	})
	if len(cursor.KeyNames(unowned)) == 0 {
		return
	}
	keys := strings.Trim(cursor.Text(unowned), "[]")
	if w.entry.Applied {
		w.note(ManifestMustChange, "the manifest must set %s in this item, or it names another", keys)
	} else {
		w.note(KeyUnowned, "others own the key %s, and if they drop it this manager's item goes with it", keys)
	}
}
