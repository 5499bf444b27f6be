package cli

import (
	"slices"
	"strings"
	"time"

	linediff "github.com/rogpeppe/go-internal/diff"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/render"
	"github.com/fieldmerge/fieldmerge/managedfields"
)

// diffPrinter writes the differences of one object.
type diffPrinter struct {
	*margin
	masker render.Masker
}

func (c *diffCommand) text(pair objectPair) string {
	object := pair.object()
	p := diffPrinter{c.app.newMargin(object.APIVersion(), time.Time{}), c.app.masker(object.Content)}
	name := p.painter.Paint(render.Bold, render.Escape(object.ID().String()))
	switch root := pair.differences[0]; {
	case pair.before == nil:
		p.add(name + " is added")
		p.block(render.Green, "  + ", root.New)
	case pair.after == nil:
		p.add(name + " is removed")
		p.block(render.Red, "  - ", root.Old)
	default:
		p.add(name)
		for _, difference := range pair.differences {
			p.difference(difference)
		}
	}
	return p.String()
}

func (p diffPrinter) difference(d managedfields.Difference) {
	path, notes := fieldpath.FormatPath(d.Path()), p.notes(d)
	switch d.Type {
	case managedfields.DifferenceAdded:
		p.oneSide(render.Green, "+ ", path, d.New, notes)
	case managedfields.DifferenceRemoved:
		p.oneSide(render.Red, "- ", path, d.Old, notes)
	case managedfields.DifferenceReordered:
		p.addValue("  "+p.painter.Paint(render.Yellow, "~ "+path)+":", "reordered", notes...)
		p.add(p.painter.Paint(render.Red, "      - "+p.order(d.Old)))
		p.add(p.painter.Paint(render.Green, "      + "+p.order(d.New)))
	case managedfields.DifferenceModified:
		p.modified("  "+p.painter.Paint(render.Yellow, "~ "+path)+":", d, notes)
	}
}

func (p diffPrinter) value(field *managedfields.Field) any {
	return p.masker.Value(field.Path(), field.Value)
}

func (p diffPrinter) oneSide(style render.Style, sign, path string, field *managedfields.Field, notes []string) {
	if inline := render.Inline(p.value(field)); render.Width(inline) <= widestInlineValue {
		p.addValue("  "+p.painter.Paint(style, sign+path)+":", inline, notes...)
		return
	}
	p.add("  "+p.painter.Paint(style, sign+path)+":", notes...)
	p.block(style, "      "+sign, field)
}

func (p diffPrinter) block(style render.Style, lead string, field *managedfields.Field) {
	for line := range strings.Lines(string(render.YAML(p.value(field)))) {
		p.add(p.painter.Paint(style, strings.TrimRight(lead+line, " \n")))
	}
}

func (p diffPrinter) modified(head string, d managedfields.Difference, notes []string) {
	before, after := p.value(d.Old), p.value(d.New)
	oldText, wasText := before.(string)
	newText, isText := after.(string)
	switch was, is := render.Inline(before), render.Inline(after); {
	case wasText && isText && strings.Contains(oldText+newText, "\n"):
		p.add(head, notes...)
		p.changedLines(oldText, newText)
	case render.Width(was+is) <= widestInlineValue:
		p.addValue(head, p.painter.Paint(render.Red, was)+" → "+p.painter.Paint(render.Green, is), notes...)
	default:
		p.add(head, notes...)
		p.block(render.Red, "      - ", d.Old)
		p.block(render.Green, "      + ", d.New)
	}
}

// changedLines shows a text of several lines, such as a file in a ConfigMap, as a unified diff.
func (p diffPrinter) changedLines(before, after string) {
	const headerLines = 3
	styles := map[byte]render.Style{'-': render.Red, '+': render.Green, '@': render.Faint}
	for _, line := range slices.Collect(strings.Lines(string(linediff.Diff("old", []byte(before), "new", []byte(after)))))[headerLines:] {
		p.add("      " + p.painter.Paint(styles[line[0]], render.Escape(strings.TrimSuffix(line, "\n"))))
	}
}

// order names a list's items by their keys, or else by their values.
func (p diffPrinter) order(list *managedfields.Field) string {
	names := make([]string, len(list.Children))
	for i, item := range list.Children {
		if item.Element.Key != nil {
			names[i] = fieldpath.FormatPath(fieldpath.Path{item.Element})
		} else {
			names[i] = inlineValue(p.masker, item)
		}
	}
	return strings.Join(names, ", ")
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

// ownersWithin returns everyone who owns field or a part of it.
func ownersWithin(field *managedfields.Field) []*managedfields.Entry {
	if field == nil {
		return nil
	}
	owners := slices.Clone(field.Owners)
	for _, child := range field.Children {
		for _, owner := range ownersWithin(child) {
			if !slices.Contains(owners, owner) {
				owners = append(owners, owner)
			}
		}
	}
	return owners
}

func (c *diffCommand) record(pair objectPair) map[string]any {
	masker := c.app.masker(pair.object().Content)
	changes := make([]any, len(pair.differences))
	for i, d := range pair.differences {
		change := map[string]any{"type": string(d.Type), "path": fieldpath.FormatPath(d.Path())}
		if d.Old != nil {
			change["old"], change["oldOwners"] = masker.Value(d.Old.Path(), d.Old.Value), ownerRecords(ownersWithin(d.Old))
		}
		if d.New != nil {
			change["new"], change["newOwners"] = masker.Value(d.New.Path(), d.New.Value), ownerRecords(ownersWithin(d.New))
		}
		changes[i] = change
	}
	record := identityRecord(pair.object())
	record["changes"] = changes
	return record
}
