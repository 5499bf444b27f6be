package object

import (
	"maps"
	"slices"
	"strings"

	"github.com/fieldmerge/fieldmerge/fieldpath"
)

// APIVersion returns an object's apiVersion, or "".
func APIVersion(obj map[string]any) string { return String(obj, "apiVersion") }

// Kind returns an object's kind, or "".
func Kind(obj map[string]any) string { return String(obj, "kind") }

// SplitAPIVersion returns the group and the version of "apps/v1". The core
// group is "".
func SplitAPIVersion(apiVersion string) (group, version string) {
	if group, version, found := strings.Cut(apiVersion, "/"); found {
		return group, version
	}
	return "", apiVersion
}

// ManagedFields returns an object's entries as they are stored.
func ManagedFields(obj map[string]any) []any { return List(obj, "metadata", "managedFields") }

// Path returns the path through the named fields.
func Path(names ...string) fieldpath.Path {
	path := make(fieldpath.Path, len(names))
	for i, name := range names {
		path[i].FieldName = &name
	}
	return path
}

var envelope = []string{"apiVersion", "kind", "metadata"}

// IsEnvelope reports whether every object has the named top-level field.
func IsEnvelope(name string) bool { return slices.Contains(envelope, name) }

// metadataRole says how an API server treats a field of metadata.
type metadataRole struct {
	// identity: the field names the object, as its URL does.
	identity bool
	// assigned: the server sets it, whatever a request says.
	assigned bool
	// stripped: the server takes it out of the set of whoever writes.
	stripped bool
}

// systemMetadata has the fields of metadata that belong to no manager.
var systemMetadata = map[string]metadataRole{
	"name":              {identity: true, stripped: true},
	"namespace":         {identity: true, stripped: true},
	"uid":               {assigned: true, stripped: true},
	"resourceVersion":   {assigned: true, stripped: true},
	"generation":        {assigned: true, stripped: true},
	"creationTimestamp": {assigned: true, stripped: true},
	"selfLink":          {assigned: true, stripped: true},
	"managedFields":     {stripped: true},
	"clusterName":       {stripped: true},
	// A delete sets these two, and a delete records no ownership.
	"deletionTimestamp":          {assigned: true},
	"deletionGracePeriodSeconds": {assigned: true},
}

// IsSystemMetadata reports whether the named field of metadata belongs to no manager.
func IsSystemMetadata(name string) bool { return systemMetadata[name] != metadataRole{} }

// IsIdentityMetadata reports whether the named field of metadata names the object.
func IsIdentityMetadata(name string) bool { return systemMetadata[name].identity }

// AssignedMetadata names the fields of metadata that the server sets.
var AssignedMetadata = slices.DeleteFunc(slices.Sorted(maps.Keys(systemMetadata)), func(name string) bool {
	return !systemMetadata[name].assigned
})

// Stripped holds the paths that a server takes out of the set of whoever writes.
var Stripped = func() *fieldpath.Set {
	var paths []fieldpath.Path
	for _, name := range envelope {
		paths = append(paths, Path(name))
	}
	for name, role := range systemMetadata {
		if role.stripped {
			paths = append(paths, Path("metadata", name))
		}
	}
	return fieldpath.NewSet(paths...)
}()

// WithoutManagedFields returns a copy that lacks managedFields and any other
// named fields of metadata. It shares all else with obj.
func WithoutManagedFields(obj map[string]any, others ...string) map[string]any {
	metadata := maps.Clone(Map(obj, "metadata"))
	if metadata == nil {
		return obj
	}
	delete(metadata, "managedFields")
	for _, name := range others {
		delete(metadata, name)
	}
	obj = maps.Clone(obj)
	obj["metadata"] = metadata
	return obj
}

// IsKubernetesName reports whether the name of a finalizer or annotation is one of Kubernetes' own: it
// has no domain, or one that the project reserves.
func IsKubernetesName(name string) bool {
	domain, _, hasDomain := strings.Cut(name, "/")
	return !hasDomain || strings.HasSuffix("."+domain, ".kubernetes.io") || strings.HasSuffix("."+domain, ".k8s.io")
}
