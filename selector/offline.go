package selector

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/version"
)

// Offline returns the catalog of a server that has the built-in resources and
// the given unstructured CustomResourceDefinitions. Of two definitions of one
// resource the later counts.
func Offline(crds ...map[string]any) (Catalog, error) {
	var custom Catalog
	for _, crd := range crds {
		served, err := servedBy(crd)
		if err != nil {
			return nil, fmt.Errorf("CustomResourceDefinition %q: %w", textAt(crd, "metadata.name"), err)
		}
		group, plural := textAt(crd, "spec.group"), textAt(crd, "spec.names.plural")
		custom = slices.DeleteFunc(custom, func(r Resource) bool { return r.Group == group && r.Plural == plural })
		custom = append(custom, served...)
	}
	slices.SortFunc(custom, func(a, b Resource) int {
		return cmp.Or(
			cmp.Compare(a.Group, b.Group),
			version.CompareKubeAwareVersionStrings(b.Version, a.Version),
			cmp.Compare(a.Plural, b.Plural),
		)
	})
	catalog := append(builtinResources(), custom...)
	preferred := map[string]string{}
	for i, r := range catalog {
		preferred[r.Group] = cmp.Or(preferred[r.Group], r.Version)
		catalog[i].Preferred = r.Version == preferred[r.Group]
	}
	return catalog, nil
}

// definition is the part of a CustomResourceDefinition's spec that discovery
// is made from.
type definition struct {
	Group string `json:"group"`
	Scope string `json:"scope"`
	Names struct {
		Plural     string   `json:"plural"`
		Singular   string   `json:"singular"`
		Kind       string   `json:"kind"`
		ShortNames []string `json:"shortNames"`
		Categories []string `json:"categories"`
	} `json:"names"`
	Versions []struct {
		Name             string `json:"name"`
		Served           bool   `json:"served"`
		SelectableFields []struct {
			JSONPath string `json:"jsonPath"`
		} `json:"selectableFields"`
	} `json:"versions"`
}

func servedBy(crd map[string]any) (Catalog, error) {
	spec, _ := crd["spec"].(map[string]any)
	var d definition
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(spec, &d); err != nil {
		return nil, fmt.Errorf("spec: %w", err)
	}
	if d.Group == "" || d.Names.Plural == "" || d.Names.Kind == "" || len(d.Versions) == 0 {
		return nil, errors.New("spec needs group, names.plural, names.kind and versions")
	}
	var served Catalog
	for _, v := range d.Versions {
		if !v.Served {
			continue
		}
		var own []string
		for _, field := range v.SelectableFields {
			own = append(own, strings.TrimPrefix(field.JSONPath, "."))
		}
		namespaced := d.Scope != "Cluster"
		served = append(served, Resource{
			Group: d.Group, Version: v.Name, Namespaced: namespaced,
			Plural: d.Names.Plural, Singular: cmp.Or(d.Names.Singular, strings.ToLower(d.Names.Kind)), Kind: d.Names.Kind,
			ShortNames: d.Names.ShortNames, Categories: d.Names.Categories,
			Verbs:            []string{"delete", "deletecollection", "get", "list", "patch", "create", "update", "watch"},
			SelectableFields: selectableFields(namespaced, own),
		})
	}
	return served, nil
}
