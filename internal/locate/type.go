package locate

import (
	"slices"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/schema"
	"github.com/fieldmerge/fieldmerge/typed"
	"github.com/fieldmerge/fieldmerge/value"
)

// Type is what a schema says of one place in an object. The zero Type knows
// nothing, and neither does any type below it.
type Type struct {
	schema.Atom
	// Name is the name of a named type.
	Name string

	types *schema.Schema
}

// TypeOf returns the type of the root of an object.
func TypeOf(root typed.ParseableType) Type {
	return Type{types: root.Schema}.resolve(root.TypeRef)
}

func (t Type) resolve(ref schema.TypeRef) Type {
	if t.types == nil {
		return Type{}
	}
	atom, ok := t.types.Resolve(ref)
	if !ok {
		return Type{}
	}
	resolved := Type{Atom: atom, types: t.types}
	if ref.NamedType != nil {
		resolved.Name = *ref.NamedType
	}
	return resolved
}

// Known reports whether the schema allows any value here.
func (t Type) Known() bool { return t.Scalar != nil || t.List != nil || t.Map != nil }

// Field returns the type of a declared field or of a map's entry.
func (t Type) Field(name string) Type {
	if t.Map == nil {
		return Type{}
	}
	if field, ok := t.FindField(name); ok {
		return t.resolve(field.Type)
	}
	return t.Entry()
}

// Entry returns the type of the fields that a map does not declare.
func (t Type) Entry() Type {
	if t.Map == nil {
		return Type{}
	}
	return t.resolve(t.Map.ElementType)
}

// Declares reports whether name is a declared field, rather than a map's entry.
func (t Type) Declares(name string) bool {
	if t.Map == nil {
		return false
	}
	_, ok := t.FindField(name)
	return ok
}

// Default returns the default of a declared field, or nil.
func (t Type) Default(name string) any {
	if t.Map == nil {
		return nil
	}
	field, _ := t.FindField(name)
	return field.Default
}

// Item returns the type of a list's items.
func (t Type) Item() Type {
	if t.List == nil {
		return Type{}
	}
	return t.resolve(t.List.ElementType)
}

// Associative reports whether this is a keyed list or a set.
func (t Type) Associative() bool {
	return t.List != nil && t.List.ElementRelationship == schema.Associative
}

// Keys returns the key fields of a keyed list, sorted.
func (t Type) Keys() []string {
	if !t.Associative() {
		return nil
	}
	if slices.IsSorted(t.List.Keys) {
		return t.List.Keys
	}
	return slices.Sorted(slices.Values(t.List.Keys))
}

// Atomic reports whether the container v is owned as a whole, and whether the
// schema knows.
func (t Type) Atomic(v any) (atomic, known bool) {
	switch v.(type) {
	case map[string]any:
		return t.Map != nil && t.Map.ElementRelationship == schema.Atomic, t.Map != nil
	case []any:
		return t.List != nil && !t.Associative(), t.List != nil
	}
	return false, true
}

// Identify returns the element by which a keyed list or a set names item, or
// false if the item has no identity.
func (t Type) Identify(item any) (fieldpath.PathElement, bool) {
	if !t.Associative() {
		return fieldpath.PathElement{}, false
	}
	if keys := t.Keys(); len(keys) > 0 {
		return keyOf(item, keys, t.Item())
	}
	return valueOf(item)
}

// keyOf leaves out the names that item lacks and that have no default.
func keyOf(item any, names []string, itemType Type) (fieldpath.PathElement, bool) {
	fields, ok := item.(map[string]any)
	if !ok {
		return fieldpath.PathElement{}, false
	}
	key := make(value.FieldList, 0, len(names))
	for _, name := range names {
		v, present := fields[name]
		if !present {
			v = itemType.Default(name)
		}
		if present || v != nil {
			key = append(key, value.Field{Name: name, Value: value.NewValueInterface(v)})
		}
	}
	return fieldpath.PathElement{Key: &key}, len(key) > 0
}

func valueOf(item any) (fieldpath.PathElement, bool) {
	switch item.(type) {
	case nil, map[string]any, []any:
		return fieldpath.PathElement{}, false
	}
	return fieldpath.ValueElement(value.NewValueInterface(item)), true
}
