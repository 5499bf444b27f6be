package evolve

import (
	"fmt"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/managedfields"
)

// rewriter puts one entry's paths into the terms of the adopted schema. Paths
// that are in those terms already stay, so it can be run at any time.
type rewriter struct {
	*migration
	route
	entry managedfields.Entry
	trail trail
}

// spot is one value, with what is claimed of it.
type spot struct {
	pair
	// value is nil if absent is set.
	value  any
	absent bool
	// own is the entry's claim, and all is that of all entries together.
	own, all claim
	// declared means that the value is a declared field of a struct.
	declared bool
}

func (m *migration) rewrite(entry managedfields.Entry, r route) *fieldpath.Set {
	w := rewriter{migration: m, route: r, entry: entry}
	root := spot{pair: r.roots(), value: m.value, own: claim{below: entry.Fields}, all: claim{below: m.owned}}
	if rewritten := w.fields(root); rewritten.below != nil {
		return rewritten.below
	}
	return &fieldpath.Set{}
}

func (w *rewriter) applied() bool { return w.entry.Operation == managedfields.OperationApply }

func (w *rewriter) note(e effect, severity Severity, rule Rule, format string, args ...any) {
	e.Finding = Finding{Severity: severity, Rule: rule, APIVersion: w.entry.APIVersion,
		Path: w.trail.recorded(), Manager: w.entry.Manager, Message: fmt.Sprintf(format, args...)}
	w.report(e)
}

// unseen refuses to guess what a conversion makes of a path.
func (w *rewriter) unseen(s spot) claim {
	advice := "give the object at " + w.entry.APIVersion
	if w.moved {
		advice = "have the manager write at " + w.to.APIVersion()
	}
	w.note(effect{}, SeverityUnsafe, RuleAmbiguousOwnership, "the versions are converted by code, which may put this value elsewhere; %s", advice)
	return s.own
}

func (w *rewriter) visit(s spot) claim {
	if w.converted && w.moved && (s.absent || !s.to.Known() || !s.to.fits(s.value)) {
		return w.unseen(s)
	}
	if !s.from.Known() {
		return s.own
	}
	if !s.to.Known() {
		w.note(effect{mended: true, undeclared: true}, SeverityUnsafe, RuleOrphanedPath, "the field is not declared, so the path names nothing")
		if w.applied() {
			w.note(effect{}, SeverityWarning, RuleManifestMustChange, "the manifest must drop this field")
		}
		return claim{}
	}
	shapes := s.from.shapes() & s.to.shapes()
	if s.value != nil {
		shapes &= shapeOf(s.value)
	}
	switch {
	case shapes&mapShape != 0:
		return w.container(s, s.from.atomicMap(), s.to.atomicMap(), w.fields)
	case shapes&listShape != 0:
		return w.container(s, !s.from.Associative(), !s.to.Associative(), w.items)
	}
	return s.own
}

func (w *rewriter) container(s spot, wasAtomic, isAtomic bool, children func(spot) claim) claim {
	switch {
	case isAtomic && !wasAtomic:
		return w.collapse(s)
	case wasAtomic && !isAtomic && s.own.below == nil:
		return w.expand(s)
	case wasAtomic || s.own.below == nil:
		return s.own
	}
	return children(s)
}

func (w *rewriter) fields(s spot) claim {
	fields, _ := s.value.(map[string]any)
	rewritten := claim{member: s.own.member}
	for _, element := range s.own.elements() {
		child := claimOf(s.own.below, element)
		if element.FieldName != nil {
			name := *element.FieldName
			v, present := fields[name]
			w.trail.push(fieldStep(name))
			child = w.visit(spot{pair: s.field(name), value: v, absent: !present,
				own: child, all: claimOf(s.all.below, element), declared: s.to.Declares(name)})
			w.trail.pop()
		}
		rewritten.add(element, child)
	}
	return rewritten
}
