package undo

import (
	"encoding/json"
	"slices"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/tree"
	"github.com/fieldmerge/fieldmerge/managedfields"
)

// EntriesOf returns an object's managedFields as they are stored.
func EntriesOf(object map[string]any) []any {
	return tree.List(object, "metadata", "managedFields")
}

// SameClaims reports whether two lists of entries differ at most in their
// order and times.
func SameClaims(a, b []any) bool {
	return slices.Equal(claims(a), claims(b))
}

func claims(entries []any) []string {
	var texts []string
	for _, entry := range entries {
		fields, _ := entry.(map[string]any)
		text, _ := json.Marshal([]any{fields["manager"], fields["operation"], fields["subresource"], fields["apiVersion"], fields["fieldsV1"]})
		texts = append(texts, string(text))
	}
	slices.Sort(texts)
	return texts
}

// Revert takes the record's change out of an object's present entries. What
// others have done since stays: their new claims are kept, and a field that
// they took or removed is not given back.
func (r Record) Revert(present []any) ([]any, error) {
	if slices.EqualFunc(present, r.After, tree.Equal) {
		return r.Before, nil
	}
	var before, after, now entryList
	for list, stored := range map[*entryList][]any{&before: r.Before, &after: r.After, &now: present} {
		entries, err := managedfields.Entries(map[string]any{"metadata": map[string]any{"managedFields": stored}})
		if err != nil && len(stored) > 0 {
			return nil, err
		}
		*list = entries
	}

	moved := movedSince(before, after, now)
	var reverted []managedfields.Entry
	for _, owner := range slices.Concat(now, before) {
		if slices.ContainsFunc(reverted, owner.SameOwner) {
			continue
		}
		old, written := before.of(owner), after.of(owner)
		gained, lost := written.Fields.Difference(old.Fields), old.Fields.Difference(written.Fields)
		fields := now.of(owner).Fields.Difference(gained).Union(lost.Difference(moved))
		if old.APIVersion != "" && owner.Time.Equal(written.Time) && owner.APIVersion == written.APIVersion {
			owner = old
		}
		owner.Fields = fields
		reverted = append(reverted, owner)
	}
	managedfields.SortEntries(reverted)
	object, err := managedfields.WithEntries(map[string]any{"metadata": map[string]any{}}, reverted)
	return EntriesOf(object), err
}

// movedSince returns the fields that others have claimed since the change, or
// that their new owner has let go, unless a new owner still holds them.
func movedSince(before, after, now entryList) *fieldpath.Set {
	moved, held := fieldpath.NewSet(), fieldpath.NewSet()
	for _, entry := range now {
		moved = moved.Union(entry.Fields.Difference(after.of(entry).Fields))
	}
	for _, entry := range after {
		gained := entry.Fields.Difference(before.of(entry).Fields)
		moved = moved.Union(gained)
		held = held.Union(gained.Intersection(now.of(entry).Fields))
	}
	return moved.Difference(held)
}

type entryList []managedfields.Entry

// of returns the entry of the same owner, or one without fields.
func (l entryList) of(owner managedfields.Entry) managedfields.Entry {
	if i := slices.IndexFunc(l, owner.SameOwner); i >= 0 {
		return l[i]
	}
	return managedfields.Entry{Fields: fieldpath.NewSet()}
}
