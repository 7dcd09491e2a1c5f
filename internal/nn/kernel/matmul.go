package kernel

import "math"

// A Kind says what each 32-bit word of a product's operands holds.
type Kind int

// The kinds.
const (
	// Float32 is one number.
	Float32 Kind = iota
	// Int8 is four bytes from PackBytes: signed in A, and 0 to 127 in B, which
	// every processor's byte product reads alike. C gets 32-bit integers.
	Int8
	// BFloat16 is two halves from PackHalves.
	BFloat16
)

// A View is a matrix laid over a slice.
type View struct {
	Data             []float32
	Rows, Cols       int
	RowStep, ColStep int
}

// Dense views data as rows that follow one another.
func Dense(data []float32, rows, cols int) View { return View{data[:rows*cols], rows, cols, cols, 1} }

// Row returns one row of a view that is not transposed.
func (v View) Row(i int) []float32 { return v.Data[i*v.RowStep:][:v.Cols] }

// T returns the transposed view.
func (v View) T() View { return View{v.Data, v.Cols, v.Rows, v.ColStep, v.RowStep} }

// Block returns the part of the given size whose corner is at row, col.
func (v View) Block(row, col, rows, cols int) View {
	return View{v.Data[row*v.RowStep+col*v.ColStep:], rows, cols, v.RowStep, v.ColStep}
}

// Set copies src, which has v's size, into a view that is not transposed.
func (v View) Set(src View) {
	if src.ColStep == 1 {
		for i := range v.Rows {
			copy(v.Row(i), src.Row(i))
		}
		return
	}
	// Four rows at a time, so that each line of src is fetched less often.
	i := 0
	for ; i+4 <= v.Rows && src.RowStep == 1; i += 4 {
		a := v.Row(i)
		b, c, d := v.Row(i + 1)[:len(a)], v.Row(i + 2)[:len(a)], v.Row(i + 3)[:len(a)]
		for j := range a {
			from := (*[4]float32)(src.Data[i+j*src.ColStep:])
			a[j], b[j], c[j], d[j] = from[0], from[1], from[2], from[3]
		}
	}
	for ; i < v.Rows; i++ {
		for j := range v.Cols {
			v.Data[i*v.RowStep+j] = src.Data[i*src.RowStep+j*src.ColStep]
		}
	}
}

func (v View) fits() bool { return (v.Rows-1)*v.RowStep+(v.Cols-1)*v.ColStep < len(v.Data) }

// A tile computes rows by cols of a product. Its steps are in bytes.
type tile struct {
	level      Level
	kind       Kind
	rows, cols int
	run        func(c, a, b *float32, depth, cRow, aRow, aCol, bRow int, add bool)
}

// maxDepth is how many rows of B fit the first-level cache at the widest tile.
const maxDepth = 128

// MatMul sets c to a·b, or adds that to c. Only a may be transposed, and b has a
// whole number of Lanes in a row.
func MatMul(kind Kind, c, a, b View, add bool) {
	if c.Rows != a.Rows || c.Cols != b.Cols || a.Cols != b.Rows || a.Cols == 0 || b.Cols%Lanes != 0 ||
		b.ColStep != 1 || c.ColStep != 1 || !a.fits() || !b.fits() || !c.fits() {
		panic("kernel.MatMul: wrong shape")
	}
	if level == Portable {
		matMulPortable(kind, c, a, b, add)
		return
	}
	choices := tiles[kind]
	for col := 0; col < c.Cols; col += choices[0].cols {
		for choices[0].cols > c.Cols-col {
			choices = choices[1:]
		}
		for k := 0; k < a.Cols; k += maxDepth {
			depth, fit := min(maxDepth, a.Cols-k), 0
			for row := 0; row < c.Rows; row += choices[fit].rows {
				for choices[fit].rows > c.Rows-row {
					fit++
				}
				choices[fit].run(&c.Data[row*c.RowStep+col], &a.Data[row*a.RowStep+k*a.ColStep], &b.Data[k*b.RowStep+col],
					depth, 4*c.RowStep, 4*a.RowStep, 4*a.ColStep, 4*b.RowStep, add || k > 0)
			}
		}
	}
}

func matMulPortable(kind Kind, c, a, b View, add bool) {
	for i := range c.Rows {
		sums := c.Row(i)
		if !add {
			clear(sums)
		}
		for k := range a.Cols {
			x, row := a.Data[i*a.RowStep+k*a.ColStep], b.Row(k)[:len(sums)]
			if kind == Float32 {
				for j, y := range row {
					sums[j] = fma(x, y, sums[j])
				}
				continue
			}
			// One 64-bit product sums two byte products in its upper half, if the bytes are spread out in reverse.
			bits := math.Float32bits(x)
			even, odd := int64(int8(bits))<<32+int64(int8(bits>>16)), int64(int8(bits>>8))<<32+int64(int8(bits>>24))
			for j, y := range row {
				word := int64(math.Float32bits(y))
				both := even*(word&0xff|word&0xff0000<<16) + odd*(word>>8&0xff|word>>24<<32)
				sums[j] = math.Float32frombits(math.Float32bits(sums[j]) + uint32((both+1<<31)>>32))
			}
		}
	}
}
