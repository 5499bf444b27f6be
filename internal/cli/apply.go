package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/spf13/cobra"

	"github.com/fieldmerge/fieldmerge/evolve"
	"github.com/fieldmerge/fieldmerge/internal/cli/view"
	"github.com/fieldmerge/fieldmerge/internal/kube/record"
	"github.com/fieldmerge/fieldmerge/internal/manifest"
	"github.com/fieldmerge/fieldmerge/internal/parallel"
	"github.com/fieldmerge/fieldmerge/managedfields"
	"github.com/fieldmerge/fieldmerge/openapi"
)

func newApplyCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "apply -f MANIFEST [--live FILE] --field-manager NAME",
		Short: "Predict a server-side apply, and explain it",
		Long: `Predict what a server-side apply would store, and say why each field comes,
stays or goes. Nothing is written anywhere. A manifest without a live object is
a create. The exit code is 1 if there is a conflict, or the server would refuse
the merged object.

The plan is short: a create is a line, a CRD's schema is a count, and an edit that
many objects get stands once. --full shows all. -o markdown prints a comment for a
pull request.

Not predicted: ` + view.NotPredicted + `.`,
		Example: `  kubectl get deploy web -o yaml --show-managed-fields > live.yaml
  fieldmerge apply -f web.yaml --live live.yaml --field-manager gitops

  fieldmerge apply -f manifests/ --cluster --field-manager gitops --prune -o markdown`,
	}
	c := a.addPrediction(cmd, managedfields.OperationApply, "manifests")
	cmd.Flags().BoolVar(&c.request.Force, "force-conflicts", false, "take the fields that other managers own")
	cmd.Flags().BoolVar(&c.prune, "prune", false, "list the objects that this manager applied and no manifest names; nothing is deleted")
	cmd.Flags().StringVarP(&c.labels, "selector", "l", "", "with --prune, look only at objects with these `labels`")
	completeNothing(cmd, "selector")
	cmd.MarkFlagsMutuallyExclusive("prune", "subresource")
	return cmd
}

// prediction is the apply or the update command.
type prediction struct {
	*requests
	report view.Plans
	prune  bool
	labels string
}

func (a *app) addPrediction(cmd *cobra.Command, operation managedfields.Operation, what string) *prediction {
	c := &prediction{requests: a.addRequests(cmd, operation, what)}
	flags := cmd.Flags()
	flags.BoolVar(&c.report.Explain, "explain", false, "with -o json or -o yaml, print the plan in place of the stored object")
	flags.BoolVar(&c.report.Summary, "summary", false, "give each object one line")
	flags.BoolVar(&c.report.ExitCode, "exit-code", false, "exit with 1 if anything would change")
	(&choice{&c.request.Subresource, []string{"status", "scale"}}).addTo(cmd, flags, "subresource", "", "write to a subresource")
	cmd.MarkFlagsMutuallyExclusive("summary", "full")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return c.run(cmd.Context()) }
	return c
}

func (c *prediction) run(ctx context.Context) error {
	switch {
	case c.labels != "" && !c.prune:
		return errors.New("-l narrows what --prune looks at, and needs it")
	case c.prune && !c.live.Given():
		return errors.New("--prune needs the live objects: give --live or --cluster")
	case c.report.Summary && !c.output.ForPeople():
		return fmt.Errorf("--summary is for text and Markdown, not for -o %s", c.output.Format)
	}
	pairs, err := c.pair(ctx)
	if err == nil && c.prune {
		c.report.Unlisted, err = c.live.Unlisted(ctx, pairs, c.request.Manager, c.labels)
	}
	if err != nil {
		return err
	}
	c.report.Output, c.report.Operation, c.report.Manager, c.report.Where = *c.output, c.operation, c.request.Manager, c.live.Whereabouts
	return job[draft, view.Prediction]{items: c.drafts(pairs), work: c.complete, report: &c.report}.run(c.app)
}

// draft is a plan that may still lack its cure.
type draft struct {
	manifest.Pair
	plan    *managedfields.Plan
	addCure func()
	err     error
}

// drafts leaves addCure only where the report will show the cure, which depends on the plans before.
func (c *prediction) drafts(pairs []manifest.Pair) iter.Seq2[draft, error] {
	return func(yield func(draft, error) bool) {
		for d, err := range parallel.Map(parallel.Values(pairs), c.draft) {
			if d.addCure != nil && !c.report.WantsCure(d.plan) {
				d.addCure = nil
			}
			if !yield(d, err) {
				return
			}
		}
	}
}

func (c *prediction) draft(p manifest.Pair) (draft, error) {
	if c.operation == managedfields.OperationUpdate {
		plan, err := c.server.PlanUpdate(c.requestFor(p))
		return draft{p, plan, nil, err}, nil
	}
	plan, addCure, err := record.DraftPlan(c.server, c.requestFor(p))
	return draft{p, plan.(*managedfields.Plan), addCure, err}, nil
}

func (c *prediction) complete(d draft) (_ view.Prediction, err error) {
	p, plan := d.Pair, d.plan
	if d.err != nil {
		return view.Prediction{}, c.placeRefusal(p, d.err)
	}
	if d.addCure != nil {
		d.addCure()
	}
	prediction := view.Prediction{Pair: p, Plan: plan, Catalog: c.server.Catalog}
	if p.Manifest.IsCRD() && plan.Outcome == managedfields.OutcomeChanged && c.output.ForPeople() {
		if prediction.Findings, err = compareCRDs(p.Live.Content, plan.Object); err != nil {
			plan.Warnings = append(plan.Warnings, managedfields.Warning{Message: "its schemas cannot be compared: " + err.Error()})
		}
	}
	return prediction, nil
}

func compareCRDs(before, after map[string]any) ([]evolve.Finding, error) {
	oldSchemas, oldErr := openapi.FromCRD(before)
	newSchemas, newErr := openapi.FromCRD(after)
	if err := cmp.Or(oldErr, newErr); err != nil {
		return nil, err
	}
	change, err := evolve.Compare(oldSchemas, newSchemas)
	if err != nil {
		return nil, err
	}
	return change.Findings(), nil
}
