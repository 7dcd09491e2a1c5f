package phrase_test

import (
	"slices"
	"testing"

	"synat/internal/phrase"
	"synat/internal/thread"
)

func TestPlaces(t *testing.T) {
	post := thread.Thread{Question: "Hi. They STEAL the\nsession\u00a0 cookie by stealth, with MD5 or eval(x), and steal more."}
	for quote, want := range map[string][]string{
		"steal": {"STEAL", "steal"}, " the session cookie": {"the\nsession\u00a0 cookie"}, "eval(": {"eval("},
		"MD": nil, "ste alth": nil, "Hi. They": nil, " ": nil,
	} {
		var got []string
		for span := range phrase.Places(quote, post.Sentences()...) {
			got = append(got, post.Question[span.Start:span.End])
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q: got %q", quote, got)
		}
	}
}
