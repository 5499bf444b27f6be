package view

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fieldmerge/fieldmerge/evolve"
	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/kube/cursor"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
	"github.com/fieldmerge/fieldmerge/managedfields"
)

// schemaRows returns a row that counts the changes in the schema of each version of a
// CRD, and the other changes.
func (t *planText) schemaRows(changes []managedfields.Change) (rows []planRow, others []managedfields.Change) {
	const depth = 4 // of .spec.versions[i].schema
	schemaOf := func(c managedfields.Change) string {
		if t.full || len(c.Path) <= depth || !cursor.HasPrefix(c.Path, object.Path("spec", "versions")) || !c.Path[3:depth].Equals(object.Path("schema")) {
			return ""
		}
		return fieldpath.FormatPath(c.Path[:depth])
	}
	for _, run := range runs(withVersionsByName(changes), func(a, b managedfields.Change) bool { return schemaOf(a) == schemaOf(b) }) {
		first := run[0]
		if schemaOf(first) == "" {
			others = append(others, run...)
			continue
		}
		r := planRow{row: row{look: lookChanged}, counts: actionCounts{}}
		if len(first.Owners) > 0 {
			r.look, r.notes = actionLooks[first.Action], t.why(first)
		}
		for _, c := range run {
			r.counts[c.Action]++
		}
		r.path, t.cut = schemaOf(first)+": "+r.counts.String(), true
		rows = append(rows, r)
	}
	return rows, others
}

// withVersionsByName spares the reader the index, which differs between the old and the new list.
func withVersionsByName(changes []managedfields.Change) []managedfields.Change {
	const depth = 3 // of .spec.versions[i]
	changes = slices.Clone(changes)
	for i, c := range changes {
		if len(c.Path) < depth || !cursor.HasPrefix(c.Path, object.Path("spec", "versions")) {
			continue
		}
		version := cmp.Or(c.New, c.Old)
		for range len(c.Path) - depth {
			version = version.Parent
		}
		changes[i].Path = slices.Concat(c.Path[:depth-1], fieldpath.Path{elementByName(version)}, c.Path[depth:])
	}
	return changes
}

// schemaFindings adds what the change does to the objects of each version.
func (t *planText) schemaFindings(findings []evolve.Finding, given explained) {
	findings = slices.Clone(findings)
	for i, f := range findings {
		findings[i].Path = strings.TrimSpace(f.APIVersion + " " + f.Path)
	}
	t.findings(findings, "", given)
}
