package cli

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fieldmerge/fieldmerge/evolve"
	"github.com/fieldmerge/fieldmerge/internal/manifest"
	"github.com/fieldmerge/fieldmerge/internal/parallel"
	"github.com/fieldmerge/fieldmerge/internal/render"
	"github.com/fieldmerge/fieldmerge/openapi"
	"github.com/fieldmerge/fieldmerge/schema"
)

func init() { register(newEvolveCommand) }

type evolveCommand struct {
	*survey
	oldFiles, newFiles []string
	typeName           string
	fix                bool
	output             *outputFlag
	writer             *writer

	after  *openapi.Catalog
	change *evolve.Change
}

func newEvolveCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "evolve --old FILE --new FILE [TYPE [NAME...] | TYPE/NAME...] [-f FILE] [--fix]",
		Short: "Check a schema change before it breaks ownership, and repair objects",
		Long: `Say what a change of schema does to merging, on upgrade and on downgrade. The
schemas are CRDs, OpenAPI documents or merge schemas. With objects, also name each
object, manager and path affected. The exit code is 1 if anything is unsafe.

With --fix, repair the objects' managedFields for the new schema, and name the
managers whose manifests must change. No value changes. It prints a summary; with
-o json or -o yaml the repaired objects; with -o patch a JSON patch. The exit code
is 1 if an object cannot be repaired.`,
		Example: `  # Guard a change to a CRD in CI.
  git show main:crd.yaml | fieldmerge evolve --old - --new crd.yaml

  # Find out whom it affects.
  fieldmerge evolve --old crd-old.yaml --new crd.yaml widgets -A

  # Once the new CRD is installed, repair the objects.
  fieldmerge evolve --old crd-old.yaml --new crd.yaml widgets -A --fix --write`,
		Args: cobra.ArbitraryArgs,
	}
	c := &evolveCommand{output: addOutputFlag(cmd, "patch")}
	c.survey = &survey{app: a, source: a.addSource(cmd), managers: map[string]bool{}}
	c.writer = c.source.addWriter(cmd)
	addFilesFlag(cmd, &c.oldFiles, "old", "", "`file` or folder with the schemas before the change (repeats)")
	addFilesFlag(cmd, &c.newFiles, "new", "", "`file` or folder with the schemas after the change (repeats)")
	cmd.Flags().StringVar(&c.typeName, "type", "", "the objects' type in a merge schema (default: the one that no other type uses)")
	cmd.Flags().BoolVar(&c.fix, "fix", false, "repair the objects' managedFields")
	must(cmd.MarkFlagRequired("old"))
	must(cmd.MarkFlagRequired("new"))
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return c.run(cmd.Context(), args) }
	return cmd
}

func (c *evolveCommand) run(ctx context.Context, args []string) error {
	switch {
	case c.fix && !c.source.given(args):
		return errors.New("--fix needs objects: name them with -f FILE, or as TYPE or TYPE/NAME in a cluster")
	case !c.fix && c.output.value == "patch":
		return errors.New("-o patch needs --fix")
	case !c.fix && c.writer.enabled:
		return errors.New("--write needs --fix")
	}
	if err := c.writer.check(); err != nil {
		return err
	}
	if err := c.compare(); err != nil {
		return err
	}
	if c.fix {
		return c.repair(ctx, args)
	}
	return c.report(ctx, args)
}

func (c *evolveCommand) compare() error {
	before, oldErr := c.read("--old", c.oldFiles)
	after, newErr := c.read("--new", c.newFiles)
	if err := errors.Join(oldErr, newErr); err != nil {
		return err
	}
	c.source.definitions = func() ([]map[string]any, error) { return after.definitions, nil }
	change, err := evolve.Compare(before.catalog, after.catalog)
	if err != nil {
		return fmt.Errorf("%s and %s: %w", strings.Join(c.oldFiles, ", "), strings.Join(c.newFiles, ", "), err)
	}
	c.change, c.after = change, after.catalog
	return nil
}

func (c *evolveCommand) read(flag string, files []string) (*schemaFiles, error) {
	given, err := c.app.readSchemas(files, c.typeName)
	if err != nil || given.catalog.MergeSchema() == nil || c.typeName != "" {
		return given, err
	}
	roots := rootTypes(given.catalog.MergeSchema())
	if len(roots) != 1 {
		return nil, withHint(fmt.Errorf("%s %s: the merge schema does not show which type the objects have", flag, files[0]), "name it with --type")
	}
	given.catalog, err = given.catalog.WithType(roots[0])
	return given, err
}

// rootTypes returns the types that no other type uses.
func rootTypes(s *schema.Schema) []string {
	used := map[string]bool{"__untyped_atomic_": true, "__untyped_deduced_": true}
	var mark func(user string, ref schema.TypeRef)
	mark = func(user string, ref schema.TypeRef) {
		if ref.NamedType != nil && *ref.NamedType != user {
			used[*ref.NamedType] = true
		}
		if list := ref.Inlined.List; list != nil {
			mark(user, list.ElementType)
		}
		if m := ref.Inlined.Map; m != nil {
			mark(user, m.ElementType)
			for _, field := range m.Fields {
				mark(user, field.Type)
			}
		}
	}
	var names []string
	for _, definition := range s.Types {
		names = append(names, definition.Name)
		mark(definition.Name, schema.TypeRef{Inlined: definition.Atom})
	}
	return slices.DeleteFunc(names, func(name string) bool { return used[name] })
}

// covered streams the objects whose kind the schemas have.
func (c *evolveCommand) covered(ctx context.Context, args []string) iter.Seq2[*manifest.Object, error] {
	return func(yield func(*manifest.Object, error) bool) {
		others := 0
		for object, err := range c.source.objects(ctx, args) {
			if err == nil && !c.change.Covers(object.Content) {
				others++
				continue
			}
			if err == nil {
				c.count(object)
			}
			if !yield(object, err) || err != nil {
				return
			}
		}
		if others > 0 && c.objects == 0 {
			c.app.warnf("no object was checked: the schemas have none of their kinds")
		} else if others > 0 {
			c.app.notef("passed over %s of other kinds", render.Count(others, "object"))
		}
	}
}

func (c *evolveCommand) report(ctx context.Context, args []string) error {
	printer := c.newFindingPrinter()
	if err := printer.schemas(c.change.Findings()); err != nil {
		return err
	}
	if c.source.given(args) {
		type checked struct {
			object   *manifest.Object
			findings []evolve.Finding
		}
		check := func(object *manifest.Object) (checked, error) {
			findings, err := c.change.Check(object.Content)
			return checked{object, findings}, err
		}
		for result, err := range parallel.Map(c.covered(ctx, args), check) {
			if err != nil && result.object != nil {
				c.app.fail(c.app.objectError(result.object, err))
			} else if err != nil {
				return err
			} else if err := printer.object(result.object, result.findings); err != nil {
				return err
			}
		}
		c.explain()
	}
	return printer.close()
}
