package extract

import (
	"testing"

	"synat/internal/thread"
)

func TestSpansKeepWordsWholeAndShedPunctuation(t *testing.T) {
	text := thread.Thread{Question: "They ex-filtrate data, by a man-in-the-middle (or not) - twice."}
	w := &window{words: append([]word{{}}, wordsOf(text.Sentences())[0]...)}
	for _, c := range []struct {
		start, end int
		want       string
	}{{7, 16, "ex-filtrate"}, {17, 22, "data"}, {32, 34, "man-in-the-middle"}, {21, 25, "by"}, {55, 63, "twice"}} {
		words, _ := w.locate(new(text.Span(thread.Question, c.start, c.end)))
		if got := w.span(&text, w.tidy(words)).Text; got != c.want {
			t.Errorf("%q became %q, not %q", text.Question[c.start:c.end], got, c.want)
		}
	}
}
