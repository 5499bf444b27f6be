// Package served reads the schemas that a cluster serves. It has no client of its own.
package served

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"

	"github.com/fieldmerge/fieldmerge/internal/kube/crd"
	"github.com/fieldmerge/fieldmerge/internal/parallel"
	"github.com/fieldmerge/fieldmerge/openapi"
	"github.com/fieldmerge/fieldmerge/selector"
)

// Cluster returns the JSON at a path of an API server. It is called from several goroutines.
type Cluster func(ctx context.Context, path string) ([]byte, error)

// OpenAPI returns the OpenAPI v3 document of one version of a group.
func (get Cluster) OpenAPI(ctx context.Context, gv schema.GroupVersion) ([]byte, error) {
	root := "apis"
	if gv.Group == "" {
		root = "api"
	}
	document, err := get(ctx, path.Join("/openapi/v3", root, gv.String()))
	if err != nil {
		return nil, fmt.Errorf("the OpenAPI v3 document of %s: %w", gv, err)
	}
	return document, nil
}

// VersionsOf returns each group version that serves one of the resources. All
// are needed, since a manager is judged at the version that it used.
func VersionsOf(all selector.Catalog, resources []selector.Resource) []schema.GroupVersion {
	wanted := map[schema.GroupResource]bool{}
	for _, r := range resources {
		wanted[r.GroupResource()] = true
	}
	var versions []schema.GroupVersion
	for _, r := range all {
		if wanted[r.GroupResource()] && !slices.Contains(versions, r.GroupVersion()) {
			versions = append(versions, r.GroupVersion())
		}
	}
	return versions
}

// Schemas returns the schemas of some of all the resources, and the errors that kept
// any of them away.
//
// OpenAPI leaves out the versions of a custom resource that are no longer
// served, at which managers may still be recorded. So where the user may read
// a resource's definition, that is used too.
func (get Cluster) Schemas(ctx context.Context, all selector.Catalog, resources []selector.Resource) (*openapi.Catalog, []error) {
	published, errs := get.published(ctx, VersionsOf(all, resources))
	var custom []schema.GroupResource
	for _, r := range resources {
		if !slices.Contains(custom, r.GroupResource()) && len(openapi.Builtin().Versions(r.Group, r.Kind)) == 0 {
			custom = append(custom, r.GroupResource())
		}
	}
	catalogs := []*openapi.Catalog{published}
	for catalog, err := range parallel.Map(parallel.Values(custom), func(r schema.GroupResource) (*openapi.Catalog, error) { return get.defined(ctx, r) }) {
		if err != nil {
			errs = append(errs, err)
		}
		catalogs = append(catalogs, catalog)
	}
	return openapi.Join(catalogs...), errs
}

func (get Cluster) published(ctx context.Context, versions []schema.GroupVersion) (*openapi.Catalog, []error) {
	var documents [][]byte
	var errs []error
	for document, err := range parallel.Map(parallel.Values(versions), func(gv schema.GroupVersion) ([]byte, error) { return get.OpenAPI(ctx, gv) }) {
		if err != nil {
			errs = append(errs, err)
		} else {
			documents = append(documents, document)
		}
	}
	if documents == nil {
		return nil, errs
	}
	bundle, err := get.Bundle(ctx, documents, errs == nil)
	var catalog *openapi.Catalog
	if err == nil {
		catalog, err = openapi.Load(bundle)
	}
	if err != nil {
		errs = append(errs, fmt.Errorf("the cluster's OpenAPI v3 documents: %w", err))
	}
	return catalog, errs
}

// Bundle merges documents of this cluster, and records its release. isComplete says that
// they have every served version of the wanted resources.
func (get Cluster) Bundle(ctx context.Context, documents [][]byte, isComplete bool) ([]byte, error) {
	info := map[string]any{"title": "Kubernetes", "x-fieldmerge-all-served-versions": isComplete}
	var release version.Info
	if text, err := get(ctx, "/version"); err == nil && json.Unmarshal(text, &release) == nil { // Without it, the newest release stands in.
		info["version"] = release.GitVersion
	}
	first, err := json.Marshal(map[string]any{"openapi": "3.0.0", "info": info})
	if err != nil {
		return nil, err
	}
	return openapi.Bundle(slices.Insert(documents, 0, first)...)
}

func (get Cluster) defined(ctx context.Context, r schema.GroupResource) (*openapi.Catalog, error) {
	definition, err := get(ctx, path.Join("/apis", crd.Group, "v1/customresourcedefinitions", r.String()))
	if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("the definition of %s: %w", r, err)
	}
	return openapi.Load(definition)
}
