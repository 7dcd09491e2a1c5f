package backtest

import (
	"math"
	"slices"
	"testing"

	"synat/internal/rank/corpus"
	"synat/internal/vuln"
)

func TestGrypeFormula(t *testing.T) {
	flaws := []*corpus.Flaw{
		{Scores: []vuln.CVSS{{Score: 9.8}}}, {Scores: []vuln.CVSS{{Score: 7.5}, {Score: 5}}}, {Scores: []vuln.CVSS{{Score: 2}}},
		{}, {Scores: []vuln.CVSS{{Score: 10}}},
	}
	got, want := grype(flaws, []float64{0.9, 0.1, 0.1, 0.1, math.NaN()}), []float64{84.6, 6.875, 2.5, 5, 0}
	if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-9 }) {
		t.Errorf("risks are %v, want %v", got, want)
	}
}

func TestBlendMultipliesPlaces(t *testing.T) {
	// The places are 1 and 4, 2 and 1, 3 and 2, 4 and 3.
	got := blend([]float64{0.9, 0.5, 0.1, math.NaN()}, []float64{1, 4, 3, 2})
	if got[1] <= got[0] || got[0] <= got[2] || got[2] <= got[3] {
		t.Errorf("the blend is %v", got)
	}
}

func TestWindowIsTheNext365Days(t *testing.T) {
	const cutOff = 19_000
	c := &corpus.Corpus{KEVDays: []corpus.Day{cutOff, cutOff + 366}}
	for _, f := range []struct {
		id                string
		published, listed corpus.Day
	}{
		{"CVE-2020-0001", -9, 0}, {"CVE-2020-0002", 0, 1}, {"CVE-2020-0003", -9, 365},
		{"CVE-2020-0004", -9, 366}, {"CVE-2020-0005", 1, 2}, {"GO-2020-0001", -9, 366},
	} {
		c.Flaws = append(c.Flaws, corpus.Flaw{ID: f.id, Published: cutOff + f.published, Evidence: []corpus.Evidence{{Kind: vuln.KEV, Day: cutOff + f.listed}}})
	}
	trial, err := Run(t.Context(), c, cutOff, nil)
	if err != nil || trial.Candidates != 3 || !slices.Equal(trial.Listed, []string{"CVE-2020-0002", "CVE-2020-0003"}) {
		t.Errorf("the trial is %+v (%v)", trial, err)
	}
}

func TestACVEIsResampledWithAllItsHits(t *testing.T) {
	for _, sample := range resample([]string{"a", "b", "a"}) {
		var drawn [3]int
		for _, hit := range sample {
			drawn[hit]++
		}
		if drawn[0] != drawn[2] || drawn[0]+drawn[1] != 2 {
			t.Fatalf("a sample is %v", sample)
		}
	}
}
