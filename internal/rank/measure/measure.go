// Package measure judges a ranking by where it put the items that turned out
// to matter. Ties count as broken at random, so no measure depends on the order
// of the input.
package measure

import (
	"cmp"
	"slices"
)

// A Hit is the place of an item that mattered. Places are shares of a ranking,
// so that the hits of several rankings can be pooled.
type Hit struct {
	// From and To bound the share of all items that a reader passes to reach it.
	// They are further apart the more items tie with it.
	From, To float64
	// Behind is the expected share of the other items that rank higher.
	Behind float64
}

// An Outcome is what a ranking caught.
type Outcome struct {
	Hits   []Hit
	Others int // items that did not matter
}

// Judge places the items that mattered, given by their index, in a ranking by
// descending score. A score of NaN ranks last.
func Judge(scores []float64, mattered []int) Outcome {
	all, hits := slices.Sorted(slices.Values(scores)), make([]float64, len(mattered))
	for h, i := range mattered {
		hits[h] = scores[i]
	}
	slices.Sort(hits)
	o := Outcome{Others: len(scores) - len(mattered)}
	seen := map[int]int{} // hits so far in each tie
	for _, i := range mattered {
		above, tied := Place(all, scores[i])
		hitsAbove, hitsTied := Place(hits, scores[i])
		seen[above]++
		// The hits of a tie are expected at even steps through it.
		behind := float64(above-hitsAbove) + float64((tied-hitsTied)*seen[above])/float64(hitsTied+1)
		n := float64(len(scores))
		o.Hits = append(o.Hits, Hit{float64(above) / n, float64(above+tied) / n, behind / float64(max(o.Others, 1))})
	}
	return o
}

// Place returns how many ascending scores lie above a score, and how many equal it.
func Place(sorted []float64, score float64) (above, tied int) {
	first, _ := slices.BinarySearch(sorted, score)
	end, _ := slices.BinarySearchFunc(sorted, score, func(s, target float64) int { return cmp.Or(cmp.Compare(s, target), -1) })
	return len(sorted) - end, end - first
}

// Coverage is the recall in the top share of the ranking, called the effort.
func (o Outcome) Coverage(effort float64) float64 {
	caught := 0.0
	for _, h := range o.Hits {
		caught += min(1, max(0, (effort-h.From)/(h.To-h.From)))
	}
	return caught / float64(len(o.Hits))
}

// Effort is the top share of the ranking that gives some coverage.
func (o Outcome) Effort(coverage float64) float64 {
	low, high := 0.0, 1.0
	for range 32 {
		if middle := (low + high) / 2; o.Coverage(middle) < coverage {
			low = middle
		} else {
			high = middle
		}
	}
	return high
}

// AUC is the area under the ROC curve: the chance that a hit outranks another item.
func (o Outcome) AUC() float64 {
	behind := 0.0
	for _, h := range o.Hits {
		behind += h.Behind
	}
	return 1 - behind/float64(len(o.Hits))
}

// AveragePrecision is the mean, over hits, of the share of hits down to that one.
func (o Outcome) AveragePrecision() float64 {
	sum := 0.0
	for n, h := range slices.SortedFunc(slices.Values(o.Hits), func(a, b Hit) int { return cmp.Compare(a.Behind, b.Behind) }) {
		sum += float64(n+1) / (float64(n+1) + h.Behind*float64(o.Others))
	}
	return sum / float64(len(o.Hits))
}

// A Point is a place on a curve of coverage against effort.
type Point struct {
	Effort   float64 `json:"effort"`
	Coverage float64 `json:"coverage"`
	// Efficiency is the share of hits among the items within the effort.
	Efficiency float64 `json:"efficiency"`
}

// Curve returns the coverage at each effort.
func (o Outcome) Curve(efforts []float64) []Point {
	prevalence := float64(len(o.Hits)) / float64(len(o.Hits)+o.Others)
	curve := make([]Point, len(efforts))
	for i, effort := range efforts {
		coverage := o.Coverage(effort)
		curve[i] = Point{effort, coverage, coverage * prevalence / effort}
	}
	return curve
}
