package nn

import (
	"errors"
	"fmt"
	"slices"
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
	const largest, fewestPositions = 1 << 20, 16
	sizes := []int{s.Vocabulary, s.Positions, s.Width, s.Inner, s.Layers << 12, s.Heads}
	for _, size := range sizes {
		if size <= 0 || size > largest || s.Positions < fewestPositions {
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
	layers           []Layer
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
		e.layers = append(e.layers, ps.Layer(fmt.Sprintf("encoder.layer.%d", i), width, shape.Inner, precision))
	}
	e.params = ps.list[first:]
	return e
}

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
	return t.Refine(e, t.Embed(e, sequences...), Range{End: e.Layers}, sequences...)
}

// Embed returns the rows that enter the first layer.
func (t *Tape) Embed(e *Encoder, sequences ...[]int32) *Matrix {
	var places []int
	for _, tokens := range sequences {
		for place := range tokens {
			places = append(places, place)
		}
	}
	words := t.matrix(len(places), e.Width)
	for i, token := range slices.Concat(sequences...) {
		row := words.Row(i)
		copy(row, e.words.row(int(token), row))
	}
	positions := t.Rows(t.Param(e.positions), places...)
	defer t.spent(words, positions)
	return t.Dropout(t.AddNorm(e.norm, words, positions))
}

// Refine passes the rows of some sequences through a run of layers. It uses up x.
func (t *Tape) Refine(e *Encoder, x *Matrix, layers Range, sequences ...[]int32) *Matrix {
	ranges := Ranges(sequences)
	for _, l := range e.layers[layers.Start:layers.End] {
		x = t.transform(l, x, func(qkv *Matrix) *Matrix { return t.attention(qkv, e.Heads, ranges) })
	}
	return x
}

// Ranges returns the rows of each sequence, where they stand one after another.
func Ranges(sequences [][]int32) []Range {
	ranges, end := make([]Range, len(sequences)), 0
	for i, tokens := range sequences {
		ranges[i] = Range{end, end + len(tokens)}
		end += len(tokens)
	}
	return ranges
}
