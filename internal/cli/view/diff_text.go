package view

import (
	"cmp"
	"slices"

	"github.com/fieldmerge/fieldmerge/managedfields"
)

func (r *Diff) text(c Comparison) string {
	obj := cmp.Or(c.After, c.Before)
	m, name := r.newMargin(obj), r.bold(obj.ID().String())
	switch root := c.Differences[0]; {
	case c.Before == nil:
		m.say("", name+" is added")
		m.block("  ", lookAdded, m.maskedValue(root.New))
	case c.After == nil:
		m.say("", name+" is removed")
		m.block("  ", lookRemoved, m.maskedValue(root.Old))
	default:
		m.say("", name)
		for _, difference := range c.Differences {
			row := m.differenceRow(difference)
			for i, note := range m.ownersOfSides(difference) {
				if i == 0 {
					row.notes = appendClause(row.notes, ";", note)
				} else {
					row.notes = append(row.notes, note)
				}
			}
			m.draw("  ", row)
		}
	}
	return m.String()
}

// ownersOfSides names the owners, and the former ones if they differ. It does not say
// "unowned", as a side may simply have been saved without managedFields.
func (m *margin) ownersOfSides(d managedfields.Difference) []string {
	before, after := ownersWithin(d.Old), ownersWithin(d.New)
	if d.Type == managedfields.DifferenceReordered {
		before = nil
	}
	if len(after) == 0 {
		before, after = nil, before
	}
	var notes []string
	for i, owner := range after {
		notes = append(notes, m.owner(owner))
		if i > 0 {
			notes[i] = "+ " + notes[i]
		}
	}
	for _, former := range before {
		if !slices.ContainsFunc(after, func(owner *managedfields.Entry) bool { return owner.SameOwner(*former) }) {
			notes = append(notes, "from "+m.owner(former))
		}
	}
	return notes
}

func ownersWithin(field *managedfields.Field) []*managedfields.Entry {
	if field == nil {
		return nil
	}
	return field.AllOwners()
}
