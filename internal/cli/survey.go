package cli

import (
	"context"
	"iter"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/fieldmerge/fieldmerge/internal/manifest"
	"github.com/fieldmerge/fieldmerge/internal/nearest"
	"github.com/fieldmerge/fieldmerge/internal/tree"
	"github.com/fieldmerge/fieldmerge/managedfields"
	"github.com/fieldmerge/fieldmerge/openapi"
)

// survey is the input of the commands that read ownership: stored objects, each
// with whatever schema there is.
type survey struct {
	app     *app
	source  *source
	schemas *schemaFlags
	// check, if set, sees each object in order. Its error ends the survey.
	check func(*manifest.Object) error

	// What the objects so far have shown, for explain.
	objects, untracked int
	firstUntracked     manifest.ID
	managers           map[string]bool
}

// subject is an object and the catalog in which to look for its kind.
type subject struct {
	*manifest.Object
	catalog *openapi.Catalog
}

func (a *app) addSurvey(cmd *cobra.Command) *survey {
	source := a.addSource(cmd)
	return &survey{app: a, source: source, schemas: source.addSchemaFlags(cmd), managers: map[string]bool{}}
}

// subjects streams the objects. A kind's CRD may come last among the files, so
// from the first kind without a schema on, files are read to their end first.
func (s *survey) subjects(ctx context.Context, args []string) iter.Seq2[subject, error] {
	return func(yield func(subject, error) bool) {
		catalog, err := s.schemas.load()
		if err != nil {
			yield(subject{}, err)
			return
		}
		var held []*manifest.Object
		var readErr error
		for object, err := range s.source.objects(ctx, args) {
			if err == nil && s.check != nil {
				err = s.check(object)
			}
			if readErr = err; err != nil {
				break
			}
			s.count(object)
			s.app.warnOfHiddenVersions(object, catalog)
			if len(held) > 0 || len(s.source.files) > 0 && !hasSchema(object, catalog) {
				held = append(held, object)
			} else if !yield(subject{object, catalog}, nil) {
				return
			}
		}
		if len(held) > 0 && len(s.source.crds) > 0 && readErr == nil {
			catalog, readErr = s.schemas.load(s.source.crds)
		}
		for _, object := range held {
			if !yield(subject{object, catalog}, nil) {
				return
			}
		}
		if readErr != nil {
			yield(subject{}, readErr)
		}
	}
}

func hasSchema(object *manifest.Object, catalog *openapi.Catalog) bool {
	kind, err := catalog.Lookup(object.APIVersion(), object.ID().Kind)
	return err == nil && kind.Source != openapi.SourceDeduced
}

func (s *survey) count(object *manifest.Object) {
	s.objects++
	entries := tree.List(object.Content, "metadata", "managedFields")
	for _, entry := range entries {
		fields, _ := entry.(map[string]any)
		s.managers[tree.String(fields, "manager")] = true
	}
	if len(entries) == 0 && !isCRD(object) {
		if s.untracked++; s.untracked == 1 {
			s.firstUntracked = object.ID()
		}
	}
}

// explain tells, after the last object, why the answer may be shorter than the
// user expects: objects without managedFields, and managers that are in none.
func (s *survey) explain(managers ...string) {
	cause := "tracking is off until the next apply"
	if len(s.source.files) > 0 {
		cause = "kubectl get leaves them out unless it is given --show-managed-fields"
	}
	if s.untracked == 1 {
		s.app.notef("%s has no managedFields: %s", s.firstUntracked, cause)
	} else if s.untracked > 1 {
		s.app.notef("%d objects have no managedFields, such as %s: %s", s.untracked, s.firstUntracked, cause)
	}
	for _, manager := range managers {
		if s.managers[manager] || len(s.managers) == 0 {
			continue
		}
		if meant, ok := nearest.Name(manager, slices.Collect(maps.Keys(s.managers))); ok {
			s.app.warnf("no object has the manager %q; did you mean %q?", manager, meant)
		} else {
			s.app.warnf("no object has the manager %q", manager)
		}
	}
}

func (a *app) warnOfDamage(object *manifest.Object, ownership *managedfields.Ownership) {
	for _, damage := range ownership.Damaged {
		a.warnf("%v", a.objectError(object, damage))
	}
}

// patternsFlag is --field.
type patternsFlag []managedfields.Pattern

func addPatternsFlag(cmd *cobra.Command, patterns *[]managedfields.Pattern, usage string) {
	cmd.Flags().Var((*patternsFlag)(patterns), "field", usage+"; * is any key or item (repeats)")
}

func (p *patternsFlag) String() string { return "" }
func (p *patternsFlag) Type() string   { return "path" }

func (p *patternsFlag) Set(text string) error {
	pattern, err := managedfields.ParsePattern(text)
	*p = append(*p, pattern)
	return err
}

// identityRecord starts the record of an object in output for programs.
func identityRecord(object *manifest.Object) map[string]any {
	id := object.ID()
	return map[string]any{"apiVersion": object.APIVersion(), "kind": id.Kind, "namespace": id.Namespace, "name": id.Name}
}
