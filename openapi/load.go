package openapi

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"k8s.io/apimachinery/pkg/util/yaml"
	kjson "sigs.k8s.io/json"

	"github.com/fieldmerge/fieldmerge/internal/kube/crd"
	"github.com/fieldmerge/fieldmerge/schema"
	"github.com/fieldmerge/fieldmerge/typed"
)

// Load reads schemas from YAML or JSON, and tells by the content what they are:
// CustomResourceDefinitions, OpenAPI v2 or v3 documents, or a merge schema.
// The text may hold several documents and Lists; Kubernetes objects of other
// kinds among them are passed over.
//
// A merge schema must pass [schema.Check]. It names no kinds, so choose one of
// its types with [Catalog.WithType].
func Load(data []byte) (*Catalog, error) {
	const sniffed = 4096
	decoder := yaml.NewYAMLOrJSONDecoder(bytes.NewReader(bytes.TrimPrefix(data, []byte("\ufeff"))), sniffed)
	var catalogs []*Catalog
	for number := 1; ; number++ {
		var text json.RawMessage
		err := decoder.Decode(&text)
		if errors.Is(err, io.EOF) {
			break
		}
		var catalog *Catalog
		if err == nil {
			catalog, err = loadDocument(text)
		}
		if err != nil && number > 1 {
			return nil, fmt.Errorf("document %d: %w", number, err)
		}
		if err != nil {
			return nil, err
		}
		catalogs = append(catalogs, catalog)
	}
	joined := Join(catalogs...)
	if len(joined.layers) == 0 {
		return nil, ErrNoSchema
	}
	return joined, nil
}

// ErrNoSchema is the error of [Load] for text that is none of the things it reads.
var ErrNoSchema = errors.New("found no CustomResourceDefinition, OpenAPI v2 or v3 document, or merge schema")

// loadDocument returns nil for a document that is empty or some other object.
func loadDocument(text json.RawMessage) (*Catalog, error) {
	if len(text) == 0 || string(text) == "null" {
		return nil, nil
	}
	var items []json.RawMessage
	if text[0] == '[' && json.Unmarshal(text, &items) == nil {
		return loadItems(items)
	}
	var fields map[string]json.RawMessage
	if json.Unmarshal(text, &fields) != nil {
		return nil, ErrNoSchema
	}
	kind := strings.Trim(string(fields["kind"]), `"`)
	switch {
	case fields["swagger"] != nil, fields["openapi"] != nil:
		return readDocument(text)
	case kind == crd.Kind:
		var definition map[string]any
		if err := kjson.UnmarshalCaseSensitivePreserveInts(text, &definition); err != nil {
			return nil, err
		}
		return FromCRD(definition)
	case strings.HasSuffix(kind, "List") && json.Unmarshal(fields["items"], &items) == nil:
		if kind == crd.Kind+"List" {
			addEnvelope(items, fields["apiVersion"])
		}
		return loadItems(items)
	case kind != "":
		return nil, nil
	case fields["types"] != nil:
		return readMergeSchema(text)
	case bytes.Contains(fields["paths"], []byte(`"serverRelativeURL"`)):
		return nil, errors.New("this is the index of a server's OpenAPI v3 documents; fetch a document that it lists, such as /openapi/v3/apis/apps/v1")
	}
	return nil, ErrNoSchema
}

// addEnvelope supplies the kind and apiVersion that the server leaves out of
// the items of a CustomResourceDefinitionList.
func addEnvelope(items []json.RawMessage, apiVersion json.RawMessage) {
	for i, item := range items {
		fields := map[string]json.RawMessage{"kind": []byte(`"` + crd.Kind + `"`), "apiVersion": apiVersion}
		if json.Unmarshal(item, &fields) != nil {
			continue
		}
		if text, err := json.Marshal(fields); err == nil {
			items[i] = text
		}
	}
}

func loadItems(items []json.RawMessage) (*Catalog, error) {
	catalogs := make([]*Catalog, len(items))
	for i, item := range items {
		var err error
		if catalogs[i], err = loadDocument(item); err != nil {
			return nil, fmt.Errorf("item %d: %w", i+1, err)
		}
	}
	return Join(catalogs...), nil
}

func readMergeSchema(text []byte) (*Catalog, error) {
	parser, err := typed.NewParser(typed.YAMLObject(text))
	if err == nil {
		err = schema.Check(&parser.Schema)
	}
	if err != nil {
		return nil, fmt.Errorf("merge schema: %w", err)
	}
	return catalogOf(&layer{mergeSchema: &parser.Schema}), nil
}
