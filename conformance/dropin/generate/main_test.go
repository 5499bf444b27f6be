package main

import (
	"io/fs"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/fieldmerge/fieldmerge/conformance/internal/gocmd"
)

func TestDropInsAreFresh(t *testing.T) {
	builder, err := gocmd.NewBuilder(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	newest, err := builder.For(gocmd.V7).Go("env", "GOVERSION")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := gocmd.Run("", []string{"GOTOOLCHAIN=" + newest}, "run", "-trimpath", ".", "-root", builder.Out); err != nil {
		t.Fatal(err)
	}
	for _, major := range gocmd.Majors {
		if diff := cmp.Diff(readTree(t, major.DropInDir(builder.Out)), readTree(t, major.DropInDir(builder.Root))); diff != "" {
			t.Errorf("dropin/%s is stale; run `make dropins` (-generated +committed):\n%s", major, diff)
		}
	}
}

func readTree(t *testing.T, dir string) map[string]string {
	t.Helper()
	files, tree := map[string]string{}, os.DirFS(dir)
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(tree, name)
		files[name] = string(content)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}
