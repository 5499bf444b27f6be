package cli

import (
	"fmt"
	"net/http"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/render"
	"github.com/fieldmerge/fieldmerge/managedfields"
)

const notPredicted = "built-in defaulting, admission, validation, conversion webhooks"

// planPrinter writes plans in the form that the flags ask for.
type planPrinter struct {
	*prediction
	// stream is nil in output for people.
	stream *render.Stream
	// outcomes counts the objects by what happens to them.
	outcomes map[outcome]int
	printed  int
}

// outcome is what happens to an object.
type outcome string

const (
	outcomeCreated   outcome = "created"
	outcomeChanged   outcome = "changed"
	outcomeUnchanged outcome = "unchanged"
	outcomeConflict  outcome = "conflict"
)

func (p predicted) outcome() outcome {
	switch {
	case p.plan.Conflict != nil:
		return outcomeConflict
	case p.live == nil:
		return outcomeCreated
	case p.plan.Unchanged:
		return outcomeUnchanged
	}
	return outcomeChanged
}

func (c *prediction) newPrinter() *planPrinter {
	printer := &planPrinter{prediction: c, outcomes: map[outcome]int{}}
	switch {
	case c.output.forPeople():
	case c.explain:
		printer.stream = c.output.format().Items(c.app.out)
	default:
		printer.stream = c.output.format().Objects(c.app.out)
	}
	return printer
}

func (w *planPrinter) print(p predicted) error {
	w.printed++
	w.outcomes[p.outcome()]++
	var err error
	switch {
	case w.stream == nil:
		_, err = w.app.out.WriteString(w.text(p))
	case w.explain:
		return w.stream.Add(w.record(p))
	case p.plan.Conflict != nil:
		err = w.stream.Add(conflictStatus(p))
	default:
		err = w.stream.Add(p.plan.Object)
	}
	if err != nil || len(p.plan.Warnings) == 0 {
		return err
	}
	// On a terminal, the warnings then stand below their plan.
	err = w.app.out.Flush()
	for _, warning := range p.plan.Warnings {
		text := w.app.masker(p.manifest.Content).Message(warning.Message)
		if len(warning.Path) > 0 {
			text = fieldpath.FormatPath(warning.Path) + ": " + text
		}
		w.app.warnf("%s: %s", p.id(), text)
		if warning.Transfer != nil {
			w.app.hintf("to have your next apply remove it: %s", w.transferCommand(p, warning.Transfer))
		}
	}
	return err
}

func (w *planPrinter) close() error {
	switch {
	case w.printed == 0 && w.app.hasFailed():
		return nil
	case w.stream != nil:
		return w.stream.Close()
	case w.printed != 1:
		w.app.printf("%s: %d created, %d changed, %d unchanged, %d in conflict.\n", render.Count(w.printed, "object"),
			w.outcomes[outcomeCreated], w.outcomes[outcomeChanged], w.outcomes[outcomeUnchanged], w.outcomes[outcomeConflict])
	}
	w.app.printf("%s\n", w.app.painter().Paint(render.Faint, "Not predicted: "+notPredicted+"."))
	return nil
}

// conflictStatus is the server's answer, and in details the object's name, which
// tells the Statuses in a List apart.
func conflictStatus(p predicted) map[string]any {
	causes := make([]any, len(p.plan.Conflict.Conflicts))
	for i, c := range p.plan.Conflict.Conflicts {
		causes[i] = map[string]any{"reason": "FieldManagerConflict", "message": fmt.Sprint("conflict with ", c.Owner), "field": c.Path.String()}
	}
	return map[string]any{
		"apiVersion": "v1", "kind": "Status", "metadata": map[string]any{},
		"status": "Failure", "reason": "Conflict", "code": int64(http.StatusConflict), "message": p.plan.Conflict.Error(),
		"details": map[string]any{"causes": causes, "kind": p.id().Kind, "name": p.id().Name},
	}
}

// record is the plan as data. It leaves out the keys that do not apply.
func (w *planPrinter) record(p predicted) map[string]any {
	masker := w.app.masker(p.manifest.Content)
	changes := make([]any, len(p.plan.Changes))
	for i, change := range p.plan.Changes {
		changes[i] = changeRecord(change, masker)
	}
	warnings := make([]any, len(p.plan.Warnings))
	for i, warning := range p.plan.Warnings {
		record := map[string]any{"rule": string(warning.Rule), "message": masker.Message(warning.Message)}
		setPath(record, "path", warning.Path)
		if warning.Transfer != nil {
			record["command"] = w.transferCommand(p, warning.Transfer)
		}
		warnings[i] = record
	}
	record := identityRecord(p.manifest)
	record["kind"], record["namespace"] = p.id().Kind, p.id().Namespace
	if p.id().Kind != p.manifest.ID().Kind {
		record["apiVersion"] = p.live.APIVersion()
	}
	record["outcome"], record["changes"], record["warnings"] = string(p.outcome()), changes, warnings
	return record
}

func changeRecord(change managedfields.Change, masker render.Masker) map[string]any {
	record := map[string]any{"action": string(change.Action)}
	setPath(record, "path", change.Path)
	setPath(record, "atomic", change.Atomic)
	setPath(record, "parent", change.Parent)
	if change.Reason != "" {
		record["reason"] = string(change.Reason)
	}
	if change.Old != nil {
		record["old"] = masker.Value(change.Path, change.Old.Value)
	}
	if change.New != nil {
		record["new"] = masker.Value(change.Path, change.New.Value)
	}
	if len(change.Owners) > 0 {
		owners := make([]*managedfields.Entry, len(change.Owners))
		for i := range owners {
			owners[i] = &change.Owners[i]
		}
		record["owners"] = ownerRecords(owners)
	}
	return record
}

func setPath(record map[string]any, key string, path fieldpath.Path) {
	if len(path) > 0 {
		record[key] = fieldpath.FormatPath(path)
	}
}

// command returns a command line for the live object.
func (c *prediction) command(p predicted, name string, flags ...string) string {
	words := append(append([]string{name}, c.live.arguments(p.live)...), flags...)
	return c.app.name + " " + render.Command(words...)
}

func (c *prediction) transferCommand(p predicted, transfer *managedfields.TransferOptions) string {
	var flags []string
	if transfer.Unowned {
		flags = append(flags, "--unowned")
	}
	for _, from := range transfer.From {
		flags = append(flags, "--from", from)
	}
	flags = append(flags, "--to", transfer.To)
	if transfer.Subresource != "" {
		flags = append(flags, "--subresource", transfer.Subresource)
	}
	for _, pattern := range transfer.Patterns {
		flags = append(flags, "--field", pattern.String())
	}
	return c.command(p, "transfer", flags...)
}
