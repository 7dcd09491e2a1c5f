package extract

import "synat/internal/nn"

// Most sentences in scope hold no label, and the lower layers can tell. The focus
// drops those, so that a deep encoder costs little more than a shallow one.

// focusLogits say whether a word is in a labelled span.
var focusLogits = nn.Range{End: 2}

// leastFocused is the size in tokens below which a window stays whole, as a short thread does.
const leastFocused = 100

// trainingFocus is wider than the focus in use, which leaves room to widen that.
const trainingFocus = 0.02

// A glance is what the lower layers make of a window.
type glance struct {
	*window
	// logits has a row for each word.
	logits *nn.Matrix
}

// promises reports whether the given share of some words is expected to lie in spans.
func (g glance) promises(words nn.Range, share float64) bool {
	expected := 0.0
	for i := words.Start; i < words.End; i++ {
		expected += chances(g.logits, i, focusLogits)[1]
	}
	return expected >= share*float64(words.End-words.Start)
}

// encode reads the windows. If the network has a focus, choose says for each window
// which sentences go on to the upper layers. A window with none has a nil reading.
func (n *network) encode(t *nn.Tape, windows []*window, choose func(window int, g glance) func(sentence nn.Range) bool) []*reading {
	var lower, upper [][]int32
	for _, w := range windows {
		lower = append(lower, w.tokens)
	}
	x := t.Refine(n.encoder, t.Embed(n.encoder, lower...), nn.Range{End: n.FocusLayer}, lower...)
	var rows []int
	focused, readings := make([]*window, len(windows)), make([]*reading, len(windows))
	for i, own := range nn.Ranges(lower) {
		w, keep := windows[i], func(nn.Range) bool { return true }
		if n.focus != nil {
			keep = choose(i, glance{w, t.Linear(n.focus, t.Rows(x, w.rows(own.Start)...))})
		}
		part, tokens := w.only(keep)
		if len(part.words) == 1 {
			continue
		}
		if len(w.tokens) < leastFocused {
			part, tokens = w.only(func(nn.Range) bool { return true })
		}
		for _, token := range tokens {
			rows = append(rows, own.Start+token)
		}
		focused[i], upper = part, append(upper, part.tokens)
	}
	if len(rows) == 0 {
		return readings
	}
	x = t.Refine(n.encoder, t.Only(t.Rows(x, rows...)), nn.Range{Start: n.FocusLayer, End: n.encoder.Layers}, upper...)
	ranges := nn.Ranges(upper)
	for i, w := range focused {
		if w != nil {
			readings[i], ranges = n.read(t, w, t.Slice(x, ranges[0])), ranges[1:]
		}
	}
	return readings
}
