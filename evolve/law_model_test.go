package evolve_test

import (
	"fmt"
	"slices"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
	"github.com/fieldmerge/fieldmerge/internal/testutil/random"
	"github.com/fieldmerge/fieldmerge/managedfields"
	"github.com/fieldmerge/fieldmerge/merge"
	"github.com/fieldmerge/fieldmerge/openapi"
	"github.com/fieldmerge/fieldmerge/typed"
	"github.com/fieldmerge/fieldmerge/value"
)

// This file is the oracle of the laws. It reads the generator's own types and
// names values by their position, so it shares nothing with the repair.

// world is an object with its owners, under one schema.
type world struct {
	model    *random.Type
	catalog  *openapi.Catalog
	parser   typed.ParseableType
	live     any
	managers fieldpath.ManagedFields
}

// newWorld returns nil for a schema that the strict check refuses.
func newWorld(model *random.Type) *world {
	catalog, err := openapi.Load([]byte(model.SchemaText()))
	if err != nil {
		return nil
	}
	catalog = must(catalog.WithType(random.RootType))
	return &world{model: model, catalog: catalog, parser: must(catalog.Lookup("v1", "Thing")).Type, live: map[string]any{}}
}

type sameAtAllVersions struct{}

func (sameAtAllVersions) Convert(v *typed.TypedValue, _ fieldpath.APIVersion) (*typed.TypedValue, error) {
	return v, nil
}
func (sameAtAllVersions) IsMissingVersionError(error) bool { return false }

// write changes nothing if it fails.
func (w *world) write(manager string, data any, apply, force bool) error {
	live, err := w.parser.FromUnstructured(w.live, typed.AllowDuplicates)
	if err != nil {
		return err
	}
	updater := (&merge.UpdaterBuilder{Converter: sameAtAllVersions{}, ReturnInputOnNoop: true}).BuildUpdater()
	var options []typed.ValidationOptions
	if !apply {
		options = append(options, typed.AllowDuplicates)
	}
	result, err := w.parser.FromUnstructured(object.Clone(data), options...)
	if err != nil {
		return err
	}
	var managers fieldpath.ManagedFields
	if apply {
		result, managers, err = updater.Apply(live, result, "v1", w.managers, manager, force)
	} else {
		result, managers, err = updater.Update(live, result, "v1", w.managers, manager)
	}
	if err == nil {
		w.live, w.managers = result.AsValue().Unstructured(), managers
	}
	return err
}

func (w *world) object() map[string]any {
	var entries []managedfields.Entry
	for manager, set := range w.managers {
		entry := managedfields.Entry{Manager: manager, Operation: managedfields.OperationUpdate, APIVersion: "v1", Fields: set.Set()}
		if set.Applied() {
			entry.Operation = managedfields.OperationApply
		}
		entries = append(entries, entry)
	}
	obj := map[string]any{"apiVersion": "v1", "kind": "Thing"}
	obj["spec"] = w.spec()
	return must(managedfields.WithEntries(obj, entries))
}

func (w *world) spec() any {
	root, _ := w.live.(map[string]any)
	return root["spec"]
}

func (w *world) adopt(obj map[string]any) {
	w.live, w.managers = map[string]any{"spec": obj["spec"]}, fieldpath.ManagedFields{}
	for _, entry := range must(managedfields.Entries(obj)) {
		w.managers[entry.Manager] = fieldpath.NewVersionedSet(entry.Fields, "v1", entry.Operation == managedfields.OperationApply)
	}
}

// positions returns the values that a set names, as paths of names and indexes.
func (w *world) positions(set *fieldpath.Set) []string {
	var found []string
	var walk func(t *random.Type, v any, path fieldpath.Path, position string)
	walk = func(t *random.Type, v any, path fieldpath.Path, position string) {
		if len(path) > 0 && set.Has(path) {
			found = append(found, position)
		}
		eachChild(t, v, func(step any, element fieldpath.PathElement, t *random.Type, v any) {
			walk(t, v, append(path.Copy(), element), fmt.Sprintf("%s/%v", position, step))
		})
	}
	walk(w.model, w.live, nil, "")
	slices.Sort(found)
	return found
}

func (w *world) ownership() map[string][]string {
	owned := map[string][]string{}
	for manager, set := range w.managers {
		owned[manager] = w.positions(set.Set())
	}
	return owned
}

// eachChild visits the children that can be owned by themselves.
func eachChild(t *random.Type, v any, visit func(step any, element fieldpath.PathElement, t *random.Type, v any)) {
	if t.Atomic {
		return
	}
	switch v := v.(type) {
	case map[string]any:
		for name, child := range v {
			visit(name, fieldpath.FieldNameElement(name), fieldType(t, name), child)
		}
	case []any:
		for i, item := range v {
			switch t.Kind { //nolint:exhaustive // other lists are atomic
			case random.KeyedList:
				visit(i, identity(t, item), t.Element, item)
			case random.Set, random.Either:
				visit(i, fieldpath.ValueElement(value.NewValueInterface(item)), t.Element, item)
			}
		}
	}
}

func fieldType(t *random.Type, name string) *random.Type {
	if t.Kind == random.Deduced {
		return t
	}
	for _, field := range t.Fields {
		if field.Name == name {
			return field.Type
		}
	}
	return t.Element
}

// keyValue returns what an item's key is taken to be.
func keyValue(list *random.Type, item any, key string) (v any, has bool) {
	fields, _ := item.(map[string]any)
	if v, has = fields[key]; has {
		return v, true
	}
	for _, field := range list.Element.Fields {
		if field.Name == key {
			v = field.Default
		}
	}
	return v, v != nil
}

func identity(list *random.Type, item any) fieldpath.PathElement {
	key := value.FieldList{}
	for _, name := range slices.Sorted(slices.Values(list.Keys)) {
		if v, has := keyValue(list, item, name); has {
			key = append(key, value.Field{Name: name, Value: value.NewValueInterface(v)})
		}
	}
	return fieldpath.PathElement{Key: &key}
}

// ownedPart returns what an applier would send to keep just what it owns.
func ownedPart(t *random.Type, v any, owned *fieldpath.Set) any {
	fields, items, granular := map[string]any{}, []any{}, false
	eachChild(t, v, func(step any, element fieldpath.PathElement, t *random.Type, child any) {
		granular = true
		if below := owned.WithPrefix(element); owned.Members.Has(element) || !below.Empty() {
			if name, isField := step.(string); isField {
				fields[name] = ownedPart(t, child, below)
			} else {
				items = append(items, ownedPart(t, child, below))
			}
		}
	})
	if _, isList := v.([]any); granular && isList {
		return items
	} else if granular {
		return fields
	}
	return object.Clone(v)
}

// naming edits a manifest so that its items name, by the new keys, the live
// items that they name by the old ones.
type naming struct {
	edited bool
	// unfaithful means that two items are one under one schema and not under the other.
	unfaithful bool
}

func (n *naming) name(before, after *random.Type, manifest, live any) {
	if before == nil || before.Atomic || before.Kind == random.AtomicList {
		return
	}
	if fields, isMap := manifest.(map[string]any); isMap {
		liveFields, _ := live.(map[string]any)
		for name, v := range fields {
			n.name(fieldType(before, name), fieldType(after, name), v, liveFields[name])
		}
	}
	items, _ := manifest.([]any)
	if before.Kind != random.KeyedList {
		return
	}
	liveItems, _ := live.([]any)
	for _, item := range items {
		var match any
		if i := slices.IndexFunc(liveItems, func(v any) bool { return identity(before, v).Equals(identity(before, item)) }); i >= 0 {
			match = liveItems[i]
			n.copyKeys(after, item.(map[string]any), match.(map[string]any))
		}
		n.name(before.Element, after.Element, item, match)
	}
	n.unfaithful = n.unfaithful || !faithful(before, after, slices.Concat(items, liveItems))
}

func (n *naming) copyKeys(list *random.Type, item, live map[string]any) {
	for _, key := range list.Keys {
		has, hasOK := keyValue(list, item, key)
		want, wantOK := keyValue(list, live, key)
		if hasOK == wantOK && value.Equals(value.NewValueInterface(has), value.NewValueInterface(want)) {
			continue
		}
		n.edited = true
		if delete(item, key); wantOK {
			item[key] = want
		}
	}
}

// faithful reports whether both schemas tell the same items apart, and no name
// means one item under one schema and another item under the other.
func faithful(before, after *random.Type, items []any) bool {
	for _, a := range items {
		for _, b := range items {
			same := identity(before, a).Equals(identity(before, b))
			if same != identity(after, a).Equals(identity(after, b)) || !same && identity(before, a).Equals(identity(after, b)) {
				return false
			}
		}
	}
	return true
}

// allFaithful is faithful for every list in v, atomic ones too.
func allFaithful(before, after *random.Type, v any) bool {
	switch v := v.(type) {
	case map[string]any:
		for name, child := range v {
			if !allFaithful(fieldType(before, name), fieldType(after, name), child) {
				return false
			}
		}
	case []any:
		if before.Element == nil {
			return true
		}
		return (before.Kind != random.KeyedList || faithful(before, after, v)) &&
			!slices.ContainsFunc(v, func(item any) bool { return !allFaithful(before.Element, after.Element, item) })
	}
	return true
}
