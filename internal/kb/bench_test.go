package kb_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"synat/internal/kb"
	"synat/internal/label"
)

func retarget(events []label.Event, round int) []label.Event {
	events = slices.Clone(events)
	for i, e := range events {
		if e.Target != nil {
			events[i].Target = new(*e.Target)
			events[i].Target.Text += fmt.Sprint(" v", round)
		}
	}
	return events
}

// BenchmarkLargeBase works on every CVE and 100,000 trees. Those are the
// training threads thirteen times over, half of the time with other targets, so
// that there are both many distinct goals and goals with many duplicates.
func BenchmarkLargeBase(b *testing.B) {
	const copies, batch = 13, 256
	records := trainingRecords(b)
	path := filepath.Join(b.TempDir(), "synat.db")
	// A base that is kept saves building it for the next run.
	if kept := os.Getenv("SYNAT_BENCH_DB"); kept != "" {
		path = kept
	}
	ctx, base := b.Context(), publicBase(b, path)
	store := func(records []label.Record, round int) {
		for chunk := range slices.Chunk(records, batch) {
			chunk = slices.Clone(chunk)
			for i := range chunk {
				chunk[i].ID += fmt.Sprint("/", round)
				if round%2 == 1 {
					chunk[i].Events = retarget(chunk[i].Events, round)
				}
			}
			must(base.Store(ctx, kb.Batch{Records: chunk}))
		}
	}
	for round := range copies {
		store(records, round)
	}
	for name, q := range map[string]kb.Query{
		"newest": {}, "queue": {Waiting: true}, "rare word": {Words: "heartbleed"}, "common word": {Words: "attack"},
		"technique": {Words: "xss"}, "two words": {Words: "steal cookie"}, "capec": {CAPEC: "63"}, "early": {Novelty: "early"},
		"no match": {Stride: "repudiation", CWE: "89"}, "word and filter": {Words: "user", CWE: "611"},
	} {
		q.Limit = 20
		b.Run("search/"+name, func(b *testing.B) {
			for b.Loop() {
				must(base.Search(ctx, q))
			}
		})
	}
	trees := must(base.Search(ctx, kb.Query{Limit: 2000})).Trees
	slices.SortStableFunc(trees, func(a, b kb.Summary) int { return a.Parts - b.Parts })
	for _, s := range []kb.Summary{trees[len(trees)/2], trees[len(trees)-1]} {
		b.Run(fmt.Sprintf("show/%d parts", s.Parts), func(b *testing.B) {
			for b.Loop() {
				must(base.Preview(ctx, s.ID, 100))
				must(base.Duplicates(ctx, s.ID, 5))
			}
		})
	}
	b.Run("stats", func(b *testing.B) {
		for b.Loop() {
			must(base.Stats(ctx))
		}
	})
	b.Run("store", func(b *testing.B) {
		for b.Loop() {
			store(records[:10*batch], int(time.Now().UnixNano()))
		}
		b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N*10*batch), "ms/thread")
	})
}
