package evolve_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/fieldmerge/fieldmerge/evolve"
	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/managedfields"
	"github.com/fieldmerge/fieldmerge/openapi"
)

// widget returns an object at v1 with a value in .spec.f. An entry is a manager,
// perhaps with @version, and then its paths below .spec.f, where "." is that
// field itself. Managers whose names begin with u are updaters.
func widget(f string, entries ...string) map[string]any {
	var parsed []managedfields.Entry
	for _, line := range entries {
		words := strings.Fields(line)
		manager, version, _ := strings.Cut(words[0], "@")
		if version == "" {
			version = "v1"
		}
		entry := managedfields.Entry{Manager: manager, Operation: managedfields.OperationApply, APIVersion: "example.com/" + version, Fields: fieldpath.NewSet()}
		if manager[0] == 'u' {
			entry.Operation = managedfields.OperationUpdate
		}
		for _, path := range words[1:] {
			entry.Fields.Insert(must(fieldpath.ParsePath(".spec.f" + strings.TrimSuffix(path, "."))))
		}
		parsed = append(parsed, entry)
	}
	spec := "{note: n1}"
	if f != "" {
		spec = "{note: n1, f: " + f + "}"
	}
	return must(managedfields.WithEntries(parse(`{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, spec: `+spec+`}`), parsed))
}

// item returns the paths of a list item and of some fields in it.
func item(key string, fields ...string) string {
	paths := " [" + key + "]"
	for _, field := range fields {
		paths += fmt.Sprintf(" [%s].%s", key, field)
	}
	return paths
}

type objectCase struct {
	name          string
	before, after *openapi.Catalog
	value         string
	entries       []string
	findings      []string
	// repaired holds the entries afterwards, and is nil if they stay.
	repaired []string
	refused  bool
}

func (tc objectCase) run(t *testing.T) {
	change, object := must(evolve.Compare(tc.before, tc.after)), widget(tc.value, tc.entries...)
	wantFindings(t, "findings", must(change.Check(object)), tc.findings)
	repair := must(change.Repair(object))
	if refused := slices.ContainsFunc(repair.Remaining, isUnsafe); refused != tc.refused {
		t.Errorf("refused = %v, want %v: %v", refused, tc.refused, repair.Remaining)
	}
	var want map[string]any
	if tc.repaired != nil {
		want = widget(tc.value, tc.repaired...)
		if again := must(change.Repair(want)); again.Object != nil {
			t.Errorf("a second repair mends %v", again.Mended)
		}
	}
	if diff := cmp.Diff(want, repair.Object); diff != "" {
		t.Errorf("repaired object (-want +got):\n%s", diff)
	}
}

type lines = []string

func TestKeyChangesOnObjects(t *testing.T) {
	byName, byBoth := crd(keyed("name", "name", zone)), crd(keyed("name, zone", "name, zone", zone))
	noZone, defaulted := crd(keyed("name", "name", "")), crd(keyed("name, zone", "name", eastZone))
	const e, east, west = "name=e", "name=e,zone=east", "name=e,zone=west"
	for _, tc := range []objectCase{
		{name: "promoted key", before: byName, after: byBoth, value: `[{name: e, zone: east, value: p}]`,
			entries: lines{"a" + item(e, "name", "zone"), "b" + item(e, "name"), "u [name=e].value"},
			findings: lines{
				`unsafe orphaned-path .spec.f[name="e"] a`, `unsafe orphaned-path .spec.f[name="e"] b`,
				`warning manifest-must-change .spec.f[name="e"] b`, `unsafe orphaned-path .spec.f[name="e"] u`,
			},
			repaired: lines{"a" + item(east, "name", "zone"), "b" + item(east, "name"), "u [" + east + "].value"}},
		{name: "promoted key that the item's creator does not own", before: byName, after: byBoth, value: `[{name: e, zone: east}]`,
			entries: lines{"a" + item(e, "name", "zone"), "u" + item(e, "name")},
			findings: lines{
				`unsafe orphaned-path .spec.f[name="e"] a`, `unsafe orphaned-path .spec.f[name="e"] u`, `warning key-unowned .spec.f[name="e"] u`,
			},
			repaired: lines{"a" + item(east, "name", "zone"), "u" + item(east, "name")}},
		{name: "defaulted key, saved before the upgrade", before: noZone, after: defaulted, value: `[{name: e}]`,
			entries: lines{"a" + item(e, "name")}, findings: lines{`unsafe orphaned-path .spec.f[name="e"] a`},
			repaired: lines{"a" + item(east, "name")}},
		{name: "defaulted key, with an item added since", before: noZone, after: defaulted, value: `[{name: e, zone: east}, {name: e, zone: west}]`,
			entries: lines{"a" + item(e, "name"), "b" + item(west, "name", "zone")},
			findings: lines{
				`unsafe orphaned-path .spec.f[name="e"] a`,
				`unsafe blocks-downgrade .spec.f[name="e",zone="west"] b`, `warning blocks-downgrade .spec.f[name="e",zone="west"].zone b`,
				`unsafe blocks-downgrade .spec.f[name="e"] a`, `unsafe blocks-downgrade .spec.f[name="e"] b`,
			},
			repaired: lines{"a" + item(east, "name"), "b" + item(west, "name", "zone")}},
		{name: "a path that may mean two items", before: byName, after: byBoth, value: `[{name: e, zone: east}, {name: e, zone: west}]`,
			entries: lines{"a" + item(e, "name")}, refused: true,
			findings: lines{`unsafe ambiguous-ownership .spec.f[name="e"] a`, `unsafe blocks-downgrade .spec.f[name="e"] a`}},
		{name: "items collapse", before: byBoth, after: byName, value: `[{name: e, zone: east}, {name: e, zone: west}]`,
			entries: lines{"a" + item(east, "name", "zone"), "b" + item(west, "name", "zone")}, refused: true,
			findings: lines{
				`unsafe orphaned-path .spec.f[name="e",zone="east"] a`, `unsafe orphaned-path .spec.f[name="e",zone="west"] b`,
				`unsafe duplicate-items .spec.f[name="e"] a`, `unsafe duplicate-items .spec.f[name="e"] b`,
			}},
		{name: "key and field removed, saved after the server pruned it", before: defaulted, after: noZone, value: `[{name: e}]`,
			entries: lines{"a" + item(west, "name", "zone")},
			findings: lines{
				`unsafe orphaned-path .spec.f[name="e",zone="west"] a`, `unsafe orphaned-path .spec.f[name="e",zone="west"].zone a`,
				`warning manifest-must-change .spec.f[name="e",zone="west"].zone a`,
			},
			repaired: lines{"a" + item(e, "name")}},
		{name: "another default, which the server has stored", before: defaulted, after: crd(keyed("name, zone", "name", westZone)), value: `[{name: e, zone: east}]`,
			entries: lines{"a" + item(east, "name")}, findings: lines{`warning manifest-must-change .spec.f[name="e",zone="east"] a`}},
		{name: "path of an item that is gone", before: byName, after: byBoth, value: `[]`,
			entries: lines{"a" + item(e, "name")}, findings: lines{`warning not-checked .spec.f[name="e"] a`}},
		{name: "path of an item that is gone, optional key", before: mergeList("name", ""), after: mergeList("name, zone", mergeZone), value: `[]`,
			entries: lines{"a" + item(e, "name")}},
		{name: "item lacks a required key", before: byName, after: byBoth, value: `[{name: e}]`,
			entries: lines{"a" + item(e, "name")}, findings: lines{`unsafe does-not-fit .spec.f[name="e"] a`}, refused: true},
		{name: "optional key unused", before: mergeList("name", ""), after: mergeList("name, zone", mergeZone), value: `[{name: e}]`,
			entries: lines{"a" + item(e, "name")}},
		{name: "optional key unused, among old duplicates", before: mergeList("name", ""), after: mergeList("name, zone", mergeZone), value: `[{name: e}, {name: e}]`,
			entries: lines{"u" + item(e)}},
		{name: "optional key in use", before: mergeList("name", ""), after: mergeList("name, zone", mergeZone), value: `[{name: e}, {name: e, zone: east}]`,
			entries: lines{"a" + item(e, "name"), "b" + item(east, "name", "zone")},
			findings: lines{
				`unsafe blocks-downgrade .spec.f[name="e",zone="east"] b`, `warning blocks-downgrade .spec.f[name="e",zone="east"].zone b`,
				`unsafe blocks-downgrade .spec.f[name="e"] a`, `unsafe blocks-downgrade .spec.f[name="e"] b`,
			}},
	} {
		t.Run(tc.name, tc.run)
	}
}

func TestAtomicityChangesOnObjects(t *testing.T) {
	const both = `{a: p, b: q}`
	byName := crd(keyed("name", "name", ""))
	for _, tc := range []objectCase{
		{name: "to granular", before: crd(atomic), after: crd(granular), value: both, entries: lines{"a .", "u ."},
			findings: lines{"unsafe inside-unowned .spec.f a", "unsafe inside-unowned .spec.f u"},
			repaired: lines{"a .a .b", "u . .a .b"}},
		{name: "to granular, with a field taken since", before: crd(atomic), after: crd(granular), value: both, entries: lines{"a .", "b .b"},
			findings: lines{"unsafe inside-unowned .spec.f a", "unsafe blocks-downgrade .spec.f a", "unsafe blocks-downgrade .spec.f b"},
			repaired: lines{"a .a", "b .b"}},
		{name: "to a keyed list, with an item added since", before: crd(atomicList), after: byName, value: `[{name: e, value: p}, {name: g}]`,
			entries:  lines{"a .", "b" + item("name=g", "name")},
			findings: lines{"unsafe inside-unowned .spec.f a", "unsafe blocks-downgrade .spec.f a", "unsafe blocks-downgrade .spec.f b"},
			repaired: lines{"a" + item("name=e", "name", "value"), "b" + item("name=g", "name")}},
		{name: "to a set with duplicates", before: crd(plainList), after: crd(set), value: `[p, p]`, entries: lines{"a ."}, refused: true,
			findings: lines{"unsafe inside-unowned .spec.f a", `unsafe duplicate-items .spec.f[="p"] a`}},
		{name: "to atomic, one owner", before: crd(granular), after: crd(atomic), value: both, entries: lines{"a .a .b"}},
		{name: "to atomic, owners of parts", before: crd(granular), after: crd(atomic), value: both, entries: lines{"a .a", "b .b"}, refused: true,
			findings: lines{"unsafe atomic-shared .spec.f a", "unsafe atomic-shared .spec.f b"}},
		{name: "to atomic, owners of everything", before: crd(granular), after: crd(atomic), value: both, entries: lines{"a .a .b", "b .a .b"},
			findings: lines{"warning atomic-shared .spec.f a", "warning atomic-shared .spec.f b"}},
		{name: "to an atomic map that the server does not collapse", before: crd(open), value: both, entries: lines{"a .a .b"},
			after:    crd(`{type: object, x-kubernetes-map-type: atomic, x-kubernetes-preserve-unknown-fields: true}`),
			findings: lines{"unsafe orphaned-path .spec.f a"}, repaired: lines{"a ."}},
	} {
		t.Run(tc.name, tc.run)
	}
}

func TestFieldAndVersionChangesOnObjects(t *testing.T) {
	const webhook, both = "conversion: {strategy: Webhook},", `{a: p, b: q}`
	v1, beta := version("v1", granular), version("v1beta1", granular)
	renamed := version("v1beta1", `{type: object, properties: {alpha: {type: string}}}`)
	for _, tc := range []objectCase{
		{name: "another type", before: crd(text), after: crd(plainList), value: "p", entries: lines{"a ."},
			findings: lines{"unsafe does-not-fit .spec.f a"}, refused: true},
		{name: "another type inside an atomic list", before: crd(plainList), after: crd(`{type: array, items: {type: integer}}`), value: "[p]",
			entries: lines{"a ."}, findings: lines{"unsafe does-not-fit .spec.f[0] a"}, refused: true},
		{name: "wider type in use", before: crd(`{type: integer}`), after: crd(`{x-kubernetes-int-or-string: true}`), value: "p",
			entries: lines{"a ."}, findings: lines{"unsafe blocks-downgrade .spec.f a"}},
		{name: "new field in use", before: crd(""), after: crd(text), value: "p", entries: lines{"a ."},
			findings: lines{"warning blocks-downgrade .spec.f a"}},
		{name: "field newer than both schemas", before: crd(""), after: crd(""), value: "p", entries: lines{"a ."}},
		{name: "removed field", before: crd(granular), after: crd(`{type: object, properties: {a: {type: string}}}`), value: both, entries: lines{"a .a .b"},
			findings: lines{"unsafe does-not-fit .spec.f.b a", "unsafe orphaned-path .spec.f.b a", "warning manifest-must-change .spec.f.b a"},
			repaired: lines{"a .a"}},
		{name: "removed field that nothing prunes", before: mergeList("name", mergeZone), after: mergeList("name", ""), value: `[{name: e, zone: east}]`,
			findings: lines{`unsafe does-not-fit .spec.f[name="e"].zone`}, refused: true},
		{name: "removed version", before: crdOf("", v1, beta), after: crdOf("", v1), value: both, entries: lines{"a@v1beta1 .a", "u .a", "u@v1beta1 .b"},
			findings: lines{"unsafe entry-at-removed-version a", "warning manifest-must-change a", "unsafe entry-at-removed-version u"},
			repaired: lines{"a .a", "u .a .b"}},
		{name: "version removed long ago", before: crdOf("", v1), after: crdOf("", v1), value: both, entries: lines{"u@v1alpha1 .a"},
			findings: lines{"unsafe entry-at-removed-version u"}, repaired: lines{"u .a"}},
		{name: "removed version in which the map was atomic", before: crdOf("", v1, version("v1beta1", atomic)), after: crdOf("", v1), value: both,
			entries: lines{"u@v1beta1 ."}, findings: lines{"unsafe entry-at-removed-version u", "unsafe inside-unowned .spec.f u"}, repaired: lines{"u . .a .b"}},
		{name: "removed version behind a webhook, same paths", before: crdOf(webhook, v1, beta), after: crdOf("", v1), value: both,
			entries: lines{"u@v1beta1 .a"}, findings: lines{"unsafe entry-at-removed-version u"}, repaired: lines{"u .a"}},
		{name: "removed version behind a webhook, other paths", before: crdOf(webhook, v1, renamed), after: crdOf("", v1), value: both, refused: true,
			entries: lines{"u@v1beta1 .alpha"}, findings: lines{"unsafe entry-at-removed-version u", "unsafe ambiguous-ownership .spec.f.alpha u"}},
		{name: "unchanged version behind a webhook", before: crdOf(webhook, v1, renamed), after: crdOf(webhook, v1, renamed), value: both,
			entries: lines{"u@v1beta1 .alpha"}},
		{name: "new version in use", before: crdOf("", v1), after: crdOf("", v1, beta), value: both, entries: lines{"u@v1beta1 .a"},
			findings: lines{"unsafe blocks-downgrade u"}},
	} {
		t.Run(tc.name, tc.run)
	}
}

func TestADamagedEntryStopsTheRepairButNotTheCheck(t *testing.T) {
	change := must(evolve.Compare(crd(atomic), crd(granular)))
	object := widget(`{a: p}`, "a .")
	metadata := object["metadata"].(map[string]any)
	metadata["managedFields"] = append(metadata["managedFields"].([]any), map[string]any{"manager": "broken"})
	wantFindings(t, "findings", must(change.Check(object)), lines{"unsafe not-checked broken", "unsafe inside-unowned .spec.f a"})
	if repair := must(change.Repair(object)); repair.Object != nil {
		t.Error("the repair would drop the damaged entry")
	}
}

func TestOtherKindsAreLeftOut(t *testing.T) {
	change := must(evolve.Compare(crd(atomic), crd(granular)))
	object := widget(`{a: p}`, "a .")
	object["kind"] = "Gadget"
	if change.Covers(object) || must(change.Check(object)) != nil || must(change.Repair(object)).Object != nil {
		t.Error("a Gadget was taken for a Widget")
	}
}

func TestAnObjectThatValidationShutsOut(t *testing.T) {
	const fields = "properties: {a: {type: string}, b: {type: string}}"
	for _, c := range []struct{ old, new, value, want string }{
		{"{type: string, enum: [p, q]}", "{type: string, enum: [p]}", "q", "[unsafe invalid-value .spec.f m]"},
		{"{type: string, enum: [p, q]}", "{type: string, enum: [p]}", "p", "[]"},
		{"{type: string, enum: [p]}", "{type: string, enum: [p, q]}", "q", "[warning blocks-downgrade .spec.f m]"},
		{"{type: object, " + fields + "}", "{type: object, required: [b], " + fields + "}", "{a: p}", "[unsafe invalid-value .spec.f.b ]"},
	} {
		change, obj := must(evolve.Compare(crd(c.old), crd(c.new))), widget(c.value, "m .")
		got := []string{}
		for _, f := range must(change.Check(obj)) {
			got = append(got, fmt.Sprint(f.Severity, " ", f.Rule, " ", f.Path, " ", f.Manager))
		}
		if fmt.Sprint(got) != c.want {
			t.Errorf("%s under %s: got %s, want %s", c.value, c.new, got, c.want)
		}
	}
}
