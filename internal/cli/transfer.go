package cli

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/manifest"
	"github.com/fieldmerge/fieldmerge/internal/render"
	"github.com/fieldmerge/fieldmerge/managedfields"
)

func init() { register(newTransferCommand) }

type transferCommand struct {
	*editor
	options       managedfields.TransferOptions
	manifestFiles []string
	manifests     map[manifest.ID]*manifest.Object
}

func newTransferCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "transfer [TYPE [NAME...] | TYPE/NAME...] [-f FILE] --from NAME --to NAME",
		Short: "Move ownership to another manager and keep the values",
		Long: `Move ownership from some managers, or from nobody, to one that becomes an applier.
No value changes, but that manager's next apply deletes what it then owns alone
and does not list. --manifest shows what that would be.

Prints a summary; with -o json or -o yaml the changed objects; with -o patch a
JSON patch that a server refuses if the object has been written since.

Only --write changes a cluster. It first saves the old entries to a file, which
"transfer --undo FILE --write" restores.`,
		Example: `  # Leave client-side apply, and see what the next apply would delete.
  fieldmerge transfer -f web-live.yaml --from kubectl-client-side-apply --to kubectl --manifest web.yaml

  # Adopt a default, so that the next apply removes it.
  fieldmerge transfer deploy/web --unowned --field .spec.strategy --to kubectl -o patch > patch.json
  kubectl patch deploy web --type json --patch-file patch.json

  # Change GitOps tool across the cluster, and take it back.
  fieldmerge transfer all -A --from helm --to argocd-controller --write --undo-file undo.jsonl
  fieldmerge transfer --undo undo.jsonl --write`,
		Args: cobra.ArbitraryArgs,
	}
	c := &transferCommand{editor: a.addEditor(cmd)}
	cmd.Flags().StringArrayVar(&c.options.From, "from", nil, "take the fields of the manager with this `name` (repeats)")
	cmd.Flags().BoolVar(&c.options.Unowned, "unowned", false, "adopt the fields that nobody owns")
	cmd.Flags().StringVar(&c.options.To, "to", "", "give the fields to the manager with this `name`")
	addPatternsFlag(cmd, &c.patterns, "only the fields at or below this path")
	addSubresourceFlag(cmd, &c.options.Subresource, "move what was written through this subresource, not the main resource")
	addFilesFlag(cmd, &c.manifestFiles, "manifest", "", "show what the new owner's next apply of this `file` would delete (repeats)")
	c.completeFromFiles(cmd, "from", "to")
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return c.transferAll(cmd.Context(), args) }
	c.writer.addUndo(cmd)
	return cmd
}

func (c *transferCommand) transferAll(ctx context.Context, args []string) error {
	if c.options.To == "" || len(c.options.From) == 0 && !c.options.Unowned {
		return fmt.Errorf("give --to, and --from or --unowned; see '%s transfer --help'", c.app.name)
	}
	// An object without fields finds what is wrong with the options themselves.
	if _, err := managedfields.Transfer(nil, c.options); err != nil {
		return err
	}
	c.manifests = map[manifest.ID]*manifest.Object{}
	var unpaired []*manifest.Object
	for object, err := range c.app.reader.Objects(c.manifestFiles...) {
		if err != nil {
			return err
		}
		c.manifests[object.ID()], unpaired = object, append(unpaired, object)
	}
	paired := map[*manifest.Object]manifest.ID{}
	c.check = func(live *manifest.Object) error {
		object := c.manifestOf(live)
		if other, taken := paired[object]; taken && object != nil {
			return withHint(object.Errorf(nil, "%s could be %s or %s", object.ID(), other, live.ID()), "choose a namespace with -n")
		}
		paired[object] = live.ID()
		return nil
	}
	if err := c.run(ctx, args, c.transfer, c.options.From); err != nil {
		return err
	}
	for _, object := range slices.DeleteFunc(unpaired, func(o *manifest.Object) bool { _, ok := paired[o]; return ok }) {
		c.app.warnf("%v", object.Errorf(nil, "%s is not among the objects", object.ID()))
	}
	return nil
}

// manifestOf returns the manifest of a stored object, or nil.
func (c *transferCommand) manifestOf(live *manifest.Object) *manifest.Object {
	id := live.ID()
	if object := c.manifests[id]; object != nil {
		return object
	}
	id.Namespace = ""
	return c.manifests[id]
}

func (c *transferCommand) transfer(s subject) (edit, error) {
	options := c.options
	options.Catalog, options.Patterns = s.catalog, c.patterns
	next := c.manifestOf(s.Object)
	if next != nil {
		options.Manifest = next.Content
	}
	result, err := managedfields.Transfer(s.Content, options)
	if err != nil {
		return edit{}, c.withDamageHint(err)
	}
	summary := c.app.newMargin(s.APIVersion(), time.Time{})
	receiver := &managedfields.Entry{Manager: options.To, Operation: managedfields.OperationApply, Subresource: options.Subresource, APIVersion: s.APIVersion()}
	for _, claims := range claimsByOwner(result.Claims) {
		giver := summary.painter.Paint(render.Red, "unowned")
		if claims[0].Owner != nil {
			giver = summary.owner(claims[0].Owner)
		}
		summary.add(fmt.Sprintf("  %s → %s: %s", giver, summary.owner(receiver), render.Count(len(claims), "field")))
		for _, claim := range claims {
			summary.add("    " + fieldpath.FormatPath(claim.Path))
		}
	}
	switch {
	case next != nil && c.output.forPeople():
		c.addDeletions(summary, s, next, result.Deleted)
	case next != nil:
		for _, deleted := range result.Deleted {
			result.Warnings = append(result.Warnings, "the next apply would delete "+fieldpath.FormatPath(deleted.Path()))
		}
	case len(c.manifests) > 0 && result.Object != nil:
		result.Warnings = append(result.Warnings, "no manifest was given for it")
	}
	return edit{changed: result.Object, summary: summary.String(), warnings: result.Warnings}, nil
}

func (c *transferCommand) addDeletions(summary *margin, s subject, next *manifest.Object, deleted []managedfields.Difference) {
	heading := "  the next apply of " + render.Escape(next.File())
	if len(deleted) == 0 {
		summary.add(heading + " would delete nothing")
		return
	}
	summary.add(heading + " would delete or reset:")
	for _, difference := range deleted {
		path := summary.painter.Paint(render.Red, "- "+fieldpath.FormatPath(difference.Path()))
		summary.addValue("    "+path+":", inlineValue(c.app.masker(s.Content), difference.Old))
	}
}
