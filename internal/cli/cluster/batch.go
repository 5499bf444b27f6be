package cluster

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldmerge/fieldmerge/internal/cli/cluster/undo"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
	"github.com/fieldmerge/fieldmerge/managedfields"
	"github.com/fieldmerge/fieldmerge/selector"
)

// Recompute returns an object with its new managedFields, or nil if it needs
// no change.
type Recompute func(obj *unstructured.Unstructured) (map[string]any, error)

// Batch changes the managedFields of many objects. All the changes go into the
// undo file before the first is sent, and are read back from there one by one.
type Batch struct {
	client *Client
	path   string
	file   *undo.File
	staged []undo.Place
}

// NewBatch returns a batch that saves to the undo file at path. The file is
// made, or continued, when the first change is added.
func (c *Client) NewBatch(path string) *Batch {
	return &Batch{client: c, path: path}
}

// Len returns the number of changes added.
func (b *Batch) Len() int { return len(b.staged) }

// Add saves the change from the entries of obj to those of changed.
func (b *Batch) Add(r selector.Resource, obj *unstructured.Unstructured, changed map[string]any) error {
	if b.file == nil {
		file, err := undo.Append(b.path)
		if err != nil {
			return cannotSave(err)
		}
		b.file = file
	}
	place, err := b.file.Add(newRecord(r, obj, object.ManagedFields(changed)))
	b.staged = append(b.staged, place)
	return cannotSave(err)
}

func cannotSave(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot save the old entries: %w", err)
}

func newRecord(r selector.Resource, obj *unstructured.Unstructured, entries []any) undo.Record {
	return undo.Record{
		APIVersion: obj.GetAPIVersion(), Kind: obj.GetKind(), Resource: r.Plural,
		Namespace: obj.GetNamespace(), Name: obj.GetName(),
		UID: string(obj.GetUID()), ResourceVersion: obj.GetResourceVersion(),
		Before: object.ManagedFields(obj.Object), After: entries,
	}
}

// Commit sends the changes and yields the result of each. An error ends it: the
// undo file or the whole cluster has failed.
func (b *Batch) Commit(ctx context.Context, recompute Recompute) iter.Seq2[Result, error] {
	return results(b.staged, func(place undo.Place) (Result, error) {
		if place == b.staged[0] {
			if err := b.file.Sync(); err != nil {
				return Result{}, cannotSave(err)
			}
		}
		change, err := b.file.Read(place)
		if err != nil {
			return Result{}, err
		}
		return b.client.write(ctx, change, false, func(present *unstructured.Unstructured) (*undo.Record, error) {
			changed, err := recompute(present)
			if err != nil || changed == nil {
				return nil, err
			}
			return b.saveRetry(newRecord(resourceOf(change), present, object.ManagedFields(changed)))
		}), nil
	})
}

// saveRetry replaces the record that met a conflict.
func (b *Batch) saveRetry(retry undo.Record) (*undo.Record, error) {
	retry.Retry = true
	if _, err := b.file.Add(retry); err != nil {
		return nil, cannotSave(err)
	}
	return &retry, cannotSave(b.file.Sync())
}

// Close closes the undo file.
func (b *Batch) Close() error {
	if b.file == nil {
		return nil
	}
	return b.file.Close()
}

// Restore takes back the changes in an undo file. Unless write is set it only
// reads, and Written means that an object would be.
func (c *Client) Restore(ctx context.Context, file *undo.File, index undo.Index, write bool) iter.Seq2[Result, error] {
	return results(index.Objects, func(places []undo.Place) (Result, error) {
		var newestFirst []undo.Record
		for _, place := range slices.Backward(places) {
			record, err := file.Read(place)
			if err != nil {
				return Result{}, err
			}
			newestFirst = append(newestFirst, record)
		}
		needed := false
		result := c.write(ctx, newestFirst[0], true, func(present *unstructured.Unstructured) (*undo.Record, error) {
			change, err := reversal(newestFirst, present)
			needed = change != nil
			if !write {
				return nil, err
			}
			return change, err
		})
		if needed && !write {
			result.State = Written
		}
		return result, nil
	})
}

func reversal(newestFirst []undo.Record, present *unstructured.Unstructured) (*undo.Record, error) {
	if uid := newestFirst[0].UID; string(present.GetUID()) != uid {
		return nil, fmt.Errorf("it is not the object that was changed: its uid is %s, not %s", present.GetUID(), uid)
	}
	reverted := present.Object
	for _, record := range newestFirst {
		var err error
		if reverted, err = managedfields.Revert(reverted, record.ObjectWith(record.Before), record.ObjectWith(record.After)); err != nil {
			return nil, err
		}
	}
	change := newRecord(resourceOf(newestFirst[0]), present, object.ManagedFields(reverted))
	if sameClaims(change.Before, change.After) {
		return nil, nil
	}
	return &change, nil
}

// results stops at a failure that would meet every later object too. One request
// without an answer may be a slow webhook; two in a row are a server that hangs.
func results[T any](items []T, write func(T) (Result, error)) iter.Seq2[Result, error] {
	return func(yield func(Result, error) bool) {
		wasSilent := false
		for _, item := range items {
			result, err := write(item)
			isSilent := errors.As(result.Err, new(silenceError))
			if err == nil && (IsFatal(result.Err) || wasSilent && isSilent) {
				err = result.Err
			}
			wasSilent = isSilent
			if !yield(result, err) || err != nil {
				return
			}
		}
	}
}
