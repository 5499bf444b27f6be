package openapi

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fieldmerge/fieldmerge/internal/builtin"
	"github.com/fieldmerge/fieldmerge/internal/structural"
	"github.com/fieldmerge/fieldmerge/internal/tree"
	"github.com/fieldmerge/fieldmerge/schema"
)

const crdKind = "CustomResourceDefinition"

type crdSpec struct {
	Group string `json:"group"`
	Scope Scope  `json:"scope"`
	Names struct {
		Kind   string `json:"kind"`
		Plural string `json:"plural"`
	} `json:"names"`
	PreserveUnknownFields bool `json:"preserveUnknownFields"`
	Conversion            struct {
		Strategy string `json:"strategy"`
	} `json:"conversion"`
	Versions []crdVersion `json:"versions"`
}

type crdVersion struct {
	Name         string `json:"name"`
	Served       bool   `json:"served"`
	Storage      bool   `json:"storage"`
	Subresources struct {
		Status *struct{} `json:"status"`
		Scale  *struct {
			SpecReplicasPath string `json:"specReplicasPath"`
		} `json:"scale"`
	} `json:"subresources"`
}

// FromCRD returns a catalog of every version of a CustomResourceDefinition,
// served or not.
func FromCRD(crd map[string]any) (*Catalog, error) {
	l, err := readCRD(crd)
	if err != nil {
		return nil, fmt.Errorf("%s %q: %w", crdKind, tree.String(crd, "metadata", "name"), err)
	}
	return catalogOf(l), nil
}

func readCRD(input map[string]any) (*layer, error) {
	crd, err := tree.Copy(input)
	if err != nil {
		return nil, err
	}
	spec, err := readCRDSpec(crd)
	if err != nil {
		return nil, err
	}
	l := &layer{kinds: map[GroupVersionKind]func() (*Kind, error){}, complete: true}
	for i, item := range tree.List(crd, "spec", "versions") {
		version, _ := item.(map[string]any)
		kind, err := spec.kind(spec.Versions[i], tree.Map(version, "schema", "openAPIV3Schema"))
		if err == nil && l.kinds[kind.GroupVersionKind] != nil {
			err = fmt.Errorf(".name: version %q is listed twice", kind.Version)
		}
		if err != nil {
			return nil, fmt.Errorf(".spec.versions[%d]%w", i, err)
		}
		l.kinds[kind.GroupVersionKind] = func() (*Kind, error) { return kind, nil }
	}
	return l, nil
}

func readCRDSpec(crd map[string]any) (*crdSpec, error) {
	if kind := tree.String(crd, "kind"); kind != crdKind {
		return nil, fmt.Errorf(".kind is %q", kind)
	}
	if apiVersion := tree.String(crd, "apiVersion"); apiVersion != "apiextensions.k8s.io/v1" {
		return nil, fmt.Errorf(".apiVersion is %q; only apiextensions.k8s.io/v1 is served since Kubernetes 1.22", apiVersion)
	}
	text, err := json.Marshal(crd["spec"])
	if err != nil {
		return nil, err
	}
	var spec crdSpec
	if err := json.Unmarshal(text, &spec); err != nil {
		var mismatch *json.UnmarshalTypeError
		if errors.As(err, &mismatch) {
			return nil, fmt.Errorf("%s: unexpected %s", strings.TrimSuffix(".spec."+mismatch.Field, "."), mismatch.Value)
		}
		return nil, err
	}
	switch {
	case spec.Group == "":
		return nil, errors.New(".spec.group is missing")
	case spec.Names.Kind == "":
		return nil, errors.New(".spec.names.kind is missing")
	case len(spec.Versions) == 0 || len(spec.Versions) != len(tree.List(crd, "spec", "versions")):
		return nil, errors.New(".spec.versions is missing")
	}
	return &spec, nil
}

// kind builds one version. Its errors start with a path below that version.
func (s *crdSpec) kind(version crdVersion, root map[string]any) (*Kind, error) {
	if version.Name == "" {
		return nil, errors.New(".name is missing")
	}
	if s.PreserveUnknownFields && root == nil {
		root = map[string]any{"type": "object"}
	}
	if root == nil {
		return nil, errors.New(".schema.openAPIV3Schema is missing")
	}
	kind := &Kind{
		GroupVersionKind:  GroupVersionKind{Group: s.Group, Version: version.Name, Kind: s.Names.Kind},
		Source:            SourceCRD,
		Custom:            true,
		Plural:            s.Names.Plural,
		Scope:             s.Scope,
		Served:            version.Served,
		Storage:           version.Storage,
		ConversionWebhook: s.Conversion.Strategy == "Webhook",
		Definition:        root,
	}
	if scale := version.Subresources.Scale; scale != nil {
		if !strings.HasPrefix(scale.SpecReplicasPath, ".spec.") {
			return nil, fmt.Errorf(".subresources.scale.specReplicasPath: %q is not a path below .spec", scale.SpecReplicasPath)
		}
		kind.Subresources = append(kind.Subresources, "scale")
		kind.ReplicasPath = strings.Split(scale.SpecReplicasPath, ".")[1:]
	}
	if version.Subresources.Status != nil {
		kind.Subresources = append(kind.Subresources, "status")
	}
	if err := structural.Check(root); err != nil {
		return nil, fmt.Errorf(".schema.openAPIV3Schema%w", err)
	}
	kind.structure = structural.Resource(root)
	if s.PreserveUnknownFields {
		kind.structure = structural.Resource(map[string]any{"x-kubernetes-preserve-unknown-fields": true})
	}
	name := customTypeName(kind.GroupVersionKind)
	types, err := customTypes(name, root, s.PreserveUnknownFields)
	if err != nil {
		return nil, fmt.Errorf(".schema.openAPIV3Schema: %w", err)
	}
	kind.Type = namedType(name, types)
	return kind, nil
}

// customTypeName returns the name under which the server publishes a custom kind.
func customTypeName(kind GroupVersionKind) string {
	parts := strings.Split(kind.Group, ".")
	slices.Reverse(parts)
	return strings.Join(append(parts, kind.Version, kind.Kind), ".")
}

func customTypes(name string, root map[string]any, preserveUnknownFields bool) ([]schema.TypeDef, error) {
	published := tree.Clone(map[string]any(structural.Resource(root)))
	declareEnvelopes(published)
	types, err := convert(map[string]map[string]any{name: published}, preserveUnknownFields)
	if err != nil {
		return nil, err
	}
	return withObjectMeta(types), nil
}

func withObjectMeta(types []schema.TypeDef) []schema.TypeDef {
	for _, definition := range builtin.Definitions(builtin.ObjectMeta) {
		if !slices.ContainsFunc(types, func(t schema.TypeDef) bool { return t.Name == definition.Name }) {
			types = append(types, definition)
		}
	}
	return types
}

// declareEnvelopes gives every resource in a schema its apiVersion, kind and
// the full ObjectMeta, whatever the definition says of them.
func declareEnvelopes(node map[string]any) {
	if node == nil {
		return
	}
	for name := range tree.Map(node, "properties") {
		declareEnvelopes(tree.Map(node, "properties", name))
	}
	declareEnvelopes(tree.Map(node, "items"))
	declareEnvelopes(tree.Map(node, "additionalProperties"))
	if tree.Bool(node, "x-kubernetes-embedded-resource") {
		tree.Set(node, map[string]any{"type": "string"}, "properties", "apiVersion")
		tree.Set(node, map[string]any{"type": "string"}, "properties", "kind")
		tree.Set(node, map[string]any{"$ref": "#/components/schemas/" + builtin.ObjectMeta}, "properties", "metadata")
	}
}
