package selector

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Resource is one type of object at one served version.
type Resource struct {
	// Group is the API group; it is empty for the core group.
	Group string
	// Version is the served version, such as "v1beta1".
	Version string
	// Preferred tells whether Version is the preferred version of Group.
	Preferred bool
	// Plural is the name in URLs, such as "deployments".
	Plural string
	// Singular is the name of one object, such as "deployment".
	Singular string
	// Kind is what objects carry in their kind field.
	Kind string
	// ShortNames are further names, such as "deploy".
	ShortNames []string
	// Categories are the sets that the resource belongs to, such as "all".
	Categories []string
	// Namespaced is false for a cluster-scoped resource.
	Namespaced bool
	// Verbs are the requests that the server takes, such as "list".
	Verbs []string
	// SelectableFields are the fields that a field selector may name. It is nil
	// when they are unknown, as they are from discovery.
	SelectableFields []string
}

// GroupVersion returns the group and version, whose text is the apiVersion of
// the resource's objects.
func (r Resource) GroupVersion() schema.GroupVersion {
	return schema.GroupVersion{Group: r.Group, Version: r.Version}
}

// GroupResource identifies the resource across its versions.
func (r Resource) GroupResource() schema.GroupResource {
	return schema.GroupResource{Group: r.Group, Resource: r.Plural}
}

// String returns a term that selects this resource at this version, such as
// "deployments.v1.apps".
func (r Resource) String() string {
	return r.Plural + "." + r.Version + "." + groupName(r.Group)
}

func groupName(group string) string {
	if group == "" {
		return "core"
	}
	return group
}

// Catalog lists served resources, one element for each version. As in
// discovery, groups come by priority, and a group's versions by preference.
type Catalog []Resource

func (c Catalog) filter(keep func(Resource) bool) Catalog {
	var kept Catalog
	for _, r := range c {
		if keep(r) {
			kept = append(kept, r)
		}
	}
	return kept
}

// distinct returns the non-empty texts of the resources, each once, in order.
func (c Catalog) distinct(text func(Resource) string) []string {
	var texts []string
	for _, r := range c {
		if t := text(r); t != "" && !slices.Contains(texts, t) {
			texts = append(texts, t)
		}
	}
	return texts
}
