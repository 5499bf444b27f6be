package served

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fieldmerge/fieldmerge/selector"
)

// Resources takes what discovery returns. It keeps the order of the groups, and puts the preferred version of each first.
func Resources(groups []*metav1.APIGroup, lists []*metav1.APIResourceList) (catalog selector.Catalog) {
	served := map[string][]metav1.APIResource{}
	for _, list := range lists {
		served[list.GroupVersion] = slices.SortedFunc(slices.Values(list.APIResources), func(a, b metav1.APIResource) int { return cmp.Compare(a.Name, b.Name) })
	}
	for _, group := range groups {
		for _, version := range slices.Insert(group.Versions, 0, group.PreferredVersion) {
			for _, r := range served[version.GroupVersion] {
				if strings.Contains(r.Name, "/") {
					continue // a subresource
				}
				catalog = append(catalog, selector.Resource{
					Group: group.Name, Version: version.Version, Preferred: version == group.PreferredVersion,
					Plural: r.Name, Singular: cmp.Or(r.SingularName, strings.ToLower(r.Kind)), Kind: r.Kind,
					ShortNames: r.ShortNames, Categories: r.Categories, Verbs: r.Verbs, Namespaced: r.Namespaced,
				})
			}
			delete(served, version.GroupVersion)
		}
	}
	return catalog
}
