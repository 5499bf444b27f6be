package view

import (
	"github.com/fieldmerge/fieldmerge/internal/cli/term"
	"github.com/fieldmerge/fieldmerge/internal/kube/record"
	"github.com/fieldmerge/fieldmerge/internal/words"
)

func (r *Plans) prunable() int {
	if r.Unlisted == nil {
		return 0
	}
	return len(r.Unlisted.Objects)
}

func (r *Plans) lookedAt() string { return "--prune looked at " + r.Unlisted.Scope + "." }

func (r *Plans) addPrunable(all *review) {
	if r.Unlisted == nil {
		return
	}
	all.counts, all.footer = append(all.counts, count{"to prune", r.prunable()}), append(all.footer, term.Escape(r.lookedAt()))
	if r.prunable() == 0 {
		all.footer[len(all.footer)-1] += " It found nothing."
		return
	}
	m := r.blankMargin()
	for _, obj := range r.Unlisted.Objects {
		var notes []string
		if len(obj.OtherAppliers) > 0 {
			notes = []string{"also applied by " + words.Quoted(obj.OtherAppliers)}
		}
		m.addSigned("  ", lookRemoved, term.Escape(obj.ID().String()), notes...)
	}
	m.say("  ", "An apply does not delete them, and neither does this command.")
	all.sections = append(all.sections, section{
		title: "To prune", summary: words.Count(r.prunable(), "object") + " that " + managerText(r.Manager) + " applied and no manifest names",
		urgent: true, body: m.String(),
	})
}

// pruneForPrograms adds to the plans. A list of stored objects has no place for it.
func (r *Plans) pruneForPrograms() error {
	if r.Unlisted == nil {
		return nil
	}
	for _, obj := range r.Unlisted.Objects {
		if !r.Explain {
			r.Notef("to prune: %s", obj.ID())
		} else if err := r.stream.Add(&record.Plan{Identity: identityOf(obj.Object), Outcome: "prunable", Changes: []record.Change{}, Warnings: []record.Warning{}}); err != nil {
			return err
		}
	}
	r.Notef("%s", r.lookedAt())
	return nil
}
