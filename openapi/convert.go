package openapi

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/kube-openapi/pkg/schemaconv"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/fieldmerge/fieldmerge/schema"
)

// convert turns OpenAPI definitions into merge types with the converter that
// the API server uses.
func convert(definitions map[string]map[string]any, preserveUnknownFields bool) ([]schema.TypeDef, error) {
	models := make(map[string]*spec.Schema, len(definitions))
	for name, definition := range definitions {
		text, err := json.Marshal(definition)
		if err == nil {
			models[name] = &spec.Schema{}
			err = json.Unmarshal(text, models[name])
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	converted, err := schemaconv.ToSchemaFromOpenAPI(models, preserveUnknownFields)
	if err != nil {
		return nil, err
	}
	types := make([]schema.TypeDef, len(converted.Types))
	for i, definition := range converted.Types {
		types[i] = schema.TypeDef{Name: definition.Name, Atom: ownAtom(reflect.ValueOf(definition.Atom))}
	}
	slices.SortFunc(types, func(a, b schema.TypeDef) int { return strings.Compare(a.Name, b.Name) })
	return types, nil
}

// ownAtom copies an Atom of structured-merge-diff. The converter returns those
// of v6 up to Kubernetes 1.37 and those of v7 from 1.38, so naming either type
// would break the build beside the other.
func ownAtom(atom reflect.Value) schema.Atom {
	own := schema.Atom{Scalar: optional[schema.Scalar](atom.FieldByName("Scalar"))}
	if list := atom.FieldByName("List").Elem(); list.IsValid() {
		own.List = &schema.List{
			ElementType:         ownRef(list.FieldByName("ElementType")),
			ElementRelationship: schema.ElementRelationship(list.FieldByName("ElementRelationship").String()),
			Keys:                list.FieldByName("Keys").Interface().([]string),
		}
	}
	if m := atom.FieldByName("Map").Elem(); m.IsValid() {
		own.Map = &schema.Map{
			ElementType:         ownRef(m.FieldByName("ElementType")),
			ElementRelationship: schema.ElementRelationship(m.FieldByName("ElementRelationship").String()),
		}
		for _, field := range m.FieldByName("Fields").Seq2() {
			own.Fields = append(own.Fields, schema.StructField{
				Name:    field.FieldByName("Name").String(),
				Type:    ownRef(field.FieldByName("Type")),
				Default: field.FieldByName("Default").Interface(),
			})
		}
		slices.SortFunc(own.Fields, func(a, b schema.StructField) int { return strings.Compare(a.Name, b.Name) })
	}
	return own
}

func ownRef(ref reflect.Value) schema.TypeRef {
	return schema.TypeRef{
		NamedType:           optional[string](ref.FieldByName("NamedType")),
		Inlined:             ownAtom(ref.FieldByName("Inlined")),
		ElementRelationship: optional[schema.ElementRelationship](ref.FieldByName("ElementRelationship")),
	}
}

// optional copies a pointer to any kind of string.
func optional[S ~string](pointer reflect.Value) *S {
	if pointer.IsNil() {
		return nil
	}
	text := S(pointer.Elem().String())
	return &text
}
