package evolve

import (
	"slices"
	"strings"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/kube/cursor"
	"github.com/fieldmerge/fieldmerge/internal/kube/decoding"
	"github.com/fieldmerge/fieldmerge/openapi"
)

// reportInvalidValues finds what the new schema's validation refuses and the old one's
// did not, such as a value outside a narrowed enum. The server keeps such an object, but
// refuses to change that part of it in any way that leaves it invalid, or to create it anew.
func (m *migration) reportInvalidValues(from, to *openapi.Kind) {
	if from == nil || to == nil || decoding.Of(from).Validator == nil || decoding.Of(to).Validator == nil {
		return
	}
	value, _ := to.Prune(m.value)
	faults := decoding.Of(to).Validator.Faults(rootOf(from), to.Default(value), nil)
	old := decoding.Of(from).Validator.Faults(rootOf(from), m.value, nil)
	for _, fault := range faults {
		path := fault.At.Path()
		e := effect{invalid: true, Finding: Finding{
			Severity: SeverityUnsafe, Rule: RuleInvalidValue, APIVersion: m.apiVersion, Path: fieldpath.FormatPath(path),
			Message: fault.Message + ", so a write that changes this part, or creates the object anew, is refused",
		}}
		covers := func(known effect) bool { return known.Rule == RuleDoesNotFit && strings.HasPrefix(e.Path, known.Path) }
		if fault.Class == cursor.Unique || slices.ContainsFunc(old, fault.Equals) || slices.ContainsFunc(m.effects, covers) {
			continue
		}
		var managers []string
		for _, entry := range m.entries {
			if entry.APIVersion == m.apiVersion && entry.Fields.Has(path) {
				managers = append(managers, entry.Manager)
			}
		}
		m.reportTo(managers, e)
	}
}
