package managedfields

import (
	"slices"
	"strings"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/locate"
	"github.com/fieldmerge/fieldmerge/value"
)

// eachStaying visits the parts of every container that was there, was sent and stays.
func eachStaying(v versions, visit func(parts []versions)) {
	if v.before == nil || v.after == nil || v.wanted == nil || v.after.Atomic || v.isWhole() {
		return
	}
	parts, _ := v.parts()
	visit(parts)
	for _, part := range parts {
		eachStaying(part, visit)
	}
}

// twins finds the added items that were probably meant to be a live one: the two
// agree on the key fields that both have, but one has a key field more.
func twins(items []versions) []Warning {
	var unsent []*Field
	for _, item := range items {
		if item.before != nil && item.after != nil && item.wanted == nil && item.after.Element.Key != nil {
			unsent = append(unsent, item.after)
		}
	}
	var all []Warning
	// Lists have few key fields, so there are few indexes.
	indexes := map[string]*twinIndex{}
	for _, item := range items {
		if len(unsent) == 0 || item.before != nil || item.wanted == nil || item.wanted.Element.Key == nil {
			continue
		}
		key := writtenKey(item.wanted)
		names := keyNames(key)
		if indexes[names] == nil {
			indexes[names] = newTwinIndex(unsent, key)
		}
		if twin := indexes[names].find(key); twin != nil {
			all = append(all, warning(WarnTwinItem, item.after.Path(), "this adds a second item beside %s, since the two give different key fields",
				fieldpath.FormatPath(fieldpath.Path{twin.Element})))
		}
	}
	return all
}

// twinIndex holds live items by the key fields that they share with one form of key.
type twinIndex struct {
	shared []value.FieldList // one example of each set of shared fields
	items  map[string]*Field
}

func newTwinIndex(items []*Field, form value.FieldList) *twinIndex {
	index := &twinIndex{items: map[string]*Field{}}
	for _, item := range slices.Backward(items) {
		key := writtenKey(item)
		shared := restrictKey(key, form)
		if len(shared) == 0 || len(shared) == len(key) && len(shared) == len(form) {
			continue
		}
		index.items[locate.ID(fieldpath.PathElement{Key: &shared})] = item
		if !slices.ContainsFunc(index.shared, func(known value.FieldList) bool { return keyNames(known) == keyNames(shared) }) {
			index.shared = append(index.shared, shared)
		}
	}
	return index
}

func (x *twinIndex) find(key value.FieldList) *Field {
	for _, form := range x.shared {
		shared := restrictKey(key, form)
		if item := x.items[locate.ID(fieldpath.PathElement{Key: &shared})]; item != nil {
			return item
		}
	}
	return nil
}

// writtenKey returns an item's key without the fields that only a default gives it.
func writtenKey(item *Field) value.FieldList {
	return slices.DeleteFunc(slices.Clone(*item.Element.Key), func(f value.Field) bool {
		return item.child(fieldpath.FieldNameElement(f.Name)) == nil
	})
}

func restrictKey(key, form value.FieldList) value.FieldList {
	return slices.DeleteFunc(slices.Clone(key), func(f value.Field) bool {
		return !slices.ContainsFunc(form, func(other value.Field) bool { return other.Name == f.Name })
	})
}

func keyNames(key value.FieldList) string {
	names := make([]string, len(key))
	for i, f := range key {
		names[i] = f.Name
	}
	return strings.Join(names, "\x00")
}

// leftBehind finds such fields as rollingUpdate beside a type that is no longer
// RollingUpdate. Schemas do not declare these unions; the names give them away.
func (p *planner) leftBehind(fields []versions) []Warning {
	former := map[string]string{}
	for _, f := range fields {
		if f.before != nil && f.after != nil && f.after.Element.FieldName != nil {
			if old, isText := f.before.Value.(string); isText && f.after.Value != any(old) {
				former[strings.ToLower(old)] = *f.after.Element.FieldName
			}
		}
	}
	var all []Warning
	for _, f := range fields {
		if len(former) == 0 || f.before == nil || f.after == nil || f.wanted != nil || len(f.after.Children) == 0 {
			continue
		}
		if selector, found := former[strings.ToLower(*f.after.Element.FieldName)]; found {
			all = append(all, p.withAdoption(f.after, warning(WarnLeftBehind, f.after.Path(),
				"it stays though %s changes, and the server may refuse that; no apply removes what you do not own", selector)))
		}
	}
	return all
}

// roundedKeys finds the items whose keys change on their way through FieldsV1,
// which reads every number as a float.
func (p *planner) roundedKeys() []Warning {
	const largestExact = 1 << 53
	isRounded := func(f *Field) bool {
		n, isInteger := f.Value.(int64)
		return isInteger && (n > largestExact || n < -largestExact)
	}
	var all []Warning
	p.after.Root.walk(func(f *Field) bool {
		if f.Element.Value != nil && isRounded(f) || slices.ContainsFunc(f.Children, func(c *Field) bool { return isRounded(c) && isKeyField(c) }) {
			all = append(all, warning(WarnRoundedKey, f.Path(), "managedFields round a key above 2^53, so this item can be taken for its neighbour, or never be removed"))
		}
		return !f.Atomic
	})
	return all
}
