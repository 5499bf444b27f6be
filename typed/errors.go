package typed

import (
	"strings"

	"github.com/fieldmerge/fieldmerge/internal/engine/walk"
)

// A ValidationError is a fault at one path of a value.
type ValidationError struct {
	Path         string
	ErrorMessage string
}

// Error returns the path, unless that is the root, and the message.
func (ve ValidationError) Error() string {
	if ve.Path == "" {
		return ve.ErrorMessage
	}
	return ve.Path + ": " + ve.ErrorMessage
}

// ValidationErrors are the faults that one operation found.
type ValidationErrors []ValidationError

func errorsOf(problems []walk.Problem) error {
	if len(problems) == 0 {
		return nil
	}
	errs := make(ValidationErrors, len(problems))
	for i, problem := range problems {
		errs[i] = ValidationError{problem.Path, problem.Message}
	}
	return errs
}

// Error returns a single fault as it is, and several on a line each.
func (errs ValidationErrors) Error() string {
	if len(errs) == 1 {
		return errs[0].Error()
	}
	var text strings.Builder
	text.WriteString("errors:")
	for _, err := range errs {
		text.WriteString("\n  " + err.Error())
	}
	return text.String()
}

// WithPath sets the path of every error, in place, and returns errs.
func (errs ValidationErrors) WithPath(p string) ValidationErrors {
	for i := range errs {
		errs[i].Path = p
	}
	return errs
}

// WithPrefix puts prefix before the path of every error, in place, and returns errs.
func (errs ValidationErrors) WithPrefix(prefix string) ValidationErrors {
	for i := range errs {
		errs[i].Path = prefix + errs[i].Path
	}
	return errs
}

// WithLazyPrefix is WithPrefix, but calls fn only if there are errors.
func (errs ValidationErrors) WithLazyPrefix(fn func() string) ValidationErrors {
	if len(errs) == 0 || fn == nil {
		return errs
	}
	return errs.WithPrefix(fn())
}
