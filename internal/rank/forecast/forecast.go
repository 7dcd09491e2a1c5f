// Package forecast estimates each vulnerability's chance of entering CISA's
// list of known exploited vulnerabilities (KEV) within a year.
//
// It replays the past. On days some weeks apart it describes the flaws from
// only what was dated by then, notes which of them entered KEV afterwards, and
// fits a logistic regression to that. The same corpus always gives the same
// forecast.
package forecast

import (
	"context"
	"slices"

	"github.com/tphakala/simd/f64"

	"synat/internal/logistic"
	"synat/internal/parallel"
	"synat/internal/rank/corpus"
)

// Version changes whenever the same corpus could get another forecast.
const Version = 1

// Horizon is the number of days that a forecast covers.
const Horizon = 365

const (
	// KEV's first months listed years of old attacks, which teaches nothing about new ones.
	backfillDays  = 240
	snapshotEvery = 45 // days
	maxSnapshots  = 24
)

// A Model forecasts the flaws of the corpus that it was trained on.
type Model struct {
	// Listings counts the KEV entries that the model learned from. The fewer
	// they are, the more it rests on its prior weights.
	Listings int

	today   *snapshot
	weights []float64
	typical []float64 // the features of an average flaw today
}

// Train learns from a corpus's history.
func Train(ctx context.Context, c *corpus.Corpus) (*Model, error) {
	h, err := newHistory(ctx, c)
	if err != nil {
		return nil, err
	}
	days := trainingDays(c)
	m, samples := &Model{}, make([][]example, len(days))
	err = parallel.For(ctx, len(days)+1, func(k int) {
		if k == len(days) {
			m.today = h.snapshot(c.Day)
			return
		}
		samples[k] = h.snapshot(days[k]).examples(c.KEVDays[len(c.KEVDays)-1])
	})
	if err != nil {
		return nil, err
	}
	listed := map[int]bool{}
	for _, sample := range samples {
		for _, e := range sample {
			if e.listed {
				listed[e.flaw] = true
			}
		}
	}
	m.Listings, m.typical = len(listed), m.today.typical()
	var priors []prior
	for _, f := range h.features {
		priors = append(priors, f.prior)
	}
	if m.Listings == 0 {
		// Examples that are all negative would drive every chance to 0.
		samples = nil
	}
	m.weights, err = fit(ctx, slices.Concat(samples...), priors)
	return m, err
}

// trainingDays steps back from KEV's last entry, as nothing is known of the time after it.
func trainingDays(c *corpus.Corpus) (days []corpus.Day) {
	if len(c.KEVDays) == 0 {
		return nil
	}
	first, last := c.KEVDays[0]+backfillDays, c.KEVDays[len(c.KEVDays)-1]
	for day := last - snapshotEvery; day >= first && len(days) < maxSnapshots; day -= snapshotEvery {
		days = append(days, day)
	}
	return days
}

// Chance returns the chance that flaw i is in KEV a year from the corpus's day.
// It is 1 for a flaw that is listed already.
func (m *Model) Chance(i int) float64 {
	if m.today.listed(i) {
		return 1
	}
	logit := f64.DotProduct(m.weights, m.today.values(m.today.facts(i, Horizon)))
	logit -= (1 - topSlope) * max(0, logit-topFrom)
	return min(significant(logistic.Chance(logit), 6), 0.99)
}

// Signs that are each strong overlap when a flaw has them all, and the linear
// model overstates their sum. So from odds of about 3% its slope is reduced.
const topFrom, topSlope = -3.5, 0.55
