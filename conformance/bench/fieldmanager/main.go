// Command fieldmanager is the benchmark's worker for apimachinery's
// FieldManager. The driver builds it with and without the drop-in.
package main

import (
	"path"
	"slices"
	"strings"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/fieldmerge/fieldmerge/conformance/bench/internal/worker"
	"github.com/fieldmerge/fieldmerge/conformance/bench/internal/workload"
)

func main() {
	var cells []worker.Cell
	for _, form := range []string{"unstructured", "struct"} {
		for _, object := range workload.Objects {
			if form == "struct" && object.NewStruct == nil {
				continue
			}
			for _, name := range workload.Workloads {
				cells = append(cells, worker.Cell{
					Name:    path.Join("fieldmanager", form, object.Name, name),
					Prepare: func() worker.Op { return prepare(object, object.Story(name), form == "struct") },
				})
			}
		}
	}
	worker.Serve(cells)
}

var scheme = sync.OnceValue(func() *runtime.Scheme {
	s := runtime.NewScheme()
	worker.Check(corev1.AddToScheme(s))
	worker.Check(appsv1.AddToScheme(s))
	return s
})

var builtinTypes = sync.OnceValue(func() managedfields.TypeConverter {
	parser := worker.Must(typed.NewParser(typed.YAMLObject(workload.BuiltinSchema())))
	return managedfields.NewSchemeTypeConverter(scheme(), parser)
})

// customKind stands in for the scheme as it does for a custom resource with one
// version: objects stay unstructured, and conversion has nothing to do.
type customKind struct{ runtime.ObjectConvertor }

func (customKind) ConvertToVersion(in runtime.Object, _ runtime.GroupVersioner) (runtime.Object, error) {
	return in, nil
}

func (customKind) Default(runtime.Object) {}

func (customKind) New(kind schema.GroupVersionKind) (runtime.Object, error) {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(kind)
	return object, nil
}

func newFieldManager(object workload.Object, kind schema.GroupVersionKind, structs bool) *managedfields.FieldManager {
	types := managedfields.NewDeducedTypeConverter()
	if object.Type != "" {
		types = builtinTypes()
	}
	if structs {
		converter := runtime.UnsafeObjectConvertor(scheme())
		return worker.Must(managedfields.NewDefaultFieldManager(types, converter, scheme(), scheme(), kind, kind.GroupVersion(), "", nil))
	}
	custom := customKind{}
	return worker.Must(managedfields.NewDefaultCRDFieldManager(types, custom, custom, custom, kind, kind.GroupVersion(), "", nil))
}

// prepare plays a story's history and returns its last request, ready to run.
func prepare(object workload.Object, story workload.Story, structs bool) worker.Op {
	kind := (&unstructured.Unstructured{Object: object.Load()}).GroupVersionKind()
	manager := newFieldManager(object, kind, structs)
	decode := func(content map[string]any) runtime.Object {
		if structs {
			return object.Struct(content)
		}
		return &unstructured.Unstructured{Object: workload.Fresh(content)}
	}

	stored := workload.Fresh(worker.Must(customKind{}.New(kind)))
	request := func(write workload.Write) func() any {
		live := decode(stored)
		if write.Manifest != nil {
			body := &unstructured.Unstructured{Object: write.Body(stored)}
			return func() any { return worker.Must(manager.Apply(live, body, write.Manager, false)) }
		}
		body := decode(write.Body(stored))
		return func() any {
			// Update writes the new entries into the body; the next run would
			// take them for entries that the client sent.
			body.(metav1.Object).SetManagedFields(nil)
			return worker.Must(manager.Update(live, body, write.Manager))
		}
	}
	for _, write := range story.History {
		stored = workload.Fresh(request(write)())
	}
	return workload.WithFloors(worker.Op{Run: request(story.Request), Answer: withoutTimes}, object.Load())
}

// withoutTimes removes what depends on the clock: the entries' times, and the
// order that follows from them.
func withoutTimes(result any) any {
	object := &unstructured.Unstructured{Object: workload.Fresh(result)}
	entries := object.GetManagedFields()
	for i := range entries {
		entries[i].Time = nil
	}
	slices.SortFunc(entries, func(a, b metav1.ManagedFieldsEntry) int { return strings.Compare(a.Manager, b.Manager) })
	object.SetManagedFields(entries)
	return object.Object
}
