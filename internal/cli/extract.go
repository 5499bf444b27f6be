package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/fieldmerge/fieldmerge/internal/parallel"
	"github.com/fieldmerge/fieldmerge/internal/render"
	"github.com/fieldmerge/fieldmerge/internal/tree"
	"github.com/fieldmerge/fieldmerge/managedfields"
)

func init() { register(newExtractCommand) }

type extractCommand struct {
	*survey
	manager, subresource string
	output               *outputFlag
}

func newExtractCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "extract [TYPE [NAME...] | TYPE/NAME...] [-f FILE] --manager NAME",
		Short: "Print the manifest of one manager",
		Long: `Print, as YAML, the part of each object that one manager owns, with the object's
identity and the keys of list items. To apply an applier's extract as that manager
changes nothing. For a manager that never applied, print what it updated.

The result is a manifest, so it holds the values of Secrets. They are masked only
on a terminal, and there not with -o or --show-secrets.`,
		Example: `  # Recover a lost manifest.
  fieldmerge extract -f web-live.yaml --manager argocd-controller > web.yaml

  # See what a controller has written to the status.
  fieldmerge extract deploy/web -n shop --manager my-operator --subresource status`,
		Args: cobra.ArbitraryArgs,
	}
	c := &extractCommand{survey: a.addSurvey(cmd), output: addOutputFlag(cmd)}
	cmd.Flags().StringVar(&c.manager, "manager", "", "the manager's `name`")
	addSubresourceFlag(cmd, &c.subresource, "extract what was written through this subresource (default: the main resource, or the manager's only one)")
	must(cmd.MarkFlagRequired("manager"))
	c.completeFromFiles(cmd, "manager")
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return c.run(cmd.Context(), args) }
	return cmd
}

type extraction struct {
	subject
	manifest map[string]any
	notes    []string
}

func (c *extractCommand) run(ctx context.Context, args []string) error {
	format := render.FormatYAML
	if !c.output.forPeople() {
		format = c.output.format()
	}
	manifests, found, failed := format.Objects(c.app.out), false, false
	for result, err := range parallel.Map(c.subjects(ctx, args), c.extract) {
		switch {
		case err != nil && result.Object == nil:
			return err
		case err != nil:
			c.app.fail(c.app.objectError(result.Object, err))
			failed = true
		case result.manifest != nil:
			for _, note := range result.notes {
				c.app.notef("%s: %s", result.ID(), note)
			}
			if err := manifests.Add(result.manifest); err != nil {
				return err
			}
			found = true
		}
	}
	c.explain(c.manager)
	if !found && !failed {
		return fmt.Errorf("nothing to extract for the manager %q", c.manager)
	}
	if !found {
		return nil
	}
	return manifests.Close()
}

func (c *extractCommand) extract(s subject) (result extraction, err error) {
	result.subject = s
	entries, damage := managedfields.Entries(s.Content)
	entries = slices.DeleteFunc(entries, func(e managedfields.Entry) bool { return e.Manager != c.manager })
	options := managedfields.ExtractOptions{Manager: c.manager, Subresource: c.subresource, Catalog: s.catalog}
	if c.subresource == "" && len(entries) > 0 && !slices.ContainsFunc(entries, func(e managedfields.Entry) bool { return e.Subresource != entries[0].Subresource }) {
		if options.Subresource = entries[0].Subresource; options.Subresource != "" {
			result.notes = append(result.notes, fmt.Sprintf("this was written through the subresource %q", options.Subresource))
		}
	}
	if result.manifest, err = managedfields.Extract(s.Content, options); result.manifest == nil {
		return result, err
	}
	if damage != nil {
		result.notes = append(result.notes, damage.Error())
	}
	applied := slices.ContainsFunc(entries, func(e managedfields.Entry) bool {
		return e.Operation == managedfields.OperationApply && e.Subresource == options.Subresource
	})
	for _, entry := range entries {
		if entry.Subresource != options.Subresource && c.subresource == "" || entry.Subresource == options.Subresource && applied && entry.Operation == managedfields.OperationUpdate {
			result.notes = append(result.notes, fmt.Sprintf("left out the manager's other entry (%s)", operationText(&entry)))
		}
	}
	if c.output.forPeople() && isTerminal(c.app.stdout) {
		if masked, _ := c.app.masker(s.Content).Value(nil, result.manifest).(map[string]any); !tree.Equal(masked, result.manifest) {
			result.manifest, result.notes = masked, append(result.notes, "values are masked on a terminal; --show-secrets shows them")
		}
	}
	return result, nil
}
