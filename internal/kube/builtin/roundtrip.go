package builtin

import (
	"time"

	"github.com/fieldmerge/fieldmerge/internal/kube/object"
	"github.com/fieldmerge/fieldmerge/schema"
)

// Types with a JSON form of their own.
const (
	quantityType    = "io.k8s.apimachinery.pkg.api.resource.Quantity"
	intOrStringType = "io.k8s.apimachinery.pkg.util.intstr.IntOrString"
	timeType        = "io.k8s.apimachinery.pkg.apis.meta.v1.Time"
)

// RoundTrip changes object as decoding it into the named Go type and encoding
// it again would: empty optional fields go, fields that are always written
// appear, and quantities and times take their canonical form. The defaults that
// OpenAPI declares are filled in, and those of defaultsInAtoms. Undeclared fields
// and values of the wrong type stay as they are, and so does an object of an
// unknown type.
func RoundTrip(typeName string, obj map[string]any) {
	(&Type{Named: typeName}).roundTrip(obj)
}

func (t *Type) roundTrip(v any) any {
	if v == nil {
		return t.zero()
	}
	switch t.Named {
	case "":
	case quantityType:
		return canonicalQuantity(v)
	case timeType:
		return canonicalTime(v)
	default:
		if fields, isMap := v.(map[string]any); isMap && isStruct(t.Named) {
			named(t.Named).Map.roundTripMap(fields)
			if fill := defaultsInAtoms[t.Named]; fill != nil {
				fill(fields)
			}
		}
		return v
	}
	switch v := v.(type) {
	case map[string]any:
		if t.Map != nil {
			t.Map.roundTripMap(v)
		}
	case []any:
		if t.List != nil {
			for i, item := range v {
				v[i] = t.List.Element.roundTrip(item)
			}
		}
	}
	return v
}

func (c *Container) roundTripMap(fields map[string]any) {
	if len(c.Fields) == 0 && c.Element != nil {
		for name, item := range fields {
			fields[name] = c.Element.roundTrip(item)
		}
	}
	for i := range c.Fields {
		field := &c.Fields[i]
		if v, written := field.roundTripField(fields[field.Name]); written {
			fields[field.Name] = v
		} else {
			delete(fields, field.Name)
		}
	}
}

func (f *Field) roundTripField(v any) (result any, written bool) {
	neverEmpty := f.Named != "" // omitempty does not apply to a Go struct
	unset := v == nil || !f.Pointer && !neverEmpty && isEmpty(v)
	switch {
	case !unset:
		return f.roundTrip(v), true
	case f.Default != nil && !isEmpty(f.Default):
		if number, ok := f.Default.(float64); ok {
			return int64(number), true
		}
		return f.Default, true
	case f.Pointer:
		return nil, f.Always
	case f.Always, neverEmpty && !f.OmitZero:
		return f.zero(), true
	}
	return nil, false
}

// Zero returns the JSON form of the named struct's zero value, which unlike the
// round trip of an empty object has no defaults. An unknown type has no fields.
func Zero(typeName string) map[string]any {
	fields := map[string]any{}
	if !isStruct(typeName) {
		return fields
	}
	for _, field := range named(typeName).Map.Fields {
		field.Default = nil
		v, written := field.roundTripField(nil)
		if _, isMap := v.(map[string]any); isMap {
			v = Zero(field.Named)
		}
		if written {
			fields[field.Name] = v
		}
	}
	return fields
}

// isStruct reports whether the named type is known, and has fields in JSON.
func isStruct(typeName string) bool {
	t := named(typeName)
	return t != nil && t.Map != nil && len(t.Map.Fields) > 0
}

// zero returns the JSON form of the type's zero value in Go.
func (t *Type) zero() any {
	switch {
	case t.Named == quantityType:
		return "0"
	case t.Named == intOrStringType, t.Scalar == schema.Numeric:
		return int64(0)
	case t.Scalar == schema.String:
		return ""
	case t.Scalar == schema.Boolean:
		return false
	}
	if isStruct(t.Named) {
		return t.roundTrip(map[string]any{})
	}
	return nil
}

func isEmpty(v any) bool {
	switch v := v.(type) {
	case map[string]any:
		return len(v) == 0
	case []any:
		return len(v) == 0
	}
	return v == "" || v == false || v == int64(0) || v == float64(0)
}

func canonicalQuantity(v any) any {
	if quantity, ok := object.ParseQuantity(v); ok {
		return quantity.String()
	}
	return v
}

func canonicalTime(v any) any {
	text, _ := v.(string)
	parsed, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return v
	}
	return parsed.UTC().Format(time.RFC3339)
}
