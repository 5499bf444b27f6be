package cli

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/fieldmerge/fieldmerge/internal/manifest"
	"github.com/fieldmerge/fieldmerge/internal/parallel"
	"github.com/fieldmerge/fieldmerge/internal/query"
	"github.com/fieldmerge/fieldmerge/openapi"
	"github.com/fieldmerge/fieldmerge/selector"
)

// source is where a command gets the objects that it examines: from the files
// given, or else from a cluster.
type source struct {
	app           *app
	files         []string
	namespace     string
	allNamespaces bool
	labels        string
	fields        string
	connection    *connection
	// definitions returns the CRDs that the command was given as schemas.
	definitions func() ([]map[string]any, error)

	// verb is what the command does to a cluster's resources: "list" or "watch".
	verb string
	// plan is set once the arguments have been resolved in a cluster.
	plan *query.Plan
	// crds are those read from the files so far. They count as schemas whether or
	// not they are selected.
	crds []*manifest.Object
}

// addSource adds the flags that choose objects.
func (a *app) addSource(cmd *cobra.Command) *source {
	s := &source{app: a, connection: a.addConnection(cmd), verb: "list"}
	a.addFilenameFlags(cmd, &s.files, "objects")
	flags := cmd.Flags()
	flags.StringVarP(&s.namespace, "namespace", "n", "", "only objects in this namespace (default: the context's, or all with -f)")
	flags.BoolVarP(&s.allNamespaces, "all-namespaces", "A", false, "objects in all namespaces")
	flags.StringVarP(&s.labels, "selector", "l", "", "only objects with these `labels`, such as team=a,!canary")
	flags.StringVar(&s.fields, "field-selector", "", "only objects with these `fields`, such as status.phase=Running")
	for _, name := range []string{"namespace", "selector", "field-selector"} {
		must(cmd.RegisterFlagCompletionFunc(name, cobra.NoFileCompletions))
	}
	cmd.ValidArgsFunction = completeTypes
	return s
}

// addSchemaFlags adds the flags for the objects' schemas. With a cluster its
// schemas are used too; with files, CRDs given as schemas also name resources.
func (s *source) addSchemaFlags(cmd *cobra.Command) *schemaFlags {
	schemas := s.app.addSchemaFlags(cmd)
	schemas.fromCluster = sync.OnceValues(func() (*openapi.Catalog, error) { return s.clusterSchemas(cmd.Context(), cmd.Flags().Args()) })
	s.definitions = func() ([]map[string]any, error) {
		given, err := schemas.read()
		if err != nil {
			return nil, err
		}
		return given.definitions, nil
	}
	return schemas
}

// completeTypes offers the built-in resources: completion contacts no cluster.
func completeTypes(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	var names []string
	if catalog, err := selector.Offline(); err == nil && len(args) == 0 {
		for _, r := range catalog {
			names = append(append(names, r.Plural), r.Categories...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), cobra.ShellCompDirectiveNoFileComp
}

// arguments returns the words by which a suggested command finds an object again.
func (s *source) arguments(object *manifest.Object) []string {
	return s.connection.arguments(object)
}

// given reports whether the command line names any objects.
func (s *source) given(args []string) bool { return len(s.files) > 0 || len(args) > 0 }

// inCluster reports whether the objects come from a cluster.
func (s *source) inCluster(args []string) bool { return len(s.files) == 0 && len(args) > 0 }

// objects yields the objects that the flags and the command's arguments choose,
// in order and one at a time. An error ends the sequence. What only leaves a gap
// is reported here, and makes the exit code 2.
func (s *source) objects(ctx context.Context, args []string) iter.Seq2[*manifest.Object, error] {
	return func(yield func(*manifest.Object, error) bool) {
		count := 0
		visit := func(object *manifest.Object) bool {
			count++
			return ctx.Err() == nil && yield(object, nil)
		}
		var err error
		switch {
		case !s.given(args):
			err = errors.New("name the objects with -f FILE, or as TYPE or TYPE/NAME in a cluster")
		case s.inCluster(args):
			err = s.visitCluster(ctx, args, visit)
		case len(args) == 0 && s.fields == "":
			err = s.visitFiles(visit)
		default:
			err = s.visitTypesInFiles(args, visit)
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			yield(nil, err)
		} else if count == 0 {
			s.noteNone(args)
		}
	}
}

// spec returns the selector of the flags. The namespace applies unless they name one.
func (s *source) spec(namespace string) selector.ObjectSpec {
	spec := selector.ObjectSpec{Labels: s.labels, Fields: s.fields}
	if namespace = cmp.Or(s.namespace, namespace); namespace != "" && !s.allNamespaces {
		spec.Namespaces = []string{namespace}
	}
	return spec
}

func (s *source) noteNone(args []string) {
	if s.app.hasFailed() {
		return
	}
	namespaces := s.spec("").Namespaces
	if s.inCluster(args) {
		namespaces = s.spec(s.connection.client.Namespace).Namespaces
		if !slices.ContainsFunc(s.plan.Targets, func(t query.Target) bool { return t.Resource.Namespaced }) {
			namespaces = nil
		}
	}
	if len(namespaces) > 0 {
		s.app.notef("no objects are selected in namespace %s", namespaces[0])
	} else {
		s.app.notef("no objects are selected")
	}
}

func (s *source) readFiles(yield func(*manifest.Object, error) bool) {
	for object, err := range s.app.reader.Objects(s.files...) {
		if err == nil && isCRD(object) {
			s.crds = append(s.crds, object)
		}
		if !yield(object, err) {
			return
		}
	}
}

func (s *source) visitFiles(visit func(*manifest.Object) bool) error {
	objects, err := selector.NewObjects(s.spec(""))
	if err != nil {
		return err
	}
	for object, err := range s.readFiles {
		if err != nil || objects.Matches(object.Content) && !visit(object) {
			return err
		}
	}
	return nil
}

// visitTypesInFiles reads everything first: the definition that says what a
// type means may be the last object.
func (s *source) visitTypesInFiles(args []string, visit func(*manifest.Object) bool) error {
	q, err := query.Parse(args, s.spec(""))
	if err != nil {
		return err
	}
	objects, err := parallel.Collect(s.readFiles)
	if err != nil {
		return err
	}
	var contents, crds []map[string]any
	for _, object := range objects {
		contents = append(contents, object.Content)
	}
	if s.definitions != nil {
		if crds, err = s.definitions(); err != nil {
			return err
		}
	}
	filtered, err := q.Filter(contents, crds)
	if noMatch := (*selector.NoMatchError)(nil); errors.As(err, &noMatch) && len(noMatch.Suggestions) == 0 {
		return withHint(err, "with -f, short names and categories of custom resources need their CRDs, in another -f; each file needs its own -f")
	} else if err != nil {
		return err
	}
	if len(filtered.Undecided) > 0 {
		s.app.warnf("left out %s: without a CRD, a kind is in no category", strings.Join(filtered.Undecided, ", "))
	}
	for _, i := range filtered.Indexes {
		if !visit(objects[i]) {
			return nil
		}
	}
	for _, fault := range filtered.Faults {
		s.app.fail(fault)
	}
	return nil
}
