package openapi

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/fieldmerge/fieldmerge/internal/kube/object"
	"github.com/fieldmerge/fieldmerge/internal/words"
	"github.com/fieldmerge/fieldmerge/schema"
	"github.com/fieldmerge/fieldmerge/typed"
)

// FromJSONSchema returns the merge type of data that is no Kubernetes object. The text is
// JSON, or YAML as Kubernetes reads it, where a property such as y or on needs quotes. With
// the name "" it is a JSON Schema. Otherwise it has a schema of that name under
// components.schemas, $defs or definitions, as an OpenAPI document does.
//
// The extensions x-kubernetes-list-type, x-kubernetes-list-map-keys and x-kubernetes-map-type
// say how lists and maps merge. As in Kubernetes, a list is atomic by default, and an object
// with properties takes no others unless additionalProperties allows them. A value that may be
// of several types takes anything. Only types are checked, not enum, pattern or required.
func FromJSONSchema(text []byte, name string) (typed.ParseableType, error) {
	r := schemaReader{definitions: map[string]map[string]any{}}
	if err := yaml.Unmarshal([]byte(strings.TrimPrefix(string(text), "\ufeff")), &r.document); err != nil {
		return typed.ParseableType{}, fmt.Errorf("the schema is no JSON or YAML map: %w", err)
	}
	reference, err := r.referenceTo(name)
	if err == nil {
		name, err = r.define(reference)
	}
	if err != nil {
		return typed.ParseableType{}, err
	}
	types, err := convert(r.definitions, false)
	if err != nil {
		return typed.ParseableType{}, err
	}
	root := namedType(name, types)
	return root, schema.Check(root.Schema)
}

// schemaReader restates JSON Schema in the few keywords that Kubernetes' converter reads.
type schemaReader struct {
	document    map[string]any
	definitions map[string]map[string]any
}

func (r *schemaReader) referenceTo(name string) (string, error) {
	var known []string
	for _, place := range []string{"components/schemas", "$defs", "definitions"} {
		schemas := object.Map(r.document, strings.Split(place, "/")...)
		if schemas[name] != nil {
			return "#/" + place + "/" + url.PathEscape(strings.NewReplacer("~", "~0", "/", "~1").Replace(name)), nil
		}
		known = append(known, slices.Sorted(maps.Keys(schemas))...)
	}
	switch isOpenAPI := r.document["openapi"] != nil || r.document["swagger"] != nil; {
	case len(r.document) == 0:
		return "", errors.New("the schema is empty")
	case name == "" && isOpenAPI:
		return "", fmt.Errorf("name one of the OpenAPI document's schemas: %s", words.Some(known, 20))
	case name == "":
		return "#", nil
	}
	return "", fmt.Errorf("the document has no schema %q; it has %s", name, cmp.Or(words.Some(known, 20), "none with a name"))
}

func (r *schemaReader) resolve(reference string) (map[string]any, error) {
	pointer, isLocal := strings.CutPrefix(reference, "#")
	pointer, err := url.PathUnescape(pointer)
	if !isLocal || err != nil || pointer != "" && pointer[0] != '/' {
		return nil, fmt.Errorf("$ref %q: only references of the form #/path, within the document, are followed", reference)
	}
	names := strings.Split(pointer, "/")[1:]
	for i, name := range names {
		names[i] = strings.NewReplacer("~1", "/", "~0", "~").Replace(name)
	}
	if pointer == "" {
		return r.document, nil
	}
	if !object.Has(r.document, names...) {
		return nil, fmt.Errorf("$ref %q leads nowhere", reference)
	}
	return object.Map(r.document, names...), nil
}

// define adds the schema behind a reference, and returns its name.
func (r *schemaReader) define(reference string) (string, error) {
	name := strings.NewReplacer("#/", "", "#", "root", "/", ".", "%", "_").Replace(reference)
	if r.definitions[name] != nil {
		return name, nil
	}
	r.definitions[name] = map[string]any{} // It may contain itself.
	node, err := r.resolve(reference)
	if err == nil {
		r.definitions[name], err = r.restate(node, reference)
	}
	return name, err
}

// child is restate for a schema inside another. A mere reference stays one.
func (r *schemaReader) child(v any, at string) (map[string]any, error) {
	node, _ := v.(map[string]any) // The schema true is the same as {}.
	if only := onlyAlternative(node); only != nil && !saysMore(node) {
		node = only
	}
	if parts := object.Maps(node, "allOf"); len(parts) == 1 && !saysMore(node) && node["$ref"] == nil {
		node = parts[0]
	}
	reference := object.String(node, "$ref")
	if reference == "" || saysMore(node) || node["allOf"] != nil {
		return r.restate(node, at)
	}
	name, err := r.define(reference)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", at, err)
	}
	restated := map[string]any{"$ref": "#/components/schemas/" + name}
	// A list's key may have its default here, or in the definition.
	if target, _ := r.resolve(reference); target["default"] != nil {
		restated["default"] = target["default"]
	}
	if fallback, _ := v.(map[string]any); fallback["default"] != nil {
		restated["default"] = fallback["default"]
	}
	return restated, nil
}

// saysMore reports whether a node says something about merging by itself.
func saysMore(node map[string]any) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(node)), func(keyword string) bool {
		return strings.HasPrefix(keyword, "x-kubernetes-") || slices.Contains([]string{"properties", "additionalProperties", "items"}, keyword)
	})
}

// onlyAlternative returns the one choice other than null, which is how optional values are written.
func onlyAlternative(node map[string]any) map[string]any {
	choices := slices.Concat(object.Maps(node, "anyOf"), object.Maps(node, "oneOf"))
	if choices = slices.DeleteFunc(choices, func(choice map[string]any) bool { return choice["type"] == "null" }); len(choices) == 1 {
		return choices[0]
	}
	return nil
}

// flatten adds to into the keywords of a node and of all that it includes. The first wins.
func (r *schemaReader) flatten(node, into map[string]any, followed map[string]bool) error {
	for keyword, v := range node {
		if properties, isMap := v.(map[string]any); isMap && keyword == "properties" {
			object.SetDefault(into, map[string]any{}, keyword)
			object.CopyMissing(into, properties, keyword)
		} else if into[keyword] == nil {
			into[keyword] = v
		}
	}
	parts := append(object.Maps(node, "allOf"), onlyAlternative(node))
	if reference := object.String(node, "$ref"); reference != "" && !followed[reference] {
		followed[reference] = true
		target, err := r.resolve(reference)
		if err != nil {
			return err
		}
		parts = append(parts, target)
	}
	for _, part := range parts {
		if part != nil {
			if err := r.flatten(part, into, followed); err != nil {
				return err
			}
		}
	}
	return nil
}

// maxInlined ends a schema that includes itself in a way that no reference can stand for.
const maxInlined = 10000

func (r *schemaReader) restate(node map[string]any, at string) (restated map[string]any, err error) {
	if len(at) > maxInlined {
		return nil, errors.New("a schema that refers to itself cannot have other keywords beside that $ref")
	}
	flat := map[string]any{}
	if err := r.flatten(node, flat, map[string]bool{}); err != nil {
		return nil, fmt.Errorf("%s: %w", at, err)
	}
	restated = maps.Clone(flat)
	maps.DeleteFunc(restated, func(keyword string, _ any) bool {
		return keyword != "default" && !strings.HasPrefix(keyword, "x-kubernetes-")
	})
	switch restated["type"] = typeOf(flat); restated["type"] {
	case "string", "integer", "number", "boolean":
	case "array":
		restated["items"], err = r.child(flat["items"], at+"/items")
	case "object":
		err = r.restateFields(flat, restated, at)
	case nil:
		delete(restated, "type")
		restated["x-kubernetes-preserve-unknown-fields"] = true
	default:
		err = fmt.Errorf("%s: unknown type %v", at, restated["type"])
	}
	return restated, err
}

func (r *schemaReader) restateFields(flat, restated map[string]any, at string) error {
	for _, name := range slices.Sorted(maps.Keys(object.Map(flat, "properties"))) {
		field, err := r.child(object.Map(flat, "properties")[name], at+"/properties/"+name)
		if err != nil {
			return err
		}
		object.Set(restated, field, "properties", name)
	}
	hasChoices := onlyAlternative(flat) == nil && slices.ContainsFunc(slices.Concat(object.Maps(flat, "anyOf"), object.Maps(flat, "oneOf")),
		func(choice map[string]any) bool { return saysMore(choice) || choice["$ref"] != nil })
	switch others := flat["additionalProperties"]; {
	case flat["patternProperties"] != nil, hasChoices, others == true:
		restated["additionalProperties"] = true
	case others != nil && others != false:
		entry, err := r.child(others, at+"/additionalProperties")
		restated["additionalProperties"] = entry
		return err
	}
	return nil
}

// typeOf returns the one type of a node besides null, or nil.
func typeOf(node map[string]any) any {
	types, isList := node["type"].([]any)
	if !isList && node["type"] != nil {
		types = []any{node["type"]}
	}
	types = slices.DeleteFunc(slices.Clone(types), func(t any) bool { return t == nil || t == "null" })
	switch {
	case len(types) == 1:
		return types[0]
	case len(types) > 1:
		return nil
	case node["properties"] != nil, node["additionalProperties"] != nil:
		return "object"
	case node["items"] != nil:
		return "array"
	}
	return nil
}
