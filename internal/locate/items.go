package locate

import (
	"slices"
	"strings"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/value"
)

// Claim is one manager's mention of a list item.
type Claim struct {
	Element fieldpath.PathElement
	// Below holds the manager's paths inside the item, or is nil. Duplicates
	// are owned as a whole, so a claim that reaches inside means one item.
	Below *fieldpath.Set
}

// Items returns, for each claim, the indexes of the items that it names: none,
// one, or several duplicates. The claims must be of one API version.
//
// If the schema does not give the list's keys, they are taken to be the names
// that the claims use. So once any claim says [name="a",zone="z"], the claim
// [name="a"] fits only an item without a zone.
func Items(items []any, claims []Claim, list Type) [][]int {
	matches := make([][]int, len(claims))
	finder := itemFinder{items: items, claims: claims, list: list}
	for i, claim := range claims {
		matches[i] = finder.exact(claim)
	}
	if !list.Associative() {
		finder.matchDefaulted(matches)
	}
	return matches
}

// Identify returns an element for each item: by the schema, or else in the
// manner of the claims, or else its index. Matches is the result of [Items].
func Identify(items []any, claims []Claim, matches [][]int, list Type) []fieldpath.PathElement {
	elements := make([]fieldpath.PathElement, len(items))
	names := keyNames(claims, nil)
	isSet := slices.ContainsFunc(claims, func(c Claim) bool { return c.Element.Value != nil })
	for i, item := range items {
		var ok bool
		switch {
		case list.Associative():
			elements[i], ok = list.Identify(item)
		case isSet:
			elements[i], ok = valueOf(item)
		case len(names) > 0:
			elements[i], ok = keyOf(item, names, Type{})
		}
		if !ok {
			elements[i] = fieldpath.IndexElement(i)
		}
	}
	if !list.Associative() {
		for i, indexes := range matches {
			for _, index := range indexes {
				elements[index] = claims[i].Element
			}
		}
	}
	return elements
}

// itemsByID gives the indexes of the items that share an identity.
type itemsByID map[string][]int

type itemFinder struct {
	items  []any
	claims []Claim
	list   Type
	// indexes are built on demand, one for each way in which claims name items.
	indexes map[string]itemsByID
}

func (f *itemFinder) exact(claim Claim) []int {
	element := claim.Element
	switch {
	case element.Index != nil && *element.Index >= 0 && *element.Index < len(f.items):
		return []int{*element.Index}
	case f.list.Associative():
		return f.index("schema", func() identifier { return f.list.Identify })[ID(element)]
	case element.Value != nil:
		return f.index("value", func() identifier { return valueOf })[ID(element)]
	case element.Key != nil:
		return f.narrow(f.indexByKey(*element.Key)[ID(element)], claim)
	}
	return nil
}

type identifier func(item any) (fieldpath.PathElement, bool)

func (f *itemFinder) index(name string, build func() identifier) itemsByID {
	if index, ok := f.indexes[name]; ok {
		return index
	}
	identify := build()
	index := make(itemsByID, len(f.items))
	for i, item := range f.items {
		if element, ok := identify(item); ok {
			id := ID(element)
			index[id] = append(index[id], i)
		}
	}
	if f.indexes == nil {
		f.indexes = map[string]itemsByID{}
	}
	f.indexes[name] = index
	return index
}

func (f *itemFinder) indexByKey(key value.FieldList) itemsByID {
	return f.index("key"+signature(key), func() identifier {
		names := keyNames(f.claims, key)
		return func(item any) (fieldpath.PathElement, bool) { return keyOf(item, names, Type{}) }
	})
}

func signature(key value.FieldList) string {
	var names strings.Builder
	for _, field := range key {
		names.WriteString(field.Name)
		names.WriteByte(0)
	}
	return names.String()
}

// keyNames returns the names that the claims' keys use, sorted. If related is
// given, only keys that share a name with it count: the others date from before
// or after the list's key was replaced.
func keyNames(claims []Claim, related value.FieldList) []string {
	var names []string
	for _, claim := range claims {
		key := claim.Element.Key
		if key == nil || related != nil && !slices.ContainsFunc(*key, func(f value.Field) bool { return hasName(related, f.Name) }) {
			continue
		}
		for _, field := range *key {
			if at, found := slices.BinarySearch(names, field.Name); !found {
				names = slices.Insert(names, at, field.Name)
			}
		}
	}
	return names
}

func hasName(key value.FieldList, name string) bool {
	return slices.ContainsFunc(key, func(f value.Field) bool { return f.Name == name })
}

// narrow picks one of several candidates for a claim that reaches inside its
// item. They must differ by a key that no claim shows, and the claim means the
// one that lacks it: the smallest of those that have the claimed fields.
func (f *itemFinder) narrow(candidates []int, claim Claim) []int {
	if len(candidates) < 2 || claim.Below == nil {
		return candidates
	}
	misfit := func(index int) []int {
		fields, _ := f.items[index].(map[string]any)
		missing := 0
		count := func(element fieldpath.PathElement) {
			if element.FieldName == nil {
				return
			}
			if _, ok := fields[*element.FieldName]; !ok {
				missing++
			}
		}
		claim.Below.Members.Iterate(count)
		claim.Below.Children.Iterate(count)
		return []int{missing, len(fields)}
	}
	return []int{slices.MinFunc(candidates, func(a, b int) int { return slices.Compare(misfit(a), misfit(b)) })}
}

// matchDefaulted gives each key that fits no item exactly to an item that
// nobody names and that lacks some of its fields, which then were defaults.
func (f *itemFinder) matchDefaulted(matches [][]int) {
	var spare *spareItems
	for i, claim := range f.claims {
		if len(matches[i]) > 0 || claim.Element.Key == nil {
			continue
		}
		if spare == nil {
			spare = f.spareItems(matches)
		}
		for _, shape := range spare.shapes {
			if stored, ok := storedPart(claim, shape); ok && len(spare.byID[ID(stored)]) > 0 {
				matches[i] = f.narrow(spare.byID[ID(stored)], claim)
				break
			}
		}
	}
}

// spareItems are the items that no claim names exactly.
type spareItems struct {
	byID itemsByID
	// shapes has one key for each combination of names, the longest first.
	shapes []value.FieldList
}

func (f *itemFinder) spareItems(matches [][]int) *spareItems {
	taken := make([]bool, len(f.items))
	for _, indexes := range matches {
		for _, index := range indexes {
			taken[index] = true
		}
	}
	spare := &spareItems{byID: itemsByID{}}
	names, seen := keyNames(f.claims, nil), map[string]bool{}
	for i, item := range f.items {
		element, _ := keyOf(item, names, Type{})
		if taken[i] || element.Key == nil {
			continue
		}
		id := ID(element)
		spare.byID[id] = append(spare.byID[id], i)
		if shape := signature(*element.Key); !seen[shape] {
			seen[shape] = true
			spare.shapes = append(spare.shapes, *element.Key)
		}
	}
	slices.SortStableFunc(spare.shapes, func(a, b value.FieldList) int { return len(b) - len(a) })
	return spare
}

// storedPart cuts the claim's key down to the names in shape. It fails if the
// manager owns one of the other key fields, as that one was no default.
func storedPart(claim Claim, shape value.FieldList) (fieldpath.PathElement, bool) {
	var stored value.FieldList
	for _, field := range *claim.Element.Key {
		if hasName(shape, field.Name) {
			stored = append(stored, field)
		} else if claim.Below != nil && claim.Below.Members.Has(fieldpath.FieldNameElement(field.Name)) {
			return fieldpath.PathElement{}, false
		}
	}
	return fieldpath.PathElement{Key: &stored}, len(stored) == len(shape)
}
