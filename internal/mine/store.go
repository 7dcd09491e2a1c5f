package mine

import (
	"context"
	"iter"
	"time"

	"synat/internal/kb"
)

// A batch is committed when it is full or a second old, which bounds both what
// a kill can cost and how long another writer waits.
const (
	batchSize = 256
	batchAge  = time.Second
)

// Store commits results in batches, each cursor with the threads before it. An
// error among the results is a failure to report, and the rest still follow.
// Store ends early only if the base fails, or if ctx ends, and then it first
// commits what it has. The summary counts only what is safely stored.
func Store(ctx context.Context, base *kb.Base, extractor string, results iter.Seq2[Result, error], w Watcher) (Summary, error) {
	s := storer{base: base, watcher: w, batch: kb.Batch{Extractor: extractor, Cursors: map[string]string{}}}
	reading, stop := context.WithCancel(ctx)
	defer stop()
	arrivals := readAhead(reading, results)
	tick := time.NewTicker(batchAge)
	defer tick.Stop()
	for {
		done := false
		select {
		case a, more := <-arrivals:
			// After an interrupt, an error is only its echo.
			if done = !more || ctx.Err() != nil; !done {
				s.add(a)
			}
			if !done && len(s.batch.Records) < batchSize {
				continue
			}
		case <-ctx.Done():
			done = true
		case <-tick.C:
		}
		if err := s.commit(context.WithoutCancel(ctx)); err != nil {
			return s.summary, err
		}
		if done {
			return s.summary, ctx.Err()
		}
		tick.Reset(batchAge)
	}
}

type arrival struct {
	Result
	err error
}

// readAhead lets extraction fill the next batch while the last is committed.
func readAhead(ctx context.Context, results iter.Seq2[Result, error]) <-chan arrival {
	arrivals := make(chan arrival, batchSize)
	go func() {
		defer close(arrivals)
		for result, err := range results {
			select {
			case arrivals <- arrival{result, err}:
			case <-ctx.Done():
				return
			}
		}
	}()
	return arrivals
}

type storer struct {
	base    *kb.Base
	watcher Watcher
	batch   kb.Batch
	summary Summary
}

func (s *storer) add(a arrival) {
	switch {
	case a.err != nil:
		s.watcher.Failure(a.err)
	case a.Cursor != nil:
		s.batch.Cursors[a.Cursor.Query] = a.Cursor.Position + " " + s.batch.Extractor
	default:
		s.batch.Records = append(s.batch.Records, *a.Record)
	}
}

func (s *storer) commit(ctx context.Context) error {
	if len(s.batch.Records) > 0 || len(s.batch.Cursors) > 0 {
		tally, err := s.base.Store(ctx, s.batch)
		if err != nil {
			return err
		}
		s.summary.Add(tally)
		for i := range s.batch.Records {
			if record := &s.batch.Records[i]; len(record.Events) == 0 && record.Foreign() {
				s.summary.Foreign++
			}
		}
		s.batch.Records = s.batch.Records[:0]
		clear(s.batch.Cursors)
	}
	if s.watcher.Progress != nil {
		s.watcher.Progress(s.summary)
	}
	return nil
}
