package cluster_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fieldmerge/fieldmerge/internal/cli/cluster"
	"github.com/fieldmerge/fieldmerge/selector"
)

// watch is a running command, with stdout and stderr as one stream of lines.
type watch struct {
	t     testing.TB
	lines chan string
}

// watch starts a command, and returns when it says that it is watching.
func (s shell) watch(line string) watch {
	s.t.Helper()
	reader, writer, err := os.Pipe()
	if err != nil {
		s.t.Fatal(err)
	}
	cmd := s.command("exec " + line)
	cmd.Stdout, cmd.Stderr = writer, writer
	if err := cmd.Start(); err != nil {
		s.t.Fatal(err)
	}
	_ = writer.Close()
	s.t.Cleanup(func() { _, _ = cmd.Wait(), reader.Close() }) // The end of the test has killed it.
	w := watch{s.t, make(chan string, 1000)}
	go func() {
		defer close(w.lines)
		for scanner := bufio.NewScanner(reader); scanner.Scan(); {
			w.lines <- scanner.Text()
		}
	}()
	w.next("note: watching")
	return w
}

// next requires the very next lines to hold the texts, one each.
func (w watch) next(texts ...string) (line string) {
	w.t.Helper()
	for _, text := range texts {
		select {
		case line = <-w.lines:
			if !strings.Contains(line, text) {
				w.t.Fatalf("got the line %q, want %q", line, text)
			}
		case <-time.After(time.Minute):
			w.t.Fatalf("no line with %q", text)
		}
	}
	return line
}

func TestWatchKeepsTheLabelSelectorInEveryScope(t *testing.T) {
	s := newShell(t)
	n := s.newNamespace("watch-labels")
	var watches []watch
	for _, scope := range []string{"-n watch-labels", "-A"} {
		watches = append(watches, s.watch("fieldmerge owners cm --watch -o json -l syncMy=devOperator "+scope))
	}
	n.set("testb", "m", "k", "v")
	n.set("testa", "m", "k", "v", "syncMy=devOperator")
	n.set("testb", "other", "k", "changed")
	n.set("testa", "m", "k", "v")
	for _, w := range watches {
		for _, event := range []string{"appeared", "gone"} {
			var got struct{ Name, Event string }
			if err := json.Unmarshal([]byte(w.next("{")), &got); err != nil || got.Name != "testa" || got.Event != event {
				t.Errorf("got %+v, %v; want testa %s", got, err, event)
			}
		}
	}
}

func TestWatchPointsOutAFight(t *testing.T) {
	s := newShell(t)
	n := s.newNamespace("watch-fight")
	n.set("a", "gitops", "size", "1")
	w := s.watch("fieldmerge owners cm/a -n watch-fight -w --field .data.size --now 2027-01-01T10:00:00Z")
	take := func(winner, loser, value string) {
		t.Helper()
		n.set("a", winner, "size", value)
		w.next("10:00:00 ConfigMap watch-fight/a", fmt.Sprintf("  %s (Apply) → %s (Apply): 1 field", loser, winner), "    .data.size")
	}
	take("scaler", "gitops", "2")
	n.set("a", "scaler", "size", "3") // a new value, but no new owner
	n.set("a", "third", "other", "1")
	take("gitops", "scaler", "1")
	take("scaler", "gitops", "2")
	w.next("fight: scaler and gitops have taken this from each other 3 times")
}

// compact makes etcd forget all but the present.
func (s shell) compact(n namespace) {
	s.t.Helper()
	present := must(n.client.List(s.t.Context(), metav1.ListOptions{Limit: 1})).GetResourceVersion()
	body := strings.NewReader(`{"physical":true,"revision":` + present + `}`)
	request := must(http.NewRequestWithContext(s.t.Context(), http.MethodPost, s.server.EtcdURL+"/v3/kv/compaction", body))
	response := must(http.DefaultClient.Do(request))
	if err := response.Body.Close(); err != nil || response.StatusCode != http.StatusOK {
		s.t.Fatalf("compaction: %s, %v", response.Status, err)
	}
}

func TestWatchSurvivesADropAndAnExpiry(t *testing.T) {
	s := newShell(t)
	n := s.newNamespace("watch-drop")
	n.set("a", "first", "k", "1")
	n.set("b", "first", "k", "1")
	var down atomic.Bool
	relayed, relay := s.relay(func(*http.Request) bool { return !down.Load() })
	w := relayed.watch("fieldmerge owners cm -n watch-drop --watch")
	outage := func(meanwhile func()) {
		down.Store(true)
		relay.CloseClientConnections()
		w.next("the watch of configmaps broke")
		meanwhile()
		down.Store(false)
	}

	outage(func() {
		n.set("a", "second", "k", "2")
		n.set("a", "third", "k", "3")
	})
	w.next("watch-drop/a", "first (Apply) → second (Apply)", ".data.k", "watch-drop/a", "second (Apply) → third (Apply)", ".data.k")

	outage(func() {
		n.set("a", "fourth", "k", "4")
		n.set("a", "fifth", "k", "5")
		s.run("kubectl delete cm b -n watch-drop")
		s.compact(n)
	})
	w.next("only its net changes follow", "watch-drop/a", "third (Apply) → fifth (Apply)", ".data.k", "watch-drop/b gone")

	n.set("a", "sixth", "k", "6")
	w.next("watch-drop/a", "fifth (Apply) → sixth (Apply)")
}

func TestPagedListSurvivesAnExpiry(t *testing.T) {
	s := newShell(t)
	n := s.newNamespace("pages")
	const count = 520
	n.fill(0, count, "v")
	// The next page is asked for while the first is still being read.
	expire := sync.OnceFunc(func() {
		n.set(numbered(count-1), "m", "k", "changed")
		s.compact(n)
	})
	relayed, _ := s.relay(func(r *http.Request) bool {
		if r.URL.Query().Has("continue") {
			expire()
		}
		return true
	})
	client := must(cluster.New(cluster.Config{Kubeconfig: relayed.kubeconfig}))
	r := selector.Resource{Version: "v1", Plural: "configmaps", Kind: "ConfigMap", Namespaced: true}
	seen := 0
	for object, err := range client.List(t.Context(), r, must(selector.NewObjects(selector.ObjectSpec{Namespaces: []string{"pages"}}))) {
		if err != nil || object.GetName() != numbered(seen) {
			t.Fatalf("object %d is %v, %v", seen, object, err)
		}
		seen++
		if seen == count && object.Object["data"].(map[string]any)["k"] != "changed" {
			t.Error("the last page came from the old snapshot, so nothing expired")
		}
	}
	if seen != count {
		t.Errorf("listed %d objects, want %d", seen, count)
	}
}
