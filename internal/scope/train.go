package scope

import (
	"slices"

	"synat/internal/label"
	"synat/internal/logistic"
)

const folds = 4

// Train fits a scorer, or adapts the one given. It also returns each record's
// scores from a fit that has not seen it: the encoder must learn on a scope as
// faulty as the one it will meet.
func Train(start Scorer, records []label.Record) (Scorer, [][]float64) {
	examples := make([][]logistic.Example, len(records))
	for r, record := range records {
		sentences, spans := record.Sentences(), record.Spans()
		for i, sentence := range sentences {
			example := logistic.Example{Features: slices.Clone(wording(nil, sentences, i)), Positive: slices.ContainsFunc(spans, sentence.Overlaps)}
			examples[r] = append(examples[r], example)
		}
	}
	rate := 0.3
	if start != nil {
		rate = 0.1
	}
	fitWithout := func(fold int) logistic.Weights {
		var kept []logistic.Example
		for r := range records {
			if r%folds != fold {
				kept = append(kept, examples[r]...)
			}
		}
		weights := make(logistic.Weights, Size)
		copy(weights, start)
		weights.Fit(kept, 3, rate)
		return weights
	}
	logits := make([][]float64, len(records))
	var second []logistic.Example
	for fold := range folds {
		weights := fitWithout(fold)
		for r := fold; r < len(records); r += folds {
			for _, example := range examples[r] {
				logits[r] = append(logits[r], weights.Logit(example.Features))
			}
			for i, example := range examples[r] {
				second = append(second, logistic.Example{Features: context(logits[r], i), Positive: example.Positive})
			}
		}
	}
	scorer := Scorer(fitWithout(-1))
	if start == nil { // a user's few threads would skew how common attacks are taken to be
		logistic.Weights(scorer[buckets:]).Fit(second, 5, 0.1)
	}
	for r := range logits {
		logits[r] = scorer.inContext(logits[r])
	}
	return scorer, logits
}
