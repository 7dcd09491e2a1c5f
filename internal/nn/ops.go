package nn

import "synat/internal/nn/kernel"

// Add returns a + b.
func (t *Tape) Add(a, b *Matrix) *Matrix {
	out := t.matrix(a.Rows, a.Cols)
	kernel.Add(out.Data, a.Data, b.Data)
	t.record(out, func(grad kernel.View) {
		t.addGrad(a, grad)
		t.addGrad(b, grad)
	})
	return out
}

func (t *Tape) addGrad(m *Matrix, grad kernel.View) {
	total := t.Grad(m).Data
	kernel.Add(total, total, grad.Data)
}

// Mul returns the product of a and b, element by element.
func (t *Tape) Mul(a, b *Matrix) *Matrix {
	out := t.matrix(a.Rows, a.Cols)
	kernel.Mul(out.Data, a.Data, b.Data)
	t.record(out, func(grad kernel.View) {
		kernel.AddProduct(t.Grad(a).Data, grad.Data, b.Data)
		kernel.AddProduct(t.Grad(b).Data, grad.Data, a.Data)
	})
	return out
}

// GELU applies that activation. It overwrites x.
func (t *Tape) GELU(x *Matrix) *Matrix {
	if !t.Training() {
		kernel.GELU(x.Data)
		return x
	}
	out := t.matrix(x.Rows, x.Cols)
	kernel.GELUWithSlope(out.Data, x.Data)
	t.record(out, func(grad kernel.View) { kernel.AddProduct(t.Grad(x).Data, grad.Data, x.Data) })
	return out
}

// A Range is the rows from Start up to End.
type Range struct{ Start, End int }

// Mean returns, for each range, the mean of those rows of x: zeros if it is empty.
func (t *Tape) Mean(x *Matrix, ranges []Range) *Matrix {
	out := t.Zeros(len(ranges), x.Cols)
	each := func(do func(to, from int, share float32)) {
		for to, r := range ranges {
			for from := r.Start; from < r.End; from++ {
				do(to, from, 1/float32(r.End-r.Start))
			}
		}
	}
	each(func(to, from int, share float32) { kernel.AddScaled(out.Row(to), x.Row(from), share) })
	t.record(out, func(grad kernel.View) {
		dx := t.Grad(x)
		each(func(to, from int, share float32) { kernel.AddScaled(dx.Row(from), grad.Row(to), share) })
	})
	return out
}

// Rows returns the given rows of x, in that order.
func (t *Tape) Rows(x *Matrix, rows ...int) *Matrix {
	ranges := make([]Range, len(rows))
	for i, row := range rows {
		ranges[i] = Range{row, row + 1}
	}
	return t.Mean(x, ranges)
}

// Join sets matrices of one height side by side.
func (t *Tape) Join(parts ...*Matrix) *Matrix {
	cols := 0
	for _, part := range parts {
		cols += part.Cols
	}
	out := t.matrix(parts[0].Rows, cols)
	each := func(whole kernel.View, do func(part *Matrix, place kernel.View)) {
		col := 0
		for _, part := range parts {
			do(part, whole.Block(0, col, part.Rows, part.Cols))
			col += part.Cols
		}
	}
	each(out.View, func(part *Matrix, place kernel.View) { place.Set(part.View) })
	t.record(out, func(grad kernel.View) {
		each(grad, func(part *Matrix, place kernel.View) {
			total := t.Grad(part)
			for i := range total.Rows {
				kernel.Add(total.Row(i), total.Row(i), place.Row(i))
			}
		})
	})
	return out
}

// Reshape returns x's numbers in rows of another width.
func (t *Tape) Reshape(x *Matrix, cols int) *Matrix {
	out := &Matrix{View: kernel.Dense(x.Data, len(x.Data)/cols, cols)}
	t.record(out, func(grad kernel.View) { t.addGrad(x, grad) })
	return out
}

// Dots returns the dot product of each row of a with each row of b, times scale.
func (t *Tape) Dots(a, b *Matrix, scale float32) *Matrix {
	out := t.Zeros(a.Rows, kernel.Padded(b.Rows))
	for i := range a.Rows {
		for j := range b.Rows {
			out.Row(i)[j] = scale * kernel.Dot(a.Row(i), b.Row(j))
		}
	}
	t.record(out, func(grad kernel.View) {
		kernel.Scale(grad.Data, grad.Data, scale)
		grad = grad.Block(0, 0, a.Rows, b.Rows)
		kernel.MatMul(kernel.Float32, t.Grad(a), grad, b.View, true)
		kernel.MatMul(kernel.Float32, t.Grad(b), grad.T(), a.View, true)
	})
	return out
}

// weighted returns, for each row of logits, the mean of the rows of x under its softmax.
func (t *Tape) weighted(logits, x *Matrix) *Matrix {
	out, shares := t.Zeros(logits.Rows, x.Cols), make([][]float64, logits.Rows)
	for i := range shares {
		shares[i] = Softmax(logits.Row(i)[:x.Rows])
		for j, share := range shares[i] {
			kernel.AddScaled(out.Row(i), x.Row(j), float32(share))
		}
	}
	t.record(out, func(grad kernel.View) {
		dLogits, dx := t.Grad(logits), t.Grad(x)
		for i := range shares {
			mean := kernel.Dot(grad.Row(i), out.Row(i))
			for j, share := range shares[i] {
				kernel.AddScaled(dx.Row(j), grad.Row(i), float32(share))
				dLogits.Row(i)[j] += float32(share) * (kernel.Dot(grad.Row(i), x.Row(j)) - mean)
			}
		}
	})
	return out
}

// Impossible is a logit whose probability is zero.
const Impossible = -1e9

// Pick builds a matrix from single numbers of x. The index function gives each
// one's place in x.Data; where it is negative, and in the padding, the result is Impossible.
func (t *Tape) Pick(x *Matrix, rows, cols int, index func(row, col int) int) *Matrix {
	out := t.matrix(rows, kernel.Padded(cols))
	places := make([]int32, len(out.Data))
	for row := range rows {
		for col := range out.Cols {
			i := row*out.Cols + col
			places[i], out.Data[i] = -1, Impossible
			if col < cols {
				places[i] = int32(index(row, col))
			}
			if places[i] >= 0 {
				out.Data[i] = x.Data[places[i]]
			}
		}
	}
	t.record(out, func(grad kernel.View) {
		total := t.Grad(x).Data
		for i, place := range places {
			if place >= 0 {
				total[place] += grad.Data[i]
			}
		}
	})
	return out
}

// Slice returns some consecutive rows of x, without copying them.
func (t *Tape) Slice(x *Matrix, rows Range) *Matrix {
	out := &Matrix{View: kernel.Dense(x.Data[rows.Start*x.Cols:], rows.End-rows.Start, x.Cols)}
	t.record(out, func(grad kernel.View) {
		total := t.Grad(x).Data[rows.Start*x.Cols:][:len(grad.Data)]
		kernel.Add(total, total, grad.Data)
	})
	return out
}
