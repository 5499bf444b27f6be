// Command engine is the benchmark's worker for cells that call the engine
// directly. The driver builds it as it stands for fieldmerge, and with the
// engine's import paths rewritten for the reference, so it may use only the API
// that both have.
package main

import (
	"slices"
	"sync"

	"github.com/fieldmerge/fieldmerge/conformance/bench/internal/worker"
	"github.com/fieldmerge/fieldmerge/conformance/bench/internal/workload"
	"github.com/fieldmerge/fieldmerge/typed"
)

func main() {
	worker.Serve(slices.Concat(requestCells(), parserCells(), operationCells(), scaleCells(), retainedCells()))
}

var (
	builtinParser = sync.OnceValue(func() *typed.Parser { return newParser(workload.BuiltinSchema()) })
	scaleType     = sync.OnceValue(func() typed.ParseableType { return newParser(workload.ScaleSchema).Type("root") })
)

func newParser(schema string) *typed.Parser {
	return worker.Must(typed.NewParser(typed.YAMLObject(schema)))
}

func typeOf(object workload.Object) typed.ParseableType {
	if object.Type == "" {
		return typed.DeducedParseableType
	}
	return builtinParser().Type(object.Type)
}

func parserCells() []worker.Cell {
	return []worker.Cell{{Name: "parser/builtin", Prepare: func() worker.Op {
		schema := workload.BuiltinSchema()
		return worker.Op{
			Run:    func() any { return newParser(schema) },
			Answer: func(result any) any { return result.(*typed.Parser).TypeNames() },
		}
	}}}
}
