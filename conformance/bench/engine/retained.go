package main

import (
	"bytes"

	"github.com/fieldmerge/fieldmerge/conformance/bench/internal/worker"
	"github.com/fieldmerge/fieldmerge/conformance/bench/internal/workload"
	"github.com/fieldmerge/fieldmerge/fieldpath"
)

// retainedCells keep a result and let go of everything that went into it. Most
// results are small parts of something large, which is where a slab or an input
// buffer would stay pinned.
func retainedCells() []worker.Cell {
	large := func() map[string]any {
		object := workload.KeyedList.Object(2_000)
		object["map"] = map[string]any{"kept": int64(1)}
		return object
	}
	largeSet := func() *fieldpath.Set { return readSet(worker.Must(fieldSet(large()).ToJSON())) }
	small := func() *fieldpath.Set { return fieldpath.NewSet(fieldpath.MakePathOrDie("map", "kept")) }
	podSet := func() *fieldpath.Set {
		return worker.Must(asTyped(typeOf(workload.Pod), workload.Pod.Load()).ToFieldSet())
	}

	var cells []worker.Cell
	add := func(name string, run func() any) {
		cells = append(cells, worker.Cell{
			Name:    "retained/" + name,
			Prepare: func() worker.Op { return worker.Op{Run: run, Answer: answer} },
		})
	}
	add("tiny-field-set", func() any { return fieldSet(workload.Map.Object(1)) })
	add("pod-field-set", func() any { return podSet() })
	add("pod-fieldsv1", func() any { return readSet(worker.Must(podSet().ToJSON())) })
	add("large-fieldsv1", func() any { return largeSet() })
	add("padded-fieldsv1", func() any {
		return readSet(append(bytes.Repeat([]byte(" "), 1<<16), `{"f:map":{"f:kept":{}}}`...))
	})
	add("small-intersection", func() any { return largeSet().Intersection(small()) })
	add("small-difference", func() any { return largeSet().Difference(fieldSet(workload.KeyedList.Object(2_000))) })
	add("small-comparison", func() any {
		changed := large()
		changed["list"].([]any)[0].(map[string]any)["weight"] = int64(-1)
		return worker.Must(asTyped(scaleType(), large()).Compare(asTyped(scaleType(), changed)))
	})
	add("small-extract", func() any { return asTyped(scaleType(), large()).ExtractItems(small()) })
	add("small-apply", func() any {
		managers := fieldpath.ManagedFields{"other": fieldpath.NewVersionedSet(largeSet(), version, true)}
		manifest := asTyped(scaleType(), workload.Map.Object(1))
		_, managers, err := updater.Apply(asTyped(scaleType(), large()), manifest, version, managers, "gitops", false)
		worker.Check(err)
		return managers["gitops"].Set()
	})
	return cells
}
