package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/manifest"
	"github.com/fieldmerge/fieldmerge/internal/parallel"
	"github.com/fieldmerge/fieldmerge/internal/tree"
	"github.com/fieldmerge/fieldmerge/managedfields"
	"github.com/fieldmerge/fieldmerge/openapi"
)

func init() { register(newApplyCommand) }

func newApplyCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "apply -f MANIFEST [--live FILE] --field-manager NAME",
		Short: "Predict a server-side apply, and explain it",
		Long: `Predict what a server-side apply would store, and say why each field comes,
stays or goes. Nothing is written anywhere. A manifest without a live object is
a create. The exit code is 1 if there is a conflict.

Not predicted: ` + notPredicted + `.`,
		Example: `  kubectl get deploy web -o yaml --show-managed-fields > live.yaml
  fieldmerge apply -f web.yaml --live live.yaml --field-manager gitops

  fieldmerge apply -f manifests/ --cluster --field-manager gitops --explain -o json`,
	}
	c := a.addPrediction(cmd, managedfields.OperationApply, "manifests")
	cmd.Flags().BoolVar(&c.force, "force-conflicts", false, "take the fields that other managers own")
	return cmd
}

// prediction is the apply or the update command.
type prediction struct {
	app         *app
	operation   managedfields.Operation
	files       []string
	live        *live
	manager     string
	subresource choice
	force       bool
	explain     bool
	output      *outputFlag
	now         *nowFlag

	server managedfields.Server
}

// predicted is one manifest with its live object, which is nil in a create, and its plan.
type predicted struct {
	manifest, live *manifest.Object
	plan           *managedfields.Plan
}

// id has the namespace that a manifest without one is paired in.
func (p predicted) id() manifest.ID { return cmp.Or(p.live, p.manifest).ID() }

func (a *app) addPrediction(cmd *cobra.Command, operation managedfields.Operation, what string) *prediction {
	c := &prediction{app: a, operation: operation, live: a.addLive(cmd), output: addOutputFlag(cmd), now: addNowFlag(cmd)}
	a.addFilenameFlags(cmd, &c.files, what)
	flags := cmd.Flags()
	flags.StringVar(&c.manager, "field-manager", "", "the `name` of the manager that writes")
	flags.BoolVar(&c.explain, "explain", false, "with -o, print the plan in place of the stored object")
	c.subresource.allowed = []string{"status", "scale"}
	c.subresource.addTo(cmd, flags, "subresource", "", "write to a subresource")
	must(errors.Join(cmd.MarkFlagRequired("filename"), cmd.MarkFlagRequired("field-manager"),
		cmd.RegisterFlagCompletionFunc("field-manager", cobra.NoFileCompletions)))
	cmd.Args, cmd.ValidArgsFunction = cobra.NoArgs, cobra.NoFileCompletions
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return c.run(cmd.Context()) }
	return c
}

func (c *prediction) run(ctx context.Context) error {
	pairs, err := c.read(ctx)
	if err != nil {
		return err
	}
	printer := c.newPrinter()
	var finding error
	for p, err := range parallel.Map(parallel.Values(pairs), c.predict) {
		if err != nil {
			c.app.fail(err)
			continue
		}
		if p.plan.Conflict != nil {
			finding = errFinding
		}
		if err := printer.print(p); err != nil {
			return err
		}
	}
	return cmp.Or(printer.close(), finding)
}

// read pairs each manifest with its live object, and loads the schemas.
func (c *prediction) read(ctx context.Context) ([]predicted, error) {
	manifests, err := parallel.Collect(c.app.reader.Objects(c.files...))
	if err != nil {
		return nil, err
	}
	index, catalog, err := c.live.load(ctx, manifests)
	if err != nil {
		return nil, err
	}
	c.server = managedfields.Server{Catalog: catalog, Now: c.now.now}
	pairs := make([]predicted, len(manifests))
	// Manifests that differ as written may meet once they have their namespaces.
	seen := map[manifest.ID]*manifest.Object{}
	for i, m := range manifests {
		if pairs[i], err = c.pair(m, index); err != nil {
			return nil, m.Errorf(nil, "%w", err)
		}
		id := pairs[i].id()
		if first := seen[id]; first != nil && id.Name != "" {
			return nil, m.Errorf(nil, "%s is given twice (first at %s)", id, first.Position())
		}
		seen[id] = m
	}
	return pairs, nil
}

func (c *prediction) pair(m *manifest.Object, index *manifest.Index) (p predicted, err error) {
	id, namespace := m.ID(), c.live.namespace
	switch kind, err := c.server.Catalog.Lookup(m.APIVersion(), id.Kind); {
	case namespace == "" || err == nil && kind.Scope == openapi.ScopeCluster:
	case id.Namespace == "":
		tree.Set(m.Content, namespace, "metadata", "namespace")
	case id.Namespace != namespace:
		return p, fmt.Errorf("%s is not in the namespace %q that -n names", id, namespace)
	}
	p.manifest = m
	if c.subresource.value == "scale" && id.Kind == "Scale" {
		p.live, err = index.FindFunc(m.ID(), c.isScalable)
	} else {
		p.live, err = index.Find(m.ID())
	}
	return p, err
}

func (c *prediction) isScalable(o *manifest.Object) bool {
	kind, err := c.server.Catalog.Lookup(o.APIVersion(), o.ID().Kind)
	return err == nil && kind.HasSubresource("scale")
}

func (c *prediction) predict(p predicted) (predicted, error) {
	request := managedfields.Request{Object: p.manifest.Content, Manager: c.manager, Force: c.force, Subresource: c.subresource.value}
	if p.live != nil {
		request.Live = p.live.Content
	}
	plan := c.server.PlanApply
	if c.operation == managedfields.OperationUpdate {
		plan = c.server.PlanUpdate
	}
	var err error
	if p.plan, err = plan(request); err != nil {
		return p, c.refusal(p, err)
	}
	return p, nil
}

// refusal places the server's refusal in the file that causes it.
func (c *prediction) refusal(p predicted, err error) error {
	var (
		misfit   *managedfields.SchemaError
		envelope *managedfields.RequestError
		version  *managedfields.VersionError
		damaged  managedfields.EntryErrors
	)
	switch {
	case errors.As(err, &misfit) && misfit.Live && p.live != nil:
		return c.faults(p.live, "the live object does not fit its schema: ", misfit)
	case errors.As(err, &misfit):
		return c.faults(p.manifest, "", misfit)
	case errors.As(err, &envelope) && len(envelope.Path) > 0:
		return p.manifest.Errorf(envelope.Path, "%s: %s: %w", p.id(), fieldpath.FormatPath(envelope.Path), err)
	case errors.As(err, &version) && p.live != nil:
		return withHint(c.app.objectError(p.live, err), "an entry names a version that no longer exists; see %s", c.command(p, "managers"))
	case errors.As(err, &damaged) && p.live != nil:
		errs := make([]error, len(damaged))
		for i, entry := range damaged {
			errs[i] = p.live.Errorf(fieldpath.MakePathOrDie("metadata", "managedFields", entry.Index), "%s: %w", p.id(), entry)
		}
		errs[len(errs)-1] = withHint(errs[len(errs)-1], "drop what is damaged with %s", c.command(p, "forget", "--damaged"))
		return errors.Join(errs...)
	}
	return schemaHint(c.app.objectError(p.manifest, err))
}

// faults lists everything that is wrong with an object, where the server names a few.
func (c *prediction) faults(o *manifest.Object, prefix string, misfit *managedfields.SchemaError) error {
	faults, err := c.app.faultsOf(o, c.server.Catalog)
	var errs []error
	unknown := false
	for _, fault := range faults {
		if fault.applyOnly && (misfit.Live || c.operation == managedfields.OperationUpdate) {
			continue
		}
		fault.message = prefix + fault.message
		errs, unknown = append(errs, fault), unknown || fault.message == "unknown field"
	}
	if err != nil || len(errs) == 0 {
		return c.app.objectError(o, misfit)
	}
	if unknown {
		errs[len(errs)-1] = withHint(errs[len(errs)-1], "if your cluster has a newer schema, give it with --schema")
	}
	return errors.Join(errs...)
}
