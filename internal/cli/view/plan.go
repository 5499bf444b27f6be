package view

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/fieldmerge/fieldmerge/evolve"
	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/cli/input"
	"github.com/fieldmerge/fieldmerge/internal/cli/term"
	"github.com/fieldmerge/fieldmerge/internal/kube/record"
	"github.com/fieldmerge/fieldmerge/internal/manifest"
	"github.com/fieldmerge/fieldmerge/internal/words"
	"github.com/fieldmerge/fieldmerge/managedfields"
	"github.com/fieldmerge/fieldmerge/openapi"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// NotPredicted lists what a plan leaves out.
const NotPredicted = "webhooks, CEL rules, checks of single values in built-in kinds"

// Prediction is the plan for one manifest. Its live object is nil in a create.
type Prediction struct {
	manifest.Pair
	Plan    *managedfields.Plan
	Catalog *openapi.Catalog
	// Findings say what the change of a CRD does to its objects.
	Findings []evolve.Finding
}

// identity is that of the object which is written, at the version of the plan's
// paths. Only for a Scale does that differ from the manifest's.
func (p Prediction) identity() record.Identity {
	identity := identityOf(cmp.Or(p.Live, p.Manifest))
	if identity.Kind == p.Manifest.ID().Kind {
		identity.APIVersion = p.Manifest.APIVersion()
	}
	return identity
}

// Plans is the report of apply and update.
type Plans struct {
	Output
	Operation managedfields.Operation
	Manager   string
	// Explain prints the plans for programs, in place of the stored objects.
	Explain bool
	// Summary gives each object one line, and ExitCode makes any change a finding.
	Summary, ExitCode bool
	// Where tells how a command finds a live object again.
	Where func(*manifest.Object) input.Whereabouts
	// Unlisted is nil without --prune.
	Unlisted *input.Unlisted

	stream   *term.Stream
	outcomes map[managedfields.Outcome]int
	total    int

	// The rest is for people.
	texts     []*planText
	managers  []string
	explained explained
	cures     cureCounts
	// inFiles is set once a cure names a file, and cut once something is left out.
	inFiles, cut bool
}

func (r *Plans) open() {
	if r.stream != nil {
		return
	}
	r.stream, r.outcomes, r.explained = r.encoding().Objects(r.Out), map[managedfields.Outcome]int{}, explained{}
	if r.Explain {
		r.stream = r.encoding().Items(r.Out)
	}
}

// Add takes one plan. Programs get it at once, and people when all are known.
func (r *Plans) Add(p Prediction) (err error) {
	r.open()
	r.total++
	r.outcomes[p.Plan.Outcome]++
	switch {
	case r.ForPeople():
		r.texts = append(r.texts, r.text(p))
		return nil
	case r.Explain:
		return r.stream.Add(r.record(p))
	case p.Plan.Conflict != nil:
		err = r.stream.Add(conflictStatus(p))
	case p.Plan.Refusals != nil:
		err = r.stream.Add(r.refusalStatus(p))
	default:
		err = r.stream.Add(p.Plan.Object)
	}
	if warnings := r.warnings(p); err == nil && len(warnings) > 0 {
		// On a terminal, the warnings then stand below their object.
		err = r.Out.Flush()
		r.warn(p.ID().String(), warnings)
	}
	return err
}

func (r *Plans) warnings(p Prediction) (warnings []warning) {
	for _, w := range p.Plan.Warnings {
		if slices.ContainsFunc(p.Plan.Refusals, func(r managedfields.Refusal) bool { return says(r, w) }) {
			continue
		}
		shown := warning{text: r.Masker(p.Manifest.Content).Message(w.Message)}
		if len(w.Path) > 0 {
			shown.text = fieldpath.FormatPath(w.Path) + ": " + shown.text
		}
		if w.Transfer != nil && !r.ForPeople() {
			shown.hint = "to have your next apply remove it: " + r.transferCommand(r.Where(p.Live), w.Transfer)
		}
		warnings = append(warnings, shown)
	}
	return warnings
}

// says reports whether a refusal leaves nothing for a warning to add.
func says(r managedfields.Refusal, w managedfields.Warning) bool {
	return w.Rule == managedfields.WarnRefusedNull || w.Rule == managedfields.WarnLeftBehind && w.Path.Equals(r.Kept)
}

// Close reports a conflict or a refusal as a finding.
func (r *Plans) Close(failed int) (bool, error) {
	r.open()
	found := r.outcomes[managedfields.OutcomeConflict]+r.outcomes[managedfields.OutcomeRefused] > 0 ||
		r.ExitCode && r.total+r.prunable() > r.outcomes[managedfields.OutcomeUnchanged]
	switch {
	case r.total == 0 && r.Failed() && !r.isMarkdown():
		return false, nil
	case r.ForPeople():
		return found, r.printReview(r.review(failed))
	}
	return found, cmp.Or(r.pruneForPrograms(), r.stream.Close())
}

func (r *Plans) review(failed int) review {
	of := func(o managedfields.Outcome) count { return count{string(o), r.outcomes[o]} }
	all := review{
		heading:  fmt.Sprintf("Plan of an %s by %s", strings.ToLower(string(r.Operation)), managerText(r.Manager)),
		sections: r.commonSections(),
		counts: append(
			[]count{of(managedfields.OutcomeCreated), of(managedfields.OutcomeChanged), of(managedfields.OutcomeUnchanged), {"in conflict", r.outcomes[managedfields.OutcomeConflict]}},
			nonZero(of(managedfields.OutcomeRefused), of(managedfields.OutcomeDeleted), count{"failed", failed})...),
	}
	if r.total+failed != 1 {
		all.total = words.Count(r.total+failed, "object") + ": " + sentence(all.counts) + "."
	}
	for _, t := range r.texts {
		s := t.finish()
		r.cut = r.cut || t.cut
		isToldElsewhere := s.body == "" && s.warnings == nil && (len(t.rows) > 0 || s.summary == string(managedfields.OutcomeUnchanged))
		if !isToldElsewhere || r.Full || r.Summary || r.total == 1 {
			all.sections = append(all.sections, s)
		}
	}
	r.addPrunable(&all)
	all.footer = append(all.footer, r.cures.footer()...)
	if r.inFiles {
		all.footer = append(all.footer, onlyShown)
	}
	if r.cut {
		all.footer = append(all.footer, wasCut)
	}
	all.footer = append(all.footer, "Not predicted: "+NotPredicted+".")
	return all
}

// conflictStatus is the server's answer, and in details the object's name, which
// tells the Statuses in a List apart.
func conflictStatus(p Prediction) *metav1.Status {
	details := &metav1.StatusDetails{Kind: p.ID().Kind, Name: p.ID().Name}
	for _, c := range p.Plan.Conflict.Conflicts {
		details.Causes = append(details.Causes, metav1.StatusCause{
			Type: metav1.CauseTypeFieldManagerConflict, Message: fmt.Sprint("conflict with ", c.Owner), Field: c.Path.String(),
		})
	}
	return failure(http.StatusConflict, metav1.StatusReasonConflict, p.Plan.Conflict.Error(), details)
}

// record is the library's, masked and with commands.
func (r *Plans) record(p Prediction) *record.Plan {
	masker := r.Masker(p.Manifest.Content)
	plan := record.OfPlan(p.Plan, masker.Value)
	plan.Identity, plan.NoCure = p.identity(), masker.Message(plan.NoCure)
	for i := range plan.Refusals {
		plan.Refusals[i].Message = masker.Message(plan.Refusals[i].Message)
	}
	for i, w := range p.Plan.Warnings {
		if plan.Warnings[i].Message = masker.Message(w.Message); w.Transfer != nil {
			plan.Warnings[i].Command = r.transferCommand(r.Where(p.Live), w.Transfer)
		}
	}
	if plan.Cure != nil {
		plan.Cure.Commands = r.commands(r.Where(p.Live), p.Plan.Cure)
	}
	return plan
}
