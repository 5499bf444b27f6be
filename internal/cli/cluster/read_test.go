package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/fieldmerge/fieldmerge/internal/cli/cluster"
)

func TestUnreachable(t *testing.T) {
	for name, serve := range map[string]func(net.Conn){
		"silent":   func(net.Conn) {},
		"not HTTP": func(conn net.Conn) { _, _ = conn.Write([]byte("hello\r\n\r\n")) },
	} {
		t.Run(name, func(t *testing.T) {
			listener, err := net.Listen("tcp", "127.0.0.1:0")
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { _ = listener.Close() })
			go func() {
				if conn, err := listener.Accept(); err == nil {
					serve(conn)
					<-t.Context().Done()
					_ = conn.Close()
				}
			}()
			url := "http://" + listener.Addr().String()
			_, err = clientOf(t, url, 200*time.Millisecond).Discover()
			if !cluster.IsFatal(err) || !strings.HasPrefix(err.Error(), "cannot reach the cluster at "+url) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestOneSlowResourceIsNotAnUnreachableServer(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	defer server.Close()
	_, err := clientOf(t, server.URL, time.Second).Get(t.Context(), configMaps, "n", "a")
	if err == nil || cluster.IsFatal(err) || !strings.Contains(err.Error(), "no answer within 1s") {
		t.Errorf("got %v", err)
	}
}

func TestEmptyKubeconfigMeansNoCluster(t *testing.T) {
	path := filepath.Join(t.TempDir(), "kubeconfig")
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := cluster.New(cluster.Config{Kubeconfig: path}); err == nil || !strings.Contains(err.Error(), "no cluster is configured") {
		t.Errorf("got %v", err)
	}
}

// olderServer answers discovery as servers did before 1.30, with one request a version.
var olderServer = []exchange{
	{request: "GET /api", body: `{"kind":"APIVersions","versions":[]}`},
	{request: "GET /apis", body: `{"kind":"APIGroupList","groups":[{"name":"g",
		"preferredVersion":{"groupVersion":"g/v1","version":"v1"},"versions":[{"groupVersion":"g/v1","version":"v1"}]}]}`},
	{request: "GET /apis/g/v1", body: `{"resources":[{"name":"as","kind":"A"},{"name":"as/status","kind":"A"}]}`},
}

func TestDiscoveryOfAnOlderServer(t *testing.T) {
	discovery, err := scripted(t, olderServer...).Discover()
	if err != nil || len(discovery.Catalog) != 1 {
		t.Fatal(discovery, err)
	}
	if r := discovery.Catalog[0]; r.String() != "as.v1.g" || r.Singular != "a" || !r.Preferred {
		t.Errorf("got %#v", r)
	}

	failing := []exchange{
		{request: "GET /api", body: `{"kind":"APIVersions","versions":["v1"]}`},
		{request: "GET /apis", body: `{"kind":"APIGroupList"}`},
		{request: "GET /api/v1", status: 503, body: failure(503, "ServiceUnavailable", "")},
	}
	discovery, err = scripted(t, slices.Repeat(failing, 2)...).Discover() // client-go tries twice
	if got := fmt.Sprint(discovery.Failed); err != nil || got != "[the API group v1 is failing: ServiceUnavailable!]" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestABusyServerIsWaitedFor(t *testing.T) {
	busy := func(retryAfter string) exchange {
		return exchange{request: "GET /api", status: 429, body: failure(429, "TooManyRequests", ""), retryAfter: retryAfter}
	}
	for name, refusals := range map[string][]exchange{
		"twice":            {busy("1"), busy("1")},
		"for a long time":  {busy("8")},
		"without a header": {busy(""), busy("")},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if discovery, err := scripted(t, slices.Concat(refusals, olderServer)...).Discover(); err != nil || len(discovery.Catalog) != 1 {
				t.Errorf("got %v, %v", discovery, err)
			}
		})
	}
}

func TestAnotherKindOfServerIsNoEmptyCluster(t *testing.T) {
	_, err := scripted(t, exchange{request: "GET /api", body: `{}`}, exchange{request: "GET /apis", body: `{}`}).Discover()
	if err == nil || !strings.Contains(err.Error(), "does not answer like a Kubernetes API server") {
		t.Errorf("got %v", err)
	}
}

func page(metadata string, items ...string) string {
	return `{"apiVersion":"v1","kind":"ConfigMapList","metadata":{` + metadata + `},"items":[` + strings.Join(items, ",") + `]}`
}

func TestListOutlivesItsSnapshotButNeverEndsShortInSilence(t *testing.T) {
	const list = "GET /api/v1/configmaps?%slabelSelector=a&limit=500"
	client := scripted(t,
		exchange{request: fmt.Sprintf(list, ""), body: page(`"continue":"old"`, `{"metadata":{"name":"a"}}`)},
		exchange{request: fmt.Sprintf(list, "continue=old&"), status: 410, body: failure(410, "Expired", `,"metadata":{"continue":"new"}`)},
		exchange{request: fmt.Sprintf(list, "continue=new&"), body: page(`"continue":"last"`, configMap("b", 1))},
		exchange{request: fmt.Sprintf(list, "continue=last&"), status: 410, body: failure(410, "Expired", "")},
	)
	var got []string
	for object, err := range client.List(t.Context(), configMaps, labelled(t)) {
		if err != nil {
			got = append(got, err.Error())
		} else {
			got = append(got, object.GetKind()+" "+object.GetName())
		}
	}
	if diff := cmp.Diff([]string{"ConfigMap a", "ConfigMap b", "Expired!"}, got); diff != "" {
		t.Error(diff)
	}
}

const listAll = "GET /api/v1/configmaps?labelSelector=a&limit=500"

func watchFrom(resourceVersion int) string {
	return fmt.Sprintf("GET /api/v1/configmaps?allowWatchBookmarks=true&labelSelector=a&resourceVersion=%d&timeoutSeconds=300&watch=true", resourceVersion)
}

func event(eventType, object string) string {
	return `{"type":"` + eventType + `","object":` + object + "}\n"
}

func TestWatchSurvivesDropsAndExpiry(t *testing.T) {
	recreated := strings.Replace(configMap("b", 7), `"uid":"b"`, `"uid":"new"`, 1)
	client := scripted(t,
		exchange{request: listAll, body: page(`"resourceVersion":"3"`, configMap("a", 1), configMap("b", 2), configMap("c", 3))},
		exchange{request: watchFrom(3), body: event("MODIFIED", configMap("a", 4)) + `{"type":"MODI`, drop: true},
		exchange{request: watchFrom(4), body: event("ERROR", failure(401, "Unauthorized", ""))},
		exchange{request: watchFrom(4), status: 403, body: failure(403, "Forbidden", "")},
		exchange{request: watchFrom(4), body: event("BOOKMARK", `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"resourceVersion":"5"}}`)},
		exchange{request: watchFrom(5), body: event("ERROR", failure(410, "Expired", ""))},
		exchange{request: listAll, body: page(`"resourceVersion":"9"`, configMap("a", 4), recreated, configMap("d", 8))},
		exchange{request: watchFrom(9), body: event("DELETED", configMap("d", 10))},
	)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	names := []string{"listed", "started", "changed", "gone", "interrupted", "expired"}
	var got []string
	err := client.Watch(ctx, configMaps, labelled(t).Requests(configMaps)[0], func(e cluster.Event) {
		text := names[e.Type]
		if e.Object != nil {
			text += " " + e.Object.GetName()
		}
		if got = append(got, text); text == "gone d" {
			cancel()
		}
	})
	want := "listed a, listed b, listed c, started, changed a, interrupted, interrupted, expired, gone b, changed b, changed d, gone c, gone d"
	if got := strings.Join(got, ", "); got != want || !errors.Is(err, context.Canceled) {
		t.Errorf("got  %s, %v\nwant %s", got, err, want)
	}
}

func TestWatchThatIsForbiddenEnds(t *testing.T) {
	client := scripted(t,
		exchange{request: listAll, body: page(`"resourceVersion":"3"`)},
		exchange{request: watchFrom(3), status: 403, body: failure(403, "Forbidden", "")},
	)
	err := client.Watch(t.Context(), configMaps, labelled(t).Requests(configMaps)[0], func(cluster.Event) {})
	if !apierrors.IsForbidden(err) {
		t.Errorf("got %v", err)
	}
}

func TestARefusalOfOpenAPIKeepsItsReason(t *testing.T) {
	client := scripted(t, exchange{request: "GET /openapi/v3/api/v1", status: 403, body: failure(403, "Forbidden", "")})
	if _, err := client.Served().OpenAPI(t.Context(), configMaps.GroupVersion()); err == nil || !strings.HasSuffix(err.Error(), "Forbidden!") {
		t.Errorf("got %v", err)
	}
}

func TestLoggingInDoesNotCountAgainstTheTimeout(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprint(w, configMap(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), 1))
	}))
	defer server.Close()
	const login = `sleep 3; echo '{"apiVersion":"client.authentication.k8s.io/v1","kind":"ExecCredential","status":{"token":"secret"}}'`
	client := clientFrom(t, 2*time.Second, fmt.Sprintf(`{current-context: t, contexts: [{name: t, context: {cluster: t, user: t}}],
 clusters: [{name: t, cluster: {server: %q, insecure-skip-tls-verify: true}}],
 users: [{name: t, user: {exec: {apiVersion: client.authentication.k8s.io/v1, interactiveMode: Never, command: sh, args: [-c, %q]}}}]}`, server.URL, login))
	if got, err := client.Get(t.Context(), configMaps, "n", "a"); err != nil || got.GetName() != "secret" {
		t.Errorf("got %v, %v", got, err)
	}
}
