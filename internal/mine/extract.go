package mine

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"synat/internal/forum"
	"synat/internal/label"
	"synat/internal/pipeline"
)

// A Result is a labelled thread or a cursor.
type Result struct {
	Record *label.Record `json:"record,omitempty"`
	Cursor *forum.Cursor `json:"cursor,omitempty"`
}

// lost marks the failure of a thread that was read well, and may succeed later.
type lost struct{ error }

func (l lost) Unwrap() error { return l.error }

// Extract labels a source's threads on all cores, and keeps their order. Once a
// thread has failed, no cursor follows, so that the next run tries it again.
func Extract(ctx context.Context, extractor label.Extractor, items iter.Seq2[forum.Item, error]) iter.Seq2[Result, error] {
	results := pipeline.MapOn(ctx, pipeline.Workers(extractor), items, func(ctx context.Context, item forum.Item) (Result, error) {
		if item.Cursor != nil {
			return Result{Cursor: item.Cursor}, nil
		}
		record, err := extractor.Extract(ctx, item.Thread)
		if err != nil {
			return Result{}, lost{fmt.Errorf("thread %s: %w", item.Thread.ID, err)}
		}
		return Result{Record: &record}, nil
	})
	return func(yield func(Result, error) bool) {
		gap := false
		for result, err := range results {
			gap = gap || errors.As(err, new(lost))
			if (result.Cursor == nil || !gap) && !yield(result, err) {
				return
			}
		}
	}
}
