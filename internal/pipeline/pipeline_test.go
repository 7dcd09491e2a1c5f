package pipeline_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"synat/internal/label"
	"synat/internal/pipeline"
	"synat/internal/thread"
)

// count yields 0, 1, 2 and so on for ever.
func count(taken *atomic.Int64) iter.Seq2[int, error] {
	return func(yield func(int, error) bool) {
		for n := 0; yield(n, nil); n++ {
			taken.Add(1)
		}
	}
}

// synctest also fails these tests if a goroutine is left behind.
func TestMapKeepsOrderAndReadsOnlyALittleAhead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var taken atomic.Int64
		slow := func(ctx context.Context, n int) (int, error) {
			select {
			case <-time.After(time.Duration(n*7919%13) * time.Second):
			case <-ctx.Done():
			}
			return n, nil
		}
		want := 0
		for got, err := range pipeline.Map(t.Context(), count(&taken), slow) {
			if got != want || err != nil {
				t.Fatalf("got %d, %v, want %d", got, err, want)
			}
			if ahead := int(taken.Load()) - want; ahead > 20*runtime.GOMAXPROCS(0) {
				t.Fatalf("read %d items ahead", ahead)
			}
			if want++; want == 5000 {
				break
			}
		}
	})
}

func TestMapEndsWithTheContextsError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		var errs []error
		for _, err := range pipeline.Map(ctx, count(new(atomic.Int64)), func(context.Context, int) (int, error) { return 0, nil }) {
			errs = append(errs, err)
			cancel()
		}
		if !slices.Equal(errs, []error{nil, context.Canceled}) {
			t.Errorf("got %v", errs)
		}
	})
}

type picky struct{}

func (picky) Version() string { return "" }

func (picky) Extract(_ context.Context, t thread.Thread) (label.Record, error) {
	if t.ID == "b" {
		return label.Record{}, errors.New("refused")
	}
	return label.Record{Thread: t, Events: make([]label.Event, 1)}, nil
}

func TestExtractGoesPastErrorsAndOtherLanguages(t *testing.T) {
	threads := func(yield func(thread.Thread, error) bool) {
		_ = yield(thread.Thread{}, errors.New("unreadable")) && yield(thread.Thread{ID: "b"}, nil) &&
			yield(thread.Thread{ID: "c", Question: "Как украсть чужой пароль?"}, nil) && yield(thread.Thread{ID: "d"}, nil)
	}
	var got []string
	for record, err := range pipeline.Extract(t.Context(), picky{}, threads) {
		got = append(got, fmt.Sprintf("%s %d %v", record.ID, len(record.Events), err))
	}
	if want := []string{" 0 unreadable", "b 0 thread b: refused", "c 0 <nil>", "d 1 <nil>"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
