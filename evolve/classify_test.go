package evolve_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fieldmerge/fieldmerge/evolve"
	"github.com/fieldmerge/fieldmerge/openapi"
)

func TestFindingsClassEachChange(t *testing.T) {
	byName := keyed("name", "name", "")
	inAtomic := func(list string) string {
		return `{type: object, x-kubernetes-map-type: atomic, properties: {l: ` + list + `}}`
	}
	for _, tc := range []struct {
		name          string
		before, after *openapi.Catalog
		want          []string
		// upgrade and downgrade are parts of the first finding's texts.
		upgrade, downgrade string
	}{
		{"optional key", mergeList("name", ""), mergeList("name, zone", mergeZone),
			[]string{"warning key-added-optional .spec.f"}, "safe", "only while no object uses the key"},
		{"optional key in a CRD", crd(byName), crd(keyed("name, zone", "name", zone)),
			[]string{"warning key-added-optional .spec.f", "unsafe key-refused .spec.f"}, "safe", "only while"},
		{"optional key in a new list", crd(""), crd(keyed("name", "", "")),
			[]string{"unsafe key-refused .spec.f"}, "servers refuse", "nothing"},
		{"nullable key", crd(""), crd(keyed("zone", "zone", "zone: {type: string, nullable: true}")),
			[]string{"unsafe key-refused .spec.f"}, "servers refuse", "nothing"},
		{"key that is no scalar", crd(""), crd(keyed("ref", "ref", "ref: "+atomic)),
			[]string{"unsafe key-refused .spec.f"}, "servers refuse", "nothing"},
		{"defaulted key", crd(byName), crd(keyed("name, zone", "name", eastZone)),
			[]string{"unsafe key-added-defaulted .spec.f"}, "all items change identity", "become duplicates"},
		{"required key", crd(byName), crd(keyed("name, zone", "name, zone", zone)),
			[]string{"unsafe key-added-required .spec.f"}, "every write to their object is refused", "orphaned"},
		{"promoted key", mergeList("name", mergeZone), mergeList("name, zone", mergeZone),
			[]string{"unsafe key-promoted .spec.f"}, "items that set the key change identity", "become duplicates"},
		{"removed key", crd(keyed("name, zone", "name, zone", zone)), crd(keyed("name", "name", zone)),
			[]string{"unsafe key-removed .spec.f"}, "become duplicates", "orphaned"},
		{"optional key rolled back", mergeList("name, zone", mergeZone), mergeList("name", ""),
			[]string{"unsafe key-removed .spec.f", "unsafe field-removed .spec.f[*].zone"}, "items that set the key", "safe"},
		{"another default", crd(keyed("name, zone", "name", eastZone)), crd(keyed("name, zone", "name", westZone)),
			[]string{"unsafe key-default-changed .spec.f"}, "names another item", "names another item"},
		{"default for an optional key", mergeList("name, zone", mergeZone), mergeList("name, zone", mergeEast),
			[]string{"unsafe key-default-changed .spec.f"}, "orphaned", "orphaned"},
		{"default for a required key", crd(keyed("name, zone", "name, zone", zone)), crd(keyed("name, zone", "name", eastZone)),
			[]string{"warning key-default-changed .spec.f"}, "safe", "is refused"},
		{"atomic list to keyed", crd(atomicList), crd(byName),
			[]string{"unsafe list-type-changed .spec.f"}, "guards and prunes nothing", "deletes their parts"},
		{"set to atomic list", crd(set), crd(plainList),
			[]string{"unsafe list-type-changed .spec.f"}, "deletes their parts", "guards and prunes nothing"},
		{"set to keyed", crd(set), crd(byName),
			[]string{"unsafe list-type-changed .spec.f", "unsafe field-type-changed .spec.f[*]"}, "no longer fit", "no longer fit"},
		{"set inside an atomic map", crd(inAtomic(plainList)), crd(inAtomic(set)),
			[]string{"warning list-type-changed .spec.f.l"}, "become duplicates", "safe"},
		{"atomic map to granular", crd(atomic), crd(granular),
			[]string{"unsafe map-type-changed .spec.f"}, "guards and prunes nothing", "deletes their parts"},
		{"granular map to atomic", crd(granular), crd(atomic),
			[]string{"unsafe map-type-changed .spec.f"}, "deletes their parts", "guards and prunes nothing"},
		{"string to list", crd(text), crd(plainList),
			[]string{"unsafe field-type-changed .spec.f"}, "has a string here", "has a list here"},
		{"wider type", crd(`{type: integer}`), crd(`{x-kubernetes-int-or-string: true}`),
			[]string{"warning field-type-changed .spec.f"}, "safe", "has a string"},
		{"type inside an atomic list", crd(plainList), crd(`{type: array, items: {type: integer}}`),
			[]string{"unsafe field-type-changed .spec.f[*]"}, "has a string here", "has a number here"},
		{"field declared in an open map", crd(open), crd(`{type: object, x-kubernetes-preserve-unknown-fields: true, properties: {a: {type: string}}}`),
			[]string{"warning field-type-changed .spec.f.a"}, "safe while no object has the field", "still fit"},
		{"open map closed", crd(open), crd(`{type: object}`),
			[]string{"unsafe field-removed .spec.f.*"}, "dropped", "do not come back"},
		{"removed field", crd(granular), crd(""),
			[]string{"unsafe field-removed .spec.f"}, "dropped", "do not come back"},
		{"removed version", crdOf("", version("v1", ""), version("v1beta1", "")), crd(""),
			[]string{"unsafe version-removed"}, "every apply fails", "does not come back"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			findings := must(evolve.Compare(tc.before, tc.after)).Findings()
			if wantFindings(t, "findings", findings, tc.want); t.Failed() {
				return
			}
			if f := findings[0]; !strings.Contains(f.Upgrade, tc.upgrade) || !strings.Contains(f.Downgrade, tc.downgrade) {
				t.Errorf("upgrade %q and downgrade %q should contain %q and %q", f.Upgrade, f.Downgrade, tc.upgrade, tc.downgrade)
			}
		})
	}
}

func TestHarmlessEditsHaveNoFindings(t *testing.T) {
	beta := version("v1beta1", "")
	for name, tc := range map[string][2]*openapi.Catalog{
		"keys reordered":       {crd(keyed("name, zone", "name", eastZone)), crd(keyed("zone, name", "name", eastZone))},
		"list type spelt out":  {crd(plainList), crd(`{type: array, x-kubernetes-list-type: atomic, items: {type: string}}`)},
		"map type spelt out":   {crd(granular), crd(strings.Replace(atomic, "atomic", "granular", 1))},
		"description":          {crd(text), crd(`{type: string, description: A name., maxLength: 5}`)},
		"integer to number":    {crd(`{type: integer}`), crd(`{type: number}`)},
		"default of a non-key": {crd(keyed("name", "name", eastZone)), crd(keyed("name", "name", westZone))},
		"new field":            {crd(""), crd(keyed("name", "name", ""))},
		"first fields":         {crd(`{type: object}`), crd(granular)},
		"new version":          {crd(""), crdOf("", version("v1", ""), beta)},
		"version not served":   {crdOf("", version("v1", ""), beta), crdOf("", version("v1", ""), strings.Replace(beta, "served: true", "served: false", 1))},
		"atomic inside atomic": {crd(`{type: array, items: ` + granular + `}`), crd(`{type: array, items: ` + atomic + `}`)},
		"default as a float":   {mergeList("n1", `{name: n1, type: {scalar: numeric}, default: 1}`), mergeList("n1", `{name: n1, type: {scalar: numeric}, default: 1.0}`)},
		"type given a name": {
			mergeTypes(`- {name: root, map: {fields: [{name: f, type: {scalar: string}}]}}`),
			mergeTypes("- {name: root, map: {fields: [{name: f, type: {namedType: text}}]}}\n- {name: text, scalar: string}"),
		},
		"all built-in kinds": {openapi.Builtin(), openapi.Builtin()},
	} {
		t.Run(name, func(t *testing.T) {
			wantFindings(t, "findings", must(evolve.Compare(tc[0], tc[1])).Findings(), nil)
		})
	}
}

func TestASharedTypeIsReportedAtEachPlaceAndARecursiveOneOnce(t *testing.T) {
	tree := func(keys string) *openapi.Catalog {
		return mergeTypes(`- {name: root, map: {fields: [{name: left, type: {namedType: node}}, {name: right, type: {namedType: node}}]}}
- name: node
  map:
    fields:
    - {name: name, type: {scalar: string}}
    - {name: zone, type: {scalar: string}}
    - {name: children, type: {list: {elementRelationship: associative, keys: [` + keys + `], elementType: {namedType: node}}}}`)
	}
	wantFindings(t, "findings", must(evolve.Compare(tree("name"), tree("name, zone"))).Findings(),
		[]string{"unsafe key-promoted .left.children", "unsafe key-promoted .right.children"})
}

func TestARootThatContainsItselfIsReportedOnce(t *testing.T) {
	chain := func(scalar string) *openapi.Catalog {
		return mergeTypes(`- {name: root, map: {fields: [{name: next, type: {namedType: root}}, {name: id, type: {scalar: ` + scalar + `}}]}}`)
	}
	wantFindings(t, "findings", must(evolve.Compare(chain("string"), chain("numeric"))).Findings(), []string{"unsafe field-type-changed .id"})
}

func TestTypesWithExponentiallyManyPlacesEnd(t *testing.T) {
	ladder := func(scalar string) *openapi.Catalog {
		types := "- {name: root, map: {fields: [{name: f, type: {namedType: t0}}]}}\n"
		for i := range 80 {
			types += fmt.Sprintf("- {name: t%d, map: {fields: [{name: a, type: {namedType: t%d}}, {name: b, type: {namedType: t%[2]d}}, {name: up, type: {namedType: t0}}]}}\n", i, i+1)
		}
		return mergeTypes(types + "- {name: t80, scalar: " + scalar + "}")
	}
	findings := must(evolve.Compare(ladder("string"), ladder("numeric"))).Findings()
	if len(findings) != 32 || findings[0].Path != ".f"+strings.Repeat(".a", 80) {
		t.Errorf("got %d findings, want 32 that begin at the bottom left: %.200v", len(findings), findings)
	}
}

func TestCompareRefusesUnrelatedSchemas(t *testing.T) {
	unchosen := must(openapi.Load([]byte(`types: [{name: a, scalar: string}]`)))
	for want, tc := range map[string][2]*openapi.Catalog{
		"no kind in common":           {crd(""), openapi.Builtin()},
		"with another merge schema":   {crd(""), mergeList("name", "")},
		"no type of the merge schema": {unchosen, unchosen},
		"the old has none":            {nil, nil},
	} {
		if _, err := evolve.Compare(tc[0], tc[1]); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Compare = %v, want an error with %q", err, want)
		}
	}
}
