package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/fieldmerge/fieldmerge/conformance/bench/internal/worker"
	"github.com/fieldmerge/fieldmerge/conformance/internal/gocmd"
)

var referencePackages = []string{"fieldpath", "merge", "schema", "typed", "value"}

// privateTests do not compile on the drop-in, because they use the reference's
// private names or add methods to its types. None of them holds a benchmark.
var privateTests = []string{
	"schema/equals_test.go", "value/jsontagutil_test.go", "value/reflectcache_test.go", "value/valuereflect_test.go",
}

// measuresNothing matches the benchmarks that have no loop. go test reports 0 ns for them.
var measuresNothing = regexp.MustCompile(`^reference/typed/ConvertUnstructured/\w+/To$`)

// testBinaries is a contestant with one worker for each of the reference's packages.
type testBinaries struct {
	workers  map[string]*process
	prepared *process
}

// startReferenceBenchmarks builds the reference's own benchmarks on either engine.
// Their source goes from the module cache to a temporary folder, and nowhere else.
func startReferenceBenchmarks(builder gocmd.Builder) (theirs, ours side, err error) {
	if theirs, err = startTestBinaries(builder, gocmd.Reference); err != nil {
		return nil, nil, err
	}
	if ours, err = startTestBinaries(builder, gocmd.DropIn); err != nil {
		theirs.close()
		return nil, nil, err
	}
	return theirs, ours, nil
}

func startTestBinaries(builder gocmd.Builder, engine gocmd.Engine) (*testBinaries, error) {
	module := filepath.Join(builder.Out, "benchmarks-on-"+string(engine))
	if err := copyReference(module, engine, builder); err != nil {
		return nil, err
	}
	modfile, err := builder.ModFile("benchmarks", "-replace="+gocmd.ReferenceModule+"="+module)
	if err != nil {
		return nil, err
	}
	binaries := &testBinaries{workers: map[string]*process{}}
	for _, pkg := range referencePackages {
		cmd := exec.Command(filepath.Join(module, pkg+".test"))
		cmd.Dir = filepath.Join(module, pkg)
		_, err := builder.Go("test", "-c", "-vet=off", "-trimpath", modfile, "-o", cmd.Path, gocmd.ReferenceModule+"/"+pkg)
		if err == nil {
			err = gocmd.CheckEngine(cmd.Path, engine)
		}
		var started *process
		if err == nil {
			started, err = startProcess(cmd)
		}
		if err != nil {
			binaries.close()
			return nil, err
		}
		binaries.workers[pkg] = started
	}
	return binaries, nil
}

// copyReference writes a module that has the reference's tests and the given engine's code.
func copyReference(module string, engine gocmd.Engine, builder gocmd.Builder) error {
	source, err := gocmd.ModuleDir(gocmd.ReferenceModule)
	if err != nil {
		return err
	}
	if err := os.CopyFS(module, os.DirFS(source)); err != nil {
		return err
	}
	for _, pkg := range referencePackages {
		dir := filepath.Join(module, pkg)
		files, err := os.ReadDir(dir)
		if err != nil {
			return err
		}
		for _, file := range files {
			path, isTest := filepath.Join(dir, file.Name()), strings.HasSuffix(file.Name(), "_test.go")
			switch {
			case slices.Contains(privateTests, pkg+"/"+file.Name()), !isTest && engine == gocmd.DropIn:
				err = os.Remove(path)
			case isTest:
				err = registerBenchmarks(path, pkg)
			}
			if err != nil {
				return err
			}
		}
		if engine == gocmd.DropIn {
			if err := os.CopyFS(dir, os.DirFS(filepath.Join(builder.Major.DropInDir(builder.Root), pkg))); err != nil {
				return err
			}
		}
		if err := os.WriteFile(filepath.Join(dir, "harness_test.go"), fmt.Appendf(nil, testMain, pkg), 0o600); err != nil {
			return err
		}
	}
	return nil
}

const (
	importHarness = `import "` + gocmd.FieldmergeModule + `/conformance/bench/harness"`

	// The directive lets the harness seed math/rand.
	testMain = `//go:debug randseednop=0
package %s_test
import "testing"
` + importHarness + `
func TestMain(*testing.M) { harness.Serve() }
`
)

var (
	packageClause = regexp.MustCompile(`(?m)^package \w+`)
	benchmarkFunc = regexp.MustCompile(`(?m)^func Benchmark(\w+)`)
	testingB      = regexp.MustCompile(`\btesting\.B\b`)
)

// registerBenchmarks rewrites a test file so that the harness runs its benchmarks.
func registerBenchmarks(file, pkg string) error {
	source, err := os.ReadFile(file)
	if err != nil || !testingB.Match(source) {
		return err
	}
	for _, match := range benchmarkFunc.FindAllSubmatch(source, -1) {
		source = fmt.Appendf(source, "\nfunc init() { harness.Register(\"reference/%s/%s\", run%[2]s) }\n", pkg, match[1])
	}
	source = benchmarkFunc.ReplaceAll(source, []byte("func run$1"))
	source = testingB.ReplaceAll(source, []byte("harness.B"))
	source = packageClause.ReplaceAll(source, []byte("$0; "+importHarness))
	// The file may now have no other use for its import of testing.
	return os.WriteFile(file, append(source, "\nvar _ testing.T\n"...), 0o600)
}

func (t *testBinaries) do(request worker.Request) (worker.Reply, error) {
	switch request.Verb {
	case worker.List:
		return t.list()
	case worker.Prepare:
		t.prepared = t.workers[strings.Split(request.Cell, "/")[1]]
	}
	return t.prepared.do(request)
}

func (t *testBinaries) list() (all worker.Reply, err error) {
	for _, pkg := range referencePackages {
		reply, err := t.workers[pkg].do(worker.Request{Verb: worker.List})
		if err != nil {
			return all, err
		}
		all.Cells = append(all.Cells, slices.DeleteFunc(reply.Cells, measuresNothing.MatchString)...)
	}
	return all, nil
}

func (t *testBinaries) close() {
	for _, w := range t.workers {
		w.close()
	}
}
