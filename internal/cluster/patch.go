package cluster

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fieldmerge/fieldmerge/internal/undo"
	"github.com/fieldmerge/fieldmerge/managedfields"
	"github.com/fieldmerge/fieldmerge/selector"
)

const (
	maxAttempts = 20
	retryPause  = 5 * time.Millisecond
)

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
	state, err := c.attempts(ctx, change, stale, again)
	if isMissing(err, change.Name) {
		state, err = Deleted, nil
	}
	return Result{Record: change, State: state, Err: err}
}

// isMissing tells a deleted object from a version that is no longer served.
func isMissing(err error, name string) bool {
	var status apierrors.APIStatus
	return apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err) && errors.As(err, &status) &&
		status.Status().Details != nil && status.Status().Details.Name == name
}

func (c *Client) attempts(ctx context.Context, change undo.Record, stale bool, again replan) (State, error) {
	rehearsed := false
	for attempt := range maxAttempts {
		if stale || attempt > 0 {
			// Jitter keeps us from running in step with a periodic writer.
			if err := sleep(ctx, rand.N(1+time.Duration(attempt)*retryPause)); err != nil {
				return Failed, err
			}
			present, err := c.Get(ctx, resourceOf(change), change.Namespace, change.Name)
			if err != nil {
				return Failed, err
			}
			next, err := again(present)
			if err != nil {
				return Failed, err
			}
			if next == nil {
				return Unneeded, nil
			}
			change = *next
		}
		var err error
		if !rehearsed {
			err = c.patch(ctx, change, true)
			rehearsed = err == nil
		}
		if err == nil {
			err = c.patch(ctx, change, false)
		}
		if err == nil {
			return Written, nil
		}
		if !apierrors.IsConflict(err) {
			return Failed, err
		}
	}
	return Failed, fmt.Errorf("another writer changed it during each of %d attempts", maxAttempts)
}

// patch sends managedFields alone. A server answers 200 even where it ignores
// the entries or erases them all, so a dry run goes first.
func (c *Client) patch(ctx context.Context, change undo.Record, dryRun bool) error {
	body, err := managedfields.Patch(
		map[string]any{"metadata": map[string]any{"resourceVersion": change.ResourceVersion}},
		map[string]any{"metadata": map[string]any{"managedFields": change.After}},
	)
	if err != nil {
		return err
	}
	r := resourceOf(change)
	request := at(c.rest.Patch(types.JSONPatchType), r, change.Namespace).Name(change.Name).Body(body)
	if dryRun {
		request = request.Param("dryRun", "All")
	}
	answer, err := c.send(ctx, request)
	if err != nil {
		return err
	}
	object, err := decodeObject(r, answer)
	if err != nil {
		return err
	}
	switch stored := undo.EntriesOf(object.Object); {
	case len(stored) == 0 && len(change.After) > 0:
		return errors.New("the server erases all managedFields on a write, as it does when an object does not fit its schema or an entry's version is gone")
	case undo.SameClaims(stored, change.Before) && !undo.SameClaims(change.After, change.Before):
		return errors.New("the server does not accept the new managedFields")
	}
	return nil
}
