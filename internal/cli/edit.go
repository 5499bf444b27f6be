package cli

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/spf13/cobra"

	"github.com/fieldmerge/fieldmerge/internal/manifest"
	"github.com/fieldmerge/fieldmerge/internal/parallel"
	"github.com/fieldmerge/fieldmerge/internal/render"
	"github.com/fieldmerge/fieldmerge/managedfields"
)

// edit is what a command would do to the managedFields of one object.
type edit struct {
	object *manifest.Object
	// changed is the object afterwards, or nil if it stays as it is.
	changed map[string]any
	// summary is for people: escaped and indented lines to go below the object's name.
	summary  string
	warnings []string
}

// editFunc works out an edit. It prints nothing and keeps no state, so it may
// run in parallel, and again on a newer copy of the object.
type editFunc func(subject) (edit, error)

// editor runs the commands that change managedFields.
type editor struct {
	*survey
	output *outputFlag
	writer *writer
	// patterns are those of --field.
	patterns []managedfields.Pattern
}

func (a *app) addEditor(cmd *cobra.Command) *editor {
	survey := a.addSurvey(cmd)
	return &editor{survey: survey, output: addOutputFlag(cmd, "patch"), writer: survey.source.addWriter(cmd)}
}

// run edits each object. One that fails is reported, and the others go on. The
// user named managers, and is told if no object has them.
func (e *editor) run(ctx context.Context, args []string, change editFunc, managers []string) error {
	if err := e.writer.check(); err != nil {
		return err
	}
	defer e.writer.close()
	printer := e.app.newEditPrinter(e.output, e.writer)
	work := func(s subject) (edit, error) {
		result, err := change(s)
		result.object = s.Object
		return result, err
	}
	for result, err := range parallel.Map(e.subjects(ctx, args), work) {
		if err != nil && result.object == nil {
			return err
		}
		if err != nil {
			printer.fail(result.object, err)
		} else if err := printer.add(result); err != nil {
			return err
		}
	}
	e.explain(managers...)
	if len(e.patterns) > 0 && printer.objects > 0 && printer.changed+printer.failed == 0 {
		e.app.notef("--field selects nothing to change; '%s owners' with the same --field shows who owns it", e.app.name)
	}
	if err := printer.close(); err != nil || !e.writer.enabled {
		return err
	}
	catalog, err := e.schemas.load()
	if err != nil {
		return err
	}
	return e.writer.commit(ctx, e.output, func(object *manifest.Object) (edit, error) { return change(subject{object, catalog}) })
}

// editPrinter prints edits as -o says: summaries, changed objects or patches.
type editPrinter struct {
	app    *app
	output *outputFlag
	stream *render.Stream
	// writer is told of each change.
	writer *writer
	// firstPatch waits until it is known whether its object is the only one.
	firstPatch               map[string]any
	objects, changed, failed int
}

func (a *app) newEditPrinter(output *outputFlag, writer *writer) *editPrinter {
	p := &editPrinter{app: a, output: output, writer: writer, stream: output.format().Objects(a.out)}
	if output.value == "patch" {
		p.stream = output.format().Items(a.out)
	}
	return p
}

// fail reports an object that could not be edited.
func (p *editPrinter) fail(object *manifest.Object, err error) {
	p.objects++
	p.failed++
	p.app.fail(schemaHint(p.app.objectError(object, err)))
}

// add takes the edit of every object, changed or not. Its error is one of output
// or of the undo file.
func (p *editPrinter) add(e edit) error {
	for _, warning := range e.warnings {
		p.app.warnf("%s: %s", e.object.ID(), warning)
	}
	var patch json.RawMessage
	if e.changed != nil && p.output.value == "patch" {
		var err error
		if patch, err = managedfields.Patch(e.object.Content, e.changed); err != nil {
			p.fail(e.object, err)
			return nil
		}
	}
	if err := p.writer.add(e.object, e.changed); err != nil {
		return err
	}
	p.objects++
	if e.changed != nil {
		p.changed++
	}
	switch {
	case p.output.forPeople() && e.summary != "":
		_, err := p.app.out.WriteString(p.app.painter().Paint(render.Bold, render.Escape(e.object.ID().String())) + "\n" + e.summary + "\n")
		return err
	case p.output.forPeople() || e.changed == nil:
		return nil
	case patch != nil:
		return p.addPatch(e.object, patch)
	}
	return p.stream.Add(e.changed)
}

func (p *editPrinter) addPatch(object *manifest.Object, patch json.RawMessage) error {
	var operations any
	if err := json.Unmarshal(patch, &operations); err != nil {
		return err
	}
	record := identityRecord(object)
	record["patch"] = operations
	if p.objects == 1 {
		p.firstPatch = record
		return nil
	}
	if err := p.flushFirstPatch(); err != nil {
		return err
	}
	return p.stream.Add(record)
}

func (p *editPrinter) flushFirstPatch() error {
	if p.firstPatch == nil {
		return nil
	}
	record := p.firstPatch
	p.firstPatch = nil
	return p.stream.Add(record)
}

func (p *editPrinter) close() error {
	switch {
	case p.output.forPeople():
		p.printTotal()
		return nil
	case p.failed > 0 && p.changed == 0:
		return nil // An empty result would read as "nothing to do".
	case p.output.value == "patch" && p.objects == 1 && p.firstPatch == nil:
		return p.output.format().Write(p.app.out, []any{})
	case p.output.value == "patch" && p.objects == 1:
		return p.output.format().Write(p.app.out, p.firstPatch["patch"])
	}
	if err := p.flushFirstPatch(); err != nil {
		return err
	}
	return p.stream.Close()
}

func (p *editPrinter) printTotal() {
	total := render.Count(p.objects, "object")
	switch {
	case p.changed == 0 && p.failed == 0:
		p.app.printf("Nothing to change in %s.\n", total)
	case p.changed == 0 || p.writer.enabled: // The writer has the last word.
	case len(p.writer.source.files) == 0:
		p.app.printf("%d of %s would change, in managedFields only. Nothing was written: add --write.\n", p.changed, total)
	default:
		p.app.printf("%d of %s would change, in managedFields only. Nothing was written.\n", p.changed, total)
	}
}

// claimsByOwner splits claims into runs that have one owner.
func claimsByOwner(claims []managedfields.Claim) [][]managedfields.Claim {
	var runs [][]managedfields.Claim
	start := 0
	for i := range claims {
		if i+1 == len(claims) || claims[i+1].Owner != claims[i].Owner {
			runs, start = append(runs, claims[start:i+1]), i+1
		}
	}
	return runs
}

func (e *editor) withDamageHint(err error) error {
	if errors.As(err, new(managedfields.EntryErrors)) {
		return withHint(err, "'%s forget --damaged' drops such entries", e.app.name)
	}
	return err
}
