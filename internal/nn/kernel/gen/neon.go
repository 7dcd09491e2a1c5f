package main

// neon is Arm's Advanced SIMD with the dot-product extension.
type neon struct{}

// Go's assembler lacks most vector arithmetic on floats, so it is written as opcodes.
var neonOpcodes = map[string]uint32{
	"add": 0x4e20d400, "sub": 0x4ea0d400, "mul": 0x6e20dc00, "div": 0x6e20fc00, "max": 0x4e20f400, "min": 0x4ea0f400,
	"sqrt": 0x6ea1f800, "toFloat": 0x4e21d800, "addInt": 0x4ea08400, "and": 0x4e201c00, "xor": 0x6e201c00,
	"fma": 0x4e20cc00, "dotBytes": 0x4e809400,
}

func (neon) name() string { return "NEON" }

func (neon) do(f *file, op string, out int, in ...int) {
	word := neonOpcodes[op] | uint32(out|in[0]<<5)
	if len(in) > 1 {
		word |= uint32(in[1] << 16)
	}
	f.op("WORD $%#x // V%d = %s %v", word, out, op, in)
}

func (neon) broadcast(f *file, bits uint32, out int) {
	f.op("MOVW $%d, R9", int32(bits))
	f.op("VDUP R9, V%d.S4", out)
}

func (n neon) loop(f *file, l *loop) {
	const vectors = lanes / 4
	for i := range l.slices {
		f.op("MOVD %s, R%d", l.sliceAt(i), i)
	}
	f.op("MOVD %s, R8", l.lengthAt())
	for r := range len(l.folds) * vectors {
		n.broadcast(f, foldStart[l.folds[r/vectors]], r)
	}
	// Scalars and constants stay in the upper registers, since loading one takes two instructions.
	fixed, free := map[invariant]int{}, 31
	for _, s := range l.steps {
		key := invariant{s.op, s.arg}
		if _, done := fixed[key]; done || s.op != "scalar" && s.op != "constant" {
			continue
		}
		if s.op == "scalar" {
			f.op("FMOVS %s, F%d", l.scalarAt(s.arg), free)
			f.op("VDUP V%d.S[0], V%[1]d.S4", free)
		} else {
			n.broadcast(f, s.arg, free)
		}
		fixed[key] = free
		free--
	}
	f.line("next:")
	l.unroll(4, free+1, func(s step, vector, out int, in []int) {
		switch s.op {
		case "load":
			f.op("FMOVQ %d(R%d), F%d", 16*vector, s.arg, out)
		case "store":
			f.op("FMOVQ F%d, %d(R%d)", in[0], 16*vector, s.arg)
		case "scalar", "constant":
			f.op("VMOV V%d.B16, V%d.B16", fixed[invariant{s.op, s.arg}], out)
		case "fma":
			if out != in[2] {
				f.op("VMOV V%d.B16, V%d.B16", in[2], out)
			}
			n.do(f, "fma", out, in[0], in[1])
		case "shl":
			f.op("VSHL $%d, V%d.S4, V%d.S4", s.arg, in[0], out)
		case "shr":
			f.op("VUSHR $%d, V%d.S4, V%d.S4", s.arg, in[0], out)
		default:
			n.do(f, s.op, out, in...)
		}
	})
	for i := range l.slices {
		f.op("ADD $%d, R%d", 4*lanes, i)
	}
	f.op("SUBS $%d, R8", lanes)
	f.op("BGT next")
	for i, op := range l.folds {
		r := i * vectors
		n.do(f, op, r, r, r+2)
		n.do(f, op, r+1, r+1, r+3)
		n.do(f, op, r, r, r+1)
		for _, bytes := range []int{8, 4} {
			f.op("VEXT $%d, V%d.B16, V%[2]d.B16, V%d.B16", bytes, r, r+1)
			n.do(f, op, r, r, r+1)
		}
		f.op("FMOVS F%d, %s", r, l.resultAt(i))
	}
	f.op("RET")
}

// An invariant names a scalar or a constant.
type invariant struct {
	op  string
	arg uint32
}

func (neon) tiles() []tile { return tileSet([]string{"Float32", "Int8"}, 16) }

func (n neon) tile(f *file, t tile) {
	const b, a = 24, 28
	for i, name := range []string{"c", "a", "b", "depth", "cRow", "aRow", "aCol", "bRow"} {
		f.op("MOVD %s+%d(FP), R%d", name, 8*i, i)
	}
	f.op("MOVD R1, R10")
	for row := 1; row < t.rows; row++ {
		f.op("ADD R5, R%d, R%d", 9+row, 10+row)
	}
	eachRow := func(layout string) {
		f.op("MOVD R0, R9")
		for r := 0; r < 4*t.rows; r += 4 {
			f.op(layout, r, r+1, r+2, r+3)
		}
	}
	for r := range 4 * t.rows {
		n.do(f, "xor", r, r, r)
	}
	f.op("MOVBU add+64(FP), R8")
	f.op("CBZ R8, next")
	eachRow("VLD1.P (R9)(R4), [V%d.S4, V%d.S4, V%d.S4, V%d.S4]")
	f.line("next:")
	f.op("VLD1.P (R2)(R7), [V24.S4, V25.S4, V26.S4, V27.S4]")
	op := map[string]string{"Float32": "fma", "Int8": "dotBytes"}[t.kind]
	for row := range t.rows {
		f.op("VLD1R.P (R%d)(R6), [V%d.S4]", 10+row, a+row%4)
		for v := range 4 {
			n.do(f, op, 4*row+v, a+row%4, b+v)
		}
	}
	f.op("SUBS $1, R3")
	f.op("BNE next")
	eachRow("VST1.P [V%d.S4, V%d.S4, V%d.S4, V%d.S4], (R9)(R4)")
	f.op("RET")
}
