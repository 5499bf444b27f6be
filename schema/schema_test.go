package schema_test

import (
	"testing"

	yaml "go.yaml.in/yaml/v2"

	"github.com/fieldmerge/fieldmerge/internal/testutil/random"
	"github.com/fieldmerge/fieldmerge/schema"
)

func readSchema(t *testing.T, text string) *schema.Schema {
	t.Helper()
	s := &schema.Schema{}
	if err := yaml.UnmarshalStrict([]byte(text), s); err != nil {
		t.Fatal(err)
	}
	return s
}

func TestResolve(t *testing.T) {
	s := readSchema(t, `types:
- {name: m, scalar: string}
- {name: m, map: {fields: [{name: f, default: 1}, {name: f, default: 2}]}}
- {name: l, list: {elementRelationship: associative}}
- {name: s, scalar: string}`)
	atomic := schema.Atomic
	resolve := func(name string, override *schema.ElementRelationship) (schema.Atom, bool) {
		return s.Resolve(schema.TypeRef{NamedType: &name, ElementRelationship: override})
	}
	overridden, _ := resolve("m", &atomic)
	plain, _ := resolve("m", nil)
	if overridden.Map.ElementRelationship != atomic || plain.Map.ElementRelationship != "" {
		t.Error("an override must act on a copy of the last type of that name")
	}
	if field, _ := overridden.FindField("f"); field.Default != 2 {
		t.Errorf("of repeated fields %v was found, not the last", field)
	}
	if list, _ := resolve("l", &atomic); list.List.ElementRelationship != atomic {
		t.Error("a list was not overridden")
	}
	if _, ok := resolve("s", &atomic); ok {
		t.Error("a scalar was overridden")
	}
	if _, ok := resolve("absent", nil); ok {
		t.Error("an unknown name was resolved")
	}
	if atom, ok := s.Resolve(schema.TypeRef{}); !ok || atom != (schema.Atom{}) {
		t.Error("the empty reference must resolve to the empty atom")
	}
	var copied schema.Schema
	s.CopyInto(&copied)
	if _, ok := copied.FindNamedType("l"); !ok {
		t.Error("a copy lacks a type")
	}
}

func TestEqualsSeesEveryDifference(t *testing.T) {
	definitions := []string{
		`{name: a}`, `{name: b}`, `{scalar: string}`, `{scalar: numeric}`,
		`{scalar: untyped, list: {keys: [a]}}`, `{scalar: untyped, list: {keys: [b]}}`, // the reference looks at the first shape only
		`{list: {keys: [a, b]}}`, `{list: {keys: [b, a]}}`, `{list: {elementRelationship: atomic}}`,
		`{list: {elementType: {namedType: a}}}`, `{list: {elementType: {namedType: a, nullable: true}}}`,
		`{list: {elementType: {namedType: a, elementRelationship: atomic}}}`, // and compares overrides by address
		`{list: {elementType: {namedType: a, elementRelationship: separable}}}`,
		`{map: {}}`, `{map: {elementRelationship: atomic}}`, `{map: {elementType: {scalar: string}}}`,
		`{map: {fields: [{name: f}]}}`, `{map: {fields: [{name: f, default: [1]}]}}`, `{map: {fields: [{name: f, type: {map: {}}}]}}`,
		`{map: {unions: [{}]}}`, `{map: {unions: [{discriminator: d}]}}`, `{map: {unions: [{deduceInvalidDiscriminator: true}]}}`,
		`{map: {unions: [{fields: [{fieldName: f}]}]}}`, `{map: {unions: [{fields: [{fieldName: f, discriminatorValue: v}]}]}}`,
	}
	for _, left := range definitions {
		for _, right := range definitions {
			if got := readSchema(t, "types: ["+left+"]").Equals(readSchema(t, "types: ["+right+"]")); got != (left == right) {
				t.Errorf("%s equals %s: %t", left, right, got)
			}
		}
	}
}

func TestASchemaEqualsItsReparse(t *testing.T) {
	for seed, g := range random.Seeds(100) {
		s := readSchema(t, g.Type().SchemaText())
		text, err := yaml.Marshal(s)
		if err != nil || !s.Equals(readSchema(t, string(text))) {
			t.Fatalf("seed %d: %v\n%s", seed, err, text)
		}
	}
}
