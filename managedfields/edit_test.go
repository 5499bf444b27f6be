package managedfields_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
	"github.com/fieldmerge/fieldmerge/managedfields"
)

func transferred(t rapid.TB, live map[string]any, options managedfields.TransferOptions) *managedfields.Edit {
	t.Helper()
	before := object.Clone(live)
	edit, err := managedfields.Transfer(live, options)
	if err != nil {
		t.Fatal(err)
	}
	if !cmp.Equal(before, live) || edit.Object != nil && valuesOf(edit.Object) != valuesOf(live) {
		t.Fatalf("the transfer changed its input, or a value")
	}
	return edit
}

func deletedPaths(edit *managedfields.Edit) (paths []string) {
	for _, difference := range edit.Deleted {
		paths = append(paths, fieldpath.FormatPath(difference.Path()))
	}
	return paths
}

func TestTransferFreesAFieldThatClientSideApplyHolds(t *testing.T) {
	catalog := things(t)
	live := afterWrites(t, catalog, nil, `csa update {data: {a: p, old: p}}`, `ssa apply {data: {a: p, old: p}}`, `ssa apply {data: {a: p}}`)
	wantLines(t, ownerLines(live, nil, managedfields.Query{Patterns: patternsOf(t, ".data.old")}), ".data.old: csa")

	edit := transferred(t, live, managedfields.TransferOptions{From: []string{"csa"}, To: "ssa", Catalog: catalog, Manifest: aThing(t, `{data: {a: p}}`)})
	wantLines(t, deletedPaths(edit), ".data.old")
	wantLines(t, ownerLines(afterWrites(t, catalog, edit.Object, `ssa apply {data: {a: p}}`), nil, managedfields.Query{}), ".data.a: ssa")

	if again := transferred(t, edit.Object, managedfields.TransferOptions{From: []string{"csa"}, To: "ssa"}); again.Object != nil {
		t.Error("a second transfer found something to do")
	}
}

func TestTransferNarrowsAndAdopts(t *testing.T) {
	catalog := things(t)
	live := afterWrites(t, catalog, nil, `A apply {env: [{name: e, value: p}], ref: {a: x}, note: x}`, `C apply {note: x}`)
	object.Set(live, map[string]any{"a": "x", "b": "x"}, "opt", "sub")
	object.Set(live, []any{map[string]any{"port": int64(1)}}, "ports")

	edit := transferred(t, live, managedfields.TransferOptions{From: []string{"A"}, To: "B", Patterns: patternsOf(t, ".env[0].value", ".note")})
	wantLines(t, ownerLines(edit.Object, nil, managedfields.Query{Managers: []string{"B"}}), `.env[name="e"].value: B`, ".note: B C")

	edit = transferred(t, live, managedfields.TransferOptions{Unowned: true, To: "C", Catalog: catalog, Manifest: aThing(t, `{note: other}`)})
	wantLines(t, ownerLines(edit.Object, nil, managedfields.Query{Managers: []string{"C"}}),
		".note: A C", ".opt.sub.a: C", ".opt.sub.b: C", `.ports[port=1,proto="TCP"]: C`, `.ports[port=1,proto="TCP"].port: C`)
	wantLines(t, deletedPaths(edit), ".opt", ".ports")
	wantLines(t, edit.Warnings, `the next apply must be forced: it conflicts with "A" on .note`)

	for want, options := range map[string]managedfields.TransferOptions{
		"part of .ref, which is owned as a whole": {From: []string{"A"}, To: "B", Patterns: patternsOf(t, ".ref.a")},
		"the list .ports needs the schema":        {Unowned: true, To: "B"},
		"printable":                               {From: []string{"A"}, To: "new\nline"},
		"no manager":                              {From: []string{"A"}},
		"nothing to transfer":                     {To: "B"},
	} {
		if _, err := managedfields.Transfer(live, options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestTransferKeepsToOneSubresourceAndMindsVersions(t *testing.T) {
	live := aThing(t, `
spec: {replicas: 1, a: x, b: x}
status: {ready: 1}
metadata:
  name: it
  managedFields:
  - {manager: B, operation: Apply, apiVersion: example.test/v1, fieldsType: FieldsV1, fieldsV1: {"f:spec": {"f:b": {}}}}
  - {manager: A, operation: Update, apiVersion: example.test/v1, subresource: scale, fieldsType: FieldsV1, fieldsV1: {"f:spec": {"f:replicas": {}}}}
  - {manager: A, operation: Update, apiVersion: example.test/v1, subresource: status, fieldsType: FieldsV1, fieldsV1: {"f:status": {"f:ready": {}}}}
  - {manager: A, operation: Update, apiVersion: example.test/v0, fieldsType: FieldsV1, fieldsV1: {"f:spec": {"f:a": {}, "f:renamed": {}}}}
`)
	ofB := func(options managedfields.TransferOptions) ([]string, []string) {
		options.From, options.To = []string{"A"}, "B"
		edit := transferred(t, live, options)
		return ownerLines(edit.Object, nil, managedfields.Query{Managers: []string{"B"}}), edit.Warnings
	}
	lines, warnings := ofB(managedfields.TransferOptions{})
	wantLines(t, lines, ".spec.a: B", ".spec.b: B")
	wantLines(t, warnings, `"A" keeps what it wrote through the subresource "scale"`, `"A" keeps what it wrote through the subresource "status"`,
		`"A" keeps .spec.renamed, a path of example.test/v0 that is not in the object at example.test/v1`)
	lines, _ = ofB(managedfields.TransferOptions{Patterns: patternsOf(t, ".spec.replicas")})
	wantLines(t, lines, ".spec.b: B", ".spec.replicas: B")
	lines, _ = ofB(managedfields.TransferOptions{Subresource: "status"})
	wantLines(t, lines, ".spec.b: B", ".status.ready: B")
}

func TestAManagerThatTakesEverythingCanDeleteEverything(t *testing.T) {
	catalog := things(t)
	rapid.Check(t, func(t *rapid.T) {
		live := randomHistory(t, catalog)
		forgotten, err := managedfields.Forget(live, managedfields.ForgetOptions{Managers: []string{"A"}})
		if err != nil {
			t.Fatal(err)
		}
		if forgotten.Object != nil {
			live = forgotten.Object
		}
		edit := transferred(t, live, managedfields.TransferOptions{From: []string{"B", "U", "before-first-apply"}, Unowned: true, To: "heir", Catalog: catalog})
		if edit.Object == nil {
			t.Skip("the object has no fields")
		}
		got := afterWrite(t, catalog, edit.Object, "heir", true, identified(map[string]any{"count": int64(1)}))
		if diff := cmp.Diff(valuesOf(identified(map[string]any{"count": int64(1)})), valuesOf(got)); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestForget(t *testing.T) {
	live := afterWrites(t, things(t), nil, `A apply {note: x, count: 1, ref: {a: x}}`, `B apply {note: x}`)
	forget := func(obj map[string]any, options managedfields.ForgetOptions) (edit *managedfields.Edit, unowned []string) {
		edit, err := managedfields.Forget(obj, options)
		if err != nil || valuesOf(edit.Object) != valuesOf(live) {
			t.Fatalf("Forget = %v, %v; want the same values", edit, err)
		}
		for _, path := range edit.Unowned {
			unowned = append(unowned, path.String())
		}
		return edit, unowned
	}
	edit, unowned := forget(live, managedfields.ForgetOptions{Managers: []string{"A"}, Patterns: patternsOf(t, ".note", ".count")})
	wantLines(t, unowned, ".count")
	wantLines(t, ownerLines(edit.Object, nil, managedfields.Query{}), ".count:", ".note: B", ".ref: A")
	wantLines(t, edit.Warnings)

	edit, unowned = forget(edit.Object, managedfields.ForgetOptions{Managers: []string{"A", "B"}})
	wantLines(t, unowned, ".note", ".ref")
	if !slices.ContainsFunc(edit.Warnings, func(w string) bool { return strings.Contains(w, "turns tracking off") }) {
		t.Errorf("the last entry went with the warnings %q", edit.Warnings)
	}

	if _, err := managedfields.Patch(live, edit.Object); err == nil {
		t.Error("got a patch without a guard")
	}
	object.Set(live, "7", "metadata", "resourceVersion")
	patch, err := managedfields.Patch(live, edit.Object)
	if want := `[{"op":"add","path":"/metadata/managedFields","value":[{}]},{"op":"replace","path":"/metadata/resourceVersion","value":"7"}]`; string(patch) != want {
		t.Errorf("Patch = %s, %v; want %s", patch, err, want)
	}
}

func TestABlankPatternIsRefused(t *testing.T) {
	for _, text := range []string{"", " "} {
		if _, err := managedfields.ParsePattern(text); err == nil || err.Error() != "the path is empty" {
			t.Errorf("ParsePattern(%q): got the error %v", text, err)
		}
	}
}

func TestErrorsOfEditsAreTyped(t *testing.T) {
	catalog := things(t)
	live := afterWrites(t, catalog, nil, "A apply {ref: {a: x}}")
	part := patternsOf(t, ".ref.a")

	_, transferErr := managedfields.Transfer(live, managedfields.TransferOptions{From: []string{"A"}, To: "B", Patterns: part, Catalog: catalog})
	_, forgetErr := managedfields.Forget(live, managedfields.ForgetOptions{Managers: []string{"A"}, Patterns: part, Catalog: catalog})
	for _, err := range []error{transferErr, forgetErr} {
		if field := (*managedfields.FieldError)(nil); !errors.As(err, &field) || field.Path.String() != ".ref.a" {
			t.Errorf("got %#v, want a FieldError at .ref.a", err)
		}
	}

	_, transferErr = managedfields.Transfer(live, managedfields.TransferOptions{From: []string{"A"}, InPlace: true, Patterns: part})
	_, forgetErr = managedfields.Forget(live, managedfields.ForgetOptions{})
	for _, err := range []error{transferErr, forgetErr} {
		if !errors.As(err, new(*managedfields.OptionsError)) {
			t.Errorf("got %#v, want an OptionsError", err)
		}
	}
}
