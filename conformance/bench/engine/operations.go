package main

import (
	"path"
	"slices"

	"github.com/fieldmerge/fieldmerge/conformance/bench/internal/worker"
	"github.com/fieldmerge/fieldmerge/conformance/bench/internal/workload"
	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/typed"
)

// operands are two editions of an object that differ in one label, and sets
// over them. Some and others each hold two thirds of the leaves, half in common.
type operands struct {
	objectType    typed.ParseableType
	object        any
	before, after *typed.TypedValue
	all, allAgain *fieldpath.Set
	some, others  *fieldpath.Set
	paths         []fieldpath.Path
	fieldsV1      []byte
}

// A setSource is one of the ways in which callers come by a set.
type setSource struct {
	name  string
	build func(paths ...fieldpath.Path) *fieldpath.Set
}

var setSources = []setSource{{"fieldsv1", throughFieldsV1}, {"inserted", inserted}, {"new-set", fieldpath.NewSet}}

func throughFieldsV1(paths ...fieldpath.Path) *fieldpath.Set {
	return readSet(worker.Must(fieldpath.NewSet(paths...).ToJSON()))
}

func inserted(paths ...fieldpath.Path) *fieldpath.Set {
	set := fieldpath.NewSet()
	for _, p := range paths {
		set.Insert(p)
	}
	return set
}

// pathsOf returns paths that share nothing with those of another call.
func pathsOf(set *fieldpath.Set, keep func(position int) bool) (paths []fieldpath.Path) {
	position := 0
	for p := range readSet(worker.Must(set.ToJSON())).All() {
		if keep(position) {
			paths = append(paths, p.Copy())
		}
		position++
	}
	return paths
}

func newOperands(objectType typed.ParseableType, object map[string]any, store storage, source setSource) *operands {
	relabelled := workload.Fresh(object)
	workload.SetLabel(relabelled, "example.com/release", "42")
	o := &operands{objectType: objectType, object: store(object, nil)}
	o.before, o.after = asTyped(objectType, o.object), asTyped(objectType, store(relabelled, nil))
	all, every := worker.Must(o.before.ToFieldSet()), func(int) bool { return true }
	o.fieldsV1, o.paths = worker.Must(all.ToJSON()), pathsOf(all.Leaves(), every)
	o.all, o.allAgain = source.build(pathsOf(all, every)...), source.build(pathsOf(all, every)...)
	o.some = source.build(pathsOf(all.Leaves(), func(i int) bool { return i%3 != 0 })...)
	o.others = source.build(pathsOf(all.Leaves(), func(i int) bool { return i%3 != 1 })...)
	return o
}

type operation struct {
	name string
	run  func(o *operands) any
}

var valueOperations = []operation{
	{"validate", func(o *operands) any { return asTyped(o.objectType, o.object) }},
	{"field-set", func(o *operands) any { return worker.Must(o.before.ToFieldSet()) }},
	{"compare", func(o *operands) any { return worker.Must(o.before.Compare(o.after)) }},
	{"merge", func(o *operands) any { return worker.Must(o.before.Merge(o.after)) }},
	{"remove", func(o *operands) any { return o.before.RemoveItems(o.some) }},
	{"extract", func(o *operands) any { return o.before.ExtractItems(o.others) }},
}

var setOperations = []operation{
	{"union", func(o *operands) any { return o.some.Union(o.others) }},
	{"intersection", func(o *operands) any { return o.some.Intersection(o.others) }},
	{"difference", func(o *operands) any { return o.some.Difference(o.others) }},
	{"recursive-difference", func(o *operands) any { return o.all.RecursiveDifference(o.some) }},
	{"leaves", func(o *operands) any { return o.all.Leaves() }},
	{"equals", func(o *operands) any { return o.all.Equals(o.allAgain) }},
	{"size", func(o *operands) any { return o.all.Size() }},
	{"copy", func(o *operands) any { return o.all.Copy() }},
	{"has", func(o *operands) any {
		found := 0
		for _, p := range o.paths {
			if o.some.Has(p) {
				found++
			}
		}
		return found
	}},
	{"iterate", func(o *operands) any { return countElements(o.all) }},
	{"write-fieldsv1", func(o *operands) any { return worker.Must(o.all.ToJSON()) }},
}

// buildingOperations start from no set.
var buildingOperations = []operation{
	{"new-set", func(o *operands) any { return fieldpath.NewSet(o.paths...) }},
	{"insert", func(o *operands) any { return inserted(o.paths...) }},
	{"read-fieldsv1", func(o *operands) any { return readSet(o.fieldsV1) }},
	{"read-and-iterate", func(o *operands) any { return countElements(readSet(o.fieldsV1)) }},
}

func countElements(set *fieldpath.Set) (elements int) {
	set.Iterate(func(p fieldpath.Path) { elements += len(p) })
	return elements
}

func operationCells() []worker.Cell {
	var cells []worker.Cell
	add := func(input string, operations []operation, prepare func() *operands) {
		for _, op := range operations {
			cells = append(cells, worker.Cell{Name: path.Join("operation", input, op.name), Prepare: func() worker.Op {
				o := prepare()
				return worker.Op{Run: func() any { return op.run(o) }, Answer: answer}
			}})
		}
	}
	addAll := func(input string, prepare func(setSource) *operands) {
		add(input, slices.Concat(valueOperations, buildingOperations), func() *operands { return prepare(setSources[0]) })
		for _, source := range setSources {
			add(path.Join(input, source.name), setOperations, func() *operands { return prepare(source) })
		}
	}
	addAll("tiny", func(source setSource) *operands {
		configMap := map[string]any{"metadata": map[string]any{"name": "settings"}, "data": map[string]any{"mode": "on"}}
		return newOperands(builtinParser().Type("io.k8s.api.core.v1.ConfigMap"), configMap, asUnstructured, source)
	})
	for _, object := range []workload.Object{workload.Pod, workload.Prometheus} {
		addAll(object.Name, func(source setSource) *operands {
			return newOperands(typeOf(object), object.Load(), asUnstructured, source)
		})
	}
	add("pod-struct", valueOperations, func() *operands {
		return newOperands(typeOf(workload.Pod), workload.Pod.Load(), asStruct(workload.Pod), setSources[0])
	})
	return cells
}

// answer turns the engine's results into plain data.
func answer(result any) any {
	switch result := result.(type) {
	case *fieldpath.Set:
		return worker.Must(result.ToJSON())
	case fieldpath.Path:
		return result.String()
	case *typed.TypedValue:
		return result.AsValue().Unstructured()
	case *typed.Comparison:
		return []any{answer(result.Added), answer(result.Modified), answer(result.Removed)}
	}
	return result
}
