package managedfields

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/kube/cursor"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
	"github.com/fieldmerge/fieldmerge/openapi"
)

// Plan says what a write does to each field, and why.
type Plan struct {
	// Object is what the server stores. It is nil if there is a Conflict.
	Object map[string]any
	// Unchanged is true if the live object keeps all its values and owners.
	Unchanged bool
	// Conflict is the server's refusal, if any. Changes then holds only the
	// conflicts, since nothing else happens.
	Conflict *ConflictError
	// Refusals, Assigned and Deleted are those of the [Result]. With a refusal
	// nothing is stored, and Object and Changes say what was tried.
	Refusals []Refusal
	Assigned []fieldpath.Path
	Deleted  bool
	// Changes has conflicts and what is forced first, then the rest in the order
	// of the object. A field that keeps its value and its owners is left out. A
	// list item that comes or goes has a change, and so have its fields unless it
	// is small. Defaults that merely come with a new object, item or struct have none.
	Changes  []Change
	Warnings []Warning
	// Release, if set, is the transfer after which the same apply would remove
	// the fields that other managers keep.
	Release *TransferOptions
}

// Action is what happens to a field.
type Action string

// The actions. The writer is the manager of the request.
const (
	ActionAdded     Action = "added"
	ActionChanged   Action = "changed"
	ActionReordered Action = "reordered" // a list's items stand in another order
	ActionRemoved   Action = "removed"
	ActionKept      Action = "kept"     // the writer dropped it, and it stays
	ActionLost      Action = "lost"     // it goes, or its owners do, though they are not the writer
	ActionShared    Action = "shared"   // the writer joins its owners
	ActionAdopted   Action = "adopted"  // the writer becomes the owner of an unowned value
	ActionTaken     Action = "taken"    // the writer replaces its owners
	ActionConflict  Action = "conflict" // the writer may not change it
)

// Reason is why something happens to a field. It is "" where the request simply
// gives the value.
type Reason string

// The reasons.
const (
	ReasonDropped       Reason = "dropped"        // the request no longer lists it
	ReasonParentRemoved Reason = "parent-removed" // it goes with [Change.Parent]
	ReasonEmpty         Reason = "empty"          // the request's null or empty value is not stored
	ReasonDefault       Reason = "default"        // the server fills it in
	ReasonStringData    Reason = "string-data"    // it comes from a Secret's stringData
	ReasonEmptied       Reason = "emptied"        // its content goes, and the merge leaves a null
	ReasonCoOwned       Reason = "co-owned"       // others own it too
	ReasonOwnedInside   Reason = "owned-inside"   // others own fields in it
	ReasonNotWritten    Reason = "not-written"    // this request cannot change it
	ReasonForce         Reason = "force"
	ReasonClientSide    Reason = "client-side" // "kubectl" takes over from client-side apply
	ReasonUpdate        Reason = "update"      // an update takes whatever it changes
	ReasonEdited        Reason = "edited"      // the request brings other managedFields
)

// Change is what happens to one field.
type Change struct {
	Action Action
	Reason Reason
	Path   fieldpath.Path
	// Old is the live field and New the stored one, or in a conflict or a forced
	// change the wanted one. Each is nil if absent.
	Old, New *Field
	// Owners are the other managers concerned: those who keep, share or lose the
	// field, or who stand in the way.
	Owners []Entry
	// Atomic is the value, at or above Path, that is owned as a whole, if any.
	Atomic fieldpath.Path
	// Parent is set for [ReasonParentRemoved].
	Parent fieldpath.Path
}

// PlanApply is [Server.Apply] with an explanation. A conflict is part of the
// plan, not an error.
func (s Server) PlanApply(request Request) (*Plan, error) {
	result, err := s.Apply(request)
	var conflict *ConflictError
	if errors.As(err, &conflict) {
		// The forced apply tells the wanted values, and what to warn of.
		request.Force = true
		result, err = s.Apply(request)
	}
	if err != nil {
		return nil, err
	}
	p := s.newPlanner(request, result)
	if conflict == nil {
		return p.plan(), nil
	}
	p.contest(conflict.Conflicts, ActionConflict, "")
	return &Plan{Conflict: conflict, Changes: p.changes, Warnings: p.warnings()}, nil
}

// PlanUpdate is [Server.Update] with an explanation.
func (s Server) PlanUpdate(request Request) (*Plan, error) {
	result, err := s.Update(request)
	if err != nil {
		return nil, err
	}
	return s.newPlanner(request, result).plan(), nil
}

// planner compares three trees: the live object, the stored one and the request.
type planner struct {
	server  Server
	request Request
	result  *Result

	// before is the empty object in a create.
	before, after, wanted *Ownership

	changes []Change
	// contested holds the fields of the conflicts, which have their changes already.
	contested map[*Field]bool
}

func (s Server) newPlanner(request Request, result *Result) *planner {
	s.Catalog = cmp.Or(s.Catalog, openapi.Builtin())
	sent := object.Clone(request.Object)
	if request.Subresource == subresourceScale {
		sent = map[string]any{}
		if replicas, found := object.Get(request.Object, "spec", "replicas"); found {
			object.Set(sent, replicas, result.kind.ReplicasPath...)
		}
	}
	live := map[string]any{}
	maps.Copy(live, result.Live)
	return &planner{
		server: s, request: request, result: result, contested: map[*Field]bool{},
		before: newOwnership(live, result.Before, result.kind),
		after:  newOwnership(result.Object, result.After, result.kind),
		wanted: newOwnership(sent, nil, result.kind),
	}
}

func (p *planner) plan() *Plan {
	reason := ReasonClientSide
	if p.request.Force {
		reason = ReasonForce
	}
	p.contest(p.result.Forced, ActionTaken, reason)
	p.walk(states{p.before.Root, p.after.Root, p.wanted.Root}, nil)
	before := slices.Clone(p.result.Before)
	SortEntries(before)
	return &Plan{
		Object:    p.result.Object,
		Unchanged: p.result.Live != nil && !p.result.Deleted && len(p.result.Assigned)+len(p.changes) == 0 && sameButForTimes(before, p.result.After),
		Refusals:  p.result.Refusals,
		Assigned:  p.result.Assigned,
		Deleted:   p.result.Deleted,
		Changes:   p.changes,
		Warnings:  p.warnings(),
		Release:   p.release(),
	}
}

func (p *planner) release() *TransferOptions {
	transfer := &TransferOptions{To: p.request.Manager, Subresource: p.request.Subresource}
	var last fieldpath.Path
	for _, change := range p.changes {
		if change.Action != ActionKept || len(change.Owners) == 0 {
			continue
		}
		// Changes come parents first, and a pattern covers what is below it.
		if last == nil || !cursor.HasPrefix(change.Path, last) {
			last = change.Path
			p.extendTransfer(transfer, change.New)
		}
	}
	if last == nil {
		return nil
	}
	return transfer
}

// extendTransfer makes a transfer take field from all who own a part of it.
func (p *planner) extendTransfer(transfer *TransferOptions, field *Field) {
	transfer.Patterns = append(transfer.Patterns, exactPattern(field.Path()))
	field.walk(func(part *Field) bool {
		for _, owner := range p.others(part) {
			if !slices.Contains(transfer.From, owner.Manager) {
				transfer.From = append(transfer.From, owner.Manager)
			}
		}
		return true
	})
}

func (p *planner) isApply() bool { return p.result.owner.Operation == OperationApply }

func (p *planner) isWriter(entry *Entry) bool { return entry.SameOwner(p.result.owner) }
