// Package kernel does the arithmetic under a neural network, in assembly chosen
// at run time. All levels give the same bits, BFloat16 products aside, because
// rounding to bytes would amplify the smallest difference into another answer.
//
// Slices hold a whole, non-zero number of Lanes, and the first sets the length.
package kernel

//go:generate go run ./gen

import (
	"math"

	"golang.org/x/sys/cpu"
)

// Lanes is the number of elements that the kernels take at a time.
const Lanes = 16

// A Level is an instruction set.
type Level int

// The levels.
const (
	Portable Level = iota
	NEON
	AVX2
	AVX512
)

func (l Level) String() string { return [...]string{"portable", "NEON", "AVX2", "AVX-512"}[l] }

var (
	level Level
	// tiles holds the level's tiles by kind, widest first, and each width from the tallest down to one row.
	tiles [BFloat16 + 1][]tile
)

func init() { Use(Levels()[0]) } //nolint:gochecknoinits // takes microseconds

// Levels lists what this processor can run, fastest first.
func Levels() []Level {
	var levels []Level
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		if cpu.X86.HasAVX512F && cpu.X86.HasAVX512VNNI {
			levels = append(levels, AVX512)
		}
		levels = append(levels, AVX2)
	}
	if cpu.ARM64.HasASIMDDP {
		levels = append(levels, NEON)
	}
	return append(levels, Portable)
}

// Use switches to one of Levels. No kernel may be running.
func Use(l Level) {
	level, tiles = l, [len(tiles)][]tile{}
	for _, t := range allTiles {
		if t.level == l {
			tiles[t.kind] = append(tiles[t.kind], t)
		}
	}
}

// HasBFloat16 reports whether MatMul takes that kind.
func HasBFloat16() bool { return level == AVX512 && cpu.X86.HasAVX512BF16 }

// Padded rounds n up to a whole number of Lanes.
func Padded(n int) int { return (n + Lanes - 1) / Lanes * Lanes }

// fma stands in for the fused instruction: the product is exact in 64 bits. The
// sum is rounded twice, which moves the last bit about once in a billion.
func fma(a, b, c float32) float32 { return float32(float64(a)*float64(b) + float64(c)) }

func filled(bits uint32) (lanes [Lanes]float32) {
	for i := range lanes {
		lanes[i] = math.Float32frombits(bits)
	}
	return lanes
}
