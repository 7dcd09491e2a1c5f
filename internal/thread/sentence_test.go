package thread_test

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"synat/internal/thread"
)

func sentenceTexts(text string) (texts []string) {
	for _, sentence := range (&thread.Thread{Question: text}).Sentences() {
		texts = append(texts, sentence.Text)
	}
	return texts
}

func TestSentencesEndWhereAReaderWouldStop(t *testing.T) {
	for _, want := range [][]string{
		{"Use a proxy, e.g. Burp, to edit it.", "Then resend."},
		{"It affects v1.2.3 and config.php too.", "Upgrade to 2.", "Done!"},
		{"can he steal it?", "yes (e. g. by xss).", "use https."},
		{"Ways in:\n", "1. Guess the key\n", "2. Phish the admin\n", "- bribe a guard"},
		{"Ways in: 1. guess the key.", "2. phish the admin."},
		{"He said \"stop.\"", "We went on."},
		{"An attacker who can read the\r\nlog takes the token.\r\n", "Rotate it."},
	} {
		text := strings.Join(want, " ")
		for i := range want {
			want[i] = strings.TrimSpace(want[i])
		}
		if got := sentenceTexts(text); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestSentencesLoseNothingButSpace(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		piece := rapid.StringOf(rapid.RuneFrom([]rune("ab1é字 .?,:)\n\u00a0"))).Draw(t, "piece")
		text := strings.Repeat(piece, rapid.IntRange(1, 400).Draw(t, "times"))
		sentences := sentenceTexts(text)
		for _, sentence := range sentences {
			if sentence == "" || len(sentence) > 610 || !utf8.ValidString(sentence) {
				t.Fatalf("bad sentence %q", sentence)
			}
		}
		squeeze := func(s string) string { return strings.Join(strings.Fields(s), "") }
		if squeeze(strings.Join(sentences, "")) != squeeze(text) {
			t.Fatalf("%q became %q", text, sentences)
		}
	})
}
