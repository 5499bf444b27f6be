package cli

import (
	"github.com/spf13/cobra"

	"github.com/fieldmerge/fieldmerge/internal/cli/input"
	"github.com/fieldmerge/fieldmerge/internal/cli/view"
	"github.com/fieldmerge/fieldmerge/managedfields"
)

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
	}
	c := &forgetCommand{editor: a.addEditor(cmd, a.addSchemaFlags(cmd))}
	cmd.Flags().StringArrayVar(&c.options.Managers, "manager", nil, "drop the claims of the manager with this `name` (repeats)")
	addPatternsFlag(cmd, &c.patterns, "only the claims at or below this path")
	cmd.Flags().StringVar(&c.options.APIVersion, "api-version", "", "only the entries at this `version`; without --manager, all of those")
	cmd.Flags().BoolVar(&c.options.Damaged, "damaged", false, "drop the entries that cannot be read")
	cmd.MarkFlagsOneRequired("manager", "api-version", "damaged")
	completeNothing(cmd, "api-version")
	completeFromFiles(cmd, c.source, "manager")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := c.checkFlags(); err != nil {
			return err
		}
		return c.editAll(cmd.Context(), c.source.Stored(cmd.Context()), c.forget, c.options.Managers)
	}
	return cmd
}

func (c *forgetCommand) forget(s input.Stored) (view.Edit, error) {
	options := c.options
	options.Catalog, options.Patterns = s.Catalog, c.patterns
	result, err := managedfields.Forget(s.Content, options)
	if err != nil {
		return view.Edit{}, err
	}
	return c.output.Forgotten(s.Object, result), nil
}
