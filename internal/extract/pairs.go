package extract

import (
	"math"
	"slices"

	"synat/internal/nn"
)

// A triggerSet holds what the network makes of some triggers, which are in order.
type triggerSet struct {
	spans   []nn.Range
	vectors *nn.Matrix
	// pairs and logits have a row for each pair; see pairRow.
	pairs, logits *nn.Matrix
}

func pairRow(a, b int) int { return max(a, b)*(max(a, b)-1)/2 + min(a, b) }

func (s *triggerSet) index(start int) int {
	return slices.IndexFunc(s.spans, func(span nn.Range) bool { return span.Start == start })
}

// confer lets each trigger hear the others, each as far as it is likely to be an event.
func (r *reading) confer(s *triggerSet, chance func(trigger int) float64) *nn.Matrix {
	if r.net.EventHeads == 0 {
		return s.vectors
	}
	t, count, biases := r.t, len(s.spans), make([]*nn.Matrix, r.net.EventHeads)
	for head := range biases {
		biases[head] = t.Pick(t.Param(r.net.eventBias), count, count, func(listener, speaker int) int {
			return head*distanceBuckets + bucket(s.spans[speaker].Start-s.spans[listener].Start)
		})
		for listener := range count {
			for speaker := range count {
				if speaker != listener {
					biases[head].Row(listener)[speaker] += float32(math.Log(chance(speaker)))
				}
			}
		}
	}
	return t.Confer(r.net.events, s.vectors, biases)
}

// relate fills in the pairs, and returns for each trigger logits over its goals,
// where the trigger's own column stands for none. It needs two triggers.
func (r *reading) relate(s *triggerSet, chance func(trigger int) float64) *nn.Matrix {
	var earlier, later []int
	var from, to []nn.Range
	for b := range s.spans {
		for a := range b {
			earlier, later, from, to = append(earlier, a), append(later, b), append(from, s.spans[a]), append(to, s.spans[b])
		}
	}
	t, vectors := r.t, r.confer(s, chance)
	a, b := t.Rows(vectors, earlier...), t.Rows(vectors, later...)
	s.pairs = t.GELU(t.Linear(r.net.pair, t.Join(a, b, t.Mul(a, b), r.surroundings(from, to))))
	s.logits = t.Linear(r.net.pairLogits, s.pairs)
	roots := t.Linear(r.net.root, vectors)
	both := t.Join(t.Reshape(s.logits, len(s.logits.Data)), t.Reshape(roots, len(roots.Data)))
	return t.Pick(both, len(s.spans), len(s.spans), func(step, goal int) int {
		switch {
		case goal == step:
			return len(s.logits.Data) + step*roots.Cols
		case goal < step:
			return pairRow(goal, step)*s.logits.Cols + earlierIsGoal
		}
		return pairRow(goal, step)*s.logits.Cols + laterIsGoal
	})
}
