package view

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/cli/term"
	"github.com/fieldmerge/fieldmerge/internal/kube/cursor"
	"github.com/fieldmerge/fieldmerge/internal/words"
	"github.com/fieldmerge/fieldmerge/managedfields"
)

// actionLooks is in the order of a plan's heading.
var actionLooks = []struct {
	action managedfields.Action
	sign   string
	style  term.Style
}{
	{managedfields.ActionConflict, "!", term.Red},
	{managedfields.ActionTaken, "!", term.Magenta},
	{managedfields.ActionAdded, "+", term.Green},
	{managedfields.ActionChanged, "~", term.Yellow},
	{managedfields.ActionReordered, "~", term.Yellow},
	{managedfields.ActionRemoved, "-", term.Red},
	{managedfields.ActionLost, "-", term.Magenta},
	{managedfields.ActionKept, "=", term.Cyan},
	{managedfields.ActionShared, "=", term.Blue},
	{managedfields.ActionAdopted, "=", term.Blue},
}

// planText writes the plan of one object for people.
type planText struct {
	*margin
	operation managedfields.Operation
	writer    string
}

func (r *Plans) text(p Prediction) string {
	t := planText{r.newMargin(p.Manifest), r.Operation, managerText(r.Manager)}
	t.apiVersion = p.identity().APIVersion
	t.add(r.bold(p.ID().String()) + ": " + summary(p))
	for _, refusal := range p.Plan.Refusals {
		t.refusal(refusal)
	}
	for i, change := range p.Plan.Changes {
		rest := p.Plan.Changes[i+1:]
		t.change(change, len(rest) > 0 && isBelow(rest[0].Path, change.Path))
	}
	switch {
	case p.Plan.Conflict != nil && p.Plan.Refusals != nil:
		t.add("  Not applied. With --force-conflicts the server would refuse the merged object.")
	case p.Plan.Conflict != nil:
		t.add("  Not applied. Drop these fields, match their values, or add --force-conflicts.")
	case p.Plan.Refusals != nil:
		t.add("  Not stored. The server refuses the merged object.")
	case p.Plan.Deleted:
		t.add("  The object is being deleted, and has no finalizer left, so it goes.")
	default:
		t.assigned("  ", p.Plan.Assigned)
	}
	if cure := p.Plan.Cure; cure != nil {
		where := r.Where(p.Live)
		t.cure(cure, r.commands(where, cure), p.Plan.Conflict != nil || p.Plan.Refusals != nil)
		r.inFiles = r.inFiles || !where.InCluster
	}
	t.noCure(p.Plan.NoCure)
	if len(t.lines) > 1 {
		t.add("")
	}
	return t.String()
}

func summary(p Prediction) string {
	if p.Plan.Outcome != managedfields.OutcomeChanged && p.Plan.Outcome != managedfields.OutcomeConflict {
		return string(p.Plan.Outcome)
	}
	if p.Plan.Conflict != nil {
		return words.Count(len(p.Plan.Conflict.Conflicts), "conflict")
	}
	if len(p.Plan.Changes) == 0 {
		return "only its managedFields change"
	}
	counts := map[managedfields.Action]int{}
	for _, change := range p.Plan.Changes {
		counts[change.Action]++
	}
	var parts []string
	for _, look := range actionLooks {
		if n := counts[look.action]; n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, look.action))
		}
	}
	return strings.Join(parts, ", ")
}

func isBelow(path, parent fieldpath.Path) bool {
	return len(path) > len(parent) && cursor.HasPrefix(path, parent)
}

// change leaves out the value of an item whose fields have lines of their own.
func (t planText) change(c managedfields.Change, fieldsFollow bool) {
	var line string
	for _, look := range actionLooks {
		if look.action == c.Action {
			line = "  " + t.painter.Paint(look.style, look.sign+" "+fieldpath.FormatPath(c.Path))
		}
	}
	staysItem := c.Old != nil && c.New != nil && c.Action != managedfields.ActionConflict && c.Action != managedfields.ActionTaken
	if c.Path[len(c.Path)-1].Key == nil || !fieldsFollow && !staysItem {
		line += t.values(c)
	}
	t.add(line, t.why(c)...)
}

func (t planText) values(c managedfields.Change) string {
	switch {
	case c.Action == managedfields.ActionReordered:
		return ": " + t.order(c.Old) + " → " + t.order(c.New)
	case c.Action == managedfields.ActionConflict:
		before, after := t.contrast(c)
		return ": live " + before + ", wanted " + after
	case c.Action == managedfields.ActionChanged, c.Action == managedfields.ActionTaken,
		c.Action == managedfields.ActionLost && c.New != nil && c.Reason != managedfields.ReasonEdited:
		before, after := t.contrast(c)
		return ": " + before + " → " + after
	}
	field := cmp.Or(c.New, c.Old)
	value := t.masker.Value(c.Path, field.Value)
	// The path shows a set's item, and a list item's key.
	if item, isMap := value.(map[string]any); isMap && field.Element.Key != nil {
		item = maps.Clone(item)
		for _, key := range *field.Element.Key {
			delete(item, key.Name)
		}
		for _, child := range field.Children {
			if c.Action == managedfields.ActionAdded && len(field.Owners) > 0 && len(child.Owners) == 0 && len(child.Children) == 0 {
				delete(item, *child.Element.FieldName) // a default that comes with the item
			}
		}
		if len(item) == 0 {
			return ""
		}
		value = item
	} else if field.Element.Value != nil {
		return ""
	}
	return ": " + term.Truncate(term.Inline(value), widestInlineValue)
}

func (t planText) inline(path fieldpath.Path, field *managedfields.Field) string {
	if field == nil {
		return "(absent)"
	}
	return term.Inline(t.masker.Value(path, field.Value))
}

// contrast cuts long values so that the place where they differ still shows.
func (t planText) contrast(c managedfields.Change) (before, after string) {
	const context = 20
	a, b := []rune(t.inline(c.Path, c.Old)), []rune(t.inline(c.Path, c.New))
	common := 0
	for common < min(len(a), len(b)) && a[common] == b[common] {
		common++
	}
	before, after = string(a), string(b)
	if max(len(a), len(b)) > widestInlineValue && common > 2*context {
		before, after = "…"+string(a[common-context:]), "…"+string(b[common-context:])
	}
	return term.Truncate(before, widestInlineValue), term.Truncate(after, widestInlineValue)
}

// why returns the notes of a change, in pieces that a narrow terminal may wrap.
func (t planText) why(c managedfields.Change) []string {
	owners := t.owners(c.Owners)
	var notes []string
	switch c.Action {
	case managedfields.ActionConflict:
		notes = []string{"owned by " + owners}
		if slices.ContainsFunc(c.Owners, func(e managedfields.Entry) bool { return managerText(e.Manager) == t.writer }) {
			notes = appendClause(notes, ":", "your own update counts as another manager")
		}
	case managedfields.ActionTaken:
		notes = []string{"taken from " + owners}
	case managedfields.ActionLost:
		notes = []string{"lost by " + owners}
	case managedfields.ActionKept:
		notes = []string{"kept though you dropped it"}
		if len(c.New.Owners) > 0 && c.Reason == managedfields.ReasonAlias {
			notes = []string{"kept though you give another value"}
		}
	case managedfields.ActionShared:
		notes = []string{"now shared with " + owners}
	case managedfields.ActionAdopted:
		notes = []string{"was unowned, now yours"}
	case managedfields.ActionReordered:
		notes = []string{"reordered"}
	case managedfields.ActionAdded, managedfields.ActionChanged, managedfields.ActionRemoved:
	}
	if reason := t.reason(c, owners); reason != "" {
		notes = appendClause(notes, ":", reason)
	}
	if len(c.Atomic) > 0 && (c.Action == managedfields.ActionConflict || c.Action == managedfields.ActionTaken) {
		whole := "it"
		if len(c.Atomic) < len(c.Path) {
			whole = fieldpath.FormatPath(c.Atomic)
		}
		notes = appendClause(notes, ";", whole+" is atomic")
	}
	return notes
}

func (t planText) owners(entries []managedfields.Entry) string {
	names := make([]string, len(entries))
	for i := range entries {
		names[i] = t.owner(&entries[i])
	}
	return strings.Join(names, ", ")
}

func appendClause(notes []string, punctuation, clause string) []string {
	if len(notes) > 0 {
		notes[len(notes)-1] += punctuation
	}
	return append(notes, clause)
}

func (t planText) reason(c managedfields.Change, owners string) string {
	switch c.Reason {
	case managedfields.ReasonDropped:
		if t.operation == managedfields.OperationUpdate {
			return "the new object lacks it"
		}
		return t.writer + " no longer lists it"
	case managedfields.ReasonParentRemoved:
		return "it goes with " + fieldpath.FormatPath(c.Parent[max(len(c.Parent)-2, 0):])
	case managedfields.ReasonAlias:
		return "the server copies it from " + fieldpath.FormatPath(c.Alias[len(c.Alias)-1:])
	case managedfields.ReasonCoOwned:
		return "held by " + owners
	case managedfields.ReasonOwnedInside:
		return "fields in it are held by " + owners
	default:
		return reasonTexts[c.Reason]
	}
}

var reasonTexts = map[managedfields.Reason]string{
	managedfields.ReasonEmpty:      "a null or empty value is not stored",
	managedfields.ReasonDefault:    "the default",
	managedfields.ReasonStringData: "from .stringData",
	managedfields.ReasonEmptied:    "emptying it leaves a null",
	managedfields.ReasonNotWritten: "this request cannot change it",
	managedfields.ReasonServer:     "the server's own rule",
	managedfields.ReasonDuplicate:  "the live list has this key twice, and the apply keeps one item",
	managedfields.ReasonReplaced:   "the value around it is replaced whole",
	managedfields.ReasonForce:      "by force",
	managedfields.ReasonClientSide: "kubectl's upgrade from client-side apply",
	managedfields.ReasonUpdate:     "an update never conflicts",
	managedfields.ReasonEdited:     "the new object has other managedFields",
}
