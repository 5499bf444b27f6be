package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/fieldmerge/fieldmerge/internal/manifest"
	"github.com/fieldmerge/fieldmerge/internal/tree"
	"github.com/fieldmerge/fieldmerge/openapi"
	"github.com/fieldmerge/fieldmerge/schema"
)

// schemaVariable lists schema files where no flag can, as under kubectl diff.
const schemaVariable = "FIELDMERGE_SCHEMA"

// schemaFlags says where the schemas of kinds come from.
type schemaFlags struct {
	app      *app
	files    []string
	typeName string
	deduce   bool
	// fromCluster, if set, returns the schemas of the cluster in use, or nil.
	fromCluster func() (*openapi.Catalog, error)

	given *schemaFiles
}

// schemaFiles is what some files of schemas hold.
type schemaFiles struct {
	catalog *openapi.Catalog
	// definitions are the CRDs among them, which also name resources.
	definitions []map[string]any
}

func (a *app) addSchemaFlags(cmd *cobra.Command) *schemaFlags {
	s := &schemaFlags{app: a}
	addFilesFlag(cmd, &s.files, "schema", "", "`file` or folder with CRDs, OpenAPI or a merge schema (repeats; default $"+schemaVariable+")")
	cmd.Flags().StringVar(&s.typeName, "type", "", "the objects' type in a merge schema")
	cmd.Flags().BoolVar(&s.deduce, "deduce", false, "for a kind without a schema, merge maps by key and replace lists whole")
	return s
}

// load returns the built-in kinds, the cluster's, the CRDs among inputs and the
// --schema files. The later of two definitions wins.
func (s *schemaFlags) load(inputs ...[]*manifest.Object) (*openapi.Catalog, error) {
	given, err := s.read()
	if err != nil {
		return nil, err
	}
	var catalogs []*openapi.Catalog
	if s.deduce {
		catalogs = append(catalogs, openapi.Deduced())
	}
	catalogs = append(catalogs, openapi.Builtin())
	if s.fromCluster != nil {
		served, err := s.fromCluster()
		if err != nil {
			return nil, err
		}
		catalogs = append(catalogs, served)
	}
	for _, object := range slices.Concat(inputs...) {
		if !isCRD(object) {
			continue
		}
		// A manifest may hold only part of a CRD, such as a label to apply.
		if catalog, err := openapi.FromCRD(object.Content); err == nil {
			catalogs = append(catalogs, catalog)
		} else if object.Content["spec"] != nil {
			s.app.warnf("%v", object.Errorf(nil, "not used as a schema: %w", err))
		}
	}
	return openapi.Join(append(catalogs, given.catalog)...), nil
}

// read reads the --schema files once, since one may be standard input.
func (s *schemaFlags) read() (given *schemaFiles, err error) {
	if s.given == nil {
		files := s.files
		if len(files) == 0 {
			files = filepath.SplitList(os.Getenv(schemaVariable))
		}
		s.given, err = s.app.readSchemas(files, s.typeName)
	}
	return s.given, err
}

// readSchemas returns the schemas in some files. typeName is for a merge schema.
func (a *app) readSchemas(paths []string, typeName string) (*schemaFiles, error) {
	given := &schemaFiles{}
	var catalogs []*openapi.Catalog
	for _, path := range paths {
		before := len(catalogs)
		for document, err := range a.reader.Documents(path) {
			if err != nil {
				return nil, err
			}
			found, err := a.catalogsIn(document, typeName, given)
			if err != nil {
				return nil, err
			}
			catalogs = append(catalogs, found...)
		}
		if len(catalogs) == before {
			return nil, fmt.Errorf("%s: found no CustomResourceDefinition, OpenAPI document or merge schema", path)
		}
	}
	given.catalog = openapi.Join(catalogs...)
	if typeName != "" && given.catalog.MergeSchema() == nil {
		return nil, fmt.Errorf("--type %s names a type in a merge schema, and none was given", typeName)
	}
	return given, nil
}

// catalogsIn passes over what is no schema, since CRDs come bundled with other objects.
func (a *app) catalogsIn(document *manifest.Document, typeName string, given *schemaFiles) ([]*openapi.Catalog, error) {
	content, isMap := document.Value.(map[string]any)
	has := func(key string) bool { return content[key] != nil }
	if !has("kind") && slices.ContainsFunc([]string{"openapi", "swagger", "components", "definitions", "types"}, has) {
		catalog, err := a.loadSchemaDocument(document, typeName)
		return []*openapi.Catalog{catalog}, err
	}
	if isMap && !slices.ContainsFunc([]string{"items", "spec"}, has) {
		return nil, nil
	}
	var catalogs []*openapi.Catalog
	for object, err := range document.Objects() {
		if err != nil {
			return nil, err
		}
		if isCRD(object) {
			catalog, err := openapi.FromCRD(object.Content)
			if err != nil {
				return nil, object.Errorf(nil, "%w", err)
			}
			given.definitions = append(given.definitions, object.Content)
			catalogs = append(catalogs, catalog)
		}
	}
	return catalogs, nil
}

func (a *app) loadSchemaDocument(document *manifest.Document, typeName string) (*openapi.Catalog, error) {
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
	for _, warning := range catalog.Warnings() {
		a.warnf("%s: %s", document.File(), warning)
	}
	if typeName == "" || catalog.MergeSchema() == nil {
		return catalog, nil
	}
	if catalog, err = catalog.WithType(typeName); err != nil {
		return nil, document.Errorf(nil, "--type: %w", err)
	}
	return catalog, nil
}

// warnOfHiddenVersions points out a manager at a version that OpenAPI lacks.
// Only the CRD tells a removed version, which breaks every apply, from one that
// is merely not served.
func (a *app) warnOfHiddenVersions(object *manifest.Object, catalog *openapi.Catalog) {
	for _, entry := range tree.List(object.Content, "metadata", "managedFields") {
		fields, _ := entry.(map[string]any)
		version := tree.String(fields, "apiVersion")
		if version == "" || version == object.APIVersion() {
			continue
		}
		name := object.ID().Kind
		if kind, err := catalog.Lookup(object.APIVersion(), name); err != nil || !kind.Custom || kind.Source == openapi.SourceCRD {
			return
		}
		if _, err := catalog.Lookup(version, name); err != nil {
			a.warnf("%s %s is taken to be removed, but may only be unserved: to tell, give its CRD with --schema", name, version)
		}
	}
}

func isCRD(object *manifest.Object) bool {
	id := object.ID()
	return id.Group == "apiextensions.k8s.io" && id.Kind == "CustomResourceDefinition"
}

// schemaHint adds the ways to give a schema to an error about an unknown kind.
func schemaHint(err error) error {
	if unknown := (*openapi.UnknownKindError)(nil); errors.As(err, &unknown) {
		return withHint(err, "give its CRD or OpenAPI document with --schema, a merge schema with --schema and --type, or go without by --deduce")
	}
	return err
}
