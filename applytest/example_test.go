package applytest_test

import (
	"fmt"
	"testing"

	"github.com/fieldmerge/fieldmerge/applytest"
)

func portsKeyedBy(keys string) applytest.Schema {
	return applytest.Schema{Text: `
types:
- name: service
  map:
    fields:
    - name: ports
      type: {list: {elementRelationship: associative, keys: ` + keys + `, elementType: {namedType: port}}}
- name: port
  map:
    fields:
    - {name: port, type: {scalar: numeric}}
    - {name: protocol, type: {scalar: string}}`}
}

var before, after = portsKeyedBy("[port]"), portsKeyedBy("[port, protocol]")

var optionalKey = applytest.Scenario{
	Name:   "a list gains an optional key, and the schema goes back",
	Schema: before,
	Steps: []applytest.Step{
		{Manager: "web", Apply: `ports: [{port: 53}]`},
		{ChangeSchema: &after},
		// An item without the new key keeps its path, and one with it is another item.
		{Manager: "dns", Apply: `ports: [{port: 53, protocol: UDP}]`, Expect: applytest.Expect{
			Object: `ports: [{port: 53}, {port: 53, protocol: UDP}]`,
		}},
		{Manager: "web", Apply: `ports: [{port: 53}]`, Expect: applytest.Expect{Unchanged: true}},
		// Under the old key the two are one, and no repair can tell whose it is.
		{ChangeSchema: &before},
		{Repair: true, Expect: applytest.Expect{Error: "duplicate-items"}},
	},
}

func TestOptionalKey(t *testing.T) { applytest.Run(t, optionalKey) }

// A list gains an optional key, two managers use it, and the schema goes back. In a test,
// give the scenario to Run, as TestOptionalKey does.
func Example() {
	fmt.Println(optionalKey.Check())
	// Output: <nil>
}

func ExampleScenario_Check() {
	fmt.Println(applytest.Scenario{Steps: []applytest.Step{
		{Manager: "alice", Apply: `size: 1`},
		{Manager: "bob", Apply: `color: red`, Expect: applytest.Expect{Object: `{color: red, size: 2}`}},
	}}.Check())
	// Output:
	// step 2 (apply by "bob"): wrong object (-expected +got):
	//   color: red
	// - size: 2
	// + size: 1
}

func ExampleScenario_server() {
	fmt.Println(applytest.Scenario{Server: true, Steps: []applytest.Step{
		{Manager: "gitops", Apply: `{apiVersion: v1, kind: ConfigMap, immutable: true, data: {mode: fast}}`},
		{Manager: "gitops", Apply: `{immutable: true, data: {mode: slow}}`},
	}}.Check())
	// Output:
	// step 2 (apply by "gitops"): it failed: refused .data: it is immutable
}

func TestFiles(t *testing.T) { applytest.RunFiles(t, "testdata/*-scenario.yaml") }
