package main

import (
	"fmt"
	"strings"
)

// The conversions around products stop the compiler from fusing them with a sum.
var portableOps = map[string]string{
	"add": "%s + %s", "sub": "%s - %s", "mul": "float32(%s * %s)", "div": "%s / %s",
	"max": "max(%s, %s)", "min": "min(%s, %s)", "fma": "fma(%s, %s, %s)",
	"sqrt":    "float32(math.Sqrt(float64(%s)))",
	"toFloat": "float32(int32(math.Float32bits(%s)))",
	"and":     "math.Float32frombits(math.Float32bits(%s) & math.Float32bits(%s))",
	"xor":     "math.Float32frombits(math.Float32bits(%s) ^ math.Float32bits(%s))",
	"addInt":  "math.Float32frombits(math.Float32bits(%s) + math.Float32bits(%s))",
	"shl":     "math.Float32frombits(math.Float32bits(%s) << %d)",
	"shr":     "math.Float32frombits(math.Float32bits(%s) >> %d)",
}

func portableLoop(f *file, l *loop) {
	f.line("\nfunc %sPortable(%s) %s {", l.private(), l.parameters(), l.results())
	for i, op := range l.folds {
		f.line("fold%d := filled(%#x)", i, foldStart[op])
	}
	f.line("for i := range %s {", l.slices[0])
	for i, s := range l.steps {
		var in []any
		for _, v := range s.in {
			in = append(in, fmt.Sprintf("v%d", v))
		}
		switch s.op {
		case "load":
			f.line("v%d := %s[i]", i, l.slices[s.arg])
		case "scalar":
			f.line("v%d := %s", i, l.scalars[s.arg])
		case "constant":
			f.line("v%d := math.Float32frombits(%#x)", i, s.arg)
		case "store":
			f.line("%s[i] = %s", l.slices[s.arg], in[0])
		case "fold":
			lane := fmt.Sprintf("fold%d[i%%Lanes]", s.arg)
			f.line("%s = "+portableOps[l.folds[s.arg]], lane, in[0], lane)
		case "shl", "shr":
			f.line("v%d := "+portableOps[s.op], i, in[0], s.arg)
		default:
			f.line("v%d := %s", i, fmt.Sprintf(portableOps[s.op], in...))
		}
	}
	f.line("}")
	var results []string
	for i, op := range l.folds {
		f.line("for half := Lanes / 2; half > 0; half /= 2 {\nfor i := range half {")
		lane := fmt.Sprintf("fold%d[i]", i)
		f.line("%s = "+portableOps[op]+"\n}\n}", lane, lane, fmt.Sprintf("fold%d[i+half]", i))
		results = append(results, fmt.Sprintf("fold%d[0]", i))
	}
	if len(results) > 0 {
		f.line("return %s", strings.Join(results, ", "))
	}
	f.line("}")
}
