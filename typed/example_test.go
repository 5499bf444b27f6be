package typed_test

import (
	"fmt"

	"github.com/fieldmerge/fieldmerge/typed"
	"github.com/fieldmerge/fieldmerge/value"
)

func Example() {
	parser, _ := typed.NewParser(`
types:
- name: hosts
  list: {elementRelationship: associative, keys: [name, zone], elementType: {namedType: host}}
- name: host
  map: {elementType: {scalar: string}}`)
	live, _ := parser.Type("hosts").FromYAML(`[{name: a, ip: 10.0.0.1}]`)
	config, _ := parser.Type("hosts").FromYAML(`[{name: a, zone: east}]`)

	merged, _ := live.Merge(config) // zone is an optional key, so these are two items
	text, _ := value.ToJSON(merged.AsValue())
	fmt.Println(string(text))
	// Output: [{"ip":"10.0.0.1","name":"a"},{"name":"a","zone":"east"}]
}

func ExampleTypedValue_Compare() {
	before, _ := typed.DeducedParseableType.FromYAML(`{spec: {replicas: 2, paused: true}}`)
	after, _ := typed.DeducedParseableType.FromYAML(`{spec: {replicas: 3}}`)
	comparison, _ := before.Compare(after)
	fmt.Print(comparison)
	// Output:
	// - Modified Fields:
	// .spec.replicas
	// - Removed Fields:
	// .spec.paused
}
