package input

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/fieldmerge/fieldmerge/internal/kube/object"
	"github.com/fieldmerge/fieldmerge/internal/manifest"
	"github.com/fieldmerge/fieldmerge/openapi"
	"github.com/fieldmerge/fieldmerge/schema"
)

// SchemaVariable lists schema files where no flag can, as under kubectl diff.
const SchemaVariable = "FIELDMERGE_SCHEMA"

// Schemas says where the schemas of kinds come from.
type Schemas struct {
	Env
	Files    []string
	TypeName string
	Deduce   bool
	// KubernetesVersion, if set, overrides that of the cluster and of the files.
	KubernetesVersion string

	given *SchemaFiles
}

// SchemaFiles is what some files of schemas hold.
type SchemaFiles struct {
	Catalog *openapi.Catalog
	// Definitions are the CRDs among them, which also name resources.
	Definitions []map[string]any
}

// Load returns the built-in kinds, those that a cluster serves (which may be nil),
// the CRDs among inputs and the files. The later of two definitions wins.
func (s *Schemas) Load(served *openapi.Catalog, inputs ...*manifest.Object) (*openapi.Catalog, error) {
	given, err := s.Given()
	if err != nil {
		return nil, err
	}
	var fallback *openapi.Catalog
	if s.Deduce {
		fallback = openapi.Deduced()
	}
	catalog := openapi.Join(fallback, openapi.Builtin(), served, s.definedBy(inputs), given.Catalog)
	version := cmp.Or(s.KubernetesVersion, served.KubernetesVersion(), given.Catalog.KubernetesVersion())
	if version == "" {
		return catalog, nil
	}
	if catalog, err = catalog.WithKubernetesVersion(version); err != nil {
		return nil, fmt.Errorf("--kubernetes-version: %w", err)
	}
	return catalog, nil
}

// Given reads the files, and only once, since one may be standard input.
func (s *Schemas) Given() (given *SchemaFiles, err error) {
	if s.given == nil {
		files := s.Files
		if len(files) == 0 {
			files = filepath.SplitList(os.Getenv(SchemaVariable))
		}
		s.given, err = s.ReadSchemas(files, s.TypeName)
	}
	return s.given, err
}

// Use makes given stand for the files.
func (s *Schemas) Use(given *SchemaFiles) { s.given = given }

// definedBy returns the kinds of the CRDs among some objects.
func (e Env) definedBy(objects []*manifest.Object) *openapi.Catalog {
	var catalogs []*openapi.Catalog
	for _, obj := range objects {
		if obj.IsCRD() {
			catalog, err := openapi.FromCRD(obj.Content)
			e.warnOfUnusedCRD(obj, err)
			catalogs = append(catalogs, catalog)
		}
	}
	return openapi.Join(catalogs...)
}

// warnOfUnusedCRD is for a faulty CRD among the objects. Unlike one that is given
// as a schema it is no error, and a manifest may hold only a label for it.
func (e Env) warnOfUnusedCRD(obj *manifest.Object, err error) {
	if err != nil && obj.Content["spec"] != nil {
		e.Warnf("%v", obj.Errorf(nil, "not used as a schema: %w", err))
	}
}

// ReadSchemas returns the schemas in some files. typeName is for a merge schema.
func (e Env) ReadSchemas(paths []string, typeName string) (*SchemaFiles, error) {
	given := &SchemaFiles{}
	for _, path := range paths {
		before := given.Catalog
		for document, err := range e.Reader.Documents(path) {
			if err != nil {
				return nil, err
			}
			if err := e.readSchemaDocument(document, typeName, given); err != nil {
				return nil, err
			}
		}
		if given.Catalog == before {
			return nil, fmt.Errorf("%s: found no CustomResourceDefinition, OpenAPI document or merge schema", path)
		}
	}
	if typeName != "" && given.Catalog.MergeSchema() == nil {
		return nil, fmt.Errorf("--type %s names a type in a merge schema, and none was given", typeName)
	}
	return given, nil
}

// readSchemaDocument passes over what is no schema, since CRDs come bundled with
// other objects. What is no Kubernetes object is for package openapi to recognise.
func (e Env) readSchemaDocument(document *manifest.Document, typeName string, into *SchemaFiles) error {
	content, isMap := document.Value.(map[string]any)
	switch {
	case !isMap || content["items"] != nil || content["spec"] != nil:
		return into.addCRDs(document)
	case content["kind"] != nil:
		return nil
	}
	catalog, err := loadDocument(document)
	if errors.Is(err, openapi.ErrNoSchema) {
		return nil
	}
	if err != nil {
		return err
	}
	for _, warning := range catalog.Warnings() {
		e.Warnf("%s: %s", document.File(), warning)
	}
	if typeName != "" && catalog.MergeSchema() != nil {
		if catalog, err = catalog.WithType(typeName); err != nil {
			return document.Errorf(nil, "--type: %w", err)
		}
	}
	into.Catalog = openapi.Join(into.Catalog, catalog)
	return nil
}

func (f *SchemaFiles) addCRDs(document *manifest.Document) error {
	for obj, err := range document.Objects() {
		if err != nil {
			return err
		}
		if obj.IsCRD() {
			catalog, err := openapi.FromCRD(obj.Content)
			if err != nil {
				return obj.Errorf(nil, "%w", err)
			}
			f.Catalog, f.Definitions = openapi.Join(f.Catalog, catalog), append(f.Definitions, obj.Content)
		}
	}
	return nil
}

func loadDocument(document *manifest.Document) (*openapi.Catalog, error) {
	text, err := json.Marshal(document.Value)
	if err != nil {
		return nil, document.Errorf(nil, "%w", err)
	}
	catalog, err := openapi.Load(text)
	if problems := schema.Problems(nil); errors.As(err, &problems) {
		var errs []error
		for _, problem := range problems {
			errs = append(errs, document.Errorf(nil, "%v", problem))
		}
		return nil, errors.Join(errs...)
	}
	if err != nil {
		return nil, document.Errorf(nil, "%w", err)
	}
	return catalog, nil
}

// warnOfUnknownVersions points out a manager at a version that OpenAPI lacks.
// Only the CRD tells a removed version, which breaks every apply, from one that
// is merely not served.
func (e Env) warnOfUnknownVersions(obj *manifest.Object, catalog *openapi.Catalog) {
	kind, err := catalog.Lookup(obj.APIVersion(), obj.ID().Kind)
	if err != nil || !kind.Custom {
		return
	}
	for _, entry := range object.ManagedFields(obj.Content) {
		fields, _ := entry.(map[string]any)
		if _, known := catalog.Removed(kind, object.APIVersion(fields)); !known && object.APIVersion(fields) != "" {
			e.Warnf("%s %s may be removed, which makes every apply fail, or may only be unserved: to tell, give its CRD with --schema", kind.Kind, object.APIVersion(fields))
		}
	}
}
