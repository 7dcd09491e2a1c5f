package main

import (
	"fmt"
	"slices"
)

// A constantPool lays out 32-bit constants in read-only memory.
type constantPool struct{ words []uint32 }

// at returns the address of count copies of a word.
func (p *constantPool) at(word uint32, count int) string {
	i := slices.Index(p.words, word)
	if i < 0 {
		i = len(p.words)
		p.words = append(p.words, slices.Repeat([]uint32{word}, count)...)
	}
	return fmt.Sprintf("constants<>+%d(SB)", 4*i)
}

func (p *constantPool) write(f *file) {
	for i, word := range p.words {
		f.line("DATA constants<>+%d(SB)/4, $%#x", 4*i, word)
	}
	if len(p.words) > 0 {
		f.line("GLOBL constants<>(SB), RODATA|NOPTR, $%d", 4*len(p.words))
	}
}

// x86 is AVX2 with 256 bits and AVX-512 with 512.
type x86 struct {
	bits int
	pool *constantPool
}

func (x x86) pick(avx2, avx512 string) string {
	if x.bits == 512 {
		return avx512
	}
	return avx2
}

func (x x86) name() string     { return x.pick("AVX2", "AVX512") }
func (x x86) reg(r int) string { return fmt.Sprint(x.pick("Y", "Z"), r) }

func (x x86) mnemonic(op string) string {
	return map[string]string{
		"add": "VADDPS", "sub": "VSUBPS", "mul": "VMULPS", "div": "VDIVPS", "max": "VMAXPS", "min": "VMINPS",
		"sqrt": "VSQRTPS", "toFloat": "VCVTDQ2PS", "addInt": "VPADDD", "shl": "VPSLLD", "shr": "VPSRLD",
		"and": x.pick("VPAND", "VPANDD"), "xor": x.pick("VPXOR", "VPXORD"),
	}[op]
}

func (x x86) loop(f *file, l *loop) {
	pointers := []string{"SI", "DI", "BX", "DX", "R8"}
	width := x.bits / 32
	vectors := lanes / width
	for i := range l.slices {
		f.op("MOVQ %s, %s", l.sliceAt(i), pointers[i])
	}
	f.op("MOVQ %s, CX", l.lengthAt())
	f.op("XORQ AX, AX")
	for r := range len(l.folds) * vectors {
		f.op("VBROADCASTSS %s, %s", x.pool.at(foldStart[l.folds[r/vectors]], 1), x.reg(r))
	}
	f.line("next:")
	l.unroll(width, 15, func(s step, vector, out int, in []int) {
		switch s.op {
		case "load":
			f.op("VMOVUPS %d(%s)(AX*4), %s", 4*width*vector, pointers[s.arg], x.reg(out))
		case "store":
			f.op("VMOVUPS %s, %d(%s)(AX*4)", x.reg(in[0]), 4*width*vector, pointers[s.arg])
		case "scalar":
			f.op("VBROADCASTSS %s, %s", l.scalarAt(s.arg), x.reg(out))
		case "constant":
			f.op("VBROADCASTSS %s, %s", x.pool.at(s.arg, 1), x.reg(out))
		case "fma":
			if out != in[2] {
				f.op("VMOVAPS %s, %s", x.reg(in[2]), x.reg(out))
			}
			f.op("VFMADD231PS %s, %s, %s", x.reg(in[0]), x.reg(in[1]), x.reg(out))
		case "shl", "shr":
			f.op("%s $%d, %s, %s", x.mnemonic(s.op), s.arg, x.reg(in[0]), x.reg(out))
		case "sqrt", "toFloat":
			f.op("%s %s, %s", x.mnemonic(s.op), x.reg(in[0]), x.reg(out))
		default:
			f.op("%s %s, %s, %s", x.mnemonic(s.op), x.reg(in[1]), x.reg(in[0]), x.reg(out))
		}
	})
	f.op("ADDQ $%d, AX", lanes)
	f.op("CMPQ AX, CX")
	f.op("JLT next")
	for i, op := range l.folds {
		x.fold(f, x.mnemonic(op), i*vectors)
		f.op("VMOVSS X%d, %s", i*vectors, l.resultAt(i))
	}
	f.op("VZEROUPPER")
	f.op("RET")
}

// fold halves the sixteen lanes that start in register r until one is left.
func (x x86) fold(f *file, mnemonic string, r int) {
	upper := r + 1
	if x.bits == 512 {
		upper = 14
		f.op("VEXTRACTF64X4 $1, Z%d, Y14", r)
	}
	f.op("%s Y%d, Y%d, Y%[3]d", mnemonic, upper, r)
	for _, shuffle := range []string{"VEXTRACTF128 $1, Y", "VPERMILPS $14, X", "VPERMILPS $1, X"} {
		f.op("%s%d, X14", shuffle, r)
		f.op("%s X14, X%d, X%[2]d", mnemonic, r)
	}
}

func (x x86) tiles() []tile {
	if x.bits == 512 {
		return tileSet([]string{"Float32", "Int8", "BFloat16"}, 64, 32, 16)
	}
	return tileSet([]string{"Float32", "Int8"}, 16)
}

func (x x86) tile(f *file, t tile) {
	bytes := x.bits / 8
	vectors := 4 * t.cols / bytes
	b := t.rows * vectors // B's registers follow the sums
	a := b + vectors
	for i, load := range []string{"c+%d(FP), DI", "a+%d(FP), AX", "b+%d(FP), SI", "depth+%d(FP), R8", "cRow+%d(FP), R9", "aRow+%d(FP), CX", "aCol+%d(FP), DX", "bRow+%d(FP), R10"} {
		f.op("MOVQ "+load, 8*i)
	}
	f.op("LEAQ (CX)(CX*2), BX")
	f.op("ADDQ AX, BX")
	eachSum := func(layout string) {
		f.op("MOVQ DI, R11")
		for r := range b {
			f.op(layout, fmt.Sprintf("%d(R11)", r%vectors*bytes), x.reg(r))
			if r%vectors == vectors-1 {
				f.op("ADDQ R9, R11")
			}
		}
	}
	for r := range b {
		f.op("%s %s, %[2]s, %[2]s", x.mnemonic("xor"), x.reg(r))
	}
	f.op("CMPB add+64(FP), $0")
	f.op("JEQ next")
	eachSum("VMOVUPS %s, %s")
	f.op("PCALIGN $32")
	f.line("next:")
	for v := range vectors {
		f.op("VMOVUPS %d(SI), %s", v*bytes, x.reg(b+v))
	}
	for row, address := range []string{"(AX)", "(AX)(CX*1)", "(AX)(CX*2)", "(BX)", "(BX)(CX*1)", "(BX)(CX*2)"}[:t.rows] {
		f.op("VBROADCASTSS %s, %s", address, x.reg(a))
		for v := range vectors {
			x.multiplyAdd(f, t.kind, row*vectors+v, a, b+v)
		}
	}
	f.op("ADDQ DX, AX")
	f.op("ADDQ DX, BX")
	f.op("ADDQ R10, SI")
	f.op("DECQ R8")
	f.op("JNE next")
	eachSum("VMOVUPS %[2]s, %[1]s")
	f.op("VZEROUPPER")
	f.op("RET")
}

func (x x86) multiplyAdd(f *file, kind string, sum, a, b int) {
	switch {
	case kind == "Float32":
		f.op("VFMADD231PS %s, %s, %s", x.reg(a), x.reg(b), x.reg(sum))
	case kind == "BFloat16":
		// Go's assembler lacks VDPBF16PS, so its EVEX form is spelled out.
		high := func(r, bit int) int { return ^r >> bit & 1 }
		prefix := 0x62 | (high(sum, 3)<<7|high(a, 4)<<6|high(a, 3)<<5|high(sum, 4)<<4|2)<<8 | (^b&15<<3|6)<<16 | (0x40|high(b, 4)<<3)<<24
		f.op("LONG $%#x; WORD $%#x // VDPBF16PS Z%d, Z%d, Z%d", prefix, 0x52|(0xc0|sum&7<<3|a&7)<<8, a, b, sum)
	case x.bits == 512:
		f.op("VPDPBUSD Z%d, Z%d, Z%d", a, b, sum)
	default:
		f.op("VPMADDUBSW Y%d, Y%d, Y15", a, b)
		f.op("VPMADDWD %s, Y15, Y15", x.pool.at(0x00010001, 8))
		f.op("VPADDD Y15, Y%d, Y%[1]d", sum)
	}
}
