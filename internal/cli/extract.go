package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/fieldmerge/fieldmerge/internal/cli/input"
	"github.com/fieldmerge/fieldmerge/internal/cli/view"
	"github.com/fieldmerge/fieldmerge/managedfields"
)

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
	}
	source, output := a.addSource(cmd, a.addSchemaFlags(cmd)), a.addOutputFlag(cmd)
	options := managedfields.ExtractOptions{AnySubresource: true}
	cmd.Flags().StringVar(&options.Manager, "manager", "", "the manager's `name`")
	addSubresourceFlag(cmd, &options.Subresource, "extract what was written through this subresource (default: the main resource, or the manager's only one)")
	must(cmd.MarkFlagRequired("manager"))
	completeFromFiles(cmd, source, "manager")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return job[input.Stored, view.Extraction]{
			items:   source.Stored(cmd.Context()),
			work:    func(s input.Stored) (view.Extraction, error) { return a.extract(s, options) },
			report:  view.NewExtracts(*output, options),
			explain: func() { source.Explain(options.Manager) },
		}.run(a)
	}
	return cmd
}

func (a *app) extract(s input.Stored, options managedfields.ExtractOptions) (view.Extraction, error) {
	options.Catalog = s.Catalog
	extracted, err := managedfields.Extract(s.Content, options)
	if err != nil {
		return view.Extraction{}, a.ObjectError(s.Object, err)
	}
	entries, damage := managedfields.Entries(s.Content)
	result := view.Extraction{Object: s.Object, Manifest: extracted, Used: options.Entries(entries), Damage: damage}
	for i, entry := range entries {
		// Who names a subresource expects nothing of the others.
		meant := entry.Manager == options.Manager && (options.Subresource == "" || entry.Subresource == options.Subresource)
		if meant && !slices.Contains(result.Used, &entries[i]) {
			result.LeftOut = append(result.LeftOut, &entries[i])
		}
	}
	return result, nil
}
