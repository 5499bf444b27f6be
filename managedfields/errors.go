package managedfields

import (
	"fmt"
	"strings"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/openapi"
)

// Conflict is a field that an apply would change although another owns it.
type Conflict struct {
	Owner Entry
	// Path is in the schema of the owner's version.
	Path fieldpath.Path
}

// ConflictError is the refusal of an apply that was not forced.
type ConflictError struct {
	// Conflicts are in the order of the server's message.
	Conflicts []Conflict
}

// Error returns the server's message.
func (e *ConflictError) Error() string {
	if len(e.Conflicts) == 1 {
		return fmt.Sprintf("Apply failed with 1 conflict: conflict with %s: %s", e.Conflicts[0].Owner, e.Conflicts[0].Path)
	}
	var lines []string
	for i, conflict := range e.Conflicts {
		if i == 0 || !conflict.Owner.SameOwner(e.Conflicts[i-1].Owner) {
			lines = append(lines, fmt.Sprintf("conflicts with %s:", conflict.Owner))
		}
		lines = append(lines, "- "+conflict.Path.String())
	}
	return fmt.Sprintf("Apply failed with %d conflicts: %s", len(e.Conflicts), strings.Join(lines, "\n"))
}

// SchemaError says that an object does not fit its kind's schema.
type SchemaError struct {
	Kind            openapi.GroupVersionKind
	Namespace, Name string
	// Live is true if the fault is in the live object, not in the request.
	Live bool
	// Err is usually a typed.ValidationErrors, which has the path of each fault.
	Err error
}

// Error returns the message that the server gives an apply.
func (e *SchemaError) Error() string {
	role := "patch"
	if e.Live {
		role = "live"
	}
	return fmt.Sprintf("failed to create typed %s object (%s/%s; %s): %v", role, e.Namespace, e.Name, e.Kind, e.Err)
}

// Unwrap returns the faults.
func (e *SchemaError) Unwrap() error { return e.Err }

// RequestError is the refusal of a request before any merge: for its manager,
// its subresource, or its object's kind, name, uid or resourceVersion.
type RequestError struct {
	// Code is the HTTP status that the server answers with.
	Code int
	// Path leads to the field at fault, if that is in the request's object.
	Path    fieldpath.Path
	Message string
}

// Error returns the message.
func (e *RequestError) Error() string { return e.Message }

// VersionError says that an entry names a version which has been deleted from
// its CustomResourceDefinition. Every apply fails while that entry exists.
type VersionError struct {
	APIVersion string
}

// Error returns the server's message.
func (e *VersionError) Error() string {
	return "request to convert CR to an invalid group/version: " + e.APIVersion
}

// EntryError says which entry is damaged, and why.
type EntryError struct {
	// Index is the entry's position in metadata.managedFields, or -1 if that
	// is not a list at all.
	Index int
	// Manager is the entry's manager, if it could be read.
	Manager string
	Err     error
}

// Error names the entry by its position and manager, and gives the cause.
func (e *EntryError) Error() string {
	switch {
	case e.Index < 0:
		return fmt.Sprintf(".metadata.managedFields: %v", e.Err)
	case e.Manager == "":
		return fmt.Sprintf(".metadata.managedFields[%d]: %v", e.Index, e.Err)
	}
	return fmt.Sprintf(".metadata.managedFields[%d] (manager %q): %v", e.Index, e.Manager, e.Err)
}

// Unwrap returns the cause.
func (e *EntryError) Unwrap() error { return e.Err }

// EntryErrors lists the damaged entries of an object.
type EntryErrors []*EntryError

// Error describes each damaged entry on a line of its own.
func (e EntryErrors) Error() string {
	lines := make([]string, len(e))
	for i, damaged := range e {
		lines[i] = damaged.Error()
	}
	return strings.Join(lines, "\n")
}

// Unwrap returns the error of each entry.
func (e EntryErrors) Unwrap() []error {
	errs := make([]error, len(e))
	for i, damaged := range e {
		errs[i] = damaged
	}
	return errs
}

// OptionsError says that the options of [Transfer] or [Forget] ask for nothing,
// or for things that do not go together.
type OptionsError struct{ Message string }

// Error returns the message.
func (e *OptionsError) Error() string { return e.Message }

// FieldError says that one field keeps [Transfer], [Forget] or [Extract] from
// doing its job, such as a field that is part of an atomic value.
type FieldError struct {
	Path fieldpath.Path
	// Message names the path too. Its wording may change.
	Message string
}

// Error returns the message.
func (e *FieldError) Error() string { return e.Message }

func fieldError(path fieldpath.Path, format string, args ...any) error {
	return &FieldError{Path: path, Message: fmt.Sprintf(format, args...)}
}
