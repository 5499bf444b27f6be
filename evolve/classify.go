package evolve

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/kube/cursor"
	"github.com/fieldmerge/fieldmerge/internal/kube/decoding"
	"github.com/fieldmerge/fieldmerge/internal/kube/migrate"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
	"github.com/fieldmerge/fieldmerge/openapi"
)

// maxPlaces is how often one pair of types is compared. Types that share types
// can have exponentially many places, and the first few show the change.
const maxPlaces = 32

// schemaNode is a position that both schemas have, such as .spec.ports[*].
type schemaNode struct {
	migrate.Types
	parent *schemaNode
	step   string
	ids    typesID
	// enclosed means that both schemas have an atomic value above. Nothing here
	// is owned by itself, but it must still fit.
	enclosed bool
}

// typesID is equal for nodes that are sure to have the same changes below.
type typesID struct {
	from, to                       int
	fromAtomic, toAtomic, enclosed bool
}

// typeName identifies a named type, or an inline one by where it stands.
type typeName struct {
	parent int
	name   string
}

func (s *schemaNode) path() string {
	var steps []string
	for ; s != nil; s = s.parent {
		steps = append(steps, s.step)
	}
	slices.Reverse(steps)
	return strings.Join(steps, "")
}

func (s *schemaNode) repeatsAncestor() bool {
	for above := s.parent; above != nil; above = above.parent {
		if above.ids == s.ids {
			return true
		}
	}
	return false
}

// classifier walks breadth first, so that a recursive type is reported at its
// shortest path.
type classifier struct {
	prunes   bool
	queue    []*schemaNode
	ids      map[typeName]int
	visits   map[typesID]int
	findings []Finding
}

func classify(from, to *openapi.Kind) []Finding {
	c := classifier{prunes: prunes(to), ids: map[typeName]int{}, visits: map[typesID]int{}}
	c.enqueue(&schemaNode{}, "", migrate.Types{From: rootOf(from), To: rootOf(to)}, false)
	for len(c.queue) > 0 {
		next := c.queue[0]
		c.queue = c.queue[1:]
		c.visit(next)
	}
	for i := range c.findings {
		c.findings[i].APIVersion, c.findings[i].Kind = to.APIVersion(), to.Kind
	}
	slices.SortStableFunc(c.findings, compareFindings)
	return c.findings
}

func rootOf(kind *openapi.Kind) cursor.Type { return cursor.TypeOf(kind.Type, kind.Definition) }

func prunes(kind *openapi.Kind) bool { return decoding.Of(kind).Prunes }

func (c *classifier) id(p cursor.Type, parent int, step string) int {
	name := typeName{parent: parent, name: step}
	if p.Name() != "" {
		// The root of a merge schema is a copy of its type, with metadata added.
		name = typeName{parent: -1, name: strings.TrimSuffix(p.Name(), cursor.EnvelopeSuffix)}
	}
	if c.ids[name] == 0 {
		c.ids[name] = len(c.ids) + 1
	}
	return c.ids[name]
}

func (c *classifier) enqueue(parent *schemaNode, step string, p migrate.Types, enclosed bool) {
	atomic := func(p cursor.Type) bool { return p.AtomicMap() || p.Map == nil && !p.Associative() }
	s := &schemaNode{Types: p, parent: parent, step: step, enclosed: enclosed, ids: typesID{
		from: c.id(p.From, parent.ids.from, step), fromAtomic: atomic(p.From),
		to: c.id(p.To, parent.ids.to, step), toAtomic: atomic(p.To),
		enclosed: enclosed,
	}}
	if visits := c.visits[s.ids]; visits >= maxPlaces || visits > 0 && s.repeatsAncestor() {
		return
	}
	c.visits[s.ids]++
	c.queue = append(c.queue, s)
}

func (c *classifier) report(path string, f Finding) {
	f.Path = path
	c.findings = append(c.findings, f)
}

func (c *classifier) visit(s *schemaNode) {
	if s.From.Shapes() != s.To.Shapes() {
		c.report(s.path(), typeChanged(s.From.Shapes(), s.To.Shapes()))
	}
	if s.From.Map != nil && s.To.Map != nil {
		c.maps(s)
	}
	if s.From.List != nil && s.To.List != nil {
		for _, finding := range listChanges(s.Types, s.enclosed) {
			c.report(s.path(), finding)
		}
		c.enqueue(s, "[*]", s.Item(), s.enclosed || !s.From.Associative() && !s.To.Associative())
	}
}

const (
	partsMerge = "the owner of each part comes to own the whole, so an unchanged manifest conflicts with the other owners, and forcing it deletes their parts"
	wholeSplit = "the owner of the whole keeps only the container, so it guards and prunes nothing inside until the objects are repaired"
)

func (c *classifier) maps(s *schemaNode) {
	switch was, is := s.From.AtomicMap(), s.To.AtomicMap(); {
	case s.enclosed || was == is:
	case is:
		c.report(s.path(), Finding{Severity: SeverityUnsafe, Rule: RuleMapTypeChanged,
			Message: "the map was granular and is now atomic", Upgrade: partsMerge, Downgrade: wholeSplit})
	default:
		c.report(s.path(), Finding{Severity: SeverityUnsafe, Rule: RuleMapTypeChanged,
			Message: "the map was atomic and is now granular", Upgrade: wholeSplit, Downgrade: partsMerge})
	}
	for _, field := range s.From.Fields {
		c.field(s, fieldStep(field.Name), s.Field(field.Name), "the field is removed")
	}
	for _, field := range s.To.Fields {
		switch p := s.Field(field.Name); {
		case s.From.Declares(field.Name):
		case p.From.Shapes() == object.AllShapes && p.To.Shapes() != object.AllShapes:
			c.report(s.path()+fieldStep(field.Name), newlyDeclared(p.To.Shapes()))
		default:
			c.field(s, fieldStep(field.Name), p, "")
		}
	}
	c.field(s, ".*", migrate.Types{From: s.From.StoredEntry(), To: s.To.StoredEntry()}, "undeclared fields are no longer allowed")
}

func (c *classifier) field(parent *schemaNode, step string, p migrate.Types, removal string) {
	switch {
	case !p.From.Known():
	case p.To.Known():
		c.enqueue(parent, step, p, parent.enclosed || parent.From.AtomicMap() && parent.To.AtomicMap())
	case c.prunes:
		c.report(parent.path()+step, Finding{Severity: SeverityUnsafe, Rule: RuleFieldRemoved, Message: removal,
			Upgrade:   "stored values are dropped, their paths linger in managedFields, and every apply that sets one fails",
			Downgrade: "safe, but values that were dropped do not come back"})
	default:
		c.report(parent.path()+step, Finding{Severity: SeverityUnsafe, Rule: RuleFieldRemoved, Message: removal,
			Upgrade:   "an object or manifest that has such a value no longer fits, so every apply of it fails",
			Downgrade: "safe"})
	}
}

func fieldStep(name string) string { return cursor.Text(fieldpath.FieldNameElement(name)) }

func typeChanged(from, to object.Shape) Finding {
	effect := func(lost object.Shape) string {
		if lost == 0 {
			return "safe"
		}
		return fmt.Sprintf("an object that has %s here no longer fits: every apply fails, and up to Kubernetes 1.36 an update erases all its ownership", lost)
	}
	finding := Finding{Severity: SeverityUnsafe, Rule: RuleFieldTypeChanged,
		Message: fmt.Sprintf("the type was %s and is now %s", from, to),
		Upgrade: effect(from &^ to), Downgrade: effect(to &^ from)}
	if from&^to == 0 {
		finding.Severity = SeverityWarning
	}
	return finding
}

func newlyDeclared(to object.Shape) Finding {
	return Finding{Severity: SeverityWarning, Rule: RuleFieldTypeChanged,
		Message:   fmt.Sprintf("the field could hold any value and is now declared as %s", to),
		Upgrade:   "safe while no object has the field; one that has it may no longer fit, or be owned in other parts",
		Downgrade: "values still fit, but lists in them become atomic and maps granular"}
}
