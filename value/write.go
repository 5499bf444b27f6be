package value

import (
	"fmt"
	"reflect"

	"github.com/fieldmerge/fieldmerge/internal/engine/datum"
)

func (m *mapView) Set(key string, val Value) {
	data := val.Unstructured()
	target, plan := m.Node.Reflected()
	switch {
	case plan == nil:
		if fields, ok := m.Node.Unstructured().(map[any]any); ok {
			delete(fields, datum.YAMLKey(fields, key))
			fields[key] = data
			return
		}
		m.Node.Unstructured().(map[string]any)[key] = data
	case target.Kind() == reflect.Map:
		target.SetMapIndex(mapKey(target, key), reflect.ValueOf(data)) // null deletes
	default:
		field := structField(plan, key)
		m.setField(target, field, valueOrZero(data, field.Plan.Type))
	}
}

func (m *mapView) Delete(key string) {
	target, plan := m.Node.Reflected()
	switch {
	case plan == nil:
		if fields, ok := m.Node.Unstructured().(map[any]any); ok {
			delete(fields, datum.YAMLKey(fields, key))
			delete(fields, key)
			return
		}
		delete(m.Node.Unstructured().(map[string]any), key)
	case target.Kind() == reflect.Map:
		target.SetMapIndex(mapKey(target, key), reflect.Value{})
	default:
		field := structField(plan, key)
		if field.Plan.Type.Kind() != reflect.Pointer && !field.OmitEmpty {
			panic(fmt.Sprintf("cannot delete %q from %v: it is neither a pointer nor omitempty", key, plan.Type))
		}
		m.setField(target, field, reflect.Zero(field.Plan.Type))
	}
}

func (m *mapView) setField(target reflect.Value, field *datum.StructField, v reflect.Value) {
	for _, i := range field.Index {
		if target.Kind() == reflect.Pointer {
			if target.IsNil() {
				target.Set(reflect.New(target.Type().Elem()))
			}
			target = target.Elem()
		}
		target = target.Field(i)
	}
	target.Set(v)
	if m.StoreCopy != nil {
		m.StoreCopy()
	}
}

// copyStorer returns the StoreCopy of a view of child, the field named key.
func (m *mapView) copyStorer(key string, child datum.Node) func() {
	parent := m.Node
	target, plan := parent.Reflected()
	held, ok := writableInPlace(child)
	switch {
	case plan == nil || !ok:
		return nil
	case target.Kind() != reflect.Map:
		return (*view)(m).partStorer(child, func() datum.Node { return parent.Get(key) })
	}
	return func() {
		if isCopy(held, parent.Get(key)) {
			target.SetMapIndex(mapKey(target, key), held)
		}
	}
}

// partStorer returns the StoreCopy of a view of child, which read takes from the
// struct or list in v.
func (v *view) partStorer(child datum.Node, read func() datum.Node) func() {
	whole, _ := v.Node.Reflected()
	held, ok := writableInPlace(child)
	switch {
	case !ok:
		return nil
	case held.UnsafeAddr()-whole.UnsafeAddr() < whole.Type().Size():
		return v.StoreCopy // it lies within the whole, and shares its fate
	}
	return func() {
		if isCopy(held, read()) {
			panic(fmt.Sprintf("%v is not settable: it is in an interface, or behind a nil embedded pointer", held.Type()))
		}
	}
}

// writableInPlace returns a struct or array, which a write changes where it lies.
func writableInPlace(n datum.Node) (reflect.Value, bool) {
	v, _ := n.Reflected()
	return v, v.Kind() == reflect.Struct || v.Kind() == reflect.Array
}

// isCopy reports whether a second reading of a value finds it somewhere else.
func isCopy(held reflect.Value, again datum.Node) bool {
	v, ok := writableInPlace(again)
	return !ok || v.UnsafeAddr() != held.UnsafeAddr()
}

func structField(plan *datum.Plan, key string) *datum.StructField {
	field := plan.FindField(key)
	if field == nil {
		panic(fmt.Sprintf("%v has no field %q", plan.Type, key))
	}
	return field
}

func mapKey(m reflect.Value, key string) reflect.Value {
	return reflect.ValueOf(key).Convert(m.Type().Key())
}

func valueOrZero(data any, t reflect.Type) reflect.Value {
	if data == nil {
		return reflect.Zero(t)
	}
	return reflect.ValueOf(data)
}
