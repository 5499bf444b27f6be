package managedfields_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/fieldmerge/fieldmerge/internal/kube/object"
	"github.com/fieldmerge/fieldmerge/internal/testutil/recorded"
	"github.com/fieldmerge/fieldmerge/internal/testutil/recorded/replay"
	"github.com/fieldmerge/fieldmerge/managedfields"
	"github.com/fieldmerge/fieldmerge/openapi"
)

// unpredictableSteps lists every recorded step that does not come out wholly as
// the server answered. A listed step that has a result must still match outside
// the parts that its recording marks; one that was refused must be accepted.
var unpredictableSteps = []struct {
	reason string
	steps  []string
}{
	{"the server's code fills in the defaults of a built-in kind", []string{
		"before-first-apply-deployment/1", "client-side-upgrade-deployment/1", "conflict-nested-paths/1",
		"deployment-sidecar/1", "deployment-sidecar/2", "duplicates-env/1", "key-default-container-port/1",
		"key-missing-container-port/1", "key-missing-host-aliases/1", "key-missing-image-pull-secrets/1",
		"key-missing-topology-spread/1", "key-optional-resource-claim/1", "key-optional-share-id/1",
		"null-and-empty-deployment/1", "null-and-empty-deployment/3", "quantity-canonical/1",
		"replicas-dropped/1", "replicas-dropped/2", "replicas-handover/1", "replicas-scale-subresource/1",
		"statefulset-claims/1", "status-deployment/1",
	}},
	{"the server fills in a Service's defaults and allocates its addresses", []string{"service-created-by-update/1"}},
	{"the server's code keeps only the name of a ServiceAccount's secrets", []string{"key-missing-all-service-account/3"}},
	{"the server's code converts between versions of a built-in kind", []string{
		"hpa-two-versions/2", "hpa-two-versions/3", "hpa-two-versions/4",
	}},
	{"validation of a built-in kind refuses the merged object", []string{
		"key-missing-container-port/2", "key-missing-container-port/4", "key-missing-host-aliases/2",
		"key-missing-topology-spread/2", "key-optional-share-id/7",
	}},
	{"validation refuses a custom resource that lacks a required field", []string{
		"evolve-promote-absent-field-to-key/2", "evolve-promote-absent-field-to-key/3",
		"evolve-promote-absent-field-to-key/5", "evolve-promote-absent-field-to-key/6", "key-missing-required-crd/2",
	}},
	{"validation knows more of a value's type than the merge schema does", []string{
		"bad-input-crd/7", "int-or-string/4", "int-or-string/5",
	}},
}

func recordedSteps(t *testing.T) []recorded.Step {
	t.Helper()
	steps, err := recorded.Load(recorded.Dir())
	if err != nil {
		t.Fatal(err)
	}
	return steps
}

func serverOfStep(t *testing.T, step recorded.Step) managedfields.Server {
	t.Helper()
	server := managedfields.Server{Now: step.Now}
	if step.CRD != nil {
		var err error
		if server.Catalog, err = openapi.FromCRD(step.CRD); err != nil {
			t.Fatalf("%s: %v", step.Name, err)
		}
	}
	return server
}

func TestReplay(t *testing.T) {
	reasons := map[string]string{}
	for _, group := range unpredictableSteps {
		for _, name := range group.steps {
			reasons[name] = group.reason
		}
	}
	for _, step := range recordedSteps(t) {
		reason, listed := reasons[step.Name]
		delete(reasons, step.Name)
		t.Run(step.Name, func(t *testing.T) {
			server := serverOfStep(t, step)
			mismatch := replay.Mismatch(server, step)
			switch {
			case !listed && mismatch != "":
				t.Errorf("(-server +predicted):\n%s", mismatch)
			case !listed:
			case mismatch == "":
				t.Errorf("is predicted, yet listed as unpredictable because %s", reason)
			case step.Exact:
				t.Errorf("is recorded as exact, so it may not be listed:\n%s", mismatch)
			case step.Result != nil:
				if mismatch := replay.Mismatch(server, step, step.Unpredictable...); mismatch != "" {
					t.Errorf("differs outside its unpredictable parts (-server +predicted):\n%s", mismatch)
				}
			default:
				if _, err := replay.Predict(server, step); err != nil {
					t.Errorf("is refused for another reason than that %s: %v", reason, err)
				}
			}
		})
	}
	for name := range reasons {
		t.Errorf("%s is listed as unpredictable, but is not recorded", name)
	}
}

func TestRefusalsUseTheServersWords(t *testing.T) {
	worded := []string{
		"status-crd-update/1",               // ours says why the object is not created
		"key-missing-all-service-account/4", // the server names the step that met the faulty object
	}
	for _, step := range recordedSteps(t) {
		if step.ErrorClass != recorded.ClassMerge && step.ErrorClass != recorded.ClassRequest || slices.Contains(worded, step.Name) {
			continue
		}
		_, err := replay.Predict(serverOfStep(t, step), step)
		if err == nil {
			t.Fatalf("%s: accepted", step.Name)
		}
		// What follows "got" is a dump of the server's private types.
		want, _, _ := strings.Cut(strings.TrimPrefix(step.Error.Message, `PatchOptions.meta.k8s.io "" is invalid: `), ", got ")
		if got, _, _ := strings.Cut(err.Error(), ", got "); got != want {
			t.Errorf("%s:\n got %s\nwant %s", step.Name, got, want)
		}
	}
}

func TestConvertHookMakesOtherVersionsExact(t *testing.T) {
	convertAutoscaler := func(obj map[string]any, apiVersion string) (map[string]any, error) {
		delete(obj, "status")
		spec := object.Map(obj, "spec")
		if target, found := spec["targetCPUUtilizationPercentage"]; found && apiVersion == "autoscaling/v2" {
			delete(spec, "targetCPUUtilizationPercentage")
			spec["metrics"] = []any{map[string]any{"type": "Resource", "resource": map[string]any{
				"name": "cpu", "target": map[string]any{"type": "Utilization", "averageUtilization": target},
			}}}
		}
		if metrics := object.List(spec, "metrics"); metrics != nil && apiVersion == "autoscaling/v1" {
			delete(spec, "metrics")
			spec["targetCPUUtilizationPercentage"], _ = object.Get(metrics[0].(map[string]any), "resource", "target", "averageUtilization")
		}
		return obj, nil
	}
	replayed := 0
	for _, step := range recordedSteps(t) {
		if strings.HasPrefix(step.Name, "hpa-two-versions/") {
			replayed++
			if mismatch := replay.Mismatch(managedfields.Server{Now: step.Now, Convert: convertAutoscaler}, step); mismatch != "" {
				t.Errorf("%s (-server +predicted):\n%s", step.Name, mismatch)
			}
		}
	}
	if replayed == 0 {
		t.Fatal("no step was replayed")
	}
}

// scribble changes every map and list in v.
func scribble(v any) {
	switch v := v.(type) {
	case map[string]any:
		for _, item := range v {
			scribble(item)
		}
		if v != nil {
			v["scribbled"] = true
		}
	case []any:
		for i, item := range v {
			scribble(item)
			v[i] = "scribbled"
		}
	}
}

func TestWritesNeitherChangeNorShareTheirInputs(t *testing.T) {
	untouched := recordedSteps(t)
	for i, step := range recordedSteps(t) {
		server := serverOfStep(t, step)
		if first, err := replay.Predict(server, step); err == nil {
			want := object.Clone(first.Object)
			scribble(first.Object)
			scribble(first.Live)
			if again, err := replay.Predict(server, step); err != nil || !cmp.Equal(want, again.Object) {
				t.Errorf("%s: changing a result changed the next one (%v)", step.Name, err)
			}
		}
		if diff := cmp.Diff(untouched[i], step); diff != "" {
			t.Fatalf("%s: the inputs changed:\n%s", step.Name, diff)
		}
	}
}

func TestConcurrentWritesShareServersAndInputs(t *testing.T) {
	const goroutines = 4
	var running sync.WaitGroup
	for _, step := range recordedSteps(t) {
		if !step.Exact {
			continue
		}
		server := serverOfStep(t, step)
		for range goroutines {
			running.Add(1)
			go func() {
				defer running.Done()
				if mismatch := replay.Mismatch(server, step); mismatch != "" {
					t.Errorf("%s (-server +predicted):\n%s", step.Name, mismatch)
				}
			}()
		}
	}
	running.Wait()
}

// damage replaces about one value in twelve by one of another shape.
func damage(random *rand.Rand, v any) any {
	if random.IntN(12) == 0 {
		shapes := []any{nil, "", "x", int64(1), true, []any{}, []any{nil}, map[string]any{}, map[string]any{"x": nil}}
		return shapes[random.IntN(len(shapes))]
	}
	switch v := v.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(v)) {
			v[name] = damage(random, v[name])
		}
	case []any:
		for i := range v {
			v[i] = damage(random, v[i])
		}
	}
	return v
}

func TestDamagedInputIsRefusedOrGivesSoundEntries(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, sound := range recordedSteps(t) {
		server := serverOfStep(t, sound)
		for round := range 4 {
			step := sound
			target := []*map[string]any{&step.Live, &step.Request}[round%2]
			*target, _ = damage(random, object.Clone(*target)).(map[string]any)
			if result, err := replay.Predict(server, step); err == nil {
				if _, err := managedfields.Entries(result.Object); err != nil {
					t.Errorf("%s: %v", step.Name, err)
				}
			}
		}
	}
}
