package openapi

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	kjson "sigs.k8s.io/json"

	"github.com/fieldmerge/fieldmerge/internal/kube/builtin"
	"github.com/fieldmerge/fieldmerge/internal/kube/crd/structural"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
)

const v2Warning = "OpenAPI v2 lacks the defaults of list keys, such as a port's protocol, " +
	"so items that omit such a key get other names than the server gives them; use OpenAPI v3 or the CustomResourceDefinition"

// document is what matters here of an OpenAPI v2 or v3 document. Definitions
// stay undecoded until a kind needs them.
type document struct {
	Swagger     string                     `json:"swagger,omitempty"`
	OpenAPI     string                     `json:"openapi,omitempty"`
	Info        json.RawMessage            `json:"info,omitempty"`
	Paths       map[string]pathItem        `json:"paths"`
	Definitions map[string]json.RawMessage `json:"definitions,omitempty"`
	Components  struct {
		Schemas map[string]json.RawMessage `json:"schemas"`
	} `json:"components"`
}

// pathItem keeps the one operation that every object and subresource which can
// be applied to has.
type pathItem struct {
	Patch *struct {
		Kind kindExtension `json:"x-kubernetes-group-version-kind"`
	} `json:"patch,omitempty"`
}

type kindExtension struct {
	Group   string `json:"group"`
	Version string `json:"version"`
	Kind    string `json:"kind"`
}

func readDocument(text []byte) (*Catalog, error) {
	var d document
	if err := json.Unmarshal(text, &d); err != nil {
		return nil, fmt.Errorf("OpenAPI document: %w", err)
	}
	l := &layer{kinds: map[GroupVersionKind]func() (*Kind, error){}}
	var info struct {
		Title, Version string
		HasAllServed   bool `json:"x-fieldmerge-all-served-versions"`
	}
	_ = json.Unmarshal(d.Info, &info) // A document need not say where it is from.
	if _, named := builtin.ParseRelease(info.Version); named && info.Title == "Kubernetes" {
		l.release = builtin.Nearest(info.Version)
	}
	l.hasAllServed = info.HasAllServed
	source := SourceOpenAPIV3
	if d.Swagger != "" {
		source, l.warnings = SourceOpenAPIV2, []string{v2Warning}
	} else {
		d.Definitions = d.Components.Schemas
	}
	for _, name := range slices.Sorted(maps.Keys(d.Definitions)) {
		var definition struct {
			Kinds []kindExtension `json:"x-kubernetes-group-version-kind"`
		}
		if err := json.Unmarshal(d.Definitions[name], &definition); err != nil {
			return nil, fmt.Errorf("%s definition %q: %w", source, name, err)
		}
		for _, kind := range definition.Kinds {
			l.kinds[GroupVersionKind(kind)] = sync.OnceValues(func() (*Kind, error) {
				return d.kind(GroupVersionKind(kind), name, source, cmp.Or(l.release, builtin.Newest))
			})
		}
	}
	if len(l.kinds) == 0 {
		return nil, fmt.Errorf("the %s document has no definition with x-kubernetes-group-version-kind", source)
	}
	return catalogOf(l), nil
}

func (d *document) kind(gvk GroupVersionKind, name string, source Source, release builtin.Release) (*Kind, error) {
	definitions := map[string]map[string]any{}
	if err := d.collect(name, definitions); err != nil {
		return nil, fmt.Errorf("%s schema of %s: %w", source, gvk, err)
	}
	types, err := convert(definitions, false)
	if err != nil {
		return nil, fmt.Errorf("%s schema of %s: %w", source, gvk, err)
	}
	kind := &Kind{GroupVersionKind: gvk, Type: namedType(name, types), Source: source, Served: true}
	kind.describeBuiltin()
	kind.Custom = name == customTypeName(gvk)
	if !kind.Custom {
		kind.goType, kind.release = name, release
	} else if source == SourceOpenAPIV3 {
		kind.setStructure(structural.Resource(definitions[name]))
	}
	d.describe(kind)
	return kind, nil
}

// collect decodes the named definition and those it refers to.
func (d *document) collect(name string, into map[string]map[string]any) error {
	if into[name] != nil {
		return nil
	}
	var definition map[string]any
	if err := kjson.UnmarshalCaseSensitivePreserveInts(d.Definitions[name], &definition); err != nil || definition == nil {
		return fmt.Errorf("definition %q is missing", name)
	}
	into[name] = definition
	return d.collectReferences(definition, into)
}

func (d *document) collectReferences(node map[string]any, into map[string]map[string]any) error {
	if reference := object.String(node, "$ref"); reference != "" {
		return d.collect(path.Base(reference), into)
	}
	children := append([]any{node["items"], node["additionalProperties"]}, object.List(node, "allOf")...)
	properties := object.Map(node, "properties")
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		children = append(children, properties[name])
	}
	for _, child := range children {
		if child, isSchema := child.(map[string]any); isSchema {
			if err := d.collectReferences(child, into); err != nil {
				return err
			}
		}
	}
	return nil
}

// describe reads a kind's plural, scope and subresources off the document's paths.
func (d *document) describe(kind *Kind) {
	for _, url := range slices.Sorted(maps.Keys(d.Paths)) {
		collection, isObject := strings.CutSuffix(url, "/{name}")
		if patch := d.Paths[url].Patch; !isObject || patch == nil || GroupVersionKind(patch.Kind) != kind.GroupVersionKind {
			continue
		}
		kind.Plural, kind.Scope = path.Base(collection), ScopeCluster
		if strings.Contains(collection, "/{namespace}/") {
			kind.Scope = ScopeNamespaced
		}
		subresources := slices.Clone(kind.Subresources)
		for below := range d.Paths {
			if name, found := strings.CutPrefix(below, url+"/"); found && !strings.Contains(name, "/") {
				subresources = append(subresources, name)
			}
		}
		slices.Sort(subresources)
		kind.Subresources = slices.Compact(subresources)
	}
}

// Bundle merges OpenAPI v3 documents in JSON, such as those that a server
// publishes for each of its group versions, into one that [Load] reads. It
// keeps every definition, and of the paths what tells a kind's names, scope and
// subresources.
func Bundle(documents ...[]byte) ([]byte, error) {
	if len(documents) == 0 {
		return nil, errors.New("no OpenAPI documents to bundle")
	}
	bundle := document{Paths: map[string]pathItem{}}
	bundle.Components.Schemas = map[string]json.RawMessage{}
	for i, text := range documents {
		var d document
		if err := json.Unmarshal(text, &d); err != nil {
			return nil, fmt.Errorf("document %d: %w", i+1, err)
		}
		if !strings.HasPrefix(d.OpenAPI, "3.") {
			return nil, fmt.Errorf("document %d is not OpenAPI v3", i+1)
		}
		if i == 0 {
			bundle.OpenAPI, bundle.Info = d.OpenAPI, d.Info
		}
		maps.Copy(bundle.Components.Schemas, d.Components.Schemas)
		for url, item := range d.Paths {
			if item.Patch != nil {
				bundle.Paths[url] = item
			}
		}
	}
	return json.Marshal(bundle)
}
