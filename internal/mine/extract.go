package mine

import (
	"context"
	"errors"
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

// A Stage turns a source's items into results, in their order.
type Stage func(context.Context, iter.Seq2[forum.Item, error]) iter.Seq2[Result, error]

// Lost marks the failure of threads that were read well, and may succeed later.
func Lost(err error) error { return lost{err} }

type lost struct{ error }

func (l lost) Unwrap() error { return l.error }

// Extract labels a source's threads on all cores, and keeps their order.
func Extract(ctx context.Context, extractor label.Extractor, items iter.Seq2[forum.Item, error]) iter.Seq2[Result, error] {
	return pipeline.MapOn(ctx, pipeline.Workers(extractor), items, func(ctx context.Context, item forum.Item) (Result, error) {
		if item.Cursor != nil {
			return Result{Cursor: item.Cursor}, nil
		}
		record, err := pipeline.Label(ctx, extractor, item.Thread)
		if err != nil {
			return Result{}, lost{err}
		}
		return Result{Record: &record}, nil
	})
}

// holdCursors drops the cursors that follow a [Lost] thread, so that the next
// run tries it again.
func holdCursors(results iter.Seq2[Result, error]) iter.Seq2[Result, error] {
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
