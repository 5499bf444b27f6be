// Command object is the benchmark's worker for writes of whole objects. They are done by
// apimachinery's FieldManager on the reference or, with -server, by fieldmerge's Server.
// Both start from the same live object.
package main

import (
	"flag"
	"fmt"
	"path"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldmerge/fieldmerge/conformance/bench/internal/apimachinery"
	"github.com/fieldmerge/fieldmerge/conformance/bench/internal/worker"
	"github.com/fieldmerge/fieldmerge/conformance/bench/internal/workload"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
	"github.com/fieldmerge/fieldmerge/managedfields"
)

func main() {
	byServer := flag.Bool("server", false, "measure managedfields.Server")
	flag.Parse()
	var cells []worker.Cell
	add := func(method string, o workload.Object, name string) {
		cells = append(cells, worker.Cell{Name: path.Join("object", method, o.Name, name), Prepare: func() worker.Op {
			story := o.Story(name)
			live := storedAfter(story.History)
			request := managedfields.Request{Live: live, Object: story.Request.Body(live), Manager: story.Request.Manager}
			if *byServer {
				return worker.Op{Run: func() any { return serverMethods[method](request) }, Answer: ownership}
			}
			held, body := &unstructured.Unstructured{Object: live}, &unstructured.Unstructured{Object: request.Object}
			return worker.Op{Run: apimachinery.Send(apimachinery.New(o, false), held, body, story.Request), Answer: ownership}
		}})
	}
	for _, o := range []workload.Object{workload.Pod, workload.Deployment, workload.Node, workload.Endpoints} {
		for _, method := range []string{"apply", "plan"} {
			add(method, o, workload.Unchanged)
			add(method, o, workload.Changed)
		}
		add("update", o, workload.Update)
	}
	worker.Serve(cells)
}

var serverMethods = map[string]func(managedfields.Request) map[string]any{
	"apply":  func(r managedfields.Request) map[string]any { return accepted(managedfields.Server{}.Apply(r)) },
	"update": func(r managedfields.Request) map[string]any { return accepted(managedfields.Server{}.Update(r)) },
	"plan": func(r managedfields.Request) map[string]any {
		return worker.Must(managedfields.Server{}.PlanApply(r)).Object
	},
}

func accepted(result *managedfields.Result, err error) map[string]any {
	if worker.Check(err); result.Refusals != nil {
		panic(fmt.Sprint("the write is refused: ", result.Refusals))
	}
	return result.Object
}

// storedAfter plays a history backwards, since only its last write can create a valid
// object. An update goes to the status too, where there is one.
func storedAfter(history []workload.Write) (stored map[string]any) {
	for _, write := range slices.Backward(history) {
		send := func(method, subresource string) {
			stored = serverMethods[method](managedfields.Request{Live: stored, Object: write.Body(stored), Manager: write.Manager, Subresource: subresource})
		}
		if write.Manifest != nil {
			send("apply", "")
			continue
		}
		if send("update", ""); object.Has(stored, "status") {
			send("update", "status")
		}
	}
	return workload.Fresh(stored)
}

// ownership is what both sides must agree on. FieldManager fills in no defaults.
func ownership(result any) any {
	stored := apimachinery.WithoutTimes(result)
	return []any{object.Map(stored, "metadata", "labels"), object.ManagedFields(stored)}
}
