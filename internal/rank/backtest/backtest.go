// Package backtest ranks vulnerabilities as of past days, and judges each
// method by the ones that entered KEV in the year that followed.
package backtest

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"synat/internal/rank"
	"synat/internal/rank/corpus"
	"synat/internal/rank/forecast"
	"synat/internal/rank/measure"
	"synat/internal/vuln"
)

// The methods that are here only as rivals.
const (
	Grype      rank.Method = "grype"
	Newest     rank.Method = "newest"
	EPSSNewest rank.Method = "epss+newest"
)

// Methods lists what is tested, in the order of a report.
func Methods() []rank.Method {
	return []rank.Method{rank.Forecast, rank.EPSS, EPSSNewest, Grype, Newest, rank.CVSS, rank.Cluster, rank.TextRank}
}

// A Trial is what happened after one cut-off.
type Trial struct {
	AsOf corpus.Day `json:"as_of"`
	// Days is how much of the following year KEV covers.
	Days int `json:"days"`
	// Candidates are the CVEs that were published and not yet in KEV.
	Candidates int `json:"candidates"`
	// Listed are the candidates that entered KEV.
	Listed []string `json:"listed"`
	// EPSSDay is the day of the EPSS scores, if there were any.
	EPSSDay corpus.Day `json:"epss_day,omitzero"`
	Caveat  string     `json:"caveat,omitempty"`

	outcomes    map[rank.Method]measure.Outcome
	calibration []Band
}

// Run tests every method at one cut-off. The methods see only the given kinds
// of evidence, or all if none is given.
func Run(ctx context.Context, c *corpus.Corpus, asOf corpus.Day, evidence []vuln.Kind) (*Trial, error) {
	if len(c.KEVDays) == 0 {
		return nil, errors.New("a back-test needs CISA's KEV: run 'synat sync' or import it")
	}
	end := c.KEVDays[len(c.KEVDays)-1]
	if end <= asOf {
		return nil, fmt.Errorf("KEV ends on %s, so nothing after %s can be tested: choose an earlier day", end, asOf)
	}
	t := &Trial{AsOf: asOf, Days: min(forecast.Horizon, int(end-asOf)), outcomes: map[rank.Method]measure.Outcome{}}
	listed := map[string]corpus.Day{}
	for i := range c.Flaws {
		if day, ok := c.Flaws[i].Listed(); ok {
			listed[c.Flaws[i].ID] = day
		}
	}
	candidate := func(f *corpus.Flaw) bool {
		day, ok := listed[f.ID]
		return vuln.IsCVE(f.ID) && (!ok || day > asOf)
	}
	past := c.AsOf(asOf).WithEvidence(evidence)
	var flaws []*corpus.Flaw
	var hits []int
	for i := range past.Flaws {
		if f := &past.Flaws[i]; candidate(f) {
			if day, ok := listed[f.ID]; ok && day <= asOf+forecast.Horizon {
				hits, t.Listed = append(hits, len(flaws)), append(t.Listed, f.ID)
			}
			flaws = append(flaws, f)
		}
	}
	if t.Candidates = len(flaws); len(hits) == 0 || len(hits) == len(flaws) {
		return nil, fmt.Errorf("%d of the %d candidates published by %s entered KEV in the next year, which leaves nothing to measure",
			len(hits), len(flaws), asOf)
	}

	scores := map[rank.Method][]float64{Newest: newest(flaws)}
	for _, method := range rank.Methods() {
		if method == rank.EPSS && len(past.EPSSDays) == 0 {
			continue
		}
		ranking, err := rank.Rank(ctx, past, rank.Options{Method: method, Select: candidate})
		if err != nil {
			return nil, err
		}
		scores[method] = ranking.Scores
		if method == rank.Forecast {
			t.Caveat = ranking.Caveat
		}
	}
	if epss := scores[rank.EPSS]; epss != nil {
		t.EPSSDay = past.EPSSDays[len(past.EPSSDays)-1]
		scores[Grype], scores[EPSSNewest] = grype(flaws, epss), blend(epss, scores[Newest])
	}
	for method, s := range scores {
		t.outcomes[method] = measure.Judge(s, hits)
	}
	t.calibration = calibrate(scores[rank.Forecast], hits)
	return t, nil
}

func newest(flaws []*corpus.Flaw) []float64 {
	scores := make([]float64, len(flaws))
	for i, f := range flaws {
		scores[i] = float64(f.Published)
	}
	return scores
}

// grype is Grype's risk for flaws that are not in KEV: EPSS, or 0 without it,
// times the mean of two severities, the rating's and that of the base scores.
func grype(flaws []*corpus.Flaw, epss []float64) []float64 {
	scores := make([]float64, len(flaws))
	for i, f := range flaws {
		if math.IsNaN(epss[i]) {
			continue
		}
		var rating float64
		switch score := f.Severity(); {
		case score >= 9:
			rating = 9
		case score >= 7:
			rating = 7.5
		case score >= 4 || score == 0:
			rating = 5
		default:
			rating = 3
		}
		mean, n := rating, 0.0
		for _, s := range f.Scores {
			if s.Score > 0 {
				n++
				mean += (s.Score - mean) / n
			}
		}
		scores[i] = 100 * epss[i] * (rating + mean) / 20
	}
	return scores
}

// blend ranks by the geometric mean of the places in two rankings.
func blend(a, b []float64) []float64 {
	scores := make([]float64, len(a))
	for _, ranking := range [][]float64{a, b} {
		sorted := slices.Sorted(slices.Values(ranking))
		for i, score := range ranking {
			above, tied := measure.Place(sorted, score)
			scores[i] -= math.Log(float64(above) + float64(tied+1)/2)
		}
	}
	return scores
}

// A Band compares the forecasts in one range with what happened.
type Band struct {
	From       float64 `json:"from"`
	To         float64 `json:"to"`
	Candidates int     `json:"candidates"`
	Expected   float64 `json:"expected"`
	Listed     int     `json:"listed"`
}

func calibrate(chances []float64, hits []int) []Band {
	edges := []float64{0, 0.0001, 0.001, 0.01, 0.1, 1}
	bands := make([]Band, len(edges)-1)
	for b := range bands {
		bands[b].From, bands[b].To = edges[b], edges[b+1]
	}
	band := func(chance float64) *Band {
		b, _ := slices.BinarySearch(edges[1:len(bands)], chance)
		return &bands[b]
	}
	for _, chance := range chances {
		b := band(chance)
		b.Candidates, b.Expected = b.Candidates+1, b.Expected+chance
	}
	for _, i := range hits {
		band(chances[i]).Listed++
	}
	return bands
}
