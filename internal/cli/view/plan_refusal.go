package view

import (
	"fmt"
	"net/http"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/cli/term"
	"github.com/fieldmerge/fieldmerge/managedfields"
)

func (t *planText) refusal(r managedfields.Refusal) {
	notes := []string{t.masker.Message(r.Message)}
	if r.Kept != nil {
		kept := fieldpath.FormatPath(r.Kept[max(len(r.Kept)-2, 0):]) + " stays"
		if r.Kept.Equals(r.Path) {
			kept = "it stays"
		}
		if r.Owners != nil {
			kept += ", held by " + t.owners(r.Owners)
		} else {
			kept += ", since nobody owns it"
		}
		notes = appendClause(notes, ";", kept)
	}
	t.addSigned("  ", look{"x", term.Red}, fieldpath.FormatPath(r.Path), notes...)
}

var causeTypes = map[managedfields.RefusalRule]metav1.CauseType{
	managedfields.RefusedImmutable: metav1.CauseTypeFieldValueInvalid,
	managedfields.RefusedOneOf:     metav1.CauseTypeForbidden,
	managedfields.RefusedUnique:    metav1.CauseTypeFieldValueDuplicate,
	managedfields.RefusedRequired:  metav1.CauseTypeFieldValueRequired,
	managedfields.RefusedNull:      metav1.CauseTypeTypeInvalid,
	managedfields.RefusedInvalid:   metav1.CauseTypeFieldValueInvalid,
}

// refusalStatus has the code and the form of the server's answer, in words of our own.
func (r *Plans) refusalStatus(p Prediction) *metav1.Status {
	details := &metav1.StatusDetails{Group: p.ID().Group, Kind: p.ID().Kind, Name: p.ID().Name}
	var causes []string
	for _, refusal := range p.Plan.Refusals {
		cause := metav1.StatusCause{
			Type: causeTypes[refusal.Rule], Field: strings.TrimPrefix(refusal.Indexed.String(), "."), Message: r.Masker(p.Manifest.Content).Message(refusal.Message),
		}
		details.Causes, causes = append(details.Causes, cause), append(causes, cause.Field+": "+cause.Message)
	}
	message := fmt.Sprintf("%s %q is invalid: %s", details.Kind, details.Name, strings.Join(causes, ", "))
	return failure(http.StatusUnprocessableEntity, metav1.StatusReasonInvalid, message, details)
}

func failure(code int32, reason metav1.StatusReason, message string, details *metav1.StatusDetails) *metav1.Status {
	return &metav1.Status{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"},
		Status:   metav1.StatusFailure, Reason: reason, Code: code, Message: message, Details: details,
	}
}
