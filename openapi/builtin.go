package openapi

import (
	"sync"

	"github.com/fieldmerge/fieldmerge/internal/kube/builtin"
	"github.com/fieldmerge/fieldmerge/internal/kube/builtin/resources"
	"github.com/fieldmerge/fieldmerge/schema"
	"github.com/fieldmerge/fieldmerge/typed"
)

// Builtin returns the kinds of Kubernetes [BuiltinVersion], alpha and beta
// versions included. A kind's schema is decoded when it is first looked up.
func Builtin() *Catalog { return builtinCatalog() }

// BuiltinVersion returns the version of Kubernetes that the built-in kinds were
// taken from, such as "v1.34.3".
func BuiltinVersion() string { return builtin.Version() }

var builtinCatalog = sync.OnceValue(func() *Catalog {
	l := &layer{kinds: map[GroupVersionKind]func() (*Kind, error){}}
	for _, embedded := range builtin.Kinds() {
		name := parseKind(embedded.APIVersion, embedded.Kind)
		l.kinds[name] = sync.OnceValues(func() (*Kind, error) {
			kind := &Kind{
				GroupVersionKind: name,
				Type:             namedType(embedded.TypeName, builtin.Definitions(embedded.TypeName)),
				Source:           SourceBuiltin,
				Served:           true,
				goType:           embedded.TypeName,
			}
			kind.describeBuiltin()
			return kind, nil
		})
	}
	return catalogOf(l)
})

func namedType(name string, definitions []schema.TypeDef) typed.ParseableType {
	return typed.ParseableType{Schema: &schema.Schema{Types: definitions}, TypeRef: schema.TypeRef{NamedType: &name}}
}

// describeBuiltin fills in what discovery says of the kind, if it is built in.
func (k *Kind) describeBuiltin() {
	for _, group := range resources.Builtin() {
		for _, version := range group.Versions {
			for _, resource := range version.Resources {
				if (GroupVersionKind{group.Name, version.Name, resource.Kind}) == k.GroupVersionKind {
					k.describe(resource)
					return
				}
			}
		}
	}
}

func (k *Kind) describe(resource resources.Resource) {
	k.Plural, k.Subresources = resource.Plural, resource.Subresources
	k.Scope = ScopeCluster
	if resource.Namespaced {
		k.Scope = ScopeNamespaced
	}
	if k.HasSubresource("scale") {
		k.ReplicasPath = []string{"spec", "replicas"}
	}
}
