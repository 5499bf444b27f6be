package cluster_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/fieldmerge/fieldmerge/internal/cli/cluster"
	"github.com/fieldmerge/fieldmerge/selector"
)

var configMaps = selector.Resource{Version: "v1", Plural: "configmaps", Kind: "ConfigMap", Namespaced: true}

func clientOf(t *testing.T, url string, timeout time.Duration) *cluster.Client {
	t.Helper()
	return clientFrom(t, timeout, fmt.Sprintf(`{current-context: t, contexts: [{name: t, context: {cluster: t}}], clusters: [{name: t, cluster: {server: %q}}]}`, url))
}

func clientFrom(t *testing.T, timeout time.Duration, config string) *cluster.Client {
	t.Helper()
	path := filepath.Join(t.TempDir(), "kubeconfig")
	if err := os.WriteFile(path, []byte("---\n"+config), 0o600); err != nil {
		t.Fatal(err)
	}
	client, err := cluster.New(cluster.Config{Kubeconfig: path, Timeout: timeout})
	if err != nil {
		t.Fatal(err)
	}
	return client
}

// exchange is a request that a test expects, with its answer.
type exchange struct {
	request    string // method and URL
	status     int    // 200 if zero
	body       string
	retryAfter string
	drop       bool // cut the connection after the body
}

// scripted returns a client of a server that expects just these exchanges, in order.
func scripted(t *testing.T, script ...exchange) *cluster.Client {
	t.Helper()
	var mu sync.Mutex
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		query := r.URL.Query()
		query.Del("timeout")
		r.URL.RawQuery = query.Encode()
		if got := r.Method + " " + r.URL.String(); len(script) == 0 || script[0].request != got {
			t.Errorf("unexpected %s; still expected: %v", got, script)
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		next := script[0]
		script = script[1:]
		w.Header().Set("Content-Type", "application/json")
		if next.retryAfter != "" {
			w.Header().Set("Retry-After", next.retryAfter)
		}
		w.WriteHeader(max(next.status, http.StatusOK))
		_, _ = fmt.Fprint(w, next.body)
		if next.drop {
			_ = http.NewResponseController(w).Flush()
			panic(http.ErrAbortHandler)
		}
	}))
	t.Cleanup(func() {
		server.Close()
		if len(script) > 0 {
			t.Errorf("never requested: %v", script)
		}
	})
	return clientOf(t, server.URL, 0)
}

func failure(code int, reason, more string) string {
	return fmt.Sprintf(`{"kind":"Status","apiVersion":"v1","status":"Failure","code":%d,"reason":%q,"message":"%s!"%s}`, code, reason, reason, more)
}

// configMap has one entry for each manager, which owns the key of its name.
func configMap(name string, resourceVersion int, managers ...string) string {
	entries := ""
	for i, manager := range managers {
		if i > 0 {
			entries += ","
		}
		entries += fmt.Sprintf(`{"manager":%q,"operation":"Apply","apiVersion":"v1","fieldsType":"FieldsV1","fieldsV1":{"f:data":{"f:%s":{}}}}`, manager, manager)
	}
	return fmt.Sprintf(`{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":%q,"namespace":"n","uid":%q,"resourceVersion":"%d","managedFields":[%s]}}`,
		name, name, resourceVersion, entries)
}

func labelled(t *testing.T) *selector.Objects {
	t.Helper()
	objects, err := selector.NewObjects(selector.ObjectSpec{Labels: "a"})
	if err != nil {
		t.Fatal(err)
	}
	return objects
}
