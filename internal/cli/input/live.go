package input

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/fieldmerge/fieldmerge/internal/cli/cluster"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
	"github.com/fieldmerge/fieldmerge/internal/manifest"
	"github.com/fieldmerge/fieldmerge/internal/parallel"
	"github.com/fieldmerge/fieldmerge/internal/words"
	"github.com/fieldmerge/fieldmerge/openapi"
	"github.com/fieldmerge/fieldmerge/selector"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// Live is where apply, update and drift get the stored objects of their manifests.
type Live struct {
	*Connection
	Schemas *Schemas

	Files     []string
	InCluster bool
	// Namespace is that of the manifests that name none.
	Namespace string

	// crds are those among the objects, which count as schemas.
	crds []*manifest.Object
	// unpaired are the objects of Files that have no manifest.
	unpaired []*manifest.Object
	// autoscalers are those among the objects.
	autoscalers []map[string]any
	seen        census
}

// Given reports whether the flags name any live objects.
func (l *Live) Given() bool { return l.InCluster || len(l.Files) > 0 }

// Pair returns each manifest with its live object, if it has one, and the
// schemas. With ofScale, a Scale stands for the object of its name that has one.
func (l *Live) Pair(ctx context.Context, manifests []*manifest.Object, ofScale bool) ([]manifest.Pair, *openapi.Catalog, error) {
	stored, served, err := l.read(ctx, manifests)
	if err != nil {
		return nil, nil, err
	}
	l.crds = slices.DeleteFunc(slices.Concat(stored, manifests), func(obj *manifest.Object) bool { return !obj.IsCRD() })
	catalog, err := l.Schemas.Load(served, l.crds...)
	if err != nil {
		return nil, nil, err
	}
	for _, obj := range stored {
		l.seen.add(obj)
		if id := obj.ID(); isAutoscaler(id.Group, id.Kind) {
			l.autoscalers = append(l.autoscalers, obj.Content)
		}
		l.warnOfUnknownVersions(obj, catalog)
	}
	if err := l.setNamespaces(manifests, catalog); err != nil {
		return nil, nil, err
	}
	pairs, err := manifest.PairUp(manifests, stored, func(m, live *manifest.Object) bool {
		if !ofScale || m.ID().Kind != "Scale" {
			return manifest.SameKind(m, live)
		}
		kind, err := catalog.Lookup(live.APIVersion(), live.ID().Kind)
		return err == nil && kind.HasSubresource("scale")
	})
	if err != nil {
		return nil, nil, SuggestNamespace(err)
	}
	l.warnOfNearMisses(pairs, len(manifests), len(stored))
	for _, pair := range pairs[len(manifests):] {
		l.unpaired = append(l.unpaired, pair.Live)
	}
	return pairs[:len(manifests)], catalog, nil
}

func (l *Live) read(ctx context.Context, manifests []*manifest.Object) (stored []*manifest.Object, served *openapi.Catalog, err error) {
	if l.InCluster {
		return l.fetchAll(ctx, manifests)
	}
	if len(l.Files) == 0 && len(l.Flags()) > 0 {
		l.Warnf("the cluster is not read without --cluster")
	}
	stored, empty, err := l.ReadOrNone(false, l.Files...)
	for _, why := range empty {
		l.Warnf("%v, so it is taken to hold no object; a kubectl get that fails leaves an empty file too", why)
	}
	return stored, nil, err
}

// setNamespaces gives the manifests the namespace of -n. Two that differ as
// written may then be one.
func (l *Live) setNamespaces(manifests []*manifest.Object, catalog *openapi.Catalog) error {
	seen := manifest.Seen{}
	for _, m := range manifests {
		switch kind, err := catalog.Lookup(m.APIVersion(), m.ID().Kind); {
		case l.Namespace == "" || err == nil && kind.Scope == openapi.ScopeCluster:
		case m.ID().Namespace == "":
			object.Set(m.Content, l.Namespace, "metadata", "namespace")
		case m.ID().Namespace != l.Namespace:
			return m.Errorf(nil, "%s is not in the namespace %q that -n names", m.ID(), l.Namespace)
		}
		if err := seen.Add(m); err != nil {
			return err
		}
	}
	return nil
}

// warnOfNearMisses keeps a slip in --live from passing for a create.
func (l *Live) warnOfNearMisses(pairs []manifest.Pair, manifests, stored int) {
	misses := manifest.NearMisses(pairs)
	for _, miss := range misses {
		l.Warnf("%s counts as new, but %s has %s of %s", miss.Manifest.ID(), miss.Live.File(), miss.Live.ID(), miss.Live.APIVersion())
	}
	if nonePaired := len(pairs) == manifests+stored; nonePaired && manifests > 0 && stored > 0 && len(misses) == 0 {
		var names []string
		for _, pair := range pairs[manifests:] {
			names = append(names, pair.Live.ID().String())
		}
		if meant, ok := words.Nearest(pairs[0].ID().String(), names); ok {
			names = slices.Insert(slices.DeleteFunc(names, func(name string) bool { return name == meant }), 0, meant)
		}
		l.Warnf("no manifest has its object in --live, so all count as new; it has %s", words.Some(names, 3))
	}
}

func (l *Live) fetchAll(ctx context.Context, manifests []*manifest.Object) ([]*manifest.Object, *openapi.Catalog, error) {
	if err := l.Open(); err != nil {
		return nil, nil, err
	}
	defined := sync.OnceValue(func() *openapi.Catalog { return l.definedBy(manifests) })
	resources := map[*manifest.Object]selector.Resource{}
	for _, m := range manifests {
		r, err := l.resourceOf(m)
		switch {
		case errors.Is(err, errKindNotServed) && len(defined().Versions(m.ID().Group, m.ID().Kind)) > 0:
			continue // Its CRD is about to be created too.
		case err != nil:
			return nil, nil, l.ObjectError(m, err)
		case r.Namespaced: // as kubectl would send it
			object.Set(m.Content, cmp.Or(m.ID().Namespace, l.Namespace, l.Client.Namespace), "metadata", "namespace")
		default:
			object.Delete(m.Content, "metadata", "namespace")
		}
		resources[m] = r
	}
	objects, err := parallel.Collect(parallel.Map(parallel.Values(manifests), func(m *manifest.Object) (*manifest.Object, error) {
		if r, isServed := resources[m]; isServed && m.ID().Name != "" {
			return l.fetch(ctx, r, m)
		}
		return nil, nil
	}))
	if err != nil {
		return nil, nil, err
	}
	served, errs := l.Client.Served().Schemas(ctx, l.Discovery.Catalog, slices.Collect(maps.Values(resources)))
	return slices.DeleteFunc(objects, func(obj *manifest.Object) bool { return obj == nil }), served, errors.Join(errs...)
}

// fetch returns a manifest's object in the cluster, or nil.
func (l *Live) fetch(ctx context.Context, r selector.Resource, m *manifest.Object) (*manifest.Object, error) {
	obj, err := l.Client.Get(ctx, r, m.ID().Namespace, m.ID().Name)
	switch {
	case apierrors.IsNotFound(err):
		return nil, nil
	case cluster.IsFatal(err):
		return nil, err
	case err != nil:
		return nil, l.ObjectError(m, err)
	}
	return &manifest.Object{Content: obj.Object}, nil
}

var errKindNotServed = errors.New("the cluster does not serve this kind")

// resourceOf returns the resource that a manifest would be sent to.
func (l *Live) resourceOf(m *manifest.Object) (selector.Resource, error) {
	versions := slices.DeleteFunc(slices.Clone(l.Discovery.Catalog), func(r selector.Resource) bool { return !serves(r, m) })
	for _, r := range versions {
		if r.GroupVersion().String() == m.APIVersion() {
			return r, nil
		}
	}
	for _, failed := range l.Discovery.Failed {
		if failed.GroupVersion.String() == m.APIVersion() {
			return selector.Resource{}, failed
		}
	}
	if len(versions) > 0 {
		return selector.Resource{}, fmt.Errorf("the cluster does not serve this kind at %s, but at %s", m.APIVersion(), versions[0].GroupVersion())
	}
	return selector.Resource{}, fmt.Errorf("%w in %s", errKindNotServed, m.APIVersion())
}

// SuggestNamespace adds the cure to an error of pairing, for a command that has -n.
func SuggestNamespace(err error) error {
	if errors.Is(err, manifest.ErrNoNamespace) {
		return fmt.Errorf("%w; choose one with -n", err)
	}
	return err
}
