// Package forumtest runs live sources in tests as repeated runs of mine would.
package forumtest

import (
	"context"
	"iter"
	"testing"

	"synat/internal/forum"
)

// A Session reads a source once each time it is called, from where it stopped.
type Session func() (threads []forum.Item, failure error)

// NewSession keeps the cursors of a source, which it gives a new run each time.
func NewSession(source func(*forum.Run) iter.Seq2[forum.Item, error]) Session {
	cursors := map[string]string{}
	return func() (threads []forum.Item, failure error) {
		run := forum.Run{Resume: func(_ context.Context, query string) (string, error) { return cursors[query], nil }}
		for item, err := range source(&run) {
			switch {
			case err != nil:
				failure = err
			case item.Cursor != nil:
				cursors[item.Cursor.Query] = item.Cursor.Position
			default:
				threads = append(threads, item)
			}
		}
		return threads, failure
	}
}

// Want reads once, and ends the test unless that gives so many threads and no error.
func (s Session) Want(t *testing.T, threads int) []forum.Item {
	t.Helper()
	items, err := s()
	if err != nil || len(items) != threads {
		t.Fatalf("got %d threads and %v, want %d", len(items), err, threads)
	}
	return items
}
