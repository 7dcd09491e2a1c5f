package nn

import (
	"math"

	"synat/internal/nn/kernel"
)

// A Norm is a layer normalisation.
type Norm struct{ gain, bias *Param }

// Norm declares a layer normalisation.
func (ps *Params) Norm(name string, width int) Norm {
	return Norm{
		ps.add(Param{name: name + ".weight", rows: 1, cols: width, mean: 1}),
		ps.add(Param{name: name + ".bias", rows: 1, cols: width}),
	}
}

// AddNorm normalises each row of x + residual. It overwrites x.
func (t *Tape) AddNorm(n Norm, x, residual *Matrix) *Matrix {
	out, inverse, width := t.matrix(x.Rows, x.Cols), t.floats(x.Rows), float32(x.Cols)
	for i := range x.Rows {
		sum, squares := kernel.AddMoments(x.Row(i), residual.Row(i))
		mean := sum / width
		// The conversion rounds the product, which some processors would fuse.
		variance := max(squares/width-float32(mean*mean), 1e-12)
		inverse[i] = 1 / float32(math.Sqrt(float64(variance)))
		kernel.Normalise(out.Row(i), x.Row(i), n.gain.data, n.bias.data, mean, inverse[i])
	}
	t.record(out, func(grad kernel.View) {
		dGain, dBias := t.Param(n.gain).grad, t.Param(n.bias).grad
		for i, by := range inverse {
			sum, along := kernel.NormaliseSlope(grad.Row(i), x.Row(i), n.gain.data, dGain, dBias)
			kernel.Combine(grad.Row(i), x.Row(i), by, -by*along/width, -by*sum/width)
		}
		t.addGrad(x, grad)
		t.addGrad(residual, grad)
	})
	return out
}
