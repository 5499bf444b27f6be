package managedfields

import (
	"slices"

	"github.com/fieldmerge/fieldmerge/fieldpath"
)

// Query selects fields. The zero Query selects all that are or could be owned.
type Query struct {
	// Patterns, if any, keep the fields at or below a match of one of them.
	Patterns []Pattern
	// Managers and Unowned, if either is set, keep the fields that one of the
	// managers owns and those that nobody owns.
	Managers []string
	Unowned  bool
}

// Select returns the fields that the query asks for, in the order of the
// object, and after them the absent ones. An atomic value counts as one field,
// unless a pattern names a part of it.
func (o *Ownership) Select(query Query) []*Field {
	selection := o.selection(query.Patterns)
	var selected []*Field
	o.Root.walk(func(match *Field) bool {
		if !selection.matches[match] {
			return true
		}
		match.walk(func(field *Field) bool {
			named := field == match && (field.within != nil || len(field.Children) == 0)
			if (named || field.isUnit()) && query.accepts(field) {
				selected = append(selected, field)
			}
			return field.within == nil && !field.Atomic
		})
		return false
	})
	for _, field := range o.absentFields(selection) {
		if query.accepts(field) {
			selected = append(selected, field)
		}
	}
	return selected
}

func (q Query) accepts(field *Field) bool {
	return q.acceptsOwners(len(field.Owners) == 0 && !field.System, func(manager string) bool {
		return slices.ContainsFunc(field.Owners, func(owner *Entry) bool { return owner.Manager == manager })
	})
}

func (q Query) acceptsOwners(unowned bool, isOwner func(manager string) bool) bool {
	if len(q.Managers) == 0 && !q.Unowned {
		return true
	}
	return q.Unowned && unowned || slices.ContainsFunc(q.Managers, isOwner)
}

func (o *Ownership) absentFields(selection selection) []*Field {
	var fields []*Field
	byPath := map[string]*Field{}
	for _, claim := range o.Unmatched {
		for _, path := range claim.members() {
			if !selection.covers(path) {
				continue
			}
			text := fieldpath.FormatPath(path)
			field := byPath[text]
			if field == nil {
				field = o.Root
				for _, element := range path {
					field = &Field{Element: element, Parent: field, Absent: true}
				}
				byPath[text], fields = field, append(fields, field)
			}
			if !slices.Contains(field.Owners, claim.Owner) {
				field.Owners = append(field.Owners, claim.Owner)
			}
		}
	}
	return fields
}
