// Package openapi finds the merge schema of a Kubernetes kind.
//
// A [Catalog] maps an apiVersion and a kind to a [Kind]: the type that the
// typed package needs, and what else the source says of the kind. [Builtin]
// holds the built-in kinds, [Load] reads CustomResourceDefinitions, OpenAPI v2
// and v3 documents and merge schemas, and [Join] lays catalogs over each other.
// Package openapi/cluster reads the catalog of a running cluster.
//
// For an API that is not Kubernetes, [FromJSONSchema] gives the type directly.
//
// Catalogs never change, and are safe for concurrent use.
package openapi
