package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/cli/input"
	"github.com/fieldmerge/fieldmerge/internal/cli/term"
	"github.com/fieldmerge/fieldmerge/internal/cli/view"
	"github.com/fieldmerge/fieldmerge/internal/manifest"
	"github.com/fieldmerge/fieldmerge/internal/parallel"
	"github.com/fieldmerge/fieldmerge/managedfields"
)

func newApplyCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "apply -f MANIFEST [--live FILE] --field-manager NAME",
		Short: "Predict a server-side apply, and explain it",
		Long: `Predict what a server-side apply would store, and say why each field comes,
stays or goes. Nothing is written anywhere. A manifest without a live object is
a create. The exit code is 1 if there is a conflict, or the server would refuse
the merged object.

Not predicted: ` + view.NotPredicted + `.`,
		Example: `  kubectl get deploy web -o yaml --show-managed-fields > live.yaml
  fieldmerge apply -f web.yaml --live live.yaml --field-manager gitops

  fieldmerge apply -f manifests/ --cluster --field-manager gitops --explain -o json`,
	}
	c := a.addPrediction(cmd, managedfields.OperationApply, "manifests")
	cmd.Flags().BoolVar(&c.request.Force, "force-conflicts", false, "take the fields that other managers own")
	return cmd
}

// prediction is the apply or the update command.
type prediction struct {
	*app
	files  []string
	live   *input.Live
	output *view.Output
	now    *nowFlag
	// request has what the flags say of every request.
	request   managedfields.Request
	operation managedfields.Operation
	explain   bool

	server managedfields.Server
}

func (a *app) addPrediction(cmd *cobra.Command, operation managedfields.Operation, what string) *prediction {
	c := &prediction{app: a, operation: operation, live: a.addLive(cmd), output: a.addOutputFlag(cmd), now: addNowFlag(cmd)}
	a.addFilenameFlags(cmd, &c.files, what)
	flags := cmd.Flags()
	flags.StringVar(&c.request.Manager, "field-manager", "", "the `name` of the manager that writes")
	flags.BoolVar(&c.explain, "explain", false, "with -o, print the plan in place of the stored object")
	(&choice{&c.request.Subresource, []string{"status", "scale"}}).addTo(cmd, flags, "subresource", "", "write to a subresource")
	must(errors.Join(cmd.MarkFlagRequired("filename"), cmd.MarkFlagRequired("field-manager")))
	completeNothing(cmd, "field-manager")
	cmd.Args, cmd.ValidArgsFunction = cobra.NoArgs, cobra.NoFileCompletions
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return c.run(cmd.Context()) }
	return c
}

func (c *prediction) run(ctx context.Context) error {
	manifests, err := c.ReadAll(c.files...)
	if err != nil {
		return err
	}
	pairs, catalog, err := c.live.Pair(ctx, manifests, c.request.Subresource == "scale")
	if err != nil {
		return err
	}
	c.server = managedfields.Server{Catalog: catalog, Now: c.now.now}
	report := &view.Plans{Output: *c.output, Operation: c.operation, Manager: c.request.Manager, Explain: c.explain, Where: c.live.Whereabouts}
	return job[manifest.Pair, view.Prediction]{items: parallel.Values(pairs), work: c.predict, report: report}.run(c.app)
}

func (c *prediction) predict(p manifest.Pair) (view.Prediction, error) {
	request, predict := c.request, c.server.PlanApply
	request.Object, request.Live = contentOf(p.Manifest), contentOf(p.Live)
	if c.operation == managedfields.OperationUpdate {
		predict = c.server.PlanUpdate
	}
	plan, err := predict(request)
	if err != nil {
		return view.Prediction{}, c.placeRefusal(p, err)
	}
	return view.Prediction{Pair: p, Plan: plan}, nil
}

// contentOf returns nil for an object that is absent.
func contentOf(obj *manifest.Object) map[string]any {
	if obj == nil {
		return nil
	}
	return obj.Content
}

// placeRefusal places the server's refusal in the file that causes it.
func (c *prediction) placeRefusal(p manifest.Pair, err error) error {
	var (
		misfit  *managedfields.SchemaError
		request *managedfields.RequestError
		damaged managedfields.EntryErrors
	)
	switch {
	case errors.As(err, &misfit) && misfit.Live && p.Live != nil:
		return c.listFaults(p.Live, "the live object does not fit its schema: ", misfit)
	case errors.As(err, &misfit):
		return c.listFaults(p.Manifest, "", misfit)
	case errors.As(err, &request) && len(request.Path) > 0:
		return p.Manifest.Errorf(request.Path, "%s: %s: %w", p.ID(), fieldpath.FormatPath(request.Path), err)
	case errors.As(err, new(*managedfields.VersionError)) && p.Live != nil:
		return term.WithHint(c.ObjectError(p.Live, err), "an entry names a version that no longer exists; see %s", c.Command(append([]string{"managers"}, c.live.Whereabouts(p.Live).Arguments...)...))
	case errors.As(err, &damaged) && p.Live != nil:
		errs := make([]error, len(damaged))
		for i, entry := range damaged {
			errs[i] = p.Live.Errorf(fieldpath.MakePathOrDie("metadata", "managedFields", entry.Index), "%s: %w", p.ID(), entry)
		}
		errs[len(errs)-1] = term.WithHint(errs[len(errs)-1], "drop what is damaged with %s", c.output.ForgetCommand(c.live.Whereabouts(p.Live), dropDamaged))
		return errors.Join(errs...)
	}
	return c.ObjectError(p.Manifest, err)
}

// listFaults lists everything that is wrong with an object, where the server names a few.
func (c *prediction) listFaults(obj *manifest.Object, prefix string, misfit *managedfields.SchemaError) error {
	faults, err := managedfields.Validate(obj.Content, c.server.Catalog)
	if misfit.Live || c.operation == managedfields.OperationUpdate {
		faults = slices.DeleteFunc(faults, func(f managedfields.Fault) bool { return f.ApplyOnly })
	}
	if err != nil || len(faults) == 0 {
		return c.ObjectError(obj, misfit)
	}
	var errs []error
	for _, fault := range c.output.PlaceFaults(obj, faults) {
		fault.Message = prefix + fault.Message
		errs = append(errs, fault)
	}
	if slices.ContainsFunc(faults, func(f managedfields.Fault) bool { return f.UnknownField }) {
		errs[len(errs)-1] = term.WithHint(errs[len(errs)-1], "if your cluster has a newer schema, give it with --schema")
	}
	return errors.Join(errs...)
}
