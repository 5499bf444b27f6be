package migrate

import (
	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/kube/cursor"
)

// Path leads from an object's root to one value, under both schemas.
type Path []Step

// Step is a field or an item, as each schema names it.
type Step struct {
	From, To fieldpath.PathElement
	// Atomic says that one of the schemas has the value owned as a whole.
	Atomic bool
}

// FieldStep returns the step to the named field.
func FieldStep(name string) Step {
	element := fieldpath.FieldNameElement(name)
	return Step{From: element, To: element}
}

// Push goes down one step.
func (p *Path) Push(s Step) { *p = append(*p, s) }

// Pop goes back up.
func (p *Path) Pop() { *p = (*p)[:len(*p)-1] }

// Old returns the path as the schema that is left writes it.
func (p Path) Old() string { return p.text(func(s Step) fieldpath.PathElement { return s.From }) }

// New returns the path as the schema that is adopted writes it.
func (p Path) New() string { return p.text(func(s Step) fieldpath.PathElement { return s.To }) }

func (p Path) text(element func(Step) fieldpath.PathElement) string {
	path := make(fieldpath.Path, len(p))
	for i, s := range p {
		path[i] = element(s)
	}
	return fieldpath.FormatPath(path)
}

// HeldBy reports whether a set holds the value, something in it, or an atomic
// value around it, in the terms of either schema.
func (p Path) HeldBy(set *fieldpath.Set) bool {
	if len(p) == 0 {
		return true
	}
	holds := func(element fieldpath.PathElement) bool {
		owned := cursor.Owned{Inside: set}.At(element)
		return owned.Itself && (len(p) == 1 || p[0].Atomic) || owned.Inside != nil && p[1:].HeldBy(owned.Inside)
	}
	return holds(p[0].From) || !p[0].To.Equals(p[0].From) && holds(p[0].To)
}
