package managedfields

import (
	"errors"
	"maps"
	"sync"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
	"github.com/fieldmerge/fieldmerge/internal/kube/record"
)

// Plan says what a write does to each field, and why.
type Plan struct {
	Outcome Outcome
	// Object is what the server stores. It is nil if there is a Conflict.
	Object map[string]any
	// Unchanged is that of the [Result].
	Unchanged bool
	// Conflict is the server's refusal, if any. Changes then holds only the
	// conflicts, since nothing else happens.
	Conflict *ConflictError
	// Refusals, Assigned and Deleted are those of the [Result]. With a refusal
	// nothing is stored, and Object and Changes say what was tried. Beside a
	// Conflict, Refusals are those that the apply would meet if it were forced.
	Refusals []Refusal
	Assigned []fieldpath.Path
	Deleted  bool
	// Changes has conflicts and what is forced first, then the rest in the order
	// of the object. A field that keeps its value and its owners is left out. A
	// list item that comes or goes has a change, and so have its fields unless it
	// is small. Defaults that merely come with a new object, item or struct have none.
	Changes  []Change
	Warnings []Warning
	// Cure, if set, makes the server accept an apply that it refuses, or makes the fields
	// go that stay although the manifest lacks them. NoCure says why there is none for
	// some of that. A conflict gets one only if its owner was left behind: it is this
	// manager's own update, or an earlier tool or name that wrote the same manifest.
	Cure   *Cure
	NoCure string
	// Release, if set, is the transfer of a Cure that removes fields which others keep.
	Release *TransferOptions

	identity record.Identity
}

// Outcome is what a write does to an object, in a word.
type Outcome string

// The outcomes.
const (
	OutcomeCreated   Outcome = "created"
	OutcomeChanged   Outcome = "changed"
	OutcomeUnchanged Outcome = "unchanged"
	OutcomeDeleted   Outcome = "deleted"
	OutcomeConflict  Outcome = "conflict"
	OutcomeRefused   Outcome = "refused"
)

func (r *Result) outcome() Outcome {
	switch {
	case r.Refusals != nil:
		return OutcomeRefused
	case r.Deleted:
		return OutcomeDeleted
	case r.Live == nil:
		return OutcomeCreated
	case r.Unchanged:
		return OutcomeUnchanged
	}
	return OutcomeChanged
}

func (r *Result) identity() record.Identity {
	return record.Identity{
		APIVersion: r.kind.APIVersion(), Kind: r.kind.Kind,
		Namespace: object.String(r.Object, "metadata", "namespace"), Name: object.String(r.Object, "metadata", "name"),
	}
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
	ReasonAlias         Reason = "alias"          // the server copies it from [Change.Alias]
	ReasonServer        Reason = "server"         // a rule of the server sets or clears it, and no default
	ReasonDuplicate     Reason = "duplicate"      // the live list has its key twice, and the apply keeps one item
	ReasonReplaced      Reason = "replaced"       // the atomic value around it is replaced whole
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
	// Parent is set for [ReasonParentRemoved], and Alias for [ReasonAlias].
	Parent, Alias fieldpath.Path
}

// PlanApply is [Server.Apply] with an explanation. A conflict is part of the
// plan, not an error.
func (s Server) PlanApply(request Request) (*Plan, error) {
	plan, addCure, err := s.draftPlan(request)
	if addCure != nil {
		addCure()
	}
	return plan, err
}

func init() {
	record.DraftPlan = func(s, request any) (any, func(), error) { return s.(Server).draftPlan(request.(Request)) }
}

func (s Server) draftPlan(request Request) (plan *Plan, addCure func(), err error) {
	forced := request
	w, err := s.predict(request, OperationApply)
	var conflict *ConflictError
	if errors.As(err, &conflict) {
		// The forced apply tells the wanted values, and what to warn of.
		forced.Force = true
		w, err = s.predict(forced, OperationApply)
	}
	if err != nil {
		return nil, nil, err
	}
	p := s.newPlanner(forced, w.result)
	p.write = w
	if plan = p.planApply(conflict); p.needsCure(plan) {
		addCure = func() { p.addCure(plan, request) }
	}
	return plan, addCure, nil
}

// planApply takes the conflict of the request as it was sent, if the planner has it forced.
func (p *planner) planApply(conflict *ConflictError) (plan *Plan) {
	if conflict == nil {
		plan = p.plan()
		plan.Warnings = append(plan.Warnings, p.migrationWarnings()...)
	} else {
		p.contest(conflict.Conflicts, ActionConflict, "")
		plan = &Plan{Outcome: OutcomeConflict, identity: p.result.identity(), Conflict: conflict, Refusals: p.result.Refusals, Changes: p.changes, Warnings: p.warnings()}
	}
	return plan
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
	// write is set by PlanApply, for the warnings.
	write *write

	// before is the empty object in a create, and is after itself if nothing changes.
	before, after, wanted *Ownership

	changes []Change
	// contested holds the fields of the conflicts, which have their changes already.
	contested map[*Field]bool

	// The rest is worked out only when a reason or a cure needs it.
	find fieldFinder
	// merged is the object after the merge, and defaulted that with its defaults.
	merged, defaulted func() *Ownership
	altered           func() [][]states
	// defaults holds the defaults that the manifest lacks, by the root of their tree.
	defaults map[*Field]map[*Field]bool
	// verdicts holds the answers of isLeftBehind, by owner.
	verdicts map[string]bool
}

func (s Server) newPlanner(request Request, result *Result) *planner {
	s = s.withDefaults()
	sent := request.Object
	if result.Forced != nil { // Only then does a change point into the request.
		sent = object.Clone(sent)
	}
	if request.Subresource == subresourceScale {
		sent = map[string]any{}
		if replicas, found := object.Get(request.Object, "spec", "replicas"); found {
			object.Set(sent, replicas, result.kind.ReplicasPath...)
		}
	}
	p := &planner{
		server: s, request: request, result: result, contested: map[*Field]bool{},
		find: fieldFinder{}, defaults: map[*Field]map[*Field]bool{}, verdicts: map[string]bool{},
		merged:    sync.OnceValue(func() *Ownership { return newOwnership(result.merged, nil, result.kind) }),
		defaulted: sync.OnceValue(func() *Ownership { return newOwnership(result.kind.Default(result.merged), nil, result.kind) }),
		after:     newOwnership(result.Object, result.After, result.kind),
		wanted:    newOwnership(sent, nil, result.kind),
	}
	if p.before = p.after; !result.Unchanged {
		live := map[string]any{}
		maps.Copy(live, result.Live)
		p.before = newOwnership(live, result.Before, result.kind)
	}
	p.altered = sync.OnceValue(func() [][]states { return appendAltered(nil, p.roots()) })
	return p
}

func (p *planner) roots() states { return states{p.before.Root, p.after.Root, p.wanted.Root} }

// explain works out the changes.
func (p *planner) explain() {
	reason := ReasonClientSide
	if p.request.Force {
		reason = ReasonForce
	}
	p.contest(p.result.Forced, ActionTaken, reason)
	p.walk(p.roots(), nil)
}

func (p *planner) plan() *Plan {
	p.explain()
	return &Plan{
		Outcome:   p.result.outcome(),
		identity:  p.result.identity(),
		Object:    p.result.Object,
		Unchanged: p.result.Unchanged,
		Refusals:  p.result.Refusals,
		Assigned:  p.result.Assigned,
		Deleted:   p.result.Deleted,
		Changes:   p.changes,
		Warnings:  p.warnings(),
	}
}

func (p *planner) isApply() bool { return p.result.owner.Operation == OperationApply }

func (p *planner) isWriter(entry *Entry) bool { return entry.SameOwner(p.result.owner) }

// sent returns the request's field in the place of f, which is of any tree, or nil.
func (p *planner) sent(f *Field) *Field { return p.find.in(p.wanted.Root, f.Path()) }

// lacks reports whether the request has no value in the place of f.
func (p *planner) lacks(f *Field) bool {
	sent := p.sent(f)
	return sent == nil || sent.Value == nil
}

// isDefault reports whether a field of the live or the stored object is a default
// that the request lacks.
func (p *planner) isDefault(f *Field) bool {
	tree, root := p.after, f
	for root.Parent != nil {
		root = root.Parent
	}
	if root == p.before.Root {
		tree = p.before
	}
	if p.defaults[root] == nil {
		p.defaults[root] = tree.defaults(func(f *Field) bool { return !p.lacks(f) })
	}
	return p.defaults[root][f]
}
