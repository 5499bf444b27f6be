package managedfields

import (
	"slices"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
)

// This file says what happens to one field, and why. Each function is a list of
// rules, of which the first that fits decides.

// valueChange is for a field that comes, goes or gets another value.
func (p *planner) valueChange(s states, gone *Field) {
	losers := p.losers(s)
	if s.wanted == nil && len(losers) == 0 && isZeroStruct(s) {
		return
	}
	change := Change{Action: p.valueAction(s, len(losers) > 0), Owners: losers}
	if s.after == nil {
		change.Reason, change.Parent = p.whyGone(s, gone)
	} else {
		change.Reason = p.valueReason(s, change.Action)
	}
	p.add(s, change)
}

func (p *planner) valueAction(s states, othersLose bool) Action {
	switch {
	case s.before == nil:
		return ActionAdded
	case othersLose && s.after == nil:
		return ActionLost
	case othersLose && p.isApply() && s.wanted == nil: // The applier did not ask for the new value.
		return ActionLost
	case othersLose:
		return ActionTaken
	case s.after == nil:
		return ActionRemoved
	}
	return ActionChanged
}

// whyGone returns the reason, and with [ReasonParentRemoved] the parent.
func (p *planner) whyGone(s states, gone *Field) (Reason, fieldpath.Path) {
	field := s.before
	switch {
	case s.wanted != nil && object.IsEmpty(s.wanted.Value): // It was sent as "", {} or null.
		return ReasonEmpty, nil
	case s.wanted != nil:
		return ReasonServer, nil
	case !p.isApply():
		return ReasonDropped, nil
	case p.isInDuplicate(field):
		return ReasonDuplicate, nil
	case p.writerOwns(field) && (field.within == nil || !p.isDefault(field)):
		return ReasonDropped, nil
	case gone != nil && gone != field:
		return ReasonParentRemoved, gone.Path()
	case field.within != nil:
		return ReasonReplaced, nil
	case p.isMerged(field):
		return ReasonServer, nil
	case hasPartIn(p.previous(), field.Path()):
		return ReasonDropped, nil
	}
	// Pruning takes a whole container in which nobody owns anything any more.
	for above := field.Parent; above.Parent != nil; above = above.Parent {
		if !p.isMerged(above) && hasPartIn(p.previous(), above.Path()) {
			return ReasonParentRemoved, above.Path()
		}
	}
	return "", nil
}

// isInDuplicate reports whether a live field is, or lies in, an item whose key another has too.
func (p *planner) isInDuplicate(f *Field) bool {
	for ; f.Parent != nil; f = f.Parent {
		if f.Element.FieldName == nil && len(p.find.items(f.Parent, f.Element)) > 1 {
			return !p.lacks(f)
		}
	}
	return false
}

// isMerged reports whether the merge, before the server's own rules, has a value in the place of f.
func (p *planner) isMerged(f *Field) bool {
	merged := p.find.in(p.merged().Root, f.Path())
	return merged != nil && merged.Value != nil
}

func (p *planner) valueReason(s states, action Action) Reason {
	sentAsNull := s.wanted != nil && s.wanted.Value == nil
	switch {
	case action == ActionTaken && !p.isApply():
		return ReasonUpdate
	case s.before != nil && s.after.Value == nil && !sentAsNull:
		return ReasonEmptied
	case s.wanted != nil: // The request gives the value.
		return ""
	case s.after.Path().Equals(object.Path("metadata", "annotations", lastAppliedAnnotation)):
		return ReasonClientSide
	case p.isSecretData(s.after):
		return ReasonStringData
	}
	return p.whySet(s.after)
}

// whySet is for a stored value that the request does not give.
func (p *planner) whySet(f *Field) Reason {
	if defaulted := p.find.in(p.defaulted().Root, f.Path()); hasCode(p.result.kind) && (defaulted == nil || !object.Equal(defaulted.Value, f.Value)) {
		return ReasonServer
	}
	return ReasonDefault
}

// isZeroStruct spots such noise as the "resources: {}" that comes and goes with
// every container.
func isZeroStruct(s states) bool {
	field := s.field()
	isEmptyStruct := holds[map[string]any](field) && len(field.Children) == 0 && field.Element.FieldName != nil
	return isEmptyStruct && (s.before == nil || s.after == nil && len(field.Owners) == 0)
}

// ownershipChange is for a field that keeps its value, or a list item that stays.
func (p *planner) ownershipChange(s states) {
	had, has := p.writerOwns(s.before), p.writerOwns(s.after)
	others, losers := p.others(s.after), p.losers(s)
	updateTakes := !p.isApply() && len(losers) > 0
	switch {
	case s.after.within != nil: // The atomic value around it has the change.
	case updateTakes && has: // Items that come to share a key are all the updater's.
		p.add(s, Change{Action: ActionTaken, Reason: ReasonUpdate, Owners: losers})
	case updateTakes && s.wanted == nil && !slices.ContainsFunc(others, isAncient) && !p.erasesOwnership(): // The server puts back what the update left out.
		p.add(s, Change{Action: ActionLost, Reason: ReasonNotWritten, Owners: losers})
	case updateTakes && (len(p.result.After) == 0 || slices.ContainsFunc(others, isAncient)): // A warning tells of these.
	case updateTakes:
		p.add(s, Change{Action: ActionLost, Reason: ReasonEdited, Owners: losers})
	case had && !has && p.isApply():
		p.add(s, p.whyKept(s.after))
	case p.isApply() && s.wanted != nil && !object.Equal(s.wanted.Value, s.after.Value) && p.aliasOf(s.after) != nil:
		p.add(s, Change{Action: ActionKept, Reason: ReasonAlias, Alias: p.aliasOf(s.after)})
	case has && !had && len(others) > 0:
		p.add(s, Change{Action: ActionShared, Owners: others})
	case has && !had:
		p.add(s, Change{Action: ActionAdopted})
	}
}

func (p *planner) erasesOwnership() bool {
	return slices.ContainsFunc(p.trackingWarnings(), func(w Warning) bool { return w.Rule == WarnOwnershipErased })
}

func isAncient(entry Entry) bool { return entry.Manager == ancientChanges }

// whyKept says why a field stays although its applier dropped it.
func (p *planner) whyKept(field *Field) Change {
	kept := Change{Action: ActionKept}
	field.walk(func(part *Field) bool {
		kept.Owners = appendOwners(kept.Owners, p.others(part))
		return true
	})
	switch others := p.others(field); {
	case len(others) > 0:
		kept.Reason, kept.Owners = ReasonCoOwned, others
	case len(kept.Owners) > 0:
		kept.Reason = ReasonOwnedInside
	case p.isUnwritten(field.Path()[0]):
		kept.Reason = ReasonNotWritten
	case p.isFromStringData(field):
		kept.Reason = ReasonStringData
	case p.isMerged(field): // The merge itself left it, for no reason that a user could act on.
	default:
		if kept.Reason, kept.Alias = ReasonAlias, p.aliasOf(field); kept.Alias == nil {
			kept.Reason = p.whySet(field)
		}
	}
	return kept
}

// aliasOf returns the field from which the server copies a stored one, as it does
// serviceAccountName from serviceAccount: a neighbour with the same value that the manifest
// lacks, and without which the value would be another.
func (p *planner) aliasOf(field *Field) fieldpath.Path {
	isTelling := object.ShapeOf(field.Value)&(object.StringShape|object.MapShape) != 0 && !object.IsEmpty(field.Value)
	if !hasCode(p.result.kind) || !isTelling || isCollection(field.Parent) || field.within != nil {
		return nil
	}
	for _, neighbour := range field.Parent.Children {
		if neighbour == field || !object.Equal(neighbour.Value, field.Value) || !p.lacks(neighbour) || !p.isMerged(neighbour) {
			continue
		}
		source := p.find.in(p.merged().Root, neighbour.Path())
		bare, _ := p.merged().Root.without(func(f *Field) bool { return f == source }).(map[string]any)
		if other := newOwnership(p.result.kind.Default(bare), nil, p.result.kind).Find(field.Path()); other == nil || !object.Equal(other.Value, field.Value) {
			return neighbour.Path()
		}
	}
	return nil
}

// isUnwritten reports whether the request's endpoint leaves a top-level field alone.
func (p *planner) isUnwritten(top fieldpath.PathElement) bool {
	if !guardsStatus(p.result.kind) || p.request.Subresource == subresourceScale {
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
func (p *planner) losers(s states) []Entry {
	remaining := p.others(s.after)
	return slices.DeleteFunc(p.others(s.before), func(owner Entry) bool { return slices.ContainsFunc(remaining, owner.SameOwner) })
}

func appendOwners(entries, more []Entry) []Entry {
	for _, owner := range more {
		if !slices.ContainsFunc(entries, owner.SameOwner) {
			entries = append(entries, owner)
		}
	}
	return entries
}
