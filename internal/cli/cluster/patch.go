package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/fieldmerge/fieldmerge/internal/cli/cluster/undo"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
	"github.com/fieldmerge/fieldmerge/managedfields"
	"github.com/fieldmerge/fieldmerge/selector"
)

// afterConflict has much jitter, or we might run in step with a periodic writer.
var afterConflict = wait.Backoff{Steps: 20, Duration: 5 * time.Millisecond, Factor: 1.1, Jitter: 4}

// State says how the write of one object ended.
type State int

// The states of a Result.
const (
	// Written means that the entries were changed.
	Written State = iota
	// Unneeded means that the object, read again, needed no change.
	Unneeded
	// Deleted means that the object no longer exists.
	Deleted
	// Failed means that Result.Err kept the change from being made.
	Failed
)

// Result is the end of one object's write.
type Result struct {
	// Record names the object.
	Record undo.Record
	State  State
	Err    error
}

// replan returns the change for an object as it is now, or nil for none.
type replan func(present *unstructured.Unstructured) (*undo.Record, error)

func resourceOf(record undo.Record) selector.Resource {
	kind := schema.FromAPIVersionAndKind(record.APIVersion, record.Kind)
	return selector.Resource{Group: kind.Group, Version: kind.Version, Kind: kind.Kind, Plural: record.Resource, Namespaced: record.Namespace != ""}
}

// write sends a change, and plans it anew whenever the object has moved on. A
// stale change is planned anew before it is sent at all.
func (c *Client) write(ctx context.Context, change undo.Record, stale bool, again replan) Result {
	result, rehearsed := Result{Record: change, State: Written}, false
	err := retrying(afterConflict, apierrors.IsConflict, func() error {
		if stale {
			present, err := c.Get(ctx, resourceOf(change), change.Namespace, change.Name)
			if err != nil {
				return err
			}
			next, err := again(present)
			if err != nil || next == nil {
				result.State = Unneeded
				return err
			}
			change = *next
		}
		stale = true
		if !rehearsed {
			if err := c.patch(ctx, change, metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}}); err != nil {
				return err
			}
			rehearsed = true
		}
		return c.patch(ctx, change, metav1.PatchOptions{})
	})
	switch {
	case isMissing(err, change.Name):
		result.State = Deleted
	case apierrors.IsConflict(err):
		result.State, result.Err = Failed, fmt.Errorf("another writer changed it during each of %d attempts", afterConflict.Steps)
	case err != nil:
		result.State, result.Err = Failed, err
	}
	return result
}

// isMissing tells a deleted object from a version that is no longer served.
func isMissing(err error, name string) bool {
	var status apierrors.APIStatus
	return apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err) && errors.As(err, &status) &&
		status.Status().Details != nil && status.Status().Details.Name == name
}

// patch sends managedFields alone. A server answers 200 even where it ignores
// the entries or erases them all, so a dry run goes first.
func (c *Client) patch(ctx context.Context, change undo.Record, options metav1.PatchOptions) error {
	body, err := managedfields.Patch(change.ObjectWith(change.Before), change.ObjectWith(change.After))
	if err != nil {
		return err
	}
	answer, err := at(c.objects, resourceOf(change), change.Namespace).Patch(quiet(ctx), change.Name, types.JSONPatchType, body, options)
	if err != nil {
		return c.explain(err)
	}
	switch stored := object.ManagedFields(answer.Object); {
	case len(stored) == 0 && len(change.After) > 0:
		return errors.New("the server erases all managedFields on a write, as it does when an object does not fit its schema or an entry's version is gone")
	case sameClaims(stored, change.Before) && !sameClaims(change.After, change.Before):
		return errors.New("the server does not accept the new managedFields")
	}
	return nil
}

// sameClaims reports whether two lists of entries differ at most in their order
// and times. It takes them as they are stored, since some may be damaged.
func sameClaims(a, b []any) bool {
	claims := func(entries []any) (texts []string) {
		for _, entry := range entries {
			fields, _ := entry.(map[string]any)
			text, _ := json.Marshal([]any{fields["manager"], fields["operation"], fields["subresource"], fields["apiVersion"], fields["fieldsV1"]})
			texts = append(texts, string(text))
		}
		return slices.Sorted(slices.Values(texts))
	}
	return slices.Equal(claims(a), claims(b))
}
