package view

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fieldmerge/fieldmerge/evolve"
	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/cli/term"
	"github.com/fieldmerge/fieldmerge/internal/manifest"
	"github.com/fieldmerge/fieldmerge/internal/words"
	"github.com/fieldmerge/fieldmerge/managedfields"
)

func claimsByOwner(claims []managedfields.Claim) [][]managedfields.Claim {
	return runs(claims, func(a, b managedfields.Claim) bool { return a.Owner == b.Owner })
}

// Transferred describes a transfer. next is the manifest that was tried, or nil.
func (o Output) Transferred(obj, next *manifest.Object, options managedfields.TransferOptions, result *managedfields.Edit) Edit {
	m, warnings := o.newMargin(obj), result.Warnings
	var moves []string
	for _, claims := range claimsByOwner(result.Claims) {
		giver := m.painter.Paint(term.Red, "unowned")
		receiver := managedfields.Entry{Manager: options.To, Operation: managedfields.OperationApply, Subresource: options.Subresource}
		if owner := claims[0].Owner; owner != nil {
			giver = m.owner(owner)
			if options.InPlace {
				receiver = *owner
			}
		}
		receiver.APIVersion = obj.APIVersion()
		move := fmt.Sprintf("%s from %s to %s", words.Count(len(claims), "field"), giver, m.owner(&receiver))
		if !o.Full {
			moves = append(moves, move)
			continue
		}
		m.say("  ", move+":")
		for _, claim := range claims {
			m.say("    ", fieldpath.FormatPath(claim.Path))
		}
	}
	switch {
	case next == nil:
	case !o.ForPeople():
		for _, deleted := range result.Deleted {
			warnings = append(warnings, "the next apply would delete "+fieldpath.FormatPath(deleted.Path()))
		}
	case result.Refusals != nil:
		m.say("  ", "the next apply of "+term.Escape(next.File())+" would be refused")
	case len(result.Deleted) == 0:
		m.say("  ", "the next apply of "+term.Escape(next.File())+" would delete nothing")
	default:
		m.say("  ", "the next apply of "+term.Escape(next.File())+" would delete or reset:")
		for _, deleted := range result.Deleted {
			m.draw("    ", m.differenceRow(deleted))
		}
	}
	return Edit{Object: obj, Changed: result.Object, Warnings: warnings, headline: strings.Join(moves, "; "), summary: m.String()}
}

// Forgotten describes what forget does.
func (o Output) Forgotten(obj *manifest.Object, result *managedfields.Edit) Edit {
	if result.Object == nil {
		return Edit{Object: obj}
	}
	m := o.newMargin(obj)
	for _, claims := range claimsByOwner(result.Claims) {
		m.add(fmt.Sprintf("  %s gives up %s", m.owner(claims[0].Owner), words.Count(len(claims), "field")))
	}
	switch {
	case len(result.Claims) == 0:
		m.add("  the damaged entries go")
	case len(result.Unowned) == 0:
		m.add("  no field becomes unowned")
	default:
		m.add(m.painter.Paint(term.Red, "  now unowned, with their values kept:"))
	}
	for _, path := range result.Unowned {
		m.say("    ", fieldpath.FormatPath(path))
	}
	return Edit{Object: obj, Changed: result.Object, Warnings: result.Warnings, summary: m.String()}
}

// Repaired describes what evolve --fix does.
func (o Output) Repaired(obj *manifest.Object, repair *evolve.Repair) Edit {
	edit, prefix := Edit{Object: obj, Changed: repair.Object}, ""
	m := o.blankMargin()
	m.findings(repair.Mended, "mended", explained{})
	m.findings(repair.Remaining, "", explained{})
	edit.summary = m.String()
	if slices.ContainsFunc(repair.Remaining, isUnsafe) {
		edit.Refusal, prefix = errors.New(FindingLine(repair.Remaining[0])), "left alone: "
		edit.summary += "  The object is left alone.\n"
	}
	if !o.ForPeople() {
		for _, f := range repair.Remaining {
			edit.Warnings = append(edit.Warnings, prefix+FindingLine(f))
		}
	}
	return edit
}
