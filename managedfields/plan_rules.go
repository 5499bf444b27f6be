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
	change.Reason = p.valueReason(s, change.Action, gone)
	if change.Reason == ReasonParentRemoved {
		change.Parent = gone.Path()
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

func (p *planner) valueReason(s states, action Action, gone *Field) Reason {
	goes := s.after == nil
	sentAsNull := s.wanted != nil && s.wanted.Value == nil
	switch {
	case action == ActionTaken && !p.isApply():
		return ReasonUpdate
	case goes && s.wanted != nil: // It was sent as "", {} or null.
		return ReasonEmpty
	case goes && p.isApply() && gone != nil && gone != s.before && !p.writerOwns(s.before):
		return ReasonParentRemoved
	case goes:
		return ReasonDropped
	case s.before != nil && s.after.Value == nil && !sentAsNull:
		return ReasonEmptied
	case s.wanted != nil: // The request gives the value.
		return ""
	case s.after.Path().Equals(object.Path("metadata", "annotations", lastAppliedAnnotation)):
		return ReasonClientSide
	case p.isSecretData(s.after):
		return ReasonStringData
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
		reason, keepers := p.whyKept(s.after)
		p.add(s, Change{Action: ActionKept, Reason: reason, Owners: keepers})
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
func (p *planner) whyKept(field *Field) (Reason, []Entry) {
	if others := p.others(field); len(others) > 0 {
		return ReasonCoOwned, others
	}
	var inside []Entry
	field.walk(func(part *Field) bool {
		inside = appendOwners(inside, p.others(part))
		return true
	})
	switch {
	case len(inside) > 0:
		return ReasonOwnedInside, inside
	case p.isUnwritten(field.Path()[0]):
		return ReasonNotWritten, nil
	}
	return ReasonDefault, nil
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
