package forecast

import (
	"math"
	"strings"
	"testing"
)

func TestFitRecoversOddsThroughThinning(t *testing.T) {
	// The true odds are 1:100 and 1:10, and a tenth of the negatives was kept.
	var examples []example
	for _, group := range []struct {
		x      float64
		listed bool
		n      int
	}{{0, true, 100}, {0, false, 1000}, {1, true, 100}, {1, false, 100}} {
		for range group.n {
			examples = append(examples, example{values: []float64{1, group.x, 0}, listed: group.listed, offset: math.Log(10)})
		}
	}
	weights, err := fit(t.Context(), examples, []prior{{-20, 100}, {0, 100}, {0.7, 0.1}})
	for k, want := range []float64{math.Log(0.01), math.Log(10), 0.7} {
		if err != nil || math.Abs(weights[k]-want) > 1e-3 {
			t.Fatalf("weights are %v (%v), but number %d should be %v", weights, err, k, want)
		}
	}
}

func TestWithoutHindsight(t *testing.T) {
	for text, want := range map[string]string{
		"Runs code in 1.2, as exploited in the wild in May 2015.":                  "runs code in 1.2",
		"A race. Acme is aware of a report that it was actively exploited. Fixed.": "a race fixed",
		"An attacker can exploit this.":                                            "an attacker can exploit this",
		"Exploited in the wild":                                                    "",
	} {
		got := strings.Join(strings.Fields(strings.ReplaceAll(withoutHindsight(text)+" ", ". ", " ")), " ")
		if got != want {
			t.Errorf("%q becomes %q, want %q", text, got, want)
		}
	}
}

func TestPercent(t *testing.T) {
	for chance, want := range map[float64]string{0: "0%", 0.0000123: "0.0012%", 0.031: "3.1%", 0.4349: "43%", 0.9975: ">99%", 1: "100%"} {
		if got := Percent(chance); got != want {
			t.Errorf("%v is spelled %s, want %s", chance, got, want)
		}
	}
}
