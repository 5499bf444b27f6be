package selector

import (
	"slices"

	"github.com/fieldmerge/fieldmerge/internal/kube/builtin/resources"
)

func builtinResources() Catalog {
	var catalog Catalog
	for _, group := range resources.Builtin() {
		for _, version := range group.Versions {
			for _, served := range version.Resources {
				r := Resource{
					Group: group.Name, Version: version.Name, Namespaced: served.Namespaced,
					Plural: served.Plural, Singular: served.Singular, Kind: served.Kind,
					ShortNames: slices.Clone(served.ShortNames), Categories: slices.Clone(served.Categories),
					Verbs: slices.Clone(served.Verbs),
				}
				r.SelectableFields = builtinSelectableFields(r)
				catalog = append(catalog, r)
			}
		}
	}
	return catalog
}
