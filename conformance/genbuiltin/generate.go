package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"path"
	"slices"

	"github.com/fieldmerge/fieldmerge/internal/kube/builtin"
	"github.com/fieldmerge/fieldmerge/internal/kube/builtin/resources"
	"github.com/fieldmerge/fieldmerge/openapi"
	"github.com/fieldmerge/fieldmerge/schema"
)

// apiServer is a server with every API enabled and no custom resources.
type apiServer struct {
	client *http.Client
	url    string
}

func (s apiServer) get(path, accept string, into any) error {
	request, err := http.NewRequest(http.MethodGet, s.url+path, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Accept", accept)
	response, err := s.client.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("GET %s: %s: %s", path, response.Status, body)
	}
	return json.Unmarshal(body, into)
}

// generate returns the embedded files, by their paths in the repository.
func generate(server apiServer) (map[string][]byte, error) {
	var version struct{ GitVersion string }
	if err := server.get("/version", "application/json", &version); err != nil {
		return nil, err
	}
	groups, err := discover(server)
	if err != nil {
		return nil, err
	}
	table, err := json.MarshalIndent(groups, "", "\t")
	if err != nil {
		return nil, err
	}
	catalog, err := fetchCatalog(server, groups)
	if err != nil {
		return nil, err
	}
	kinds, types, err := encodeKinds(catalog, newGoSource(version.GitVersion))
	if err != nil {
		return nil, err
	}
	return map[string][]byte{
		"internal/kube/builtin/version.txt":              []byte(version.GitVersion + "\n"),
		"internal/kube/builtin/kinds.txt":                kinds,
		"internal/kube/builtin/types.txt":                types,
		"internal/kube/builtin/resources/resources.json": append(table, '\n'),
	}, nil
}

func fetchCatalog(server apiServer, groups []resources.Group) (*openapi.Catalog, error) {
	var documents [][]byte
	for _, group := range groups {
		prefix := path.Join("apis", group.Name)
		if group.Name == "" {
			prefix = "api"
		}
		for _, version := range group.Versions {
			var document json.RawMessage
			if err := server.get(path.Join("/openapi/v3", prefix, version.Name), "application/json", &document); err != nil {
				return nil, err
			}
			documents = append(documents, document)
		}
	}
	bundle, err := openapi.Bundle(documents...)
	if err != nil {
		return nil, err
	}
	return openapi.Load(bundle)
}

func encodeKinds(catalog *openapi.Catalog, source *goSource) (kinds, types []byte, err error) {
	var kindLines, typeLines bytes.Buffer
	definitions := map[string]schema.Atom{}
	for _, name := range catalog.Kinds() {
		kind, err := catalog.Lookup(name.APIVersion(), name.Kind)
		if err != nil {
			return nil, nil, err
		}
		if !hasObjectMeta(kind) {
			continue // a list, or the options of a request
		}
		fmt.Fprintln(&kindLines, name.APIVersion(), name.Kind, *kind.Type.TypeRef.NamedType)
		for _, definition := range kind.Type.Schema.Types {
			definitions[definition.Name] = definition.Atom
		}
	}
	for _, name := range slices.Sorted(maps.Keys(definitions)) {
		stored := storedType(schema.TypeRef{Inlined: definitions[name]})
		if err := source.annotate(name, stored); err != nil {
			return nil, nil, err
		}
		text, err := json.Marshal(stored)
		if err != nil {
			return nil, nil, err
		}
		fmt.Fprintf(&typeLines, "%s %s\n", name, text)
	}
	return kindLines.Bytes(), typeLines.Bytes(), nil
}

func hasObjectMeta(kind *openapi.Kind) bool {
	root, _ := kind.Type.Schema.Resolve(kind.Type.TypeRef)
	metadata, _ := root.FindField("metadata")
	return metadata.Type.NamedType != nil && *metadata.Type.NamedType == builtin.ObjectMeta
}

// storedType returns nil for the empty reference.
func storedType(ref schema.TypeRef) *builtin.Type {
	var stored builtin.Type
	if ref.NamedType != nil {
		stored.Named = *ref.NamedType
	}
	if ref.ElementRelationship != nil {
		stored.Override = *ref.ElementRelationship
	}
	if ref.Inlined.Scalar != nil {
		stored.Scalar = *ref.Inlined.Scalar
	}
	if list := ref.Inlined.List; list != nil {
		stored.List = &builtin.Container{Element: storedType(list.ElementType), Relationship: list.ElementRelationship, Keys: list.Keys}
	}
	if m := ref.Inlined.Map; m != nil {
		stored.Map = &builtin.Container{Element: storedType(m.ElementType), Relationship: m.ElementRelationship}
		for _, field := range m.Fields {
			stored.Map.Fields = append(stored.Map.Fields, builtin.Field{Name: field.Name, Type: *storedType(field.Type), Default: field.Default})
		}
	}
	if stored == (builtin.Type{}) {
		return nil
	}
	return &stored
}
