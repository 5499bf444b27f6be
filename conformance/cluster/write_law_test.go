package cluster_test

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"path"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
)

var writeSeeds = flag.Uint64("cluster.seeds", 12, "how many random series of troubled writes to try")

// TestWritesLoseNothing writes and undoes through a relay that makes trouble. Each object has a
// twin that gets only what the other writers do, and so shows what must be left in the end.
func TestWritesLoseNothing(t *testing.T) {
	newShell(t).startMutator()
	met := map[string]int{}
	for seed := range *writeSeeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s := newShell(t)
			name := fmt.Sprint("troubled-", seed)
			w := troubledWrites{
				shell: s, Rand: rand.New(rand.NewPCG(seed, 0)), met: met, stored: map[string]bool{},
				objects: s.newNamespace(name), twins: s.newNamespace(name + "-twins"), forgets: seed%3 == 2,
			}
			w.run(name)
		})
	}
	t.Log(met)
	for _, trouble := range troubles {
		if met[trouble] == 0 {
			t.Errorf("no write met the trouble %q", trouble)
		}
	}
}

var troubles = []string{"killed before", "killed after", "refused", "stored without an answer", "overtaken", "erased"}

type troubledWrites struct {
	shell
	*rand.Rand
	objects, twins namespace
	forgets        bool

	mu  sync.Mutex
	met map[string]int
	// stored has the objects whose change the server holds.
	stored  map[string]bool
	erased  string // the object whose entries are about to be written back
	undoing bool
}

func (w *troubledWrites) run(namespace string) {
	names := []string{"a", "b", "c", "d", "e", "f"}
	for _, n := range w.both() {
		for _, name := range names {
			n.applyData(name, "old", map[string]any{"x": "1", "y": "1", "z": "1"})
		}
		n.set("mutated", "old", "x", "1", mutatedLabel+"=yes")
	}
	line := "fieldmerge transfer cm -n " + namespace + " --from old --to new"
	if w.forgets {
		line = "fieldmerge forget cm -n " + namespace + " --manager old --field .data.x --field .data.y"
	}
	troubled, _ := w.intercept(w.trouble)
	for range 1 + w.IntN(2) {
		_ = troubled.command("echo $$ > pid; exec " + line + " --write --undo-file undo").Run() // It fails in many ways.
		w.compare("after the write", append(names, "mutated"))
	}
	for _, name := range names {
		if !w.stored[name] && !w.forgets && w.IntN(2) == 0 {
			for _, n := range w.both() { // The new manager does not wait for the transfer.
				n.applyData(name, "new", map[string]any{"x": "2", "y": "1"})
			}
		} else if w.IntN(2) == 0 {
			w.overtake(name)
		}
	}
	w.undoing = true
	_ = troubled.command("echo $$ > pid; exec fieldmerge transfer --undo undo --write").Run()
	w.shell.run("fieldmerge transfer --undo undo --write")
	clear(w.stored)
	w.compare("after the undo", append(names, "mutated"))
}

func (w *troubledWrites) both() []namespace { return []namespace{w.objects, w.twins} }

// overtake is another writer, who adds a key, takes one or deletes one.
func (w *troubledWrites) overtake(name string) {
	way, value := w.IntN(3), fmt.Sprint(2+w.IntN(1000))
	for _, n := range w.both() {
		switch way {
		case 0:
			n.set(name, "adder", "added", value)
		case 1:
			n.set(name, "taker", "y", value)
		default:
			must(n.client.Patch(w.t.Context(), name, types.MergePatchType, []byte(`{"data":{"x":null}}`), metav1.PatchOptions{FieldManager: "deleter"}))
		}
	}
}

func (w *troubledWrites) trouble(answer http.ResponseWriter, r *http.Request, server http.Handler) {
	w.mu.Lock()
	defer w.mu.Unlock()
	name, trouble := path.Base(r.URL.Path), ""
	if !isRealPatch(r) || name == w.erased {
		w.erased = ""
		server.ServeHTTP(answer, r)
		return
	}
	if way := w.IntN(2 * len(troubles)); way < len(troubles) {
		trouble = troubles[way]
		w.met[trouble]++
	}
	switch trouble {
	case "killed before":
		w.shell.run(`kill -KILL "$(cat pid)"`)
		return
	case "refused":
		http.Error(answer, "no", http.StatusForbidden)
		return
	case "overtaken":
		w.overtake(name)
	case "erased": // As a server does whose etcd has a lower limit than the usual one.
		patch := regexp.MustCompile(`"value":\[.*\]\},`).ReplaceAll(must(io.ReadAll(r.Body)), []byte(`"value":[{}]},`))
		r.Body, r.ContentLength, w.erased = io.NopCloser(bytes.NewReader(patch)), int64(len(patch)), name
		server.ServeHTTP(answer, r)
		return
	}
	given := httptest.NewRecorder()
	if server.ServeHTTP(given, r); given.Code == http.StatusOK {
		w.stored[name] = !w.undoing
	}
	switch trouble {
	case "killed after":
		w.shell.run(`kill -KILL "$(cat pid)"`)
	case "stored without an answer":
		http.Error(answer, "timeout", http.StatusGatewayTimeout)
	default:
		answer.Header().Set("Content-Type", "application/json")
		answer.WriteHeader(given.Code)
		_, _ = given.Body.WriteTo(answer)
	}
}

func (w *troubledWrites) compare(when string, names []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, name := range names {
		if diff := cmp.Diff(w.twins.get(name).Object["data"], w.objects.get(name).Object["data"]); diff != "" {
			w.t.Errorf("%s, %s has other values:\n%s", when, name, diff)
		}
		want, got := w.twins.owners(name), w.objects.owners(name)
		if w.stored[name] && w.forgets {
			want = regexp.MustCompile(`old:\S*`).ReplaceAllString(want, "old:z")
		} else if w.stored[name] {
			want = strings.Replace(want, "old:", "new:", 1)
		}
		if got != want {
			w.t.Errorf("%s, %s has the owners %q, want %q\n%s", when, name, got, want, w.shell.run("grep -v '\"before\"' undo").stdout)
		}
	}
}

func (n namespace) applyData(name, manager string, data map[string]any) {
	obj := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"name": name}, "data": data}}
	must(n.client.Apply(n.t.Context(), name, obj, metav1.ApplyOptions{FieldManager: manager, Force: true}))
}
