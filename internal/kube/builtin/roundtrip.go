package builtin

import (
	"encoding/base64"
	"time"

	"github.com/fieldmerge/fieldmerge/internal/kube/object"
	"github.com/fieldmerge/fieldmerge/schema"
)

// Types with a JSON form of their own.
const (
	quantityType    = "io.k8s.apimachinery.pkg.api.resource.Quantity"
	intOrStringType = "io.k8s.apimachinery.pkg.util.intstr.IntOrString"
	timeType        = "io.k8s.apimachinery.pkg.apis.meta.v1.Time"
	microTimeType   = "io.k8s.apimachinery.pkg.apis.meta.v1.MicroTime"
	schemaType      = Extensions + "JSONSchemaProps"
)

// RoundTrip changes object as decoding it into the named Go type and encoding
// it again would: empty optional fields go, fields that are always written
// appear, and quantities, times and base64 take their canonical form. The defaults
// that OpenAPI declares are filled in. Undeclared fields and values of the wrong
// type stay as they are, and so does an object of an unknown type.
func (r Release) RoundTrip(typeName string, obj map[string]any) {
	r.roundTrip(&Type{Named: typeName}, obj)
}

func (r Release) roundTrip(t *Type, v any) any {
	if v == nil {
		return r.zero(t)
	}
	switch t.Named {
	case "":
	case quantityType:
		return canonicalQuantity(v)
	case timeType:
		return canonicalTime(v, time.RFC3339)
	case microTimeType:
		return canonicalTime(v, "2006-01-02T15:04:05.000000Z07:00")
	case schemaType + "OrArray", schemaType + "OrBool", schemaType + "OrStringArray":
		return r.roundTrip(&Type{Named: schemaType}, v)
	default:
		if fields, isMap := v.(map[string]any); isMap && r.isStruct(t.Named) {
			r.roundTripMap(r.Named(t.Named).Map, fields)
		}
		return v
	}
	switch v := v.(type) {
	case map[string]any:
		if t.Map != nil {
			r.roundTripMap(t.Map, v)
		}
	case []any:
		if t.List != nil {
			for i, item := range v {
				v[i] = r.roundTrip(t.List.Element, item)
			}
		}
	}
	return v
}

func (r Release) roundTripMap(c *Container, fields map[string]any) {
	if len(c.Fields) == 0 && c.Element != nil {
		for name, item := range fields {
			fields[name] = r.roundTrip(c.Element, item)
		}
	}
	for i := range c.Fields {
		field := &c.Fields[i]
		if v, written := r.roundTripField(field, fields[field.Name]); written {
			fields[field.Name] = v
		} else {
			delete(fields, field.Name)
		}
	}
}

func (r Release) roundTripField(f *Field, v any) (result any, written bool) {
	if f.Bytes {
		v = canonicalBase64(v)
	}
	neverEmpty := f.Named != "" // omitempty does not apply to a Go struct
	unset := v == nil || !f.Pointer && !neverEmpty && object.IsEmpty(v)
	switch {
	case !unset:
		return r.roundTrip(&f.Type, v), true
	case f.Default != nil && !object.IsEmpty(f.Default):
		if number, ok := f.Default.(float64); ok {
			return int64(number), true
		}
		return f.Default, true
	case f.Pointer, f.Bytes:
		return nil, f.Always
	case f.Always, neverEmpty && !f.OmitZero:
		return r.zero(&f.Type), true
	}
	return nil, false
}

// Zero returns the JSON form of the named struct's zero value, which unlike the
// round trip of an empty object has no defaults. An unknown type has no fields.
func (r Release) Zero(typeName string) map[string]any {
	fields := map[string]any{}
	if !r.isStruct(typeName) {
		return fields
	}
	for _, field := range r.Named(typeName).Map.Fields {
		field.Default = nil
		v, written := r.roundTripField(&field, nil)
		if _, isMap := v.(map[string]any); isMap {
			v = r.Zero(field.Named)
		}
		if written {
			fields[field.Name] = v
		}
	}
	return fields
}

// isStruct reports whether the named type is known, and has fields in JSON.
func (r Release) isStruct(typeName string) bool {
	t := r.Named(typeName)
	return t != nil && t.Map != nil && len(t.Map.Fields) > 0
}

// zero returns the JSON form of the type's zero value in Go.
func (r Release) zero(t *Type) any {
	switch {
	case t.Named == quantityType:
		return "0"
	case t.Named == intOrStringType, t.Scalar == schema.Numeric:
		return int64(0)
	case t.Scalar == schema.String:
		return ""
	case t.Scalar == schema.Boolean:
		return false
	case r.isStruct(t.Named):
		return r.roundTrip(t, map[string]any{})
	}
	return nil
}

func canonicalQuantity(v any) any {
	if quantity, ok := object.ParseQuantity(v); ok {
		return quantity.String()
	}
	return v
}

func canonicalTime(v any, layout string) any {
	text, _ := v.(string)
	parsed, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return v
	}
	return parsed.UTC().Format(layout)
}

// canonicalBase64 takes one text or a map of them. Decoding passes over line breaks.
func canonicalBase64(v any) any {
	switch v := v.(type) {
	case string:
		if data, err := base64.StdEncoding.DecodeString(v); err == nil {
			return base64.StdEncoding.EncodeToString(data)
		}
	case map[string]any:
		for name, text := range v {
			v[name] = canonicalBase64(text)
		}
	}
	return v
}
