package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/fieldmerge/fieldmerge/internal/manifest"
	"github.com/fieldmerge/fieldmerge/internal/parallel"
	"github.com/fieldmerge/fieldmerge/openapi"
)

// live is where apply and update get the stored objects and their schemas.
type live struct {
	app     *app
	files   []string
	schemas *schemaFlags
	// namespace is that of the manifests that name none.
	namespace string
}

func (a *app) addLive(cmd *cobra.Command) *live {
	l := &live{app: a, schemas: a.addSchemaFlags(cmd)}
	addFilesFlag(cmd, &l.files, "live", "", "`file` or folder with the stored objects, saved with --show-managed-fields (repeats)")
	cmd.Flags().StringVarP(&l.namespace, "namespace", "n", "", "the namespace of the manifests that name none")
	return l
}

// load returns the stored objects that manifests may pair with, and the schemas.
func (l *live) load(_ context.Context, manifests []*manifest.Object) (*manifest.Index, *openapi.Catalog, error) {
	objects, err := parallel.Collect(l.app.reader.Objects(l.files...))
	if err != nil {
		return nil, nil, err
	}
	index := &manifest.Index{}
	for _, object := range objects {
		index.Add(object)
	}
	catalog, err := l.schemas.load(objects, manifests)
	return index, catalog, err
}

// arguments returns the words by which a suggested command finds a stored object.
func (l *live) arguments(object *manifest.Object) []string {
	return []string{"-f", object.Position().File}
}
