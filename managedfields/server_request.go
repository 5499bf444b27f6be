package managedfields

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
	"github.com/fieldmerge/fieldmerge/openapi"
)

// The HTTP statuses of a RequestError.
const (
	statusBadRequest  = 400
	statusNotFound    = 404
	statusConflict    = 409
	statusInvalid     = 422
	statusServerError = 500
)

const maxManagerBytes = 128

func refuse(code int, path fieldpath.Path, format string, arguments ...any) error {
	return &RequestError{Code: code, Path: path, Message: fmt.Sprintf(format, arguments...)}
}

// newWrite checks a request's manager and identity, and takes a copy of its live object.
func (s Server) newWrite(request Request, operation Operation) (*write, error) {
	if request.Manager == "" && operation == OperationUpdate {
		return nil, refuse(statusInvalid, nil, "fieldManager: Required value: the server would take it from the client's User-Agent")
	}
	if err := checkManagerName(request.Manager); err != nil {
		return nil, err
	}
	obj, err := object.Normalized(request.Object)
	if err != nil {
		return nil, refuse(statusBadRequest, nil, "the request's object: %v", err)
	}
	entries, damaged := Entries(request.Live)
	live := request.Live
	if damaged == nil { // Otherwise the copy may have more to say of them.
		live = object.WithoutManagedFields(live)
	}
	if live, err = object.Copy(live); err != nil {
		return nil, refuse(statusBadRequest, nil, "the live object: %v", err)
	}
	kind, err := s.requestKind(obj, live, request.Subresource)
	if err != nil {
		return nil, err
	}
	w := s.writeOf(kind, operation, request)
	w.object, w.liveEntries, w.damaged = obj, entries, damaged
	if err := w.checkIdentity(live); err != nil {
		return nil, err
	}
	if stored, _ := object.Get(obj, "metadata", "managedFields"); stored != nil && operation == OperationApply {
		return nil, refuse(statusBadRequest, object.Path("metadata", "managedFields"), "metadata.managedFields must be nil")
	}
	return w, w.readLive(live)
}

func checkManagerName(name string) error {
	switch {
	case name == "":
		return refuse(statusInvalid, nil, "fieldManager: Required value: is required for apply patch")
	case len(name) > maxManagerBytes:
		return refuse(statusInvalid, nil, "fieldManager: Too long: may not be more than %d bytes", maxManagerBytes)
	case strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) }):
		return refuse(statusInvalid, nil, "fieldManager: Invalid value: %q: must only contain printable characters", name)
	}
	return nil
}

// requestKind returns the kind, at its version, that a request writes to.
func (s Server) requestKind(obj, live map[string]any, subresource string) (*openapi.Kind, error) {
	sent, held := kindOf(obj), kindOf(live)
	target := sent
	switch {
	case live != nil && !isWhole(held):
		return nil, refuse(statusBadRequest, nil, "the live object has no apiVersion or no kind")
	case sent.Version == "":
		return nil, refuse(statusBadRequest, object.Path("apiVersion"), "invalid object type: %s", sent)
	case subresource == subresourceScale && sent != scaleKind:
		return nil, refuse(statusBadRequest, object.Path("kind"), "invalid object type: %s: the scale subresource takes %s", sent, scaleKind)
	case subresource != "" && live == nil:
		return nil, refuse(statusNotFound, nil, "%q not found: a write to a subresource does not create the object", object.String(obj, "metadata", "name"))
	case subresource == subresourceScale:
		target = held
	case sent.Kind == "", live != nil && sent.Kind != held.Kind, live != nil && sent.Group != held.Group && sent.Kind != "Event":
		// Events are the one kind that two groups serve.
		return nil, refuse(statusBadRequest, object.Path("kind"), "invalid object type: %s", sent)
	}
	kind, err := s.Catalog.Lookup(target.APIVersion(), target.Kind)
	var unknown *openapi.UnknownKindError
	if errors.As(err, &unknown) && live != nil && target != held && len(unknown.Versions) > 0 {
		return nil, refuse(statusBadRequest, object.Path("apiVersion"), "invalid object type: %s", sent)
	}
	if err != nil {
		return nil, err
	}
	if !kind.Served {
		return nil, refuse(statusNotFound, object.Path("apiVersion"), "%s is not served", target)
	}
	return kind, checkSubresource(kind, subresource)
}

func kindOf(obj map[string]any) openapi.GroupVersionKind {
	group, version := object.SplitAPIVersion(object.APIVersion(obj))
	return openapi.GroupVersionKind{Group: group, Version: version, Kind: object.Kind(obj)}
}

// checkIdentity refuses a request that names another object than the live one,
// or another state of it.
func (w *write) checkIdentity(live map[string]any) error {
	if object.String(w.object, "metadata", "resourceVersion") == "0" { // It counts as none.
		w.object = object.Clone(w.object)
		object.Delete(w.object, "metadata", "resourceVersion")
	}
	sent := func(name string) string { return object.String(w.object, "metadata", name) }
	held := func(name string) string { return object.String(live, "metadata", name) }
	differs := func(name string) bool { return sent(name) != "" && held(name) != "" && sent(name) != held(name) }
	w.name, w.namespace = sent("name"), cmp.Or(sent("namespace"), held("namespace"))
	if w.kind.Scope == openapi.ScopeCluster {
		w.namespace = ""
	}
	named, _ := object.Get(w.object, "metadata", "name")
	isUpdate, resource := w.owner.Operation == OperationUpdate, strings.TrimSuffix(cmp.Or(w.kind.Plural, w.kind.Kind)+"."+w.kind.Group, ".")
	generated := live == nil && isUpdate && sent("generateName") != ""
	switch {
	case (named == nil || named == "") && !generated:
		return refuse(statusBadRequest, object.Path("metadata", "name"), "metadata.name is required")
	case differs("name"):
		return refuse(statusBadRequest, object.Path("metadata", "name"),
			"the name of the object (%s) does not match the name on the URL (%s)", sent("name"), held("name"))
	case differs("namespace"):
		return refuse(statusBadRequest, object.Path("metadata", "namespace"),
			"the namespace of the object (%s) does not match the namespace on the URL (%s)", sent("namespace"), held("namespace"))
	case live == nil && isUpdate && sent("resourceVersion") != "":
		return refuse(statusServerError, object.Path("metadata", "resourceVersion"), "resourceVersion should not be set on objects to be created")
	case live == nil && !isUpdate && sent("uid") != "":
		return refuse(statusConflict, object.Path("metadata", "uid"), "Operation cannot be fulfilled on %s %q: uid mismatch: "+
			"the provided object specified uid %s, and no existing object was found", resource, w.name, sent("uid"))
	case isUpdate && differs("uid"):
		return refuse(statusConflict, object.Path("metadata", "uid"), "Operation cannot be fulfilled on %s %q: "+
			"Precondition failed: UID in precondition: %s, UID in object meta: %s", resource, w.name, sent("uid"), held("uid"))
	case isUpdate && sent("resourceVersion") == "" && held("resourceVersion") != "" && w.needsResourceVersion():
		return refuse(statusInvalid, object.Path("metadata", "resourceVersion"),
			"%s %q is invalid: metadata.resourceVersion: Invalid value: 0: must be specified for an update", resource, w.name)
	case differs("resourceVersion"):
		return refuse(statusConflict, object.Path("metadata", "resourceVersion"),
			"Operation cannot be fulfilled on %s %q: the object has been modified; please apply your changes to the latest version and try again",
			resource, w.name)
	case differs("uid"):
		return refuse(statusInvalid, object.Path("metadata", "uid"), "metadata.uid: Invalid value: %q: field is immutable", sent("uid"))
	}
	return nil
}

// conditionalKinds are the built-in ones that no update may replace blindly.
var conditionalKinds = []string{
	"APIService", "CSIDriver", "CustomResourceDefinition", "Lease", "MutatingWebhookConfiguration", "PodDisruptionBudget", "RuntimeClass",
	"ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding", "ValidatingWebhookConfiguration",
}

func (w *write) needsResourceVersion() bool {
	return w.owner.Subresource != subresourceScale && (w.kind.Custom || hasCode(w.kind) && slices.Contains(conditionalKinds, w.kind.Kind))
}
