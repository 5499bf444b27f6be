package main

import (
	"io/fs"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestDropInIsFresh(t *testing.T) {
	want, err := generate()
	if err != nil {
		t.Fatal(err)
	}
	dir, err := moduleDir()
	if err != nil {
		t.Fatal(err)
	}
	got := map[string]string{}
	module := os.DirFS(dir)
	err = fs.WalkDir(module, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(module, name)
		got[name] = string(content)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("dropin/v6 is stale; run `go run ./dropin/generate` in conformance/ (-generated +committed):\n%s", diff)
	}
}
