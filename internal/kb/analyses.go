package kb

import (
	"cmp"
	"context"
	"slices"
	"time"

	"synat/internal/rank/backtest"
	vectors "synat/internal/rank/cluster"
	"synat/internal/rank/corpus"
	"synat/internal/vuln"
)

// Backtest tests every method as of one day or more, and pools the results.
func (b *Base) Backtest(ctx context.Context, days []time.Time, evidence []vuln.Kind) (*backtest.Summary, error) {
	var trials []*backtest.Trial
	for _, day := range slices.Compact(slices.SortedFunc(slices.Values(days), time.Time.Compare)) {
		c, err := b.Corpus(ctx, day)
		if err != nil {
			return nil, err
		}
		trial, err := backtest.Run(ctx, c, corpus.DayOf(day), evidence)
		if err != nil {
			return nil, cmp.Or(ctx.Err(), refuse("%v", err))
		}
		trials = append(trials, trial)
	}
	return backtest.Summarize(trials), nil
}

// Clusters analyses the CVSS vectors of all vulnerabilities, whatever the
// query's selection.
func (b *Base) Clusters(ctx context.Context, q RankQuery) ([]*vectors.Study, error) {
	// The latest day of EPSS counts towards the newest day of the data.
	c, err := b.corpus(ctx, false, q.AsOf, 1)
	if err != nil {
		return nil, err
	}
	if q.AsOf.IsZero() {
		c.SetToNewest(c.Day)
	}
	studies, err := vectors.Studies(ctx, c.WithEvidence(q.Evidence), corpus.DayOf(cmp.Or(q.AsOf, c.Day.Time())), q.CVSSVersion, q.K)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), refuse("%v", err))
	}
	return studies, nil
}
