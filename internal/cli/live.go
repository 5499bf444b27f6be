package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/fieldmerge/fieldmerge/internal/cluster"
	"github.com/fieldmerge/fieldmerge/internal/manifest"
	"github.com/fieldmerge/fieldmerge/internal/parallel"
	"github.com/fieldmerge/fieldmerge/internal/tree"
	"github.com/fieldmerge/fieldmerge/openapi"
	"github.com/fieldmerge/fieldmerge/selector"
)

// live is where apply and update get the stored objects and their schemas.
type live struct {
	app     *app
	files   []string
	schemas *schemaFlags
	// namespace is that of the manifests that name none.
	namespace  string
	inCluster  bool
	connection *connection
}

func (a *app) addLive(cmd *cobra.Command) *live {
	l := &live{app: a, schemas: a.addSchemaFlags(cmd), connection: a.addConnection(cmd)}
	addFilesFlag(cmd, &l.files, "live", "", "`file` or folder with the stored objects, saved with --show-managed-fields (repeats)")
	cmd.Flags().StringVarP(&l.namespace, "namespace", "n", "", "the namespace of the manifests that name none")
	cmd.Flags().BoolVar(&l.inCluster, "cluster", false, "read the stored objects and the schemas from the cluster, which is not changed")
	cmd.MarkFlagsMutuallyExclusive("live", "cluster")
	return l
}

// load returns the stored objects that manifests may pair with, and the schemas.
func (l *live) load(ctx context.Context, manifests []*manifest.Object) (*manifest.Index, *openapi.Catalog, error) {
	objects, err := l.stored(ctx, manifests)
	if err != nil {
		return nil, nil, err
	}
	index := &manifest.Index{}
	catalog, err := l.schemas.load(objects, manifests)
	for _, object := range objects {
		index.Add(object)
		l.app.warnOfHiddenVersions(object, catalog)
	}
	return index, catalog, err
}

func (l *live) stored(ctx context.Context, manifests []*manifest.Object) ([]*manifest.Object, error) {
	if !l.inCluster {
		if len(l.files) == 0 && len(l.connection.flagsAgain()) > 0 {
			l.app.warnf("the cluster is not read without --cluster")
		}
		return parallel.Collect(l.app.reader.Objects(l.files...))
	}
	if err := l.connection.open(ctx); err != nil {
		return nil, err
	}
	resources := map[*manifest.Object]selector.Resource{}
	for _, m := range manifests {
		r, served, err := l.resourceOf(m, manifests)
		if err != nil {
			return nil, err
		}
		if served {
			resources[m] = r
			l.setNamespace(m, r)
		}
	}
	l.schemas.fromCluster = func() (*openapi.Catalog, error) {
		catalog, errs := l.connection.client.Schemas(ctx, l.connection.discovery, slices.Collect(maps.Values(resources)))
		return catalog, errors.Join(errs...)
	}
	objects, err := parallel.Collect(parallel.Map(parallel.Values(manifests), func(m *manifest.Object) (*manifest.Object, error) {
		if r, served := resources[m]; served && m.ID().Name != "" {
			return l.fetch(ctx, r, m)
		}
		return nil, nil
	}))
	return slices.DeleteFunc(objects, func(object *manifest.Object) bool { return object == nil }), err
}

// setNamespace gives a manifest the namespace that kubectl would send it to.
func (l *live) setNamespace(m *manifest.Object, r selector.Resource) {
	if r.Namespaced {
		tree.Set(m.Content, cmp.Or(m.ID().Namespace, l.namespace, l.connection.client.Namespace), "metadata", "namespace")
	} else {
		tree.Delete(m.Content, "metadata", "namespace")
	}
}

// fetch returns a manifest's object in the cluster, or nil.
func (l *live) fetch(ctx context.Context, r selector.Resource, m *manifest.Object) (*manifest.Object, error) {
	object, err := l.connection.client.Get(ctx, r, m.ID().Namespace, m.ID().Name)
	switch {
	case apierrors.IsNotFound(err):
		return nil, nil
	case cluster.IsFatal(err):
		return nil, err
	case err != nil:
		return nil, l.app.objectError(m, err)
	}
	return &manifest.Object{Content: object.Object}, nil
}

func serves(r selector.Resource, object *manifest.Object) bool {
	id := object.ID()
	return r.Kind == id.Kind && r.Group == id.Group
}

// resourceOf returns the resource that a manifest would be sent to. A kind that
// the cluster lacks is an error, unless one of the manifests defines it.
func (l *live) resourceOf(m *manifest.Object, manifests []*manifest.Object) (selector.Resource, bool, error) {
	var others []selector.Resource
	for _, r := range l.connection.discovery.Catalog {
		if serves(r, m) && r.GroupVersion().String() == m.APIVersion() {
			return r, true, nil
		} else if serves(r, m) {
			others = append(others, r)
		}
	}
	for _, failed := range l.connection.discovery.Failed {
		if failed.GroupVersion.String() == m.APIVersion() {
			return selector.Resource{}, false, l.app.objectError(m, failed)
		}
	}
	defined := slices.ContainsFunc(manifests, func(crd *manifest.Object) bool {
		return isCRD(crd) && tree.String(crd.Content, "spec", "group") == m.ID().Group && tree.String(crd.Content, "spec", "names", "kind") == m.ID().Kind
	})
	switch {
	case len(others) > 0:
		return selector.Resource{}, false, l.app.objectError(m, fmt.Errorf("the cluster does not serve this kind at %s, but at %s", m.APIVersion(), others[0].GroupVersion()))
	case !defined:
		return selector.Resource{}, false, l.app.objectError(m, fmt.Errorf("the cluster does not serve this kind in %s", m.APIVersion()))
	}
	return selector.Resource{}, false, nil
}

// arguments returns the words by which a suggested command finds a stored object.
func (l *live) arguments(object *manifest.Object) []string {
	return l.connection.arguments(object)
}
