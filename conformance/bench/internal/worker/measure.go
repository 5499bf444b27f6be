package worker

import (
	"os"
	"runtime"
	"runtime/metrics"
	"runtime/pprof"
	"sync"
	"syscall"
	"time"
)

// Cost is what a number of operations took in all.
type Cost struct {
	Ops      int
	CPU      time.Duration
	Wall     time.Duration
	LockWait time.Duration `json:",omitempty"`
	Allocs   int64
	Bytes    int64
	Retained int64 `json:",omitempty"`
	// PeakMemory is the most that was resident in any one run of a command.
	PeakMemory int64 `json:",omitempty"`
}

// Add adds another run to c.
func (c *Cost) Add(other Cost) {
	c.Ops += other.Ops
	c.CPU += other.CPU
	c.Wall += other.Wall
	c.LockWait += other.LockWait
	c.Allocs += other.Allocs
	c.Bytes += other.Bytes
	c.Retained += other.Retained
	c.PeakMemory = max(c.PeakMemory, other.PeakMemory)
}

// counters reads the process's running totals.
func counters() Cost {
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	wait := []metrics.Sample{{Name: "/sync/mutex/wait/total:seconds"}}
	metrics.Read(wait)
	return Cost{
		LockWait: time.Duration(wait[0].Value.Float64() * float64(time.Second)),
		Allocs:   int64(memory.Mallocs),
		Bytes:    int64(memory.TotalAlloc),
	}
}

func processCPU() time.Duration {
	var usage syscall.Rusage
	Check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// A Stopwatch adds up what the process spends while it runs.
type Stopwatch struct {
	// Cost has everything but the number of operations.
	Cost    Cost
	before  Cost
	started time.Time
}

// Start starts a stopwatch that is not running.
func (s *Stopwatch) Start() {
	s.before = counters()
	s.started, s.before.CPU = time.Now(), processCPU()
}

// Stop stops a stopwatch that is running.
func (s *Stopwatch) Stop() {
	cpu, wall := processCPU()-s.before.CPU, time.Since(s.started)
	after := counters()
	s.Cost.Add(Cost{
		CPU:      cpu,
		Wall:     wall,
		LockWait: after.LockWait - s.before.LockWait,
		Allocs:   after.Allocs - s.before.Allocs,
		Bytes:    after.Bytes - s.before.Bytes,
	})
}

// measure forces no collection before or after: garbage that one round leaves
// is paid for by the next, as in a server.
func measure(request Request, op func() any) Cost {
	cores := max(request.Cores, 1)
	repeat := func() {
		for range request.Times {
			runtime.KeepAlive(op())
		}
	}
	watch := Stopwatch{Cost: Cost{Ops: request.Times * cores}}
	watch.Start()
	var others sync.WaitGroup
	for range cores - 1 {
		others.Go(repeat)
	}
	repeat()
	others.Wait()
	watch.Stop()
	return watch.Cost
}

// profiled is measure, with the profiles that the request asks for.
func profiled(request Request, op Op) Cost {
	if request.CPUProfile != "" {
		file := Must(os.Create(request.CPUProfile))
		Check(pprof.StartCPUProfile(file))
		defer func() {
			pprof.StopCPUProfile()
			Check(file.Close())
		}()
	}
	if request.AllocProfile != "" {
		runtime.MemProfileRate = 1
		defer func() {
			runtime.GC()
			runtime.MemProfileRate = 0
			file := Must(os.Create(request.AllocProfile))
			Check(pprof.Lookup("allocs").WriteTo(file, 0))
			Check(file.Close())
		}()
	}
	if op.Loop != nil {
		return op.Loop(request.Times)
	}
	return measure(request, op.Run)
}

// retained reports how much the live heap grows when results are kept.
func retained(times int, op func() any) Cost {
	kept := make([]any, times)
	before := liveHeap()
	for i := range kept {
		kept[i] = op()
	}
	after := liveHeap()
	runtime.KeepAlive(kept)
	return Cost{Ops: times, Retained: max(after-before, 0)}
}

func liveHeap() int64 {
	// A sync.Pool lets go only at the second collection.
	runtime.GC()
	runtime.GC()
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	return int64(memory.HeapAlloc)
}
