// Package replay predicts a step with managedfields, and says how the prediction
// differs from what the server answered.
package replay

import (
	"errors"
	"fmt"
	"strings"

	"github.com/google/go-cmp/cmp"

	"github.com/fieldmerge/fieldmerge/internal/testutil/recorded"
	"github.com/fieldmerge/fieldmerge/managedfields"
)

// Predict sends a step's request to a predicting server.
func Predict(server managedfields.Server, step recorded.Step) (*managedfields.Result, error) {
	request := managedfields.Request{Live: step.Live, Object: step.Request, Manager: step.Manager, Force: step.Force, Subresource: step.Subresource}
	if step.Op == "apply" {
		return server.Apply(request)
	}
	return server.Update(request)
}

// Mismatch says how the prediction differs from the step's answer, apart from
// the given JSON pointers. It returns "" if they agree.
func Mismatch(server managedfields.Server, step recorded.Step, ignored ...string) string {
	result, err := Predict(server, step)
	if class := refusalClass(result, err, step); class != step.ErrorClass {
		return fmt.Sprintf("predicted refusal %q (%v), but the server's was %q (%s)", class, err, step.ErrorClass, step.Error.Message)
	}
	switch step.ErrorClass {
	case "":
		return cmp.Diff(recorded.Comparable(step.Result, ignored...), recorded.Comparable(result.Object, ignored...))
	case recorded.ClassConflict:
		return cmp.Diff(step.Error.Message, err.Error())
	case recorded.ClassValidation:
		if err == nil && !strings.Contains(step.Error.Message, strings.TrimPrefix(result.RefusedNulls[0].String(), ".")) {
			return fmt.Sprintf("predicted that the null at %s is refused, but the server said: %s", result.RefusedNulls[0], step.Error.Message)
		}
	}
	return ""
}

func refusalClass(result *managedfields.Result, err error, step recorded.Step) string {
	var (
		conflict *managedfields.ConflictError
		schema   *managedfields.SchemaError
		version  *managedfields.VersionError
		request  *managedfields.RequestError
	)
	switch {
	case errors.As(err, &conflict):
		return recorded.ClassConflict
	case errors.As(err, &schema), errors.As(err, &version):
		return recorded.ClassMerge
	case errors.As(err, &request) && request.Code != step.Error.Code:
		return fmt.Sprint("status ", request.Code)
	case request != nil && step.ErrorClass != recorded.ClassConflict:
		return step.ErrorClass // the server meets some faults of the envelope only later
	case request != nil:
		return recorded.ClassRequest
	case err != nil:
		return "untyped"
	case len(result.RefusedNulls) > 0:
		return recorded.ClassValidation
	}
	return ""
}
