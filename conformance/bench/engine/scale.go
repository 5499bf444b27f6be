package main

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/fieldmerge/fieldmerge/conformance/bench/internal/worker"
	"github.com/fieldmerge/fieldmerge/conformance/bench/internal/workload"
	"github.com/fieldmerge/fieldmerge/fieldpath"
)

func scaleCells() []worker.Cell {
	var cells []worker.Cell
	series := func(shape, name string, sizes []int, prepare func(size int) worker.Op) {
		for _, size := range sizes {
			cells = append(cells, worker.Cell{
				Name:    fmt.Sprintf("scale/%s/%s/%d", shape, name, size),
				Prepare: func() worker.Op { return prepare(size) },
			})
		}
	}
	for _, shape := range workload.Shapes {
		for _, name := range workload.Workloads {
			series(shape.Name, name, shape.Sizes, func(size int) worker.Op {
				return prepare(scaleType(), shape.Story(name, size), asUnstructured)
			})
		}
		series(shape.Name, "new-set", shape.Sizes, func(size int) worker.Op {
			paths := scatteredPaths(shape, size)
			return worker.Op{Run: func() any { return fieldpath.NewSet(paths...) }, Answer: answer}
		})
		series(shape.Name, "read-fieldsv1", shape.Sizes, func(size int) worker.Op {
			fieldsV1 := scatteredFieldsV1(shape, size)
			return worker.Op{Run: func() any { return readSet(fieldsV1) }, Answer: answer}
		})
	}
	for _, name := range workload.Workloads {
		series("managers", name, workload.ManagerCounts, func(count int) worker.Op {
			return prepare(scaleType(), workload.ManagersStory(name, count), asUnstructured)
		})
	}
	return cells
}

func fieldSet(object map[string]any) *fieldpath.Set {
	return worker.Must(asTyped(scaleType(), object).ToFieldSet())
}

// scatteredPaths returns a shape's paths out of order. For nesting it is the
// deepest path alone, since all of them together are quadratic in length.
func scatteredPaths(shape workload.Shape, size int) []fieldpath.Path {
	if shape.Name == workload.Nesting.Name {
		deepest := fieldpath.MakePathOrDie(shape.Name)
		for range size {
			deepest = append(deepest, fieldpath.FieldNameElement("next"))
		}
		return []fieldpath.Path{deepest}
	}
	var sorted []fieldpath.Path
	for p := range fieldSet(shape.Object(size)).All() {
		sorted = append(sorted, p.Copy())
	}
	paths := make([]fieldpath.Path, len(sorted))
	for i, from := range workload.Scattered(0, len(sorted)) {
		paths[i] = sorted[from].Copy()
	}
	return paths
}

// scatteredFieldsV1 returns a shape's FieldsV1 with its elements out of order.
func scatteredFieldsV1(shape workload.Shape, size int) []byte {
	if shape.Name == workload.Nesting.Name {
		level := []byte(`{"f:weight":{},"f:next":`)
		return fmt.Appendf(nil, `{"f:nesting":%s{}%s}`, bytes.Repeat(level, size), bytes.Repeat([]byte("}"), size))
	}
	decoder := json.NewDecoder(bytes.NewReader(worker.Must(fieldSet(shape.Object(size)).ToJSON())))
	for range 3 { // {"f:shape":{
		worker.Must(decoder.Token())
	}
	var sorted [][]byte
	for decoder.More() {
		key := worker.Must(json.Marshal(worker.Must(decoder.Token())))
		var child json.RawMessage
		worker.Check(decoder.Decode(&child))
		sorted = append(sorted, fmt.Appendf(nil, "%s:%s", key, child))
	}
	members := make([][]byte, len(sorted))
	for i, from := range workload.Scattered(0, len(sorted)) {
		members[i] = sorted[from]
	}
	return fmt.Appendf(nil, `{"f:%s":{%s}}`, shape.Name, bytes.Join(members, []byte(",")))
}
