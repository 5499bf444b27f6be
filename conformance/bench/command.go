package main

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/fieldmerge/fieldmerge/conformance/bench/internal/report"
	"github.com/fieldmerge/fieldmerge/conformance/bench/internal/worker"
	"github.com/fieldmerge/fieldmerge/conformance/internal/gocmd"
	"github.com/fieldmerge/fieldmerge/internal/cli/term"
	"github.com/fieldmerge/fieldmerge/internal/testutil/dump"
)

// dumpCell is a whole run of the command on a List of copies of the example
// Deployment, in the file live. The file manifests has a manifest for each copy.
type dumpCell struct {
	format  term.Format
	objects int
	args    []string
	// alone leaves the baseline out, where only our own figures are wanted.
	alone bool
}

var (
	applyArgs    = []string{"apply", "-f", "manifests", "--live", "live", "--field-manager", "gitops"}
	ownersArgs   = []string{"owners", "-f", "live"}
	managersArgs = []string{"managers", "-f", "live"}

	dumpCells = map[string]dumpCell{
		"command/json/2000/apply":      {term.FormatJSON, 2000, applyArgs, false},
		"command/json/2000/apply-full": {term.FormatJSON, 2000, append(applyArgs, "--full"), true},
		"command/json/20000/owners":    {term.FormatJSON, 20000, ownersArgs, true},
		"command/json/20000/managers":  {term.FormatJSON, 20000, managersArgs, true},
		"command/yaml/2000/apply":      {term.FormatYAML, 2000, applyArgs, true},
		"command/yaml/2000/owners":     {term.FormatYAML, 2000, ownersArgs, true},
		"command/yaml/2000/managers":   {term.FormatYAML, 2000, managersArgs, true},
	}
)

// dumpRunner is one build of the command.
type dumpRunner struct {
	builder gocmd.Builder
	binary  string
	cells   map[string]dumpCell
	// prepared is the command line of the cell that was prepared last.
	prepared command
}

// startDumpRunners builds the command as it stands, and as it was at the baseline.
func startDumpRunners(builder gocmd.Builder) (theirs, ours side, err error) {
	cells := maps.Clone(dumpCells)
	old := &dumpRunner{builder: builder, binary: filepath.Join(builder.Out, "fieldmerge-baseline"), cells: cells}
	current := &dumpRunner{builder: builder, binary: filepath.Join(builder.Out, "fieldmerge"), cells: cells}
	archive := filepath.Join(builder.Out, "baseline.tar")
	if out, err := exec.Command("git", "-C", builder.Root, "archive", "-o", archive, report.Baseline).CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "leaving out the comparison: git does not have commit %s: %v\n%s", report.Baseline, err, out)
		maps.DeleteFunc(cells, func(_ string, c dumpCell) bool { return !c.alone })
	} else if err := buildArchive(archive, old.binary); err != nil {
		return nil, nil, err
	}
	return old, current, buildCommand(builder.Root, current.binary)
}

func buildArchive(archive, binary string) error {
	source := binary + "-source"
	if err := os.Mkdir(source, 0o700); err != nil {
		return err
	}
	if out, err := exec.Command("tar", "-x", "-f", archive, "-C", source).CombinedOutput(); err != nil {
		return fmt.Errorf("tar: %w\n%s", err, out)
	}
	return buildCommand(source, binary)
}

func (r *dumpRunner) do(request worker.Request) (worker.Reply, error) {
	switch request.Verb {
	case worker.List:
		return worker.Reply{Cells: slices.Sorted(maps.Keys(r.cells))}, nil
	case worker.Prepare:
		return r.prepare(r.cells[request.Cell])
	default:
		return r.prepared.do(request)
	}
}

func (r *dumpRunner) prepare(cell dumpCell) (worker.Reply, error) {
	write := func(name, example string) error {
		return dump.Write(filepath.Join(r.builder.Out, name), filepath.Join(r.builder.Root, "examples", example), cell.format, cell.objects)
	}
	r.prepared = command{r.builder.Out, os.DevNull, append([]string{r.binary}, cell.args...)}
	if err := cmp.Or(write("live", "web-live.yaml"), write("manifests", "web.yaml")); err != nil || cell.alone {
		return worker.Reply{Alone: true}, err
	}
	// The text for people has changed since the baseline, and the stored objects have not.
	answer := sha256.New()
	_, err := r.prepared.run(answer, "-o", "json", "--now", "2026-01-01T00:00:00Z")
	return worker.Reply{Digest: fmt.Sprintf("%x", answer.Sum(nil))}, err
}

func (*dumpRunner) close() {}
