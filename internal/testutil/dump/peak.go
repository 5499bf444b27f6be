//go:build unix

package dump

import (
	"os"
	"runtime"
	"syscall"
)

// PeakMemory returns the most bytes that a process had resident.
func PeakMemory(ended *os.ProcessState) int64 {
	peak := int64(ended.SysUsage().(*syscall.Rusage).Maxrss) //nolint:unconvert // It is an int32 on some systems.
	if runtime.GOOS == "darwin" {
		return peak
	}
	return peak << 10
}
