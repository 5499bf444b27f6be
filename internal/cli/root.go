// Package cli is the fieldmerge command. Each command has a file that parses
// flags, calls a package and prints, and that adds itself with register.
package cli

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/fieldmerge/fieldmerge/internal/manifest"
)

// app is what the commands share during one run.
type app struct {
	// name is how the user calls the program: "fieldmerge" or "kubectl fieldmerge".
	name string
	// reader reads every file, so that all have the same limits.
	reader *manifest.Reader
	// out takes results. It keeps its first error, which run reports, so a
	// command need check a write only to stop early.
	out *bufio.Writer
	// stdout is what out writes to. stderr is for progress; messages go through
	// warnf and fail.
	stdout, stderr io.Writer
	progress       *progress

	color       choice
	showSecrets bool
	// started is set once the command line has been accepted.
	started bool

	// mu guards the fields below, and stderr.
	mu     sync.Mutex
	failed bool
	warned map[string]bool
}

var commands []func(*app) *cobra.Command

// register adds a command. Call it from init.
func register(newCommand func(*app) *cobra.Command) { commands = append(commands, newCommand) }

// Main runs the process's command line and returns its exit code.
func Main() int { return Run(context.Background(), os.Args, os.Stdin, os.Stdout, os.Stderr) }

// Run runs a command line, whose first word is the program, and returns its exit code.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := newApp(args[0], stdin, stdout, stderr)
	root := a.newRoot()
	root.SetArgs(commandFirst(root, args[1:]))
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !a.started {
		err = usageError(cmd, err)
	}
	return a.finish(err)
}

// usageError puts cobra's complaint on one line, and its suggestions in a hint.
func usageError(cmd *cobra.Command, err error) error {
	if complaint, names, found := strings.Cut(err.Error(), "\n\nDid you mean this?"); found {
		return withHint(errors.New(complaint), "did you mean %s?", strings.Join(strings.Fields(names), " or "))
	}
	return withHint(err, "see '%s --help'", cmd.CommandPath())
}

func newApp(program string, stdin io.Reader, stdout, stderr io.Writer) *app {
	progress := newProgress(stderr)
	a := &app{
		progress: progress,
		name:     "fieldmerge",
		out:      bufio.NewWriterSize(outputWriter{progress.before(stdout)}, 64<<10),
		stdout:   stdout,
		stderr:   stderr,
		warned:   map[string]bool{},
	}
	if strings.HasPrefix(filepath.Base(program), "kubectl") {
		a.name = "kubectl fieldmerge"
	}
	a.reader = &manifest.Reader{
		Stdin:           stdin,
		MaxDocumentSize: manifest.DefaultMaxDocumentSize,
		Warn:            func(err error) { a.warnf("%v", err) },
	}
	return a
}

func (a *app) newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "fieldmerge",
		Short: "Predict server-side apply, and see and move field ownership",
		Long: `Predict server-side apply, and see and move field ownership.

Copied or linked to kubectl-fieldmerge on your PATH, this is a kubectl plugin.

Exit codes: 0 fine; 1 a finding, such as a conflict or a difference;
2 the job could not be done.`,
		Annotations:   map[string]string{cobra.CommandDisplayNameAnnotation: a.name},
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetOut(a.out)
	root.SetErr(a.stderr)

	flags := root.PersistentFlags()
	a.color = choice{value: "auto", allowed: []string{"auto", "always", "never"}}
	a.color.addTo(root, flags, "color", "", "when to colour the output")
	flags.BoolVar(&a.showSecrets, "show-secrets", false, "show the values of Secrets in output for people")
	flags.Var((*byteSize)(&a.reader.MaxDocumentSize), "max-document-size", "refuse a larger document, such as 1Gi")

	for _, newCommand := range commands {
		cmd := newCommand(a)
		cmd.Example = strings.ReplaceAll(cmd.Example, "  fieldmerge ", "  "+a.name+" ")
		run := cmd.RunE
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			a.started = true
			return run(cmd, args)
		}
		root.AddCommand(cmd)
	}
	return root
}
