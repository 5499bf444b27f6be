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

// measure forces no collection before or after: garbage that one round leaves
// is paid for by the next, as in a server.
func measure(request Request, op func() any) Cost {
	cores := max(request.Cores, 1)
	repeat := func() {
		for range request.Times {
			runtime.KeepAlive(op())
		}
	}
	before := counters()
	start, startCPU := time.Now(), processCPU()
	var others sync.WaitGroup
	for range cores - 1 {
		others.Go(repeat)
	}
	repeat()
	others.Wait()
	cpu, wall := processCPU()-startCPU, time.Since(start)
	after := counters()
	return Cost{
		Ops:      request.Times * cores,
		CPU:      cpu,
		Wall:     wall,
		LockWait: after.LockWait - before.LockWait,
		Allocs:   after.Allocs - before.Allocs,
		Bytes:    after.Bytes - before.Bytes,
	}
}

// profiled is measure, with the profiles that the request asks for.
func profiled(request Request, op func() any) Cost {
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
	return measure(request, op)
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
