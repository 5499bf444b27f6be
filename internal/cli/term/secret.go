package term

import (
	"regexp"
	"slices"
	"strings"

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

// secretPlaces are masked although they lie in an open field. Tools other than
// kubectl keep their own copy of the manifest in an annotation.
var secretPlaces = [][]string{
	{"metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration"},
	{"metadata", "annotations", "kapp.k14s.io/original"},
	{"metadata", "annotations", "objectset.rio.cattle.io/applied"},
	{"metadata", "annotations", "openshift.io/token-secret.value"},
}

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
	if len(names) > 0 && !slices.Contains(openFields, names[0]) {
		return maskBelow(v, nil)
	}
	if obj, isMap := v.(map[string]any); isMap && len(names) == 0 {
		copied := make(map[string]any, len(obj))
		for name, child := range obj {
			copied[name] = m.Value(fieldpath.Path{{FieldName: &name}}, child)
		}
		return copied
	}
	for _, place := range secretPlaces {
		if n := min(len(place), len(names)); slices.Equal(place[:n], names[:n]) {
			v = maskBelow(v, place[n:])
		}
	}
	return v
}

func maskBelow(v any, names []string) any {
	m, isMap := v.(map[string]any)
	if !isMap {
		if v == nil {
			return nil
		}
		return masked{}
	}
	copied := make(map[string]any, len(m))
	for key, child := range m {
		switch {
		case len(names) == 0:
			child = maskBelow(child, nil)
		case key == names[0]:
			child = maskBelow(child, names[1:])
		}
		copied[key] = child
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

func (e *maskedError) Error() string { return e.masker.Message(e.err.Error()) }
func (e *maskedError) Unwrap() error { return e.err }
