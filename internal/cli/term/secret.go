package term

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
)

// masked stands in for a secret value. Scalar and Inline write it as maskText,
// without the quotes that a string of that text would have.
type masked struct{}

const maskText = "(secret)"

// MarshalJSON makes a masked value a string in output for programs.
func (masked) MarshalJSON() ([]byte, error) { return []byte(`"` + maskText + `"`), nil }

// openFields are the top-level fields of a Secret that show. All others are
// masked, so that a misspelt stringData gives nothing away.
var openFields = []string{"apiVersion", "kind", "metadata", "type", "immutable"}

// secretAnnotation matches the annotations in which kubectl and other tools keep their
// own copy of the manifest, or of a token.
var secretAnnotation = regexp.MustCompile(`last-?applied|^kapp\.k14s\.io/original$|^objectset\.rio\.cattle\.io/applied$|^openshift\.io/token-secret\.value$`)

// Masker hides the secret values of one object from people. The zero Masker
// hides nothing.
type Masker struct{ secret bool }

// MaskerFor returns the Masker of obj, which hides nothing unless it is a Secret.
func MaskerFor(obj map[string]any) Masker {
	// A custom group has a dot; anything else is v1, or a slip for it.
	custom := strings.Contains(object.APIVersion(obj), ".")
	return Masker{secret: strings.EqualFold(object.Kind(obj), "Secret") && !custom}
}

// Value returns v, the value at path, with its secret parts replaced by a value
// that Scalar and Inline write as "(secret)". A nil path masks the whole object.
// v is not changed.
func (m Masker) Value(path fieldpath.Path, v any) any {
	if !m.secret {
		return v
	}
	names := make([]string, len(path))
	for i, pe := range path {
		if pe.FieldName != nil {
			names[i] = *pe.FieldName
		}
	}
	return mask(names, v)
}

// mask goes down only where a secret may lie.
func mask(names []string, v any) any {
	isSecret := len(names) > 0 && !slices.Contains(openFields, names[0]) ||
		len(names) > 2 && names[0] == "metadata" && names[1] == "annotations" && secretAnnotation.MatchString(names[2])
	isAround := len(names) <= 2 && slices.Equal(names, []string{"metadata", "annotations"}[:len(names)])
	fields, isMap := v.(map[string]any)
	switch {
	case v == nil, !isSecret && !isAround:
		return v
	case !isMap:
		return masked{}
	}
	copied := make(map[string]any, len(fields))
	for name, child := range fields {
		copied[name] = mask(append(slices.Clip(names[:min(len(names), 3)]), name), child)
	}
	return copied
}

// quotedValue matches the end of an engine message that says what it found.
var quotedValue = regexp.MustCompile(`\bgot .*`)

// Message returns an error message about the object without the values it quotes.
func (m Masker) Message(text string) string {
	if !m.secret {
		return text
	}
	return quotedValue.ReplaceAllLiteralString(text, "got "+maskText)
}

// Error returns err with its text masked as by Message.
func (m Masker) Error(err error) error { return &maskedError{err, m} }

type maskedError struct {
	err    error
	masker Masker
}

// Error leaves out all that a server said: its validation and its webhooks quote values in any form.
func (e *maskedError) Error() string {
	text := e.err.Error()
	if status := (*apierrors.StatusError)(nil); e.masker.secret && errors.As(e.err, &status) {
		answer := status.Status()
		var fields []string
		for _, cause := range cmp.Or(answer.Details, &metav1.StatusDetails{}).Causes {
			fields = append(fields, " "+cause.Field)
		}
		summary := fmt.Sprintf("the server answered %d %s%s; its message may quote the Secret, so only --show-secrets shows it", answer.Code, answer.Reason, strings.Join(fields, ","))
		text = strings.Replace(text, status.Error(), summary, 1)
	}
	return e.masker.Message(text)
}
func (e *maskedError) Unwrap() error { return e.err }
