package schema_test

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	yaml "go.yaml.in/yaml/v2"

	"github.com/fieldmerge/fieldmerge/schema"
)

func checkText(t *testing.T, text string) []string {
	t.Helper()
	var s schema.Schema
	if err := yaml.Unmarshal([]byte(text), &s); err != nil {
		t.Fatal(err)
	}
	err := schema.Check(&s)
	var problems schema.Problems
	if err != nil && !errors.As(err, &problems) {
		t.Fatalf("Check returned a %T, want Problems", err)
	}
	var lines []string
	for _, p := range problems {
		lines = append(lines, p.Error())
	}
	return lines
}

func TestCheckReportsEachMistakeOnce(t *testing.T) {
	const frame = `types:
- {name: root, map: {fields: [{name: f, %s}]}}
- {name: text, scalar: string}
- {name: items, list: {elementRelationship: atomic, elementType: {namedType: item}}}
- name: item
  map:
    fields:
    - {name: name, type: {namedType: text}}
    - {name: port, type: {scalar: numeric}, default: 80}
    - {name: next, type: {namedType: item}}`
	keyed := func(keys string) string {
		return `type: {list: {elementRelationship: associative, elementType: {namedType: item}, keys: ` + keys + `}}`
	}
	const noIdentity = `.f: an associative list without keys is a set, whose items must be scalars`
	for _, tc := range []struct{ name, field, want string }{
		{"sound keys", keyed(`[port, name]`), ``},
		{"sound default", `type: {namedType: items}, default: [{name: a, next: {port: 1.5, name: null}}]`, ``},
		{"sound override", `type: {namedType: item, elementRelationship: atomic}`, ``},
		{"dangling name", `type: {namedType: txet}, default: 1`, `.f: no type is named "txet"`},
		{"dangling item", `type: {list: {elementRelationship: associative, elementType: {namedType: x}, keys: [a]}}`, `.f[*]: no type is named "x"`},
		{"dangling entry", `type: {map: {elementType: {namedType: x}}}`, `.f.*: no type is named "x"`},
		{"no type", `default: 1`, `.f: no type is given: want namedType, scalar, list or map`},
		{"no item type", `type: {list: {elementRelationship: atomic}}`, `.f[*]: no type is given: want namedType, scalar, list or map`},
		{"two types", `type: {namedType: text, scalar: numeric}`, `.f: both namedType "text" and an inline type are given; the inline type is ignored`},
		{"unknown scalar", `type: {scalar: int}, default: 1`, `.f: unknown scalar "int": want numeric, string, boolean or untyped`},
		{"misspelt map relationship", `type: {map: {elementRelationship: atomc}}`, `.f: unknown elementRelationship "atomc" for a map: want separable or atomic`},
		{"misspelt list relationship", `type: {list: {elementRelationship: atomc, elementType: {scalar: string}}}`, `.f: unknown elementRelationship "atomc" for a list: want associative or atomic`},
		{"misspelt override", `type: {namedType: items, elementRelationship: atomc}`, `.f: unknown elementRelationship "atomc" for a list: want associative or atomic`},
		{"no list relationship", `type: {list: {elementType: {scalar: string}}}`, `.f: the list has no elementRelationship: want associative or atomic`},
		{"override of a scalar", `type: {namedType: text, elementRelationship: atomic}`, `.f: elementRelationship "atomic" is set on a type that is neither a map nor a list`},
		{"key is no field", keyed(`[nick]`), `.f: key "nick" is not a field of the list's items`},
		{"key twice", keyed(`[name, name]`), `.f: key "name" is listed twice`},
		{"key is a map", keyed(`[next]`), `.f: key "next" is not a scalar`},
		{"keys of scalars", `type: {list: {elementRelationship: associative, elementType: {scalar: string}, keys: [a]}}`, `.f: the list has keys, but its items are not maps`},
		{"set of maps", keyed(`[]`), noIdentity},
		{"set of maps by override", `type: {namedType: items, elementRelationship: associative}`, noIdentity},
		{"scalar default", `type: {namedType: text}, default: 5`, `.f: the default has the wrong type: want string, got the number 5`},
		{"list default", `type: {scalar: untyped}, default: []`, `.f: the default has the wrong type: want a scalar, got a list`},
		{"nested default", `type: {namedType: items}, default: [{port: http}]`, `.f: the default has the wrong type: item 0: field "port": want numeric, got the string "http"`},
		{"undeclared default", `type: {namedType: item}, default: {x: 1}`, `.f: the default has the wrong type: field "x" is not declared`},
		{"field twice", `type: {map: {fields: [{name: a.b, type: {scalar: string}}, {name: a.b, type: {scalar: string}}]}}`, `.f."a.b": the field is declared twice`},
	} {
		t.Run(tc.name, func(t *testing.T) {
			var want []string
			if tc.want != "" {
				want = []string{`type "root", at ` + tc.want}
			}
			if diff := cmp.Diff(want, checkText(t, fmt.Sprintf(frame, tc.field))); diff != "" {
				t.Errorf("problems (-want +got):\n%s", diff)
			}
		})
	}
}

func TestCheckReportsDefinitions(t *testing.T) {
	got := checkText(t, `types: [{name: a, scalar: string}, {name: a, scalar: string}, {scalar: string}, {name: b}]`)
	want := []string{
		`type "a": the type is defined twice`,
		`type "": definition 3 has no name`,
		`type "b": no type is given: want namedType, scalar, list or map`,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("problems (-want +got):\n%s", diff)
	}
}

func TestCheckAcceptsTheSchemaOfSchemas(t *testing.T) {
	if problems := checkText(t, schema.SchemaSchemaYAML); problems != nil {
		t.Error(problems)
	}
}

func TestCheckEndsOnInlineCycles(t *testing.T) {
	node := &schema.Map{ElementRelationship: "atomc"}
	node.ElementType.Inlined.Map = node
	err := schema.Check(&schema.Schema{Types: []schema.TypeDef{{Name: "node", Atom: schema.Atom{Map: node}}}})
	var problems schema.Problems
	if !errors.As(err, &problems) || len(problems) != 1 {
		t.Errorf("Check = %v, want one problem", err)
	}
}

func ExampleCheck() {
	var s schema.Schema
	if err := yaml.Unmarshal([]byte(`types:
- name: service
  map:
    fields:
    - name: ports
      type:
        list:
          elementRelationship: associative
          keys: [port, protocol]
          elementType:
            map:
              fields:
              - {name: port, type: {scalar: numeric}, default: http}
`), &s); err != nil {
		panic(err)
	}
	fmt.Println(schema.Check(&s))
	// Output:
	// 2 problems in the schema:
	//   type "service", at .ports: key "protocol" is not a field of the list's items
	//   type "service", at .ports[*].port: the default has the wrong type: want numeric, got the string "http"
}

func TestProblemsHaveABudget(t *testing.T) {
	missing := "missing"
	fields := make([]schema.StructField, 5000)
	for i := range fields {
		fields[i] = schema.StructField{Name: strconv.Itoa(i), Type: schema.TypeRef{NamedType: &missing}}
	}
	long := schema.TypeDef{Name: strings.Repeat("k", 60_000), Atom: schema.Atom{Map: &schema.Map{Fields: fields}}}
	text := schema.Check(&schema.Schema{Types: []schema.TypeDef{long}}).Error()
	if len(text) > 2<<20 || !strings.HasSuffix(text, "there are more problems, which are not listed") {
		t.Errorf("the message has %d bytes, and ends in %q", len(text), text[len(text)-60:])
	}
}
