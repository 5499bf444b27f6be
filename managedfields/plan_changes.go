package managedfields

import (
	"cmp"
	"slices"

	"github.com/fieldmerge/fieldmerge/internal/kube/cursor"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
)

// states is one field as it was, as it will be and as it was sent. Each is nil
// if absent.
type states struct{ before, after, wanted *Field }

func (s states) field() *Field { return cmp.Or(s.after, s.before) }

// isWhole reports whether the field gets one change rather than one for each part.
func (s states) isWhole() bool {
	if s.before != nil && s.after != nil &&
		(holds[map[string]any](s.before) != holds[map[string]any](s.after) || holds[[]any](s.before) != holds[[]any](s.after)) {
		return true
	}
	return !hasParts(s.before) && !hasParts(s.after)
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
	return f.Parent != nil && f.Element.FieldName != nil && slices.Contains(cursor.KeyNames(f.Parent.Element), *f.Element.FieldName)
}

// parts pairs the fields or items of before and after, and finds each in the request.
func (s states) parts() (parts []states, reordered bool) {
	pairs, reordered := pairChildren(s.before, s.after)
	wantedItems, storedItems := childrenOf[[]any](s.wanted), childrenOf[[]any](s.after)
	sent := pairItems(wantedItems, storedItems)
	parts = make([]states, len(pairs))
	for i, pair := range pairs {
		part := states{before: pair.before, after: pair.after}
		stored := i - (len(pairs) - len(storedItems)) // Removed items come first.
		switch {
		case stored >= 0 && sent[stored] >= 0:
			part.wanted = wantedItems[sent[stored]]
		case s.wanted != nil && holds[map[string]any](s.wanted):
			part.wanted = s.wanted.child(part.field().Element)
		}
		parts[i] = part
	}
	return parts, reordered
}

// walk adds the changes at and below a field. gone is the highest field above it
// that goes because the request drops it, if there is one.
func (p *planner) walk(s states, gone *Field) {
	field := s.field()
	if field.System && !holds[map[string]any](field) || p.contested[field] {
		return
	}
	// A struct that nobody owns merely goes when its content does.
	isDropped := s.after == nil && s.wanted == nil && (field.Element.FieldName == nil || len(field.Owners) > 0)
	if gone == nil && isDropped {
		gone = s.before
	}
	stays := s.before != nil && s.after != nil
	switch {
	case stays && (s.isWhole() || field.Atomic) && (s.before == s.after || object.Equal(s.before.Value, s.after.Value)):
		p.ownershipChange(s)
	case s.isWhole() && !field.System:
		p.valueChange(s, gone)
		// A container that pruning turns to null takes its content with it.
		if hasParts(s.before) && s.after != nil && s.after.Value == nil {
			p.walk(states{before: s.before}, gone)
		}
	case field.Element.Key != nil && !stays:
		p.valueChange(s, gone)
		if !p.isSmallItem(field, s.after == nil) {
			p.walkParts(s, gone)
		}
	default:
		p.walkParts(s, gone)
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

func (p *planner) walkParts(s states, gone *Field) {
	parts, reordered := s.parts()
	if reordered {
		p.add(s, Change{Action: ActionReordered})
	}
	if s.before != nil && s.after != nil && s.after.Element.Key != nil {
		p.ownershipChange(s)
	}
	for _, part := range parts {
		if !isKeyField(part.field()) && !p.comesAlong(part, s) {
			p.walk(part, gone)
		}
	}
}

// comesAlong reports whether the server adds a part to a parent that is itself new.
func (p *planner) comesAlong(part, parent states) bool {
	isNew := parent.before == nil || p.result.Live == nil
	return isNew && part.wanted == nil && (parent.wanted != nil || parent.field().Parent == nil) && !p.isSecretData(part.after)
}

func (p *planner) isSecretData(f *Field) bool {
	return p.result.kind.GroupVersionKind == secretKind && cursor.HasPrefix(f.Path(), object.Path("data"))
}

func (p *planner) add(s states, change Change) {
	field := s.field()
	change.Path, change.Old, change.New = field.Path(), s.before, s.after
	for whole := field; whole != nil; whole = whole.within {
		// Items that share a key are owned whole, though their type is not atomic.
		atomic, known := whole.typ().Atomic(whole.Value)
		if whole.Atomic && len(whole.Children) > 0 && (atomic || !known || whole.Element.Key == nil) {
			change.Atomic = whole.Path()
		}
	}
	p.changes = append(p.changes, change)
}
