package nn

import (
	"math"
	"math/rand/v2"

	"synat/internal/logistic"
	"synat/internal/nn/kernel"
)

// A Bag is a linear classifier on hashed features. It is fitted on its
// own, and an Optimiser leaves it alone.
type Bag struct{ weights *Param }

// Bag declares a classifier with so many logits.
func (ps *Params) Bag(name string, buckets, logits int) Bag {
	return Bag{ps.add(Param{name: name, rows: buckets, cols: kernel.Padded(logits), limit: byteLimit, frozen: true})}
}

// Logits scores features.
func (b Bag) Logits(features []logistic.Feature) []float32 {
	logits, scratch := make([]float32, b.weights.cols), make([]float32, b.weights.cols)
	for _, f := range features {
		kernel.AddScaled(logits, b.weights.row(int(f.Index), scratch), f.Value)
	}
	return logits
}

// A BagExample says which of some logits is the right one for its features.
type BagExample struct {
	Features []logistic.Feature
	Among    Range
	Right    int
}

// Fit runs gradient descent on the cross-entropy, from zero if afresh is set. A
// bucket moves by the square of its rarity, which amounts to TF-IDF weighting.
func (b Bag) Fit(examples []BagExample, afresh bool, rng *rand.Rand) {
	// The right logit is pushed to lead by the margin, which generalises as an SVM does.
	const passes, rate, margin = 8, 0.15, 5
	w := b.weights
	if w.thaw(rng); afresh {
		clear(w.data)
	}
	counts := make([]float64, w.rows)
	for _, example := range examples {
		for _, f := range example.Features {
			counts[f.Index]++
		}
	}
	grad := make([]float32, w.cols)
	for pass := range passes {
		for _, i := range rng.Perm(len(examples)) {
			e := examples[i]
			clear(grad)
			logits := b.Logits(e.Features)[e.Among.Start:e.Among.End]
			logits[e.Right] -= margin
			for j, p := range Softmax(logits) {
				grad[e.Among.Start+j] = float32(p)
			}
			grad[e.Among.Start+e.Right]--
			for _, f := range e.Features {
				rarity := math.Log(float64(len(examples)+1) / counts[f.Index])
				kernel.AddScaled(w.row(int(f.Index), nil), grad, -f.Value*float32(rate*rarity*rarity*(1-float64(pass)/passes)))
			}
		}
	}
}
