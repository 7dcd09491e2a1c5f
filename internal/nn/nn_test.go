package nn

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"synat/internal/nn/kernel"
)

// A network uses every operation, so that one check covers all their gradients.
type network struct {
	Params
	encoder       *Encoder
	hidden, query *Linear
	cell          LSTM
	layer         Layer
	table         *Param
}

func declare(precision Precision) *network {
	n := &network{}
	n.encoder = n.Encoder(Shape{Vocabulary: 30, Positions: 64, Width: 64, Inner: 128, Layers: 2, Heads: 2}, precision)
	n.hidden, n.query = n.Linear("hidden", 64, 32, precision), n.Linear("query", 32, 64, Exact)
	n.cell, n.table = n.LSTM("cell", 32, 16), n.Table("table", 1, 16)
	n.layer = n.Layer("layer", 64, 64, precision)
	return n
}

func newNetwork(precision Precision) (*network, *Optimiser) {
	n := declare(precision)
	return n, NewOptimiser(&n.Params, 1, rand.New(rand.NewPCG(1, 1)))
}

func (n *network) encode(t *Tape) *Matrix {
	long := make([]int32, 54)
	for i := range long {
		long[i] = int32(i * 7 % 30)
	}
	return t.Encode(n.encoder, []int32{1, 2, 3, 4}, long)
}

func (n *network) loss(t *Tape) float64 {
	t.SetDropout(0.1, rand.New(rand.NewPCG(2, 2)))
	words := t.Slice(t.GELU(t.Linear(n.hidden, n.encode(t))), Range{1, 58})
	pooled := t.Mul(t.Mean(words, []Range{{0, 4}, {5, 30}}), t.Rows(words, 2, 56))
	bias := t.Pick(t.Param(n.table), 2, 2, func(row, col int) int { return 2*row + col })
	pointers := t.Dots(t.Reshape(t.Confer(n.layer, t.Linear(n.query, pooled), []*Matrix{bias, bias}), 32), words, 0.5)
	pointers = t.Add(pointers, t.Pick(t.Param(n.table), 4, 57, func(row, col int) int { return (row+col)%17 - 1 }))
	stack := t.Stack(n.cell)
	for _, row := range []int{3, 9, 20} {
		stack = t.Push(stack, row, func() *Matrix { return t.Rows(words, row) })
	}
	return t.CrossEntropy(pointers, 0, Range{0, 57}, 1, 5) + t.CrossEntropy(pointers, 3, Range{2, 57}, 0.5, 1, 40) +
		t.Hinge(stack.Summary, 3, Structure{Places: []int{0, 1}}, []Structure{{Places: []int{0, 2}, Cost: 2}, {Places: []int{3, 4}, Cost: 4}})
}

func (n *network) gradient(t *Tape) []float32 {
	clear(t.grads)
	n.loss(t)
	t.Backward()
	return slices.Clone(t.grads)
}

func TestGradientsMatchFiniteDifferences(t *testing.T) {
	n, o := newNetwork(Exact)
	tape := o.Tapes[0]
	gradient := n.gradient(tape)
	for _, p := range o.trained {
		// Along the gradient, the slope is its length: a wrong scale or direction shows.
		grad, start := gradient[p.offset:][:len(p.data)], slices.Clone(p.data)
		length := math.Sqrt(float64(kernel.Dot(grad, grad)))
		at := func(distance float64) float64 {
			copy(p.data, start)
			kernel.AddScaled(p.data, grad, float32(distance/length))
			n.prepare()
			defer tape.Reset()
			return n.loss(tape)
		}
		const h = 4e-3
		if slope := (at(h) - at(-h)) / (2 * h); !(math.Abs(slope/length-1) < 0.02) {
			t.Errorf("%s: the gradient's length is %.5f, the measured slope %.5f", p.name, length, slope)
		}
		at(0)
	}
}

func TestFastGradientsFollowExactOnes(t *testing.T) {
	var gradients [2][]float32
	for i, precision := range []Precision{Exact, Fast} {
		n, o := newNetwork(precision)
		gradients[i] = n.gradient(o.Tapes[0])
	}
	size := kernel.Dot(gradients[0], gradients[0])
	kernel.AddScaled(gradients[1], gradients[0], -1)
	if gap := math.Sqrt(float64(kernel.Dot(gradients[1], gradients[1]) / size)); !(gap < 0.05) {
		t.Errorf("they differ by %.3f of their length", gap)
	}
}

func TestEveryLevelEncodesAlike(t *testing.T) {
	defer kernel.Use(kernel.Levels()[0])
	var want []float32
	for _, level := range kernel.Levels() {
		kernel.Use(level)
		n, _ := newNetwork(Fast)
		got := n.encode(&Tape{}).Data
		if want == nil {
			want = got
		} else if !slices.Equal(got, want) {
			t.Errorf("%v differs from %v", level, kernel.Levels()[0])
		}
	}
}

func TestSavedWeightsEncodeAsTrainedOnes(t *testing.T) {
	n, o := newNetwork(Fast)
	tape, first := o.Tapes[0], 0.0
	for step := range 20 {
		loss := n.loss(tape)
		if step == 0 {
			first = loss
		} else if step == 19 && loss > first/2 {
			t.Errorf("the loss only went from %.2f to %.2f", first, loss)
		}
		tape.Backward()
		if err := o.Step(Rates{1e-3, 2e-2, 0.9}, n.encoder); err != nil {
			t.Fatal(err)
		}
	}
	file, err := n.Save().Bytes()
	if err != nil {
		t.Fatal(err)
	}
	tensors, err := ReadTensors(file)
	if err != nil {
		t.Fatal(err)
	}
	loaded := declare(Fast)
	if err := loaded.Load(tensors); err != nil {
		t.Fatal(err)
	}
	want := n.encode(&Tape{}).Data
	for i, got := range loaded.encode(&Tape{}).Data {
		if math.Abs(float64(got-want[i])) > 0.05 {
			t.Fatalf("number %d is %v, was %v", i, got, want[i])
		}
	}
}

func TestBlendingMovesOnlyWhatTheOtherHas(t *testing.T) {
	ours, _ := newNetwork(Fast)
	theirs := declare(Fast)
	theirs.hidden.weight.data = slices.Repeat([]float32{1}, len(ours.hidden.weight.data))
	hidden, query := ours.hidden.weight.data[70], ours.query.weight.data[70]
	ours.Blend(&theirs.Params, 0.25)
	if got, want := ours.hidden.weight.data[70], 0.75*hidden+0.25; math.Abs(float64(got-want)) > 1e-6 || ours.query.weight.data[70] != query {
		t.Errorf("got %v and %v, want %v and %v", got, ours.query.weight.data[70], want, query)
	}
}

func BenchmarkEncoder(b *testing.B) {
	var ps Params
	encoder := ps.Encoder(Shape{Vocabulary: 30, Positions: 512, Width: 384, Inner: 1536, Layers: 6, Heads: 12}, Fast)
	o, tokens := NewOptimiser(&ps, 1, rand.New(rand.NewPCG(1, 1))), make([]int32, 200)
	rate := func(b *testing.B, each int) { b.ReportMetric(float64(b.N*each)/b.Elapsed().Seconds(), "tokens/s") }
	b.Run("predict", func(b *testing.B) {
		for t := new(Tape); b.Loop(); t.Reset() {
			t.Encode(encoder, tokens)
		}
		rate(b, len(tokens))
	})
	b.Run("train", func(b *testing.B) {
		for t := o.Tapes[0]; b.Loop(); t.Backward() {
			t.CrossEntropy(t.Encode(encoder, tokens, tokens), 0, Range{0, 9}, 1, 0)
		}
		rate(b, 2*len(tokens))
	})
	b.Run("step", func(b *testing.B) {
		for b.Loop() {
			if err := o.Step(Rates{1e-4, 1e-4, 1}, encoder); err != nil {
				b.Fatal(err)
			}
		}
	})
}
