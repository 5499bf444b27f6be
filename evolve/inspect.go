package evolve

import (
	"fmt"
	"slices"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/locate"
)

// inspector finds the harm to an object's values, which no change to its
// managedFields can mend. Validating with package typed would not tell a new
// fault from an old one, nor whose it is.
type inspector struct {
	*migration
	route
	version string
	trail   trail
}

func (m *migration) inspect(r route, apiVersion string) {
	in := inspector{migration: m, route: r, version: apiVersion}
	in.visit(m.value, r.roots())
}

func (in *inspector) visit(v any, p pair) {
	switch {
	case !p.from.Known():
	case !p.to.Known() && prunes(in.to):
		in.misfit(effect{undeclared: true, pruned: true}, "the field is not declared, so the server drops its value")
	case !p.to.Known():
		in.misfit(effect{undeclared: true}, "the field is not declared, so every apply fails")
	case !p.from.fits(v) && p.to.fits(v): // written since the change
	case !p.to.fits(v):
		in.misfit(effect{}, fmt.Sprintf("the value is %s where the schema wants %s, so every apply fails", shapeOf(v), p.to.shapes()))
	default:
		in.children(v, p)
	}
}

func (in *inspector) children(v any, p pair) {
	if len(in.trail) > 0 {
		was, _ := p.from.Atomic(v)
		is, _ := p.to.Atomic(v)
		in.trail[len(in.trail)-1].whole = was || is
	}
	switch v := v.(type) {
	case map[string]any:
		for name, field := range v {
			in.trail.push(fieldStep(name))
			in.visit(field, p.field(name))
			in.trail.pop()
		}
	case []any:
		in.items(v, p)
	}
}

func (in *inspector) items(items []any, list pair) {
	steps := make([]step, len(items))
	itemPair, rekeyed := list.item(), list.rekeyed()
	for i, item := range items {
		var identified bool
		steps[i].from, _ = identify(list.from, item, i)
		steps[i].to, identified = identify(list.to, item, i)
		in.trail.push(steps[i])
		if rekeyed && list.to.Associative() && itemPair.to.fits(item) {
			in.keys(item, list, identified)
		}
		in.visit(item, itemPair)
		in.trail.pop()
	}
	if rekeyed && list.to.Associative() {
		in.duplicates(steps, list)
	}
}

// identify names an item by its index if the list gives it no identity.
func identify(list place, item any, index int) (fieldpath.PathElement, bool) {
	if element, ok := list.Identify(item); ok {
		return element, true
	}
	return fieldpath.IndexElement(index), false
}

func (in *inspector) keys(item any, list pair, identified bool) {
	if !identified {
		in.misfit(effect{}, fmt.Sprintf("the item has no identity in a list that is %s, so every apply fails", listText(list.to)))
		return
	}
	fields, _ := item.(map[string]any)
	lacking := slices.DeleteFunc(slices.Clone(list.to.Keys()), func(key string) bool {
		return fields[key] != nil || !list.to.item().requires(key)
	})
	if len(lacking) > 0 {
		in.misfit(effect{}, fmt.Sprintf("the item lacks the required key %s, so every write that keeps it is refused", quoteAll(lacking)))
	}
}

func (in *inspector) duplicates(steps []step, list pair) {
	byID := map[string][]step{}
	for _, s := range steps {
		id := locate.ID(s.to)
		byID[id] = append(byID[id], s)
	}
	// Once the server has pruned a key, the items that it told apart look as if
	// they had always been duplicates.
	mayBePruned := prunes(in.to) && len(list.lostKeys()) > 0
	for _, same := range byID {
		wereApart := slices.ContainsFunc(same, func(s step) bool { return !s.from.Equals(same[0].from) })
		if len(same) < 2 || !wereApart && !mayBePruned {
			continue
		}
		var managers []string
		for _, s := range same {
			in.trail.push(s)
			managers = append(managers, in.managers()...)
			in.trail.pop()
		}
		in.reportTo(managers, effect{Finding: Finding{Rule: RuleDuplicateItems, Path: in.trail.recorded() + elementText(same[0].to),
			Message: fmt.Sprintf("%d items collapse into this one key, and the next apply that names it replaces them all", len(same))}})
	}
}

func (in *inspector) misfit(e effect, message string) {
	if !in.converted {
		e.Rule, e.Path, e.Message = RuleDoesNotFit, in.trail.recorded(), message
		in.reportTo(in.managers(), e)
	}
}

func (in *inspector) managers() []string {
	var managers []string
	for _, entry := range in.entries {
		if in.trail.ownedBy(entry.Fields) {
			managers = append(managers, entry.Manager)
		}
	}
	return managers
}

func (in *inspector) reportTo(managers []string, e effect) {
	if managers == nil {
		managers = []string{""}
	}
	e.Severity, e.APIVersion = SeverityUnsafe, in.version
	for _, e.Manager = range managers {
		in.report(e)
	}
}
