package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"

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

// generate returns the embedded kinds and types, by the paths of their files.
func generate(server apiServer) (map[string][]byte, error) {
	var version struct{ GitVersion string }
	if err := server.get("/version", "application/json", &version); err != nil {
		return nil, err
	}
	if release, _ := builtin.ParseRelease(version.GitVersion); release != builtin.Oldest {
		return nil, fmt.Errorf("the server is %s, but the oldest release is %s", version.GitVersion, builtin.Oldest)
	}
	groups, err := discover(server)
	if err != nil {
		return nil, err
	}
	catalog, err := fetchCatalog(server, groups)
	if err != nil {
		return nil, err
	}
	source := newGoSource(strings.Replace(version.GitVersion, "v1.", "v0.", 1))
	data := &embedded{groups: groups, editions: map[string][]edition{}}
	if err := errors.Join(data.addServed(catalog, source), data.addLaterReleases(source)); err != nil {
		return nil, err
	}
	return data.files()
}

// embedded is the data of all releases so far.
type embedded struct {
	kinds    []builtin.Kind
	editions map[string][]edition // by the name of the type
	groups   []resources.Group
}

type edition struct {
	since builtin.Release
	json  string
}

func (e *embedded) files() (map[string][]byte, error) {
	var kinds, types bytes.Buffer
	for _, kind := range e.kinds {
		fmt.Fprintln(&kinds, kind.APIVersion, kind.Kind, kind.TypeName, int(kind.First), int(kind.Last))
	}
	for _, name := range slices.Sorted(maps.Keys(e.editions)) {
		for _, edition := range e.editions[name] {
			fmt.Fprintln(&types, name, int(edition.since), edition.json)
		}
	}
	table, err := json.MarshalIndent(e.groups, "", "\t")
	return map[string][]byte{
		"internal/kube/builtin/kinds.txt":                kinds.Bytes(),
		"internal/kube/builtin/types.txt":                types.Bytes(),
		"internal/kube/builtin/resources/resources.json": append(table, '\n'),
	}, err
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

// addServed adds the kinds of the oldest release, as its server publishes them.
func (e *embedded) addServed(catalog *openapi.Catalog, source *goSource) error {
	for _, name := range catalog.Kinds() {
		kind, err := catalog.Lookup(name.APIVersion(), name.Kind)
		if err != nil {
			return err
		}
		if root, _ := kind.Type.Schema.Resolve(kind.Type.TypeRef); !hasObjectMeta(root) {
			continue // a list, or the options of a request
		}
		e.kinds = append(e.kinds, builtin.Kind{
			APIVersion: name.APIVersion(), Kind: name.Kind, TypeName: *kind.Type.TypeRef.NamedType, First: builtin.Oldest, Last: builtin.Oldest,
		})
		for _, definition := range kind.Type.Schema.Types {
			text, err := source.encode(definition)
			if err != nil {
				return err
			}
			e.editions[definition.Name] = []edition{{builtin.Oldest, text}}
		}
	}
	return nil
}

func (s *goSource) encode(definition schema.TypeDef) (string, error) {
	stored := storedType(schema.TypeRef{Inlined: definition.Atom})
	if err := s.annotate(definition.Name, stored); err != nil {
		return "", err
	}
	text, err := json.Marshal(stored)
	return string(text), err
}

func hasObjectMeta(root schema.Atom) bool {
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
			if _, isYAML := field.Default.(map[any]any); isYAML {
				field.Default = map[string]any{} // A struct has no other default.
			}
			stored.Map.Fields = append(stored.Map.Fields, builtin.Field{Name: field.Name, Type: *storedType(field.Type), Default: field.Default})
		}
	}
	if stored == (builtin.Type{}) {
		return nil
	}
	return &stored
}
