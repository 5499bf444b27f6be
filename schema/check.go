package schema

import (
	"fmt"
	"strconv"
	"strings"
)

// A Problem is one mistake in a schema.
type Problem struct {
	// Type is the named type whose definition holds the mistake.
	Type string
	// Path leads from that type to the mistake, and is empty at the type
	// itself. It has .name for a field, .* for the undeclared entries of a
	// map and [*] for the items of a list.
	Path string
	// Message says what is wrong. Its wording may change.
	Message string
}

// Error returns the place and the message on one line.
func (p Problem) Error() string {
	if p.Path == "" {
		return fmt.Sprintf("type %q: %s", p.Type, p.Message)
	}
	return fmt.Sprintf("type %q, at %s: %s", p.Type, p.Path, p.Message)
}

// Problems is the error that [Check] returns: every mistake, in the order of
// the schema.
type Problems []Problem

// Error returns one line for each problem.
func (ps Problems) Error() string {
	if len(ps) == 1 {
		return ps[0].Error()
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%d problems in the schema:", len(ps))
	for _, p := range ps {
		text.WriteString("\n  " + p.Error())
	}
	return text.String()
}

// Check finds the mistakes that parsing accepts and that would otherwise show
// only when some value reaches them, or never:
//
//   - type names that are dangling, missing or repeated, and repeated fields;
//   - types with no shape, and unknown scalars or element relationships;
//   - keys that are not fields, are listed twice or are not scalars;
//   - associative lists whose items have no identity;
//   - defaults of the wrong type.
//
// It returns nil or [Problems]. After 1 MiB of them, the last says that there are more.
func Check(s *Schema) error {
	c := checker{schema: s, maps: map[*Map]bool{}, lists: map[*List]bool{}}
	defined := map[string]bool{}
	for i, def := range s.Types {
		c.typeName = def.Name
		switch {
		case def.Name == "":
			c.report("definition %d has no name", i+1)
		case defined[def.Name]:
			c.report("the type is defined twice")
		}
		defined[def.Name] = true
		c.atom(def.Atom)
	}
	if len(c.problems) == 0 {
		return nil
	}
	return c.problems
}

type checker struct {
	schema   *Schema
	typeName string
	path     []string

	problems     Problems
	problemBytes int
	isFull       bool
	// A schema built in Go can share inline types, or tie them in a cycle.
	maps  map[*Map]bool
	lists map[*List]bool
}

// Each problem holds its whole path, so that a small schema can have gigabytes of them.
const problemBudget = 1 << 20

func (c *checker) report(format string, args ...any) {
	switch {
	case c.isFull:
	case c.problemBytes > problemBudget:
		c.problems, c.isFull = append(c.problems, Problem{Type: c.typeName, Message: "there are more problems, which are not listed"}), true
	default:
		problem := Problem{Type: c.typeName, Path: strings.Join(c.path, ""), Message: fmt.Sprintf(format, args...)}
		c.problems, c.problemBytes = append(c.problems, problem), c.problemBytes+len(problem.Error())
	}
}

func (c *checker) below(step string, check func()) {
	c.path = append(c.path, step)
	check()
	c.path = c.path[:len(c.path)-1]
}

func (c *checker) reference(ref TypeRef) {
	target := ref.Inlined
	if ref.NamedType == nil {
		c.atom(target)
	} else {
		if target != (Atom{}) {
			c.report("both namedType %q and an inline type are given; the inline type is ignored", *ref.NamedType)
		}
		def, found := c.schema.FindNamedType(*ref.NamedType)
		if !found {
			c.report("no type is named %q", *ref.NamedType)
			return
		}
		target = def.Atom
	}
	if ref.ElementRelationship != nil {
		c.override(target, *ref.ElementRelationship)
	}
}

func (c *checker) override(target Atom, relationship ElementRelationship) {
	switch {
	case target.Map != nil:
		c.mapRelationship(relationship)
	case target.List != nil:
		c.listRelationship(relationship)
		if relationship == Associative && target.List.ElementRelationship != Associative {
			c.setItems(target.List)
		}
	default:
		c.report("elementRelationship %q is set on a type that is neither a map nor a list", relationship)
	}
}

func (c *checker) atom(a Atom) {
	if a == (Atom{}) {
		c.report("no type is given: want namedType, scalar, list or map")
	}
	if a.Scalar != nil && !knownScalar(*a.Scalar) {
		c.report("unknown scalar %q: want numeric, string, boolean or untyped", *a.Scalar)
	}
	if a.List != nil && !c.lists[a.List] {
		c.lists[a.List] = true
		c.list(a.List)
	}
	if a.Map != nil && !c.maps[a.Map] {
		c.maps[a.Map] = true
		c.fields(a.Map)
	}
}

func knownScalar(s Scalar) bool {
	return s == Numeric || s == String || s == Boolean || s == Untyped
}

func (c *checker) mapRelationship(r ElementRelationship) {
	if r != "" && r != Separable && r != Atomic {
		c.report("unknown elementRelationship %q for a map: want separable or atomic", r)
	}
}

func (c *checker) listRelationship(r ElementRelationship) {
	switch r {
	case Associative, Atomic:
	case "":
		c.report("the list has no elementRelationship: want associative or atomic")
	default:
		c.report("unknown elementRelationship %q for a list: want associative or atomic", r)
	}
}

func (c *checker) fields(m *Map) {
	c.mapRelationship(m.ElementRelationship)
	declared := make(map[string]bool, len(m.Fields))
	for _, field := range m.Fields {
		c.below(fieldStep(field.Name), func() {
			if declared[field.Name] {
				c.report("the field is declared twice")
			}
			declared[field.Name] = true
			c.reference(field.Type)
			if misfit := c.misfit(field.Default, field.Type, 0); misfit != "" {
				c.report("the default has the wrong type: %s", misfit)
			}
		})
	}
	if m.ElementType != (TypeRef{}) {
		c.below(".*", func() { c.reference(m.ElementType) })
	}
}

func (c *checker) list(l *List) {
	c.listRelationship(l.ElementRelationship)
	if l.ElementRelationship == Associative {
		c.setItems(l)
	}
	c.keys(l)
	c.below("[*]", func() { c.reference(l.ElementType) })
}

// setItems checks that an associative list without keys can hold an item.
func (c *checker) setItems(l *List) {
	if item, known := c.shapes(l.ElementType); known && len(l.Keys) == 0 && item.Scalar == nil {
		c.report("an associative list without keys is a set, whose items must be scalars")
	}
}

func (c *checker) keys(l *List) {
	item, known := c.shapes(l.ElementType)
	if known && item.Map == nil && len(l.Keys) > 0 {
		c.report("the list has keys, but its items are not maps")
	}
	listed := make(map[string]bool, len(l.Keys))
	for _, key := range l.Keys {
		if listed[key] {
			c.report("key %q is listed twice", key)
			continue
		}
		listed[key] = true
		if item.Map == nil {
			continue
		}
		field, declared := item.FindField(key)
		if !declared {
			c.report("key %q is not a field of the list's items", key)
		} else if shapes, known := c.shapes(field.Type); known && shapes.Scalar == nil {
			c.report("key %q is not a scalar", key)
		}
	}
}

// shapes resolves a reference. A broken one is reported where it stands, so
// its users say nothing more.
func (c *checker) shapes(ref TypeRef) (shapes Atom, known bool) {
	ref.ElementRelationship = nil
	shapes, known = c.schema.Resolve(ref)
	return shapes, known && shapes != Atom{}
}

// fieldStep quotes a name that would be misread, or could break the line.
func fieldStep(name string) string {
	if quoted := strconv.Quote(name); name == "" || quoted[1:len(quoted)-1] != name || strings.ContainsAny(name, ".[]* ") {
		return "." + quoted
	}
	return "." + name
}
