package suites

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/fieldmerge/fieldmerge/conformance/internal/crdserver"
	"github.com/fieldmerge/fieldmerge/conformance/internal/gocmd"
)

// results hold each test's outcome (pass, skip or fail) and what it printed.
type results struct{ outcomes, output map[string]string }

func (r results) with(outcome string) []string {
	var names []string
	for name, got := range r.outcomes {
		if got == outcome {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// run builds the suite, which proves which engine it holds, and runs all of it.
func (s suite) run(t *testing.T, builder gocmd.Builder, engine gocmd.Engine) results {
	t.Helper()
	binary, err := builder.BuildTest(engine, s.pkg)
	if err != nil {
		t.Fatal(err)
	}
	converter, err := builder.Go("tool", "-n", "test2json")
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), converter, binary, "-test.v=test2json", "-test.timeout=15m")
	cmd.Dir = s.workDir(t, builder)
	cmd.Env = append(cmd.Environ(), privateEnv(t)...)
	out, exit := cmd.Output()

	r := results{map[string]string{}, map[string]string{}}
	for events := json.NewDecoder(bytes.NewReader(out)); events.More(); {
		var event struct{ Action, Test, Output string }
		if err := events.Decode(&event); err != nil {
			t.Fatal(err)
		}
		r.output[event.Test] += event.Output
		if event.Test != "" && slices.Contains([]string{"run", "pass", "skip", "fail"}, event.Action) {
			r.outcomes[event.Test] = event.Action
		}
	}
	for _, name := range r.with("run") {
		t.Errorf("%s did not finish on the %s:\n%s", name, engine, r.output[name])
	}
	if exit != nil && len(r.with("fail")) == 0 {
		t.Fatalf("the suite broke off on the %s: %v\n%s", engine, exit, r.output[""])
	}
	return r
}

// workDir returns the package's folder in the module cache, or a copy of it at
// its place in a make-believe checkout.
func (s suite) workDir(t *testing.T, builder gocmd.Builder) string {
	t.Helper()
	dirOf := func(pkg string) string {
		dir, err := builder.Go("list", "-f", "{{.Dir}}", pkg)
		if err != nil {
			t.Fatal(err)
		}
		return dir
	}
	if !s.needsCheckout {
		return dirOf(s.pkg)
	}
	checkout := t.TempDir()
	staged := filepath.Join(checkout, "staging", "src", s.pkg)
	for to, from := range map[string]string{
		staged: dirOf(s.pkg),
		// It holds the swagger.json of a Kubernetes release.
		filepath.Join(checkout, "api", "openapi-spec"): filepath.Join(dirOf("k8s.io/kube-openapi/pkg/schemaconv"), "testdata"),
	} {
		if err := os.CopyFS(to, os.DirFS(from)); err != nil {
			t.Fatal(err)
		}
	}
	return staged
}

// privateEnv keeps a suite away from the user's home folder and clusters: its
// kubeconfig names a server of ours that has nothing.
func privateEnv(t *testing.T) []string {
	t.Helper()
	server := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(server.Close)
	home := t.TempDir()
	kubeconfig := filepath.Join(home, "kubeconfig")
	if err := crdserver.WriteKubeconfig(kubeconfig, server.URL); err != nil {
		t.Fatal(err)
	}
	return []string{"HOME=" + home, "KUBECONFIG=" + kubeconfig, "KUBERNETES_MASTER=" + server.URL, "KUBERNETES_SERVICE_HOST="}
}
