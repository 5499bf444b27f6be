package evolve

import (
	"fmt"
	"maps"
	"slices"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/managedfields"
	"github.com/fieldmerge/fieldmerge/schema"
)

// share is what one entry held of a value that becomes atomic.
type share struct {
	entry managedfields.Entry
	claim claim
	path  string
}

func (w *rewriter) collapse(s spot) claim {
	if s.own.below != nil && !serverCollapses(s) {
		w.note(effect{mended: true}, SeverityUnsafe, RuleOrphanedPath, "the value is atomic, so the paths inside it match nothing")
	}
	path := w.trail.adopted()
	w.shares[path] = append(w.shares[path], share{entry: w.entry, claim: s.own, path: w.trail.recorded()})
	return claim{member: true}
}

// serverCollapses reports whether the next write turns the paths inside an
// atomic value into the whole by itself. It passes over maps of untyped values,
// and over lists whose type allows other shapes too.
func serverCollapses(s spot) bool {
	if _, isList := s.value.([]any); isList || s.to.Map == nil {
		return s.to.shapes() == listShape
	}
	entry := s.to.Entry()
	untyped := entry.Name == "__untyped_deduced_" || entry.Name == "" && entry.Scalar != nil && *entry.Scalar == schema.Untyped
	return !untyped || s.to.Fields != nil
}

// reportShares names the owners that come to share an atomic value. Which of
// them should give way is for people to say, so the repair does not.
func (m *migration) reportShares() {
	for _, shares := range m.shares {
		severity, consequence := SeverityWarning, "none of them can change it without a conflict"
		if slices.ContainsFunc(shares, func(s share) bool { return !s.claim.equals(shares[0].claim) }) {
			severity = SeverityUnsafe
			consequence = "a manifest with one part conflicts, and forcing it deletes the rest; transfer the parts to one manager"
		}
		for _, own := range shares {
			var others []string
			for _, other := range shares {
				if !other.entry.SameOwner(own.entry) {
					others = append(others, other.entry.Manager)
				}
			}
			if others != nil {
				m.report(effect{Finding: Finding{Severity: severity, Rule: RuleAtomicShared,
					APIVersion: own.entry.APIVersion, Path: own.path, Manager: own.entry.Manager,
					Message: fmt.Sprintf("the value is atomic and shared with %s: %s", quoteAll(others), consequence)}})
			}
		}
	}
}

// expand gives the owner of a formerly atomic value the paths that it would
// have got by writing that value under the adopted schema.
func (w *rewriter) expand(s spot) claim {
	if s.absent && w.converted {
		return w.unseen(s)
	}
	expanded := w.contents(s.value, s.to, s.all)
	if expanded.below == nil {
		return s.own
	}
	w.note(effect{mended: true}, SeverityUnsafe, RuleInsideUnowned, "the manager owns only the container, so it guards and prunes nothing inside")
	expanded.member = !s.declared || !w.applied()
	return expanded
}

// contents claims what is inside v, but for what others have taken since the
// change.
func (w *rewriter) contents(v any, p place, taken claim) claim {
	var inside claim
	if atomic, known := p.Atomic(v); atomic || !known {
		return inside
	}
	switch v := v.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(v)) {
			element := fieldpath.FieldNameElement(name)
			if field := p.field(name); field.Known() {
				inside.add(element, w.content(v[name], field, claimOf(taken.below, element), p.Declares(name)))
			}
		}
	case []any:
		for _, item := range v {
			if element, identified := p.Identify(item); identified {
				inside.add(element, withKeys(w.content(item, p.item(), claimOf(taken.below, element), false), item, p.Keys()))
			}
		}
	}
	return inside
}

func (w *rewriter) content(v any, p place, taken claim, declared bool) claim {
	// An applier does not own the declared containers that it merely passes through.
	passedThrough := declared && w.applied()
	atomic, _ := p.Atomic(v)
	fields, _ := v.(map[string]any)
	_, isList := v.([]any)
	if atomic || !isList && len(fields) == 0 {
		return claim{member: !taken.member}
	}
	inside := w.contents(v, p, taken)
	inside.member = !passedThrough && (inside.below != nil || taken.empty())
	return inside
}

// withKeys adds the key fields, which all the owners of an item share.
func withKeys(c claim, item any, keys []string) claim {
	for _, key := range keys {
		if c.below != nil && setsAny(item, []string{key}) {
			c.add(fieldpath.FieldNameElement(key), claim{member: true})
		}
	}
	return c
}
