package cluster

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
)

// failureTap tells a watcher how its connections fare.
type failureTap struct{ *watcher }

func (t failureTap) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.client.transport.RoundTrip(request)
	if err != nil {
		t.noteFailure(request.Context(), &UnreachableError{Server: t.client.Server, Cause: err})
	} else if response.StatusCode == http.StatusOK {
		t.connected.Store(true)
		t.interrupted.Store(false)
		response.Body = &tappedBody{ReadCloser: response.Body, failed: func(err error) {
			t.noteFailure(request.Context(), fmt.Errorf("the connection was lost: %w", err))
		}}
	}
	return response, err
}

type tappedBody struct {
	io.ReadCloser
	failed func(error)
	closed atomic.Bool
}

func (b *tappedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if err != nil && !errors.Is(err, io.EOF) && !b.closed.Load() {
		b.failed(err)
	}
	return n, err
}

func (b *tappedBody) Close() error {
	b.closed.Store(true)
	return b.ReadCloser.Close()
}
