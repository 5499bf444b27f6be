package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/fieldmerge/fieldmerge/internal/cli/cluster/undo"
	"github.com/fieldmerge/fieldmerge/internal/cli/term"
	"github.com/fieldmerge/fieldmerge/internal/manifest"
)

// addUndo gives a command, which has its RunE, the flag --undo as another job.
func (e *editor) addUndo(cmd *cobra.Command) {
	path := cmd.Flags().String("undo", "", "restore the entries that --write saved in this `file`")
	must(cmd.MarkFlagFilename("undo", "jsonl"))
	usual := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !cmd.Flags().Changed("undo") {
			return usual(cmd, args)
		}
		if len(args) > 0 {
			return errors.New("--undo takes its objects from the file, so it takes no TYPE or NAME")
		}
		var err error
		cmd.Flags().Visit(func(flag *pflag.Flag) {
			allowed := []string{"undo", "write", "kubeconfig", "context", "request-timeout", "now"}
			if !slices.Contains(allowed, flag.Name) && cmd.InheritedFlags().Lookup(flag.Name) == nil {
				err = fmt.Errorf("--undo restores the whole file, so --%s does not go with it", flag.Name)
			}
		})
		if err != nil {
			return err
		}
		return e.restore(cmd.Context(), *path)
	}
}

func (e *editor) restore(ctx context.Context, path string) error {
	file, index, err := undo.Open(path, e.write, e.waitingFor(path))
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }() // Whatever was sent had been synced.
	if index.Torn {
		e.Warnf("%s: the last line is cut short and is left out; if a crash did that, nothing is lost", path)
	}
	for _, skipped := range index.Skipped {
		if errors.Is(skipped, undo.ErrNoUID) {
			e.Warnf("%v", skipped)
		} else {
			e.Fail(skipped)
		}
	}
	if err := e.source.Open(); err != nil {
		return err
	}
	verb, closing := "Would restore", " Nothing was written: add --write."
	if e.write {
		verb, closing = "Restored", ""
	}
	writes, err := e.tally(e.source.Client.Restore(ctx, file, index, e.write), len(index.Objects), func(id manifest.ID) {
		e.Printf("%s\n", term.Escape(id.String()))
	})
	e.Printf("%s.%s\n", writes.Text(verb), closing)
	return err
}
