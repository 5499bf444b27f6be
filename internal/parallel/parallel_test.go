package parallel

import (
	"errors"
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestMapKeepsOrderAndErrors(t *testing.T) {
	// The first element cannot finish before the last.
	lastDone := make(chan struct{})
	work := func(n int) (int, error) {
		switch n {
		case 1:
			<-lastDone
		case 2:
			return 0, errors.New("two")
		case 3:
			close(lastDone)
		}
		return n * 10, nil
	}
	var got []string
	for n, err := range Map(Values([]int{1, 2, 3}), work) {
		got = append(got, fmt.Sprint(n, err))
	}
	if diff := cmp.Diff([]string{"10 <nil>", "0 two", "30 <nil>"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestMapStopsAnEndlessInput(t *testing.T) {
	var started, finished atomic.Int64
	endless := func(yield func(int, error) bool) {
		for started.Add(1); yield(0, nil); started.Add(1) {
		}
	}
	_, err := Collect(Map(endless, func(int) (int, error) {
		finished.Add(1)
		return 0, errors.New("stop")
	}))
	if err == nil || started.Load() != finished.Load() {
		t.Errorf("error %v; %d started, %d finished", err, started.Load(), finished.Load())
	}
}
