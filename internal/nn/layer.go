package nn

import "math"

// A Layer is a transformer layer, normalised after each sublayer as in BERT.
type Layer struct {
	qkv, mix, up, down *Linear
	afterMix, afterFFN Norm
}

// fused names the part that gives queries, keys and values in one product.
const fused = "qkv"

// Layer declares a layer. Its parts have Hugging Face's names.
func (ps *Params) Layer(name string, width, inner int, precision Precision) Layer {
	return Layer{
		qkv:      ps.Linear(name+".attention.self."+fused, width, 3*width, precision),
		mix:      ps.Linear(name+".attention.output.dense", width, width, precision),
		afterMix: ps.Norm(name+".attention.output.LayerNorm", width),
		up:       ps.Linear(name+".intermediate.dense", width, inner, precision),
		down:     ps.Linear(name+".output.dense", inner, width, precision),
		afterFFN: ps.Norm(name+".output.LayerNorm", width),
	}
}

// transform applies a layer with the given attention. It uses up x.
func (t *Tape) transform(l Layer, x *Matrix, attend func(qkv *Matrix) *Matrix) *Matrix {
	qkv := t.Linear(l.qkv, x)
	x = t.residual(l.afterMix, l.mix, attend(qkv), x)
	t.spent(qkv)
	return t.residual(l.afterFFN, l.down, t.GELU(t.Linear(l.up, x)), x)
}

// residual ends a sublayer: it projects inner, adds it to x and normalises.
func (t *Tape) residual(norm Norm, project *Linear, inner, x *Matrix) *Matrix {
	change := t.Dropout(t.Linear(project, inner))
	out := t.AddNorm(norm, change, x)
	t.spent(inner, change, x)
	return out
}

// Confer applies a layer to a few rows, with one head for each bias. A bias is
// added to the scores, and has a row for each listener and a column for each speaker.
func (t *Tape) Confer(l Layer, x *Matrix, biases []*Matrix) *Matrix {
	heads, width := len(biases), x.Cols/len(biases)
	return t.transform(l, t.Rows(x, every(0, 1, x.Rows)...), func(qkv *Matrix) *Matrix {
		parts, heard := t.Reshape(qkv, width), make([]*Matrix, heads)
		for h, bias := range biases {
			part := func(which int) *Matrix { return t.Rows(parts, every(which*heads+h, 3*heads, x.Rows)...) }
			heard[h] = t.weighted(t.Add(t.Dots(part(0), part(1), float32(1/math.Sqrt(float64(width)))), bias), part(2))
		}
		return t.Join(heard...)
	})
}

func every(first, step, count int) []int {
	rows := make([]int, count)
	for i := range rows {
		rows[i] = first + i*step
	}
	return rows
}
