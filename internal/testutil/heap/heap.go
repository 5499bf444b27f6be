// Package heap measures memory for tests, which must not run in parallel.
package heap

import (
	"runtime"
	"runtime/debug"
	"slices"
	"testing"
)

func settled() (stats runtime.MemStats) {
	runtime.GC() // twice, to empty the pools of scratch space
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats
}

// Allocated returns the bytes that f allocates, garbage included. It skips the test under
// the race detector, which makes pools forget and slices grow in two steps.
func Allocated(t *testing.T, f func()) int {
	t.Helper()
	if build, ok := debug.ReadBuildInfo(); ok && slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector changes what is allocated")
	}
	before := settled()
	f()
	var after runtime.MemStats
	runtime.ReadMemStats(&after)
	return int(after.TotalAlloc - before.TotalAlloc)
}

// Retained returns by how many bytes f makes the live heap grow.
func Retained(f func()) int {
	before := settled()
	f()
	return int(settled().HeapAlloc) - int(before.HeapAlloc)
}
