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
	memory          // at the peak, above what was in use before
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
	before, done, peak := inUse(), make(chan struct{}), make(chan memory)
	go func() {
		most, tick := before, time.NewTicker(time.Millisecond)
		defer tick.Stop()
		for {
			select {
			case <-tick.C:
				most = most.max(inUse())
			case <-done:
				peak <- most.max(inUse())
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
	most := <-peak
	return cost{input: in.bytes, text: text, memory: memory{most.heap - before.heap, most.stacks - before.stacks}, cpu: cpu}
}

// memory is in bytes. The heap includes garbage that is not collected yet.
type memory struct{ heap, stacks int }

func (m memory) max(other memory) memory {
	return memory{max(m.heap, other.heap), max(m.stacks, other.stacks)}
}

func inUse() memory {
	samples := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	metrics.Read(samples)
	return memory{int(samples[0].Value.Uint64()), int(samples[1].Value.Uint64())}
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
