//go:build unix

package cli

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"

	"github.com/fieldmerge/fieldmerge/internal/cli/term"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
	"github.com/fieldmerge/fieldmerge/internal/manifest"
)

// BenchmarkDump runs whole commands on a List of copies of the example
// Deployment, each in a process of its own so that its memory can be told.
func BenchmarkDump(b *testing.B) {
	for _, format := range []term.Format{term.FormatYAML, term.FormatJSON} {
		for _, count := range []int{2000, 20000} {
			b.Run(fmt.Sprint(format, "/", count), func(b *testing.B) {
				dump, manifests := writeCopies(b, "web-live.yaml", format, count), writeCopies(b, "web.yaml", format, count)
				for _, args := range [][]string{
					{"owners", "-f", dump},
					{"managers", "-f", dump},
					{"apply", "-f", manifests, "--live", dump, "--field-manager", "gitops"},
				} {
					b.Run(args[0], func(b *testing.B) { benchmarkProcess(b, args) })
				}
			})
		}
	}
}

func writeCopies(b *testing.B, example string, format term.Format, count int) string {
	b.Helper()
	text, err := os.ReadFile(filepath.Join(repository, "examples", example))
	check(b, err)
	documents, err := manifest.Parse(example, text)
	check(b, err)
	obj, _ := documents[0].Value.(map[string]any)
	// Written as it is made: a child process starts with its parent's peak memory.
	file, err := os.Create(filepath.Join(b.TempDir(), example))
	check(b, err)
	stream := format.Objects(file)
	for i := range count {
		object.Set(obj, fmt.Sprint("web-", i), "metadata", "name")
		check(b, stream.Add(object.Clone(obj)))
	}
	check(b, stream.Close())
	check(b, file.Close())
	return file.Name()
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
		if usage, ok := cmd.ProcessState.SysUsage().(*syscall.Rusage); ok {
			peak = max(peak, float64(usage.Maxrss))
		}
	}
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	b.ReportMetric(cpu/float64(b.N), "cpu-s/op")
	b.ReportMetric(peak/(1<<20), "peak-MiB")
}
