package apiserver

import (
	"bytes"
	"encoding/json"
	"flag"
	"io"
	"net/http"
	"path"
	"path/filepath"
	"sync"
	"testing"

	"github.com/fieldmerge/fieldmerge/conformance/internal/crdserver"
	"github.com/fieldmerge/fieldmerge/conformance/internal/gocmd"
	"github.com/fieldmerge/fieldmerge/conformance/internal/testserver"
	"github.com/fieldmerge/fieldmerge/internal/testutil/recorded"
)

var all = flag.Bool("all", false, "build the server on both engines and run the tests")

// build is the server of the Kubernetes that uses a major version, on one engine.
type build struct {
	major  gocmd.Major
	engine gocmd.Engine
}

func (b build) String() string { return string(b.engine) + "-" + string(b.major) }

// rig is one etcd, the builds, and the recorded histories of custom resources.
type rig struct {
	etcdURL   string
	builder   gocmd.Builder
	binaries  map[build]string
	histories [][]recorded.Step
}

func TestBuilds(t *testing.T) {
	if !*all {
		t.Skip("builds four servers, which takes minutes; run with -all")
	}
	assets := testserver.Assets(t)
	builder, err := gocmd.NewBuilder(t.TempDir())
	check(t, err)
	r := rig{builder: builder, binaries: map[build]string{}, histories: loadHistories(t, builder.Root)}
	var stop func() error
	r.etcdURL, stop, err = testserver.StartEtcd(assets)
	check(t, err)
	defer func() { check(t, stop()) }()

	for _, major := range gocmd.Majors {
		theirs, ours := build{major, gocmd.Reference}, build{major, gocmd.DropIn}
		t.Run(string(major), func(t *testing.T) {
			t.Run("replay", func(t *testing.T) { r.testReplay(t, theirs, ours) })
			t.Run("upgrade", func(t *testing.T) { r.testSwap(t, theirs, ours) })
			t.Run("rollback", func(t *testing.T) { r.testSwap(t, ours, theirs) })
		})
	}
	t.Run("dialects", r.testDialects)
}

func loadHistories(t *testing.T, root string) [][]recorded.Step {
	t.Helper()
	steps, err := recorded.Load(filepath.Join(root, "testdata", "recorded"))
	check(t, err)
	var histories [][]recorded.Step
	previous := ""
	for _, step := range steps {
		if step.CRD == nil {
			continue
		}
		if name := path.Dir(step.Name); name != previous {
			histories, previous = append(histories, nil), name
		}
		histories[len(histories)-1] = append(histories[len(histories)-1], step)
	}
	return histories
}

// server is a running build, and where in etcd it keeps its objects.
type server struct {
	*crdserver.Server
	etcdURL, prefix string
}

func (r rig) start(t *testing.T, b build, prefix string) server {
	t.Helper()
	if r.binaries[b] == "" {
		binary, err := r.builder.For(b.major).Build(b.engine, crdserver.Package)
		check(t, err)
		r.binaries[b] = binary
	}
	// Without its watch cache, a server sees at once what a test writes to etcd.
	s, err := crdserver.Start(r.binaries[b], t.TempDir(), r.etcdURL, prefix, "--watch-cache=false")
	check(t, err)
	t.Cleanup(s.Stop)
	return server{s, r.etcdURL, prefix}
}

// eachHistory runs a function for all histories at once, each as a subtest.
// Most of their time is spent waiting for CRDs, so -parallel would be too few.
func (r rig) eachHistory(t *testing.T, f func(t *testing.T, i int, history []recorded.Step)) {
	var running sync.WaitGroup
	slots := make(chan struct{}, 16)
	for i, history := range r.histories {
		slots <- struct{}{}
		running.Go(func() {
			defer func() { <-slots }()
			t.Run(path.Dir(history[0].Name), func(t *testing.T) { f(t, i, history) })
		})
	}
	running.Wait()
}

// etcd calls a method of etcd's JSON gateway.
func (s server) etcd(t *testing.T, method string, fields map[string][]byte) {
	t.Helper()
	response, err := http.Post(s.etcdURL+"/v3/kv/"+method, "application/json", bytes.NewReader(encode(t, fields)))
	check(t, err)
	text, err := io.ReadAll(response.Body)
	check(t, err)
	check(t, response.Body.Close())
	if response.StatusCode != http.StatusOK {
		t.Fatalf("etcd %s: %s", method, text)
	}
}

func encode(t *testing.T, v any) []byte {
	t.Helper()
	data, err := json.Marshal(v)
	check(t, err)
	return data
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
