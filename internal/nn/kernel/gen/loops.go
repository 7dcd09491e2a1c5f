package main

import (
	"math"
	"strings"
)

// Adding rounder to a small number leaves the nearest integer in the sum's low bits.
const rounder = 1.5 * (1 << 23)

// GELU's tanh form is x·sigmoid(geluLinear·x + geluCubic·x³).
const (
	geluLinear = 1.5957691216
	geluCubic  = 0.0713548163
)

func define(name, slices, scalars, doc string, body func(l *loop)) *loop {
	l := &loop{name: name, doc: doc, slices: strings.Fields(slices), scalars: strings.Fields(scalars)}
	body(l)
	return l
}

func loops() []*loop {
	return append(append(arithmetic(), layers()...), precisions()...)
}

func arithmetic() []*loop {
	return []*loop{
		define("Add", "dst a b", "", "sets dst to a + b.", func(l *loop) {
			l.set("dst", l.add(l.get("a"), l.get("b")))
		}),
		define("Mul", "dst a b", "", "sets dst to a·b.", func(l *loop) {
			l.set("dst", l.mul(l.get("a"), l.get("b")))
		}),
		define("AddProduct", "dst a b", "", "adds a·b to dst.", func(l *loop) {
			l.set("dst", l.fma(l.get("a"), l.get("b"), l.get("dst")))
		}),
		define("Scale", "dst x", "by", "sets dst to x·by.", func(l *loop) {
			l.set("dst", l.mul(l.get("x"), l.get("by")))
		}),
		define("AddScaled", "dst x", "by", "adds x·by to dst.", func(l *loop) {
			l.set("dst", l.fma(l.get("x"), l.get("by"), l.get("dst")))
		}),
		define("Dot", "a b", "", "returns the sum of a·b.", func(l *loop) {
			l.fold("add", l.mul(l.get("a"), l.get("b")))
		}),
		define("Max", "x", "", "returns the largest element.", func(l *loop) {
			l.fold("max", l.get("x"))
		}),
		define("MaxAbs", "x", "", "returns the largest magnitude.", func(l *loop) {
			l.fold("max", l.do("and", l.get("x"), l.bits(0x7fffffff)))
		}),
	}
}

func layers() []*loop {
	return []*loop{
		define("Exp2", "x", "by shift", "sets x to 2^(x·by + shift), which must not exceed 1 by much, and returns the sum.", func(l *loop) {
			y := l.exp2(l.fma(l.get("x"), l.get("by"), l.get("shift")))
			l.set("x", y)
			l.fold("add", y)
		}),
		define("SoftmaxSlope", "grad p", "mean by", "turns the gradient of probabilities p into that of their logits.", func(l *loop) {
			l.set("grad", l.mul(l.mul(l.sub(l.get("grad"), l.get("mean")), l.get("p")), l.get("by")))
		}),
		define("Sigmoid", "dst x", "by", "sets dst to the logistic function of x·by.", func(l *loop) {
			l.set("dst", l.logistic(l.mul(l.mul(l.get("x"), l.get("by")), l.number(-math.Log2E))))
		}),
		define("GELU", "x", "", "applies GELU, in its tanh form.", func(l *loop) {
			x := l.get("x")
			l.set("x", l.mul(x, l.geluGate(x)))
		}),
		define("GELUWithSlope", "dst x", "", "sets dst to the GELU of x, and x to its derivative.", func(l *loop) {
			x := l.get("x")
			gate := l.geluGate(x)
			y := l.mul(x, gate)
			l.set("dst", y)
			inner := l.fma(l.mul(x, x), l.number(3*geluCubic), l.number(geluLinear))
			l.set("x", l.fma(l.mul(y, l.sub(l.number(1), gate)), inner, gate))
		}),
		define("AddMoments", "x other", "", "adds other to x, and returns the sum of x and that of its squares.", func(l *loop) {
			x := l.add(l.get("x"), l.get("other"))
			l.set("x", x)
			l.fold("add", x)
			l.fold("add", l.mul(x, x))
		}),
		define("Normalise", "dst x gain bias", "mean by", "standardises x in place, and sets dst to x·gain + bias.", func(l *loop) {
			x := l.mul(l.sub(l.get("x"), l.get("mean")), l.get("by"))
			l.set("x", x)
			l.set("dst", l.fma(x, l.get("gain"), l.get("bias")))
		}),
		define("NormaliseSlope", "grad x gain dGain dBias", "", "takes grad back through gain and bias, and returns the sums of grad and grad·x.", func(l *loop) {
			grad, x := l.get("grad"), l.get("x")
			l.set("dGain", l.fma(grad, x, l.get("dGain")))
			l.set("dBias", l.add(grad, l.get("dBias")))
			grad = l.mul(grad, l.get("gain"))
			l.set("grad", grad)
			l.fold("add", grad)
			l.fold("add", l.mul(grad, x))
		}),
		define("Combine", "a b", "byA byB shift", "sets a to a·byA + b·byB + shift.", func(l *loop) {
			l.set("a", l.fma(l.get("a"), l.get("byA"), l.fma(l.get("b"), l.get("byB"), l.get("shift"))))
		}),
		define("Adam", "w grad mean square", "clip beta1 beta2 epsilon rate keep", "takes one AdamW step and clears grad.", func(l *loop) {
			grad := l.mul(l.get("grad"), l.get("clip"))
			l.set("grad", l.number(0))
			mean := l.fma(l.sub(l.get("mean"), grad), l.get("beta1"), grad)
			l.set("mean", mean)
			grad = l.mul(grad, grad)
			square := l.fma(l.sub(l.get("square"), grad), l.get("beta2"), grad)
			l.set("square", square)
			move := l.do("div", l.mul(mean, l.get("rate")), l.add(l.do("sqrt", square), l.get("epsilon")))
			l.set("w", l.sub(l.mul(l.get("w"), l.get("keep")), move))
		}),
	}
}

func precisions() []*loop {
	return []*loop{
		define("PackBytes", "dst a b c d", "by zero flip", "rounds x·by + zero to a byte for a to d, and packs the four in a word, XORed with flip's bits.\n// It returns the sum of the bytes less their zeros.", func(l *loop) {
			offset, by := l.add(l.get("zero"), l.number(rounder)), l.get("by")
			// The rounder's own bits are cancelled up front; only those of a and b stay within a word.
			own := math.Float32bits(rounder)
			word, total := l.bits(-own-own<<8), l.number(0)
			for i, name := range []string{"a", "b", "c", "d"} {
				rounded := l.fma(l.get(name), by, offset)
				total = l.add(total, l.sub(rounded, offset))
				if i > 0 {
					rounded = l.emit("shl", uint32(8*i), rounded)
				}
				word = l.do("addInt", word, rounded)
			}
			l.set("dst", l.do("xor", word, l.get("flip")))
			l.fold("add", total)
		}),
		define("Rescale", "x scales bias", "offset by", "turns the 32-bit integers in x into (x + offset)·by·scales + bias.", func(l *loop) {
			x := l.mul(l.add(l.do("toFloat", l.get("x")), l.get("offset")), l.get("by"))
			l.set("x", l.fma(x, l.get("scales"), l.get("bias")))
		}),
		define("PackHalves", "dst a b", "", "rounds a and b to bfloat16 and packs the two in a word.", func(l *loop) {
			half := l.bits(0x8000)
			low := l.emit("shr", 16, l.do("addInt", l.get("a"), half))
			high := l.do("and", l.do("addInt", l.get("b"), half), l.bits(0xffff0000))
			l.set("dst", l.do("xor", low, high))
		}),
	}
}

// exponentLimit keeps results clear of infinity and of denormals, which are slow on some processors.
const exponentLimit = 60

// exp2 is 2^x for x up to exponentLimit, to a relative error of 3e-6.
func (l *loop) exp2(x value) value {
	x = l.do("max", x, l.number(-exponentLimit))
	offset := l.number(rounder)
	whole := l.add(x, offset)
	fraction := l.sub(x, l.sub(whole, offset))
	power := l.number(0.00957010191)
	for _, coefficient := range []float32{0.0559178603, 0.240247448, 0.693121815, 0.999999261} {
		power = l.fma(power, fraction, l.number(coefficient))
	}
	return l.do("addInt", power, l.emit("shl", 23, whole))
}

// logistic is 1 / (1 + 2^x).
func (l *loop) logistic(x value) value {
	power, one := l.exp2(l.do("min", x, l.number(exponentLimit))), l.number(1)
	return l.do("div", one, l.add(one, power))
}

func (l *loop) geluGate(x value) value {
	return l.logistic(l.mul(x, l.fma(l.mul(x, x), l.number(-geluCubic*math.Log2E), l.number(-geluLinear*math.Log2E))))
}
