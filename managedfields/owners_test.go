package managedfields_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
	"github.com/fieldmerge/fieldmerge/managedfields"
	"github.com/fieldmerge/fieldmerge/openapi"
)

func TestOwnersPlacesKeysWithAndWithoutASchema(t *testing.T) {
	catalog := things(t)
	live := afterWrites(t, catalog, nil,
		`A apply {routes: [{host: a, zone: z}], ports: [{port: 53}], ids: [1000000]}`,
		`B apply {routes: [{host: a, weight: 1}], ref: {a: x}}`,
		`U update {env: [{name: e, value: p}, {name: e, value: q}]}`)
	for _, known := range []*openapi.Catalog{catalog, nil} {
		lines := ownerLines(live, known, managedfields.Query{})
		wantLines(t, strings.Split(strings.ReplaceAll(strings.Join(lines, "\n"), "1e+06", "1000000"), "\n"),
			`.env: U`, `.env[name="e"]: U`, `.env[name="e"]: U`,
			`.ids[=1000000]: A`,
			`.ports[port=53,proto="TCP"]: A`, `.ports[port=53,proto="TCP"].port: A`,
			`.ref: B`,
			`.routes[host="a",zone="z"]: A`, `.routes[host="a",zone="z"].host: A`, `.routes[host="a",zone="z"].zone: A`,
			`.routes[host="a"]: B`, `.routes[host="a"].host: B`, `.routes[host="a"].weight: B`)
	}
}

func TestOwnersTellsAnEmptyMapFromAnAtomicOneBySchema(t *testing.T) {
	catalog := things(t)
	live := afterWrites(t, catalog, nil, `A apply {opt: {}}`)
	object.Set(live, "defaulted", "opt", "a")
	wantLines(t, ownerLines(live, catalog, managedfields.Query{}), ".opt: A", ".opt.a:")
	wantLines(t, ownerLines(live, nil, managedfields.Query{}), ".opt: A")
}

func TestTheOwnerOfAPartOfAnAtomicValueOwnsTheWhole(t *testing.T) {
	live := afterWrites(t, openapi.Deduced(), nil, `A apply {ref: {a: x}}`, `B apply {ref: {b: x}}`)
	wantLines(t, ownerLines(live, things(t), managedfields.Query{}), ".ref: A B")
}

func TestOwnersNeedsNoSchemaToPlaceEveryClaim(t *testing.T) {
	catalog := things(t)
	rapid.Check(t, func(t *rapid.T) {
		live := randomHistory(t, catalog)
		if diff := cmp.Diff(storedClaims(live, catalog), storedClaims(live, nil)); diff != "" {
			t.Fatalf("-schema +none:\n%s", diff)
		}
		ownership, count := managedfields.Owners(live, nil), 0
		for _, entry := range ownership.Entries {
			count += entry.Fields.Size()
		}
		if len(ownership.Unmatched) == 0 && count != len(storedClaims(live, nil)) {
			t.Fatalf("the entries hold %d paths, and %d were placed", count, len(storedClaims(live, nil)))
		}
	})
}

func TestSelect(t *testing.T) {
	catalog := things(t)
	live := afterWrites(t, catalog, nil,
		`A apply {labels: {app.example/name: x, .hidden: x, gone: x}, ref: {a: x}, env: [{name: e, value: p}], note: n1}`,
		`B apply {env: [{name: f, value: q}], note: n1}`)
	object.Set(live, int64(1), "count")
	object.Delete(live, "labels", "gone")
	for _, test := range []struct {
		name  string
		query managedfields.Query
		want  []string
	}{
		{"dots as a conflict prints them", managedfields.Query{Patterns: patternsOf(t, ".labels.app.example/name", ".labels..hidden")},
			[]string{`.labels.".hidden": A`, `.labels."app.example/name": A`}},
		{"half a name", managedfields.Query{Patterns: patternsOf(t, ".labels.app")}, nil},
		{"any item", managedfields.Query{Patterns: patternsOf(t, ".env[*].value")}, []string{`.env[name="e"].value: A`, `.env[name="f"].value: B`}},
		{"an index", managedfields.Query{Patterns: patternsOf(t, ".env[1].name")}, []string{`.env[name="f"].name: B`}},
		{"inside an atomic value", managedfields.Query{Patterns: patternsOf(t, ".ref.a")}, []string{".ref.a: A"}},
		{"owned but not stored", managedfields.Query{Patterns: patternsOf(t, ".labels.gone")}, []string{".labels.gone (absent): A"}},
		{"unowned", managedfields.Query{Unowned: true}, []string{".count:"}},
		{"a manager", managedfields.Query{Managers: []string{"B"}, Patterns: patternsOf(t, ".note", ".ref")}, []string{".note: A B"}},
	} {
		t.Run(test.name, func(t *testing.T) { wantLines(t, ownerLines(live, catalog, test.query), test.want...) })
	}
	if _, err := managedfields.ParsePattern(".env[name="); err == nil {
		t.Error("an unclosed bracket was accepted")
	}
	ownership := managedfields.Owners(live, nil)
	if field := ownership.Find(fieldpath.MakePathOrDie("env", fieldpath.KeyByFields("name", "f"), "value")); field == nil || field.Value != "q" {
		t.Errorf("Find = %v, want the value q", field)
	}
	if field := ownership.Find(fieldpath.MakePathOrDie("note", "below")); field != nil {
		t.Errorf("Find below a scalar = %v", field)
	}
}

func TestUsage(t *testing.T) {
	live := afterWrites(t, things(t), nil, `A apply {note: x, ref: {a: x, b: x}}`, `B apply {note: x}`, `A update {count: 1}`)
	got := map[string][3]int{}
	for _, usage := range managedfields.Owners(live, nil).Usage() {
		got[usage.Manager] = [3]int{len(usage.Entries), usage.Sole, usage.Shared}
	}
	if diff := cmp.Diff(map[string][3]int{"A": {2, 2, 1}, "B": {1, 0, 1}}, got); diff != "" {
		t.Error(diff)
	}
}

func TestEachFindingHasACureThatWorks(t *testing.T) {
	entry := func(manager, operation, apiVersion, fields string) string {
		return `{manager: ` + manager + `, operation: ` + operation + `, apiVersion: ` + apiVersion + `, fieldsType: FieldsV1, fieldsV1: {"f:data": {` + fields + `}}}`
	}
	healthy := entry("gitops", "Apply", "v1", `"f:a": {}`)
	for name, test := range map[string]struct {
		entries []string
		want    string
	}{
		"healthy":                      {[]string{healthy, entry("editor", "Update", "v1", `"f:b": {}`)}, ""},
		"client-side apply alone":      {[]string{entry("kubectl-client-side-apply", "Update", "v1", `"f:a": {}`)}, ""},
		"client-side apply left over":  {[]string{entry("other", "Apply", "v1", `"f:b": {}`), healthy, entry("kubectl-client-side-apply", "Update", "v1", `"f:a": {}`)}, "leftover-manager"},
		"a path that matches nothing":  {[]string{entry("gitops", "Apply", "v1", `"f:a": {}, "f:x.y": {}`)}, "unmatched-path"},
		"an applier's removed version": {[]string{entry("gitops", "Apply", "v1beta1", `"f:a": {}`)}, "removed-version"},
		"an updater's removed version": {[]string{healthy, entry("editor", "Update", "v1beta1", `"f:old": {}`)}, "removed-version"},
		"a damaged entry":              {[]string{entry("editor", "Patch", "v1", ``), healthy}, "damaged-entry"},
	} {
		t.Run(name, func(t *testing.T) {
			live := aThing(t, `{apiVersion: v1, kind: ConfigMap, data: {a: x, b: x}, metadata: {name: it, managedFields: [`+strings.Join(test.entries, ", ")+`]}}`)
			findings := managedfields.Owners(live, openapi.Builtin()).Audit()
			if test.want == "" && len(findings) == 0 {
				return
			}
			if len(findings) != 1 || string(findings[0].Rule) != test.want {
				t.Fatalf("findings = %+v, want %q", findings, test.want)
			}
			var edit *managedfields.Edit
			var err error
			if cure := findings[0].Transfer; cure != nil {
				edit, err = managedfields.Transfer(live, *cure)
			} else {
				edit, err = managedfields.Forget(live, *findings[0].Forget)
			}
			if err != nil {
				t.Fatal(err)
			}
			if left := managedfields.Owners(edit.Object, openapi.Builtin()).Audit(); len(left) > 0 {
				t.Errorf("after the cure: %+v", left)
			}
			wantLines(t, ownerLines(edit.Object, nil, managedfields.Query{Patterns: patternsOf(t, ".data.a")}), ".data.a: gitops")
		})
	}
}
