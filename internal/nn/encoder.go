package nn

import (
	"errors"
	"fmt"
	"strings"

	"synat/internal/nn/kernel"
)

// A Shape gives an encoder's sizes, under their names in Hugging Face's config.json.
type Shape struct {
	Vocabulary int `json:"vocab_size"`
	Positions  int `json:"max_position_embeddings"`
	Width      int `json:"hidden_size"`
	Inner      int `json:"intermediate_size"`
	Layers     int `json:"num_hidden_layers"`
	Heads      int `json:"num_attention_heads"`
}

// Check reports whether the kernels can run an encoder of this shape.
func (s Shape) Check() error {
	const largest = 1 << 20
	sizes := []int{s.Vocabulary, s.Positions, s.Width, s.Inner, s.Layers << 12, s.Heads}
	for _, size := range sizes {
		if size <= 0 || size > largest {
			return fmt.Errorf("the encoder's sizes are missing or out of range: %+v", s)
		}
	}
	if s.Width%64 != 0 || s.Inner%64 != 0 || s.Width%(s.Heads*kernel.Lanes) != 0 {
		return errors.New("the encoder's widths must be multiples of 64, and each head's a multiple of 16")
	}
	return nil
}

// An Encoder is a BERT encoder. Its word embeddings are not trained.
type Encoder struct {
	Shape
	params           []*Param
	words, positions *Param
	norm             Norm
	layers           []layer
}

type layer struct {
	qkv, mix, up, down *Linear
	afterMix, afterFFN Norm
}

// Encoder declares an encoder. The names are Hugging Face's.
func (ps *Params) Encoder(shape Shape, precision Precision) *Encoder {
	first, width := len(ps.list), shape.Width
	e := &Encoder{
		Shape:     shape,
		words:     ps.add(Param{name: "embeddings.word_embeddings.weight", rows: shape.Vocabulary, cols: width, spread: 0.02, limit: byteLimit, frozen: true}),
		positions: ps.add(Param{name: "embeddings.position_embeddings.weight", rows: shape.Positions, cols: width, spread: 0.02}),
		norm:      ps.Norm("embeddings.LayerNorm", width),
	}
	for i := range shape.Layers {
		name := fmt.Sprintf("encoder.layer.%d.", i)
		e.layers = append(e.layers, layer{
			qkv:      ps.Linear(name+"attention.self."+fused, width, 3*width, precision),
			mix:      ps.Linear(name+"attention.output.dense", width, width, precision),
			afterMix: ps.Norm(name+"attention.output.LayerNorm", width),
			up:       ps.Linear(name+"intermediate.dense", width, shape.Inner, precision),
			down:     ps.Linear(name+"output.dense", shape.Inner, width, precision),
			afterFFN: ps.Norm(name+"output.LayerNorm", width),
		})
	}
	e.params = ps.list[first:]
	return e
}

// fused names the layer that gives queries, keys and values in one product.
const fused = "qkv"

// Import takes the encoder's weights from a Hugging Face BERT checkpoint.
func (e *Encoder) Import(checkpoint Tensors) error {
	ts := Tensors{}
	current := strings.NewReplacer("bert.", "", ".gamma", ".weight", ".beta", ".bias")
	for name, tensor := range checkpoint {
		ts[current.Replace(name)] = tensor
	}
	for _, p := range e.params {
		parts := []string{fused}
		if strings.Contains(p.name, fused) {
			parts = []string{"query", "key", "value"}
		}
		for _, part := range parts {
			data, err := ts.Floats(strings.Replace(p.name, fused, part, 1), p.rows*p.cols/len(parts))
			if err != nil {
				return err
			}
			p.data = append(p.data, data...)
		}
	}
	// Every token is of the first type, so that embedding is folded into the positions'.
	types, err := ts.Floats("embeddings.token_type_embeddings.weight", 2*e.Width)
	if err != nil {
		return err
	}
	for i := range e.Positions {
		row := e.positions.row(i, nil)
		kernel.Add(row, row, types)
	}
	return nil
}

// Encode returns a row for each token, the sequences one after another.
func (t *Tape) Encode(e *Encoder, sequences ...[]int32) *Matrix {
	var ranges []Range
	var places []int
	for _, tokens := range sequences {
		ranges = append(ranges, Range{len(places), len(places) + len(tokens)})
		for place := range tokens {
			places = append(places, place)
		}
	}
	words := t.matrix(len(places), e.Width)
	for s, tokens := range sequences {
		for i, token := range tokens {
			row := words.Row(ranges[s].Start + i)
			copy(row, e.words.row(int(token), row))
		}
	}
	positions := t.Rows(t.Param(e.positions), places...)
	x := t.Dropout(t.AddNorm(e.norm, words, positions))
	t.spent(words, positions)
	for _, l := range e.layers {
		qkv := t.Linear(l.qkv, x)
		heard := t.attention(qkv, e.Heads, ranges)
		x = t.residual(l.afterMix, l.mix, heard, x)
		x = t.residual(l.afterFFN, l.down, t.GELU(t.Linear(l.up, x)), x)
		t.spent(qkv)
	}
	return x
}

// residual ends a sublayer: it projects inner, adds it to x and normalises.
func (t *Tape) residual(norm Norm, project *Linear, inner, x *Matrix) *Matrix {
	change := t.Dropout(t.Linear(project, inner))
	out := t.AddNorm(norm, change, x)
	t.spent(inner, change, x)
	return out
}
