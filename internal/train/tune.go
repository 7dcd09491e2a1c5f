package train

import (
	"context"
	"math"

	"synat/internal/eval"
	"synat/internal/extract"
	"synat/internal/label"
	"synat/internal/parallel"
)

// A Dev is a model with held-out threads that it has encoded, so that they can
// be labelled again at little cost.
type Dev struct {
	model  *extract.Model
	gold   []label.Record
	decode []func() label.Record
}

// NewDev encodes the threads.
func NewDev(model *extract.Model, gold []label.Record) *Dev {
	d := &Dev{model, gold, make([]func() label.Record, len(gold))}
	d.each(func(i int) { d.decode[i] = model.Encode(gold[i].Thread) })
	return d
}

func (d *Dev) each(do func(i int)) {
	_ = parallel.For(context.Background(), len(d.gold), do) // it fails only if the context ends
}

func (d *Dev) predict() []label.Record {
	predicted := make([]label.Record, len(d.gold))
	d.each(func(i int) { predicted[i] = d.decode[i]() })
	return predicted
}

// Scores scores the model under its present settings.
func (d *Dev) Scores() (scores eval.Scores) {
	for i, predicted := range d.predict() {
		scores.Add(&d.gold[i], &predicted)
	}
	return scores
}

// merit sums the figures that users care about, with links first.
func merit(s eval.Scores) float64 {
	return s.Event.F1() + 2*s.Relation.F1() + (s.Target.F1()+s.Instrument.F1()+s.Tree.F1()+s.Mitigation.F1())/2 +
		(s.And.F1()+s.Or.F1()+s.CWE.Accuracy()+s.Stride.Accuracy())/4
}

// LeastDev is how many threads tuning needs. On fewer it would follow chance.
const LeastDev = 50

// leastGain is the merit that a step must bring. Less is taken for noise.
const leastGain = 0.2

// Tune climbs along one decoding setting at a time, in coarse steps. It leaves
// the scope's thresholds alone, since they trade quality for speed, and that for
// AND too: gates are scored by pairs, so one thread with a wide gate would decide it.
func (d *Dev) Tune(ctx context.Context) error {
	s := &d.model.Settings
	knobs := []struct {
		value *float64
		step  float64
	}{
		{&s.Event, 0.05}, {&s.Link, 0.04}, {&s.LinkMix, 0.25}, {&s.Ends, 0.25}, {&s.EventMix, 0.2}, {&s.Repeats, 0.25}, {&s.Sibling, 0.1},
		{&s.Tree, 0.15}, {&s.Target, 0.1}, {&s.Instrument, 0.1}, {&s.ArgumentMix, 0.25}, {&s.Mitigation, 0.1}, {&s.StemMix, 0.15},
	}
	best := merit(d.Scores())
	for _, knob := range append(knobs, knobs[:2]...) {
		start := *knob.value
		for _, step := range []float64{knob.step, -knob.step} {
			kept := start
			for next := kept + step; next >= 0 && next <= 1 && ctx.Err() == nil; next += step {
				*knob.value = math.Round(100*next) / 100
				got := merit(d.Scores())
				if got < best+leastGain {
					break
				}
				best, kept = got, *knob.value
			}
			if *knob.value = kept; kept != start {
				break
			}
		}
	}
	return ctx.Err()
}
