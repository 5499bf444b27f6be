package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fieldmerge/fieldmerge/selector"
)

// Servers older than 1.30 answer with the second type: names of versions only.
const acceptDiscovery = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,application/json"

const parallelRequests = 8

// Discovery is what a server says that it serves.
type Discovery struct {
	Catalog selector.Catalog
	// Failed lists the versions whose resources are missing from Catalog.
	Failed []GroupError
}

// GroupError reports a version of an API group that does not answer.
type GroupError struct {
	GroupVersion schema.GroupVersion
	Cause        error
}

func (e GroupError) Error() string {
	return fmt.Sprintf("the API group %s is failing: %v", e.GroupVersion, e.Cause)
}

// servedVersion is one version of a group, on the way to the catalog.
type servedVersion struct {
	schema.GroupVersion
	resources []selector.Resource
	unfetched bool
	err       error
}

// Discover asks which resources are served.
func (c *Client) Discover(ctx context.Context) (Discovery, error) {
	var versions []*servedVersion
	for _, root := range []string{"/api", "/apis"} {
		body, err := c.send(ctx, c.rest.Get().AbsPath(root).SetHeader("Accept", acceptDiscovery))
		if IsFatal(err) {
			return Discovery{}, err
		}
		if err != nil {
			return Discovery{}, fmt.Errorf("discovery at %s%s: %w", c.Server, root, err)
		}
		var document discoveryDocument
		if json.Unmarshal(body, &document) != nil || !strings.HasPrefix(document.Kind, "API") {
			return Discovery{}, fmt.Errorf("%s does not answer like a Kubernetes API server", c.Server)
		}
		versions = append(versions, document.servedVersions()...)
	}
	c.fetchResources(ctx, versions)

	var discovery Discovery
	preferred := map[string]string{}
	for _, v := range versions {
		preferred[v.Group] = cmp.Or(preferred[v.Group], v.Version)
		if v.err != nil {
			discovery.Failed = append(discovery.Failed, GroupError{GroupVersion: v.GroupVersion, Cause: v.err})
			continue
		}
		slices.SortFunc(v.resources, func(a, b selector.Resource) int { return cmp.Compare(a.Plural, b.Plural) })
		for _, r := range v.resources {
			r.Group, r.Version, r.Preferred = v.Group, v.Version, v.Version == preferred[v.Group]
			r.Singular = cmp.Or(r.Singular, strings.ToLower(r.Kind))
			discovery.Catalog = append(discovery.Catalog, r)
		}
	}
	return discovery, ctx.Err()
}

// discoveryDocument reads any of the three answers to /api and /apis.
type discoveryDocument struct {
	Kind     string
	Versions []string          // the older /api
	Groups   []metav1.APIGroup // the older /apis
	Items    []struct {
		Metadata struct{ Name string }
		Versions []struct {
			Version   string
			Freshness string
			Resources []struct {
				Resource, SingularResource, Scope string
				ResponseKind                      struct{ Kind string }
				Verbs, ShortNames, Categories     []string
			}
		}
	}
}

// servedVersions returns the versions of each group, the preferred one first.
func (d discoveryDocument) servedVersions() []*servedVersion {
	var versions []*servedVersion
	add := func(group, version string, unfetched bool) *servedVersion {
		v := &servedVersion{GroupVersion: schema.GroupVersion{Group: group, Version: version}, unfetched: unfetched}
		versions = append(versions, v)
		return v
	}
	for _, version := range d.Versions {
		add("", version, true)
	}
	for _, group := range d.Groups {
		if preferred := group.PreferredVersion.Version; preferred != "" {
			add(group.Name, preferred, true)
		}
		for _, version := range group.Versions {
			if version.Version != group.PreferredVersion.Version {
				add(group.Name, version.Version, true)
			}
		}
	}
	for _, group := range d.Items {
		for _, version := range group.Versions {
			v := add(group.Metadata.Name, version.Version, false)
			if version.Freshness == "Stale" {
				v.err = errors.New("the server cannot get its list of resources")
			}
			for _, r := range version.Resources {
				if r.ResponseKind.Kind == "" {
					continue // only a parent of subresources
				}
				v.resources = append(v.resources, selector.Resource{
					Plural: r.Resource, Singular: r.SingularResource, Kind: r.ResponseKind.Kind,
					ShortNames: r.ShortNames, Categories: r.Categories, Verbs: r.Verbs, Namespaced: r.Scope == "Namespaced",
				})
			}
		}
	}
	return versions
}

func (c *Client) fetchResources(ctx context.Context, versions []*servedVersion) {
	var running sync.WaitGroup
	slots := make(chan struct{}, parallelRequests)
	for _, v := range versions {
		if !v.unfetched {
			continue
		}
		running.Add(1)
		slots <- struct{}{}
		go func() {
			defer running.Done()
			v.resources, v.err = c.resourcesOf(ctx, v.GroupVersion)
			<-slots
		}()
	}
	running.Wait()
}

func (c *Client) resourcesOf(ctx context.Context, gv schema.GroupVersion) ([]selector.Resource, error) {
	body, err := c.send(ctx, c.rest.Get().AbsPath(apiPath(gv.Group, gv.Version)).MaxRetries(1))
	if err != nil {
		return nil, err
	}
	var list metav1.APIResourceList
	if err := json.Unmarshal(body, &list); err != nil {
		return nil, err
	}
	var resources []selector.Resource
	for _, r := range list.APIResources {
		if !strings.Contains(r.Name, "/") {
			resources = append(resources, selector.Resource{
				Plural: r.Name, Singular: r.SingularName, Kind: r.Kind,
				ShortNames: r.ShortNames, Categories: r.Categories, Verbs: r.Verbs, Namespaced: r.Namespaced,
			})
		}
	}
	return resources, nil
}
