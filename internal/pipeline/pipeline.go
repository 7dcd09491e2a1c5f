// Package pipeline runs work over a stream on all cores. Results keep the order
// of the input, and memory does not grow with its length.
package pipeline

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"runtime"

	"synat/internal/label"
	"synat/internal/thread"
)

// lead is how many items each core may run ahead of the oldest unfinished one,
// so that one long thread does not leave the other cores idle.
const lead = 16

// Extract labels each thread. An error, of the input or of the extractor, takes
// its thread's place and the rest still run, unless it is [Fatal]. If ctx ends,
// its error comes last.
func Extract(ctx context.Context, extractor label.Extractor, threads iter.Seq2[thread.Thread, error]) iter.Seq2[label.Record, error] {
	return MapOn(ctx, Workers(extractor), threads, func(ctx context.Context, t thread.Thread) (label.Record, error) {
		return Label(ctx, extractor, t)
	})
}

// Label labels one thread. One that is [thread.Thread.Foreign] gets no labels,
// since an extractor that knows only English would make some up.
func Label(ctx context.Context, extractor label.Extractor, t thread.Thread) (label.Record, error) {
	if t.Foreign() {
		return label.Record{Thread: t}, nil
	}
	record, err := extractor.Extract(ctx, t)
	if err != nil {
		return label.Record{Thread: t}, fmt.Errorf("thread %s: %w", t.ID, err)
	}
	return record, nil
}

// Workers returns how many threads to label at once: one a core, or more for an
// extractor that waits on a server and says so with a Jobs method.
func Workers(extractor label.Extractor) int {
	if remote, ok := extractor.(interface{ Jobs() int }); ok {
		return max(remote.Jobs(), runtime.GOMAXPROCS(0))
	}
	return runtime.GOMAXPROCS(0)
}

// Fatal reports whether an error says, with a Fatal method, that all further
// work would fail too. Such an error ends the results.
func Fatal(err error) bool {
	var judged interface{ Fatal() bool }
	return errors.As(err, &judged) && judged.Fatal()
}

type job[In, Out any] struct {
	in   In
	out  Out
	err  error
	done chan struct{}
}

// Map is [Extract] for any work. The input is read on another goroutine, so a
// result never waits for the next item of a slow pipe. For the same reason, a
// caller that stops early does not wait for the read under way.
func Map[In, Out any](ctx context.Context, items iter.Seq2[In, error], work func(context.Context, In) (Out, error)) iter.Seq2[Out, error] {
	return MapOn(ctx, runtime.GOMAXPROCS(0), items, work)
}

// MapOn is [Map] on a given number of workers.
func MapOn[In, Out any](ctx context.Context, workers int, items iter.Seq2[In, error], work func(context.Context, In) (Out, error)) iter.Seq2[Out, error] {
	return func(yield func(Out, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		ordered := make(chan *job[In, Out], workers*lead)
		waiting := make(chan *job[In, Out], workers*lead+1)
		go feed(ctx, items, ordered, waiting)
		for range workers {
			go func() {
				for j := range waiting {
					if j.err == nil && ctx.Err() == nil {
						j.out, j.err = work(ctx, j.in)
					}
					close(j.done)
				}
			}()
		}
		for {
			j := receive(ctx, ordered)
			if j != nil {
				receive(ctx, j.done)
			}
			if err := ctx.Err(); err != nil {
				var none Out
				yield(none, err)
				return
			}
			if j == nil || !yield(j.out, j.err) || Fatal(j.err) {
				return
			}
		}
	}
}

func feed[In, Out any](ctx context.Context, items iter.Seq2[In, error], ordered, waiting chan<- *job[In, Out]) {
	defer close(ordered)
	defer close(waiting)
	for item, err := range items {
		j := &job[In, Out]{in: item, err: err, done: make(chan struct{})}
		select {
		case ordered <- j:
			waiting <- j
		case <-ctx.Done():
			return
		}
	}
}

// receive returns the zero value if ctx ends first.
func receive[T any](ctx context.Context, from <-chan T) (value T) {
	select {
	case value = <-from:
	case <-ctx.Done():
	}
	return value
}
