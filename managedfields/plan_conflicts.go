package managedfields

import (
	"cmp"
	"slices"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/kube/cursor"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
)

// contest adds the changes for the conflicts, one for each path with all its owners.
func (p *planner) contest(conflicts []Conflict, action Action, reason Reason) {
	var paths []fieldpath.Path
	owners := map[string][]Entry{}
	for _, c := range conflicts {
		if p.request.Subresource == subresourceScale {
			c = p.outOfScale(c)
		}
		text := fieldpath.FormatPath(c.Path)
		if owners[text] == nil {
			paths = append(paths, c.Path)
		}
		owners[text] = append(owners[text], c.Owner)
	}
	for _, path := range paths {
		change := Change{Action: action, Reason: reason, Path: path, Owners: owners[fieldpath.FormatPath(path)]}
		s := states{before: p.find.in(p.before.Root, path), after: p.find.in(p.wanted.Root, path)}
		count := len(p.changes)
		if s.field() != nil {
			p.contested[s.before], p.contested[p.find.in(p.after.Root, path)] = true, true
			p.differences(s, change)
		}
		// The path is in another version's schema, or the values differ in form alone.
		if len(p.changes) == count {
			change.Old, change.New = s.before, s.after
			p.changes = append(p.changes, change)
		}
	}
}

// differences narrows a conflict on an atomic value to the parts that differ.
func (p *planner) differences(s states, change Change) {
	if s.before != nil && s.after != nil && object.Equal(s.before.Value, s.after.Value) {
		return
	}
	if s.before == nil || s.after == nil || s.isWhole() {
		p.add(s, change)
		return
	}
	parts, reordered := s.parts()
	if reordered {
		p.add(s, change)
		return
	}
	for _, part := range parts {
		p.differences(part, change)
	}
}

// outOfScale restates a conflict on a Scale for the object that is scaled.
func (p *planner) outOfScale(c Conflict) Conflict {
	c.Path = object.Path(p.result.kind.ReplicasPath...)
	at := slices.IndexFunc(p.result.Before, c.Owner.sameWriter)
	if at >= 0 {
		c.Owner = p.result.Before[at]
	}
	return c
}

// fieldFinder is [Ownership.Find] for many paths: it indexes each list once. Unlike
// Find, it does not find a keyed item by its index.
type fieldFinder map[*Field]*cursor.ByElement[*Field]

func (f fieldFinder) in(field *Field, path fieldpath.Path) *Field {
	for _, element := range path {
		if field == nil {
			break
		}
		if !holds[[]any](field) {
			field = field.child(element)
			continue
		}
		field = cmp.Or(f.items(field, element)...)
	}
	return field
}

// items returns those of a list that element names: more than one if they are duplicates.
func (f fieldFinder) items(list *Field, element fieldpath.PathElement) []*Field {
	if f[list] == nil {
		f[list] = &cursor.ByElement[*Field]{}
		for _, item := range list.Children {
			f[list].Add(item.Element, item)
		}
	}
	return f[list].Get(element)
}
