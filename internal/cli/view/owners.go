package view

import (
	"strings"
	"time"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/cli/term"
	"github.com/fieldmerge/fieldmerge/internal/kube/record"
	"github.com/fieldmerge/fieldmerge/internal/manifest"
	"github.com/fieldmerge/fieldmerge/internal/words"
	"github.com/fieldmerge/fieldmerge/managedfields"
)

// Owners is the report of owners.
type Owners struct {
	Output
	query   managedfields.Query
	now     time.Time
	records *term.Stream

	objects, answered int
	// paths are some of those that the query did not select, to suggest one.
	paths []string
}

// NewOwners starts the report. Ages are counted up to now.
func NewOwners(o Output, query managedfields.Query, now time.Time) *Owners {
	return &Owners{Output: o, query: query, now: now, records: o.encoding().Items(o.Out)}
}

// OwnersAnswer has text for people or a record for programs, or neither if the
// query selects nothing in the object.
type OwnersAnswer struct {
	object    *manifest.Object
	ownership *managedfields.Ownership
	text      string
	record    *ownersRecord
}

type ownersRecord struct {
	record.Identity `json:",inline"`
	Fields          []record.Field `json:"fields"`
}

func (r *Owners) isQuery() bool {
	return len(r.query.Patterns) > 0 || len(r.query.Managers) > 0 || r.query.Unowned
}

// Answer lays out one object. It may run in parallel.
func (r *Owners) Answer(obj *manifest.Object, ownership *managedfields.Ownership) OwnersAnswer {
	answer, printer := OwnersAnswer{object: obj, ownership: ownership}, ownersPrinter{r.newMargin(obj)}
	printer.now = r.now
	if r.ForPeople() && !r.isQuery() {
		printer.document(ownership)
		answer.text = printer.String()
		return answer
	}
	switch fields := ownership.Select(r.query); {
	case len(fields) == 0 && r.isQuery():
	case r.ForPeople():
		printer.selection(obj.ID().String(), fields)
		answer.text = printer.String()
	default:
		answer.record = &ownersRecord{Identity: identityOf(obj), Fields: make([]record.Field, len(fields))}
		for i, field := range fields {
			answer.record.Fields[i] = record.OfField(field, printer.masker.Value)
		}
	}
	return answer
}

// Add prints an answer.
func (r *Owners) Add(answer OwnersAnswer) error {
	r.objects++
	r.WarnOfDamage(answer.object, answer.ownership)
	if answer.record == nil && answer.text == "" {
		r.paths = samplePaths(r.paths, answer.ownership)
		return nil
	}
	r.answered++
	switch {
	case answer.record != nil:
		return r.records.Add(answer.record)
	case r.answered == 1:
		return r.print(answer.text)
	case r.isQuery():
		return r.print("\n" + answer.text)
	}
	return r.print("---\n" + answer.text)
}

// WarnOfDamage names the entries of an object that cannot be read.
func (o Output) WarnOfDamage(obj *manifest.Object, ownership *managedfields.Ownership) {
	for _, damage := range ownership.Damaged {
		o.Warnf("%v", o.ObjectError(obj, damage))
	}
}

// Close says so if nothing was selected.
func (r *Owners) Close(int) (bool, error) {
	if r.answered == 0 && r.objects > 0 {
		r.Notef("no field matches%s", suggestPath(r.query.Patterns, r.paths))
	}
	if r.ForPeople() {
		return false, nil
	}
	return false, r.records.Close()
}

// samplePaths adds an object's paths to those kept for suggestions, up to a bound.
func samplePaths(paths []string, ownership *managedfields.Ownership) []string {
	const enough = 2000
	if len(paths) < enough {
		fields := ownership.Select(managedfields.Query{})
		for _, field := range fields[:min(len(fields), enough)] {
			paths = append(paths, fieldpath.FormatPath(field.Path()))
		}
	}
	return paths
}

// suggestPath returns the end of a sentence, if a lone pattern looks mistyped.
func suggestPath(patterns []managedfields.Pattern, paths []string) string {
	if len(patterns) != 1 || strings.Contains(patterns[0].String(), "*") {
		return ""
	}
	for _, text := range paths {
		if path, err := fieldpath.ParsePath(text); err == nil && patterns[0].Covers(path) {
			return ""
		}
	}
	if meant, ok := words.Nearest(patterns[0].String(), paths); ok {
		return "; did you mean " + meant + "?"
	}
	return ""
}
