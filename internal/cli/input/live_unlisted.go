package input

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fieldmerge/fieldmerge/internal/cli/cluster"
	"github.com/fieldmerge/fieldmerge/internal/manifest"
	"github.com/fieldmerge/fieldmerge/managedfields"
	"github.com/fieldmerge/fieldmerge/selector"
)

// Unlisted holds the live objects that a manager applied and no manifest names.
type Unlisted struct {
	Objects []UnlistedObject
	// Scope says where they were looked for.
	Scope string
}

// UnlistedObject may still be wanted by the other managers that applied it.
type UnlistedObject struct {
	*manifest.Object
	OtherAppliers []string
}

// Unlisted looks among the objects of --live, or in the cluster among the kinds and in
// the namespaces of the manifests. pairs are those that Pair returned.
func (l *Live) Unlisted(ctx context.Context, pairs []manifest.Pair, manager, labels string) (*Unlisted, error) {
	spec := selector.ObjectSpec{Labels: labels, Namespaces: l.namespacesToSearch(pairs)}
	selected, err := selector.NewObjects(spec)
	if err != nil {
		return nil, err
	}
	candidates, scope := l.unpaired, "the objects of --live"
	if l.InCluster {
		if candidates, scope, err = l.listUnpaired(ctx, pairs, selected); err != nil {
			return nil, err
		}
	}
	if len(spec.Namespaces) > 0 {
		scope += ", in " + strings.Join(spec.Namespaces, ", ") + " or in no namespace"
	}
	if labels != "" {
		scope += ", with the labels " + labels
	}
	unlisted := &Unlisted{Scope: scope}
	for _, obj := range candidates {
		appliers := appliersOf(obj)
		if at := slices.Index(appliers, manager); at >= 0 && selected.Matches(obj.Content) {
			unlisted.Objects = append(unlisted.Objects, UnlistedObject{obj, slices.Delete(appliers, at, at+1)})
		}
	}
	return unlisted, nil
}

// namespacesToSearch returns nil for all, which is never the answer for a cluster.
func (l *Live) namespacesToSearch(pairs []manifest.Pair) []string {
	if l.Namespace != "" {
		return []string{l.Namespace}
	}
	if !l.InCluster {
		return nil
	}
	namespaces := map[string]bool{}
	for _, pair := range pairs {
		namespaces[pair.ID().Namespace] = true
	}
	if delete(namespaces, ""); len(namespaces) == 0 {
		return []string{l.Client.Namespace}
	}
	return slices.Sorted(maps.Keys(namespaces))
}

func (l *Live) listUnpaired(ctx context.Context, pairs []manifest.Pair, selected *selector.Objects) (objects []*manifest.Object, scope string, err error) {
	named, resources := map[manifest.ID]bool{}, map[string]selector.Resource{}
	for _, pair := range pairs {
		named[pair.ID()] = true
		// A kind whose CRD is yet to be created has no objects.
		if r, err := l.resourceOf(pair.Manifest); err == nil {
			resources[r.GroupResource().String()] = r
		}
	}
	var searched []string
	for _, name := range slices.Sorted(maps.Keys(resources)) {
		var failure error
		for item, err := range l.Client.List(ctx, resources[name], selected) {
			if failure = err; err != nil {
				break
			}
			if obj := (&manifest.Object{Content: item.Object}); !named[obj.ID()] {
				objects = append(objects, obj)
			}
		}
		switch {
		case cluster.IsFatal(failure):
			return nil, "", failure
		case failure != nil:
			l.Incomplete(fmt.Errorf("%s: %w", name, failure))
		default:
			searched = append(searched, name)
		}
	}
	return objects, cmp.Or(strings.Join(searched, ", "), "nothing"), nil
}

// appliersOf returns the managers that applied the object itself.
func appliersOf(obj *manifest.Object) (appliers []string) {
	entries, _ := managedfields.Entries(obj.Content) // A damaged entry makes nothing prunable.
	for _, entry := range entries {
		if entry.Operation == managedfields.OperationApply && entry.Subresource == "" {
			appliers = append(appliers, entry.Manager)
		}
	}
	return appliers
}
