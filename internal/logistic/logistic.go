// Package logistic fits logistic regressions on sparse features.
package logistic

import (
	"math"
	"math/rand/v2"
)

// A Feature is one non-zero input.
type Feature struct {
	Index uint32
	Value float32
}

// Hash turns a word into bits to index features by. It is FNV-1a, written out
// because hash/fnv would allocate for each word.
func Hash(text string) uint64 {
	h := uint64(14695981039346656037)
	for i := range len(text) {
		h = (h ^ uint64(text[i])) * 1099511628211
	}
	return h
}

// An Example is an input and whether its outcome was positive.
type Example struct {
	Features []Feature
	Positive bool
}

// Weights are a fitted model, by feature index.
type Weights []float32

// Logit returns the log-odds of a positive outcome.
func (w Weights) Logit(features []Feature) float64 {
	total := 0.0
	for _, f := range features {
		total += float64(w[f.Index]) * float64(f.Value)
	}
	return total
}

// Chance turns log-odds into a probability.
func Chance(logit float64) float64 { return 1 / (1 + math.Exp(-logit)) }

// Odds turns a probability into log-odds, which stay finite at 0 and 1.
func Odds(chance float64) float64 { return math.Log(max(chance, 1e-4) / max(1-chance, 1e-4)) }

// Fit moves the weights towards the examples with AdaGrad. A low rate and few passes regularise it.
// The same examples give the same weights.
func (w Weights) Fit(examples []Example, passes int, rate float64) {
	squares := make([]float64, len(w))
	rng := rand.New(rand.NewPCG(1, 1))
	for range passes {
		for _, i := range rng.Perm(len(examples)) {
			miss := Chance(w.Logit(examples[i].Features))
			if examples[i].Positive {
				miss--
			}
			for _, f := range examples[i].Features {
				grad := miss * float64(f.Value)
				squares[f.Index] += grad * grad
				w[f.Index] -= float32(rate * grad / math.Sqrt(squares[f.Index]+0.1))
			}
		}
	}
}
