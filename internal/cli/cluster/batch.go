package cluster

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldmerge/fieldmerge/internal/cli/cluster/undo"
	"github.com/fieldmerge/fieldmerge/selector"
)

// Recompute returns an object with its new managedFields, or nil if it needs
// no change.
type Recompute func(obj *unstructured.Unstructured) (map[string]any, error)

// Batch changes the managedFields of many objects. All the changes go into the
// undo file before the first is sent, and are read back from there one by one.
type Batch struct {
	client *Client
	file   *undo.File
	staged []staged
}

type staged struct {
	place  undo.Place
	values digest
}

// NewBatch returns a batch that saves to the undo file at path, which it makes or continues.
// waiting is called if another run has that file for long.
func (c *Client) NewBatch(path string, waiting func()) (*Batch, error) {
	file, err := undo.Append(path, waiting)
	if err != nil {
		return nil, cannotSave(err)
	}
	return &Batch{client: c, file: file}, nil
}

// Len returns the number of changes added.
func (b *Batch) Len() int { return len(b.staged) }

// Add saves the change from the entries of obj to those of changed.
func (b *Batch) Add(r selector.Resource, obj *unstructured.Unstructured, changed map[string]any) error {
	c := newChange(r, obj, changed)
	place, err := b.file.Add(c.Record)
	b.staged = append(b.staged, staged{place, c.values})
	return cannotSave(err)
}

func cannotSave(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", errCannotSave, err)
}

var errCannotSave = errors.New("cannot save the old entries")

// Commit sends the changes and yields the result of each. An error ends it: the
// undo file or the whole cluster has failed.
func (b *Batch) Commit(ctx context.Context, recompute Recompute) iter.Seq2[Result, error] {
	noting := func(c change) *change {
		c.note = func(state undo.State) error { return cannotSave(b.file.Mark(c.Key, state)) }
		return &c
	}
	return results(b.staged, func(s staged) (Result, error) {
		record, err := b.file.Read(s.place)
		if err != nil {
			return Result{}, err
		}
		return b.client.write(ctx, *noting(change{Record: record, values: s.values}), false, func(present *unstructured.Unstructured) (*change, error) {
			changed, err := recompute(present)
			if err != nil || changed == nil {
				return nil, err
			}
			retry := newChange(resourceOf(record), present, changed)
			_, err = b.file.Add(retry.Record)
			return noting(retry), cannotSave(err)
		}), nil
	})
}

// Close closes the undo file.
func (b *Batch) Close() error { return b.file.Close() }

// results stops at a failure that would meet every later object too. One request
// without an answer may be a slow webhook; two in a row are a server that hangs.
func results[T any](items []T, write func(T) (Result, error)) iter.Seq2[Result, error] {
	return func(yield func(Result, error) bool) {
		wasSilent := false
		for _, item := range items {
			result, err := write(item)
			isSilent := errors.As(result.Err, new(silenceError))
			if err == nil && (IsFatal(result.Err) || errors.Is(result.Err, errCannotSave) || wasSilent && isSilent) {
				err = result.Err
			}
			wasSilent = isSilent
			if !yield(result, err) || err != nil {
				return
			}
		}
	}
}
