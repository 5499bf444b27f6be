package undo

import (
	"errors"
	"fmt"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/fieldmerge/fieldmerge/managedfields"
)

// State says how far a change has come.
type State string

// The states. A record of version 1 has none, and counts as Sending.
const (
	// Planned is a change that the server does not have.
	Planned State = "planned"
	// Sending is a change, or its reversal, whose answer has not come.
	Sending State = "sending"
	// Written is a change that the server has stored.
	Written State = "written"
	// Erased is a change in whose place the server stored no managedFields at all.
	Erased State = "erased"
	// Undone is a change that has been taken back.
	Undone State = "undone"
)

// Key tells records apart: a server takes only one write for each resourceVersion.
type Key struct {
	UID string `json:"uid"`
	// ResourceVersion is that of the object that had the entries Before.
	ResourceVersion string `json:"resourceVersion"`
}

// mark is a line that gives the latest record with its key another state.
type mark struct {
	Key
	State State `json:"state"`
}

// Record is one change to the managedFields of one object.
type Record struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Resource   string `json:"resource"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
	Key
	State State `json:"state,omitempty"`
	// Retry, in version 1, says that the previous record of this object met a
	// conflict and was never written.
	Retry bool `json:"retry,omitempty"`
	managedfields.Undo
}

// ObjectWith returns as much of the object as the record knows, with the given entries.
func (r Record) ObjectWith(entries []any) map[string]any {
	return map[string]any{"metadata": map[string]any{"resourceVersion": r.ResourceVersion, "managedFields": entries}}
}

func (r Record) isMark() bool { return r.Kind == "" && r.Name == "" && r.State != "" && r.UID != "" }

// ErrNoUID is for a record that an earlier release made of an object which no patch can change.
var ErrNoUID = errors.New("its object has no uid, and was never written")

// decodeLine reads a record or a mark.
func decodeLine(line []byte) (Record, error) {
	var r Record
	if err := utiljson.Unmarshal(line, &r); err != nil {
		return Record{}, fmt.Errorf("damaged record: %w", err)
	}
	switch r.State {
	case "", Planned, Sending, Written, Erased, Undone:
	default:
		return Record{}, fmt.Errorf("damaged record: unknown state %q", r.State)
	}
	switch {
	case r.isMark():
	case r.APIVersion == "" || r.Kind == "" || r.Resource == "" || r.Name == "":
		return Record{}, errors.New("damaged record: it needs apiVersion, kind, resource, name and uid")
	case r.UID == "":
		return Record{}, fmt.Errorf("%s %s: %w", r.Kind, r.Name, ErrNoUID)
	}
	return r, nil
}
