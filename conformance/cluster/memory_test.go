package cluster_test

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"
)

func numbered(i int) string { return fmt.Sprintf("c%05d", i) }

// fill makes the numbered ConfigMaps from first up to end, with the manager "m".
func (n namespace) fill(first, end int, value string) {
	const writers = 8
	var running sync.WaitGroup
	for writer := range writers {
		running.Go(func() {
			for i := first + writer; i < end; i += writers {
				n.set(numbered(i), "m", "k", value)
			}
		})
	}
	running.Wait()
}

// BenchmarkMemory reports the command's peak resident memory on a cluster of
// 1,000 and of 10,000 ConfigMaps of 4 KiB. It needs Linux.
func BenchmarkMemory(b *testing.B) {
	s := newShell(b)
	n := s.newNamespace("memory")
	filled, owner := 0, 0
	for _, count := range []int{1000, 10000} {
		n.fill(filled, count, strings.Repeat("x", 4096))
		filled = count
		for _, line := range []string{"fieldmerge managers", "fieldmerge owners -o json", "fieldmerge transfer", "kubectl get -o json --show-managed-fields"} {
			b.Run(fmt.Sprintf("%s/%d", line, count), func(b *testing.B) {
				peak := 0
				for b.Loop() {
					args := " configmaps -n memory"
					if strings.HasSuffix(line, "transfer") {
						args += fmt.Sprintf(" --from m --from m%d --to m%d --write", owner, owner+1)
						owner++
					}
					peak = max(peak, s.peakKiB(b, line+args))
				}
				b.ReportMetric(float64(peak)/1024, "peak-MiB")
			})
		}
	}
}

// peakKiB polls /proc: the figure of wait(2) would include the test's own memory.
func (s shell) peakKiB(b *testing.B, line string) (peak int) {
	b.Helper()
	cmd := s.command("exec " + line)
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	for {
		select {
		case err := <-ended:
			if err != nil || peak == 0 {
				b.Fatalf("%s: %v; peak %d", line, err, peak)
			}
			return peak
		case <-time.After(2 * time.Millisecond):
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid)) // It may just have ended.
			_, rest, _ := strings.Cut(string(status), "VmHWM:")
			_, _ = fmt.Sscan(rest, &peak)
		}
	}
}
