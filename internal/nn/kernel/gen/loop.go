package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// lanes is how many elements one pass of a loop covers on every target.
const lanes = 16

// A loop applies the same steps to each element of its slices.
type loop struct {
	name, doc       string
	slices, scalars []string
	steps           []step
	// folds holds, for each result, the operation that gathers it: "add" or "max".
	folds []string
}

// A value is the result of the step with that index.
type value int

type step struct {
	op string
	in []value
	// arg is a slice's, scalar's or fold's index, a constant's bits, or a shift.
	arg uint32
}

func (l *loop) emit(op string, arg uint32, in ...value) value {
	l.steps = append(l.steps, step{op, in, arg})
	return value(len(l.steps) - 1)
}

func (l *loop) do(op string, in ...value) value { return l.emit(op, 0, in...) }
func (l *loop) bits(b uint32) value             { return l.emit("constant", b) }
func (l *loop) number(x float32) value          { return l.bits(math.Float32bits(x)) }
func (l *loop) add(a, b value) value            { return l.do("add", a, b) }
func (l *loop) sub(a, b value) value            { return l.do("sub", a, b) }
func (l *loop) mul(a, b value) value            { return l.do("mul", a, b) }

// fma is a*b + c, rounded once.
func (l *loop) fma(a, b, c value) value { return l.do("fma", a, b, c) }

// get reads a slice's element or a scalar.
func (l *loop) get(name string) value {
	if i := slices.Index(l.scalars, name); i >= 0 {
		return l.emit("scalar", uint32(i))
	}
	return l.emit("load", uint32(slices.Index(l.slices, name)))
}

func (l *loop) set(name string, v value) { l.emit("store", uint32(slices.Index(l.slices, name)), v) }

// fold adds a result: the sum or the maximum of v over all elements.
func (l *loop) fold(op string, v value) {
	l.emit("fold", uint32(len(l.folds)), v)
	l.folds = append(l.folds, op)
}

// foldStart gives the bits of each fold's neutral value.
var foldStart = map[string]uint32{"add": 0, "max": math.Float32bits(-math.MaxFloat32)}

func (l *loop) private() string { return strings.ToLower(l.name[:1]) + l.name[1:] }

func (l *loop) parameters() string {
	list := strings.Join(l.slices, ", ") + " []float32"
	if len(l.scalars) > 0 {
		list += ", " + strings.Join(l.scalars, ", ") + " float32"
	}
	return list
}

func (l *loop) results() string {
	return "(" + strings.Repeat("float32, ", len(l.folds)) + ")"
}

// The methods below name places in the stack frame, as go vet expects them.

func (l *loop) sliceAt(i int) string { return fmt.Sprintf("%s_base+%d(FP)", l.slices[i], 24*i) }
func (l *loop) lengthAt() string     { return l.slices[0] + "_len+8(FP)" }

func (l *loop) scalarAt(i uint32) string {
	return fmt.Sprintf("%s+%d(FP)", l.scalars[i], 24*len(l.slices)+4*int(i))
}

func (l *loop) resultOffset(i int) int { return 24*len(l.slices) + (len(l.scalars)+1)/2*8 + 4*i }

func (l *loop) resultAt(i int) string {
	return fmt.Sprintf("%s+%d(FP)", []string{"ret", "ret1"}[i], l.resultOffset(i))
}

func (l *loop) frameSize() int {
	if len(l.folds) == 0 {
		return 24*len(l.slices) + 4*len(l.scalars)
	}
	return l.resultOffset(len(l.folds))
}

// unroll visits the steps once for each vector of the given width in a pass,
// with registers for the result and the inputs. A fold's result register is its
// running total: fold i of vector v is kept in register i*lanes/width + v.
func (l *loop) unroll(width, registers int, visit func(s step, vector, out int, in []int)) {
	vectors := lanes / width
	lastUse := map[value]int{}
	for i, s := range l.steps {
		for _, v := range s.in {
			lastUse[v] = i
		}
	}
	for vector := range vectors {
		busy, home := make([]bool, registers), make([]int, len(l.steps))
		for r := range len(l.folds) * vectors {
			busy[r] = true
		}
		for i, s := range l.steps {
			var in []int
			for _, v := range s.in {
				in = append(in, home[v])
			}
			switch {
			case s.op == "fold":
				home[i] = int(s.arg)*vectors + vector
				s.op, in = l.folds[s.arg], append(in, home[i])
			case s.op == "fma" && lastUse[s.in[2]] == i:
				home[i] = in[2]
			case s.op != "store":
				home[i] = slices.Index(busy, false)
			}
			visit(s, vector, home[i], in)
			for _, v := range s.in {
				busy[home[v]] = lastUse[v] > i
			}
			if s.op != "store" {
				busy[home[i]] = true
			}
		}
	}
}
