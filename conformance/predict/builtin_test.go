package predict

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/fieldmerge/fieldmerge/internal/kube/object"
	"github.com/fieldmerge/fieldmerge/internal/testutil/recorded"
	"github.com/fieldmerge/fieldmerge/internal/testutil/recorded/replay"
	"github.com/fieldmerge/fieldmerge/managedfields"
	"github.com/fieldmerge/fieldmerge/openapi"
)

// builtinObject is an object of testdata/builtins.yaml on the server.
type builtinObject struct {
	client
	kind     *openapi.Kind
	location string
	manifest node
}

func forEachBuiltin(t *testing.T, name string, wanted func(*openapi.Kind) bool, test func(builtinObject)) {
	t.Helper()
	c := newClient(t)
	text, err := os.ReadFile("testdata/builtins.yaml")
	if err == nil {
		text, err = yaml.YAMLToJSON(text)
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, item := range object.List(c.decode(fmt.Appendf(nil, `{"items":%s}`, text)), "items") {
		manifest := item.(node)
		kind, err := oldestRelease(t).Lookup(object.String(manifest, "apiVersion"), object.String(manifest, "kind"))
		if err != nil {
			t.Fatal(err)
		}
		if !wanted(kind) {
			continue
		}
		name := cmp.Or(object.String(manifest, "metadata", "name"), name)
		object.Set(manifest, name, "metadata", "name")
		t.Run(kind.Kind, func(t *testing.T) {
			o := builtinObject{client: newClient(t), kind: kind, location: locate(kind, namespace, name), manifest: manifest}
			created := recorded.Step{Op: "apply", Manager: "creator", Request: manifest}
			if o.send(o.location, &created); created.Result == nil {
				t.Fatal(created.Error)
			}
			o.settled(kind, o.location)
			test(o)
		})
	}
}

// conditionsOfControllers has the kinds whose status a controller inside the server writes.
var conditionsOfControllers = map[string]int{"APIService": 1, "FlowSchema": 1, "CustomResourceDefinition": 2}

// settled returns an object once those controllers are done with it, so that they do not
// come between a read and a write.
func (c client) settled(kind *openapi.Kind, location string) node {
	conditions := conditionsOfControllers[kind.Kind]
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		obj := c.get(location)
		found := object.Maps(obj, "status", "conditions")
		isSettled := len(found) >= conditions
		for _, condition := range found[:min(conditions, len(found))] {
			isSettled = isSettled && (kind.Kind == "FlowSchema" || condition["status"] == "True")
		}
		if kind.Kind == "CustomResourceDefinition" {
			isSettled = isSettled && object.Equal(object.Map(obj, "spec", "names"), object.Map(obj, "status", "acceptedNames"))
		}
		if isSettled || obj == nil {
			return obj
		}
	}
	c.Fatal("the server did not write the status")
	return nil
}

func (o builtinObject) step(name string, step recorded.Step) recorded.Step {
	o.Helper()
	step.Name, step.Live = name, o.get(o.location)
	return o.check(oldestRelease(o.T), o.location, step)
}

// edit updates the live object, with its entries backdated.
func (o builtinObject) edit(manager, subresource string, change func(obj node)) {
	o.Helper()
	obj := o.get(o.location)
	backdate(obj, func() time.Duration { return time.Minute })
	change(obj)
	if step := o.step("update by "+manager, recorded.Step{Op: "update", Manager: manager, Subresource: subresource, Request: obj}); step.Result == nil {
		o.Fatal(step.Error)
	}
}

func markedBy(manager string) node {
	return node{
		"labels":          node{manager: "x"},
		"annotations":     node{manager: "x"},
		"finalizers":      []any{"example.test/" + manager},
		"ownerReferences": []any{node{"apiVersion": "v1", "kind": "Node", "name": manager, "uid": manager}},
	}
}

func TestExistingObjectsOfBuiltinKinds(t *testing.T) {
	forEachBuiltin(t, "existing", func(*openapi.Kind) bool { return true }, func(o builtinObject) {
		o.edit("labeller", "", func(obj node) { object.Set(obj, "x", "metadata", "labels", "edited") })
		o.step("unchanged manifest", recorded.Step{Op: "apply", Manager: "creator", Request: o.manifest})
		if o.kind.HasSubresource("status") {
			marked := object.Clone(o.manifest)
			maps.Copy(object.Map(marked, "metadata"), markedBy("applier"))
			o.step("apply to status", recorded.Step{Op: "apply", Manager: "applier", Subresource: "status", Request: marked})
			o.edit("updater", "status", func(obj node) { object.Set(obj, "x", "metadata", "annotations", "updater") })
		}
		o.edit("eraser", "", func(obj node) { object.Set(obj, []any{}, "metadata", "managedFields") })
		o.step("first apply", recorded.Step{Op: "apply", Manager: "creator", Request: o.manifest, Force: true})
	})
}

func TestScaleOfBuiltinKinds(t *testing.T) {
	d := dice{rand.New(rand.NewPCG(*firstSeed, 0))}
	forEachBuiltin(t, "scaled", func(kind *openapi.Kind) bool { return kind.HasSubresource("scale") }, func(o builtinObject) {
		for number := range stepsPerObject {
			replicas := d.Int64N(3)
			step := recorded.Step{Op: pick(d, "apply", "update"), Manager: pick(d, "creator", "scaler"), Force: d.oneIn(2)}
			switch d.IntN(5) {
			case 0:
				o.edit("editor", "", func(obj node) { object.Set(obj, replicas, "spec", "replicas") })
				continue
			case 1:
				step.Op, step.Request = "apply", object.Clone(o.manifest)
			default:
				step.Subresource = "scale"
				step.Request = node{"apiVersion": "autoscaling/v1", "kind": "Scale", "metadata": node{"name": "scaled"}}
			}
			object.Set(step.Request, replicas, "spec", "replicas")
			o.step(fmt.Sprint("step ", number+1), step)
		}
	})
}

func TestWhatTheServerAcceptsIsNotRefused(t *testing.T) {
	histories := object.Map(readYAML(t, "testdata/accepted.yaml"), "histories")
	newClient(t).createNamespace("accepted")
	for name := range histories {
		t.Run(name, func(t *testing.T) {
			c, catalog := newClient(t), oldestRelease(t)
			for _, manifest := range object.Maps(histories, name) {
				object.Set(manifest, name, "metadata", "name")
				kind, err := catalog.Lookup(object.APIVersion(manifest), object.Kind(manifest))
				must(t, err)
				location := locate(kind, "accepted", name)
				step := recorded.Step{Op: "apply", Manager: "m", Live: c.get(location), Request: manifest}
				if c.send(location, &step); step.Result == nil {
					t.Fatal(step.Error)
				}
				result, err := replay.Predict(managedfields.Server{Catalog: catalog}, step)
				must(t, err)
				faults, err := managedfields.Validate(manifest, catalog)
				if result.Refusals != nil || faults != nil || err != nil {
					t.Errorf("Apply refuses %v, and Validate %v, %v", result.Refusals, faults, err)
				}
			}
		})
	}
}
