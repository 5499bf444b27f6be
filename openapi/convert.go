package openapi

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"k8s.io/kube-openapi/pkg/schemaconv"
	"k8s.io/kube-openapi/pkg/validation/spec"
	foreign "sigs.k8s.io/structured-merge-diff/v6/schema"

	"github.com/fieldmerge/fieldmerge/schema"
)

// convert turns OpenAPI definitions into merge types with the converter that
// the API server uses. That converter speaks structured-merge-diff's types.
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
		types[i] = schema.TypeDef{Name: definition.Name, Atom: ownAtom(definition.Atom)}
	}
	slices.SortFunc(types, func(a, b schema.TypeDef) int { return strings.Compare(a.Name, b.Name) })
	return types, nil
}

func ownAtom(atom foreign.Atom) schema.Atom {
	own := schema.Atom{Scalar: (*schema.Scalar)(atom.Scalar)}
	if list := atom.List; list != nil {
		own.List = &schema.List{
			ElementType:         ownRef(list.ElementType),
			ElementRelationship: schema.ElementRelationship(list.ElementRelationship),
			Keys:                list.Keys,
		}
	}
	if m := atom.Map; m != nil {
		own.Map = &schema.Map{
			ElementType:         ownRef(m.ElementType),
			ElementRelationship: schema.ElementRelationship(m.ElementRelationship),
		}
		for _, field := range m.Fields {
			own.Fields = append(own.Fields, schema.StructField{Name: field.Name, Type: ownRef(field.Type), Default: field.Default})
		}
		slices.SortFunc(own.Fields, func(a, b schema.StructField) int { return strings.Compare(a.Name, b.Name) })
	}
	return own
}

func ownRef(ref foreign.TypeRef) schema.TypeRef {
	return schema.TypeRef{
		NamedType:           ref.NamedType,
		Inlined:             ownAtom(ref.Inlined),
		ElementRelationship: (*schema.ElementRelationship)(ref.ElementRelationship),
	}
}
