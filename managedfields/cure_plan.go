package managedfields

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/kube/cursor"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
	"github.com/fieldmerge/fieldmerge/internal/words"
)

// maxTrials bounds the applies that one search for a cure predicts.
const maxTrials = 64

// cureSearch looks for the cure of one apply. It first lifts what stops the apply,
// and then adds the fields that stay although the manifest lacks them. Each attempt
// is predicted, and what still stands in the way extends it.
type cureSearch struct {
	// base has the apply as it is, forced if it conflicts.
	base *planner
	// request is the apply as it was sent.
	request Request
	trials  int

	best     *trial
	failures []string
}

// trial is an apply after a remedy.
type trial struct {
	*planner
	remedy remedy
	cure   *Cure
}

func (p *planner) needsCure(plan *Plan) bool {
	if p.request.Live == nil || p.request.Subresource == subresourceScale {
		return false
	}
	return plan.Conflict != nil || plan.Refusals != nil || len(p.unwanted())+len(p.waitingFinalizers()) > 0
}

// addCure sets the cure of a plan, and the reason for what has none. request is as it was sent.
func (p *planner) addCure(plan *Plan, request Request) {
	search := cureSearch{base: p, request: request, best: &trial{planner: p}}
	err := search.unblock(plan.Conflict)
	if err == nil {
		search.remove(search.best.highestDropped(search.best.unwanted()))
		for _, finalizer := range search.best.waitingFinalizers() {
			search.failures = append(search.failures, fieldpath.FormatPath(finalizer.Path())+" stays: it is for its controller to remove")
		}
		plan.Cure = search.shortened()
		plan.NoCure = strings.Join(search.failures, "; ")
	} else if !errors.Is(err, errContested) {
		plan.NoCure = err.Error()
	}
	if plan.Cure == nil {
		return
	}
	if slices.ContainsFunc(plan.Changes, func(c Change) bool { return c.Action == ActionKept && touches(plan.Cure.Effects, c.Path) }) {
		plan.Release = plan.Cure.Transfer
	}
	for i, w := range plan.Warnings {
		if w.Rule.isCurable() && touches(plan.Cure.Effects, w.Path) {
			plan.Warnings[i].Transfer = plan.Cure.Transfer
		}
	}
}

// errContested is for a conflict with a manager in its own right. That is for people to settle.
var errContested = errors.New("another manager wants another value")

func (s *cureSearch) unblock(conflict *ConflictError) (err error) {
	var r remedy
	if conflict != nil {
		for _, c := range conflict.Conflicts {
			if !s.base.isLeftBehind(c.Owner) {
				return errContested
			}
			r.takeOver(c)
		}
	} else if refusals := s.base.result.Refusals; refusals == nil {
		return nil
	} else if !r.lift(s.base) {
		return fmt.Errorf("no change of ownership makes the server accept %s", fieldpath.FormatPath(refusals[0].Path))
	}
	s.best, err = s.prove(r)
	return err
}

// remove adds to the best cure so far as many of the fields as can be made to go.
func (s *cureSearch) remove(fields []*Field) {
	if len(fields) == 0 {
		return
	}
	r := s.best.remedy.clone()
	for _, field := range fields {
		r.take(s.base, field.Path())
	}
	t, err := s.prove(r)
	for _, field := range fields {
		if err == nil && !touches(t.cure.Effects, field.Path()) {
			err = errors.New("the server would give it the same value again")
		}
	}
	switch {
	case err == nil:
		s.best = t
	case len(fields) == 1 || s.trials >= maxTrials:
		s.failures = append(s.failures, fmt.Sprintf("%s stays: %v", words.Some(each(each(fields, (*Field).Path), fieldpath.FormatPath), 1), err))
	default:
		s.remove(fields[:len(fields)/2])
		s.remove(fields[len(fields)/2:])
	}
}

// prove extends a remedy until the apply is accepted, and checks what it then does.
func (s *cureSearch) prove(r remedy) (*trial, error) {
	for {
		t, err := s.try(r, r.cure(s.base))
		if err != nil {
			return nil, err
		}
		if r = r.clone(); r.lift(t.planner) || r.takeAliases(t.planner) {
			continue
		}
		return t, cmp.Or(checkAccepted(t.result), s.check(t))
	}
}

func (s *cureSearch) try(r remedy, cure *Cure) (*trial, error) {
	if s.trials++; s.trials > maxTrials {
		return nil, fmt.Errorf("none was found in %d attempts", maxTrials)
	}
	server, request := s.base.server, s.request
	live, err := server.carryOut(request.Live, cure)
	if err != nil {
		return nil, err
	}
	request.Live = live
	if cure.Omit != nil {
		omitted := fieldpath.NewSet(cure.Omit...)
		request.Object, _ = s.base.wanted.Root.without(func(f *Field) bool { return omitted.Has(f.Path()) }).(map[string]any)
	}
	result, err := server.Apply(request)
	if err != nil {
		return nil, fmt.Errorf("the apply would then fail: %w", err)
	}
	t := &trial{planner: server.newPlanner(request, result), remedy: r, cure: cure}
	t.explain()
	cure.Effects, cure.Deletes = differencesOf(s.base.after, t.after), result.Deleted && !s.base.result.Deleted
	cure.Assigned = slices.DeleteFunc(slices.Clone(result.Assigned), func(path fieldpath.Path) bool { return covers(s.base.result.Assigned, path) })
	return t, nil
}

// check requires that what was taken goes, and that nothing else does.
func (s *cureSearch) check(t *trial) error {
	for _, path := range t.remedy.taken {
		if left := t.find.in(t.merged().Root, path); left != nil && t.lacks(left) && !object.IsEmpty(left.Value) {
			return fmt.Errorf("%s would stay all the same", fieldpath.FormatPath(path))
		}
	}
	meant := cursor.Owned{Inside: fieldpath.NewSet(slices.Concat(t.remedy.taken, t.remedy.forgotten)...)}
	return checkEffects(t.cure.Effects, func(f *Field) bool {
		// What the merge keeps and the server then changes follows from the manifest.
		merged := t.find.in(t.merged().Root, f.Path())
		return meant.Covers(f.Path()) || merged != nil && merged.Value != nil || s.base.isDefault(f)
	})
}

// shortened returns the best cure. A manager takes all of its own updates where
// that comes to the same, since it ends the trouble for good.
func (s *cureSearch) shortened() *Cure {
	cure := s.best.cure
	if cure == nil || cure.Transfer == nil || cure.Transfer.Unowned || !slices.Equal(cure.Transfer.From, []string{s.request.Manager}) {
		return cure
	}
	whole, transfer := *cure, *cure.Transfer
	whole.Transfer, transfer.Patterns = &transfer, nil
	if t, err := s.try(s.best.remedy, &whole); err == nil && t.result.Refusals == nil && differencesOf(s.best.after, t.after) == nil {
		return &whole
	}
	return cure
}
