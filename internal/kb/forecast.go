package kb

import (
	"cmp"
	"context"
	"runtime/debug"
	"sort"
	"strings"
	"sync"

	"synat/internal/rank"
	"synat/internal/rank/forecast"
)

// refreshing keeps callers that all find the forecast stale from each training one.
var refreshing sync.Mutex

// RefreshForecast trains and stores today's forecast, which takes some seconds,
// unless the feeds are unchanged since the last time. Others can read and write
// the base while it trains.
func (b *Base) RefreshForecast(ctx context.Context) error {
	// Nearly every call finds it fresh, and need not take turns for that.
	if _, stale, err := b.staleForecast(ctx); !stale {
		return err
	}
	refreshing.Lock()
	defer refreshing.Unlock()
	revision, stale, err := b.staleForecast(ctx)
	if !stale {
		return err
	}
	// The corpus is large and lives throughout, so the usual room for as much
	// garbage again would double the memory of an import.
	defer debug.SetGCPercent(debug.SetGCPercent(35))
	q := RankQuery{Options: rank.Options{Method: rank.Forecast}}
	c, ranking, err := b.compute(ctx, q, false)
	if err != nil {
		return err
	}
	debug.FreeOSMemory() // to make room for SQLite's cache
	return b.update(ctx, func(t *txn) error {
		// Another process may have stored a forecast as new, or newer.
		changed, err := t.exec("UPDATE forecast_state SET (revision, version, day, caveat) = (?1, ?2, ?3, ?4) WHERE revision < ?1 OR version != ?2",
			revision, forecast.Version, int64(c.Day), ranking.Caveat)
		if changed == 0 {
			return err
		}
		if _, err := t.exec("DELETE FROM forecasts"); err != nil {
			return err
		}
		for e := range ranking.All() {
			if _, err := t.exec("INSERT INTO forecasts SELECT n, ?, ?, ? FROM vulnerabilities WHERE id = ?",
				e.Rank, e.Score, strings.Join(e.Reasons, "\n"), e.ID); err != nil {
				return err
			}
		}
		return nil
	})
}

// staleForecast reports whether the forecast lags the feeds, and their revision if so.
func (b *Base) staleForecast(ctx context.Context) (revision int64, stale bool, err error) {
	err = b.view(ctx, func(t *txn) (err error) {
		stale, err = t.get("SELECT s.revision FROM forecast_state f, feed_state s WHERE s.revision > 0 AND (f.revision != s.revision OR f.version != ?)",
			into{&revision}, forecast.Version)
		return err
	})
	return revision, stale, err
}

// eachForecast runs the rest of a query on forecasts joined to their vulnerabilities.
func eachForecast(t *txn, f func(rank.Entry) error, rest string, args ...any) error {
	var e rank.Entry
	var reasons string
	return t.each("SELECT rank, id, score, reasons, description FROM "+rest, into{&e.Rank, &e.ID, &e.Score, &reasons, &e.Description}, func() error {
		e.Listed, e.Reasons = e.Score == 1, splitList(reasons, "\n")
		return f(e)
	}, args...)
}

// Forecasts returns the stored forecast of each normalized id that has one, with
// its rank among all. Call RefreshForecast first.
func (b *Base) Forecasts(ctx context.Context, ids []string) (map[string]rank.Entry, error) {
	entries := make(map[string]rank.Entry, len(ids))
	err := b.view(ctx, func(t *txn) error {
		return eachForecast(t, func(e rank.Entry) error { entries[e.ID] = e; return nil },
			"(SELECT value AS id FROM json_each(?)) CROSS JOIN vulnerabilities USING (id) CROSS JOIN forecasts USING (n)", encode(ids))
	})
	return entries, err
}

func (b *Base) storedRank(ctx context.Context, q RankQuery, yield func(rank.Entry) error) (facts RankFacts, err error) {
	if err := b.RefreshForecast(ctx); err != nil {
		return facts, err
	}
	err = b.view(ctx, func(t *txn) error {
		// Ranks are dense and KEV's entries lead, so the commonest selections are ranges.
		first, last := 1, 0
		_, err := t.get("SELECT day, caveat, (SELECT ifnull(max(rank), 0) FROM forecasts) FROM forecast_state", into{&facts.Day, &facts.Caveat, &last})
		if err == nil && q.Unlisted {
			first, err = firstUnlisted(t, last)
		}
		if err != nil {
			return err
		}
		place := q.Offset
		next := func(e rank.Entry) error {
			place++
			e.Rank = place
			return yield(e)
		}
		const ordered = "forecasts CROSS JOIN vulnerabilities USING (n) WHERE "
		if q.Unlisted = false; q.isAll() {
			facts.Total = last - first + 1
			return eachForecast(t, next, ordered+"rank >= ? ORDER BY rank LIMIT ?", first+q.Offset, cmp.Or(q.Limit, -1))
		}
		where, args := q.where(q.AsOf)
		ranks, err := column[int](t, "SELECT rank FROM vulnerabilities CROSS JOIN forecasts USING (n) WHERE "+where+" AND rank >= ? ORDER BY rank", append(args, first)...)
		if err != nil {
			return err
		}
		facts.Total = len(ranks)
		for _, n := range rank.Window(ranks, q.Offset, q.Limit) {
			if err := eachForecast(t, next, ordered+"rank = ?", n); err != nil {
				return err
			}
		}
		return nil
	})
	return facts, err
}

// firstUnlisted returns the rank after those of KEV's entries, which alone score 1.
func firstUnlisted(t *txn, last int) (first int, err error) {
	first = 1 + sort.Search(last, func(i int) bool {
		unlisted, failed := t.get("SELECT 1 FROM forecasts WHERE rank = ? AND score < 1", into{new(int)}, i+1)
		err = cmp.Or(err, failed)
		return unlisted
	})
	return first, err
}
