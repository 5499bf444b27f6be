package managedfields

import (
	"maps"
	"slices"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/tree"
)

// versions is one field as it was, as it will be and as it was sent. Each is nil
// if absent.
type versions struct{ before, after, wanted *Field }

func (v versions) field() *Field {
	if v.after != nil {
		return v.after
	}
	return v.before
}

// isWhole reports whether the field gets one change rather than one for each part.
func (v versions) isWhole() bool {
	if v.before != nil && v.after != nil &&
		(holds[map[string]any](v.before) != holds[map[string]any](v.after) || holds[[]any](v.before) != holds[[]any](v.after)) {
		return true
	}
	return !hasParts(v.before) && !hasParts(v.after)
}

// hasParts is false for a leaf, for an item that is only its key, and for an
// atomic list of scalars such as a command line, which reads best in one piece.
func hasParts(f *Field) bool {
	if f == nil {
		return false
	}
	if holds[[]any](f) && (f.Atomic || f.within != nil) {
		return slices.ContainsFunc(f.Children, func(item *Field) bool { return len(item.Children) > 0 })
	}
	return slices.ContainsFunc(f.Children, func(child *Field) bool { return !isKeyField(child) })
}

func isKeyField(f *Field) bool {
	if f.Parent == nil || f.Parent.Element.Key == nil || f.Element.FieldName == nil {
		return false
	}
	for _, key := range *f.Parent.Element.Key {
		if key.Name == *f.Element.FieldName {
			return true
		}
	}
	return false
}

// parts pairs the fields or items of before and after, removed items first.
func (v versions) parts() (parts []versions, reordered bool) {
	if holds[[]any](v.field()) {
		return v.items()
	}
	byName := map[string]versions{}
	for _, child := range childrenOf[map[string]any](v.before) {
		byName[*child.Element.FieldName] = versions{before: child}
	}
	for _, child := range childrenOf[map[string]any](v.after) {
		byName[*child.Element.FieldName] = versions{before: byName[*child.Element.FieldName].before, after: child}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		part := byName[name]
		if v.wanted != nil && holds[map[string]any](v.wanted) {
			part.wanted = v.wanted.child(part.field().Element)
		}
		parts = append(parts, part)
	}
	return parts, false
}

func (v versions) items() (items []versions, reordered bool) {
	before, after, wanted := childrenOf[[]any](v.before), childrenOf[[]any](v.after), childrenOf[[]any](v.wanted)
	olds, sent := pairItems(before, after), pairItems(wanted, after)
	stays, last := make([]bool, len(before)), -1
	staying := make([]versions, len(after))
	for i, item := range after {
		staying[i].after = item
		if old := olds[i]; old >= 0 {
			staying[i].before, stays[old] = before[old], true
			reordered, last = reordered || old < last, old
		}
		if sent[i] >= 0 {
			staying[i].wanted = wanted[sent[i]]
		}
	}
	for i, item := range before {
		if !stays[i] {
			items = append(items, versions{before: item})
		}
	}
	return append(items, staying...), reordered
}

func childrenOf[T any](f *Field) []*Field {
	if f == nil || !holds[T](f) {
		return nil
	}
	return f.Children
}

// walk takes the field above v that the writer drops and that goes, if any.
func (p *planner) walk(v versions, gone *Field) {
	field := v.field()
	if field.System && !holds[map[string]any](field) || p.contested[field] {
		return
	}
	if gone == nil && v.after == nil && v.wanted == nil && (field.Element.FieldName == nil || len(field.Owners) > 0) {
		gone = v.before
	}
	same := v.before != nil && v.after != nil && (v.isWhole() || field.Atomic) && tree.Equal(v.before.Value, v.after.Value)
	switch {
	case same:
		p.ownershipChange(v)
	case v.isWhole() && !field.System:
		p.valueChange(v, gone)
		// A container that pruning turns to null takes its content with it.
		if hasParts(v.before) && v.after != nil && v.after.Value == nil {
			p.walk(versions{before: v.before}, gone)
		}
	case field.Element.Key != nil && (v.before == nil || v.after == nil):
		p.valueChange(v, gone)
		if !p.isSmallItem(field, v.after == nil) {
			p.walkParts(v, gone)
		}
	default:
		p.walkParts(v, gone)
	}
}

// isSmallItem reports whether a list item that comes or goes is told in full by
// one change: it has a few leaves, and nobody else loses one.
func (p *planner) isSmallItem(item *Field, goes bool) bool {
	const mostFields = 4
	return len(item.Children) <= mostFields && !slices.ContainsFunc(item.Children, func(f *Field) bool {
		return len(f.Children) > 0 || goes && len(p.others(f)) > 0
	})
}

func (p *planner) walkParts(v versions, gone *Field) {
	parts, reordered := v.parts()
	if reordered {
		p.add(v, Change{Action: ActionReordered})
	}
	if v.before != nil && v.after != nil && v.after.Element.Key != nil {
		p.ownershipChange(v)
	}
	for _, part := range parts {
		if !isKeyField(part.field()) {
			p.walk(part, gone)
		}
	}
}

func (p *planner) add(v versions, change Change) {
	field := v.field()
	change.Path, change.Old, change.New = field.Path(), v.before, v.after
	for whole := field; whole != nil; whole = whole.within {
		// Items that share a key are owned whole, though their type is not atomic.
		atomic, known := whole.typ.Atomic(whole.Value)
		if whole.Atomic && len(whole.Children) > 0 && (atomic || !known || whole.Element.Key == nil) {
			change.Atomic = whole.Path()
		}
	}
	p.changes = append(p.changes, change)
}

func (p *planner) valueChange(v versions, gone *Field) {
	change := Change{Action: ActionChanged, Owners: p.losers(v)}
	switch {
	case v.after == nil:
		change.Action, change.Reason = ActionRemoved, ReasonDropped
		if v.wanted != nil {
			change.Reason = ReasonEmpty
		} else if gone != nil && gone != v.before && !p.writerOwns(v.before) && p.isApply() {
			change.Reason, change.Parent = ReasonParentRemoved, gone.Path()
		}
	case v.after.Value == nil && v.before != nil && (v.wanted == nil || v.wanted.Value != nil):
		change.Reason = ReasonEmptied
	case v.wanted == nil:
		change.Reason = p.sourceOfUnsent(v)
	}
	switch {
	case v.wanted == nil && len(change.Owners) == 0 && isZeroStruct(v):
		return
	case v.before == nil:
		change.Action = ActionAdded
	case len(change.Owners) > 0 && (v.after == nil || v.wanted == nil && p.isApply()):
		change.Action = ActionLost
	case len(change.Owners) > 0:
		change.Action = ActionTaken
		if !p.isApply() {
			change.Reason = ReasonUpdate
		}
	}
	p.add(v, change)
}

// isZeroStruct spots such noise as the "resources: {}" that comes and goes with
// every container.
func isZeroStruct(v versions) bool {
	field := v.field()
	return (v.before == nil || v.after == nil) && holds[map[string]any](field) && len(field.Children) == 0 && field.Element.FieldName != nil &&
		(v.after != nil || len(field.Owners) == 0)
}

// sourceOfUnsent says where a value comes from that the request does not have.
func (p *planner) sourceOfUnsent(v versions) Reason {
	path := v.after.Path()
	switch {
	case path.Equals(namesPath("metadata", "annotations", lastAppliedAnnotation)):
		return ReasonClientSide
	case p.isSecret() && path[:1].Equals(namesPath("data")):
		return ReasonStringData
	}
	return ReasonDefault
}

// ownershipChange is for a field that keeps its value, or a list item that stays.
func (p *planner) ownershipChange(v versions) {
	if v.after.within != nil {
		return
	}
	had, has, others := p.writerOwns(v.before), p.writerOwns(v.after), p.others(v.after)
	switch losers := p.losers(v); {
	case len(losers) > 0 && !p.isApply() && !has:
		// Warnings tell of entries that are erased or folded together.
		if len(p.result.After) > 0 && !slices.ContainsFunc(others, func(e Entry) bool { return e.Manager == ancientChanges }) {
			p.add(v, Change{Action: ActionLost, Reason: ReasonEdited, Owners: losers})
		}
	case len(losers) > 0 && !p.isApply():
		// Items that come to share a key are all the updater's.
		p.add(v, Change{Action: ActionTaken, Reason: ReasonUpdate, Owners: losers})
	case had && !has && p.isApply():
		change := Change{Action: ActionKept, Reason: ReasonCoOwned, Owners: others}
		if len(others) == 0 {
			v.after.walk(func(part *Field) bool {
				change.Owners = appendOwners(change.Owners, p.others(part))
				return true
			})
			change.Reason = ReasonOwnedInside
		}
		if len(change.Owners) == 0 {
			change.Reason = ReasonDefault
			if p.isUnwritten(v.after.Path()[0]) {
				change.Reason = ReasonNotWritten
			}
		}
		p.add(v, change)
	case has && !had && len(others) > 0:
		p.add(v, Change{Action: ActionShared, Owners: others})
	case has && !had:
		p.add(v, Change{Action: ActionAdopted})
	}
}

// isUnwritten reports whether the request's endpoint leaves a top-level field alone.
func (p *planner) isUnwritten(top fieldpath.PathElement) bool {
	if !p.result.kind.HasSubresource(subresourceStatus) || p.request.Subresource == subresourceScale {
		return false
	}
	return (*top.FieldName == "status") != (p.request.Subresource == subresourceStatus)
}

func (p *planner) writerOwns(f *Field) bool {
	return f != nil && slices.ContainsFunc(f.Owners, p.isWriter)
}

func (p *planner) others(f *Field) []Entry {
	if f == nil {
		return nil
	}
	var others []Entry
	for _, owner := range f.Owners {
		if !p.isWriter(owner) {
			others = append(others, *owner)
		}
	}
	return others
}

// losers returns the other managers who own the field before and not after.
func (p *planner) losers(v versions) []Entry {
	remaining := p.others(v.after)
	return slices.DeleteFunc(p.others(v.before), func(owner Entry) bool { return slices.ContainsFunc(remaining, owner.SameOwner) })
}

func appendOwners(entries, more []Entry) []Entry {
	for _, owner := range more {
		if !slices.ContainsFunc(entries, owner.SameOwner) {
			entries = append(entries, owner)
		}
	}
	return entries
}
