package random

import (
	"strings"

	"github.com/fieldmerge/fieldmerge/internal/fixture"
)

// Limits narrow the histories that are made. The zero value allows everything.
type Limits struct {
	// OneSchema keeps one schema and one ignore rule for all versions and
	// steps, so that conversion changes nothing.
	OneSchema bool
	// SeveralVersions leaves out histories at one version.
	SeveralVersions bool
	// ManyVersions has from three to five versions in every history.
	ManyVersions bool
}

// History makes a scenario step by step, each step from the outcome of the last.
type History struct {
	// Scenario holds the steps so far. They have no expectations.
	Scenario fixture.Scenario
	// Type is the type in force, with the field names of the first version.
	Type *Type

	g        *Generator
	limits   Limits
	schema   *fixture.Schema
	previous *Type    // before the last change of schema
	versions []string // that steps may use
	// rename holds the second version's names, if versions have their own types.
	rename    map[string]string
	manifests map[string]any
	versionOf map[string]string
}

// History starts a scenario with a random schema and options.
func (g *Generator) History(limits Limits) *History {
	h := &History{
		Type: g.Type(), g: g, limits: limits,
		versions:  []string{"v1", "v2", "v3"}[:Pick(g, 1, 1, 1, 1, 2, 2, 2, 3)],
		manifests: map[string]any{}, versionOf: map[string]string{},
	}
	if limits.SeveralVersions && len(h.versions) == 1 {
		h.versions = []string{"v1", "v2"}
	}
	if limits.ManyVersions {
		h.versions = []string{"v1", "v2", "v3", "v4", "v5"}[:3+g.IntN(3)]
	}
	if len(h.versions) > 1 && !limits.OneSchema && g.OneIn(2) {
		h.rename = map[string]string{}
		h.Type.Walk(func(t *Type) {
			for _, field := range t.Fields {
				if g.OneIn(3) {
					h.rename[field.Name] = strings.ToUpper(field.Name)
				}
			}
		})
	}
	h.Scenario.Schema = h.newSchema()
	h.Scenario.Form = Pick(g, fixture.Unstructured, fixture.Unstructured, fixture.AnyKeys, fixture.Structs)
	h.Scenario.InMemory = g.OneIn(3)
	if h.Scenario.InMemory && g.bigNumbers != nil && g.OneIn(2) {
		// These round to one float, so they stay apart only among integers.
		g.bigNumbers = []any{int64(1 << 53), int64(1<<53 + 1), int64(1<<53 - 1)}
	}
	if len(h.Type.Fields) > 0 && g.OneIn(5) {
		h.addIgnoreRules()
	}
	return h
}

func (h *History) newSchema() *fixture.Schema {
	h.schema = &fixture.Schema{Unchecked: true}
	var w schemaWriter
	w.addRoot(h.Type, "", nil)
	if h.rename != nil {
		second := h.Type
		if h.g.OneIn(5) {
			second = h.g.Evolve(second)
		}
		w.addRoot(second, "V2", h.rename)
		h.schema.Versions = map[string]fixture.Version{}
		for _, version := range h.versions {
			h.schema.Versions[version] = fixture.Version{}
			if version == "v2" {
				h.schema.Versions[version] = fixture.Version{Type: RootType + "V2", Rename: h.rename}
			}
		}
	}
	h.schema.Text = w.text()
	return h.schema
}

func (h *History) addIgnoreRules() {
	h.Scenario.Ignore = map[string]fixture.Ignore{}
	rule := h.ignoreRule()
	for _, version := range h.versions {
		switch {
		case h.limits.OneSchema || !h.g.OneIn(3):
			h.Scenario.Ignore[version] = rule
		case h.g.OneIn(2):
			h.Scenario.Ignore[version] = h.ignoreRule()
		}
	}
}

// ignoreRule starts each path at another field, since the reference merges
// patterns with a common start wrongly.
func (h *History) ignoreRule() fixture.Ignore {
	include := h.g.OneIn(3)
	var paths []string
	for i, field := range h.Type.Fields {
		if i == 0 || h.g.OneIn(3) {
			paths = append(paths, "."+field.Name+h.pathBelow(field.Type, include))
		}
	}
	if include {
		return fixture.Ignore{Include: paths}
	}
	return fixture.Ignore{Exclude: paths}
}

func (h *History) pathBelow(t *Type, wildcards bool) string {
	switch {
	case h.g.OneIn(4):
		return ""
	case len(t.Fields) > 0:
		field := Pick(h.g, t.Fields...)
		return "." + field.Name + h.pathBelow(field.Type, wildcards)
	case t.Element != nil && wildcards:
		return "[*]" + h.pathBelow(t.Element, wildcards)
	case t.Kind == KeyedList:
		return "[" + t.Keys[0] + "=" + Pick(h.g, `"p"`, "1") + "]" + h.pathBelow(t.Element, wildcards)
	default:
		return ""
	}
}

// Next adds a step, given the outcome of the last one (or the zero Outcome). It
// returns false once no request can succeed: pruning can leave an object that
// its own schema refuses.
func (h *History) Next(last fixture.Outcome) (fixture.Step, bool) {
	var step fixture.Step
	stuck := strings.Contains(last.Error, "does not fit the schema")
	switch {
	case stuck && h.previous == nil:
		return step, false
	case stuck || (h.previous != nil && h.g.OneIn(20)):
		h.Type, h.previous = h.previous, nil
		step = fixture.Step{Action: fixture.ChangeSchema, Schema: h.newSchema()}
	case !h.limits.OneSchema && h.g.OneIn(15):
		h.Type, h.previous = h.g.Evolve(h.Type), h.Type
		if h.rename != nil && len(h.versions) > 1 && h.g.OneIn(4) {
			h.versions = h.versions[1:]
		}
		step = fixture.Step{Action: fixture.ChangeSchema, Schema: h.newSchema()}
	default:
		step = h.write(last.Object)
	}
	h.Scenario.Steps = append(h.Scenario.Steps, step)
	return step, true
}

func (h *History) write(stored any) fixture.Step {
	g := h.g
	types, err := h.schema.Types()
	if err != nil {
		panic(err) // a fault of the generator
	}
	live := types.Convert(stored, "v1")
	step := fixture.Step{
		Manager: Pick(g, "A", "A", "B", "B", "C", "D"),
		Action: Pick(g, fixture.Apply, fixture.Apply, fixture.Apply, fixture.Apply, fixture.ForceApply,
			fixture.ForceApply, fixture.ForceApply, fixture.Update, fixture.Update, fixture.ExtractApply),
	}
	step.Version = h.versionOf[step.Manager]
	if step.Version < h.versions[0] || g.OneIn(5) {
		step.Version = Pick(g, h.versions...)
	}
	h.versionOf[step.Manager] = step.Version

	var data any
	switch step.Action {
	case fixture.Update:
		data = Fit(h.Type, g.Mutate(h.Type, live, Pick(g, 4, 10, 30)), g.OneIn(2))
	case fixture.ExtractApply:
		data = Pick(g, any(object{}), g.Manifest(h.Type))
	default:
		data = Fit(h.Type, h.manifest(h.manifests[step.Manager], live), false)
		h.manifests[step.Manager] = data
	}
	if g.OneIn(50) {
		data = g.Damage(data)
	}
	step.Object = types.Convert(data, step.Version)
	return step
}

func (h *History) manifest(last, live any) any {
	switch choice := h.g.IntN(13); {
	case choice < 2 && last != nil:
		return last
	case choice < 6 && last != nil:
		return h.g.Mutate(h.Type, last, Pick(h.g, 4, 10, 30))
	case choice < 10:
		return h.g.Mutate(h.Type, live, Pick(h.g, 3, 6, 100))
	case h.g.OneIn(3):
		return object{}
	default:
		return h.g.Manifest(h.Type)
	}
}
