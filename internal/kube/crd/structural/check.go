package structural

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/fieldmerge/fieldmerge/internal/kube/object"
)

// choices lists the keywords that decide how a node merges, with their values.
var choices = []struct {
	keyword string
	values  []any
}{
	{"type", []any{"object", "array", "string", "integer", "number", "boolean"}},
	{"x-kubernetes-list-type", []any{"atomic", "set", "map"}},
	{"x-kubernetes-map-type", []any{"atomic", "granular"}},
	{"x-kubernetes-preserve-unknown-fields", []any{true, false}},
	{"x-kubernetes-embedded-resource", []any{true, false}},
	{"x-kubernetes-int-or-string", []any{true, false}},
	{"nullable", []any{true, false}},
}

// Check returns the first fault that leaves a schema's merge behaviour
// undefined. The error starts with the fault's path. It is not the server's
// whole validation: optional list keys, for one, are allowed.
func Check(node any) error {
	s, isMap := node.(map[string]any)
	if node == nil {
		return errors.New(": expected a schema, got null")
	}
	if !isMap {
		return fmt.Errorf(": expected a schema, got %v", node)
	}
	if err := Schema(s).checkKeywords(); err != nil {
		return err
	}
	properties := object.Map(s, "properties")
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		if err := Check(properties[name]); err != nil {
			return fmt.Errorf(".properties.%s%w", name, err)
		}
	}
	for _, keyword := range []string{"items", "additionalProperties"} {
		if _, isBool := s[keyword].(bool); s[keyword] == nil || isBool && keyword != "items" {
			continue
		}
		if err := Check(s[keyword]); err != nil {
			return fmt.Errorf(".%s%w", keyword, err)
		}
	}
	if err := Schema(s).checkType(s["default"]); err != nil {
		return fmt.Errorf(".default%w", err)
	}
	return Schema(s).checkKeys()
}

// checkType returns the first part of v that is not of its declared type.
func (s Schema) checkType(v any) error {
	declared, found := object.String(s, "type"), typeName(v)
	if v != nil && declared != "" && declared != found && (declared != "number" || found != "integer") {
		return fmt.Errorf(": expected the type %s, got %s", declared, found)
	}
	switch v := v.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(v)) {
			field, _ := s.field(name)
			if err := field.checkType(v[name]); err != nil {
				return fmt.Errorf(".%s%w", name, err)
			}
		}
	case []any:
		for i, item := range v {
			if err := s.items().checkType(item); err != nil {
				return fmt.Errorf("[%d]%w", i, err)
			}
		}
	}
	return nil
}

var typeNames = map[object.Shape]string{
	object.MapShape: "object", object.ListShape: "array", object.StringShape: "string", object.BooleanShape: "boolean", object.NumberShape: "integer",
}

// typeName returns the narrowest OpenAPI type of a value.
func typeName(v any) string {
	if n, isFloat := v.(float64); isFloat && n != math.Trunc(n) {
		return "number"
	}
	return typeNames[object.ShapeOf(v)]
}

func (s Schema) checkKeywords() error {
	for _, choice := range choices {
		if v := s[choice.keyword]; v != nil && !slices.Contains(choice.values, v) {
			return fmt.Errorf(".%s: %#v is not one of %v", choice.keyword, v, choice.values)
		}
	}
	switch {
	case s["$ref"] != nil:
		return errors.New(".$ref: references are not allowed")
	case s["properties"] != nil && object.Map(s, "properties") == nil:
		return errors.New(".properties: expected a map")
	case s["type"] == "array" && s["items"] == nil:
		return errors.New(".items is missing")
	}
	return nil
}

func (s Schema) checkKeys() error {
	const keyword = "x-kubernetes-list-map-keys"
	keys := object.List(s, keyword)
	switch isMapList := s["x-kubernetes-list-type"] == "map"; {
	case isMapList && len(keys) == 0:
		return fmt.Errorf(".%s: a list of type map needs a list of keys", keyword)
	case !isMapList && len(keys) > 0:
		return fmt.Errorf(".%s: keys need x-kubernetes-list-type: map", keyword)
	}
	for i, key := range keys {
		name, _ := key.(string)
		if object.Map(s.items(), "properties", name) == nil {
			return fmt.Errorf(".%s: %#v is not a property of the items", keyword, key)
		}
		if slices.Contains(keys[:i], key) {
			return fmt.Errorf(".%s: %q is listed twice", keyword, name)
		}
	}
	return nil
}
