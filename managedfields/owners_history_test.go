package managedfields_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/cli/term"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
	"github.com/fieldmerge/fieldmerge/internal/manifest"
	"github.com/fieldmerge/fieldmerge/managedfields"
	"github.com/fieldmerge/fieldmerge/openapi"
)

// The random tests repeat themselves, unless -rapid.seed says otherwise.
func init() { _ = flag.Set("rapid.seed", "1") }

// things answers every kind with the schema that the scenarios use.
func things(t *testing.T) *openapi.Catalog {
	t.Helper()
	text, err := os.ReadFile("../testdata/scenario-schemas/thing.yaml")
	if err != nil {
		t.Fatal(err)
	}
	catalog, err := openapi.Load(text)
	if err == nil {
		catalog, err = catalog.WithType("thing")
	}
	if err != nil {
		t.Fatal(err)
	}
	return catalog
}

// aThing reads YAML, and adds an identity if it has none.
func aThing(t rapid.TB, text string) map[string]any {
	t.Helper()
	documents, err := manifest.Parse("test", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return identified(documents[0].Value.(map[string]any))
}

func identified(fields map[string]any) map[string]any {
	obj := map[string]any{"apiVersion": "example.test/v1", "kind": "Thing", "metadata": map[string]any{"name": "it"}}
	maps.Copy(obj, fields)
	return obj
}

// afterWrites plays steps such as "A apply {note: x}" on live, which may be
// nil. An update replaces the top-level fields that it names.
func afterWrites(t *testing.T, catalog *openapi.Catalog, live map[string]any, steps ...string) map[string]any {
	t.Helper()
	for _, step := range steps {
		words := strings.SplitN(step, " ", 3)
		live = afterWrite(t, catalog, live, words[0], words[1] == "apply", aThing(t, words[2]))
	}
	return live
}

func afterWrite(t rapid.TB, catalog *openapi.Catalog, live map[string]any, manager string, apply bool, obj map[string]any) map[string]any {
	t.Helper()
	server := managedfields.Server{Catalog: catalog}
	write := server.Apply
	if !apply {
		write = server.Update
		for name, v := range live {
			if _, replaced := obj[name]; !replaced {
				obj[name] = v
			}
		}
	}
	result, err := write(managedfields.Request{Live: live, Object: obj, Manager: manager, Force: apply})
	if err != nil {
		t.Fatal(err)
	}
	return result.Object
}

// randomFields draws from few values, so that managers meet.
func randomFields(t *rapid.T) map[string]any {
	word := func() any { return rapid.SampledFrom([]any{"p", "q"}).Draw(t, "word") }
	some := func(names ...string) map[string]any {
		fields := map[string]any{}
		for _, name := range names {
			if rapid.Bool().Draw(t, name) {
				fields[name] = word()
			}
		}
		return fields
	}
	items := func(extra []string, keys ...map[string]any) []any {
		var list []any
		for _, key := range rapid.Permutation(keys).Draw(t, "order")[:rapid.IntRange(1, len(keys)).Draw(t, "items")] {
			maps.Copy(key, some(extra...))
			list = append(list, key)
		}
		return list
	}
	fields := some("note")
	for _, field := range []struct {
		name string
		draw func() any
	}{
		{"labels", func() any { return some("a", "b.c") }},
		{"ref", func() any { return some("a", "b") }},
		{"opt", func() any { return some("a", "b") }},
		{"args", func() any { return []any{word(), word()} }},
		{"ids", func() any { return []any{word(), int64(1)} }},
		{"free", func() any { return map[string]any{"inner": some("a", "b")} }},
		{"ports", func() any {
			return items([]string{"name"}, map[string]any{"port": int64(53)}, map[string]any{"port": int64(53), "proto": "UDP"})
		}},
		{"routes", func() any {
			return items(nil, map[string]any{"host": "a"}, map[string]any{"host": "a", "zone": "z"}, map[string]any{"zone": "z"})
		}},
	} {
		if rapid.Bool().Draw(t, field.name) {
			fields[field.name] = field.draw()
		}
	}
	return identified(fields)
}

// randomHistory has the appliers A and B, and the updater U.
func randomHistory(t *rapid.T, catalog *openapi.Catalog) (live map[string]any) {
	for _, manager := range rapid.SliceOfN(rapid.SampledFrom([]string{"A", "B", "U"}), 1, 5).Draw(t, "managers") {
		live = afterWrite(t, catalog, live, manager, manager != "U", randomFields(t))
	}
	return live
}

// ownerLines describes the selected fields as "path: managers".
func ownerLines(obj map[string]any, catalog *openapi.Catalog, query managedfields.Query) []string {
	var lines []string
	for _, field := range managedfields.Owners(obj, catalog).Select(query) {
		line := fieldpath.FormatPath(field.Path())
		if field.Absent {
			line += " (absent)"
		}
		var managers []string
		for _, owner := range field.Owners {
			managers = append(managers, " "+owner.Manager)
		}
		slices.Sort(managers)
		lines = append(lines, line+":"+strings.Join(managers, ""))
	}
	return lines
}

// storedClaims lists who holds which path of the object, in no order.
func storedClaims(obj map[string]any, catalog *openapi.Catalog) map[string]bool {
	claims := map[string]bool{}
	for _, field := range managedfields.Owners(obj, catalog).Select(managedfields.Query{}) {
		for _, owner := range field.Owners {
			if !field.Absent {
				claims[fmt.Sprint(owner, " ", owner.Operation, " ", fieldpath.FormatPath(field.Path()))] = true
			}
		}
	}
	return claims
}

// valuesOf prints an object without its managedFields.
func valuesOf(obj map[string]any) string {
	obj = object.Clone(obj)
	object.Delete(obj, "metadata", "managedFields")
	return string(term.YAML(obj))
}

func patternsOf(t *testing.T, texts ...string) []managedfields.Pattern {
	t.Helper()
	patterns := make([]managedfields.Pattern, len(texts))
	for i, text := range texts {
		var err error
		if patterns[i], err = managedfields.ParsePattern(text); err != nil {
			t.Fatal(err)
		}
	}
	return patterns
}

func wantLines(t *testing.T, got []string, want ...string) {
	t.Helper()
	if g, w := strings.Join(got, "\n"), strings.Join(want, "\n"); g != w {
		t.Errorf("got:\n%s\nwant:\n%s", g, w)
	}
}
