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

var engines = []gocmd.Engine{gocmd.Reference, gocmd.DropIn}

// rig is one etcd, the two builds, and the recorded histories of custom resources.
type rig struct {
	etcdURL   string
	binaries  map[gocmd.Engine]string
	histories [][]recorded.Step
}

func TestBothBuilds(t *testing.T) {
	if !*all {
		t.Skip("builds two servers, which takes minutes; run with -all")
	}
	assets := testserver.Assets(t)
	builder, err := gocmd.NewBuilder(t.TempDir())
	check(t, err)
	r := rig{binaries: map[gocmd.Engine]string{}, histories: loadHistories(t, builder.Root)}
	for _, engine := range engines {
		r.binaries[engine], err = builder.Build(engine, crdserver.Package)
		check(t, err)
	}
	var stop func() error
	r.etcdURL, stop, err = testserver.StartEtcd(assets)
	check(t, err)
	defer func() { check(t, stop()) }()

	t.Run("replay", r.testReplay)
	t.Run("upgrade", func(t *testing.T) { r.testSwap(t, gocmd.Reference, gocmd.DropIn) })
	t.Run("rollback", func(t *testing.T) { r.testSwap(t, gocmd.DropIn, gocmd.Reference) })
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

func (r rig) start(t *testing.T, engine gocmd.Engine, prefix string) server {
	t.Helper()
	// Without its watch cache, a server sees at once what a test writes to etcd.
	s, err := crdserver.Start(r.binaries[engine], t.TempDir(), r.etcdURL, prefix, "--watch-cache=false")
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
