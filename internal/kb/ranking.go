package kb

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"synat/internal/rank"
	"synat/internal/rank/corpus"
	"synat/internal/vuln"
)

// A RankQuery asks for a page of a ranking.
type RankQuery struct {
	Selection
	rank.Options // but for Select, which follows from the Selection
	// AsOf, if set, hides all that is dated after that day.
	AsOf time.Time
	// Evidence, if set, hides the other kinds.
	Evidence []vuln.Kind
	// A Limit of 0 is none.
	Offset, Limit int
}

// RankFacts describe a whole ranking.
type RankFacts struct {
	Total  int        // in the selection
	Day    corpus.Day // that the ranking speaks for
	Caveat string     // how far to trust the scores, or ""
}

// A RankPage is a stretch of a ranking. Ranks count within the selection.
type RankPage struct {
	Entries []rank.Entry
	RankFacts
}

// Rank ranks vulnerabilities. Today's forecast is stored, so its pages take
// milliseconds; any other ranking is computed anew, which may take seconds.
func (b *Base) Rank(ctx context.Context, q RankQuery) (page *RankPage, err error) {
	page = &RankPage{}
	page.RankFacts, err = b.EachRanked(ctx, q, func(e rank.Entry) error { page.Entries = append(page.Entries, e); return nil })
	return page, err
}

// EachRanked is Rank for a page too long to hold: it calls a function on each entry, from the top.
func (b *Base) EachRanked(ctx context.Context, q RankQuery, yield func(rank.Entry) error) (RankFacts, error) {
	q.Method = cmp.Or(q.Method, rank.Forecast)
	if q.Method == rank.Forecast && q.AsOf.IsZero() && len(q.Evidence) == 0 {
		return b.storedRank(ctx, q, yield)
	}
	// Descriptions are most of a corpus, so those of a page are looked up.
	described := q.Limit == 0
	c, ranking, err := b.compute(ctx, q, described)
	if err != nil {
		return RankFacts{}, err
	}
	return RankFacts{len(ranking.Flaws), c.Day, ranking.Caveat}, b.view(ctx, func(t *txn) (err error) {
		for e := range ranking.Page(q.Offset, q.Limit) {
			if !described {
				_, err = t.get("SELECT description FROM vulnerabilities WHERE id = ?", into{&e.Description}, e.ID)
			}
			if err = cmp.Or(err, ctx.Err()); err == nil {
				err = yield(e)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// compute ranks anew. Unless described is set, the entries may lack their descriptions.
func (b *Base) compute(ctx context.Context, q RankQuery, described bool) (c *corpus.Corpus, ranking *rank.Ranking, err error) {
	if err := b.view(ctx, func(t *txn) error { c, err = q.load(t, described); return err }); err != nil {
		return nil, nil, err
	}
	c.ReadOnce = !described
	if ranking, err = rank.Rank(ctx, c, q.Options); err != nil {
		return nil, nil, cmp.Or(ctx.Err(), refuse("%v", err))
	}
	return c, ranking, nil
}

// load reads no more than the method needs, and sets Select if that is more than is ranked.
func (q *RankQuery) load(t *txn, described bool) (*corpus.Corpus, error) {
	needed := q.Selection
	if q.Method.Learns() && !q.isAll() {
		needed = Selection{}
		var id string
		selected := map[string]bool{}
		where, args := q.where(q.AsOf)
		if err := t.each("SELECT id FROM vulnerabilities WHERE "+where, into{&id}, func() error { selected[id] = true; return nil }, args...); err != nil {
			return nil, err
		}
		q.Select = func(f *corpus.Flaw) bool { return selected[f.ID] }
	}
	c, err := loadCorpus(t, needed, q.AsOf, described || q.Method.ReadsText())
	switch {
	case err != nil:
	case q.Method == rank.Forecast:
		err = loadEPSS(t, c, q.AsOf, epssHistory)
	case q.Method == rank.EPSS:
		err = loadEPSS(t, c, q.AsOf, 1)
	case q.Threads:
		err = loadThreads(t, c)
	}
	if err != nil {
		return nil, err
	}
	if q.AsOf.IsZero() {
		c.SetToNewest(corpus.DayOf(time.Now()))
	} else {
		c = c.AsOf(corpus.DayOf(q.AsOf))
	}
	return c.WithEvidence(q.Evidence), nil
}

// Unrankable says why each normalized id that no ranking as of a day can hold
// is left out. A zero day is today.
func (b *Base) Unrankable(ctx context.Context, ids []string, asOf time.Time) (causes []error, err error) {
	if len(ids) == 0 {
		return nil, nil
	}
	err = b.view(ctx, func(t *txn) error {
		var row vulnerabilityRow
		var found bool
		return t.each(`SELECT value, n IS NOT NULL, ifnull(rejected, 0), ifnull(published, 0), ifnull(modified, 0)
			FROM (SELECT DISTINCT value FROM json_each(?)) LEFT JOIN vulnerabilities ON id =
				ifnull((SELECT a.id FROM vulnerability_aliases a WHERE alias = value AND value NOT GLOB 'CVE-*'), value)`,
			into{&row.id, &found, &row.rejected, &row.published, &row.modified}, func() error {
				switch {
				case !found:
					causes = append(causes, fmt.Errorf("%.60s: %w", row.id, ErrNotFound))
				case row.rejected:
					causes = append(causes, fmt.Errorf("%s: rejected by its publisher", row.id))
				case !asOf.IsZero() && publishedBy(&row) > corpus.DayOf(asOf):
					causes = append(causes, fmt.Errorf("%s: not published by %s", row.id, corpus.DayOf(asOf)))
				}
				return nil
			}, encode(ids))
	})
	return causes, err
}
