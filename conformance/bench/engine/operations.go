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

func newOperands(objectType typed.ParseableType, object map[string]any, store storage) *operands {
	relabelled := workload.Fresh(object)
	workload.SetLabel(relabelled, "example.com/release", "42")
	o := &operands{objectType: objectType, object: store(object, nil), some: fieldpath.NewSet(), others: fieldpath.NewSet()}
	o.before, o.after = asTyped(objectType, o.object), asTyped(objectType, store(relabelled, nil))
	o.all = worker.Must(o.before.ToFieldSet())
	o.fieldsV1 = worker.Must(o.all.ToJSON())
	o.allAgain = readSet(o.fieldsV1)
	for leaf := range o.all.Leaves().All() {
		if len(o.paths)%3 != 0 {
			o.some.Insert(leaf.Copy())
		}
		if len(o.paths)%3 != 1 {
			o.others.Insert(leaf.Copy())
		}
		o.paths = append(o.paths, leaf.Copy())
	}
	// Sets reach a server as FieldsV1, and share nothing with each other.
	o.some, o.others = readSet(worker.Must(o.some.ToJSON())), readSet(worker.Must(o.others.ToJSON()))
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
	{"new-set", func(o *operands) any { return fieldpath.NewSet(o.paths...) }},
	{"has", func(o *operands) any {
		found := 0
		for _, p := range o.paths {
			if o.some.Has(p) {
				found++
			}
		}
		return found
	}},
	{"iterate", func(o *operands) any {
		elements := 0
		o.all.Iterate(func(p fieldpath.Path) { elements += len(p) })
		return elements
	}},
	{"read-fieldsv1", func(o *operands) any { return readSet(o.fieldsV1) }},
	{"write-fieldsv1", func(o *operands) any { return worker.Must(o.all.ToJSON()) }},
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
	all := slices.Concat(valueOperations, setOperations)
	add("tiny", all, func() *operands {
		configMap := map[string]any{"metadata": map[string]any{"name": "settings"}, "data": map[string]any{"mode": "on"}}
		return newOperands(builtinParser().Type("io.k8s.api.core.v1.ConfigMap"), configMap, asUnstructured)
	})
	for _, object := range []workload.Object{workload.Pod, workload.Prometheus} {
		add(object.Name, all, func() *operands { return newOperands(typeOf(object), object.Load(), asUnstructured) })
	}
	add("pod-struct", valueOperations, func() *operands {
		return newOperands(typeOf(workload.Pod), workload.Pod.Load(), asStruct(workload.Pod))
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
