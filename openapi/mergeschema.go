package openapi

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fieldmerge/fieldmerge/internal/kube/builtin"
	"github.com/fieldmerge/fieldmerge/internal/kube/cursor"
	"github.com/fieldmerge/fieldmerge/internal/words"
	"github.com/fieldmerge/fieldmerge/schema"
	"github.com/fieldmerge/fieldmerge/typed"
)

// MergeSchema returns the merge schema that the catalog was loaded from, or
// nil. Such a schema names no kinds: see [Catalog.WithType].
func (c *Catalog) MergeSchema() *schema.Schema {
	for _, l := range c.all() {
		if l.mergeSchema != nil {
			return l.mergeSchema
		}
	}
	return nil
}

// WithType returns a catalog that answers for every kind with the named type of
// the catalog's merge schema. The name "" stands for the one type that no other
// uses. A struct that does not declare apiVersion, kind or metadata gets them as
// Kubernetes defines them.
func (c *Catalog) WithType(name string) (*Catalog, error) {
	if c.MergeSchema() == nil {
		return nil, errors.New("a type can only be chosen from a merge schema, and none was given")
	}
	if name == "" {
		roots := rootTypes(c.MergeSchema())
		if len(roots) != 1 {
			return nil, errors.New("the merge schema does not show which type the objects have")
		}
		name = roots[0]
	}
	var names []string
	for _, l := range c.all() {
		if l.mergeSchema == nil {
			continue
		}
		if _, found := l.mergeSchema.FindNamedType(name); found {
			kind := &Kind{Type: withEnvelope(l.mergeSchema, name), Source: SourceMergeSchema, Served: true}
			return catalogOf(&layer{everyKind: kind, mergeSchema: l.mergeSchema}), nil
		}
		for _, definition := range l.mergeSchema.Types {
			names = append(names, definition.Name)
		}
	}
	return nil, fmt.Errorf("the merge schema has no type %q; it has %s", name, words.Some(names, 20))
}

// rootTypes returns the types that no other type uses.
func rootTypes(s *schema.Schema) []string {
	used := map[string]bool{"__untyped_atomic_": true, "__untyped_deduced_": true}
	var names []string
	for _, definition := range s.Types {
		names = append(names, definition.Name)
		for _, name := range cursor.References(definition.Atom) {
			used[*name] = used[*name] || *name != definition.Name
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return used[name] })
}

func withEnvelope(s *schema.Schema, name string) typed.ParseableType {
	root, _ := s.FindNamedType(name)
	text, metadata := schema.String, builtin.ObjectMeta
	missing := slices.DeleteFunc([]schema.StructField{
		{Name: "apiVersion", Type: schema.TypeRef{Inlined: schema.Atom{Scalar: &text}}},
		{Name: "kind", Type: schema.TypeRef{Inlined: schema.Atom{Scalar: &text}}},
		{Name: "metadata", Type: schema.TypeRef{NamedType: &metadata}},
	}, func(field schema.StructField) bool {
		return root.Map == nil || slices.ContainsFunc(root.Fields, func(f schema.StructField) bool { return f.Name == field.Name })
	})
	if len(missing) == 0 {
		return typed.ParseableType{Schema: s, TypeRef: schema.TypeRef{NamedType: &name}}
	}
	// The original stays, because the type may contain itself.
	whole := schema.TypeDef{Name: name + cursor.EnvelopeSuffix, Atom: schema.Atom{Map: &schema.Map{
		Fields:              slices.Concat(missing, root.Fields),
		ElementType:         root.Map.ElementType,
		ElementRelationship: root.Map.ElementRelationship,
	}}}
	return namedType(whole.Name, withObjectMeta(slices.Concat(s.Types, []schema.TypeDef{whole})))
}
