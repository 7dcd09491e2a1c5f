package nn

import (
	"context"
	"math"
	"math/rand/v2"

	"synat/internal/nn/kernel"
	"synat/internal/parallel"
)

// The largest magnitude of a number stored in a byte. Weights that feed the byte
// kernel get seven bits, which AVX2 can multiply without overflow.
const (
	byteLimit   = 127
	weightLimit = 63
)

// A Param is a named matrix of learned numbers.
type Param struct {
	name       string
	rows, cols int
	// mean and spread describe the random start.
	mean, spread float32
	// limit is byteLimit or weightLimit if the numbers are saved as bytes.
	limit float32

	// Either data is set, or bytes are, with a scale for each row.
	data   []float32
	bytes  []int8
	scales []float32

	frozen bool
	// offset is the parameter's place among all trained numbers.
	offset int
}

// row returns a row's numbers, using scratch if they are held as bytes.
func (p *Param) row(i int, scratch []float32) []float32 {
	if p.data != nil {
		return p.data[i*p.cols:][:p.cols]
	}
	scale, row := p.scales[i], scratch[:p.cols]
	for j, level := range p.bytes[i*p.cols:][:len(row)] {
		row[j] = float32(level) * scale
	}
	return row
}

// step returns the gap between a row's byte levels.
func step(row []float32, limit float32) float32 { return max(kernel.MaxAbs(row), 1e-12) / limit }

func (p *Param) quantised() (bytes []int8, scales []float32) {
	if p.data == nil {
		return p.bytes, p.scales
	}
	bytes = make([]int8, 0, len(p.data))
	for i := range p.rows {
		row := p.row(i, nil)
		scales = append(scales, step(row, p.limit))
		for _, x := range row {
			bytes = append(bytes, int8(math.RoundToEven(float64(x)*float64(1/scales[i]))))
		}
	}
	return bytes, scales
}

// thaw gives the parameter numbers that can be trained.
func (p *Param) thaw(rng *rand.Rand) {
	if p.data != nil {
		return
	}
	p.data = make([]float32, p.rows*p.cols)
	for i := range p.data {
		if p.bytes == nil {
			p.data[i] = p.mean + p.spread*float32(rng.NormFloat64())
			continue
		}
		// A weight starts anywhere that rounds to its level. From the middle,
		// the small steps of fine-tuning would never reach the next one.
		level := float32(p.bytes[i])
		if p.limit == weightLimit && max(level, -level) < p.limit {
			level += 0.98 * (rng.Float32() - 0.5)
		}
		p.data[i] = level * p.scales[i/p.cols]
	}
	p.bytes, p.scales = nil, nil
}

// Params holds a network's parameters. Layers are declared on it first; then
// Load gives them numbers, or NewOptimiser gives them a random start.
type Params struct {
	list    []*Param
	linears []*Linear
}

func (ps *Params) add(p Param) *Param {
	ps.list = append(ps.list, &p)
	return &p
}

// Table declares a small matrix that starts near zero.
func (ps *Params) Table(name string, rows, cols int) *Param {
	return ps.add(Param{name: name, rows: rows, cols: cols, spread: 0.02})
}

// Blend moves trained parameters towards those of a network of the same shape,
// as far as that has numbers: a pretrained encoder has none for the layers above it.
func (ps *Params) Blend(other *Params, share float32) {
	for i, p := range ps.list {
		theirs := other.list[i]
		if p.frozen || theirs.data == nil && theirs.bytes == nil {
			continue
		}
		blended, scratch := make([]float32, 0, p.rows*p.cols), make([]float32, p.cols)
		for row := range p.rows {
			blended = append(blended, p.row(row, scratch)...)
			kernel.Combine(blended[row*p.cols:], theirs.row(row, scratch), 1-share, share, 0)
		}
		p.data, p.bytes, p.scales = blended, nil, nil
	}
	ps.prepare()
}

// prepare lays the weights out for the kernels. It follows every change to them.
func (ps *Params) prepare() {
	inParallel(len(ps.linears), func(i int) { ps.linears[i].prepare() })
}

func inParallel(n int, do func(i int)) {
	_ = parallel.For(context.Background(), n, do) // it fails only if the context ends
}
