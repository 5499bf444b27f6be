package undo_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fieldmerge/fieldmerge/internal/cli/cluster/undo"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func fileWith(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "undo")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// contents names the records that count, by object, and tells of a torn line.
func contents(t *testing.T, path string) string {
	t.Helper()
	file, index, err := undo.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	var names []string
	for _, places := range index.Objects {
		for _, place := range places {
			record := must(file.Read(place))
			names = append(names, record.Name+"@"+record.ResourceVersion)
		}
	}
	return fmt.Sprint(names, index.Torn)
}

func TestFileIsReadAndContinued(t *testing.T) {
	stored := string(must(os.ReadFile("testdata/version-1.jsonl")))
	for name, text := range map[string]string{
		"as written":       stored,
		"torn":             stored + `{"apiVersion":"v1","ki`,
		"no final newline": strings.TrimSpace(stored),
		"saved on Windows": "\ufeff" + strings.ReplaceAll(stored, "\n", "\r\n") + "\r\n",
	} {
		t.Run(name, func(t *testing.T) {
			path := fileWith(t, text)
			if got := contents(t, path); got != fmt.Sprint("[a@12 a@13 b@11] ", name == "torn") {
				t.Errorf("got %s", got)
			}
			file := must(undo.Append(path))
			must(file.Add(undo.Record{APIVersion: "v1", Kind: "Node", Resource: "nodes", Name: "c", UID: "3", ResourceVersion: "14"}))
			if err := file.Close(); err != nil {
				t.Fatal(err)
			}
			if got := contents(t, path); got != "[a@12 a@13 b@11 c@14] false" {
				t.Errorf("after more: %s", got)
			}
		})
	}
}

func TestOtherFilesAreRefusedAndLeftAlone(t *testing.T) {
	const header = `{"format":"fieldmerge-undo","version":1}` + "\n"
	for text, want := range map[string]string{
		"kind: ConfigMap\n":                        "undo: not an undo file",
		`{"format":"fieldmerge-undo","version":2}`: "needs a newer fieldmerge",
		header + "{\n{}\n":                         "undo:2: damaged record",
		header + "\n" + `{"name":"a"}`:             "undo:3: damaged record",
	} {
		path := fileWith(t, text)
		_, _, openErr := undo.Open(path)
		_, appendErr := undo.Append(path)
		for _, err := range []error{openErr, appendErr} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%q: got %v, want %q", text, err, want)
			}
		}
		if got := string(must(os.ReadFile(path))); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}
