package extract

import (
	"math/rand/v2"
	"slices"

	"synat/internal/label"
	"synat/internal/thread"
)

// An Example is one window of a labelled thread, ready to train on.
type Example struct {
	*window
	record *label.Record
}

// Tokens returns the example's length.
func (e *Example) Tokens() int { return len(e.tokens) }

// Sampling says how a record becomes examples. The zero value keeps every
// labelled sentence, and changes no word.
type Sampling struct {
	// Keep picks, by index, sentences to add to the labelled ones.
	Keep func(sentence int) bool
	// EDA is the chance that an unlabelled word is deleted, swapped with the next
	// or followed by another (Wei and Zou, 2019), as Random decides.
	EDA    float64
	Random *rand.Rand
}

// Examples cuts a record into windows.
func (m *Model) Examples(record *label.Record, sampling Sampling) []*Example {
	sentences, spans := record.Sentences(), record.Spans()
	words := wordsOf(pick(sentences, func(i int) bool {
		return sampling.Keep != nil && sampling.Keep(i) || slices.ContainsFunc(spans, sentences[i].Overlaps)
	}))
	if sampling.EDA > 0 {
		for i := range words {
			words[i] = sampling.disturb(words[i], spans)
		}
	}
	var examples []*Example
	for _, w := range m.windows(words) {
		examples = append(examples, &Example{w, record})
	}
	return examples
}

func (s Sampling) disturb(words []word, labelled []thread.Span) (changed []word) {
	free := func(i int) bool {
		return i < len(words) && !slices.ContainsFunc(labelled, thread.Span{Part: words[i].part, Start: words[i].Start, End: words[i].End}.Overlaps)
	}
	for i := 0; i < len(words); i++ {
		if s.Random.Float64() >= s.EDA || !free(i) {
			changed = append(changed, words[i])
			continue
		}
		switch edit := s.Random.IntN(3); {
		case edit == 0:
			extra := words[i]
			extra.Text = words[s.Random.IntN(len(words))].Text
			changed = append(changed, words[i], extra)
		case edit == 1 && free(i+1):
			changed = append(changed, words[i+1], words[i])
			i++
		}
	}
	return changed
}
