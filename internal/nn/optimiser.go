package nn

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"synat/internal/nn/kernel"
)

// AdamW's settings.
const (
	beta1       = 0.9
	beta2       = 0.98
	epsilon     = 1e-6
	weightDecay = 0.01
	maxNorm     = 1
)

// An Optimiser trains parameters with AdamW, from the gradients on its tapes.
type Optimiser struct {
	// Tapes may be used in parallel. They are summed in order, so a run can be repeated.
	Tapes []*Tape
	// Steps counts the steps taken.
	Steps int

	params       *Params
	trained      []*Param
	mean, square []float32
}

// NewOptimiser readies the parameters for training. Those without numbers get a random start.
func NewOptimiser(ps *Params, tapes int, rng *rand.Rand) *Optimiser {
	o, total := &Optimiser{params: ps}, 0
	for _, p := range ps.list {
		if p.frozen && p.bytes != nil {
			continue
		}
		p.thaw(rng)
		if p.frozen {
			// Rounded now, so that training meets the numbers that will be saved.
			p.bytes, p.scales = p.quantised()
			p.data = nil
			continue
		}
		p.offset = total
		total += len(p.data)
		o.trained = append(o.trained, p)
	}
	o.mean, o.square = make([]float32, total), make([]float32, total)
	for range tapes {
		o.Tapes = append(o.Tapes, &Tape{grads: make([]float32, total)})
	}
	for _, l := range ps.linears {
		l.trained = true
	}
	ps.prepare()
	return o
}

// Rates are the learning rates of an encoder and of the layers on top of it.
type Rates struct {
	Encoder, Heads float64
	// LayerDecay scales the encoder's rate once for each layer below the top one.
	LayerDecay float64
}

func (r Rates) of(p *Param, layers int) float64 {
	layer := -1
	if _, err := fmt.Sscanf(p.name, "encoder.layer.%d.", &layer); err != nil && !strings.HasPrefix(p.name, "embeddings.") {
		return r.Heads
	}
	return r.Encoder * math.Pow(r.LayerDecay, float64(layers-1-layer))
}

// Step moves the parameters against the tapes' gradients, and clears those.
func (o *Optimiser) Step(rates Rates, encoder *Encoder) error {
	squares := make([]float32, len(o.trained))
	inParallel(len(o.trained), func(i int) {
		total := o.Tapes[0].Param(o.trained[i]).grad
		for _, t := range o.Tapes[1:] {
			grad := t.Param(o.trained[i]).grad
			kernel.Add(total, total, grad)
			clear(grad)
		}
		squares[i] = kernel.Dot(total, total)
	})
	norm := 0.0
	for _, square := range squares {
		norm += float64(square)
	}
	if norm = math.Sqrt(norm); !(norm < math.MaxFloat32) {
		return errors.New("training diverged: try a lower learning rate")
	}
	o.Steps++
	clip := float32(maxNorm / max(norm, maxNorm))
	unbias := math.Sqrt(1-math.Pow(beta2, float64(o.Steps))) / (1 - math.Pow(beta1, float64(o.Steps)))
	inParallel(len(o.trained), func(i int) {
		p := o.trained[i]
		rate, keep := rates.of(p, encoder.Layers), 1.0
		if p.limit > 0 {
			keep -= rate * weightDecay
		}
		kernel.Adam(p.data, o.Tapes[0].Param(p).grad, o.mean[p.offset:], o.square[p.offset:],
			clip, beta1, beta2, epsilon, float32(rate*unbias), float32(keep))
	})
	o.params.prepare()
	return nil
}

// Checkpoint returns all that Restore needs to go on as if never stopped.
func (o *Optimiser) Checkpoint() Tensors {
	ts := o.params.save(func(p *Param) bool { return p.frozen })
	ts.SetFloats("optimiser.mean", 1, o.mean)
	ts.SetFloats("optimiser.square", 1, o.square)
	ts.SetFloats("optimiser.steps", 1, []float32{float32(o.Steps)})
	return ts
}

// Restore returns to a checkpoint.
func (o *Optimiser) Restore(ts Tensors) error {
	mean, err1 := ts.Floats("optimiser.mean", len(o.mean))
	square, err2 := ts.Floats("optimiser.square", len(o.square))
	steps, err3 := ts.Floats("optimiser.steps", 1)
	if err := errors.Join(err1, err2, err3); err != nil {
		return err
	}
	o.mean, o.square, o.Steps = mean, square, int(steps[0])
	return o.params.Load(ts)
}
