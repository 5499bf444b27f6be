package cursor

import (
	"slices"

	"github.com/fieldmerge/fieldmerge/schema"
	"github.com/fieldmerge/fieldmerge/typed"
)

// Tolerate returns a type like t in which every struct also takes undeclared
// fields, and deduces their types.
func Tolerate(t typed.ParseableType) typed.ParseableType {
	deduced := typed.DeducedParseableType
	tolerant := edit(func(atom schema.Atom) {
		if atom.Map != nil && atom.Map.ElementType == (schema.TypeRef{}) {
			atom.Map.ElementType = deduced.TypeRef
		}
	}).apply(t)
	for _, definition := range deduced.Schema.Types {
		if _, present := t.Schema.FindNamedType(definition.Name); !present {
			tolerant.Schema.Types = append(tolerant.Schema.Types, definition)
		}
	}
	return tolerant
}

// WithoutKeys returns a type like t whose lists are all atomic, so that it
// takes items that have no identity.
func WithoutKeys(t typed.ParseableType) typed.ParseableType {
	return edit(func(atom schema.Atom) {
		if atom.List != nil {
			atom.List.ElementRelationship, atom.Keys = schema.Atomic, nil
		}
	}).apply(t)
}

// edit changes the list and map of an atom, which are fresh copies.
type edit func(schema.Atom)

func (e edit) apply(t typed.ParseableType) typed.ParseableType {
	edited := &schema.Schema{}
	for _, definition := range t.Schema.Types {
		edited.Types = append(edited.Types, schema.TypeDef{Name: definition.Name, Atom: e.atom(definition.Atom)})
	}
	return typed.ParseableType{Schema: edited, TypeRef: e.ref(t.TypeRef)}
}

func (e edit) ref(ref schema.TypeRef) schema.TypeRef {
	ref.Inlined = e.atom(ref.Inlined)
	return ref
}

func (e edit) atom(atom schema.Atom) schema.Atom {
	if list := atom.List; list != nil {
		atom.List = &schema.List{ElementType: e.ref(list.ElementType), ElementRelationship: list.ElementRelationship, Keys: list.Keys}
	}
	if m := atom.Map; m != nil {
		atom.Map = &schema.Map{Fields: slices.Clone(m.Fields), ElementType: e.ref(m.ElementType), ElementRelationship: m.ElementRelationship}
		for i, field := range m.Fields {
			atom.Fields[i].Type = e.ref(field.Type)
		}
	}
	e(atom)
	return atom
}

// References returns each place where atom, or a type inlined in it, names a type.
func References(atom schema.Atom) (names []*string) {
	var refs []schema.TypeRef
	if atom.List != nil {
		refs = append(refs, atom.List.ElementType)
	}
	if atom.Map != nil {
		refs = append(refs, atom.Map.ElementType)
		for _, field := range atom.Fields {
			refs = append(refs, field.Type)
		}
	}
	for _, ref := range refs {
		if ref.NamedType != nil {
			names = append(names, ref.NamedType)
		}
		names = append(names, References(ref.Inlined)...)
	}
	return names
}
