package apiserver

import (
	"bytes"
	"errors"
	"net/http"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/rest"

	"github.com/fieldmerge/fieldmerge/conformance/internal/crdserver"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
	"github.com/fieldmerge/fieldmerge/internal/testutil/recorded"
)

// answer is a server's reply: an object, or a refusal.
type answer struct {
	Object  map[string]any
	Code    int
	Message string
	Causes  []string
}

// refusedSinceRecording has the codes of requests that the recorded server, 1.34,
// accepted and that later ones refuse on either engine.
var refusedSinceRecording = map[string]int{
	// The live object has a status manager that owns a label. This server ignores
	// metadata in a status apply, so dropping the label prunes the name as well.
	"status-crd/7": http.StatusBadRequest,
}

// testReplay sends every recorded request to both builds and compares what they
// answer and what they then hold.
func (r rig) testReplay(t *testing.T, reference, dropIn build) {
	theirs, ours := r.start(t, reference, "/replay-"+reference.String()), r.start(t, dropIn, "/replay-"+dropIn.String())
	var steps, refused atomic.Int64
	r.eachHistory(t, func(t *testing.T, _ int, history []recorded.Step) {
		want, got := theirs.replay(t, history), ours.replay(t, history)
		for i, step := range history {
			if diff := cmp.Diff(want[i].comparable(t, step), got[i].comparable(t, step)); diff != "" {
				t.Errorf("%s (-reference +drop-in):\n%s", step.Name, diff)
			}
			// Two servers that refused everything for some fault of this test would agree too.
			if code := max(step.Error.Code, refusedSinceRecording[step.Name]); got[i].Code != code {
				t.Errorf("%s: code %d (%s), want %d", step.Name, got[i].Code, got[i].Message, code)
			}
			if steps.Add(1); got[i].Code != 0 {
				refused.Add(1)
			}
		}
	})
	t.Logf("%d histories, %d requests, of which %d were refused", len(r.histories), steps.Load(), refused.Load())
}

// replay returns the server's answer to each step.
func (s server) replay(t *testing.T, history []recorded.Step) []answer {
	t.Helper()
	var answers []answer
	for i, step := range history {
		at := address(step)
		key := []byte(path.Join(s.prefix, object.String(step.CRD, "spec", "group"), at.Plural, at.Namespace, at.Name))
		s.etcd(t, "deleterange", map[string][]byte{"key": key})
		if i == 0 || !reflect.DeepEqual(step.CRD, history[i-1].CRD) {
			check(t, s.Install(step.CRD))
		}
		// The order of managedFields, and which entries are folded together,
		// follow their times. Storing the recorded object, rather than the last
		// answer, gives both builds the same times however long a step takes.
		if step.Live != nil {
			live := object.Clone(step.Live)
			object.Delete(live, "metadata", "resourceVersion")
			s.etcd(t, "put", map[string][]byte{"key": key, "value": encode(t, live)})
		}
		answers = append(answers, s.send(t, step))
	}
	return answers
}

// address takes what it can from the live object, since some requests get their
// own envelope wrong on purpose.
func address(step recorded.Step) crdserver.Address {
	if step.Live != nil {
		return crdserver.AddressOf(step.CRD, step.Live)
	}
	return crdserver.AddressOf(step.CRD, step.Request)
}

func (s server) send(t *testing.T, step recorded.Step) answer {
	t.Helper()
	at, body := address(step), object.Clone(step.Request)
	if step.Live != nil && object.String(body, "metadata", "resourceVersion") == object.String(step.Live, "metadata", "resourceVersion") {
		object.Map(body, "metadata")["resourceVersion"] = object.String(s.get(t, at), "metadata", "resourceVersion")
	}
	var request *rest.Request
	switch {
	case step.Op == "apply":
		request = s.Apply(at, step.Manager, step.Force, encode(t, body))
	case step.Live == nil:
		request = at.Collection(s.Client.Post()).Param("fieldManager", step.Manager).Body(encode(t, body))
	default:
		request = at.Object(s.Client.Put()).Param("fieldManager", step.Manager).Body(encode(t, body))
	}
	if step.Subresource != "" {
		request.SubResource(step.Subresource)
	}
	a := do(t, request)
	if a.Code == 0 && step.Subresource == "scale" {
		a.Object = s.get(t, at) // The reply is a Scale, which has no managedFields.
	}
	return a
}

func (s server) get(t *testing.T, at crdserver.Address) map[string]any {
	t.Helper()
	a := do(t, at.Object(s.Client.Get()))
	if a.Code != 0 {
		t.Fatalf("reading %v: %s", at, a.Message)
	}
	return a.Object
}

func do(t *testing.T, request *rest.Request) answer {
	t.Helper()
	var a answer
	result := request.Do(t.Context())
	if refusal := (*apierrors.StatusError)(nil); errors.As(result.Error(), &refusal) {
		a.Code, a.Message = int(refusal.ErrStatus.Code), refusal.ErrStatus.Message
		if details := refusal.ErrStatus.Details; details != nil {
			for _, cause := range details.Causes {
				a.Causes = append(a.Causes, cause.Field+": "+cause.Message)
			}
		}
		return a
	}
	data, err := result.Raw()
	check(t, err)
	check(t, json.Unmarshal(data, &a.Object))
	return a
}

// After "got ", the reference dumps its private structs.
var valueDump = regexp.MustCompile(`got .*`)

// comparable returns the answer without what two runs of one build would not
// agree on: what the server assigns, the clock, and the order of Go's maps.
func (a answer) comparable(t *testing.T, step recorded.Step) answer {
	t.Helper()
	// The server's schema validator finds causes in map order, and the message repeats them.
	causes := slices.Sorted(slices.Values(a.Causes))
	message := strings.Replace(a.Message, strings.Join(a.Causes, ", "), strings.Join(causes, ", "), 1)
	lines := strings.Split(valueDump.ReplaceAllString(message, "got "), "\n")
	slices.Sort(lines[1:])
	a.Message, a.Causes = strings.Join(lines, "\n"), causes
	if a.Object == nil {
		return a
	}
	a.Object = recorded.Comparable(a.Object)
	sent := encode(t, []any{step.Live, step.Request})
	for _, item := range object.List(a.Object, "metadata", "managedFields") {
		if entry := item.(map[string]any); !bytes.Contains(sent, []byte(object.String(entry, "time"))) {
			entry["time"] = "now"
		}
	}
	return a
}

func TestARefusalKeepsAllButTheOrderOfItsCauses(t *testing.T) {
	refusal := answer{
		Code:    http.StatusUnprocessableEntity,
		Message: `Driver "disk" is invalid: [spec.size: too small, or absent, spec.mode: unknown]`,
		Causes:  []string{"spec.size: too small, or absent", "spec.mode: unknown"},
	}
	want := answer{
		Code:    http.StatusUnprocessableEntity,
		Message: `Driver "disk" is invalid: [spec.mode: unknown, spec.size: too small, or absent]`,
		Causes:  []string{"spec.mode: unknown", "spec.size: too small, or absent"},
	}
	if diff := cmp.Diff(want, refusal.comparable(t, recorded.Step{})); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
