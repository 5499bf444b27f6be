package predict

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/rest"
	kjson "sigs.k8s.io/json"

	"github.com/fieldmerge/fieldmerge/conformance/internal/testserver"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
	"github.com/fieldmerge/fieldmerge/internal/testutil/recorded"
	"github.com/fieldmerge/fieldmerge/internal/testutil/recorded/replay"
	"github.com/fieldmerge/fieldmerge/managedfields"
	"github.com/fieldmerge/fieldmerge/openapi"
)

func TestMain(m *testing.M) { testserver.Main(m) }

// client sends requests byte for byte as given, which typed clients do not.
type client struct {
	*testing.T
	server *testserver.Server
	http   *http.Client
}

func newClient(t *testing.T) client {
	t.Helper()
	server := testserver.Shared(t)
	httpClient, err := rest.HTTPClientFor(server.Config)
	if err != nil {
		t.Fatal(err)
	}
	return client{T: t, server: server, http: httpClient}
}

func (c client) do(method, location, contentType string, body []byte) (code int, answer []byte) {
	c.Helper()
	request, err := http.NewRequestWithContext(c.Context(), method, strings.TrimSuffix(c.server.Config.Host, "/")+location, bytes.NewReader(body))
	if err != nil {
		c.Fatal(err)
	}
	request.Header.Set("Content-Type", contentType)
	request.Header.Set("Accept", "application/json")
	response, err := c.http.Do(request)
	if err != nil {
		c.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	if answer, err = io.ReadAll(response.Body); err != nil {
		c.Fatal(err)
	}
	return response.StatusCode, answer
}

func (c client) decode(text []byte) (obj map[string]any) {
	c.Helper()
	if err := kjson.UnmarshalCaseSensitivePreserveInts(text, &obj); err != nil {
		c.Fatalf("%v: %s", err, text)
	}
	return obj
}

func (c client) encode(v any) []byte {
	c.Helper()
	text, err := json.Marshal(v)
	if err != nil {
		c.Fatal(err)
	}
	return text
}

// get returns nil if there is no such object.
func (c client) get(location string) map[string]any {
	c.Helper()
	code, answer := c.do(http.MethodGet, location, "", nil)
	if code == http.StatusNotFound {
		return nil
	}
	if code != http.StatusOK {
		c.Fatalf("GET %s: %s", location, answer)
	}
	return c.decode(answer)
}

const namespace = "default"

func locate(kind *openapi.Kind, name string) string {
	location := "/apis/" + kind.APIVersion()
	if kind.Group == "" {
		location = "/api/v1"
	}
	if kind.Scope == openapi.ScopeNamespaced {
		location += "/namespaces/" + namespace
	}
	return path.Join(location, kind.Plural, name)
}

// send makes a step's request, and fills in the server's answer.
func (c client) send(location string, step *recorded.Step) {
	c.Helper()
	method, contentType, target := http.MethodPut, "application/json", path.Join(location, step.Subresource)
	query := url.Values{"fieldManager": {step.Manager}}
	if step.Op == "apply" {
		method, contentType = http.MethodPatch, "application/apply-patch+yaml"
		query.Set("force", strconv.FormatBool(step.Force))
	} else if step.Live == nil && step.Subresource == "" {
		method, target = http.MethodPost, path.Dir(location)
	}
	code, answer := c.do(method, target+"?"+query.Encode(), contentType, c.encode(step.Request))
	if code < http.StatusMultipleChoices {
		if step.Result = c.decode(answer); step.Subresource == "scale" {
			step.Result = c.get(location)
		}
		return
	}
	step.Error = recorded.Status{Code: code, Message: object.String(c.decode(answer), "message")}
	switch {
	case strings.HasPrefix(step.Error.Message, "Apply failed with"):
		step.ErrorClass = recorded.ClassConflict
	case code == http.StatusInternalServerError:
		step.ErrorClass = recorded.ClassMerge
	case code == http.StatusUnprocessableEntity:
		step.ErrorClass = recorded.ClassValidation
	default:
		step.ErrorClass = recorded.ClassRequest
	}
}

// check sends a step, whose Live is the server's, and fails the test unless it
// is predicted outside the ignored JSON pointers. It returns the answered step.
func (c client) check(catalog *openapi.Catalog, location string, step recorded.Step, ignored ...string) recorded.Step {
	c.Helper()
	sent := time.Now().Truncate(time.Second)
	c.send(location, &step)
	answered := time.Now()
	if step.ErrorClass == recorded.ClassValidation && strings.Contains(step.Error.Message, ": Required value") {
		// Pruning can take a required field, which only validation notices.
		if _, err := replay.Predict(managedfields.Server{Catalog: catalog}, step); err != nil {
			c.Fatalf("%s: predicted %v, but the server merged it: %s", step.Name, err, step.Error.Message)
		}
		step.ErrorClass = "unpredicted validation"
		return step
	}
	// The server read its clock in one of the seconds that the request took.
	var mismatch string
	for now := sent; !now.After(answered); now = now.Add(time.Second) {
		alignAdoption(step, now)
		server := managedfields.Server{Catalog: catalog, Now: func() time.Time { return now }}
		if mismatch = replay.Mismatch(server, step, ignored...); mismatch == "" {
			return step
		}
	}
	c.Fatalf("%s (-server +predicted):\n%s\nthe step:\n%s", step.Name, mismatch, c.encode(step))
	return step
}

// alignAdoption sets the time of a new before-first-apply entry, for which the
// server reads its clock a second time.
func alignAdoption(step recorded.Step, now time.Time) {
	if len(object.List(step.Live, "metadata", "managedFields")) > 0 {
		return
	}
	for _, item := range object.List(step.Result, "metadata", "managedFields") {
		if entry := item.(map[string]any); entry["manager"] == "before-first-apply" && entry["time"] != nil {
			entry["time"] = now.UTC().Format(time.RFC3339)
		}
	}
}

// backdate makes every entry older, each by another amount, so that a time that
// moves can be told from one that stays without waiting for the clock.
func backdate(obj map[string]any, age func() time.Duration) {
	for _, item := range object.List(obj, "metadata", "managedFields") {
		entry := item.(map[string]any)
		if at, err := time.Parse(time.RFC3339, object.String(entry, "time")); err == nil {
			entry["time"] = at.Add(-age()).Format(time.RFC3339)
		}
	}
}
