package extract

import (
	"math"
	"math/bits"

	"synat/internal/nn"
)

// Widths of the layers above the encoder.
const (
	wordWidth  = 128
	spanWidth  = 256
	smallWidth = 32
)

// The kinds of span that words are tagged for. Each has three logits, for a word
// outside such a span, at its beginning, and further inside.
const (
	triggerTag = iota
	argumentTag
	mitigationTag
	tagKinds
)

const outside, begin, inside = 0, 1, 2

// The pointers that lead from a span to a word.
const (
	targetStart = iota
	targetEnd
	instrumentStart
	instrumentEnd
	countered
	pointerKinds
)

// The logits of a pair of triggers.
const (
	earlierIsGoal = iota
	laterIsGoal
	gateAnd
	gateOr
	// The three types of relation, in the order of transition.Link, start here.
	relationType
)

// A network holds the layers.
type network struct {
	params  nn.Params
	encoder *nn.Encoder

	tags, keys, context, class *nn.Linear
	span, queries, root        *nn.Linear
	pair, pairLogits           *nn.Linear
	pointerBias, distances     *nn.Param
	scorer                     stateScorer

	// The rest are there only if the Design asks for them.
	Design
	focus     *nn.Linear
	events    nn.Layer
	eventBias *nn.Param
}

func newNetwork(config Config) *network {
	n, width := &network{Design: config.Design}, config.Encoder.Width
	ps := &n.params
	n.encoder = ps.Encoder(config.Encoder, nn.Fast)
	n.tags = ps.Linear("tags", width, 3*tagKinds, nn.Exact)
	n.keys = ps.Linear("keys", width, wordWidth, nn.Fast)
	n.context = ps.Linear("context", width, wordWidth, nn.Fast)
	n.class = ps.Linear("class", 2*width, config.classLogits(cweClass).End, nn.Exact)
	n.span = ps.Linear("span", 2*width, spanWidth, nn.Fast)
	n.queries = ps.Linear("queries", spanWidth, pointerKinds*wordWidth, nn.Fast)
	n.root = ps.Linear("root", spanWidth, 1, nn.Exact)
	n.pair = ps.Linear("pair", 3*spanWidth+3*wordWidth+2*smallWidth, spanWidth, nn.Fast)
	n.pairLogits = ps.Linear("pair_logits", spanWidth, relationType+3, nn.Exact)
	n.pointerBias = ps.Table("pointer_bias", pointerKinds, 2*distanceBuckets)
	n.distances = ps.Table("distances", 2*distanceBuckets, smallWidth)
	n.scorer = newStateScorer(ps)
	if n.FocusLayer > 0 {
		n.focus = ps.Linear("focus", width, focusLogits.End, nn.Exact)
	}
	if n.EventHeads > 0 {
		n.events, n.eventBias = ps.Layer("events", spanWidth, 2*spanWidth, nn.Fast), ps.Table("event_bias", n.EventHeads, distanceBuckets)
	}
	return n
}

const distanceBuckets = 32

// bucket sorts a signed distance: exactly up to 8, and by powers of two beyond.
func bucket(distance int) int {
	size := max(distance, -distance)
	if size > 8 {
		size = min(5+bits.Len(uint(size)), distanceBuckets/2-1)
	}
	if distance < 0 {
		return distanceBuckets/2 + size
	}
	return size
}

// A reading is the network's view of one window. Its matrices have a row for each word.
type reading struct {
	*window
	net *network
	t   *nn.Tape

	vectors, tags, keys, context *nn.Matrix
	// encoded has a row for each token.
	encoded *nn.Matrix
	// class has the one row of the window's own logits.
	class *nn.Matrix
}

// read takes a window's rows of the encoder's output.
func (n *network) read(t *nn.Tape, w *window, encoded *nn.Matrix) *reading {
	r := &reading{window: w, net: n, t: t, encoded: encoded, vectors: t.Rows(encoded, w.rows(0)...)}
	r.tags, r.keys = t.Linear(n.tags, r.vectors), t.Linear(n.keys, r.vectors)
	r.context = t.GELU(t.Linear(n.context, r.vectors))
	r.class = t.Linear(n.class, t.Join(t.Rows(encoded, 0), t.Mean(encoded, []nn.Range{{End: encoded.Rows}})))
	return r
}

// spans returns a vector for each span.
func (r *reading) spans(spans []nn.Range) *nn.Matrix {
	firsts := make([]int, len(spans))
	for i, span := range spans {
		firsts[i] = span.Start
	}
	return r.t.GELU(r.t.Linear(r.net.span, r.t.Join(r.t.Rows(r.vectors, firsts...), r.t.Mean(r.vectors, spans))))
}

// pointers returns logits over the words, in row pointerKinds*span + kind. Only
// the given triggers can be countered.
func (r *reading) pointers(spans []nn.Range, vectors *nn.Matrix, triggers []nn.Range) *nn.Matrix {
	t := r.t
	queries := t.Reshape(t.Linear(r.net.queries, vectors), wordWidth)
	isTrigger := make([]bool, len(r.words))
	for _, trigger := range triggers {
		isTrigger[trigger.Start] = true
	}
	bias := t.Pick(t.Param(r.net.pointerBias), queries.Rows, len(r.words), func(row, to int) int {
		span, kind := spans[row/pointerKinds], row%pointerKinds
		place := bucket(to - span.Start)
		switch {
		case kind == countered && !isTrigger[to], kind != countered && span.Start <= to && to < span.End:
			return -1
		case to == 0:
			place = 0
		case r.words[to].sentence != r.words[span.Start].sentence:
			place = distanceBuckets + bucket(r.words[to].sentence-r.words[span.Start].sentence)
		case to >= span.End:
			place = bucket(to - span.End + 1)
		}
		return kind*2*distanceBuckets + place
	})
	return t.Add(t.Dots(queries, r.keys, float32(1/math.Sqrt(wordWidth))), bias)
}

// surroundings describes how the two spans of each pair stand to each other in the text.
func (r *reading) surroundings(from, to []nn.Range) *nn.Matrix {
	var gaps, fromLeads, toLeads []nn.Range
	var words, sentences []int
	for i := range from {
		gaps, fromLeads, toLeads = append(gaps, between(from[i], to[i])), append(fromLeads, before(from[i])), append(toLeads, before(to[i]))
		words = append(words, bucket(to[i].Start-from[i].Start))
		sentences = append(sentences, distanceBuckets+bucket(r.words[to[i].Start].sentence-r.words[from[i].Start].sentence))
	}
	t, distances := r.t, r.t.Param(r.net.distances)
	return t.Join(t.Mean(r.context, gaps), t.Mean(r.context, fromLeads), t.Mean(r.context, toLeads), t.Rows(distances, words...), t.Rows(distances, sentences...))
}
