package view

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/cli/term"
	"github.com/fieldmerge/fieldmerge/managedfields"

	linediff "github.com/rogpeppe/go-internal/diff"
)

// diffPrinter writes the differences of one object.
type diffPrinter struct{ *margin }

func (r *Diff) text(c Comparison) string {
	obj := cmp.Or(c.After, c.Before)
	p, name := diffPrinter{r.newMargin(obj)}, r.bold(obj.ID().String())
	switch root := c.Differences[0]; {
	case c.Before == nil:
		p.add(name + " is added")
		p.block(term.Green, "  + ", root.New)
	case c.After == nil:
		p.add(name + " is removed")
		p.block(term.Red, "  - ", root.Old)
	default:
		p.add(name)
		for _, difference := range c.Differences {
			p.difference(difference)
		}
	}
	return p.String()
}

func (p diffPrinter) difference(d managedfields.Difference) {
	path, notes := fieldpath.FormatPath(d.Path()), p.notes(d)
	switch d.Type {
	case managedfields.DifferenceAdded:
		p.oneSide(term.Green, "+ ", path, d.New, notes)
	case managedfields.DifferenceRemoved:
		p.oneSide(term.Red, "- ", path, d.Old, notes)
	case managedfields.DifferenceReordered:
		p.addValue("  "+p.painter.Paint(term.Yellow, "~ "+path)+":", "reordered", notes...)
		p.add(p.painter.Paint(term.Red, "      - "+p.order(d.Old)))
		p.add(p.painter.Paint(term.Green, "      + "+p.order(d.New)))
	case managedfields.DifferenceModified:
		p.modified("  "+p.painter.Paint(term.Yellow, "~ "+path)+":", d, notes)
	}
}

func (p diffPrinter) oneSide(style term.Style, sign, path string, field *managedfields.Field, notes []string) {
	if inline := term.Inline(p.maskedValue(field)); term.Width(inline) <= widestInlineValue {
		p.addValue("  "+p.painter.Paint(style, sign+path)+":", inline, notes...)
		return
	}
	p.add("  "+p.painter.Paint(style, sign+path)+":", notes...)
	p.block(style, "      "+sign, field)
}

func (p diffPrinter) block(style term.Style, lead string, field *managedfields.Field) {
	for line := range strings.Lines(string(term.YAML(p.maskedValue(field)))) {
		p.add(p.painter.Paint(style, strings.TrimRight(lead+line, " \n")))
	}
}

func (p diffPrinter) modified(head string, d managedfields.Difference, notes []string) {
	before, after := p.maskedValue(d.Old), p.maskedValue(d.New)
	oldText, wasText := before.(string)
	newText, isText := after.(string)
	switch was, is := term.Inline(before), term.Inline(after); {
	case wasText && isText && strings.Contains(oldText+newText, "\n"):
		p.add(head, notes...)
		p.changedLines(oldText, newText)
	case term.Width(was+is) <= widestInlineValue:
		p.addValue(head, p.painter.Paint(term.Red, was)+" → "+p.painter.Paint(term.Green, is), notes...)
	default:
		p.add(head, notes...)
		p.block(term.Red, "      - ", d.Old)
		p.block(term.Green, "      + ", d.New)
	}
}

// changedLines shows a text of several lines, such as a file in a ConfigMap, as a unified diff.
func (p diffPrinter) changedLines(before, after string) {
	const headerLines = 3
	styles := map[byte]term.Style{'-': term.Red, '+': term.Green, '@': term.Faint}
	for _, line := range slices.Collect(strings.Lines(string(linediff.Diff("old", []byte(before), "new", []byte(after)))))[headerLines:] {
		p.add("      " + p.painter.Paint(styles[line[0]], term.Escape(strings.TrimSuffix(line, "\n"))))
	}
}

// notes names the owners, and the former ones if they differ. It does not say
// "unowned", as a side may simply have been saved without managedFields.
func (p diffPrinter) notes(d managedfields.Difference) []string {
	before, after := ownersWithin(d.Old), ownersWithin(d.New)
	if d.Type == managedfields.DifferenceReordered {
		before = nil
	}
	if len(after) == 0 {
		before, after = nil, before
	}
	var notes []string
	for i, owner := range after {
		notes = append(notes, p.owner(owner))
		if i > 0 {
			notes[i] = "+ " + notes[i]
		}
	}
	for _, former := range before {
		if !slices.ContainsFunc(after, func(owner *managedfields.Entry) bool { return owner.SameOwner(*former) }) {
			notes = append(notes, "from "+p.owner(former))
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
