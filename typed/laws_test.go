package typed_test

import (
	"slices"
	"strings"
	"testing"

	yaml "go.yaml.in/yaml/v2"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/testutil/random"
	"github.com/fieldmerge/fieldmerge/schema"
	"github.com/fieldmerge/fieldmerge/typed"
	"github.com/fieldmerge/fieldmerge/value"
)

// checkLaws gives two related objects without duplicates to a function, which
// returns whether each law holds for them.
func checkLaws(t *testing.T, laws func(g *random.Generator, a, b *typed.TypedValue) map[string]bool) {
	for seed, g := range random.Seeds(500) {
		root := g.Type()
		parsed := must(typed.NewParser(typed.YAMLObject(root.SchemaText()))).Type(random.RootType)
		data := g.Manifest(root)
		a, b := must(parsed.FromUnstructured(data)), must(parsed.FromUnstructured(random.Fit(root, g.Mutate(root, data, 4), false)))
		for law, holds := range laws(g, a, b) {
			if !holds {
				t.Fatalf("seed %d: it is not true that %s\nschema: %s\na: %s\nb: %s",
					seed, law, root.SchemaText(), must(value.ToJSON(a.AsValue())), must(value.ToJSON(b.AsValue())))
			}
		}
	}
}

func equal(a, b *typed.TypedValue) bool { return value.Equals(a.AsValue(), b.AsValue()) }

// nodes returns the path of every node in v.
func nodes(v *typed.TypedValue) *fieldpath.Set { return must(v.Empty().Compare(v)).Added }

func TestLawsOfMerge(t *testing.T) {
	checkLaws(t, func(_ *random.Generator, a, b *typed.TypedValue) map[string]bool {
		merged := must(a.Merge(b))
		changes := must(a.Compare(merged))
		oneShapeEach := !strings.Contains(string(must(yaml.Marshal(a.Schema()))), "untyped")
		return map[string]bool{
			"an object merged with itself is the same": equal(must(a.Merge(a)), a),
			"merging into nothing gives the object":    equal(must(b.Empty().Merge(b)), b),
			"merging twice is merging once":            equal(must(merged.Merge(b)), merged),
			"the result is valid":                      merged.Validate() == nil,
			"the result has every node of the right":   nodes(b).Difference(nodes(merged)).Empty(),
			"only what the right names is changed":     changes.Added.Union(changes.Modified).Difference(nodes(b)).Empty(),
			"only a changed shape removes anything":    changes.Removed.Empty() || !oneShapeEach,
		}
	})
}

func TestLawsOfCompare(t *testing.T) {
	checkLaws(t, func(_ *random.Generator, a, b *typed.TypedValue) map[string]bool {
		forth, back := must(a.Compare(b)), must(b.Compare(a))
		return map[string]bool{
			"an object is the same as itself":       must(a.Compare(a)).IsSame(), //nolint:gocritic // That is the law.
			"swapping the sides swaps the sets":     forth.Added.Equals(back.Removed) && forth.Removed.Equals(back.Added) && forth.Modified.Equals(back.Modified),
			"what is added is what only b has":      forth.Added.Equals(nodes(b).Difference(nodes(a))),
			"what is modified is in both":           forth.Modified.Difference(nodes(a).Intersection(nodes(b))).Empty(),
			"the field set is a part of the object": must(a.ToFieldSet()).Difference(nodes(a)).Empty(),
		}
	})
}

// someLeaves leaves out key fields, since removing one renames its item, and
// the items that then lack all their fields.
func someLeaves(g *random.Generator, v *typed.TypedValue) *fieldpath.Set {
	some := fieldpath.NewSet()
	for path := range must(v.ToFieldSet()).Leaves().All() {
		inKey := slices.ContainsFunc(path, func(e fieldpath.PathElement) bool {
			return e.FieldName != nil && strings.HasPrefix(*e.FieldName, "key")
		})
		if !inKey && g.OneIn(3) {
			some.Insert(path)
		}
	}
	return some
}

func TestLawsOfRemoveAndExtract(t *testing.T) {
	checkLaws(t, func(g *random.Generator, a, _ *typed.TypedValue) map[string]bool {
		some := someLeaves(g, a)
		removed, extracted := a.RemoveItems(some), a.ExtractItems(some, typed.WithAppendKeyFields())
		if removed.Validate() != nil {
			return nil // an item whose keys are all defaults has lost its last field, and is null
		}
		removal, extraction := must(a.Compare(removed)), must(a.Compare(extracted))
		return map[string]bool{
			"removal takes exactly the set":      removal.Removed.Equals(some) && removal.Added.Empty(),
			"extraction keeps all of the set":    some.Difference(nodes(extracted)).Empty(),
			"extraction adds nothing":            extraction.Added.Empty(),
			"extraction keeps the set's values":  extraction.Modified.Intersection(some).Empty(),
			"the two parts make the whole again": nodes(must(removed.Merge(extracted))).Equals(nodes(a)),
		}
	})
}

// FuzzSchema checks that a schema which parses can be written and read again,
// and that no operation breaks on it, whatever the data.
func FuzzSchema(f *testing.F) {
	for _, g := range random.Seeds(4) {
		root := g.Type()
		f.Add(root.SchemaText(), string(must(value.ToJSON(value.NewValueInterface(g.Object(root))))))
	}
	f.Add(schema.SchemaSchemaYAML, `{types: [{name: a, list: {keys: [k]}}]}`)
	f.Add("types:\n- name: t\n  list:\n    elementType: {namedType: t, elementRelationship: atomic}\n    keys:\n    - k\n", `[[], {k: 1}]`)
	f.Fuzz(func(t *testing.T, schemaText, objectText string) {
		parser, err := typed.NewParser(typed.YAMLObject(schemaText))
		if err != nil || len(parser.Schema.Types) == 0 {
			return
		}
		var plain schema.Schema
		if err := yaml.Unmarshal([]byte(schemaText), &plain); err != nil || string(must(yaml.Marshal(&plain))) != string(must(yaml.Marshal(&parser.Schema))) {
			t.Fatalf("the YAML library reads another schema: %v\n%s", err, must(yaml.Marshal(&plain)))
		}
		var data any
		if yaml.Unmarshal([]byte(objectText), &data) != nil {
			return
		}
		v := unvalidated(parser.Type(parser.Schema.Types[0].Name), data)
		sound := schema.Check(&parser.Schema) == nil && v.Validate() == nil
		_, mergeErr := v.Merge(v)
		_, compareErr := v.Compare(v.Empty())
		set, setErr := v.ToFieldSet()
		if sound && (mergeErr != nil || compareErr != nil || setErr != nil) {
			t.Fatalf("valid data under a checked schema gives %v, %v, %v", mergeErr, compareErr, setErr)
		}
		if setErr == nil {
			v.RemoveItems(set.EnsureNamedFieldsAreMembers(v.Schema(), v.TypeRef()).Leaves())
			v.ExtractItems(set, typed.WithAppendKeyFields())
			if _, err := typed.ReconcileFieldSetWithSchema(set, v); sound && err != nil {
				t.Fatal(err)
			}
		}
	})
}
