package cli

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/manifest"
	"github.com/fieldmerge/fieldmerge/internal/parallel"
	"github.com/fieldmerge/fieldmerge/internal/render"
	"github.com/fieldmerge/fieldmerge/managedfields"
	"github.com/fieldmerge/fieldmerge/openapi"
)

func init() { register(newValidateCommand) }

type validateCommand struct {
	app     *app
	files   []string
	schemas *schemaFlags
	output  *outputFlag
}

func newValidateCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "validate -f FILE",
		Short: "List what server-side apply would refuse in a manifest's shape",
		Long: `List everything for which server-side apply would refuse the shape of a manifest,
with file, line, column and path: unknown fields, wrong types, duplicate keys and
list items without a key. The exit code is 1 if there is any.

Values are not judged: ranges, patterns and CEL rules are the server's business.`,
		Example: `  fieldmerge validate -f manifests/ -R --schema crds/
  helm template ./chart | fieldmerge validate -f - -o json`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	c := &validateCommand{app: a, schemas: a.addSchemaFlags(cmd), output: addOutputFlag(cmd)}
	a.addFilenameFlags(cmd, &c.files, "manifests")
	must(cmd.MarkFlagRequired("filename"))
	cmd.RunE = func(*cobra.Command, []string) error { return c.run() }
	return cmd
}

func (c *validateCommand) run() error {
	objects := c.read()
	catalog, err := c.schemas.load(objects)
	if err != nil {
		return err
	}
	records, checked, count := c.output.format().Items(c.app.out), 0, 0
	check := func(object *manifest.Object) ([]placedFault, error) { return c.app.faultsOf(object, catalog) }
	for faults, err := range parallel.Map(parallel.Values(objects), check) {
		if err != nil {
			c.app.fail(schemaHint(err))
			continue
		}
		checked, count = checked+1, count+len(faults)
		for _, fault := range faults {
			if c.output.forPeople() {
				c.print(fault)
			} else if err := records.Add(fault.record()); err != nil {
				return err
			}
		}
	}
	if !c.output.forPeople() {
		err = records.Close()
	} else if checked > 0 {
		c.app.printf("%s in %s.\n", render.Count(count, "fault"), render.Count(checked, "object"))
	}
	if err == nil && count > 0 {
		return errFinding
	}
	return err
}

// read goes on to the next -f after one that cannot be read.
func (c *validateCommand) read() []*manifest.Object {
	var objects []*manifest.Object
	for _, file := range c.files {
		for object, err := range c.app.reader.Objects(file) {
			if err != nil {
				c.app.fail(err)
				break
			}
			objects = append(objects, object)
		}
	}
	return objects
}

func (c *validateCommand) print(fault placedFault) {
	painter := c.app.painter()
	c.app.printf("%s %s: %s: %s\n", painter.Paint(render.Bold, render.Escape(fault.position.String())+":"),
		render.Escape(fault.object.ID().String()), painter.Paint(render.Cyan, fault.path), painter.Paint(render.Red, render.Escape(fault.message)))
}

// placedFault is a fault with its place in a file. Its message is masked.
type placedFault struct {
	object        *manifest.Object
	position      manifest.Position
	path, message string
	applyOnly     bool
}

func (f placedFault) Error() string {
	return fmt.Sprintf("%s: %s: %s: %s", f.position, f.object.ID(), f.path, f.message)
}

func (f placedFault) record() map[string]any {
	record := identityRecord(f.object)
	record["file"], record["line"], record["column"] = f.position.File, int64(f.position.Line), int64(f.position.Column)
	record["path"], record["message"] = f.path, f.message
	return record
}

// faultsOf validates a manifest, and returns its faults in the order of the file.
func (a *app) faultsOf(object *manifest.Object, catalog *openapi.Catalog) ([]placedFault, error) {
	faults, err := managedfields.Validate(object.Content, catalog)
	if err != nil {
		return nil, a.objectError(object, err)
	}
	placed := make([]placedFault, len(faults))
	for i, fault := range faults {
		position, message := object.Locate(fault.Indexed), a.masker(object.Content).Message(fault.Message)
		if fault.Duplicates != nil {
			if first := object.Locate(fault.Duplicates); first.Line == position.Line {
				message += fmt.Sprintf(", in columns %d and %d", first.Column, position.Column)
			} else {
				message += fmt.Sprintf(", on lines %d and %d", first.Line, position.Line)
			}
		}
		placed[i] = placedFault{object, position, fieldpath.FormatPath(fault.Path), message, fault.ApplyOnly}
	}
	slices.SortStableFunc(placed, func(a, b placedFault) int {
		return cmp.Or(cmp.Compare(a.position.Line, b.position.Line), cmp.Compare(a.position.Column, b.position.Column))
	})
	return placed, nil
}
