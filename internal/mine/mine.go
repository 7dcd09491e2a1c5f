// Package mine takes threads from a source into the knowledge base.
//
// [Run] does it all. Its halves also work apart: a worker can [Extract] with no
// base at hand, for a coordinator that calls [RunWith].
package mine

import (
	"context"
	"errors"
	"hash/maphash"
	"iter"
	"strings"
	"sync/atomic"

	"synat/internal/forum"
	"synat/internal/kb"
	"synat/internal/label"
	"synat/internal/thread"
)

// A Summary counts what a run has done.
type Summary struct {
	kb.Tally
	// Repeated threads had the id of an earlier one in this run, and another text.
	Repeated int `json:"repeated"`
	// Foreign threads were not in English, so nothing was extracted from them.
	Foreign int `json:"foreign"`
}

// A Watcher follows a run.
type Watcher struct {
	// Failure is told of each thing that could not be mined. The run goes on.
	Failure func(error)
	// Progress, if set, is called after each commit, and every second or so between them.
	Progress func(Summary)
}

// Run mines the threads that the base lacks, or holds with another text or from
// another extractor. Its error is one that ended the run; see [Store].
func Run(ctx context.Context, base *kb.Base, extractor label.Extractor, items iter.Seq2[forum.Item, error], w Watcher) (Summary, error) {
	return RunWith(ctx, base, extractor.Version(), func(ctx context.Context, items iter.Seq2[forum.Item, error]) iter.Seq2[Result, error] {
		return Extract(ctx, extractor, items)
	}, items, w)
}

// RunWith is [Run] with another stage in place of [Extract], which labels as
// the extractor of that version does.
func RunWith(ctx context.Context, base *kb.Base, version string, stage Stage, items iter.Seq2[forum.Item, error], w Watcher) (Summary, error) {
	s := &sieve{base: base, version: version, passed: map[uint64]uint64{}, seed: maphash.MakeSeed()}
	if progress := w.Progress; progress != nil {
		w.Progress = func(summary Summary) { progress(s.count(summary)) }
	}
	reading, stop := context.WithCancel(ctx)
	defer stop()
	summary, err := Store(ctx, base, version, holdCursors(stage(reading, s.changed(reading, items))), w)
	return s.count(summary), err
}

// A sieve keeps threads that need no extraction from reaching it.
type sieve struct {
	base    *kb.Base
	version string
	// passed holds a hash of each thread let through, by a hash of its id. The
	// base can't speak for these, as they may not be stored yet.
	passed              map[uint64]uint64
	seed                maphash.Seed
	unchanged, repeated atomic.Int64
	// files is loaded with the first loose thread.
	files *looseFiles
}

func (s *sieve) count(summary Summary) Summary {
	summary.Unchanged += int(s.unchanged.Load())
	summary.Repeated += int(s.repeated.Load())
	return summary
}

func (s *sieve) changed(ctx context.Context, items iter.Seq2[forum.Item, error]) iter.Seq2[forum.Item, error] {
	return func(yield func(forum.Item, error) bool) {
		for item, err := range items {
			var known bool
			var held *forum.Cursor
			if err == nil && item.Cursor == nil {
				if loose(&item.Thread) {
					held, err = s.identify(ctx, &item)
				}
				if err == nil {
					known, err = s.knows(ctx, &item)
				}
				if err != nil {
					err = lost{err}
				}
			}
			if known {
				s.unchanged.Add(1)
			} else if !yield(item, err) {
				return
			}
			if held != nil && !yield(forum.Item{Cursor: held}, nil) {
				return
			}
		}
	}
}

// knows first adds to a partial thread what the base has of it.
func (s *sieve) knows(ctx context.Context, item *forum.Item) (bool, error) {
	t := &item.Thread
	if item.Partial {
		stored, err := s.base.Thread(ctx, t.Source, t.ID)
		if err != nil && !errors.Is(err, kb.ErrNotFound) {
			return false, err
		}
		forum.Complete(t, stored)
	}
	id, text := s.hash(t)
	earlier, again := s.passed[id]
	if again && earlier == text {
		return true, nil
	}
	if again {
		s.repeated.Add(1)
	} else if mined, err := s.base.Mined(ctx, t, s.version); mined || err != nil {
		return mined, err
	}
	if t.ID != "" {
		s.passed[id] = text
	}
	return false, nil
}

func (s *sieve) hash(t *thread.Thread) (id, text uint64) {
	return maphash.Comparable(s.seed, [2]string{t.Source, t.ID}), maphash.Comparable(s.seed, [3]string{t.Title, t.Question, t.Answer})
}

// Resume returns the function with which live sources find their cursors. Those
// of another extractor don't count, since what lies before them is mined anew.
func Resume(base *kb.Base, extractor string) func(context.Context, string) (string, error) {
	return func(ctx context.Context, query string) (string, error) {
		cursor, err := base.Cursor(ctx, query)
		if position, by := splitCursor(cursor); by == extractor {
			return position, err
		}
		return "", err
	}
}

// splitCursor undoes what [Store] makes of a cursor.
func splitCursor(stored string) (position, extractor string) {
	position, extractor, _ = strings.Cut(stored, " ")
	return position, extractor
}
