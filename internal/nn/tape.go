// Package nn runs and trains small neural networks on the processor: a BERT
// encoder, the layers that sit on top of one, and their optimiser.
//
// Every row of a Matrix holds a whole number of kernel.Lanes.
package nn

import (
	"math/rand/v2"
	"slices"

	"synat/internal/nn/kernel"
)

// A Matrix is a value on a Tape. It lasts until the tape is reset.
type Matrix struct {
	kernel.View
	grad []float32
}

// Clone returns a copy of the numbers that outlasts the tape.
func (m *Matrix) Clone() *Matrix {
	return &Matrix{View: kernel.Dense(slices.Clone(m.Data), m.Rows, m.Cols)}
}

// A Tape holds one goroutine's matrices. While training it also notes each
// operation, so that Backward can retrace them. The zero Tape only predicts.
type Tape struct {
	// grads has one entry for each trained number, and is nil unless training.
	grads []float32
	undo  []func()

	dropout *rand.Rand
	masks   []float32

	blocks      [][]float32
	block, used int
	// spare holds released slices by length; reusing them keeps the cache warm.
	spare map[int][][]float32
}

// blockSize is the least number of floats that a tape asks the runtime for.
const blockSize = 1 << 18

// Reset releases every matrix.
func (t *Tape) Reset() {
	t.block, t.used = 0, 0
	clear(t.undo)
	t.undo = t.undo[:0]
	clear(t.spare)
}

// Only releases every matrix but x, unless the backward pass needs them. It
// returns x in its new place.
func (t *Tape) Only(x *Matrix) *Matrix {
	if t.Training() {
		return x
	}
	t.Reset()
	moved := t.matrix(x.Rows, x.Cols)
	copy(moved.Data, x.Data) // they may overlap, which copy allows
	return moved
}

// Training reports whether the tape keeps gradients.
func (t *Tape) Training() bool { return t.grads != nil }

// floats returns n floats with arbitrary contents.
func (t *Tape) floats(n int) []float32 {
	if spare := t.spare[n]; len(spare) > 0 {
		t.spare[n] = spare[:len(spare)-1]
		return spare[len(spare)-1]
	}
	for ; ; t.block, t.used = t.block+1, 0 {
		if t.block == len(t.blocks) {
			t.blocks = append(t.blocks, make([]float32, max(blockSize, 2*n)))
		}
		if block := t.blocks[t.block]; t.used+n <= len(block) {
			start := t.used
			t.used += kernel.Padded(n)
			return block[start : start+n : start+n]
		}
	}
}

func (t *Tape) release(slices ...[]float32) {
	if t.spare == nil {
		t.spare = map[int][][]float32{}
	}
	for _, s := range slices {
		t.spare[len(s)] = append(t.spare[len(s)], s)
	}
}

// spent releases matrices that only the backward pass would read again.
func (t *Tape) spent(matrices ...*Matrix) {
	if !t.Training() {
		for _, m := range matrices {
			t.release(m.Data)
		}
	}
}

func (t *Tape) view(rows, cols int) kernel.View { return kernel.Dense(t.floats(rows*cols), rows, cols) }

func (t *Tape) matrix(rows, cols int) *Matrix { return &Matrix{View: t.view(rows, cols)} }

// Zeros returns a new matrix of zeros.
func (t *Tape) Zeros(rows, cols int) *Matrix {
	m := t.matrix(rows, cols)
	clear(m.Data)
	return m
}

// Param returns a parameter, which must not be stored as bytes, as a matrix.
func (t *Tape) Param(p *Param) *Matrix {
	m := &Matrix{View: kernel.Dense(p.data, p.rows, p.cols)}
	if t.Training() {
		m.grad = t.grads[p.offset:][:len(p.data)]
	}
	return m
}

// Grad returns the gradient of m so far. A loss adds its own to it.
func (t *Tape) Grad(m *Matrix) kernel.View {
	if m.grad == nil {
		m.grad = t.floats(len(m.Data))
		clear(m.grad)
	}
	return kernel.Dense(m.grad, m.Rows, m.Cols)
}

// record notes how to pass out's gradient on. The function may overwrite it.
func (t *Tape) record(out *Matrix, backward func(grad kernel.View)) {
	if !t.Training() {
		return
	}
	t.undo = append(t.undo, func() {
		if out.grad != nil {
			backward(t.Grad(out))
			t.release(out.grad)
		}
	})
}

// Backward adds the losses' gradients to the parameters', and resets the tape.
func (t *Tape) Backward() {
	for _, undo := range slices.Backward(t.undo) {
		undo()
	}
	t.Reset()
}

// maskCount is the length of the random table that dropout masks are cut from.
const maskCount = 1 << 13

// SetDropout makes Dropout zero that share of numbers, as rng decides.
func (t *Tape) SetDropout(share float64, rng *rand.Rand) {
	if t.dropout = nil; share == 0 {
		return
	}
	t.dropout, t.masks = rng, t.masks[:0]
	for range maskCount {
		mask := float32(1 / (1 - share))
		if rng.Float64() < share {
			mask = 0
		}
		t.masks = append(t.masks, mask)
	}
}

// Dropout zeroes a random part of x in place. No other operation may have read x.
func (t *Tape) Dropout(x *Matrix) *Matrix {
	if t.dropout == nil {
		return x
	}
	starts := make([]int, x.Rows)
	for i := range starts {
		starts[i] = t.dropout.IntN(maskCount - x.Cols)
	}
	mask := func(v kernel.View) {
		for i, start := range starts {
			kernel.Mul(v.Row(i), v.Row(i), t.masks[start:])
		}
	}
	mask(x.View)
	t.undo = append(t.undo, func() { mask(t.Grad(x)) })
	return x
}
