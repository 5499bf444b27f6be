package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/render"
	"github.com/fieldmerge/fieldmerge/managedfields"
)

func init() { register(newForgetCommand) }

type forgetCommand struct {
	*editor
	options managedfields.ForgetOptions
}

func newForgetCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "forget [TYPE [NAME...] | TYPE/NAME...] [-f FILE] --manager NAME",
		Short: "Drop a manager's claims and keep the values",
		Long: `Drop a manager's claims, or with --field some of them, and list the fields that
then have no owner. No value changes.

Prints a summary; with -o json or -o yaml the changed objects; with -o patch a
JSON patch that a server refuses if the object has been written since.

Only --write changes a cluster. It first saves the old entries to a file, which
"transfer --undo FILE --write" restores.`,
		Example: `  # Give up the replicas, so that the next apply can leave them out.
  fieldmerge forget -f web-live.yaml --manager argocd-controller --field .spec.replicas

  # Remove every trace of a retired controller from one object.
  fieldmerge forget deploy/web --manager old-operator --write`,
		Args: cobra.ArbitraryArgs,
	}
	c := &forgetCommand{editor: a.addEditor(cmd)}
	cmd.Flags().StringArrayVar(&c.options.Managers, "manager", nil, "drop the claims of the manager with this `name` (repeats)")
	addPatternsFlag(cmd, &c.patterns, "only the claims at or below this path")
	cmd.Flags().StringVar(&c.options.APIVersion, "api-version", "", "only the entries at this `version`; without --manager, all of those")
	cmd.Flags().BoolVar(&c.options.Damaged, "damaged", false, "drop the entries that cannot be read")
	cmd.MarkFlagsOneRequired("manager", "api-version", "damaged")
	must(cmd.RegisterFlagCompletionFunc("api-version", cobra.NoFileCompletions))
	c.completeFromFiles(cmd, "manager")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return c.run(cmd.Context(), args, c.forget, c.options.Managers)
	}
	return cmd
}

func (c *forgetCommand) forget(s subject) (edit, error) {
	options := c.options
	options.Catalog, options.Patterns = s.catalog, c.patterns
	result, err := managedfields.Forget(s.Content, options)
	if err != nil || result.Object == nil {
		return edit{}, c.withDamageHint(err)
	}
	summary := c.app.newMargin(s.APIVersion(), time.Time{})
	for _, claims := range claimsByOwner(result.Claims) {
		summary.add(fmt.Sprintf("  %s gives up %s", summary.owner(claims[0].Owner), render.Count(len(claims), "field")))
	}
	switch {
	case len(result.Claims) == 0:
		summary.add("  the damaged entries go")
	case len(result.Unowned) == 0:
		summary.add("  no field becomes unowned")
	default:
		summary.add(summary.painter.Paint(render.Red, "  now unowned, with their values kept:"))
	}
	for _, path := range result.Unowned {
		summary.add("    " + fieldpath.FormatPath(path))
	}
	return edit{changed: result.Object, summary: summary.String(), warnings: result.Warnings}, nil
}
