package extract

import (
	"strings"

	"synat/internal/nn"
	"synat/internal/thread"
	"synat/internal/wordpiece"
)

// A word is one unit of the transition system's buffer. Its offsets are in its part.
type word struct {
	wordpiece.Word
	part thread.Part
	// sentence and token are its places in a window.
	sentence, token int
}

// wordsOf splits each sentence into words.
func wordsOf(sentences []thread.Span) [][]word {
	all := make([][]word, len(sentences))
	for i, sentence := range sentences {
		words := wordpiece.Words(sentence.Text)
		all[i] = make([]word, len(words))
		for j, w := range words {
			w.Start, w.End = w.Start+sentence.Start, w.End+sentence.Start
			all[i][j] = word{Word: w, part: sentence.Part}
		}
	}
	return all
}

// A window is a run of sentences that the encoder reads at once.
type window struct {
	// words starts with a stand-in for [CLS], at which a pointer to nothing points.
	words  []word
	tokens []int32
}

// splitWindow is the size in tokens of the windows of a text too long for one. It
// is nearer to the length of the training threads than the encoder's limit is.
const splitWindow = 320

// windows packs sentences into windows of about one size, with [SEP] after each.
func (m *Model) windows(sentences [][]word) []*window {
	limit := m.Encoder.Positions
	// Each sentence is a window of its own first.
	var pieces []*window
	total := 1
	for _, words := range sentences {
		for len(words) > 0 {
			piece := &window{tokens: make([]int32, 0, 2*len(words))}
			for i := range words {
				words[i].token = len(piece.tokens)
				longer := m.vocabulary.Append(piece.tokens, words[i].Text)
				if len(longer) > limit-2 && i > 0 {
					break
				}
				piece.words, piece.tokens = words[:i+1], longer[:min(len(longer), limit-2)]
			}
			piece.tokens = append(piece.tokens, m.vocabulary.Separator)
			pieces, words, total = append(pieces, piece), words[len(piece.words):], total+len(piece.tokens)
		}
	}
	size := limit
	if total > limit {
		size = total / ((total + splitWindow - 1) / splitWindow)
	}
	var windows []*window
	var w *window
	for sentence, piece := range pieces {
		if w == nil || len(w.tokens) >= size || len(w.tokens)+len(piece.tokens) > limit {
			w = &window{words: []word{{sentence: -1}}, tokens: []int32{m.vocabulary.Start}}
			windows = append(windows, w)
		}
		for _, word := range piece.words {
			word.sentence, word.token = sentence, word.token+len(w.tokens)
			w.words = append(w.words, word)
		}
		w.tokens = append(w.tokens, piece.tokens...)
	}
	return windows
}

// sentences returns the words of each sentence.
func (w *window) sentences() (all []nn.Range) {
	for i, start := 2, 1; i <= len(w.words); i++ {
		if i == len(w.words) || w.words[i].sentence != w.words[start].sentence {
			all, start = append(all, nn.Range{Start: start, End: i}), i
		}
	}
	return all
}

// rows returns the row of each word, in an encoding where the window starts at the given one.
func (w *window) rows(first int) []int {
	rows := make([]int, len(w.words))
	for i, word := range w.words {
		rows[i] = first + word.token
	}
	return rows
}

// only returns a window of some sentences, and the places in w of its tokens.
func (w *window) only(keep func(sentence nn.Range) bool) (part *window, places []int) {
	part, places = &window{words: w.words[:1:1], tokens: w.tokens[:1:1]}, []int{0}
	for _, sentence := range w.sentences() {
		if !keep(sentence) {
			continue
		}
		first, end := w.words[sentence.Start].token, len(w.tokens)
		if sentence.End < len(w.words) {
			end = w.words[sentence.End].token
		}
		for _, word := range w.words[sentence.Start:sentence.End] {
			word.token += len(part.tokens) - first
			part.words = append(part.words, word)
		}
		for place := first; place < end; place++ {
			part.tokens, places = append(part.tokens, w.tokens[place]), append(places, place)
		}
	}
	return part, places
}

// leastHalves is the size in tokens below which a window is one passage, however crowded.
const leastHalves = 200

// halves returns the sentences of each half of a window, or nil if it can't be cut.
func (w *window) halves() [][][]word {
	var sentences [][]word
	for _, sentence := range w.sentences() {
		sentences = append(sentences, w.words[sentence.Start:sentence.End])
	}
	if len(sentences) < 2 || len(w.tokens) < leastHalves {
		return nil
	}
	return [][][]word{sentences[:len(sentences)/2], sentences[len(sentences)/2:]}
}

// locate returns the words that a span touches, if it starts in this window.
func (w *window) locate(span *thread.Span) (found nn.Range, ok bool) {
	for i, word := range w.words {
		if span != nil && word.part == span.Part && word.Start < span.End && span.Start < word.End {
			if !ok {
				found.Start, ok = i, true
			}
			found.End = i + 1
		}
	}
	return found, ok
}

func (w *window) span(t *thread.Thread, words nn.Range) thread.Span {
	first := w.words[words.Start]
	return t.Span(first.part, first.Start, w.words[words.End-1].End)
}

// tidy widens a span so that it splits no hyphenated word, and takes off
// punctuation that can't open or close a phrase. The result may be empty.
func (w *window) tidy(span nn.Range) nn.Range {
	touch := func(i int) bool {
		return i > 1 && i < len(w.words) && w.words[i-1].End == w.words[i].Start && w.words[i-1].part == w.words[i].part
	}
	hyphen := func(i int) bool { return touch(i) && touch(i+1) && w.words[i].Text == "-" }
	glued := func(i int) bool { return hyphen(i-1) || hyphen(i) }
	for limit := span.Start - maxArgument/2; span.Start > limit && glued(span.Start); {
		span.Start--
	}
	for limit := span.End + maxArgument/2; span.End < limit && glued(span.End); {
		span.End++
	}
	for span.Start < span.End && strings.ContainsAny(w.words[span.Start].Text, "-,:;)?!") {
		span.Start++
	}
	for span.Start < span.End && strings.ContainsAny(w.words[span.End-1].Text, "-,:;(?!.") {
		span.End--
	}
	return span
}

func overlap(a, b nn.Range) bool { return a.Start < b.End && b.Start < a.End }

// before returns the few words before a span, where "by", "or" and "then" stand.
func before(span nn.Range) nn.Range { return nn.Range{Start: max(0, span.Start-3), End: span.Start} }

// between returns the words between two spans.
func between(a, b nn.Range) nn.Range {
	return nn.Range{Start: min(a.End, b.End), End: max(a.Start, b.Start)}
}
