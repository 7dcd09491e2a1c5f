package kernel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func noise(rng *rand.Rand, n int) []float32 {
	x := make([]float32, n)
	for i := range x {
		x[i] = float32(rng.NormFloat64() * 3)
	}
	return x
}

func bitsOf(values ...[]float32) (bits []uint32) {
	for _, x := range slices.Concat(values...) {
		bits = append(bits, math.Float32bits(x))
	}
	return bits
}

func eachLevel(t *testing.T, test func(t *testing.T)) {
	defer Use(level)
	for _, l := range Levels() {
		Use(l)
		t.Run(l.String(), test)
	}
}

func TestEveryLevelGivesTheSameBits(t *testing.T) {
	list := func(x ...float32) []float32 { return x }
	for name, run := range map[string]func(a, b, c, d, e []float32) []float32{
		"Add":            func(a, b, c, _, _ []float32) []float32 { Add(a, b, c); return nil },
		"Mul":            func(a, b, c, _, _ []float32) []float32 { Mul(a, b, c); return nil },
		"AddProduct":     func(a, b, c, _, _ []float32) []float32 { AddProduct(a, b, c); return nil },
		"Scale":          func(a, b, _, _, _ []float32) []float32 { Scale(a, b, 0.3); return nil },
		"AddScaled":      func(a, b, _, _, _ []float32) []float32 { AddScaled(a, b, 0.3); return nil },
		"folds":          func(a, b, _, _, _ []float32) []float32 { return list(Dot(a, b), Max(a), MaxAbs(b)) },
		"Exp2":           func(a, _, _, _, _ []float32) []float32 { return list(Exp2(a, 9, -50)) },
		"SoftmaxSlope":   func(a, b, _, _, _ []float32) []float32 { SoftmaxSlope(a, b, 0.2, 3); return nil },
		"Sigmoid":        func(a, b, _, _, _ []float32) []float32 { Sigmoid(a, b, 2); return nil },
		"GELU":           func(a, b, c, _, _ []float32) []float32 { GELU(a); GELUWithSlope(b, c); return nil },
		"AddMoments":     func(a, b, _, _, _ []float32) []float32 { return list(AddMoments(a, b)) },
		"Normalise":      func(a, b, c, d, _ []float32) []float32 { Normalise(a, b, c, d, 0.1, 0.7); return nil },
		"NormaliseSlope": func(a, b, c, d, e []float32) []float32 { return list(NormaliseSlope(a, b, c, d, e)) },
		"Combine":        func(a, b, _, _, _ []float32) []float32 { Combine(a, b, 0.1, 0.2, 0.3); return nil },
		"Adam": func(a, b, c, d, _ []float32) []float32 {
			Mul(d, d, d)
			Adam(a, b, c, d, 0.5, 0.9, 0.99, 1e-6, 0.1, 0.99)
			return nil
		},
		"PackBytes": func(a, b, c, d, e []float32) []float32 {
			return list(PackBytes(a, b, c, d, e, 7, 128, math.Float32frombits(0x80808080)))
		},
		"Rescale":    func(a, b, c, _, _ []float32) []float32 { Rescale(a, b, c, -64, 1e-3); return nil },
		"PackHalves": func(a, b, c, _, _ []float32) []float32 { PackHalves(a, b, c); return nil },
	} {
		var want []uint32
		eachLevel(t, func(t *testing.T) {
			rng := rand.New(rand.NewPCG(1, 2))
			a, b, c, d, e := noise(rng, 80), noise(rng, 80), noise(rng, 80), noise(rng, 80), noise(rng, 80)
			got := bitsOf(run(a, b, c, d, e), a, b, c, d, e)
			if want == nil {
				want = got
			} else if !slices.Equal(got, want) {
				t.Errorf("%s differs from %v", name, Levels()[0])
			}
		})
	}
}

func TestApproximations(t *testing.T) {
	x := noise(rand.New(rand.NewPCG(3, 4)), 1600)
	power, gelu, slope := slices.Clone(x), make([]float32, len(x)), slices.Clone(x)
	Exp2(power, 1, 0)
	GELUWithSlope(gelu, slope)
	exact := func(x float64) float64 { return x * (1 + math.Erf(x/math.Sqrt2)) / 2 }
	for i, v := range x {
		v := float64(v)
		if math.Abs(float64(power[i])/math.Exp2(v)-1) > 5e-6 || math.Abs(float64(gelu[i])-exact(v)) > 6e-4 ||
			math.Abs(float64(slope[i])-(exact(v+1e-5)-exact(v))/1e-5) > 2e-3 {
			t.Fatalf("at %v: 2^x %v, GELU %v, slope %v", v, power[i], gelu[i], slope[i])
		}
	}
}

// numbers unpacks a word of the given kind.
func numbers(kind Kind, word float32) []float64 {
	bits := math.Float32bits(word)
	switch kind {
	case Int8:
		return []float64{float64(int8(bits)), float64(int8(bits >> 8)), float64(int8(bits >> 16)), float64(int8(bits >> 24))}
	case BFloat16:
		return []float64{float64(math.Float32frombits(bits << 16)), float64(math.Float32frombits(bits &^ 0xffff))}
	default:
		return []float64{float64(word)}
	}
}

func operand(rng *rand.Rand, kind Kind, rows, cols int, mask uint32) View {
	data := noise(rng, Padded(rows*(cols+3)))
	if kind == BFloat16 {
		PackHalves(data, data, noise(rng, len(data)))
	}
	if kind == Int8 {
		for i := range data {
			data[i] = math.Float32frombits(rng.Uint32() & mask)
		}
	}
	return Dense(data, rows, cols+3).Block(0, 0, rows, cols)
}

func TestMatMulAgreesWithTheDefinition(t *testing.T) {
	eachLevel(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(5, 6))
		for round := range 60 {
			kind := Kind(round % 3)
			if kind == BFloat16 && !HasBFloat16() {
				continue
			}
			rows, cols, depth := 1+rng.IntN(15), Lanes*(1+rng.IntN(8)), 1+rng.IntN(300)
			a, b := operand(rng, kind, rows, depth, 0xffffffff), operand(rng, kind, depth, cols, 0x7f7f7f7f)
			if round%2 == 0 {
				a = operand(rng, kind, depth, rows, 0xffffffff).T()
			}
			c := operand(rng, Float32, rows, cols, 0)
			MatMul(kind, c, a, b, false)
			MatMul(kind, c, a, b, true)
			for i := range rows * cols {
				row, col, want := i/cols, i%cols, 0.0
				for k := range depth {
					ys := numbers(kind, b.Row(k)[col])
					for n, x := range numbers(kind, a.Data[row*a.RowStep+k*a.ColStep]) {
						want += 2 * x * ys[n]
					}
				}
				got := float64(c.Row(row)[col])
				if kind == Int8 {
					got = float64(int32(math.Float32bits(c.Row(row)[col])))
				}
				if !(math.Abs(got-want) < 0.01) {
					t.Fatalf("kind %d, %dx%dx%d at %d,%d: got %v, want %v", kind, rows, depth, cols, row, col, got, want)
				}
			}
		}
	})
}

func BenchmarkMatMul(b *testing.B) {
	defer Use(level)
	for _, l := range Levels() {
		Use(l)
		for kind, perWord := range map[Kind]int{Float32: 1, Int8: 4, BFloat16: 2} {
			if kind == BFloat16 && !HasBFloat16() {
				continue
			}
			b.Run(fmt.Sprintf("%v/%d-bit", l, 32/perWord), func(b *testing.B) {
				rng, depth := rand.New(rand.NewPCG(7, 8)), 384/perWord
				x, c := operand(rng, kind, 48, depth, 0xffffffff), Dense(make([]float32, 48*64), 48, 64)
				w := Dense(operand(rng, kind, depth, 64, 0x7f7f7f7f).Data, depth, 64)
				for b.Loop() {
					MatMul(kind, c, x, w, false)
				}
				b.ReportMetric(2*48*384*64*float64(b.N)/float64(b.Elapsed()), "Gop/s")
			})
		}
	}
}
