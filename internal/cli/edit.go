package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"iter"

	"github.com/spf13/cobra"

	"github.com/fieldmerge/fieldmerge/internal/cli/cluster"
	"github.com/fieldmerge/fieldmerge/internal/cli/input"
	"github.com/fieldmerge/fieldmerge/internal/cli/term"
	"github.com/fieldmerge/fieldmerge/internal/cli/view"
	"github.com/fieldmerge/fieldmerge/managedfields"
)

// editFunc works out an edit. It prints nothing and keeps no state, so it may
// run in parallel, and again on a newer copy of the object.
type editFunc func(input.Stored) (view.Edit, error)

var dropDamaged = &managedfields.ForgetOptions{Damaged: true}

// editor runs the commands that change managedFields.
type editor struct {
	*app
	source *input.Source
	output *view.Output
	// patterns are those of --field.
	patterns []managedfields.Pattern

	write    bool
	undoFile string
	// batch holds the changes to write, from the first one on.
	batch *cluster.Batch
}

func (a *app) addEditor(cmd *cobra.Command, schemas *input.Schemas) *editor {
	e := &editor{app: a, source: a.addSource(cmd, schemas), output: a.addOutputFlag(cmd, "patch")}
	cmd.Flags().BoolVar(&e.write, "write", false, "change managedFields in the cluster")
	cmd.Flags().StringVar(&e.undoFile, "undo-file", "", "with --write, save the old entries to this `file` (default fieldmerge-undo-TIME.jsonl)")
	return e
}

// checkFlags refuses flags that do not go together, before anything is read.
func (e *editor) checkFlags() error {
	switch {
	case e.write && len(e.source.Files) > 0:
		return term.WithHint(errors.New("--write changes a cluster, never a file"), "name the objects as TYPE/NAME without -f, or print them with -o yaml")
	case !e.write && e.undoFile != "":
		return errors.New("--undo-file needs --write")
	}
	return nil
}

// editAll prints the edit of each object, and with --write makes it. The user
// named managers, and is told if no object has them.
func (e *editor) editAll(ctx context.Context, objects iter.Seq2[input.Stored, error], edit editFunc, managers []string) error {
	report := view.NewEdits(*e.output)
	report.InCluster, report.Writing, report.Narrowed = e.source.InCluster(), e.write, len(e.patterns) > 0
	report.Namespace = e.source.NarrowingNamespace
	err := job[input.Stored, view.Edit]{
		items:   e.source.Patchable(objects),
		work:    func(s input.Stored) (view.Edit, error) { return e.editOne(s, edit) },
		report:  savingReport{report, e},
		explain: func() { e.source.Explain(managers...) },
	}.run(e.app)
	if e.batch == nil {
		return err
	}
	defer func() { _ = e.batch.Close() }() // Whatever was sent had been synced.
	if err != nil && !errors.Is(err, errFinding) {
		return err
	}
	return cmp.Or(e.commit(ctx, edit), err)
}

func (e *editor) editOne(s input.Stored, edit editFunc) (view.Edit, error) {
	result, err := edit(s)
	if err == nil && result.Changed != nil && e.output.Format == "patch" {
		var patch []byte
		if patch, err = managedfields.Patch(s.Content, result.Changed); err == nil {
			err = json.Unmarshal(patch, &result.Patch)
		}
	}
	if errors.As(err, new(managedfields.EntryErrors)) {
		err = term.WithHint(err, "drop what is damaged with %s", e.output.ForgetCommand(e.source.Whereabouts(s.Object), dropDamaged))
	}
	if err != nil {
		return result, e.ObjectError(s.Object, err)
	}
	return result, nil
}
