package mine_test

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"path/filepath"
	"sync/atomic"
	"testing"

	"synat/internal/forum"
	"synat/internal/kb"
	"synat/internal/label"
	"synat/internal/mine"
	"synat/internal/thread"
)

// A counter finds nothing, counts its calls, and fails on one thread.
type counter struct {
	version, failOn string
	calls           atomic.Int64
}

func (c *counter) Version() string { return c.version }

func (c *counter) Extract(_ context.Context, t thread.Thread) (label.Record, error) {
	if c.calls.Add(1); t.ID == c.failOn {
		return label.Record{}, errors.New("out of order")
	}
	return label.Record{Thread: t}, nil
}

func newBase(t *testing.T) *kb.Base {
	t.Helper()
	base, err := kb.Open(t.Context(), filepath.Join(t.TempDir(), "synat.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = base.Close() })
	return base
}

// listing yields a thread for each id, and then the id as a cursor.
func listing(ids ...string) iter.Seq2[forum.Item, error] {
	return func(yield func(forum.Item, error) bool) {
		for _, id := range ids {
			if !yield(forum.Item{Thread: thread.Thread{ID: id, Question: id}}, nil) ||
				!yield(forum.Item{Cursor: &forum.Cursor{Query: "q", Position: id}}, nil) {
				return
			}
		}
	}
}

func run(t *testing.T, base *kb.Base, extractor *counter, items iter.Seq2[forum.Item, error]) (summary mine.Summary, failures int) {
	t.Helper()
	summary, err := mine.Run(t.Context(), base, extractor, items, mine.Watcher{Failure: func(error) { failures++ }})
	if err != nil {
		t.Fatal(err)
	}
	return summary, failures
}

func wantCursor(t *testing.T, base *kb.Base, version, want string) {
	t.Helper()
	if got, err := mine.Resume(base, version)(t.Context(), "q"); got != want || err != nil {
		t.Errorf("the cursor of %s is %q (%v), want %q", version, got, err, want)
	}
}

func TestOnlyChangesAreExtracted(t *testing.T) {
	base, older, newer := newBase(t), &counter{version: "model 1"}, &counter{version: "model 2"}
	run(t, base, older, listing("a", "b", "a"))
	if got, _ := run(t, base, older, listing("a", "b", "c")); got.Unchanged != 2 || got.Threads != 1 || older.calls.Load() != 3 {
		t.Errorf("got %+v after %d calls", got, older.calls.Load())
	}
	wantCursor(t, base, "model 1", "c")
	wantCursor(t, base, "model 2", "")
	if got, _ := run(t, base, newer, listing("a", "b", "c")); got.Replaced != 3 {
		t.Errorf("a newer model gave %+v", got)
	}
}

func TestAnotherLanguageIsNotExtracted(t *testing.T) {
	extractor := new(counter)
	got, _ := run(t, newBase(t), extractor, listing("Ein Angreifer kann das Cookie stehlen, wenn die Seite nicht verschlüsselt ist."))
	if got.Foreign != 1 || extractor.calls.Load() != 0 {
		t.Errorf("got %+v after %d calls", got, extractor.calls.Load())
	}
}

func TestTheCursorStaysBeforeAFailedThread(t *testing.T) {
	base := newBase(t)
	if got, failures := run(t, base, &counter{version: "1", failOn: "b"}, listing("a", "b", "c")); got.Threads != 2 || failures != 1 {
		t.Errorf("got %+v and %d failures", got, failures)
	}
	wantCursor(t, base, "1", "a")
}

func TestAPartialThreadKeepsItsStoredAnswers(t *testing.T) {
	base := newBase(t)
	for _, step := range []struct {
		answer  forum.Answer
		partial bool
		want    string
	}{
		{forum.Answer{Text: "Ten.\nMore.", URL: "#10"}, true, "Ten.\nMore."},
		{forum.Answer{Text: "Nine.", URL: "#9"}, true, "Nine.\nTen.\nMore."},
		{forum.Answer{Text: "Edited.", URL: "#10"}, true, "Nine.\nEdited."},
		{forum.Answer{}, true, "Nine.\nEdited."},
		{forum.Answer{Text: "Only.", URL: "#11"}, false, "Only."},
	} {
		item := forum.Item{Thread: thread.Thread{ID: "a"}, Partial: step.partial}
		forum.SetAnswers(&item.Thread, step.answer)
		run(t, base, new(counter), func(yield func(forum.Item, error) bool) { yield(item, nil) })
		if got, err := base.Thread(t.Context(), "", "a"); got.Answer != step.want {
			t.Errorf("got %q (%v), want %q", got.Answer, err, step.want)
		}
	}
}

func TestAWaitingSourceHoldsNothingBack(t *testing.T) {
	base := newBase(t)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	summary, err := mine.Run(ctx, base, &counter{version: "1"}, func(yield func(forum.Item, error) bool) {
		listing("a")(yield)
		<-ctx.Done() // as when a rate limit is reached
	}, mine.Watcher{Progress: func(s mine.Summary) {
		if s.Threads == 1 {
			interrupt()
		}
	}})
	if summary.Threads != 1 || !errors.Is(err, context.Canceled) {
		t.Errorf("got %+v, %v", summary, err)
	}
}

func TestResultsCanBeStoredElsewhere(t *testing.T) {
	base := newBase(t)
	summary, err := mine.Store(t.Context(), base, "1", func(yield func(mine.Result, error) bool) {
		for sent := range mine.Extract(t.Context(), new(counter), listing("a", "b")) {
			var received mine.Result
			wire, _ := json.Marshal(sent)
			if err := json.Unmarshal(wire, &received); !yield(received, err) {
				return
			}
		}
	}, mine.Watcher{})
	if summary.Threads != 2 || err != nil {
		t.Errorf("got %+v, %v", summary, err)
	}
	wantCursor(t, base, "1", "b")
}
