package managedfields

import (
	"slices"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
)

// Revert takes back a change of managedFields. before and after are the object as
// it was read and as it was then written, of which only the entries are needed.
// The result is a copy of present, the object as it is now, without that change.
//
// What others have done since stays: their new claims are kept, and a field that
// they took or removed is not given back. The error is an [EntryErrors] if the
// object has changed since and one of the three has a damaged entry.
func Revert(present, before, after map[string]any) (map[string]any, error) {
	if slices.EqualFunc(object.ManagedFields(present), object.ManagedFields(after), object.Equal) {
		// The old entries come back as they were stored, damaged ones too.
		reverted, err := WithEntries(present, nil)
		if stored := object.ManagedFields(before); err == nil && len(stored) > 0 {
			object.Set(reverted, object.Clone(stored), "metadata", "managedFields")
		}
		return reverted, err
	}
	var lists [3]entryList
	for i, obj := range []map[string]any{before, after, present} {
		entries, err := Entries(obj)
		if err != nil {
			return nil, err
		}
		lists[i] = entries
	}
	return WithEntries(present, revertEntries(lists[0], lists[1], lists[2]))
}

func revertEntries(before, after, present entryList) (reverted []Entry) {
	moved := movedSince(before, after, present)
	for _, owner := range slices.Concat(present, before) {
		if slices.ContainsFunc(reverted, owner.SameOwner) {
			continue
		}
		old, written := before.of(owner), after.of(owner)
		gained, lost := written.Fields.Difference(old.Fields), old.Fields.Difference(written.Fields)
		fields := present.of(owner).Fields.Difference(gained).Union(lost.Difference(moved))
		if hasWrittenSince := !owner.Time.Equal(written.Time) || owner.APIVersion != written.APIVersion; old.APIVersion != "" && !hasWrittenSince {
			owner = old
		}
		owner.Fields = fields
		reverted = append(reverted, owner)
	}
	SortEntries(reverted)
	return reverted
}

// movedSince returns the fields that others have claimed since the change, or
// that their new owner has let go, unless a new owner still holds them.
func movedSince(before, after, present entryList) *fieldpath.Set {
	moved, held := fieldpath.NewSet(), fieldpath.NewSet()
	for _, entry := range present {
		moved = moved.Union(entry.Fields.Difference(after.of(entry).Fields))
	}
	for _, entry := range after {
		gained := entry.Fields.Difference(before.of(entry).Fields)
		moved = moved.Union(gained)
		held = held.Union(gained.Intersection(present.of(entry).Fields))
	}
	return moved.Difference(held)
}

type entryList []Entry

// of returns the entry of the same owner, or one without fields.
func (l entryList) of(owner Entry) Entry {
	if i := slices.IndexFunc(l, owner.SameOwner); i >= 0 {
		return l[i]
	}
	return Entry{Fields: fieldpath.NewSet()}
}
