package crdserver

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
)

// startParent stands in for the kube-apiserver that an extension server leans
// on, and writes a kubeconfig for it. It vouches for one token and has no services.
func startParent(token, kubeconfig string) (*httptest.Server, error) {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /apis/authentication.k8s.io/v1/tokenreviews", func(w http.ResponseWriter, r *http.Request) {
		review, _ := io.ReadAll(r.Body) // A review that was cut short is refused.
		reply(w, `{"apiVersion": "authentication.k8s.io/v1", "kind": "TokenReview",
			"status": {"authenticated": %t, "user": {"username": "admin", "groups": ["system:masters"]}}}`,
			bytes.Contains(review, []byte(token)))
	})
	mux.HandleFunc("GET /api/v1/services", func(w http.ResponseWriter, r *http.Request) {
		switch query := r.URL.Query(); {
		case query.Has("sendInitialEvents"):
			http.Error(w, "list first, then watch", http.StatusBadRequest)
		case query.Has("watch"):
			<-r.Context().Done()
		default:
			reply(w, `{"apiVersion": "v1", "kind": "ServiceList", "metadata": {"resourceVersion": "1"}}`)
		}
	})
	parent := httptest.NewServer(mux)
	if err := WriteKubeconfig(kubeconfig, parent.URL); err != nil {
		parent.Close()
		return nil, err
	}
	return parent, nil
}

func reply(w http.ResponseWriter, format string, args ...any) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = fmt.Fprintf(w, format, args...)
}

// WriteKubeconfig writes a kubeconfig for a stub that needs no credentials.
func WriteKubeconfig(file, url string) error {
	const template = `{"current-context": "stub",
		"contexts": [{"name": "stub", "context": {"cluster": "stub"}}],
		"clusters": [{"name": "stub", "cluster": {"server": %q}}]}`
	return os.WriteFile(file, fmt.Appendf(nil, template, url), 0o600)
}
