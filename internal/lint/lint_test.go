package lint

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const (
	module    = "github.com/fieldmerge/fieldmerge/"
	reference = "sigs.k8s.io/structured-merge-diff/"
	root      = "../.."
)

type pkg struct{ imports, dependencies []string }

// packages returns those of this module, with paths relative to it.
func packages(t *testing.T) map[string]pkg {
	t.Helper()
	list := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}}|{{join .Imports " "}}|{{join .Deps " "}}`, "./...")
	list.Dir = root
	out, err := list.Output()
	if err != nil {
		t.Fatalf("go list: %v", err)
	}
	found := map[string]pkg{}
	for line := range strings.Lines(strings.ReplaceAll(string(out), module, "./")) {
		parts := strings.Split(line, "|")
		found[parts[0]] = pkg{strings.Fields(parts[1]), strings.Fields(parts[2])}
	}
	return found
}

func TestImportsPointOneWay(t *testing.T) {
	all := packages(t)
	layers := []string{"./value", "./schema", "./fieldpath", "./typed", "./merge", "./openapi", "./managedfields", "./evolve", "./internal/cli"}
	engine := layers[:5]
	for i, name := range layers {
		if len(all[name].dependencies) == 0 {
			t.Fatalf("go list did not find %s", name)
		}
		for _, dependency := range all[name].dependencies {
			if slices.Index(layers, dependency) > i {
				t.Errorf("%s depends on %s, which is above it", name, dependency)
			}
			host, _, _ := strings.Cut(dependency, "/")
			if slices.Contains(engine, name) && host != "." && strings.Contains(host, ".") && dependency != "go.yaml.in/yaml/v2" {
				t.Errorf("the engine's %s depends on %s", name, dependency)
			}
		}
	}
	for name, p := range all {
		for _, imported := range p.imports {
			if strings.HasPrefix(imported, reference) && name != "./openapi" ||
				imported == "github.com/spf13/cobra" && name != "./internal/cli" {
				t.Errorf("%s imports %s", name, imported)
			}
		}
	}
	for _, dependency := range all["./selector"].dependencies {
		if slices.Contains(layers, dependency) {
			t.Errorf("selector depends on %s", dependency)
		}
	}
}

func read(t *testing.T, patterns ...string) map[string]string {
	t.Helper()
	files := map[string]string{}
	for _, pattern := range patterns {
		paths, err := filepath.Glob(filepath.Join(root, pattern))
		if err != nil || len(paths) == 0 {
			t.Fatalf("no file matches %s: %v", pattern, err)
		}
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			files[path] = string(text)
		}
	}
	return files
}

func TestGoInTheDocsComesFromTests(t *testing.T) {
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	var tests strings.Builder
	for _, text := range read(t, "*/*_test.go", "internal/*/*_test.go") {
		tests.WriteString(squeeze(text))
	}
	for path, page := range read(t, "*.md", "docs/*.md") {
		for _, block := range regexp.MustCompile("(?ms)^```go\n(.*?)^```$").FindAllStringSubmatch(page, -1) {
			if !strings.Contains(tests.String(), squeeze(block[1])) {
				t.Errorf("%s: no test or example has this code:\n%s", path, block[1])
			}
		}
	}
}

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	for path, page := range read(t, "*.md", "docs/*.md") {
		for _, link := range regexp.MustCompile(`\]\(([^):#]+)[)#]`).FindAllStringSubmatch(page, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(path), link[1])); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
}
