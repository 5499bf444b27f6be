// Package recorded reads testdata/recorded, the requests that were sent to a
// real kube-apiserver together with its answers, and compares predictions with
// such answers.
//
// A file holds one history, a step a line. A step leaves out its "crd" if that
// is the previous step's, and its "live" if that is what the previous step left.
// An empty one stands for none.
package recorded

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	kjson "sigs.k8s.io/json"
)

// The classes of a refusal.
const (
	ClassConflict   = "conflict"
	ClassMerge      = "merge"      // an object does not fit the schema, or a version is gone
	ClassRequest    = "request"    // refused for its envelope
	ClassValidation = "validation" // refused after a successful merge
)

// Step is one request and its answer. It stands alone: Load fills in CRD and Live.
type Step struct {
	// Name is the history's name and the step's number, counted from 1: "noop-time/2".
	Name        string         `json:"-"`
	Op          string         `json:"op"` // "apply" or "update"
	Manager     string         `json:"manager"`
	Force       bool           `json:"force"`
	Subresource string         `json:"subresource"`
	CRD         map[string]any `json:"crd"`  // nil for a built-in kind
	Live        map[string]any `json:"live"` // nil for a create
	Request     map[string]any `json:"request"`
	// Clock is given if the request came in the same second as the write before it.
	Clock time.Time `json:"now,omitzero"`

	Result     map[string]any `json:"result"`
	Error      Status         `json:"error"`
	ErrorClass string         `json:"errorClass"` // "" if there is a Result
}

// Status is the server's refusal.
type Status struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

// Release is that of the server which answered.
const Release = "1.34"

// Dir returns the folder of the recordings, for a program that runs anywhere in
// the source tree.
func Dir() string {
	folder := filepath.Join("testdata", "recorded")
	above, _ := os.Getwd()
	for ; above != filepath.Dir(above); above = filepath.Dir(above) {
		if _, err := os.Stat(filepath.Join(above, folder)); err == nil {
			return filepath.Join(above, folder)
		}
	}
	return folder
}

// Load returns the steps of every history in a folder, in order. Steps share
// their objects, so copy one before changing it.
func Load(dir string) ([]Step, error) {
	files, err := filepath.Glob(filepath.Join(dir, "*.json"))
	if err != nil {
		return nil, err
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("%s holds no recordings", dir)
	}
	var all []Step
	for _, file := range files {
		steps, err := loadHistory(file)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		all = append(all, steps...)
	}
	return all, nil
}

func loadHistory(file string) ([]Step, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var history struct {
		Steps []Step `json:"steps"`
	}
	if err := kjson.UnmarshalCaseSensitivePreserveInts(text, &history); err != nil {
		return nil, err
	}
	var crd, live map[string]any
	for i := range history.Steps {
		step := &history.Steps[i]
		step.Name = fmt.Sprintf("%s/%d", strings.TrimSuffix(filepath.Base(file), ".json"), i+1)
		if step.CRD == nil {
			step.CRD = crd
		}
		if step.Live == nil {
			step.Live = live
		}
		if len(step.CRD) == 0 {
			step.CRD = nil
		}
		if len(step.Live) == 0 {
			step.Live = nil
		}
		crd, live = step.CRD, step.Result
		if live == nil {
			live = step.Live
		}
	}
	return history.Steps, nil
}
