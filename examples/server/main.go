// Command server is an HTTP API with server-side apply, for one document.
package main

import (
	_ "embed"
	"encoding/json"
	"errors"
	"log"
	"net/http"
	"sync"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/merge"
	"github.com/fieldmerge/fieldmerge/openapi"
	"github.com/fieldmerge/fieldmerge/typed"
)

//go:embed schema.yaml
var schema []byte

// api is ready to be stored as JSON.
type api struct {
	Object any                     `json:"object"`
	Owners fieldpath.ManagedFields `json:"owners"`
	route  typed.ParseableType
	mu     sync.Mutex
}

// ServeHTTP applies on PATCH, and replaces the document on PUT.
func (a *api) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var body any
	readErr := json.NewDecoder(http.MaxBytesReader(w, r.Body, 1<<20)).Decode(&body)
	sent, err := a.route.FromUnstructured(body)
	manager := r.URL.Query().Get("manager")
	if err := errors.Join(readErr, err); err != nil || manager == "" {
		http.Error(w, errors.Join(err, errors.New("send a route, with ?manager=NAME")).Error(), http.StatusBadRequest)
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	var updater merge.Updater
	var owners fieldpath.ManagedFields
	result, err := a.route.FromUnstructured(a.Object)
	if err == nil && r.Method == http.MethodPut {
		result, owners, err = updater.Update(result, sent, "v1", a.Owners, manager)
	} else if err == nil {
		result, owners, err = updater.Apply(result, sent, "v1", a.Owners, manager, r.URL.Query().Get("force") == "true")
	}
	var conflicts merge.Conflicts
	switch {
	case errors.As(err, &conflicts):
		paths := map[string][]string{}
		for _, c := range conflicts {
			paths[c.Manager] = append(paths[c.Manager], fieldpath.FormatPath(c.Path))
		}
		w.WriteHeader(http.StatusConflict)
		_ = json.NewEncoder(w).Encode(map[string]any{"conflicts": paths})
	case err != nil:
		http.Error(w, err.Error(), http.StatusInternalServerError)
	default:
		if a.Owners = owners; result != nil { // An apply that changes no value returns nil.
			a.Object = result.AsValue().Unstructured()
		}
		_ = json.NewEncoder(w).Encode(a)
	}
}

func main() {
	route, err := openapi.FromJSONSchema(schema, "")
	if err != nil {
		log.Fatal(err)
	}
	handler := &api{route: route}
	http.Handle("PATCH /route", handler)
	http.Handle("PUT /route", handler)
	log.Fatal(http.ListenAndServe("127.0.0.1:8080", nil))
}
