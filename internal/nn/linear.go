package nn

import (
	"math"

	"synat/internal/nn/kernel"
)

// A Precision says how a Linear multiplies.
type Precision int

const (
	// Exact uses 32-bit floats throughout.
	Exact Precision = iota
	// Fast predicts in bytes, and finds gradients in bfloat16 where the processor
	// has it. Training sees the same rounding as use, and learns to bear it.
	// The input width is a multiple of 64, and the output width one of 32.
	Fast
)

const (
	// panelWidth is the kernels' widest tile.
	panelWidth = 64
	// rowBlock rows of input and output stay in the second-level cache beside the weights.
	rowBlock = 48
)

// A Linear is a fully connected layer.
type Linear struct {
	weight, bias *Param
	precision    Precision
	trained      bool
	// forward holds the transposed weights and backward the weights, in panels of columns.
	forward, backward []kernel.View
	scales            []float32
}

// Linear declares a layer. Its output is padded to a whole number of lanes.
func (ps *Params) Linear(name string, in, out int, precision Precision) *Linear {
	out = kernel.Padded(out)
	limit := map[Precision]float32{Exact: byteLimit, Fast: weightLimit}[precision]
	l := &Linear{
		weight:    ps.add(Param{name: name + ".weight", rows: out, cols: in, spread: 0.6 / float32(math.Sqrt(float64(in))), limit: limit}),
		bias:      ps.add(Param{name: name + ".bias", rows: 1, cols: out}),
		precision: precision,
	}
	ps.linears = append(ps.linears, l)
	return l
}

func (l *Linear) gradientKind() kernel.Kind {
	if l.precision == Fast && kernel.HasBFloat16() {
		return kernel.BFloat16
	}
	return kernel.Float32
}

func (l *Linear) prepare() {
	w := l.weight
	depth := w.cols
	if l.precision == Fast {
		depth /= 4
	}
	fresh := func(rows, cols int) kernel.View { return kernel.Dense(make([]float32, rows*cols), rows, cols) }
	if l.forward == nil {
		l.scales = make([]float32, w.rows)
		for first := 0; first < w.rows; first += panelWidth {
			l.forward = append(l.forward, fresh(depth, min(panelWidth, w.rows-first)))
		}
	}
	rows, scratch := fresh(panelWidth, depth), make([]float32, w.cols)
	for p, panel := range l.forward {
		for i := range panel.Cols {
			row := w.row(p*panelWidth+i, scratch)
			if l.precision == Fast {
				l.scales[p*panelWidth+i], _ = packBytes(rows.Row(i), row, weightLimit, 0)
			} else {
				copy(rows.Row(i), row)
			}
		}
		panel.Set(rows.Block(0, 0, panel.Cols, depth).T())
	}
	if l.trained {
		old := l.backward
		l.backward = panels(l.gradientKind(), kernel.Dense(w.data, w.rows, w.cols), panelWidth, func(rows, cols int) (v kernel.View) {
			if len(old) == 0 {
				return fresh(rows, cols)
			}
			v, old = old[0], old[1:]
			return v
		})
	}
}

// packBytes rounds a row to levels within limit, stored around limit+1 and XORed
// with flip. A word holds one number from each quarter of the row.
func packBytes(dst, row []float32, limit float32, flip uint32) (scale, sum float32) {
	scale, n := step(row, limit), len(dst)
	return scale, kernel.PackBytes(dst, row, row[n:], row[2*n:], row[3*n:], 1/scale, limit+1, math.Float32frombits(flip))
}

var zeroRow [2 * rowBlock]float32

// panels cuts m into blocks of columns, each dense. For bfloat16, a word holds
// one number from each half of a column.
func panels(kind kernel.Kind, m kernel.View, width int, allocate func(rows, cols int) kernel.View) []kernel.View {
	depth := m.Rows
	if kind == kernel.BFloat16 {
		depth = (depth + 1) / 2
	}
	var list []kernel.View
	for col := 0; col < m.Cols; col += width {
		list = append(list, allocate(depth, min(width, m.Cols-col)))
	}
	for i := range depth {
		for p, panel := range list {
			upper := m.Row(i)[p*width:]
			switch {
			case kind == kernel.Float32:
				copy(panel.Row(i), upper)
			case i+depth < m.Rows:
				kernel.PackHalves(panel.Row(i), upper, m.Row(i + depth)[p*width:])
			default:
				kernel.PackHalves(panel.Row(i), upper, zeroRow[:])
			}
		}
	}
	return list
}

func multiply(kind kernel.Kind, c, a kernel.View, b []kernel.View, add bool) {
	for p, panel := range b {
		kernel.MatMul(kind, c.Block(0, p*panelWidth, c.Rows, panel.Cols), a, panel, add)
	}
}

func eachBlock(v kernel.View, size int, do func(first int, block kernel.View)) {
	for first := 0; first < v.Rows; first += size {
		do(first, v.Block(first, 0, min(size, v.Rows-first), v.Cols))
	}
}

// Linear applies the layer to each row of x.
func (t *Tape) Linear(l *Linear, x *Matrix) *Matrix {
	out := t.matrix(x.Rows, l.weight.rows)
	if l.precision == Fast {
		t.linearInBytes(l, out.View, x.View)
	} else {
		multiply(kernel.Float32, out.View, x.View, l.forward, false)
		for i := range out.Rows {
			kernel.Add(out.Row(i), out.Row(i), l.bias.data)
		}
	}
	t.record(out, func(grad kernel.View) {
		t.weightGradient(l, grad, x.View)
		t.inputGradient(l, grad, t.Grad(x))
	})
	return out
}

func (t *Tape) linearInBytes(l *Linear, out, x kernel.View) {
	const toSigned = 0x80808080
	packed := t.view(rowBlock, x.Cols/4)
	var scales, sums [rowBlock]float32
	eachBlock(out, rowBlock, func(first int, out kernel.View) {
		for i := range out.Rows {
			scales[i], sums[i] = packBytes(packed.Row(i), x.Row(first+i), byteLimit, toSigned)
		}
		multiply(kernel.Int8, out, packed.Block(0, 0, out.Rows, packed.Cols), l.forward, false)
		for i := range out.Rows {
			kernel.Rescale(out.Row(i), l.scales, l.bias.data, -(weightLimit+1)*sums[i], scales[i])
		}
	})
	t.release(packed.Data)
}

func (t *Tape) weightGradient(l *Linear, grad, x kernel.View) {
	dBias, dWeight := t.Grad(t.Param(l.bias)).Data, t.Grad(t.Param(l.weight))
	for i := range grad.Rows {
		kernel.Add(dBias, dBias, grad.Row(i))
	}
	if x.Rows < kernel.Lanes && l.precision == Exact { // too small to repay packing
		kernel.MatMul(kernel.Float32, dWeight, grad.T(), x, true)
		return
	}
	kind := l.gradientKind()
	inputs, outputs := panels(kind, x, panelWidth, t.view), panels(kind, grad, len(zeroRow), t.view)
	eachBlock(dWeight, len(zeroRow), func(first int, block kernel.View) {
		multiply(kind, block, outputs[first/len(zeroRow)].T(), inputs, true)
	})
	for _, panel := range append(inputs, outputs...) {
		t.release(panel.Data)
	}
}

func (t *Tape) inputGradient(l *Linear, grad, dx kernel.View) {
	kind := l.gradientKind()
	eachBlock(grad, 2*rowBlock, func(first int, block kernel.View) {
		if kind == kernel.BFloat16 {
			packed := t.view(block.Rows, block.Cols/2)
			defer t.release(packed.Data)
			for i := range block.Rows {
				kernel.PackHalves(packed.Row(i), block.Row(i), block.Row(i)[packed.Cols:])
			}
			block = packed
		}
		multiply(kind, dx.Block(first, 0, block.Rows, dx.Cols), block, l.backward, true)
	})
}
