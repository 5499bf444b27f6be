// Package harness turns benchmarks written for package testing into cells.
//
// [B] takes the place of testing.B, which measures elapsed time and cannot take
// turns with another process. The package is not internal because the
// reference's test files import it.
package harness

import (
	"iter"
	"log"
	"math/rand"
	"path"
	"strings"

	"github.com/fieldmerge/fieldmerge/conformance/bench/internal/worker"
)

// B has the parts of testing.B that the reference's benchmarks use.
type B struct {
	N int

	watch   worker.Stopwatch
	running bool
	runSub  func(name string, f func(*B))
}

// Run declares a sub-benchmark.
func (b *B) Run(name string, f func(*B)) { b.runSub(strings.ReplaceAll(name, " ", "_"), f) }

// StartTimer starts to measure. A benchmark begins with its timer running.
func (b *B) StartTimer() {
	if !b.running {
		b.running = true
		b.watch.Start()
	}
}

// StopTimer stops measuring.
func (b *B) StopTimer() {
	if b.running {
		b.watch.Stop()
		b.running = false
	}
}

// ResetTimer forgets what has been measured.
func (b *B) ResetTimer() {
	b.watch = worker.Stopwatch{}
	b.watch.Start()
}

// ReportAllocs does nothing, since every cell reports them.
func (*B) ReportAllocs() {}

// Log does nothing, as under go test without -v.
func (*B) Log(...any) {}

// Errorf ends the worker, since a benchmark that fails measures nothing.
func (*B) Errorf(format string, args ...any) { log.Fatalf(format, args...) }

// Fatal ends the worker.
func (*B) Fatal(args ...any) { log.Fatal(args...) }

// Fatalf ends the worker.
func (*B) Fatalf(format string, args ...any) { log.Fatalf(format, args...) }

type benchmark struct {
	name string
	run  func(*B)
}

var benchmarks []benchmark

// Register adds a top-level benchmark for Serve.
func Register(name string, run func(*B)) { benchmarks = append(benchmarks, benchmark{name, run}) }

// Serve is [worker.Serve] with a cell for each benchmark that has no sub-benchmarks.
//
// Cells must be prepared in the order in which they are listed. As under go test,
// a parent then builds its inputs once, and waits while each sub-benchmark runs.
func Serve() {
	var cells []worker.Cell
	for _, top := range benchmarks {
		next, _ := iter.Pull(top.leaves) // It ends with the process.
		for leaf := range top.leaves {
			name := leaf.name
			cells = append(cells, worker.Cell{Name: name, Prepare: func() worker.Op { return advanceTo(name, next) }})
		}
	}
	worker.Serve(cells)
}

// leaves runs each benchmark once, and yields those that declared no sub-benchmark.
func (m benchmark) leaves(yield func(benchmark) bool) { m.visit(yield) }

func (m benchmark) visit(yield func(benchmark) bool) bool {
	isLeaf, more := true, true
	m.run(&B{N: 1, runSub: func(name string, f func(*B)) {
		isLeaf, more = false, more && benchmark{path.Join(m.name, name), f}.visit(yield)
	}})
	if isLeaf {
		return yield(m)
	}
	return more
}

func advanceTo(name string, next func() (benchmark, bool)) worker.Op {
	rand.Seed(1) //nolint:staticcheck // The benchmarks draw from the global source, and both engines need the same inputs.
	for leaf, ok := next(); ok; leaf, ok = next() {
		if leaf.name == name {
			return worker.Op{Loop: leaf.loop}
		}
	}
	panic(name + " is prepared out of order")
}

func (m benchmark) loop(times int) worker.Cost {
	b := &B{N: times}
	b.StartTimer()
	m.run(b)
	b.StopTimer()
	b.watch.Cost.Ops = times
	return b.watch.Cost
}
