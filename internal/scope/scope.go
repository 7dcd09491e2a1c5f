// Package scope scores sentences by how likely they are to hold an attack or
// advice against one, at about a hundredth of the encoder's cost.
//
// One regression reads each sentence's words. A second reads its verdicts on the
// sentence, its neighbours and the whole thread.
package scope

import (
	"math"
	"math/bits"
	"slices"

	"synat/internal/logistic"
	"synat/internal/thread"
	"synat/internal/wordpiece"
)

const (
	buckets       = 1 << 18
	contextInputs = 16
	// Size is the length of a Scorer.
	Size = buckets + contextInputs
)

// A Scorer holds the weights of both regressions.
type Scorer []float32

// Scores returns a probability for each sentence of one thread.
func (s Scorer) Scores(sentences []thread.Span) []float64 {
	logits := make([]float64, len(sentences))
	var features []logistic.Feature
	for i := range sentences {
		features = wording(features[:0], sentences, i)
		logits[i] = logistic.Weights(s).Logit(features)
	}
	return s.inContext(logits)
}

func (s Scorer) inContext(logits []float64) []float64 {
	scores := make([]float64, len(logits))
	for i := range logits {
		scores[i] = logistic.Chance(logistic.Weights(s[buckets:]).Logit(context(logits, i)))
	}
	return scores
}

// wording appends a sentence's hashed words, stems and word pairs, its place and its length.
func wording(features []logistic.Feature, sentences []thread.Span, i int) []logistic.Feature {
	words := wordpiece.Words(sentences[i].Text)
	add := func(hash uint64, value float32) {
		features = append(features, logistic.Feature{Index: uint32(hash * 0x9e3779b97f4a7c15 >> 46), Value: value})
	}
	weight, previous := float32(math.Pow(float64(len(words)+4), -0.4)), uint64(0)
	for _, word := range words {
		own := logistic.Hash(word.Text)
		add(own, weight)
		add(logistic.Hash(word.Text[:min(len(word.Text), 5)])+1, weight)
		add(bits.RotateLeft64(previous, 21)+own+2, 0.7*weight)
		previous = own
	}
	part := logistic.Hash(string(sentences[i].Part))
	for kind, size := range []int{0, i, len(sentences) - 1 - i, len(words)} {
		add(part+uint64(100*(kind+1)+min(bits.Len(uint(size)), 6)), 0.3)
	}
	return features
}

// reach is how many sentences on each side count as a sentence's thread, so
// that a long report is judged stretch by stretch.
const reach = 20

func context(logits []float64, i int) []logistic.Feature {
	near := logits[max(0, i-reach):min(len(logits), i+reach+1)]
	mass := 0.0
	for _, logit := range near {
		mass += logistic.Chance(logit)
	}
	at := func(j int) float64 { return logits[min(max(j, 0), len(logits)-1)] }
	own, best := logits[i], slices.Max(near)
	values := []float64{
		2, own, max(own, 0), min(own+3, 0), at(i - 1), at(i + 1), max(at(i-2), at(i+2)), at(0),
		best, max(best, 0), min(best+1.5, 0), math.Log(mass), math.Log(float64(len(near))),
	}
	features := make([]logistic.Feature, len(values))
	for index, value := range values {
		features[index] = logistic.Feature{Index: uint32(index), Value: float32(value / 2)}
	}
	return features
}
