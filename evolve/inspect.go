package evolve

import (
	"fmt"
	"slices"

	"github.com/fieldmerge/fieldmerge/internal/kube/cursor"
	"github.com/fieldmerge/fieldmerge/internal/kube/migrate"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
	"github.com/fieldmerge/fieldmerge/internal/words"
)

// inspector finds the harm to an object's values, which no change to its
// managedFields can mend. Validating with package typed would not tell a new
// fault from an old one, nor whose it is.
type inspector struct {
	*migration
	migrate.Route
	version string
	path    migrate.Path
}

func (m *migration) inspect(r migrate.Route, apiVersion string) {
	in := inspector{migration: m, Route: r, version: apiVersion}
	in.visit(m.value, r.Types)
}

func (in *inspector) visit(v any, p migrate.Types) {
	switch {
	case !p.From.Known():
	case !p.To.Known() && in.Prunes:
		in.misfit(effect{undeclared: true, pruned: true}, "the field is not declared, so the server drops its value")
	case !p.To.Known():
		in.misfit(effect{undeclared: true}, "the field is not declared, so every apply fails")
	case !p.From.Fits(v) && p.To.Fits(v): // written since the change
	case !p.To.Fits(v):
		in.misfit(effect{}, fmt.Sprintf("the value is %s where the schema wants %s, so every apply fails", object.ShapeOf(v), p.To.Shapes()))
	default:
		in.children(v, p)
	}
}

func (in *inspector) children(v any, p migrate.Types) {
	if len(in.path) > 0 {
		was, _ := p.From.Atomic(v)
		is, _ := p.To.Atomic(v)
		in.path[len(in.path)-1].Atomic = was || is
	}
	switch v := v.(type) {
	case map[string]any:
		for name, field := range v {
			in.path.Push(migrate.FieldStep(name))
			in.visit(field, p.Field(name))
			in.path.Pop()
		}
	case []any:
		in.items(v, p)
	}
}

func (in *inspector) items(items []any, list migrate.Types) {
	steps := make([]migrate.Step, len(items))
	itemTypes, rekeyed := list.Item(), list.Rekeyed()
	for i, item := range items {
		steps[i] = migrate.Step{From: list.From.ElementOf(item, i), To: list.To.ElementOf(item, i)}
		in.path.Push(steps[i])
		if rekeyed && list.To.Associative() && itemTypes.To.Fits(item) {
			in.keys(item, list, steps[i].To.Index == nil)
		}
		in.visit(item, itemTypes)
		in.path.Pop()
	}
	if rekeyed && list.To.Associative() {
		in.duplicates(steps, list)
	}
}

func (in *inspector) keys(item any, list migrate.Types, identified bool) {
	if !identified {
		in.misfit(effect{}, fmt.Sprintf("the item has no identity in a list that is %s, so every apply fails", listText(list.To)))
		return
	}
	fields, _ := item.(map[string]any)
	lacking := slices.DeleteFunc(list.To.Keys(), func(key string) bool {
		return fields[key] != nil || !list.To.Item().Requires(key)
	})
	if len(lacking) > 0 {
		in.misfit(effect{}, fmt.Sprintf("the item lacks the required key %s, so every write that keeps it is refused", words.Quoted(lacking)))
	}
}

func (in *inspector) duplicates(steps []migrate.Step, list migrate.Types) {
	var byName cursor.ByElement[migrate.Step]
	for _, s := range steps {
		byName.Add(s.To, s)
	}
	// Once the server has pruned a key, the items that it told apart look as if
	// they had always been duplicates.
	mayBePruned := in.Prunes && len(list.LostKeys()) > 0
	for same := range byName.Groups() {
		wereApart := slices.ContainsFunc(same, func(s migrate.Step) bool { return !s.From.Equals(same[0].From) })
		if len(same) < 2 || !wereApart && !mayBePruned {
			continue
		}
		var managers []string
		for _, s := range same {
			in.path.Push(s)
			managers = append(managers, in.managers()...)
			in.path.Pop()
		}
		in.reportUnsafe(managers, effect{Finding: Finding{Rule: RuleDuplicateItems, Path: in.path.Old() + cursor.Text(same[0].To),
			Message: fmt.Sprintf("%d items collapse into this one key, and the next apply that names it replaces them all", len(same))}})
	}
}

func (in *inspector) misfit(e effect, message string) {
	if !in.Converted {
		e.Rule, e.Path, e.Message = RuleDoesNotFit, in.path.Old(), message
		in.reportUnsafe(in.managers(), e)
	}
}

func (in *inspector) managers() []string {
	var managers []string
	for _, entry := range in.entries {
		if in.path.HeldBy(entry.Fields) {
			managers = append(managers, entry.Manager)
		}
	}
	return managers
}

func (in *inspector) reportUnsafe(managers []string, e effect) {
	e.Severity, e.APIVersion = SeverityUnsafe, in.version
	in.reportTo(managers, e)
}

func (m *migration) reportTo(managers []string, e effect) {
	if managers == nil {
		managers = []string{""}
	}
	for _, e.Manager = range managers {
		m.report(e)
	}
}
