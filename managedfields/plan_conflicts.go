package managedfields

import (
	"slices"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/locate"
	"github.com/fieldmerge/fieldmerge/internal/tree"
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
	find := fieldFinder{}
	for _, path := range paths {
		change := Change{Action: action, Reason: reason, Path: path, Owners: owners[fieldpath.FormatPath(path)]}
		v := versions{before: find.in(p.before.Root, path), after: find.in(p.wanted.Root, path)}
		count := len(p.changes)
		if v.field() != nil {
			p.contested[v.before], p.contested[find.in(p.after.Root, path)] = true, true
			p.differences(v, change)
		}
		// The path is in another version's schema, or the values differ in form alone.
		if len(p.changes) == count {
			change.Old, change.New = v.before, v.after
			p.changes = append(p.changes, change)
		}
	}
}

// differences narrows a conflict on an atomic value to the parts that differ.
func (p *planner) differences(v versions, change Change) {
	if v.before != nil && v.after != nil && tree.Equal(v.before.Value, v.after.Value) {
		return
	}
	if v.before == nil || v.after == nil || v.isWhole() {
		p.add(v, change)
		return
	}
	parts, reordered := v.parts()
	if reordered {
		p.add(v, change)
		return
	}
	for _, part := range parts {
		p.differences(part, change)
	}
}

// outOfScale restates a conflict on a Scale for the object that is scaled.
func (p *planner) outOfScale(c Conflict) Conflict {
	c.Path = namesPath(p.result.kind.ReplicasPath...)
	at := slices.IndexFunc(p.result.Before, func(e Entry) bool {
		return e.Manager == c.Owner.Manager && e.Operation == c.Owner.Operation && e.Subresource == c.Owner.Subresource
	})
	if at >= 0 {
		c.Owner = p.result.Before[at]
	}
	return c
}

// fieldFinder is [Ownership.Find] for many paths: it indexes each list once.
type fieldFinder map[*Field]map[string]*Field

func (f fieldFinder) in(field *Field, path fieldpath.Path) *Field {
	for _, element := range path {
		if field == nil {
			break
		}
		if !holds[[]any](field) {
			field = field.child(element)
			continue
		}
		if f[field] == nil {
			f[field] = map[string]*Field{}
			for _, item := range slices.Backward(field.Children) {
				f[field][locate.ID(item.Element)] = item
			}
		}
		field = f[field][locate.ID(element)]
	}
	return field
}
