package selector

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validation/path"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
)

// ObjectSpec describes a choice of objects. An object must meet every part
// that is set, so the zero value selects all.
type ObjectSpec struct {
	// Labels is a label selector in its string form, such as "team=a,!canary".
	Labels string
	// LabelSelector holds matchLabels and matchExpressions. Unlike in a
	// workload's spec, nil restricts nothing.
	LabelSelector *metav1.LabelSelector
	// Fields is a field selector, such as "status.phase!=Running".
	Fields string
	// Names are the names to choose from. None means any.
	Names []string
	// Namespaces are the namespaces to choose from. None means all. They do not
	// restrict objects that have no namespace.
	Namespaces []string
}

// Objects selects objects. It is safe for concurrent use.
type Objects struct {
	labels     labels.Selector
	fields     fields.Selector
	names      []string
	namespaces []string
}

// NewObjects parses and checks spec.
func NewObjects(spec ObjectSpec) (*Objects, error) {
	byLabel, err := labels.Parse(spec.Labels)
	if err != nil {
		return nil, fmt.Errorf("label selector %q: %w", spec.Labels, err)
	}
	if spec.LabelSelector != nil {
		structured, err := metav1.LabelSelectorAsSelector(spec.LabelSelector)
		if err != nil {
			return nil, fmt.Errorf("label selector: %w", err)
		}
		requirements, _ := structured.Requirements()
		byLabel = byLabel.Add(requirements...)
	}
	byField, err := fields.ParseSelector(spec.Fields)
	if err != nil {
		return nil, fmt.Errorf("field selector %q: %w", spec.Fields, err)
	}
	if err := errors.Join(checkNames("name", spec.Names), checkNames("namespace", spec.Namespaces)); err != nil {
		return nil, err
	}
	return &Objects{labels: byLabel, fields: byField, names: unique(spec.Names), namespaces: unique(spec.Namespaces)}, nil
}

// checkNames refuses what would change the meaning of a URL: an empty
// namespace, above all, would widen a request to every namespace.
func checkNames(what string, names []string) error {
	for _, name := range names {
		if name == "" {
			return fmt.Errorf("a %s may not be empty", what)
		}
		if faults := path.IsValidPathSegmentName(name); len(faults) > 0 {
			return fmt.Errorf("%s %q %s", what, name, strings.Join(faults, " and "))
		}
	}
	return nil
}

func unique(texts []string) []string {
	var kept []string
	for _, text := range texts {
		if !slices.Contains(kept, text) {
			kept = append(kept, text)
		}
	}
	return kept
}

// Matches reports whether an unstructured object is selected.
func (o *Objects) Matches(object map[string]any) bool {
	if len(o.names) > 0 && !slices.Contains(o.names, textAt(object, "metadata.name")) {
		return false
	}
	namespace := textAt(object, "metadata.namespace")
	if namespace != "" && len(o.namespaces) > 0 && !slices.Contains(o.namespaces, namespace) {
		return false
	}
	return (o.labels.Empty() || o.labels.Matches(labelsOf(object))) && o.fields.Matches(objectFields(object))
}

func labelsOf(object map[string]any) labels.Set {
	stored, _ := valueAt(object, "metadata.labels").(map[string]any)
	set := make(labels.Set, len(stored))
	for key, value := range stored {
		set[key] = scalarText(value)
	}
	return set
}

// Check returns an error if a server would refuse the field selector for r.
// Call it before [Objects.Matches] on files, where a misspelt field would
// otherwise read as empty.
func (o *Objects) Check(r Resource) error {
	for _, requirement := range o.fields.Requirements() {
		if r.SelectableFields != nil && !slices.Contains(r.SelectableFields, requirement.Field) {
			return fmt.Errorf("field label not supported: %s (use %s)", requirement.Field, strings.Join(r.SelectableFields, ", "))
		}
	}
	return nil
}

// Request is one list or watch to send to a server.
type Request struct {
	// Namespace is empty for all namespaces and for a cluster-scoped resource.
	Namespace string
	// Name is set if the request asks for one name. Options say so too.
	Name string
	// Options hold the label and field selectors.
	Options metav1.ListOptions
}

// Requests returns the lists or watches of r that together give each selected
// object once. Every one carries the whole selector, whatever the scope.
func (o *Objects) Requests(r Resource) []Request {
	namespaces, names := o.namespaces, o.names
	if len(namespaces) == 0 || !r.Namespaced {
		namespaces = []string{metav1.NamespaceAll}
	}
	if len(names) == 0 {
		names = []string{""}
	}
	var requests []Request
	for _, namespace := range namespaces {
		for _, name := range names {
			options := metav1.ListOptions{LabelSelector: o.labels.String(), FieldSelector: o.fieldsWithName(name).String()}
			requests = append(requests, Request{Namespace: namespace, Name: name, Options: options})
		}
	}
	return requests
}

func (o *Objects) fieldsWithName(name string) fields.Selector {
	if name == "" {
		return o.fields
	}
	byName := fields.OneTermEqualSelector("metadata.name", name)
	if o.fields.Empty() {
		return byName
	}
	return fields.AndSelectors(byName, o.fields)
}
