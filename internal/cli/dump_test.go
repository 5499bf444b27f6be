//go:build unix

package cli

import (
	"bytes"
	"fmt"
	"os/exec"
	"testing"

	"github.com/fieldmerge/fieldmerge/internal/cli/term"
	"github.com/fieldmerge/fieldmerge/internal/testutil/dump"
)

// BenchmarkDump runs whole commands on a List of copies of the example
// Deployment, each in a process of its own so that its memory can be told.
func BenchmarkDump(b *testing.B) {
	for _, format := range []term.Format{term.FormatYAML, term.FormatJSON} {
		for _, count := range []int{2000, 20000} {
			b.Run(fmt.Sprint(format, "/", count), func(b *testing.B) {
				live, manifests := writeCopies(b, "web-live.yaml", format, count), writeCopies(b, "web.yaml", format, count)
				for _, args := range [][]string{
					{"owners", "-f", live},
					{"managers", "-f", live},
					{"apply", "-f", manifests, "--live", live, "--field-manager", "gitops"},
				} {
					b.Run(args[0], func(b *testing.B) { benchmarkProcess(b, args) })
				}
			})
		}
	}
}

func benchmarkProcess(b *testing.B, args []string) {
	b.Helper()
	var cpu, peak float64
	for b.Loop() {
		var stderr bytes.Buffer
		cmd := exec.CommandContext(b.Context(), "fieldmerge", args...)
		cmd.Stderr = &stderr
		if err := cmd.Run(); err != nil {
			b.Fatalf("%v: %s", err, &stderr)
		}
		cpu += (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
		peak = max(peak, float64(dump.PeakMemory(cmd.ProcessState)))
	}
	b.ReportMetric(cpu/float64(b.N), "cpu-s/op")
	b.ReportMetric(peak/(1<<20), "peak-MiB")
}
