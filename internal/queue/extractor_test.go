package queue_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"

	"synat/internal/forum"
	"synat/internal/kb"
	"synat/internal/label"
	"synat/internal/llm"
	"synat/internal/mine"
	"synat/internal/queue"
	"synat/internal/thread"
)

// moody fails as a thread's id tells it to, or on every thread once it is down.
type moody struct{ down bool }

func (moody) Version() string { return "moody-1" }

func (m moody) Extract(_ context.Context, t thread.Thread) (label.Record, error) {
	record := label.Record{Thread: t}
	switch {
	case m.down:
		return record, &llm.DownError{Cause: errors.New("no key")}
	case t.ID == "panic":
		panic("out of range")
	case t.ID == "error":
		return record, errors.New("too hard")
	case t.ID == "astray":
		record.Events = []label.Event{{ID: 1, Trigger: thread.Span{Part: thread.Question, End: 999}}}
	}
	return record, nil
}

func (d database) open() *queue.Queue {
	q, err := queue.Open(d.t.Context(), d.address, func(string) {})
	must(d.t, err)
	d.t.Cleanup(q.Close)
	return q
}

// work runs a worker to its end, or to the test's.
func (d database) work(extractor label.Extractor) <-chan error {
	q, ended := d.open(), make(chan error, 1)
	var working sync.WaitGroup
	working.Go(func() {
		_, err := q.Work(d.t.Context(), extractor, func(int) {})
		ended <- err
	})
	d.t.Cleanup(working.Wait)
	return ended
}

// mineIDs mines a thread for each id, and after each a cursor that names it.
func mineIDs(t *testing.T, q *queue.Queue, ids ...string) (stored int, cursor string, failures []string) {
	base, err := kb.Open(t.Context(), newBase(t))
	must(t, err)
	defer base.Close()
	items := func(yield func(forum.Item, error) bool) {
		slices.Values(ids)(func(id string) bool {
			return yield(forum.Item{Thread: thread.Thread{ID: id, Question: "Is it safe?"}}, nil) &&
				yield(forum.Item{Cursor: &forum.Cursor{Query: "q", Position: id}}, nil)
		})
	}
	summary, err := q.Mine(t.Context(), base, moody{}, items, mine.Watcher{Failure: func(err error) { failures = append(failures, err.Error()) }})
	must(t, err)
	cursor, err = mine.Resume(base, moody{}.Version())(t.Context(), "q")
	must(t, err)
	return summary.Threads, cursor, failures
}

func failedThreads(t *testing.T, db database) {
	db.work(moody{})
	stored, cursor, failures := mineIDs(t, db.open(), "a", "b", "panic", "c", "error", "astray", "d")
	want := []string{"thread panic: the extractor crashed: out of range", "thread error: too hard", "thread astray: a worker's labels don't fit it"}
	if stored != 4 || cursor != "b" || !slices.EqualFunc(failures, want, strings.HasPrefix) {
		t.Errorf("stored %d threads up to cursor %q, and reported %q", stored, cursor, failures)
	}
}

func brokenWorker(t *testing.T, db database) {
	broken, relief := db.work(moody{down: true}), db.open()
	var cause error
	var relieving sync.WaitGroup
	ctx, stop := context.WithCancel(t.Context())
	relieving.Go(func() {
		cause = <-broken
		_, _ = relief.Work(ctx, moody{}, func(int) {})
	})
	stored, cursor, failures := mineIDs(t, db.open(), "a", "b")
	stop()
	relieving.Wait()
	if stored != 2 || cursor != "b" || failures != nil || !errors.As(cause, new(*llm.DownError)) {
		t.Errorf("stored %d threads up to cursor %q, and reported %q; the worker ended with %v", stored, cursor, failures, cause)
	}
}
