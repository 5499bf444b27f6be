// Package view has what each command prints. Its structs with JSON tags are the
// output for programs, in which no key may ever change or go.
package view

import (
	"time"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/cli/term"
	"github.com/fieldmerge/fieldmerge/internal/manifest"
	"github.com/fieldmerge/fieldmerge/managedfields"
)

// Output is the console of a command, with the value of its -o.
type Output struct {
	*term.Console
	// Format is "json", "yaml", "patch", or "" for people.
	Format string
}

// ForPeople reports whether the output is text for people.
func (o Output) ForPeople() bool { return o.Format == "" }

// encoding is YAML for "yaml", and JSON for the rest.
func (o Output) encoding() term.Format {
	if o.Format == "yaml" {
		return term.FormatYAML
	}
	return term.FormatJSON
}

// Write prints one record for programs.
func (o Output) Write(record any) error { return o.encoding().Write(o.Out, record) }

func (o Output) print(text string) error {
	_, err := o.Out.WriteString(text)
	return err
}

func (o Output) bold(text string) string { return o.Painter().Paint(term.Bold, term.Escape(text)) }

// Report prints the results of a command, one object at a time.
type Report[T any] interface {
	Add(result T) error
	// Close ends the output. failed counts the objects that gave an error in place
	// of a result. found says that there was a finding, which means exit code 1.
	Close(failed int) (found bool, err error)
}

// Identity starts the record of an object.
type Identity struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace"`
	Name       string `json:"name"`
}

func identityOf(obj *manifest.Object) Identity {
	id := obj.ID()
	return Identity{APIVersion: obj.APIVersion(), Kind: id.Kind, Namespace: id.Namespace, Name: id.Name}
}

type ownerRecord struct {
	Manager     string                  `json:"manager"`
	Operation   managedfields.Operation `json:"operation"`
	Subresource string                  `json:"subresource"`
	APIVersion  string                  `json:"apiVersion"`
	Time        *string                 `json:"time"`
}

func ownerRecords(owners []*managedfields.Entry) []ownerRecord {
	records := make([]ownerRecord, len(owners))
	for i, owner := range owners {
		records[i] = ownerRecord{owner.Manager, owner.Operation, owner.Subresource, owner.APIVersion, timeRecord(owner.Time)}
	}
	return records
}

func timeRecord(at time.Time) *string {
	if at.IsZero() {
		return nil
	}
	text := at.UTC().Format(time.RFC3339)
	return &text
}

// valueRecord tells an absent field, for which it returns nil, from a null.
func valueRecord(masker term.Masker, path fieldpath.Path, field *managedfields.Field) *any {
	if field == nil {
		return nil
	}
	masked := masker.Value(path, field.Value)
	return &masked
}

func pointersTo(entries []managedfields.Entry) []*managedfields.Entry {
	pointers := make([]*managedfields.Entry, len(entries))
	for i := range entries {
		pointers[i] = &entries[i]
	}
	return pointers
}

// runs splits a list wherever same is false of two neighbours.
func runs[T any](list []T, same func(a, b T) bool) (all [][]T) {
	start := 0
	for i := range list {
		if i+1 == len(list) || !same(list[i], list[i+1]) {
			all, start = append(all, list[start:i+1]), i+1
		}
	}
	return all
}
