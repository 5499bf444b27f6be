package cli

import (
	"cmp"
	"context"
	"errors"
	"iter"

	"github.com/fieldmerge/fieldmerge/internal/cli/term"
	"github.com/fieldmerge/fieldmerge/internal/cli/view"
	"github.com/fieldmerge/fieldmerge/internal/parallel"
	"github.com/fieldmerge/fieldmerge/openapi"
)

const (
	exitOK      = 0
	exitFinding = 1
	exitFailure = 2
	// A shell gives these codes to a process that SIGINT or SIGPIPE ended.
	exitInterrupted = 130
	exitClosedPipe  = 141
)

// errFinding is what a command returns after it has printed a finding.
var errFinding = errors.New("a finding was reported")

// job is how every command goes through its objects: it works on them in
// parallel, and reports on them in order.
type job[In, Out any] struct {
	// An error among the items ends the job.
	items iter.Seq2[In, error]
	// An error of work is printed and counted, and the other items go on.
	work   func(In) (Out, error)
	report view.Report[Out]
	// explain, if set, is called after the last item.
	explain func()
}

func (j job[In, Out]) run(a *app) error {
	type outcome struct {
		result Out
		err    error
	}
	work := func(item In) (outcome, error) {
		result, err := j.work(item)
		return outcome{result, err}, nil
	}
	failed := 0
	for o, err := range parallel.Map(j.items, work) {
		if err != nil {
			return err
		}
		if o.err != nil {
			failed++
			a.Fail(withSchemaHint(o.err))
		} else if err := j.report.Add(o.result); err != nil {
			return err
		}
	}
	if j.explain != nil {
		j.explain()
	}
	found, err := j.report.Close(failed)
	if err == nil && found {
		return errFinding
	}
	return err
}

func withSchemaHint(err error) error {
	if errors.As(err, new(*openapi.UnknownKindError)) {
		return term.WithHint(err, "give its CRD or OpenAPI document with --schema, a merge schema with --schema and --type, or go without by --deduce")
	}
	return err
}

// finish prints a command's error and returns the exit code.
func (a *app) finish(err error) int {
	err = cmp.Or(a.Out.Flush(), err)
	switch {
	case term.IsClosedPipe(err):
		return exitClosedPipe
	case errors.Is(err, context.Canceled):
		return exitInterrupted
	case err != nil && !errors.Is(err, errFinding):
		a.Fail(err)
	}
	switch {
	case a.Failed():
		return exitFailure
	case err != nil:
		return exitFinding
	}
	return exitOK
}
