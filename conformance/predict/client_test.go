package predict

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"os"
	"path"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/http2"
	"k8s.io/apimachinery/pkg/util/yaml"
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
	host string
	http *http.Client
	// respells is for a server that spells FieldsV1 in the v7 dialect.
	respells bool
	// skips, if set, holds NeedsApply to each answer too.
	skips *skips
}

func newClient(t *testing.T) client {
	t.Helper()
	return clientOf(t, testserver.Shared(t))
}

func clientOf(t *testing.T, server *testserver.Server) client {
	t.Helper()
	httpClient, err := rest.HTTPClientFor(server.Config)
	if err != nil {
		t.Fatal(err)
	}
	return client{T: t, host: strings.TrimSuffix(server.Config.Host, "/"), http: httpClient}
}

func (c client) do(method, location, contentType string, body []byte) (code int, answer []byte) {
	c.Helper()
	request, err := http.NewRequestWithContext(c.Context(), method, c.host+location, bytes.NewReader(body))
	if err != nil {
		c.Fatal(err)
	}
	request.Header.Set("Content-Type", contentType)
	request.Header.Set("Accept", "application/json")
	response, err := c.http.Do(request)
	if reset := (http2.StreamError{}); errors.As(err, &reset) && reset.Code == http2.ErrCodeInternal && method != http.MethodGet {
		return http.StatusBadGateway, c.encode(node{"message": classCrash})
	}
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

// The classes of the refusals that are not to be predicted.
const classValueCheck, classCrash = "value check", "the server panicked"

// oldestRelease returns the built-in kinds of the real server.
func oldestRelease(t *testing.T) *openapi.Catalog {
	t.Helper()
	server, err := replay.Server(recorded.Step{})
	if err != nil {
		t.Fatal(err)
	}
	return server.Catalog
}

func readYAML(t *testing.T, file string) (content node) {
	t.Helper()
	text, err := os.ReadFile(file)
	if err == nil {
		err = yaml.Unmarshal(text, &content)
	}
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func locate(kind *openapi.Kind, namespace, name string) string {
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
		if c.respells {
			entries, err := managedfields.Entries(step.Result)
			must(c.T, err)
			step.Result, err = managedfields.WithEntries(step.Result, entries)
			must(c.T, err)
		}
		return
	}
	step.Error = recorded.Status{Code: code, Message: object.String(c.decode(answer), "message")}
	switch {
	case step.Error.Message == classCrash:
		step.ErrorClass = classCrash
	case strings.HasPrefix(step.Error.Message, "Apply failed with"):
		step.ErrorClass = recorded.ClassConflict
	case beforeValidation.MatchString(step.Error.Message):
		step.ErrorClass = classValueCheck
	case code == http.StatusInternalServerError:
		step.ErrorClass = recorded.ClassMerge
	case code == http.StatusUnprocessableEntity && step.CRD == nil && onlyValueChecks(c.decode(answer)):
		step.ErrorClass = classValueCheck
	case code == http.StatusUnprocessableEntity:
		step.ErrorClass = recorded.ClassValidation
	default:
		step.ErrorClass = recorded.ClassRequest
	}
}

// check sends a step, whose Live is the server's, and fails the test unless it
// is predicted. It returns the answered step.
func (c client) check(catalog *openapi.Catalog, location string, step recorded.Step) recorded.Step {
	c.Helper()
	sent := time.Now().Truncate(time.Second)
	c.send(location, &step)
	answered := time.Now()
	c.skips.add(c, catalog, step)
	if step.ErrorClass == classValueCheck || step.ErrorClass == classCrash {
		return step
	}
	// The server read its clock in one of the seconds that the request took.
	var mismatch string
	for now := sent; !now.After(answered); now = now.Add(time.Second) {
		alignAdoption(step, now)
		server := managedfields.Server{Catalog: catalog, Now: func() time.Time { return now }}
		if mismatch = replay.Mismatch(server, step); mismatch == "" {
			c.checkDeletion(server, location, step)
			return step
		}
	}
	c.Fatalf("%s (-server +predicted):\n%s\nthe step:\n%s", step.Name, mismatch, c.encode(step))
	return step
}

func (c client) checkDeletion(server managedfields.Server, location string, step recorded.Step) {
	c.Helper()
	if step.Result == nil || !object.Has(step.Live, "metadata", "deletionTimestamp") {
		return
	}
	if result, _ := replay.Predict(server, step); result.Deleted != (c.get(location) == nil) {
		c.Fatalf("%s: wrongly predicted that Deleted is %t:\n%s", step.Name, result.Deleted, c.encode(step))
	}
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
