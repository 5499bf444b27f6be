package view

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/cli/input"
	"github.com/fieldmerge/fieldmerge/internal/cli/term"
	"github.com/fieldmerge/fieldmerge/internal/kube/record"
	"github.com/fieldmerge/fieldmerge/internal/manifest"
	"github.com/fieldmerge/fieldmerge/internal/words"
	"github.com/fieldmerge/fieldmerge/managedfields"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// NotPredicted lists what a plan leaves out.
const NotPredicted = "webhooks, CEL rules, checks of single values in built-in kinds"

// Prediction is the plan for one manifest. Its live object is nil in a create.
type Prediction struct {
	manifest.Pair
	Plan *managedfields.Plan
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
	// Where tells how a command finds a live object again.
	Where func(*manifest.Object) input.Whereabouts

	stream   *term.Stream
	outcomes map[managedfields.Outcome]int
	total    int
	// inFiles is set once a cure names a file.
	inFiles bool
}

func (r *Plans) open() {
	if r.stream != nil {
		return
	}
	r.stream, r.outcomes = r.encoding().Objects(r.Out), map[managedfields.Outcome]int{}
	if r.Explain {
		r.stream = r.encoding().Items(r.Out)
	}
}

// Add prints one plan, and then its warnings.
func (r *Plans) Add(p Prediction) (err error) {
	r.open()
	r.total++
	r.outcomes[p.Plan.Outcome]++
	switch {
	case r.ForPeople():
		err = r.print(r.text(p))
	case r.Explain:
		return r.stream.Add(r.record(p))
	case p.Plan.Conflict != nil:
		err = r.stream.Add(conflictStatus(p))
	case p.Plan.Refusals != nil:
		err = r.stream.Add(r.refusalStatus(p))
	default:
		err = r.stream.Add(p.Plan.Object)
	}
	if err != nil || len(p.Plan.Warnings) == 0 {
		return err
	}
	// On a terminal, the warnings then stand below their plan.
	err = r.Out.Flush()
	for _, warning := range p.Plan.Warnings {
		if slices.ContainsFunc(p.Plan.Refusals, func(r managedfields.Refusal) bool { return says(r, warning) }) {
			continue
		}
		text := r.Masker(p.Manifest.Content).Message(warning.Message)
		if len(warning.Path) > 0 {
			text = fieldpath.FormatPath(warning.Path) + ": " + text
		}
		r.Warnf("%s: %s", p.ID(), text)
		if warning.Transfer != nil && !r.ForPeople() {
			r.Hintf("to have your next apply remove it: %s", r.transferCommand(r.Where(p.Live), warning.Transfer))
		}
	}
	return err
}

// says reports whether a refusal leaves nothing for a warning to add.
func says(r managedfields.Refusal, w managedfields.Warning) bool {
	return w.Rule == managedfields.WarnRefusedNull || w.Rule == managedfields.WarnLeftBehind && w.Path.Equals(r.Kept)
}

// Close reports a conflict or a refusal as a finding.
func (r *Plans) Close(int) (bool, error) {
	r.open()
	found := r.outcomes[managedfields.OutcomeConflict]+r.outcomes[managedfields.OutcomeRefused] > 0
	switch {
	case r.total == 0 && r.Failed():
		return false, nil
	case !r.ForPeople():
		return found, r.stream.Close()
	case r.total != 1:
		r.Printf("%s: %d created, %d changed, %d unchanged, %d in conflict%s%s.\n", words.Count(r.total, "object"),
			r.outcomes[managedfields.OutcomeCreated], r.outcomes[managedfields.OutcomeChanged], r.outcomes[managedfields.OutcomeUnchanged], r.outcomes[managedfields.OutcomeConflict],
			r.countIfAny(managedfields.OutcomeRefused), r.countIfAny(managedfields.OutcomeDeleted))
	}
	if r.inFiles {
		r.Printf("%s\n", onlyShown)
	}
	r.Printf("%s\n", r.Painter().Paint(term.Faint, "Not predicted: "+NotPredicted+"."))
	return found, nil
}

func (r *Plans) countIfAny(o managedfields.Outcome) string {
	if r.outcomes[o] == 0 {
		return ""
	}
	return fmt.Sprintf(", %d %s", r.outcomes[o], o)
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
