package value

import (
	"fmt"
	"reflect"

	"github.com/fieldmerge/fieldmerge/internal/datum"
)

func (m *mapView) Set(key string, val Value) {
	data := val.Unstructured()
	target, plan := m.node.Reflected()
	switch {
	case plan == nil:
		if fields, ok := m.node.Unstructured().(map[any]any); ok {
			delete(fields, datum.YAMLKey(fields, key))
			fields[key] = data
			return
		}
		m.node.Unstructured().(map[string]any)[key] = data
	case target.Kind() == reflect.Map:
		target.SetMapIndex(mapKey(target, key), valueOrZero(data, target.Type().Elem()))
	default:
		field := structField(plan, key)
		m.setField(target, field, valueOrZero(data, field.Plan.Type))
	}
}

func (m *mapView) Delete(key string) {
	target, plan := m.node.Reflected()
	switch {
	case plan == nil:
		if fields, ok := m.node.Unstructured().(map[any]any); ok {
			delete(fields, datum.YAMLKey(fields, key))
			delete(fields, key)
			return
		}
		delete(m.node.Unstructured().(map[string]any), key)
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
	if m.storeCopy != nil {
		m.storeCopy()
	}
}

// copyStorer returns the storeCopy of a view of child, the field named key.
func (m *mapView) copyStorer(key string, child datum.Node) func() {
	target, plan := m.node.Reflected()
	if plan == nil || target.Kind() != reflect.Map {
		return m.storeCopy
	}
	held, childPlan := child.Reflected()
	if childPlan == nil || held.Kind() != reflect.Struct && held.Kind() != reflect.Array {
		return nil
	}
	return func() {
		stored := target.MapIndex(mapKey(target, key))
		if stored.Kind() == reflect.Interface {
			stored = stored.Elem()
		}
		if stored.Kind() != reflect.Pointer {
			target.SetMapIndex(mapKey(target, key), held)
		}
	}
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
