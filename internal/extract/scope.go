package extract

import (
	"context"
	"slices"

	"synat/internal/thread"
)

// A Scoper picks, in reading order, the sentences that may hold an attack.
type Scoper interface {
	Scope(ctx context.Context, t thread.Thread) ([]thread.Span, error)
}

// Scope is the default Scoper, on the model's sentence scorer.
func (m *Model) Scope(_ context.Context, t thread.Thread) ([]thread.Span, error) {
	return m.sentences(&t), nil
}

func (m *Model) sentences(t *thread.Thread) []thread.Span {
	sentences := t.Sentences()
	scores := m.Scorer.Scores(sentences)
	if len(scores) == 0 || slices.Max(scores) < m.Settings.Thread {
		return nil
	}
	return pick(sentences, func(i int) bool { return scores[i] >= m.Settings.Sentence })
}

// shortThread is the size in bytes below which a thread is read whole: that
// costs little, and there a bare "Both are needed." may decide the gate.
const shortThread = 400

func pick(sentences []thread.Span, keep func(i int) bool) (kept []thread.Span) {
	size := 0
	for i, sentence := range sentences {
		size += len(sentence.Text)
		if keep(i) {
			kept = append(kept, sentence)
		}
	}
	if size < shortThread {
		return sentences
	}
	return kept
}
