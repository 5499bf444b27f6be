package managedfields_test

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	appsconfig "k8s.io/client-go/applyconfigurations/apps/v1"
	coreconfig "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/fieldmerge/fieldmerge/internal/kube/object"
	"github.com/fieldmerge/fieldmerge/managedfields"
	"github.com/fieldmerge/fieldmerge/openapi"
)

// cached is a ConfigMap as a lister returns it, with no apiVersion or kind.
func cached() *corev1.ConfigMap {
	live := &corev1.ConfigMap{}
	if err := json.Unmarshal([]byte(`{"data": {"mode": "fast"}, "metadata": {"name": "settings", "namespace": "shop", "managedFields": [
		{"manager": "operator", "operation": "Apply", "apiVersion": "v1", "fieldsType": "FieldsV1", "fieldsV1": {"f:data": {"f:mode": {}}}}]}}`), live); err != nil {
		log.Fatal(err)
	}
	return live
}

func ExampleServer_NeedsApply() {
	var server managedfields.Server
	config := coreconfig.ConfigMap("settings", "shop").WithData(map[string]string{"mode": "fast"})
	fmt.Println(server.NeedsApply(cached(), config, "operator"))
	fmt.Println(server.NeedsApply(cached(), config, "another")) // It would become an owner.
	fmt.Println(server.NeedsApply(nil, config, "operator"))
	// Output:
	// false <nil>
	// true <nil>
	// true <nil>
}

func ExampleServer_NeedsStatusApply() {
	var live appsv1.Deployment
	_ = json.Unmarshal([]byte(`{"status": {"replicas": 2}, "metadata": {"name": "web", "namespace": "shop", "managedFields": [{"manager": "operator",
		"operation": "Apply", "subresource": "status", "apiVersion": "apps/v1", "fieldsType": "FieldsV1", "fieldsV1": {"f:status": {"f:replicas": {}}}}]}}`), &live)
	for _, replicas := range []int32{2, 3} {
		config := appsconfig.Deployment("web", "shop").WithStatus(appsconfig.DeploymentStatus().WithReplicas(replicas))
		fmt.Println(managedfields.Server{}.NeedsStatusApply(&live, config, "operator"))
	}
	// Output:
	// false <nil>
	// true <nil>
}

func ExampleToObject() {
	live, err := managedfields.ToObject(cached(), nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(managedfields.Extract(live, managedfields.ExtractOptions{Manager: "operator"}))
	// Output: map[apiVersion:v1 data:map[mode:fast] kind:ConfigMap metadata:map[name:settings namespace:shop]] <nil>
}

// Thing is a custom type that the catalog may or may not have.
type Thing struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              map[string]string `json:"spec"`
}

func TestNeedsApplyTakesEveryForm(t *testing.T) {
	asMap, _ := managedfields.ToObject(cached(), nil)
	config := coreconfig.ConfigMap("settings", "shop").WithData(map[string]string{"mode": "fast"})
	configMap, _ := managedfields.ToObject(config, nil)
	typedConfig := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "settings"}, Data: map[string]string{"mode": "fast"}}
	pointer := cached()
	for _, live := range []any{pointer, *cached(), asMap, &unstructured.Unstructured{Object: asMap}, unstructured.Unstructured{Object: asMap}} {
		for _, config := range []any{config, *config, configMap, typedConfig} {
			if needed, err := (managedfields.Server{}).NeedsApply(live, config, "operator"); needed || err != nil {
				t.Errorf("%T and %T: %t, %v", live, config, needed, err)
			}
		}
	}
	if diff := cmp.Diff(cached(), pointer); diff != "" {
		t.Errorf("the cache's object was changed:\n%s", diff)
	}
}

func TestNeedsApplyInDoubt(t *testing.T) {
	config := func() *coreconfig.ConfigMapApplyConfiguration {
		return coreconfig.ConfigMap("settings", "shop").WithData(map[string]string{"mode": "fast"})
	}
	edited := func(edit func(*corev1.ConfigMap)) *corev1.ConfigMap {
		live := cached()
		edit(live)
		return live
	}
	unknown := aThing(t, `{spec: {a: p}, metadata: {name: it, managedFields: [
		{manager: operator, operation: Apply, apiVersion: example.test/v1, fieldsType: FieldsV1, fieldsV1: {"f:spec": {".": {}, "f:a": {}}}}]}}`)
	for name, c := range map[string]struct {
		live, config any
		err          string
	}{
		"a nil pointer":          {(*corev1.ConfigMap)(nil), config(), ""},
		"an empty struct":        {&corev1.ConfigMap{}, config(), ""},
		"an empty map":           {map[string]any{}, config(), ""},
		"an empty Unstructured":  {&unstructured.Unstructured{}, config(), ""},
		"stripped managedFields": {edited(func(c *corev1.ConfigMap) { c.ManagedFields = nil }), config(), ""},
		"a dropped field":        {cached(), coreconfig.ConfigMap("settings", "shop"), ""},
		"another name":           {cached(), config().WithName("other"), ""},
		"a stale version":        {edited(func(c *corev1.ConfigMap) { c.ResourceVersion = "2" }), config().WithResourceVersion("1"), ""},
		"the end of a deletion":  {edited(func(c *corev1.ConfigMap) { c.DeletionTimestamp = &metav1.Time{Time: time.Now()} }), config(), ""},
		"no schema":              {unknown, aThing(t, "spec: {a: p}"), ""},
		"another kind":           {&corev1.Secret{}, config(), ""},
		"no configuration":       {cached(), nil, "the configuration: it is nil"},
		"text":                   {"settings", config(), "the live object: a string is no object"},
		"a map without a kind":   {cached(), map[string]any{}, "no apiVersion or no kind"},
		"a type without a kind":  {&Thing{}, &Thing{}, "set its TypeMeta"},
	} {
		for _, catalog := range []*openapi.Catalog{nil, openapi.Join(openapi.Deduced(), openapi.Builtin())} {
			needed, err := managedfields.Server{Catalog: catalog}.NeedsApply(c.live, c.config, "operator")
			if !needed || (err == nil) != (c.err == "") || !strings.Contains(fmt.Sprint(err), c.err) {
				t.Errorf("%s: %t, %v", name, needed, err)
			}
		}
	}
}

func TestTheKindOfACustomType(t *testing.T) {
	text, err := os.ReadFile("../testdata/apply/crd.yaml")
	if err != nil {
		t.Fatal(err)
	}
	catalog, _ := openapi.Load(text)
	config := &Thing{ObjectMeta: metav1.ObjectMeta{Name: "it"}, Spec: map[string]string{"mode": "manual"}}
	manifest, err := managedfields.ToObject(config, catalog)
	if err != nil || object.APIVersion(manifest) != "example.com/v1" {
		t.Fatal(manifest, err)
	}
	server := managedfields.Server{Catalog: catalog}
	result, _ := server.Apply(managedfields.Request{Object: manifest, Manager: "m"})
	var live Thing
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(result.Object, &live); err != nil {
		t.Fatal(err)
	}
	live.TypeMeta = metav1.TypeMeta{}
	if needed, err := server.NeedsApply(&live, config, "m"); needed || err != nil {
		t.Error(needed, err)
	}
}

// TestTheShortCutAgreesWithItsDefinition sends each recorded apply, and sends it again.
func TestTheShortCutAgreesWithItsDefinition(t *testing.T) {
	taken := 0
	for _, step := range recordedSteps(t) {
		for _, live := range []map[string]any{step.Live, step.Result} {
			request := managedfields.Request{Live: live, Object: step.Request, Manager: step.Manager, Subresource: step.Subresource}
			shortCut, needed := serverOfStep(t, step).MergesToNothing(request)
			if shortCut && needed {
				t.Errorf("%s: only the short cut skips it", step.Name)
			} else if shortCut {
				taken++
			}
		}
	}
	if taken < 100 {
		t.Errorf("the short cut was taken only %d times", taken)
	}
}

func TestApplyThatMovesOnlyTheGenerationIsNeeded(t *testing.T) {
	catalog, err := openapi.FromCRD(objectFrom(t, `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.test}
spec:
  group: example.test
  names: {kind: Widget, plural: widgets}
  scope: Namespaced
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {
      inner: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}}}}}}}
  - {name: v2, served: true, storage: false, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {
      unstored: {type: string, default: x}, inner: {type: object, x-kubernetes-preserve-unknown-fields: true, x-kubernetes-map-type: atomic,
        properties: {port: {type: integer, default: 1}}}}}}}}}`))
	if err != nil {
		t.Fatal(err)
	}
	server := managedfields.Server{Catalog: catalog}
	for _, c := range []struct {
		name, version, spec string
		want                bool
	}{
		{"all is stored", "v1", `{inner: {apiVersion: v1, kind: Thing, metadata: {name: a}}}`, false},
		{"empty embedded labels", "v1", `{inner: {apiVersion: v1, kind: Thing, metadata: {name: a, labels: {}}}}`, true},
		{"a default that is not stored", "v2", `{inner: {apiVersion: v1, kind: Thing}}`, true},
		{"an equal merge, which gets no defaults", "v2", `{inner: {apiVersion: v1, kind: Thing, port: 1}}`, false},
	} {
		config := objectFrom(t, `{apiVersion: example.test/`+c.version+`, kind: Widget, metadata: {name: w, namespace: shop}, spec: `+c.spec+`}`)
		created, err := server.Apply(managedfields.Request{Object: config, Manager: "operator"})
		if err != nil {
			t.Fatal(err)
		}
		if got, err := server.NeedsApply(created.Object, config, "operator"); got != c.want || err != nil {
			t.Errorf("%s: got %t, %v, want %t", c.name, got, err, c.want)
		}
	}
}
