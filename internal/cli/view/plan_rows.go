package view

import (
	"cmp"
	"slices"
	"sync"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/cli/term"
	"github.com/fieldmerge/fieldmerge/internal/kube/cursor"
	"github.com/fieldmerge/fieldmerge/internal/words"
	"github.com/fieldmerge/fieldmerge/managedfields"
)

// actions is in the order of a plan's heading.
var actions = []managedfields.Action{
	managedfields.ActionConflict, managedfields.ActionTaken, managedfields.ActionAdded, managedfields.ActionChanged, managedfields.ActionReordered,
	managedfields.ActionRemoved, managedfields.ActionLost, managedfields.ActionKept, managedfields.ActionShared, managedfields.ActionAdopted,
}

var actionLooks = map[managedfields.Action]look{
	managedfields.ActionConflict:  {"!", term.Red},
	managedfields.ActionTaken:     {"!", term.Magenta},
	managedfields.ActionAdded:     lookAdded,
	managedfields.ActionChanged:   lookChanged,
	managedfields.ActionReordered: lookChanged,
	managedfields.ActionRemoved:   lookRemoved,
	managedfields.ActionLost:      {"-", term.Magenta},
	managedfields.ActionKept:      {"=", term.Cyan},
	managedfields.ActionShared:    {"=", term.Blue},
	managedfields.ActionAdopted:   {"=", term.Blue},
}

type actionCounts map[managedfields.Action]int

func (c actionCounts) add(more actionCounts) {
	for action, n := range more {
		c[action] += n
	}
}

func (c actionCounts) String() string {
	counts := make([]count, len(actions))
	for i, action := range actions {
		counts[i] = count{string(action), c[action]}
	}
	return sentence(nonZero(counts...))
}

// planRow stands for one or more changes of a plan.
type planRow struct {
	row
	counts actionCounts
	// anywhere is the path as it would be in a like object, or "" if the row is this object's alone.
	anywhere string
	// fields, if set, is the number of fields that only gain an owner.
	fields int
	// isCommon is set if the row stands once for several objects.
	isCommon bool
}

func (t *planText) rowsOf(p Prediction) (rows []planRow) {
	changes := p.Plan.Changes
	if p.Manifest.IsCRD() {
		rows, changes = t.schemaRows(changes)
	} else {
		changes = wholeAtomicValues(p)
	}
	gains := map[string]int{} // the place of the row for each kind of new ownership
	for len(changes) > 0 {
		c := changes[0]
		row := t.rowOf(c)
		changes = withoutPartsOf(c, changes[1:])
		if t.full || c.Action != managedfields.ActionShared && c.Action != managedfields.ActionAdopted {
			rows = append(rows, row)
			continue
		}
		why := inline(order(row.notes))
		at, isKnown := gains[why]
		if !isKnown {
			at, gains[why], rows = len(rows), len(rows), append(rows, row)
		} else {
			rows[at].counts[c.Action]++
		}
		if rows[at].fields++; isKnown {
			rows[at].countFields()
			t.cut = true
		}
	}
	return rows
}

// countFields puts the number of fields in the place of their paths.
func (r *planRow) countFields() { r.path, r.values = words.Count(r.fields, "field"), nil }

func (t *planText) rowOf(c managedfields.Change) planRow {
	field := cmp.Or(c.New, c.Old)
	r := planRow{row: row{look: actionLooks[c.Action], path: fieldpath.FormatPath(c.Path), notes: t.why(c)}, counts: actionCounts{c.Action: 1}}
	switch {
	case c.Action == managedfields.ActionReordered:
		r.values = []any{t.order(c.Old), t.order(c.New)}
	case c.Action == managedfields.ActionConflict:
		r.values, r.sides = []any{t.rowValue(c.Old), t.rowValue(c.New)}, []string{"live", "wanted"}
	case c.Action == managedfields.ActionChanged, c.Action == managedfields.ActionTaken,
		c.Action == managedfields.ActionLost && c.New != nil && c.Reason != managedfields.ReasonEdited:
		r.values = []any{t.rowValue(c.Old), t.rowValue(c.New)}
	case field.Element.Key != nil && c.Old != nil && c.New != nil: // Only the item's owners change.
	case c.Action == managedfields.ActionAdded:
		r.values = t.addedValue(field)
	default:
		r.values = t.loneValue(field, t.maskedValue(field))
	}
	// Masked values look alike, whatever they are.
	if t.masker == (term.Masker{}) && !t.urgent {
		r.anywhere = pathInLikeObjects(field)
	}
	return r
}

// withoutPartsOf drops the changes that follow a list item which comes or goes, if its value says all.
func withoutPartsOf(item managedfields.Change, following []managedfields.Change) []managedfields.Change {
	if item.Path[len(item.Path)-1].Key == nil || item.Old != nil && item.New != nil {
		return following
	}
	inside := 0
	for inside < len(following) && cursor.HasPrefix(following[inside].Path, item.Path) && len(following[inside].Path) > len(item.Path) {
		inside++
	}
	// Another manager's loss keeps its line.
	losses := slices.DeleteFunc(slices.Clone(following[:inside]), func(c managedfields.Change) bool { return len(c.Owners) == 0 })
	if len(losses) == 0 {
		return following[inside:]
	}
	return append(losses, following[inside:]...)
}

// wholeAtomicValues returns the changes, with one for all those inside an atomic value.
func wholeAtomicValues(p Prediction) (changes []managedfields.Change) {
	tree := func(obj map[string]any) func() *managedfields.Ownership {
		return sync.OnceValue(func() *managedfields.Ownership { return managedfields.Owners(obj, p.Catalog) })
	}
	before, after := tree(p.Live.ContentOrNil()), tree(p.Plan.Object)
	if p.Plan.Conflict != nil {
		after = tree(p.Manifest.Content)
	}
	places := map[string]int{}
	for _, c := range p.Plan.Changes {
		if len(c.Atomic) == 0 || len(c.Atomic) == len(c.Path) && c.Action != managedfields.ActionReordered {
			changes = append(changes, c)
			continue
		}
		name := fieldpath.FormatPath(c.Atomic)
		at, isKnown := places[name]
		if isKnown && len(c.Owners) == 0 {
			continue
		}
		c.Path, c.Old, c.New = c.Atomic, atomicAround(c.Old, c, before), atomicAround(c.New, c, after)
		if len(c.Owners) == 0 && c.Old != nil && c.New != nil {
			c.Action, c.Reason = managedfields.ActionChanged, ""
		}
		if isKnown {
			changes[at] = c
		} else {
			places[name], changes = len(changes), append(changes, c)
		}
	}
	return changes
}

// atomicAround returns one side of the atomic value of a change. part is that side of the change.
func atomicAround(part *managedfields.Field, c managedfields.Change, tree func() *managedfields.Ownership) *managedfields.Field {
	if part == nil {
		return tree().Find(c.Atomic)
	}
	for range len(c.Path) - len(c.Atomic) {
		part = part.Parent
	}
	return part
}
