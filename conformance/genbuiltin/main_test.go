package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/fieldmerge/fieldmerge/conformance/internal/testserver"
)

func TestEmbeddedFilesAreWhatTheServerGives(t *testing.T) {
	files, err := generateWith(testserver.Assets(t))
	if err != nil {
		t.Fatal(err)
	}
	for name, generated := range files {
		committed, err := os.ReadFile(filepath.Join("..", "..", name))
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(string(committed), string(generated)); diff != "" {
			t.Errorf("%s is stale; run go run ./genbuiltin (-committed +generated):\n%s", name, diff)
		}
	}
}
