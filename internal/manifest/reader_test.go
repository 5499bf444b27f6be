package manifest

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/parallel"
)

const (
	yamlA = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: a\nnote: |\n  größe\n  ---\n"
	yamlB = "apiVersion: v1\nkind: Pod\nmetadata: {name: b}\n"
	jsonA = `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}, "note": "größe\n---\n"}`
	jsonB = `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "b"}}`
	clean = yamlA + "---\n" + yamlB
)

func utf16(order unicode.Endianness, text string) string {
	encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	if err != nil {
		panic(err)
	}
	return encoded
}

func item(text string) string {
	return "- " + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n  ") + "\n"
}

// forms all hold the objects of clean.
var forms = map[string]string{
	"UTF-8 mark":        "\ufeff" + clean,
	"marks after cat":   "\ufeff" + yamlA + "\ufeff---\n\ufeff" + yamlB,
	"PowerShell":        utf16(unicode.LittleEndian, strings.ReplaceAll(clean, "\n", "\r\n")),
	"UTF-16 big-endian": utf16(unicode.BigEndian, jsonA+jsonB),
	"CRLF":              strings.ReplaceAll(clean, "\n", "\r\n"),
	"CR":                strings.ReplaceAll(clean, "\n", "\r"),
	"no last newline":   strings.TrimSuffix(clean, "\n"),
	"empty documents":   "\n---\n---\n" + yamlA + "---\n\n---\nnull\n---\n" + yamlB + "---",
	"Helm":              "---\n# Source: a.yaml\n---\n# Source: b.yaml\n" + clean + "---\n# nothing\n",
	"marker comments":   "--- # a\n" + yamlA + "---\t# b\n" + yamlB,
	"directives":        "%YAML 1.1\n---\n" + yamlA + "...\n%YAML 1.1\n---\n" + yamlB + "...\n",
	"merge keys":        "kind: List\nitems:\n- <<: &pod {apiVersion: v1, kind: Pod}\n  metadata: {name: a}\n  note: \"größe\\n---\\n\"\n- <<: *pod\n  metadata: {name: b}\n",
	"JSON Lines":        jsonA + "\r\n" + jsonB + "\r\n",
	"concatenated JSON": jsonA + jsonB,
	"JSON with tabs":    strings.ReplaceAll(" "+jsonA+"\n\n"+jsonB, " ", "\n\t"),
	"JSON among YAML":   "# a\n---\n" + jsonA + "\n--- " + jsonB + " # b\n",
	"JSON array":        "[" + jsonA + "," + jsonB + "]",
	"List":              "apiVersion: v1\nitems:\n" + item(yamlA) + item(yamlB) + "kind: List\n",
	"JSON List":         `{"kind": "List", "items": [` + jsonA + `, {"kind": "List", "items": [` + jsonB + `]}]}`,
	"empty Lists":       "kind: List\nitems: []\n---\nkind: PodList\nitems: null\n---\n" + clean,
	"typed list": "apiVersion: v1\nkind: PodList\nitems:\n" +
		strings.NewReplacer("apiVersion: v1\n  ", "", "kind: Pod\n  ", "").Replace(item(yamlA)+item(yamlB)),
}

func read(text string) ([]*Object, error) {
	return parallel.Collect((&Reader{Stdin: strings.NewReader(text)}).Objects("-"))
}

func mustRead(t *testing.T, text string) []*Object {
	t.Helper()
	objects, err := read(text)
	if err != nil {
		t.Fatal(err)
	}
	return objects
}

func TestFormsGiveTheSameObjects(t *testing.T) {
	want := []map[string]any{
		{"apiVersion": "v1", "kind": "Pod", "metadata": map[string]any{"name": "a"}, "note": "größe\n---\n"},
		{"apiVersion": "v1", "kind": "Pod", "metadata": map[string]any{"name": "b"}},
	}
	for name, text := range forms {
		t.Run(name, func(t *testing.T) {
			var got []map[string]any
			for _, o := range mustRead(t, text) {
				got = append(got, o.Content)
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestObjectFaults(t *testing.T) {
	const head = "apiVersion: v1\nkind: Pod\n"
	for _, c := range []struct{ text, want string }{
		{"", "stdin: the input is empty"},
		{"# nothing\n---\n", "stdin: the input is empty"},
		{yamlB + "---\napiVersion: v1\n", "stdin:5:1: the object has no kind"},
		{"apiVersion: v1\nKind: Pod\n", `stdin:2:1: the object has no kind, but it has "Kind"`},
		{"kind: Pod\n", "stdin:1:1: the object has no apiVersion"},
		{head + "metadata: {}\n", "stdin:3:1: the object has no metadata.name"},
		{head + "metadata:\n  name: a\n  namespace: no\n", "stdin:5:3: metadata.namespace must be a string, but YAML reads it as a boolean; quote it"},
		{head + "metadata:\n  name:a\n  namespace:testa\n", `stdin:4:3: a space is missing after "name:"`},
		{"No resources found\n", "stdin:1:1: expected a Kubernetes object, found text"},
		{"kind: List\nitems:\n- 1\n", "stdin:3:3: expected a Kubernetes object, found a number"},
		{"kind: List\nitems: {}\n", "stdin:1:1: the List has no list of items"},
		{"apiVersion: v1\nitems:\n" + item(yamlB), "stdin:1:1: the document has items but no kind; kubectl writes the kind last, so is the file truncated?"},
		{"kind: List\nitems:\n" + item(yamlB) + item(yamlB), "stdin:6:3: Pod b is given twice (first at stdin:3:3)"},
		{jsonB + "\n" + jsonB, "stdin:2:1: Pod b is given twice (first at stdin:1:1)"},
	} {
		if _, err := read(c.text); err == nil || err.Error() != c.want {
			t.Errorf("%q: got %v, want %s", c.text, err, c.want)
		}
	}
}

func TestFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	pod := func(name string) string { return strings.Replace(yamlB, "name: b", "name: "+name, 1) }
	for name, text := range map[string]string{
		"1.YAML": pod("upper"), "2 größe.yml": pod("spaces"), "3.json": jsonB, "empty.yaml": "", "README.md": "# Hello: [",
		"._1.YAML": "\x00", "Chart.yaml": "apiVersion: v2\nname: chart\n", "sub/4.yaml": pod("inner"), "images/a.png": "\x00",
		"kustomization.yaml": "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n",
	} {
		path := filepath.Join("d", name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o750), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	const skipped = "d/Chart.yaml: skipped what is not a Kubernetes object|d/kustomization.yaml: skipped what is not a Kubernetes object"
	for _, c := range []struct {
		path      string
		recursive bool
		want      string
	}{
		{"d", false, "d/sub: skipped this folder; -R reads it|upper|spaces|b|" + skipped},
		{"d", true, "upper|spaces|b|" + skipped + "|inner"},
		{"d/images", false, "d/images: the folder has no .yaml, .yml or .json file with anything in it"},
		{"d/Chart.yaml", false, "d/Chart.yaml:1:1: the object has no kind"},
	} {
		var got []string
		note := func(err error) { got = append(got, filepath.ToSlash(err.Error())) }
		for o, err := range (&Reader{Recursive: c.recursive, Warn: note}).Objects(c.path) {
			if err != nil {
				note(err)
			} else {
				got = append(got, o.ID().Name)
			}
		}
		if diff := cmp.Diff(strings.Split(c.want, "|"), got); diff != "" {
			t.Errorf("%s: %s", c.path, diff)
		}
	}
}

type endless byte

func (e endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(e)
	}
	return len(p), nil
}

func TestSizeLimitIsPerDocument(t *testing.T) {
	documents := func(in io.Reader, limit int64) ([]*Document, error) {
		return parallel.Collect((&Reader{Stdin: in, MaxDocumentSize: limit}).Documents("-"))
	}
	for _, text := range []string{jsonB + "\n", "---\n" + yamlB} {
		if got, err := documents(strings.NewReader(strings.Repeat(text, 50)), 100); err != nil || len(got) != 50 {
			t.Errorf("%q: %d documents, %v", text, len(got), err)
		}
	}
	if _, err := documents(endless('a'), 3<<20); !errors.Is(err, ErrTooLarge) {
		t.Errorf("endless input: %v", err)
	}
	long := strings.Repeat("0123456789x", 300_000)
	if got, err := documents(strings.NewReader(long), 4<<20); err != nil || got[0].Value != long {
		t.Errorf("a document of several blocks was not read back: %v", err)
	}
	broken := errors.New("broken disk")
	if _, err := documents(io.MultiReader(strings.NewReader(yamlB), iotest.ErrReader(broken)), 0); !errors.Is(err, broken) {
		t.Errorf("failed read: %v", err)
	}
}

func TestLocate(t *testing.T) {
	const block = yamlB + `spec:
  <<: {merged: 1}
  ports:
  - {port: 53}
  - port: 80
  - {port: 53, protocol: TCP}
  tags: [a, b]
`
	const jsonText = `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "ö"}, "spec": {
	"ports": [{"port": 53},
		{"port": 80}]}}`
	for _, c := range []struct {
		text string
		path []any
		want string
	}{
		{block, []any{"spec", "ports", 1, "port"}, "stdin:8:5"},
		{block, []any{"spec", "ports", 2}, "stdin:9:5"},
		{block, []any{"spec", "tags", 1}, "stdin:10:13"},
		{block, []any{"spec", "merged"}, "stdin:5:8"},
		{block, []any{"spec", "ports", 7, "absent"}, "stdin:6:3"},
		{yamlA + "---\n" + block, []any{"spec"}, "stdin:12:1"},
		{"items:\n" + item(yamlA) + item(block) + "kind: List\n", []any{"spec", "tags"}, "stdin:18:5"},
		{jsonText, []any{"spec"}, "stdin:1:64"},
		{jsonB + "\n" + `{"kind": "List", "items": [` + jsonText + "]}", []any{"spec", "ports", 1, "port"}, "stdin:4:4"},
	} {
		objects, path := mustRead(t, c.text), fieldpath.MakePathOrDie(c.path...)
		if got := fmt.Sprint(objects[len(objects)-1].Locate(path)); got != c.want {
			t.Errorf("%v: got %s, want %s", path, got, c.want)
		}
	}
	if err := (&Object{}).Errorf(nil, "no place"); err.Error() != "no place" {
		t.Errorf("an object from a cluster: %v", err)
	}
}

// named reads "K a/x, K y" as objects of kind K, one in namespace a and one in none.
func named(t *testing.T, text string) (objects []*Object) {
	t.Helper()
	for word := range strings.SplitSeq(text, ", ") {
		kind, place, _ := strings.Cut(word, " ")
		namespace, name := path.Split(place)
		objects = append(objects, mustRead(t, fmt.Sprintf("{apiVersion: v1, kind: %s, metadata: {name: %q, namespace: %q}}", kind, name, strings.TrimSuffix(namespace, "/")))...)
	}
	return objects
}

func TestPairUp(t *testing.T) {
	for _, c := range []struct{ manifests, live, want string }{
		{"K b/x", "K a/x, K b/x", "K b/x=K b/x, =K a/x"},
		{"K x", "L b/x, K a/x", "K x=K a/x, =L b/x"},
		{"K a/x", "K x", "K a/x=K x"},
		{"K a/x, K b/x", "K x, K a/x", "K a/x=K a/x, K b/x=K x"},
		{"K x", "K a/x, K x", "K x=K x, =K a/x"},
		{"K b/x", "K a/x", "K b/x=, =K a/x"},
		{"K x", "K a/x, K b/x", "stdin:1:1: K x has no namespace, and fits K a/x, K b/x"},
		{"K x, K a/x", "K a/x, K b/x", "K x=K b/x, K a/x=K a/x"},
		{"K a/x, K b/x", "K x", "stdin:1:1: K x has no namespace, and fits K a/x, K b/x; give it one"},
		{"K x, K a/x", "K a/x", "stdin:1:1: K a/x is given twice (first at stdin:1:1)"},
	} {
		pairs, err := PairUp(named(t, c.manifests), named(t, c.live), SameKind)
		var got []string
		for _, pair := range pairs {
			var sides [2]string
			for i, o := range []*Object{pair.Manifest, pair.Live} {
				if o != nil {
					sides[i] = o.ID().String()
				}
			}
			got = append(got, sides[0]+"="+sides[1])
		}
		if err != nil {
			got = []string{err.Error()}
		}
		if got := strings.Join(got, ", "); got != c.want {
			t.Errorf("%s with %s: got %s, want %s", c.manifests, c.live, got, c.want)
		}
	}
}
