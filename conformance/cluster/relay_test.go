package cluster_test

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"

	"k8s.io/client-go/rest"
)

// relay puts a proxy before the test's server, and returns a shell that goes
// through it. A request waits for before, and is dropped if that returns false.
func (s shell) relay(before func(*http.Request) bool) (shell, *httptest.Server) {
	s.t.Helper()
	return s.intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if !before(r) {
			panic(http.ErrAbortHandler)
		}
		server.ServeHTTP(w, r)
	})
}

// intercept is relay for a handler that decides what the server gets, and what comes back.
func (s shell) intercept(handle func(w http.ResponseWriter, r *http.Request, server http.Handler)) (shell, *httptest.Server) {
	s.t.Helper()
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(s.server.Config.Host)))
	proxy.Transport, proxy.FlushInterval = must(rest.TransportFor(s.server.Config)), -1
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handle(w, r, proxy) }))
	s.t.Cleanup(server.Close)
	s.write("relay.kubeconfig", fmt.Sprintf(
		"current-context: t\ncontexts: [{name: t, context: {cluster: t}}]\nclusters: [{name: t, cluster: {server: %q}}]\n", server.URL))
	return s.as(filepath.Join(s.dir, "relay.kubeconfig")), server
}

func isRealPatch(r *http.Request) bool {
	return r.Method == http.MethodPatch && !r.URL.Query().Has("dryRun")
}
