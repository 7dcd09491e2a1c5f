package train

import (
	"iter"
	"slices"

	"synat/internal/extract"
	"synat/internal/label"
)

// tempting is the scope score from which a dense reading keeps an unlabelled sentence.
const tempting = 0.4

// widest is the score from which any other reading keeps one. It is below the
// default setting, which leaves room to lower that.
const widest = 0.08

// lastStretch is the share of a run from which readings are no longer dense, so
// that the model ends on text like that which it will meet.
const lastStretch = 0.85

// batches yields each step's epoch and examples, until the run's tokens are spent.
func (r *Run) batches() iter.Seq2[int, []*extract.Example] {
	return func(yield func(int, []*extract.Example) bool) {
		var batch []*extract.Example
		for epoch, done := 1, 0; ; epoch++ {
			rng := r.random(1, epoch)
			var order []int
			for i := range r.threads {
				order = append(order, slices.Repeat([]int{i}, int(r.weight(i)+rng.Float64()))...)
			}
			rng.Shuffle(len(order), func(a, b int) { order[a], order[b] = order[b], order[a] })
			for _, i := range order {
				dense := rng.Float64() < r.Dense && float64(done) < lastStretch*float64(r.Tokens)
				batch = append(batch, r.examples(i, dense, extract.Sampling{EDA: r.EDA, Random: rng})...)
				if size := tokensIn(batch); size >= r.Batch {
					if done += size; !yield(epoch, batch) || done >= r.Tokens {
						return
					}
					batch = nil
				}
			}
		}
	}
}

func (r *Run) weight(thread int) float64 {
	t := &r.threads[thread]
	weight := t.Weight
	if len(t.AchievedBy) > 0 {
		weight *= 1 + r.Bootstrap
	}
	if slices.ContainsFunc(t.Relations(), func(pair label.Pair) bool { return pair.Kind != label.AchievedBy }) {
		weight *= 1 + r.Gates
	}
	return weight
}

func (r *Run) examples(thread int, dense bool, sampling extract.Sampling) []*extract.Example {
	least := min(r.model.Settings.Sentence, widest)
	if dense {
		least = tempting
	}
	sampling.Keep = func(sentence int) bool { return r.scores[thread][sentence] >= least }
	return r.model.Examples(&r.threads[thread].Record, sampling)
}

// epochTokens returns the mean length of an epoch.
func (r *Run) epochTokens() (total float64) {
	for i := range r.threads {
		size := func(dense bool) float64 { return float64(tokensIn(r.examples(i, dense, extract.Sampling{}))) }
		total += r.weight(i) * (r.Dense*size(true) + (1-r.Dense)*size(false))
	}
	return total
}

func tokensIn(examples []*extract.Example) (total int) {
	for _, example := range examples {
		total += example.Tokens()
	}
	return total
}

// chunks cuts examples into runs of about one size, none much above the given tokens.
func chunks(examples []*extract.Example, tokens int) iter.Seq[[]*extract.Example] {
	return func(yield func([]*extract.Example) bool) {
		total := tokensIn(examples)
		size, first := total/(total/tokens+1), 0
		for end := 1; end <= len(examples); end++ {
			if run := examples[first:end]; end == len(examples) || tokensIn(run) >= size {
				if first = end; !yield(run) {
					return
				}
			}
		}
	}
}
