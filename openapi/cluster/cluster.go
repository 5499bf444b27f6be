// Package cluster reads the catalog of a running cluster. It is a package of its own
// so that only the programs which import it link client-go.
package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"github.com/fieldmerge/fieldmerge/internal/served"
	"github.com/fieldmerge/fieldmerge/openapi"
	"github.com/fieldmerge/fieldmerge/selector"
)

// Catalog returns the kinds that a cluster serves, laid over the built-in ones, and
// follows the cluster's release. If API groups are named, it reads only those; the
// core group is "". It also reads each CustomResourceDefinition that the user may get.
//
// The catalog does not change afterwards: call again when a definition has. If some
// groups fail, the error names them and the catalog has the rest.
func Catalog(ctx context.Context, config *rest.Config, groups ...string) (*openapi.Catalog, error) {
	if config == nil {
		return nil, errors.New("the cluster's configuration is nil")
	}
	config = rest.CopyConfig(config)
	config.QPS = -1 // Few requests run at once, and the server paces them itself.
	config.Wrap(func(inner http.RoundTripper) http.RoundTripper { return cancellable{ctx, inner} })
	client, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	isOther := func(group string) bool { return len(groups) > 0 && !slices.Contains(groups, group) }
	found, lists, err := client.ServerGroupsAndResources()
	failed, isPartial := discovery.GroupDiscoveryFailedErrorGroups(err)
	if err != nil && !isPartial {
		return nil, err
	}
	all := slices.DeleteFunc(served.Resources(found, lists), func(r selector.Resource) bool { return isOther(r.Group) })
	catalog, errs := served.Cluster(func(ctx context.Context, path string) ([]byte, error) {
		return client.RESTClient().Get().AbsPath(path).SetHeader("Accept", "application/json").DoRaw(ctx)
	}).Schemas(ctx, all, all)
	for version, cause := range failed {
		if !isOther(version.Group) {
			errs = append(errs, fmt.Errorf("the API group %s: %w", version, cause))
		}
	}
	for _, group := range groups {
		if !slices.ContainsFunc(found, func(g *metav1.APIGroup) bool { return g.Name == group }) {
			errs = append(errs, fmt.Errorf("the cluster has no API group %q", group))
		}
	}
	catalog, err = openapi.Join(openapi.Builtin(), catalog).WithKubernetesVersion(cmp.Or(catalog.KubernetesVersion(), openapi.BuiltinVersion()))
	return catalog, errors.Join(append(errs, err)...)
}

// cancellable gives a context to discovery, which takes none.
type cancellable struct {
	ctx   context.Context
	inner http.RoundTripper
}

func (c cancellable) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancel(request.Context())
	stop := context.AfterFunc(c.ctx, cancel)
	context.AfterFunc(ctx, func() { stop() })
	return c.inner.RoundTrip(request.WithContext(ctx))
}
