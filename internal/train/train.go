// Package train fits an extractor to labelled threads, then tunes and
// calibrates it on others.
package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"

	"synat/internal/extract"
	"synat/internal/label"
	"synat/internal/nn"
	"synat/internal/scope"
)

// Options are all that decides a run's outcome, beside its data and its start.
type Options struct {
	Seed uint64
	// Tokens is the length of the run, and Batch that of one step.
	Tokens, Batch int
	// Epochs sets Tokens, if that is zero.
	Epochs float64
	// Jobs is how many goroutines share a step. It fixes the order of the sums.
	Jobs  int
	Rates nn.Rates
	// Lambda weighs the hinge on types against the cross-entropy on actions.
	Lambda  float64
	Dropout float64
	// Dense is the share of readings that skip all unlabelled sentences but the
	// most tempting. They hold every label in about half the tokens.
	Dense float64
	// Bootstrap is how many extra copies of a thread with a tree an epoch draws, on average.
	Bootstrap float64
	// Gates is the same for a thread with an AND or an OR.
	Gates float64
	// EDA is the chance that an unlabelled word is deleted, swapped or followed by another.
	EDA float64
	// Refit fits the scope and the classifier on stems from nothing.
	Refit bool
}

// Check reports the first option that is out of range.
func (o Options) Check() error {
	for _, option := range []struct {
		name             string
		value, low, high float64
	}{
		{"tokens", float64(o.Tokens), 0, 1e12}, {"epochs", o.Epochs, 0.01, 1000}, {"batch", float64(o.Batch), 1, 1e6}, {"jobs", float64(o.Jobs), 1, 256},
		{"rate", o.Rates.Encoder, 0, 0.1}, {"layer-decay", o.Rates.LayerDecay, 0, 1}, {"lambda", o.Lambda, 0, 1}, {"dropout", o.Dropout, 0, 0.9},
		{"dense", o.Dense, 0, 1}, {"bootstrap", o.Bootstrap, 0, 100}, {"gates", o.Gates, 0, 100}, {"eda", o.EDA, 0, 1},
	} {
		if !(option.low <= option.value && option.value <= option.high) {
			return fmt.Errorf("%s must be from %g to %g", option.name, option.low, option.high)
		}
	}
	return nil
}

// A Thread is a labelled thread and how often an epoch reads it, on average.
type Thread struct {
	label.Record
	Weight float64
	// Guessed classes came from a classifier like the one on stems, which has nothing to learn from them.
	Guessed bool
}

// leastCWE is how many threads a CWE needs to become a class.
const leastCWE = 6

// CWEs lists the weaknesses that the threads can teach.
func CWEs(threads []Thread) []string {
	counts := map[string]int{}
	for _, t := range threads {
		counts[t.CWE]++
	}
	maps.DeleteFunc(counts, func(cwe string, count int) bool { return cwe == "" || count < leastCWE })
	return slices.Sorted(maps.Keys(counts))
}

// A Run trains one model.
type Run struct {
	Options
	model     *extract.Model
	optimiser *nn.Optimiser
	threads   []Thread
	// scores has the scope's score for each sentence of each thread.
	scores [][]float64
}

// NewRun readies a model for training, and fits its scope.
func NewRun(model *extract.Model, threads []Thread, options Options) (*Run, error) {
	if !slices.ContainsFunc(threads, func(t Thread) bool { return len(t.Events) > 0 && t.Weight > 0 }) {
		return nil, errors.New("no thread has a labelled event to learn from")
	}
	var records, given []label.Record
	for _, t := range threads {
		if records = append(records, t.Record); !t.Guessed {
			given = append(given, t.Record)
		}
	}
	r := &Run{Options: options, model: model, threads: threads}
	if options.Refit {
		model.Scorer = nil
	}
	model.Scorer, r.scores = scope.Train(model.Scorer, records)
	model.FitStems(given, options.Refit)
	if r.Tokens == 0 {
		r.Tokens = int(r.Epochs*r.epochTokens()) + 1
	}
	params, _ := model.Params()
	r.optimiser = nn.NewOptimiser(params, options.Jobs, r.random(0, 0))
	return r, nil
}

// random gives each use its own stream, so that a resumed run draws as a whole one does.
func (r *Run) random(use, n int) *rand.Rand {
	return rand.New(rand.NewPCG(r.Seed, uint64(use)<<40|uint64(n)))
}

// Progress tells how far a run is.
type Progress struct {
	Epoch, Tokens int
	// Batch is the last step's size in tokens, and Loss its summed loss.
	Batch int
	Loss  float64
}

// Train takes the remaining steps, and calls after when each is done. If it
// stops early, a checkpoint holds all the steps taken.
func (r *Run) Train(ctx context.Context, after func(Progress) error) error {
	step, done := 0, 0
	for epoch, batch := range r.batches() {
		size := tokensIn(batch)
		if step, done = step+1, done+size; step <= r.optimiser.Steps {
			continue
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		loss := r.learn(batch, step)
		rates, scale := r.Rates, schedule((float64(done)-float64(size)/2)/float64(r.Tokens))
		rates.Encoder, rates.Heads = scale*rates.Encoder, scale*rates.Heads
		_, encoder := r.model.Params()
		if err := r.optimiser.Step(rates, encoder); err != nil {
			return err
		}
		if err := after(Progress{epoch, done, size, loss}); err != nil {
			return err
		}
	}
	return nil
}

// schedule scales the learning rate: up over the warm-up, then straight down to zero.
func schedule(progress float64) float64 {
	const warmUp = 0.05
	return max(0, min(progress/warmUp, (1-progress)/(1-warmUp)))
}

// passTokens is about the most that one forward and backward pass takes; more spills the cache.
const passTokens = 512

// learn deals a batch out evenly, longest example first, and finds its gradient.
func (r *Run) learn(batch []*extract.Example, step int) (loss float64) {
	slices.SortStableFunc(batch, func(a, b *extract.Example) int { return cmp.Compare(b.Tokens(), a.Tokens()) })
	shares, loads := make([][]*extract.Example, r.Jobs), make([]int, r.Jobs)
	for _, example := range batch {
		job := slices.Index(loads, slices.Min(loads))
		shares[job], loads[job] = append(shares[job], example), loads[job]+example.Tokens()
	}
	losses := make([]float64, r.Jobs)
	var jobs sync.WaitGroup
	for job, tape := range r.optimiser.Tapes {
		jobs.Go(func() {
			tape.SetDropout(r.Dropout, r.random(2+job, step))
			for pass := range chunks(shares[job], passTokens) {
				losses[job] += r.model.Learn(tape, pass, float32(r.Lambda))
			}
		})
	}
	jobs.Wait()
	for _, part := range losses {
		loss += part
	}
	return loss
}
