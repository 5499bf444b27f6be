// Package undeclared deals with the fields of an object that its merge schema
// does not declare, such as those of a server that is newer than the schema.
package undeclared

import (
	"maps"
	"slices"
	"strings"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/schema"
	"github.com/fieldmerge/fieldmerge/typed"
	"github.com/fieldmerge/fieldmerge/value"
)

// Field is an undeclared field of an object.
type Field struct {
	// Path names list items by their keys if they have any, else by index.
	Path fieldpath.Path
	// Parent is the map in the object that holds the field.
	Parent map[string]any
	// Declared lists the fields that Parent may have.
	Declared []schema.StructField
}

// Name returns the field's name.
func (f Field) Name() string { return *f.Path[len(f.Path)-1].FieldName }

// Find returns the outermost undeclared fields of object, in a fixed order.
func Find(t typed.ParseableType, object map[string]any) []Field {
	f := finder{schema: t.Schema}
	f.walk(t.TypeRef, object)
	return f.found
}

// Remove deletes the undeclared fields from object and returns their paths.
func Remove(t typed.ParseableType, object map[string]any) []fieldpath.Path {
	var paths []fieldpath.Path
	for _, field := range Find(t, object) {
		delete(field.Parent, field.Name())
		paths = append(paths, field.Path)
	}
	return paths
}

type finder struct {
	schema *schema.Schema
	path   fieldpath.Path
	found  []Field
}

func (f *finder) walk(ref schema.TypeRef, v any) {
	switch v := v.(type) {
	case map[string]any:
		if atom, _ := f.schema.Resolve(ref); atom.Map != nil {
			f.walkMap(atom.Map, v)
		}
	case []any:
		if atom, _ := f.schema.Resolve(ref); atom.List != nil {
			for i, item := range v {
				if _, isMap := item.(map[string]any); isMap || len(atom.Keys) == 0 {
					f.descend(f.itemElement(atom.List, i, item), atom.List.ElementType, item)
				}
			}
		}
	}
}

func (f *finder) walkMap(m *schema.Map, fields map[string]any) {
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		element := fieldpath.PathElement{FieldName: &name}
		if field, declared := m.FindField(name); declared {
			f.descend(element, field.Type, fields[name])
		} else if isSet(m.ElementType) {
			f.descend(element, m.ElementType, fields[name])
		} else {
			f.found = append(f.found, Field{Path: append(f.path.Copy(), element), Parent: fields, Declared: m.Fields})
		}
	}
}

func (f *finder) descend(element fieldpath.PathElement, ref schema.TypeRef, v any) {
	f.path = append(f.path, element)
	f.walk(ref, v)
	f.path = f.path[:len(f.path)-1]
}

func (f *finder) itemElement(list *schema.List, index int, item any) fieldpath.PathElement {
	fields, _ := item.(map[string]any)
	itemType, _ := f.schema.Resolve(list.ElementType)
	var key value.FieldList
	for _, name := range list.Keys {
		v, present := fields[name]
		if !present && itemType.Map != nil {
			field, _ := itemType.FindField(name)
			v, present = field.Default, field.Default != nil
		}
		if present {
			key = append(key, value.Field{Name: name, Value: value.NewValueInterface(v)})
		}
	}
	if len(key) == 0 {
		return fieldpath.PathElement{Index: &index}
	}
	slices.SortFunc(key, func(a, b value.Field) int { return strings.Compare(a.Name, b.Name) })
	return fieldpath.PathElement{Key: &key}
}

func isSet(ref schema.TypeRef) bool { return ref.NamedType != nil || ref.Inlined != (schema.Atom{}) }
