package nn

import "synat/internal/nn/kernel"

// An LSTM is a recurrent cell.
type LSTM struct{ gates *Linear }

// LSTM declares a cell with the given input and state widths.
func (ps *Params) LSTM(name string, in, width int) LSTM {
	return LSTM{ps.Linear(name, in+width, 4*width, Exact)}
}

// A Stack is the state of a Stack-LSTM (Dyer et al., 2015): the cell run over a
// stack from the bottom up. A pop is a return to an earlier Stack, at no cost.
type Stack struct {
	// Summary is one row that stands for the whole stack.
	Summary *Matrix
	memory  *Matrix
	cell    LSTM
	above   map[int]*Stack
}

// Stack returns an empty stack.
func (t *Tape) Stack(cell LSTM) *Stack {
	zeros := t.Zeros(1, cell.gates.weight.rows/4)
	return &Stack{Summary: zeros, memory: zeros, cell: cell}
}

// Push returns s with one more item. The item's row is asked for, and the cell
// run, only the first time that this key goes on this stack.
func (t *Tape) Push(s *Stack, key int, item func() *Matrix) *Stack {
	if s.above[key] == nil {
		if s.above == nil {
			s.above = map[int]*Stack{}
		}
		next := &Stack{cell: s.cell}
		next.Summary, next.memory = t.lstmStep(t.Linear(s.cell.gates, t.Join(item(), s.Summary)), s.memory)
		s.above[key] = next
	}
	return s.above[key]
}

func (t *Tape) lstmStep(logits, old *Matrix) (summary, memory *Matrix) {
	n := old.Cols
	gates := t.floats(5 * n)
	write, keep, read, news, shown := gates[:n], gates[n:2*n], gates[2*n:3*n], gates[3*n:4*n], gates[4*n:]
	kernel.Sigmoid(gates[:3*n], logits.Data, 1)
	tanh(news, logits.Data[3*n:])
	summary, memory = t.matrix(1, n), t.matrix(1, n)
	kernel.Mul(memory.Data, keep, old.Data)
	kernel.AddProduct(memory.Data, write, news)
	tanh(shown, memory.Data)
	kernel.Mul(summary.Data, read, shown)
	t.record(memory, func(grad kernel.View) {
		dLogits, dOld := t.Grad(logits).Data, t.Grad(old).Data
		for i, g := range grad.Data {
			dLogits[i] += g * news[i] * write[i] * (1 - write[i])
			dLogits[n+i] += g * old.Data[i] * keep[i] * (1 - keep[i])
			dLogits[3*n+i] += g * write[i] * (1 - news[i]*news[i])
			dOld[i] += g * keep[i]
		}
	})
	t.record(summary, func(grad kernel.View) {
		dLogits, dMemory := t.Grad(logits).Data, t.Grad(memory).Data
		for i, g := range grad.Data {
			dLogits[2*n+i] += g * shown[i] * read[i] * (1 - read[i])
			dMemory[i] += g * read[i] * (1 - shown[i]*shown[i])
		}
	})
	return summary, memory
}

func tanh(dst, x []float32) {
	kernel.Sigmoid(dst, x, 2)
	kernel.Combine(dst, dst, 2, 0, -1)
}
