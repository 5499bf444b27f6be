package managedfields

import (
	"bytes"
	"cmp"
	"encoding/json"
	"time"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/kube/record"
)

func init() {
	record.OfPlan = func(p any, mask record.Mask) *record.Plan { return p.(*Plan).record(mask) }
	record.OfCure = func(c any, mask record.Mask) *record.Cure { return c.(*Cure).record(mask) }
	record.OfDifference = func(d any, mask record.Mask) record.Difference { return d.(*Difference).record(mask) }
	record.OfField = func(f any, mask record.Mask) record.Field { return f.(*Field).record(mask) }
	record.OfEntry = func(e any) record.Owner { return e.(*Entry).record() }
}

func unmasked(_ fieldpath.Path, v any) any { return v }

// MarshalJSON writes what "fieldmerge apply --explain -o json" prints for one object,
// but with no command lines, and with the values of Secrets.
func (p Plan) MarshalJSON() ([]byte, error) { return json.Marshal(p.record(unmasked)) }

// MarshalJSON writes an item of a plan's "changes".
func (c Change) MarshalJSON() ([]byte, error) { return json.Marshal(c.record(unmasked)) }

// MarshalJSON writes an item of a plan's "refusals".
func (r Refusal) MarshalJSON() ([]byte, error) { return json.Marshal(r.record()) }

// MarshalJSON writes a plan's "cure".
func (c Cure) MarshalJSON() ([]byte, error) { return json.Marshal(c.record(unmasked)) }

// MarshalJSON writes an item of the "changes" that "fieldmerge diff -o json" prints.
func (d Difference) MarshalJSON() ([]byte, error) { return json.Marshal(d.record(unmasked)) }

// MarshalJSON writes an item of the "fields" that "fieldmerge owners -o json" prints.
func (f Field) MarshalJSON() ([]byte, error) { return json.Marshal(f.record(unmasked)) }

type entryRecord struct {
	record.Owner
	FieldsV1 json.RawMessage `json:"fieldsV1,omitempty"`
}

// MarshalJSON writes an owner as the command prints it, and its fields as "fieldsV1".
func (e Entry) MarshalJSON() (text []byte, err error) {
	r := entryRecord{Owner: e.record()}
	if e.Fields != nil {
		if r.FieldsV1, err = e.Fields.ToJSON(); err != nil {
			return nil, err
		}
	}
	return json.Marshal(r)
}

// UnmarshalJSON reads what MarshalJSON writes.
func (e *Entry) UnmarshalJSON(text []byte) error {
	var r struct {
		entryRecord
		Time time.Time `json:"time"`
	}
	if err := json.Unmarshal(text, &r); err != nil {
		return err
	}
	*e = Entry{Manager: r.Manager, Operation: Operation(r.Operation), APIVersion: r.APIVersion, Subresource: r.Subresource, Time: r.Time, Fields: &fieldpath.Set{}}
	if r.FieldsV1 == nil {
		return nil
	}
	return e.Fields.FromJSON(bytes.NewReader(r.FieldsV1))
}

func (e Entry) record() record.Owner {
	owner := record.Owner{Manager: e.Manager, Operation: string(e.Operation), Subresource: e.Subresource, APIVersion: e.APIVersion}
	if !e.Time.IsZero() {
		text := e.Time.UTC().Format(time.RFC3339)
		owner.Time = &text
	}
	return owner
}

// each never returns nil, which JSON would write as null.
func each[T, R any](items []T, convert func(T) R) []R {
	converted := make([]R, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func valueRecord(mask record.Mask, path fieldpath.Path, field *Field) *any {
	if field == nil {
		return nil
	}
	shown := mask(path, field.Value)
	return &shown
}

func (f *Field) record(mask record.Mask) record.Field {
	return record.Field{Path: fieldpath.FormatPath(f.Path()), Value: mask(f.Path(), f.Value), Owners: each(f.Owners, (*Entry).record)}
}

func (d Difference) record(mask record.Mask) record.Difference {
	if cmp.Or(d.Old, d.New) == nil {
		return record.Difference{Type: string(d.Type)}
	}
	owners := func(field *Field) *[]record.Owner {
		if field == nil {
			return nil
		}
		records := each(field.AllOwners(), (*Entry).record)
		return &records
	}
	path := d.Path()
	return record.Difference{
		Type: string(d.Type), Path: fieldpath.FormatPath(path),
		Old: valueRecord(mask, path, d.Old), New: valueRecord(mask, path, d.New), OldOwners: owners(d.Old), NewOwners: owners(d.New),
	}
}

func (c Change) record(mask record.Mask) record.Change {
	return record.Change{
		Action: string(c.Action), Reason: string(c.Reason),
		Path: fieldpath.FormatPath(c.Path), Atomic: fieldpath.FormatPath(c.Atomic), Parent: fieldpath.FormatPath(c.Parent), Alias: fieldpath.FormatPath(c.Alias),
		Old: valueRecord(mask, c.Path, c.Old), New: valueRecord(mask, c.Path, c.New), Owners: each(c.Owners, Entry.record),
	}
}

func (r Refusal) record() record.Refusal {
	return record.Refusal{Rule: string(r.Rule), Path: fieldpath.FormatPath(r.Path), Message: r.Message, Kept: fieldpath.FormatPath(r.Kept), Owners: each(r.Owners, Entry.record)}
}

func (c Cure) record(mask record.Mask) *record.Cure {
	r := &record.Cure{
		Omit: each(c.Omit, fieldpath.FormatPath), Assigned: each(c.Assigned, fieldpath.FormatPath), Deletes: c.Deletes,
		Effects: each(c.Effects, func(d Difference) record.Difference { return d.record(mask) }),
	}
	if t := c.Transfer; t != nil {
		r.Transfer = &record.Step{From: t.From, Unowned: t.Unowned, To: t.To, InPlace: t.InPlace, Subresource: t.Subresource, Fields: each(t.Patterns, Pattern.String)}
	}
	if f := c.Forget; f != nil {
		r.Forget = &record.Step{Managers: f.Managers, APIVersion: f.APIVersion, Damaged: f.Damaged, Fields: each(f.Patterns, Pattern.String)}
	}
	return r
}

func (p Plan) record(mask record.Mask) *record.Plan {
	r := &record.Plan{
		Identity: p.identity, Outcome: string(p.Outcome), NoCure: p.NoCure,
		Changes:  each(p.Changes, func(c Change) record.Change { return c.record(mask) }),
		Refusals: each(p.Refusals, Refusal.record), Assigned: each(p.Assigned, fieldpath.FormatPath),
		Warnings: each(p.Warnings, func(w Warning) record.Warning {
			return record.Warning{Rule: string(w.Rule), Message: w.Message, Path: fieldpath.FormatPath(w.Path)}
		}),
	}
	if p.Cure != nil {
		r.Cure = p.Cure.record(mask)
	}
	return r
}
