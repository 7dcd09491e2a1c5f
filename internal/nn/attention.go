package nn

import (
	"math"

	"synat/internal/nn/kernel"
)

// attention mixes the rows of each sequence. A row of qkv holds a token's
// query, key and value, each split among the heads.
func (t *Tape) attention(qkv *Matrix, heads int, sequences []Range) *Matrix {
	out := t.matrix(qkv.Rows, qkv.Cols/3)
	each := func(do func(h head)) {
		for _, rows := range sequences {
			n, width := rows.End-rows.Start, out.Cols/heads
			h := head{
				qkv: qkv.View, first: rows.Start, stride: out.Cols, scale: 1 / float32(math.Sqrt(float64(width))),
				keys: t.Zeros(width, kernel.Padded(n)).View, values: t.view(n, width), weights: t.view(rowBlock, kernel.Padded(n)),
			}
			for ; h.col < out.Cols; h.col += width {
				h.keys.Block(0, 0, width, n).Set(h.part(qkv.View, 1).T())
				h.values.Set(h.part(qkv.View, 2))
				do(h)
			}
			t.release(h.keys.Data, h.values.Data, h.weights.Data)
		}
	}
	each(func(h head) { h.forward(out.View) })
	t.record(out, func(grad kernel.View) {
		each(func(h head) { h.backward(t, out.View, grad, t.Grad(qkv)) })
	})
	return out
}

// A head is one attention head on one sequence.
type head struct {
	qkv                kernel.View
	first, col, stride int
	scale              float32
	// keys are transposed. Weights are held for one block of queries at a time.
	keys, values, weights kernel.View
}

// part returns the head's share of the queries (0), keys (1) or values (2).
func (h *head) part(m kernel.View, which int) kernel.View {
	return m.Block(h.first, which*h.stride+h.col, h.values.Rows, h.values.Cols)
}

// weigh finds the attention of each block of queries. The weights come with the
// factors that would make each row sum to 1.
func (h *head) weigh(do func(first int, queries, weights kernel.View, factors []float32)) {
	by := h.scale * math.Log2E
	var factors [rowBlock]float32
	eachBlock(h.part(h.qkv, 0), rowBlock, func(first int, queries kernel.View) {
		weights := h.weights.Block(0, 0, queries.Rows, h.weights.Cols)
		kernel.MatMul(kernel.Float32, weights, queries, h.keys, false)
		// Separate loops let the processor overlap one row's last steps with the next row's first.
		for i := range weights.Rows {
			row := weights.Row(i)
			for j := h.values.Rows; j < len(row); j++ {
				row[j] = Impossible
			}
		}
		for i := range weights.Rows {
			factors[i] = kernel.Max(weights.Row(i))
		}
		for i := range weights.Rows {
			factors[i] = 1 / kernel.Exp2(weights.Row(i), by, -by*factors[i])
		}
		do(first, queries, weights, factors[:weights.Rows])
	})
}

// unpadded drops the columns of weights that stand for no token.
func (h *head) unpadded(weights kernel.View) kernel.View {
	return weights.Block(0, 0, weights.Rows, h.values.Rows)
}

func (h *head) forward(out kernel.View) {
	out = h.part(out, 0)
	h.weigh(func(first int, _, weights kernel.View, factors []float32) {
		mixed := out.Block(first, 0, weights.Rows, out.Cols)
		kernel.MatMul(kernel.Float32, mixed, h.unpadded(weights), h.values, false)
		for i, factor := range factors {
			kernel.Scale(mixed.Row(i), mixed.Row(i), factor)
		}
	})
}

// backward finds the weights again, which is quicker than fetching them from memory.
func (h *head) backward(t *Tape, out, grad, dQKV kernel.View) {
	n, width := h.values.Rows, h.values.Cols
	out, grad = h.part(out, 0), h.part(grad, 0)
	keys, values, slopes := t.view(n, width), t.Zeros(width, h.keys.Cols).View, t.view(rowBlock, h.keys.Cols)
	defer t.release(keys.Data, values.Data, slopes.Data)
	keys.Set(h.part(h.qkv, 1))
	values.Block(0, 0, width, n).Set(h.values.T())
	h.weigh(func(first int, queries, weights kernel.View, factors []float32) {
		dOut, slopes := grad.Block(first, 0, queries.Rows, width), slopes.Block(0, 0, queries.Rows, slopes.Cols)
		for i, factor := range factors {
			kernel.Scale(dOut.Row(i), dOut.Row(i), factor)
		}
		kernel.MatMul(kernel.Float32, h.part(dQKV, 2), h.unpadded(weights).T(), dOut, true)
		kernel.MatMul(kernel.Float32, slopes, dOut, values, false)
		for i := range factors {
			kernel.SoftmaxSlope(slopes.Row(i), weights.Row(i), kernel.Dot(dOut.Row(i), out.Row(first+i)), h.scale)
		}
		kernel.MatMul(kernel.Float32, h.part(dQKV, 0).Block(first, 0, queries.Rows, width), h.unpadded(slopes), keys, true)
		kernel.MatMul(kernel.Float32, h.part(dQKV, 1), h.unpadded(slopes).T(), queries, true)
	})
}
