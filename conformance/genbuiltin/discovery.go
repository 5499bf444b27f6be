package main

import (
	"slices"

	"github.com/fieldmerge/fieldmerge/internal/kube/builtin/resources"
)

const aggregatedDiscovery = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"

type discoveredGroups struct {
	Items []struct {
		Metadata struct{ Name string }
		Versions []struct {
			Version   string
			Resources []discoveredResource
		}
	}
}

type discoveredResource struct {
	Resource, SingularResource, Scope string
	ResponseKind                      struct{ Kind string }
	Verbs, ShortNames, Categories     []string
	Subresources                      []struct{ Subresource string }
}

func discover(server apiServer) ([]resources.Group, error) {
	var groups []resources.Group
	for _, root := range []string{"/api", "/apis"} {
		var discovered discoveredGroups
		if err := server.get(root, aggregatedDiscovery, &discovered); err != nil {
			return nil, err
		}
		for _, item := range discovered.Items {
			group := resources.Group{Name: item.Metadata.Name}
			for _, served := range item.Versions {
				version := resources.Version{Name: served.Version}
				for _, resource := range served.Resources {
					version.Resources = append(version.Resources, resource.stored())
				}
				group.Versions = append(group.Versions, version)
			}
			groups = append(groups, group)
		}
	}
	return groups, nil
}

func (r discoveredResource) stored() resources.Resource {
	stored := resources.Resource{
		Plural:     r.Resource,
		Singular:   r.SingularResource,
		Kind:       r.ResponseKind.Kind,
		Namespaced: r.Scope == "Namespaced",
		ShortNames: r.ShortNames,
		Categories: r.Categories,
		Verbs:      r.Verbs,
	}
	for _, below := range r.Subresources {
		stored.Subresources = append(stored.Subresources, below.Subresource)
	}
	slices.Sort(stored.Subresources)
	return stored
}
