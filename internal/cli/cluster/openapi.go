package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fieldmerge/fieldmerge/internal/kube/crd"
	"github.com/fieldmerge/fieldmerge/internal/parallel"
	"github.com/fieldmerge/fieldmerge/openapi"
	"github.com/fieldmerge/fieldmerge/selector"
)

var definitions = selector.Resource{Group: crd.Group, Version: "v1", Plural: "customresourcedefinitions", Kind: crd.Kind}

// OpenAPI returns the OpenAPI v3 document of one version of a group.
func (c *Client) OpenAPI(ctx context.Context, gv schema.GroupVersion) ([]byte, error) {
	root := "apis"
	if gv.Group == "" {
		root = "api"
	}
	result := c.rest.Get().AbsPath("openapi/v3", root, gv.String()).SetHeader("Accept", "application/json").Do(quiet(ctx))
	if err := result.Error(); err != nil {
		return nil, fmt.Errorf("the OpenAPI v3 document of %s: %w", gv, c.explain(err))
	}
	return result.Raw()
}

// VersionsOf returns each group version that serves one of the resources. All
// are needed, since a manager is judged at the version that it used.
func (d Discovery) VersionsOf(resources []selector.Resource) []schema.GroupVersion {
	wanted := map[schema.GroupResource]bool{}
	for _, r := range resources {
		wanted[r.GroupResource()] = true
	}
	var versions []schema.GroupVersion
	for _, r := range d.Catalog {
		if wanted[r.GroupResource()] && !slices.Contains(versions, r.GroupVersion()) {
			versions = append(versions, r.GroupVersion())
		}
	}
	return versions
}

// Schemas returns the schemas of some resources, and the errors that kept any
// of them away.
//
// OpenAPI leaves out the versions of a custom resource that are no longer
// served, at which managers may still be recorded. So where the user may read
// a resource's definition, that is used too.
func (c *Client) Schemas(ctx context.Context, d Discovery, resources []selector.Resource) (*openapi.Catalog, []error) {
	published, errs := c.published(ctx, d.VersionsOf(resources))
	var fetches []func() (*openapi.Catalog, error)
	seen := map[schema.GroupResource]bool{}
	for _, r := range resources {
		if !seen[r.GroupResource()] && len(openapi.Builtin().Versions(r.Group, r.Kind)) == 0 {
			seen[r.GroupResource()] = true
			fetches = append(fetches, func() (*openapi.Catalog, error) { return c.defined(ctx, r) })
		}
	}
	catalogs := []*openapi.Catalog{published}
	for catalog, err := range parallel.Map(parallel.Values(fetches), func(fetch func() (*openapi.Catalog, error)) (*openapi.Catalog, error) { return fetch() }) {
		if err != nil {
			errs = append(errs, err)
		}
		catalogs = append(catalogs, catalog)
	}
	return openapi.Join(catalogs...), errs
}

func (c *Client) published(ctx context.Context, versions []schema.GroupVersion) (*openapi.Catalog, []error) {
	var documents [][]byte
	var errs []error
	for document, err := range parallel.Map(parallel.Values(versions), func(gv schema.GroupVersion) ([]byte, error) { return c.OpenAPI(ctx, gv) }) {
		if err != nil {
			errs = append(errs, err)
		} else {
			documents = append(documents, document)
		}
	}
	if documents == nil {
		return nil, errs
	}
	bundle, err := c.Bundle(documents, errs == nil)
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
func (c *Client) Bundle(documents [][]byte, isComplete bool) ([]byte, error) {
	info := map[string]any{"title": "Kubernetes", "x-fieldmerge-all-served-versions": isComplete}
	if version, err := c.discovery.ServerVersion(); err == nil { // Without it, the newest release stands in.
		info["version"] = version.GitVersion
	}
	first, err := json.Marshal(map[string]any{"openapi": "3.0.0", "info": info})
	if err != nil {
		return nil, err
	}
	return openapi.Bundle(slices.Insert(documents, 0, first)...)
}

func (c *Client) defined(ctx context.Context, r selector.Resource) (*openapi.Catalog, error) {
	definition, err := c.Get(ctx, definitions, "", r.GroupResource().String())
	if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("the definition of %s: %w", r.GroupResource(), err)
	}
	return openapi.FromCRD(definition.Object)
}
