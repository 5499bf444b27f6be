package undeclared

import (
	"slices"

	"github.com/fieldmerge/fieldmerge/schema"
	"github.com/fieldmerge/fieldmerge/typed"
)

// Tolerate returns a type like t in which every struct also takes undeclared
// fields, and deduces their types.
func Tolerate(t typed.ParseableType) typed.ParseableType {
	deduced := typed.DeducedParseableType
	tolerant := &schema.Schema{Types: slices.Clone(deduced.Schema.Types)}
	for _, definition := range t.Schema.Types {
		if _, taken := deduced.Schema.FindNamedType(definition.Name); !taken {
			tolerant.Types = append(tolerant.Types, schema.TypeDef{Name: definition.Name, Atom: tolerantAtom(definition.Atom)})
		}
	}
	return typed.ParseableType{Schema: tolerant, TypeRef: tolerantRef(t.TypeRef)}
}

func tolerantRef(ref schema.TypeRef) schema.TypeRef {
	ref.Inlined = tolerantAtom(ref.Inlined)
	return ref
}

func tolerantAtom(atom schema.Atom) schema.Atom {
	if list := atom.List; list != nil {
		atom.List = &schema.List{ElementType: tolerantRef(list.ElementType), ElementRelationship: list.ElementRelationship, Keys: list.Keys}
	}
	if m := atom.Map; m != nil {
		atom.Map = &schema.Map{Fields: slices.Clone(m.Fields), ElementType: tolerantRef(m.ElementType), ElementRelationship: m.ElementRelationship}
		for i, field := range m.Fields {
			atom.Map.Fields[i].Type = tolerantRef(field.Type)
		}
		if !isSet(m.ElementType) {
			atom.Map.ElementType = typed.DeducedParseableType.TypeRef
		}
	}
	return atom
}
