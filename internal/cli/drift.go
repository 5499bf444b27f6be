package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/fieldmerge/fieldmerge/internal/cli/view"
	"github.com/fieldmerge/fieldmerge/internal/manifest"
	"github.com/fieldmerge/fieldmerge/internal/parallel"
	"github.com/fieldmerge/fieldmerge/managedfields"
)

type driftCommand struct {
	*requests
	ignored []string
}

func newDriftCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "drift -f MANIFESTS (--live FILE | --cluster) --field-manager NAME",
		Short: "Show what differs from the manifests, who did it, and when",
		Long: `List the declared fields that have another value or are missing, the objects that
are missing, and the fields that others added. Beside each stands its manager, and
the age of that manager's last write to the object.

Defaults, status and what Kubernetes' own controllers write are no drift. Nothing is
written anywhere. The exit code is 1 if there is drift.`,
		Example: `  fieldmerge drift -f manifests/ --cluster --field-manager gitops
  fieldmerge drift -f manifests/ --cluster --field-manager gitops --ignore-manager cert-manager-cainjector -o markdown`,
	}
	c := &driftCommand{requests: a.addRequests(cmd, managedfields.OperationApply, "manifests")}
	cmd.Flags().StringArrayVar(&c.ignored, "ignore-manager", nil, "what only the manager with this `name` owns is no drift (repeats)")
	completeNothing(cmd, "ignore-manager")
	cmd.MarkFlagsOneRequired("live", "cluster")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return c.run(cmd.Context()) }
	return cmd
}

func (c *driftCommand) run(ctx context.Context) error {
	pairs, err := c.pair(ctx)
	if err != nil {
		return err
	}
	c.live.NoteUntracked()
	report := view.NewDrift(*c.output, c.request.Manager, c.now.now())
	compare := func(p manifest.Pair) (view.Comparison, error) { return c.compare(ctx, p) }
	return job[manifest.Pair, view.Comparison]{items: parallel.Values(pairs), work: compare, report: report}.run(c.app)
}

func (c *driftCommand) compare(ctx context.Context, p manifest.Pair) (view.Comparison, error) {
	differences, err := c.server.Drift(c.requestFor(p), c.ignored...)
	if slices.ContainsFunc(differences, isScaledByNobody) && c.live.IsAutoscaled(ctx, p.Live) {
		differences = slices.DeleteFunc(differences, isScaledByNobody)
	}
	if err != nil {
		return view.Comparison{}, c.placeRefusal(p, err)
	}
	return view.Comparison{Before: p.Manifest, After: p.Live, Differences: differences}, nil
}

// isScaledByNobody finds the one addition that Drift reports without an owner: replicas.
func isScaledByNobody(d managedfields.Difference) bool {
	return d.Type == managedfields.DifferenceAdded && len(d.New.Owners) == 0 && !d.New.System
}
