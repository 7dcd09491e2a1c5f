package measure_test

import (
	"cmp"
	"math"
	"testing"

	"pgregory.net/rapid"

	"synat/internal/rank/measure"
)

func near(a, b float64) bool { return math.Abs(a-b) < 1e-6 }

func TestWorkedExample(t *testing.T) {
	// The hits are first, fourth and last of ten.
	o := measure.Judge([]float64{9, 8, 7, 6, 5, 4, 3, 2, 1, math.NaN()}, []int{0, 3, 9})
	for name, pair := range map[string][2]float64{
		"average precision": {o.AveragePrecision(), (1.0/1 + 2.0/4 + 3.0/10) / 3},
		"AUC":               {o.AUC(), (7.0 + 5 + 0) / 21},
		"coverage":          {o.Coverage(0.4), 2.0 / 3},
		"effort":            {o.Effort(2.0/3 - 1e-9), 0.4},
		"efficiency":        {o.Curve([]float64{0.4})[0].Efficiency, 0.5},
	} {
		if !near(pair[0], pair[1]) {
			t.Errorf("%s is %v, want %v", name, pair[0], pair[1])
		}
	}
}

func TestAllTiedIsChance(t *testing.T) {
	o := measure.Judge(make([]float64, 1000), []int{0, 1, 2, 3})
	if !near(o.AUC(), 0.5) || !near(o.Coverage(0.01), 0.01) || o.AveragePrecision() > 0.006 {
		t.Errorf("AUC %v, coverage %v, average precision %v", o.AUC(), o.Coverage(0.01), o.AveragePrecision())
	}
}

func TestAUCCountsPairs(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		scores := rapid.SliceOfN(rapid.SampledFrom([]float64{math.NaN(), 0, 1, 2, 3}), 2, 30).Draw(t, "scores")
		hits, won := make([]int, rapid.IntRange(1, len(scores)-1).Draw(t, "hits")), 0.0
		for i := range hits {
			hits[i] = i
			for _, other := range scores[len(hits):] {
				won += float64(cmp.Compare(scores[i], other)+1) / 2
			}
		}
		if got, want := measure.Judge(scores, hits).AUC(), won/float64(len(hits)*(len(scores)-len(hits))); !near(got, want) {
			t.Fatalf("AUC is %v, want %v", got, want)
		}
	})
}
