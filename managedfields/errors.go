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

// RequestError is the refusal of a request for its envelope: its manager, its
// subresource, or the identity of its object.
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
