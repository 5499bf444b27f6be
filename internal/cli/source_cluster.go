package cli

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/fieldmerge/fieldmerge/internal/cluster"
	"github.com/fieldmerge/fieldmerge/internal/manifest"
	"github.com/fieldmerge/fieldmerge/internal/query"
	"github.com/fieldmerge/fieldmerge/internal/render"
	"github.com/fieldmerge/fieldmerge/openapi"
	"github.com/fieldmerge/fieldmerge/selector"
)

// resolve finds what the arguments mean in the cluster.
func (s *source) resolve(ctx context.Context, args []string) error {
	if s.plan != nil {
		return nil
	}
	// A mistake in the arguments needs no server to be found.
	if _, err := query.Parse(args, s.spec("")); err != nil {
		return err
	}
	if err := s.connection.open(ctx); err != nil {
		return withFileHint(err, args[0])
	}
	q, err := query.Parse(args, s.spec(s.connection.client.Namespace))
	if err != nil {
		return err
	}
	catalog, err := s.connection.catalogFor(ctx, q.Terms())
	if err != nil {
		return err
	}
	s.plan, err = q.Resolve(catalog, s.verb)
	return withFileHint(err, args[0])
}

func withFileHint(err error, arg string) error {
	if _, statErr := os.Stat(arg); err != nil && statErr == nil {
		return withHint(err, "to read the file, write %s", render.Command("-f", arg))
	}
	return err
}

func (s *source) visitCluster(ctx context.Context, args []string, visit func(*manifest.Object) bool) error {
	if err := s.resolve(ctx, args); err != nil {
		return err
	}
	defer s.app.progress.clear()
	for _, target := range s.plan.Targets {
		name, count := target.Resource.GroupResource().String(), 0
		for object, err := range s.connection.client.List(ctx, target.Resource, target.Objects) {
			if cluster.IsFatal(err) {
				return err
			}
			if err != nil {
				s.plan.Failed(target.Resource)
				s.app.incomplete(fmt.Errorf("%s: %w", name, err))
				break
			}
			count++
			s.app.progress.show(func() string { return fmt.Sprintf("%d read of %s", count, render.Escape(name)) })
			s.plan.Saw(target.Resource, object.GetName())
			if !visit(&manifest.Object{Content: object.Object}) {
				return nil
			}
		}
	}
	for _, missing := range s.plan.Missing() {
		s.app.fail(missing)
	}
	return nil
}

// clusterSchemas returns the schemas of the selected resources, or nil for
// files. Most commands can do without one, so its absence is only a warning.
func (s *source) clusterSchemas(ctx context.Context, args []string) (*openapi.Catalog, error) {
	if !s.inCluster(args) {
		return nil, nil
	}
	if err := s.resolve(ctx, args); err != nil {
		return nil, err
	}
	var resources []selector.Resource
	for _, target := range s.plan.Targets {
		resources = append(resources, target.Resource)
	}
	catalog, errs := s.connection.client.Schemas(ctx, s.connection.discovery, resources)
	for _, err := range errs {
		if cluster.IsFatal(err) {
			return nil, err
		}
		s.app.warnf("going on without %v", err)
	}
	return catalog, nil
}

// targetOf returns the target that an object of the cluster came from.
func (s *source) targetOf(object *manifest.Object) query.Target {
	i := slices.IndexFunc(s.plan.Targets, func(t query.Target) bool { return serves(t.Resource, object) })
	return s.plan.Targets[i]
}
