package evolve

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fieldmerge/fieldmerge/openapi"
)

// maxPlaces is how often one pair of types is compared. Types that share types
// can have exponentially many places, and the first few show the change.
const maxPlaces = 32

// site is a place that both schemas have.
type site struct {
	pair
	parent *site
	step   string
	types  typesID
	// enclosed means that both schemas have an atomic value above. Nothing here
	// is owned by itself, but it must still fit.
	enclosed bool
}

// typesID is equal for sites that are sure to have the same changes below.
type typesID struct {
	from, to                       int
	fromAtomic, toAtomic, enclosed bool
}

// typeName identifies a named type, or an inline one by where it stands.
type typeName struct {
	parent int
	name   string
}

func (s *site) path() string {
	var steps []string
	for ; s != nil; s = s.parent {
		steps = append(steps, s.step)
	}
	slices.Reverse(steps)
	return strings.Join(steps, "")
}

func (s *site) repeatsAncestor() bool {
	for above := s.parent; above != nil; above = above.parent {
		if above.types == s.types {
			return true
		}
	}
	return false
}

// classifier walks breadth first, so that a recursive type is reported at its
// shortest path.
type classifier struct {
	prunes   bool
	queue    []*site
	ids      map[typeName]int
	visits   map[typesID]int
	findings []Finding
}

func classify(from, to *openapi.Kind) []Finding {
	c := classifier{prunes: prunes(to), ids: map[typeName]int{}, visits: map[typesID]int{}}
	c.enqueue(&site{}, "", pair{rootOf(from), rootOf(to)}, false)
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

// prunes reports whether the kind's server drops undeclared fields as it reads
// an object. With a bare merge schema they are errors.
func prunes(kind *openapi.Kind) bool { return kind.Source != openapi.SourceMergeSchema }

func (c *classifier) id(p place, parent int, step string) int {
	name := typeName{parent: parent, name: step}
	if p.Name != "" {
		// The root of a merge schema is a copy of its type, with metadata added.
		name = typeName{parent: -1, name: strings.TrimSuffix(p.Name, " with envelope")}
	}
	if c.ids[name] == 0 {
		c.ids[name] = len(c.ids) + 1
	}
	return c.ids[name]
}

func (c *classifier) enqueue(parent *site, step string, p pair, enclosed bool) {
	atomic := func(p place) bool { return p.atomicMap() || p.Map == nil && !p.Associative() }
	s := &site{pair: p, parent: parent, step: step, enclosed: enclosed, types: typesID{
		from: c.id(p.from, parent.types.from, step), fromAtomic: atomic(p.from),
		to: c.id(p.to, parent.types.to, step), toAtomic: atomic(p.to),
		enclosed: enclosed,
	}}
	if visits := c.visits[s.types]; visits >= maxPlaces || visits > 0 && s.repeatsAncestor() {
		return
	}
	c.visits[s.types]++
	c.queue = append(c.queue, s)
}

func (c *classifier) report(path string, f Finding) {
	f.Path = path
	c.findings = append(c.findings, f)
}

func (c *classifier) visit(s *site) {
	if s.from.shapes() != s.to.shapes() {
		c.report(s.path(), typeChanged(s.from.shapes(), s.to.shapes()))
	}
	if s.from.Map != nil && s.to.Map != nil {
		c.maps(s)
	}
	if s.from.List != nil && s.to.List != nil {
		for _, finding := range listChanges(s.pair, s.enclosed) {
			c.report(s.path(), finding)
		}
		c.enqueue(s, "[*]", s.item(), s.enclosed || !s.from.Associative() && !s.to.Associative())
	}
}

const (
	partsMerge = "the owner of each part comes to own the whole, so an unchanged manifest conflicts with the other owners, and forcing it deletes their parts"
	wholeSplit = "the owner of the whole keeps only the container, so it guards and prunes nothing inside until the objects are repaired"
)

func (c *classifier) maps(s *site) {
	switch was, is := s.from.atomicMap(), s.to.atomicMap(); {
	case s.enclosed || was == is:
	case is:
		c.report(s.path(), Finding{Severity: SeverityUnsafe, Rule: RuleMapTypeChanged,
			Message: "the map was granular and is now atomic", Upgrade: partsMerge, Downgrade: wholeSplit})
	default:
		c.report(s.path(), Finding{Severity: SeverityUnsafe, Rule: RuleMapTypeChanged,
			Message: "the map was atomic and is now granular", Upgrade: wholeSplit, Downgrade: partsMerge})
	}
	for _, field := range s.from.Fields {
		c.field(s, patternStep(field.Name), s.field(field.Name), "the field is removed")
	}
	for _, field := range s.to.Fields {
		switch p := s.field(field.Name); {
		case s.from.Declares(field.Name):
		case p.from.anyValue() && !p.to.anyValue():
			c.report(s.path()+patternStep(field.Name), newlyDeclared(p.to.shapes()))
		default:
			c.field(s, patternStep(field.Name), p, "")
		}
	}
	c.field(s, ".*", pair{s.from.undeclared(), s.to.undeclared()}, "undeclared fields are no longer allowed")
}

func (c *classifier) field(parent *site, step string, p pair, removal string) {
	switch {
	case !p.from.Known():
	case p.to.Known():
		c.enqueue(parent, step, p, parent.enclosed || parent.from.atomicMap() && parent.to.atomicMap())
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

func patternStep(name string) string {
	if name == "*" {
		return `."*"`
	}
	return fieldText(name)
}

func typeChanged(from, to shape) Finding {
	effect := func(lost shape) string {
		if lost == 0 {
			return "safe"
		}
		return fmt.Sprintf("an object that has %s here no longer fits: every apply fails, and an update erases all its ownership", lost)
	}
	finding := Finding{Severity: SeverityUnsafe, Rule: RuleFieldTypeChanged,
		Message: fmt.Sprintf("the type was %s and is now %s", from, to),
		Upgrade: effect(from &^ to), Downgrade: effect(to &^ from)}
	if from&^to == 0 {
		finding.Severity = SeverityWarning
	}
	return finding
}

func newlyDeclared(to shape) Finding {
	return Finding{Severity: SeverityWarning, Rule: RuleFieldTypeChanged,
		Message:   fmt.Sprintf("the field could hold any value and is now declared as %s", to),
		Upgrade:   "safe while no object has the field; one that has it may no longer fit, or be owned in other parts",
		Downgrade: "values still fit, but lists in them become atomic and maps granular"}
}
