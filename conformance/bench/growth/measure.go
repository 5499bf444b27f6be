package main

import (
	"runtime"
	"runtime/metrics"
	"time"

	"golang.org/x/sys/unix"
)

// A cost is what one operation took.
type cost struct {
	input, text int // in bytes; see operation
	heap        int // at the peak, above what was in use before
	cpu         time.Duration
}

// growthFrom returns how much faster the time grew than the input and the text did.
func (c cost) growthFrom(small cost) float64 {
	larger := max(float64(c.input)/float64(small.input), float64(c.text)/float64(max(small.text, 1)))
	return c.cpu.Seconds() / small.cpu.Seconds() / larger
}

func measure(op operation, in *input) cost {
	run := op.prepare(in)
	runtime.GC() // twice, to empty the pools of scratch space
	runtime.GC()
	before, done, peak := inUse(), make(chan struct{}), make(chan int)
	go func() {
		most, tick := 0, time.NewTicker(time.Millisecond)
		defer tick.Stop()
		for {
			select {
			case <-tick.C:
				most = max(most, inUse())
			case <-done:
				peak <- max(most, inUse())
				return
			}
		}
	}()
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	start := threadTime()
	text := run()
	cpu := threadTime() - start
	close(done)
	return cost{input: in.bytes, text: text, heap: <-peak - before, cpu: cpu}
}

// inUse includes stacks, and garbage that is not collected yet.
func inUse() int {
	samples := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	metrics.Read(samples)
	return int(samples[0].Value.Uint64() + samples[1].Value.Uint64())
}

// threadTime leaves out the collector's own threads, whose work depends on all the
// inputs that the command holds.
func threadTime() time.Duration {
	var now unix.Timespec
	if err := unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &now); err != nil {
		panic(err)
	}
	return time.Duration(now.Nano())
}
