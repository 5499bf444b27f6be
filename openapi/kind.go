package openapi

import (
	"slices"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/kube/builtin"
	"github.com/fieldmerge/fieldmerge/internal/kube/crd/structural"
	"github.com/fieldmerge/fieldmerge/internal/kube/cursor"
	"github.com/fieldmerge/fieldmerge/internal/kube/decoding"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
	"github.com/fieldmerge/fieldmerge/typed"
)

// GroupVersionKind names one version of a kind. The core group is "".
type GroupVersionKind struct {
	Group, Version, Kind string
}

func parseKind(apiVersion, kind string) GroupVersionKind {
	group, version := object.SplitAPIVersion(apiVersion)
	return GroupVersionKind{Group: group, Version: version, Kind: kind}
}

// APIVersion returns the group and version as an object's apiVersion has them.
func (g GroupVersionKind) APIVersion() string {
	if g.Group == "" {
		return g.Version
	}
	return g.Group + "/" + g.Version
}

// String returns the form that the API server prints: "apps/v1, Kind=Deployment".
func (g GroupVersionKind) String() string {
	return g.Group + "/" + g.Version + ", Kind=" + g.Kind
}

// Source says where a kind's schema came from.
type Source string

// The sources of a schema.
const (
	SourceBuiltin     Source = "built-in"
	SourceCRD         Source = "CustomResourceDefinition"
	SourceOpenAPIV2   Source = "OpenAPI v2"
	SourceOpenAPIV3   Source = "OpenAPI v3"
	SourceMergeSchema Source = "merge schema"
	SourceDeduced     Source = "deduced"
)

// Scope says whether a kind's objects live in namespaces. It is "" where the
// source does not tell.
type Scope string

// The scopes, spelt as in a CustomResourceDefinition.
const (
	ScopeNamespaced Scope = "Namespaced"
	ScopeCluster    Scope = "Cluster"
)

// Kind is what a catalog knows of one version of a kind. Fields that the source
// does not tell are zero. A Kind is shared: callers must not change it.
type Kind struct {
	GroupVersionKind
	// Type parses objects of this kind.
	Type   typed.ParseableType
	Source Source
	// Custom is true for a kind that a CustomResourceDefinition defines.
	Custom bool

	// Plural names the kind's resource in URLs.
	Plural string
	Scope  Scope
	// Subresources lists names such as "scale" and "status", sorted.
	Subresources []string
	// ReplicasPath holds the names that lead to the field which the scale
	// subresource writes.
	ReplicasPath []string

	// Served is false for a version that a CustomResourceDefinition has turned off.
	Served bool
	// Storage is true for a CustomResourceDefinition's storage version.
	Storage bool
	// ConversionWebhook is true if a webhook converts between the versions.
	ConversionWebhook bool
	// Definition is the version's openAPIV3Schema in a CustomResourceDefinition.
	Definition map[string]any

	// Of a custom kind.
	structure structural.Schema
	validator *structural.Validator
	// A built-in kind passes through the Go type of this name in this release.
	goType  string
	release builtin.Release
}

// HasSubresource reports whether the kind has the named subresource.
func (k *Kind) HasSubresource(name string) bool { return slices.Contains(k.Subresources, name) }

// Prune returns a copy of obj without the fields that the server drops as
// unknown, and the paths of those fields. A kind with a merge schema or a
// deduced type loses nothing.
func (k *Kind) Prune(obj map[string]any) (kept map[string]any, pruned []fieldpath.Path) {
	kept = object.Clone(obj)
	return kept, k.decoder().Prune(kept)
}

// Default returns a copy of obj as the server holds it after decoding.
// Unknown fields stay: see [Kind.Prune].
//
// A custom resource loses the nulls that it may not hold, and gains its
// defaults. A built-in kind passes through its Go type, which drops empty
// optional fields, adds those that are always written, and makes quantities
// canonical. At a stable version it then gains all its defaults; at another, those
// that OpenAPI declares and those of the stable types in it.
func (k *Kind) Default(obj map[string]any) map[string]any {
	defaulted := object.Clone(obj)
	k.decoder().Default(defaulted)
	return defaulted
}

// RefusedNulls returns the paths of the nulls for which the server refuses a
// merged custom resource: those that are neither nullable nor have a default.
// List items are named by index.
func (k *Kind) RefusedNulls(obj map[string]any) []fieldpath.Path {
	if k.validator == nil || obj == nil {
		return nil
	}
	var paths []fieldpath.Path
	for _, fault := range k.validator.Faults(cursor.TypeOf(k.Type, nil), obj, nil) {
		if fault.Class == cursor.Null {
			paths = append(paths, fault.At.IndexedPath())
		}
	}
	return paths
}

func (k *Kind) decoder() decoding.Decoder {
	isOfKubernetes := k.Source != SourceMergeSchema && k.Source != SourceDeduced
	return decoding.Decoder{
		Type: k.Type, Structure: k.structure, Validator: k.validator, GoType: k.goType, Release: k.release,
		Prunes: isOfKubernetes, ConvertsByCode: k.ConversionWebhook || isOfKubernetes && k.Source != SourceCRD,
	}
}

func init() {
	decoding.Of = func(kind any) decoding.Decoder { return kind.(*Kind).decoder() }
}

func (k *Kind) setStructure(s structural.Schema) {
	k.structure, k.validator = s, structural.NewValidator(s)
}
