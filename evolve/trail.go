package evolve

import "github.com/fieldmerge/fieldmerge/fieldpath"

// trail is the way from an object's root to one value, under both schemas.
type trail []step

type step struct {
	from, to fieldpath.PathElement
	// whole means that one of the schemas has the value owned as a whole.
	whole bool
}

func fieldStep(name string) step {
	element := fieldpath.FieldNameElement(name)
	return step{from: element, to: element}
}

func (t *trail) push(s step) { *t = append(*t, s) }
func (t *trail) pop()        { *t = (*t)[:len(*t)-1] }

// recorded returns the path as the schema that is left writes it.
func (t trail) recorded() string { return t.text(func(s step) fieldpath.PathElement { return s.from }) }

// adopted returns the path as the schema that is adopted writes it.
func (t trail) adopted() string { return t.text(func(s step) fieldpath.PathElement { return s.to }) }

func (t trail) text(element func(step) fieldpath.PathElement) string {
	path := make(fieldpath.Path, len(t))
	for i, s := range t {
		path[i] = element(s)
	}
	return fieldpath.FormatPath(path)
}

// ownedBy reports whether a set holds the value, something in it, or an atomic
// value around it, in the terms of either schema.
func (t trail) ownedBy(set *fieldpath.Set) bool {
	if len(t) == 0 {
		return true
	}
	holds := func(element fieldpath.PathElement) bool {
		c := claimOf(set, element)
		return c.member && (len(t) == 1 || t[0].whole) || c.below != nil && t[1:].ownedBy(c.below)
	}
	return holds(t[0].from) || !t[0].to.Equals(t[0].from) && holds(t[0].to)
}

// claim is what a set holds of one value.
type claim struct {
	member bool
	// below is nil rather than empty.
	below *fieldpath.Set
}

func claimOf(set *fieldpath.Set, element fieldpath.PathElement) claim {
	if set == nil {
		return claim{}
	}
	c := claim{member: set.Members.Has(element)}
	if below, found := set.Children.Get(element); found {
		c.below = below
	}
	return c
}

func (c claim) empty() bool { return !c.member && c.below == nil }

func (c claim) hasField(name string) bool {
	return !claimOf(c.below, fieldpath.FieldNameElement(name)).empty()
}

func (c claim) equals(other claim) bool {
	if c.below == nil || other.below == nil {
		return c == other
	}
	return c.member == other.member && c.below.Equals(other.below)
}

func (c claim) union(other claim) claim {
	c.member = c.member || other.member
	if c.below == nil {
		c.below = other.below
	} else if other.below != nil {
		c.below = c.below.Union(other.below)
	}
	return c
}

// add makes c hold a child value as child does.
func (c *claim) add(element fieldpath.PathElement, child claim) {
	if child.empty() {
		return
	}
	child = child.union(claimOf(c.below, element))
	if c.below == nil {
		c.below = &fieldpath.Set{}
	}
	if child.member {
		c.below.Members.Insert(element)
	}
	if child.below != nil {
		*c.below.Children.Descend(element) = *child.below
	}
}

// elements returns each child that c holds or reaches into, once.
func (c claim) elements() []fieldpath.PathElement {
	var elements []fieldpath.PathElement
	c.below.Members.Iterate(func(element fieldpath.PathElement) { elements = append(elements, element) })
	c.below.Children.Iterate(func(element fieldpath.PathElement) {
		if !c.below.Members.Has(element) {
			elements = append(elements, element)
		}
	})
	return elements
}
