package ownership

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/fieldmerge/fieldmerge/conformance/internal/testserver"
	"github.com/fieldmerge/fieldmerge/internal/cli"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"fieldmerge": func() { os.Exit(cli.Main()) }})
}

// TestScript runs testdata/*.txtar, with fieldmerge and kubectl on the PATH and
// one server for all. Each script keeps to objects of its own.
func TestScript(t *testing.T) {
	server, err := testserver.Start(testserver.Assets(t))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := server.Stop(); err != nil {
			t.Error(err)
		}
	})
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("HOME", env.WorkDir)
			env.Setenv("KUBECONFIG", server.Kubeconfig)
			env.Setenv("PATH", filepath.Dir(server.Kubectl)+string(os.PathListSeparator)+env.Getenv("PATH"))
			return nil
		},
	})
}
