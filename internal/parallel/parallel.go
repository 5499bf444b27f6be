// Package parallel spreads work over the processors and keeps its order.
package parallel

import (
	"iter"
	"runtime"
)

// Map yields work(x) for each x of in, in the order of in. An error, from in or
// from work, is yielded in its place and the sequence goes on.
//
// Only work runs on other goroutines. Map reads a few elements ahead, so memory
// does not grow with the input, and it does not suit a source that waits for
// events.
func Map[In, Out any](in iter.Seq2[In, error], work func(In) (Out, error)) iter.Seq2[Out, error] {
	type result struct {
		out Out
		err error
	}
	return func(yield func(Out, error) bool) {
		window := 8 * runtime.GOMAXPROCS(0)
		var pending []chan result
		defer func() {
			for _, done := range pending {
				<-done
			}
		}()
		yieldOldest := func() bool {
			r := <-pending[0]
			pending = pending[1:]
			return yield(r.out, r.err)
		}
		for x, err := range in {
			done := make(chan result, 1)
			pending = append(pending, done)
			if err != nil {
				done <- result{err: err}
			} else {
				go func() {
					out, err := work(x)
					done <- result{out, err}
				}()
			}
			if len(pending) >= window && !yieldOldest() {
				return
			}
		}
		for len(pending) > 0 && yieldOldest() {
		}
	}
}

// Values makes a slice an input of Map.
func Values[T any](values []T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for _, v := range values {
			if !yield(v, nil) {
				return
			}
		}
	}
}

// Collect gathers a sequence, up to its first error.
func Collect[T any](in iter.Seq2[T, error]) ([]T, error) {
	var all []T
	for v, err := range in {
		if err != nil {
			return nil, err
		}
		all = append(all, v)
	}
	return all, nil
}
