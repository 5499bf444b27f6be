package probe

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/fixture"
	"github.com/fieldmerge/fieldmerge/value"
)

// Values reads, prints and orders two pieces of unstructured data.
func Values(left, right any) Report {
	return compareValues(value.NewValueInterface(left), value.NewValueInterface(right))
}

// Reflected does the same for a pointer to a Go value, and unstructured data.
func Reflected(pointer, right any) Report {
	left, err := value.NewValueReflect(pointer)
	if err != nil {
		return Report{"NewValueReflect": err.Error()}
	}
	report := compareValues(left, value.NewValueInterface(right))
	if target := reflect.ValueOf(pointer).Elem(); target.Kind() == reflect.Struct {
		try(report, "fields", func() any { return describeFields(target) })
	}
	return report
}

func describeFields(target reflect.Value) any {
	var fields []any
	for _, field := range value.TypeReflectEntryOf(target.Type()).OrderedFields() {
		content := field.GetFrom(target)
		fields = append(fields, field.JsonName, content.Type().String(), field.CanOmit(content),
			field.TypeEntry.CanConvertToUnstructured(), field.TypeEntry.CanConvertFromUnstructured())
	}
	return fields
}

func compareValues(left, right value.Value) Report {
	report := Report{}
	allocator := value.NewFreelistAllocator()
	try(report, "walk", func() any { return walk(allocator, left) })
	try(report, "Unstructured", func() any { return dataOf(left) })
	try(report, "ToJSON", func() any { return bytesOrError(value.ToJSON(left)) })
	try(report, "ToYAML", func() any { return bytesOrError(value.ToYAML(left)) })
	try(report, "ToString", func() any { return slices.Sorted(slices.Values([]byte(value.ToString(left)))) }) // maps print in any order
	try(report, "SetFromValue", func() any { return describeSet(fieldpath.SetFromValue(left)) })
	try(report, "order", func() any {
		return []any{
			value.Compare(left, right), value.Compare(right, left), value.CompareUsing(allocator, left, right), value.Less(left, right),
			value.Equals(left, right), value.Equals(right, left), value.EqualsUsing(allocator, left, right),
		}
	})
	if left.IsMap() && right.IsMap() {
		try(report, "maps", func() any { return compareMaps(left.AsMap(), right.AsMap()) })
	}
	if left.IsList() && right.IsList() {
		try(report, "lists", func() any {
			l, r := left.AsList(), right.AsList()
			return []any{value.ListCompare(l, r), value.ListLess(l, r), value.ListEquals(l, r), l.Equals(r)}
		})
	}
	return report
}

func compareMaps(left, right value.Map) any {
	var ordered []any
	value.MapZip(left, right, value.LexicalKeyOrder, func(key string, l, r value.Value) bool {
		ordered = append(ordered, key, dataOf(l), dataOf(r), left.Has(key))
		return true
	})
	unordered := map[string]any{}
	left.Zip(right, value.Unordered, func(key string, l, r value.Value) bool {
		unordered[key] = []any{dataOf(l), dataOf(r)}
		return true
	})
	return []any{ordered, unordered, value.MapCompare(left, right), value.MapLess(left, right), value.MapEquals(left, right), left.Equals(right)}
}

// walk rebuilds a value through the interface alone.
func walk(allocator value.Allocator, v value.Value) any {
	kinds := fmt.Sprint(v.IsMap(), v.IsList(), v.IsBool(), v.IsInt(), v.IsFloat(), v.IsString(), v.IsNull())
	switch {
	case v.IsMap():
		m := v.AsMapUsing(allocator)
		defer allocator.Free(m)
		entries := map[string]any{}
		m.IterateUsing(allocator, func(key string, entry value.Value) bool {
			again, found := m.Get(key)
			entries[key] = []any{walk(allocator, entry), found && again.IsNull() == entry.IsNull()}
			return true
		})
		return []any{kinds, entries, m.Length(), m.Empty(), m.Has("absent")}
	case v.IsList():
		list := v.AsList()
		items := []any{kinds, list.Length()}
		for cursor := list.Range(); cursor.Next(); {
			i, item := cursor.Item()
			items = append(items, i, walk(allocator, item), list.At(i).IsNull())
		}
		return items
	case v.IsBool():
		return []any{kinds, v.AsBool()}
	case v.IsInt():
		return []any{kinds, v.AsInt()}
	case v.IsFloat():
		return []any{kinds, v.AsFloat()}
	case v.IsString():
		return []any{kinds, v.AsString()}
	default:
		return kinds
	}
}

// Written spells data in each place where the engine writes JSON.
func Written(data any) Report {
	v := value.NewValueInterface(data)
	item, key := fieldpath.ValueElement(v), fieldpath.PathElement{Key: &value.FieldList{{Name: "<\b\xff", Value: v}}}
	report := Report{"ToJSON": bytesOrError(value.ToJSON(v)), "SetFromValue": bytesOrError(fieldpath.SetFromValue(v).ToJSON())}
	for kind, element := range map[string]fieldpath.PathElement{"item": item, "key": key} {
		name, err := fieldpath.SerializePathElement(element)
		report[kind] = []any{bytesOrError([]byte(name), err), bytesOrError(fieldpath.NewSet(fieldpath.Path{element}).ToJSON())}
	}
	return report
}

// JSON reads a value from JSON text.
func JSON(text []byte) Report {
	v, err := value.FromJSON(text)
	if err != nil {
		return Report{"FromJSON": jsonError(err)}
	}
	return Report{"FromJSON": fixture.Plain(v.Unstructured()), "ToJSON": bytesOrError(value.ToJSON(v))}
}
