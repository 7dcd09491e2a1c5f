package backtest

import (
	"math"
	"math/rand/v2"
	"slices"

	"synat/internal/rank"
	"synat/internal/rank/measure"
)

// rounds is the number of bootstrap samples.
const rounds = 1000

// A Summary pools one or more trials, by each hit's place within its own trial.
type Summary struct {
	Trials  []*Trial `json:"trials"`
	Results []Result `json:"methods"`
	// Calibration is of the forecast.
	Calibration []Band `json:"calibration"`
}

// A Result is how one method did.
type Result struct {
	Method rank.Method `json:"method"`
	Figures
	// Lead is the forecast's figures less this method's, on the same samples.
	Lead     *Figures        `json:"forecast_lead,omitempty"`
	Effort50 float64         `json:"effort_for_50_percent"`
	Effort80 float64         `json:"effort_for_80_percent"`
	Curve    []measure.Point `json:"curve"`
}

// Figures are the measures that come with an interval.
type Figures struct {
	AveragePrecision Estimate `json:"average_precision"`
	AUC              Estimate `json:"roc_auc"`
	Recall1          Estimate `json:"recall_top_1_percent"`
	Recall5          Estimate `json:"recall_top_5_percent"`
}

// An Estimate is a figure with its 95% bootstrap interval.
type Estimate struct {
	Value float64 `json:"value"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

// Summarize pools trials, of which there must be one at least. A method that is
// missing from some of them is left out.
func Summarize(trials []*Trial) *Summary {
	s := &Summary{Trials: trials, Calibration: calibrate(nil, nil)}
	var ids []string
	for _, t := range trials {
		ids = append(ids, t.Listed...)
		for b, band := range t.calibration {
			s.Calibration[b].Candidates += band.Candidates
			s.Calibration[b].Expected += band.Expected
			s.Calibration[b].Listed += band.Listed
		}
	}
	samples := resample(ids)
	var forecast []figures
	for _, method := range Methods() {
		outcome, ok := pool(trials, method)
		if !ok {
			continue
		}
		measured := measureAll(outcome, samples)
		r := Result{
			Method: method, Figures: estimate(measured),
			Effort50: outcome.Effort(0.5), Effort80: outcome.Effort(0.8), Curve: outcome.Curve(efforts()),
		}
		if method == rank.Forecast {
			forecast = measured
		} else {
			for n := range measured {
				for k := range measured[n] {
					measured[n][k] = forecast[n][k] - measured[n][k]
				}
			}
			r.Lead = new(estimate(measured))
		}
		s.Results = append(s.Results, r)
	}
	return s
}

func pool(trials []*Trial, method rank.Method) (pooled measure.Outcome, ok bool) {
	for _, t := range trials {
		o, ok := t.outcomes[method]
		if !ok {
			return pooled, false
		}
		pooled.Hits, pooled.Others = append(pooled.Hits, o.Hits...), pooled.Others+o.Others
	}
	return pooled, true
}

// efforts runs from 0.01% to 100% in even ratios.
func efforts() (efforts []float64) {
	const steps = 12 // in each decade
	for power := -4; power < 0; power++ {
		for step := range steps {
			efforts = append(efforts, math.Pow10(power)*math.Pow(10, float64(step)/steps))
		}
	}
	return append(efforts, 1)
}

// resample draws bootstrap samples of hits. A CVE is drawn with all its hits,
// since trials that overlap are no independent evidence. The other candidates
// stay: being thousands of times more, they add next to no variance.
func resample(ids []string) [][]int {
	var cves [][]int
	places := map[string]int{}
	for hit, id := range ids {
		if _, ok := places[id]; !ok {
			places[id] = len(cves)
			cves = append(cves, nil)
		}
		cves[places[id]] = append(cves[places[id]], hit)
	}
	random, samples := rand.New(rand.NewPCG(1, 1)), make([][]int, rounds)
	for n := range samples {
		for range cves {
			samples[n] = append(samples[n], cves[random.IntN(len(cves))]...)
		}
	}
	return samples
}

// figures holds the values of Figures, in their order.
type figures [4]float64

// measureAll measures the outcome itself, and then each sample of it.
func measureAll(o measure.Outcome, samples [][]int) []figures {
	of := func(o measure.Outcome) figures {
		return figures{o.AveragePrecision(), o.AUC(), o.Coverage(0.01), o.Coverage(0.05)}
	}
	all := []figures{of(o)}
	for _, sample := range samples {
		drawn := measure.Outcome{Others: o.Others}
		for _, hit := range sample {
			drawn.Hits = append(drawn.Hits, o.Hits[hit])
		}
		all = append(all, of(drawn))
	}
	return all
}

func estimate(measured []figures) Figures {
	of := func(k int) Estimate {
		var values []float64
		for _, f := range measured[1:] {
			values = append(values, f[k])
		}
		slices.Sort(values)
		tail := len(values) / 40
		return Estimate{measured[0][k], values[tail], values[len(values)-1-tail]}
	}
	return Figures{of(0), of(1), of(2), of(3)}
}
