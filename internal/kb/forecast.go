package kb

import (
	"context"
	"runtime/debug"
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
	c, ranking, err := b.compute(ctx, q)
	if err != nil {
		return err
	}
	for i := range c.Flaws {
		c.Flaws[i].Description = "" // to make room for SQLite's cache
	}
	debug.FreeOSMemory()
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
func eachForecast(t *txn, f func(rank.Entry), rest string, args ...any) error {
	var e rank.Entry
	var reasons string
	return t.each("SELECT rank, id, score, reasons, description FROM "+rest, into{&e.Rank, &e.ID, &e.Score, &reasons, &e.Description}, func() error {
		e.Listed, e.Reasons = e.Score == 1, splitList(reasons, "\n")
		f(e)
		return nil
	}, args...)
}

// Forecasts returns the stored forecast of each normalized id that has one, with
// its rank among all. Call RefreshForecast first.
func (b *Base) Forecasts(ctx context.Context, ids []string) (map[string]rank.Entry, error) {
	entries := make(map[string]rank.Entry, len(ids))
	err := b.view(ctx, func(t *txn) error {
		return eachForecast(t, func(e rank.Entry) { entries[e.ID] = e },
			"(SELECT value AS id FROM json_each(?)) CROSS JOIN vulnerabilities USING (id) CROSS JOIN forecasts USING (n)", encode(ids))
	})
	return entries, err
}

func (b *Base) storedRank(ctx context.Context, q RankQuery) (*RankPage, error) {
	if err := b.RefreshForecast(ctx); err != nil {
		return nil, err
	}
	page := &RankPage{}
	err := b.view(ctx, func(t *txn) error {
		if _, err := t.get("SELECT day, caveat FROM forecast_state", into{&page.Day, &page.Caveat}); err != nil {
			return err
		}
		// Ranks are dense and KEV's entries lead, so the commonest selections are ranges.
		var first, last int
		if _, err := t.get("SELECT ifnull((SELECT rank FROM forecasts WHERE score < 1 OR NOT ? ORDER BY rank), last + 1), last FROM (SELECT ifnull(max(rank), 0) AS last FROM forecasts)",
			into{&first, &last}, q.Unlisted); err != nil {
			return err
		}
		q.Unlisted = false
		limit := -1
		if q.Limit > 0 {
			limit = q.Limit
		}
		add := func(e rank.Entry) {
			e.Rank = q.Offset + len(page.Entries) + 1
			page.Entries = append(page.Entries, e)
		}
		const ordered = "forecasts CROSS JOIN vulnerabilities USING (n) WHERE "
		if q.isAll() {
			page.Total = last - first + 1
			return eachForecast(t, add, ordered+"rank >= ? ORDER BY rank LIMIT ?", first+q.Offset, limit)
		}
		where, args := q.where(q.AsOf)
		ranks, err := column[int](t, "SELECT rank FROM vulnerabilities CROSS JOIN forecasts USING (n) WHERE "+where+" AND rank >= ? ORDER BY rank", append(args, first)...)
		if err != nil {
			return err
		}
		page.Total = len(ranks)
		for _, n := range rank.Window(ranks, q.Offset, q.Limit) {
			if err := eachForecast(t, add, ordered+"rank = ?", n); err != nil {
				return err
			}
		}
		return nil
	})
	return page, err
}
