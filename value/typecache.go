package value

import (
	"encoding/json"
	"fmt"
	"reflect"
	"sync"

	"github.com/fieldmerge/fieldmerge/internal/engine/datum"
)

// UnstructuredConverter lets a type give its unstructured form without the
// detour through JSON. The two must agree.
type UnstructuredConverter interface {
	json.Marshaler
	ToUnstructured() any
}

// UnstructuredConverterWithError is an UnstructuredConverter that can fail.
// It is preferred where a type is both.
type UnstructuredConverterWithError interface {
	json.Marshaler
	ToUnstructuredWithError() (any, error)
}

// A TypeReflectCacheEntry says how one Go type maps to unstructured data.
type TypeReflectCacheEntry struct {
	marshals, pointerMarshals, pointerUnmarshals bool

	fields  map[string]*FieldCacheEntry
	ordered []*FieldCacheEntry
}

// A FieldCacheEntry says how one field of a struct maps to unstructured data.
type FieldCacheEntry struct {
	// JsonName is the field's name in JSON.
	JsonName string
	// TypeEntry describes the field's type.
	TypeEntry *TypeReflectCacheEntry

	field *datum.StructField
}

var (
	typeEntries sync.Map // reflect.Type to *TypeReflectCacheEntry
	addingTypes sync.Mutex
)

// TypeReflectEntryOf returns the entry of t, which is worked out once.
func TypeReflectEntryOf(t reflect.Type) *TypeReflectCacheEntry {
	if entry, ok := typeEntries.Load(t); ok {
		return entry.(*TypeReflectCacheEntry)
	}
	addingTypes.Lock()
	defer addingTypes.Unlock()
	// Recursive types refer to unfinished entries, so none is published until all are done.
	drafts := map[reflect.Type]*TypeReflectCacheEntry{}
	entry := draftTypeEntry(t, drafts)
	for t, draft := range drafts {
		typeEntries.Store(t, draft)
	}
	return entry
}

func draftTypeEntry(t reflect.Type, drafts map[reflect.Type]*TypeReflectCacheEntry) *TypeReflectCacheEntry {
	if entry, ok := typeEntries.Load(t); ok {
		return entry.(*TypeReflectCacheEntry)
	}
	if entry, ok := drafts[t]; ok {
		return entry
	}
	entry := &TypeReflectCacheEntry{
		marshals:          t.Implements(reflect.TypeFor[json.Marshaler]()),
		pointerMarshals:   reflect.PointerTo(t).Implements(reflect.TypeFor[json.Marshaler]()),
		pointerUnmarshals: reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()),
	}
	drafts[t] = entry
	if t.Kind() == reflect.Struct {
		fields := datum.PlanOf(t).Fields
		entry.fields = make(map[string]*FieldCacheEntry, len(fields))
		entry.ordered = make([]*FieldCacheEntry, len(fields))
		for i := range fields {
			field := &fields[i]
			entry.ordered[i] = &FieldCacheEntry{field.Name, draftTypeEntry(field.Plan.Type, drafts), field}
			entry.fields[field.Name] = entry.ordered[i]
		}
	}
	return entry
}

// Fields returns a struct's fields by JSON name, and nil for other types.
func (e TypeReflectCacheEntry) Fields() map[string]*FieldCacheEntry { return e.fields }

// OrderedFields returns a struct's fields sorted by JSON name.
func (e TypeReflectCacheEntry) OrderedFields() []*FieldCacheEntry { return e.ordered }

// CanConvertToUnstructured reports whether the type, or a pointer to it, is a
// json.Marshaler.
func (e TypeReflectCacheEntry) CanConvertToUnstructured() bool {
	return e.marshals || e.pointerMarshals
}

// ToUnstructured asks sv for its unstructured form. Methods with a pointer
// receiver need sv to be addressable.
func (e TypeReflectCacheEntry) ToUnstructured(sv reflect.Value) (any, error) {
	switch {
	case (sv.Kind() == reflect.Pointer || sv.Kind() == reflect.Interface) && sv.IsNil():
		return nil, nil
	case e.pointerMarshals && sv.CanAddr():
		sv = sv.Addr()
	case !e.marshals:
		return nil, fmt.Errorf("provided type cannot be converted: %v", sv.Type())
	}
	node := datum.Convert(sv.Interface().(json.Marshaler)).Parsed()
	if err := node.Err(); err != nil {
		return nil, err
	}
	return node.Unstructured(), nil
}

// CanConvertFromUnstructured reports whether a pointer to the type is a
// json.Unmarshaler.
func (e TypeReflectCacheEntry) CanConvertFromUnstructured() bool { return e.pointerUnmarshals }

// FromUnstructured fills dv, which must be addressable, from the data in sv.
func (e TypeReflectCacheEntry) FromUnstructured(sv, dv reflect.Value) error {
	text, err := datum.Marshal(sv.Interface())
	if err != nil {
		return fmt.Errorf("error encoding %v to json: %w", dv.Type(), err)
	}
	if !e.pointerUnmarshals || !dv.CanAddr() {
		return fmt.Errorf("unable to unmarshal %v into %v", sv.Type(), dv.Type())
	}
	return dv.Addr().Interface().(json.Unmarshaler).UnmarshalJSON(text)
}

// CanOmit reports whether JSON leaves the field out when it holds fieldVal.
func (f *FieldCacheEntry) CanOmit(fieldVal reflect.Value) bool { return f.field.Omits(fieldVal) }

// GetFrom returns the field of a struct, or of a pointer to one. Behind a nil
// embedded pointer it is the zero value.
func (f *FieldCacheEntry) GetFrom(structVal reflect.Value) reflect.Value {
	for _, i := range f.field.Index {
		for structVal.Kind() == reflect.Pointer || structVal.Kind() == reflect.Interface {
			if structVal.IsNil() {
				return reflect.Zero(f.field.Plan.Type)
			}
			structVal = structVal.Elem()
		}
		structVal = structVal.Field(i)
	}
	return structVal
}

// OmitZeroFunc returns the test that the omitzero option applies to a field of
// type t: its IsZero method if it has one, or else being the zero value.
func OmitZeroFunc(t reflect.Type) func(reflect.Value) bool { return datum.ZeroTest(t) }
