package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
)

// watchSpan is how often a watch is renewed. One that lasts much longer has died silently.
const watchSpan = 5 * time.Minute

// whileStarting is for a server that has just restarted, and refuses requests
// until its caches fill.
var whileStarting = wait.Backoff{Steps: 7, Duration: 100 * time.Millisecond, Factor: 2}

// watchSource opens the watches of client-go's retrying watcher. That one hides
// failures and retries most of them for ever, so they are caught on their way to it.
type watchSource struct {
	*watcher
	end context.CancelCauseFunc
	// health gets the outcome of each request.
	health chan error
	// broken is why the last stream ended. It is told when the next one is opened,
	// and so after the events that came before it.
	broken atomic.Pointer[error]
}

func (s *watchSource) tell(ctx context.Context, err error) {
	select {
	case s.health <- err:
	case <-ctx.Done():
	}
}

func (s *watchSource) open(ctx context.Context, options metav1.ListOptions) (stream watch.Interface, err error) {
	if broken := s.broken.Swap(nil); broken != nil {
		s.tell(ctx, *broken)
	}
	client, err := dynamic.NewForConfigAndClient(s.client.config, &http.Client{Transport: s})
	if err != nil {
		s.end(err)
		return nil, err
	}
	seconds := int64(watchSpan.Seconds())
	options.LabelSelector, options.FieldSelector, options.TimeoutSeconds = s.request.Options.LabelSelector, s.request.Options.FieldSelector, &seconds
	mayPass := func(err error) bool { return isRefusal(err) && s.connected }
	err = retrying(whileStarting, mayPass, func() (err error) {
		stream, err = at(client, s.resource, s.request.Namespace).Watch(ctx, options)
		return err
	})
	switch {
	case err == nil:
		return drainedOnStop{watch.Filter(stream, s.catchErrors)}, nil
	case isExpiry(err) || isRefusal(err):
		s.end(err)
	case ctx.Err() == nil:
		s.tell(ctx, err)
	}
	return nil, err
}

// drainedOnStop frees the goroutine of watch.Filter, which waits for a reader for ever.
type drainedOnStop struct{ watch.Interface }

func (w drainedOnStop) Stop() {
	w.Interface.Stop()
	go func() {
		for range w.ResultChan() {
		}
	}()
}

func (s *watchSource) catchErrors(event watch.Event) (watch.Event, bool) {
	if event.Type != watch.Error {
		return event, true
	}
	if err := apierrors.FromObject(event.Object); isExpiry(err) {
		// Only a 410 ends the retrying watcher.
		event.Object = &apierrors.NewResourceExpired(err.Error()).ErrStatus
	} else {
		s.broken.Store(&err)
	}
	return event, true
}

// RoundTrip sees the lost connections, which client-go takes for the end of a watch.
func (s *watchSource) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := s.client.watches.RoundTrip(request)
	switch ctx := request.Context(); {
	case ctx.Err() != nil:
	case err != nil:
		s.tell(ctx, &UnreachableError{Server: s.client.Server, Cause: err})
	case response.StatusCode == http.StatusOK:
		s.connected, response.Body = true, watchedBody{response.Body, s}
		s.tell(ctx, nil)
	}
	return response, err
}

type watchedBody struct {
	io.ReadCloser
	source *watchSource
}

func (b watchedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		lost := fmt.Errorf("the connection was lost: %w", err)
		b.source.broken.CompareAndSwap(nil, &lost)
	}
	return n, err
}
