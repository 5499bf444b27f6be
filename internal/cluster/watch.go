package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/fieldmerge/fieldmerge/selector"
)

const (
	// A watch is renewed this often, which also ends one that died silently.
	watchSpan  = 5 * time.Minute
	firstPause = 100 * time.Millisecond
	lastPause  = 5 * time.Second
	// A server that has just restarted refuses requests until its caches fill.
	refusalsTolerated = 6
)

// EventType says what an Event reports.
type EventType int

// The types of event.
const (
	// Listed is an object that was there when the watch began.
	Listed EventType = iota
	// Started follows the last Listed event.
	Started
	// Changed is an object that was created, changed, or came to be selected.
	Changed
	// Gone is an object that was deleted or is no longer selected. It has only
	// its kind, namespace and name.
	Gone
	// Interrupted says that the watch failed and is being tried again.
	Interrupted
	// Expired says that history was lost: the next events give the net changes.
	Expired
)

// Event is one thing that a watch saw.
type Event struct {
	Type   EventType
	Object *unstructured.Unstructured
	// Cause is set for Interrupted.
	Cause error
}

// watcher follows one request.
type watcher struct {
	client          *Client
	resource        selector.Resource
	request         selector.Request
	handle          func(Event)
	known           map[types.NamespacedName]sighting
	resourceVersion string // empty when a list is due
	connected       bool   // a watch was accepted at least once
	interrupted     bool   // and the present failure has been reported
}

type sighting struct {
	uid             types.UID
	resourceVersion string
}

func nameOf(object *unstructured.Unstructured) types.NamespacedName {
	return types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()}
}

// Watch lists the objects of a request and then reports their changes, until
// ctx ends or the server refuses for good. It outlives dropped connections and
// expired resourceVersions, and reports no state of an object twice.
func (c *Client) Watch(ctx context.Context, r selector.Resource, request selector.Request, handle func(Event)) error {
	w := &watcher{client: c, resource: r, request: request, handle: handle, known: map[types.NamespacedName]sighting{}}
	if err := w.list(ctx, Listed); err != nil {
		return err
	}
	handle(Event{Type: Started})

	pause, refusals := firstPause, 0
	for {
		began, before := time.Now(), w.resourceVersion
		err := w.follow(ctx)
		if w.resourceVersion != before || time.Since(began) > lastPause {
			pause, refusals = firstPause, 0
		}
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case isExpiry(err):
			w.resourceVersion = ""
			handle(Event{Type: Expired})
		case isRefusal(err):
			if refusals++; !w.connected || refusals > refusalsTolerated {
				return err
			}
		case err != nil && !w.interrupted:
			w.interrupted = true
			handle(Event{Type: Interrupted, Cause: err})
		}
		if err := sleep(ctx, pause); err != nil {
			return err
		}
		pause = min(2*pause, lastPause)
	}
}

// isExpiry includes a version from the future, as after a restore of etcd.
func isExpiry(err error) bool {
	return apierrors.IsResourceExpired(err) || apierrors.IsGone(err) ||
		apierrors.HasStatusCause(err, metav1.CauseTypeResourceVersionTooLarge)
}

func isRefusal(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) || apierrors.IsNotFound(err) ||
		apierrors.IsMethodNotSupported(err) || apierrors.IsBadRequest(err)
}

func sleep(ctx context.Context, pause time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(pause):
		return nil
	}
}

// list reports how the present objects differ from the known ones.
func (w *watcher) list(ctx context.Context, as EventType) error {
	missing := maps.Clone(w.known)
	resourceVersion, err := w.client.visitPages(ctx, w.resource, w.request, func(object *unstructured.Unstructured) error {
		delete(missing, nameOf(object))
		w.saw(as, object)
		return nil
	})
	if err != nil {
		return err
	}
	byText := func(a, b types.NamespacedName) int { return cmp.Compare(a.String(), b.String()) }
	for _, name := range slices.SortedFunc(maps.Keys(missing), byText) {
		w.lost(name)
	}
	w.resourceVersion = resourceVersion
	return nil
}

func (w *watcher) saw(as EventType, object *unstructured.Unstructured) {
	name, now := nameOf(object), sighting{object.GetUID(), object.GetResourceVersion()}
	last, known := w.known[name]
	if known && last == now {
		return
	}
	if last.uid != now.uid {
		w.lost(name) // deleted and created again, while nobody watched
	}
	w.known[name] = now
	w.handle(Event{Type: as, Object: object})
}

func (w *watcher) lost(name types.NamespacedName) {
	if _, known := w.known[name]; !known {
		return
	}
	delete(w.known, name)
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(w.resource.GroupVersion().WithKind(w.resource.Kind))
	object.SetNamespace(name.Namespace)
	object.SetName(name.Name)
	w.handle(Event{Type: Gone, Object: object})
}

// follow runs one watch to its end, after a list if one is due.
func (w *watcher) follow(ctx context.Context) error {
	if w.resourceVersion == "" {
		if err := w.list(ctx, Changed); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeout(quiet(ctx), watchSpan+laterAnswerWait)
	defer cancel()
	stream, err := w.client.collection(w.resource, w.request).
		Param("watch", "true").
		Param("allowWatchBookmarks", "true").
		Param("resourceVersion", w.resourceVersion).
		Param("timeoutSeconds", strconv.Itoa(int(watchSpan.Seconds()))).
		MaxRetries(0).Stream(ctx)
	if err != nil {
		return w.client.explain(err)
	}
	defer func() { _ = stream.Close() }()
	w.connected, w.interrupted = true, false

	for decoder := json.NewDecoder(stream); ; {
		var event struct {
			Type   watch.EventType
			Object json.RawMessage
		}
		if err := decoder.Decode(&event); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("the connection was lost: %w", err)
		}
		if err := w.dispatch(event.Type, event.Object); err != nil {
			return err
		}
	}
}

func (w *watcher) dispatch(eventType watch.EventType, data []byte) error {
	if eventType == watch.Error {
		failure := &apierrors.StatusError{}
		if err := json.Unmarshal(data, &failure.ErrStatus); err != nil {
			return fmt.Errorf("the server's error cannot be read: %w", err)
		}
		return failure
	}
	object, err := decodeObject(w.resource, data)
	if err != nil {
		return err
	}
	w.resourceVersion = object.GetResourceVersion()
	switch eventType {
	case watch.Added, watch.Modified:
		w.saw(Changed, object)
	case watch.Deleted:
		w.lost(nameOf(object))
	case watch.Bookmark, watch.Error:
	}
	return nil
}
