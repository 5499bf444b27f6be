package cli

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldmerge/fieldmerge/internal/cluster"
	"github.com/fieldmerge/fieldmerge/internal/manifest"
	"github.com/fieldmerge/fieldmerge/internal/render"
)

// writer is --write: it carries changed managedFields to the cluster.
type writer struct {
	app      *app
	source   *source
	enabled  bool
	undoFile string
	batch    *cluster.Batch
}

func (s *source) addWriter(cmd *cobra.Command) *writer {
	w := &writer{app: s.app, source: s}
	cmd.Flags().BoolVar(&w.enabled, "write", false, "change managedFields in the cluster")
	cmd.Flags().StringVar(&w.undoFile, "undo-file", "", "with --write, save the old entries to this `file` (default fieldmerge-undo-TIME.jsonl)")
	return w
}

// check refuses flags that do not go together, before anything is read.
func (w *writer) check() error {
	switch {
	case w.enabled && len(w.source.files) > 0:
		return withHint(errors.New("--write changes a cluster, never a file"), "name the objects as TYPE/NAME without -f, or print them with -o yaml")
	case !w.enabled && w.undoFile != "":
		return errors.New("--undo-file needs --write")
	}
	return nil
}

// add saves the change of one object, if --write is given. Nothing is sent
// before commit.
func (w *writer) add(object *manifest.Object, changed map[string]any) error {
	if !w.enabled || changed == nil {
		return nil
	}
	if w.batch == nil {
		if w.undoFile == "" {
			w.undoFile = time.Now().UTC().Format("fieldmerge-undo-20060102-150405.000.jsonl")
		}
		w.batch = w.source.connection.client.NewBatch(w.undoFile)
	}
	return w.batch.Add(w.source.targetOf(object).Resource, &unstructured.Unstructured{Object: object.Content}, changed)
}

// commit sends the changes. For an object that someone else has written since,
// recompute works out the edit anew.
func (w *writer) commit(ctx context.Context, output *outputFlag, recompute func(*manifest.Object) (edit, error)) error {
	if w.batch == nil {
		return nil
	}
	c := w.source.connection
	again := render.Command(append([]string{"transfer", "--undo", w.undoFile, "--write"}, c.flagsAgain()...)...)
	if err := w.app.out.Flush(); err != nil {
		return err
	}
	w.app.notef("the old entries are saved; to restore them: %s %s", w.app.name, again)
	results := w.batch.Commit(ctx, func(present *unstructured.Unstructured) (map[string]any, error) {
		object := &manifest.Object{Content: present.Object}
		if !w.source.targetOf(object).Objects.Matches(present.Object) {
			return nil, nil
		}
		result, err := recompute(object)
		if err != nil {
			return nil, &maskedError{err, w.app.masker(object.Content)}
		}
		for _, warning := range result.warnings {
			w.app.warnf("%s: %s", object.ID(), warning)
		}
		return result.changed, nil
	})
	counts, err := c.tally(results, w.batch.Len(), nil)
	if output.forPeople() {
		w.app.printf("%s.\n", counts.text("Wrote"))
	} else {
		w.app.notef("%s", counts.text("wrote"))
	}
	if err != nil {
		return withHint(err, "run the same command again to finish")
	}
	return nil
}

func (w *writer) close() {
	if w.batch != nil {
		_ = w.batch.Close() // Whatever was sent had been synced.
	}
}

// outcomes counts objects by how their writes ended.
type outcomes map[cluster.State]int

// tally runs the writes, and then names each object that failed.
func (c *connection) tally(results iter.Seq2[cluster.Result, error], total int, written func(manifest.ID)) (outcomes, error) {
	counts := outcomes{}
	var failures []error
	defer func() {
		c.app.progress.clear()
		for _, failure := range failures {
			c.app.fail(failure)
		}
	}()
	done := 0
	for result, err := range results {
		id := manifest.ID{Kind: result.Record.Kind, Namespace: result.Record.Namespace, Name: result.Record.Name}
		if err != nil {
			return counts, fmt.Errorf("stopped with %s to go: %w", render.Count(total-done, "object"), err)
		}
		done++
		counts[result.State]++
		if result.Err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", id, result.Err))
		} else if result.State == cluster.Written && written != nil {
			written(id)
		}
		c.app.progress.show(func() string { return fmt.Sprintf("%d of %d objects done", done, total) })
	}
	return counts, nil
}

func (o outcomes) text(verb string) string {
	parts := []string{verb + " " + render.Count(o[cluster.Written], "object")}
	for _, other := range []struct {
		state cluster.State
		text  string
	}{{cluster.Unneeded, "needed no change"}, {cluster.Deleted, "had been deleted"}, {cluster.Failed, "failed"}} {
		if n := o[other.state]; n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", other.text))
		}
	}
	return strings.Join(parts, "; ")
}
