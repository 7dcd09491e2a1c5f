package wordpiece

import (
	"strings"
	"testing"
)

func FuzzWordsPointAtTheirText(f *testing.F) {
	v, err := Parse("[CLS]\n[SEP]\n[UNK]\na\nb\nab\n##a\n##b\n.\n")
	if err != nil {
		f.Fatal(err)
	}
	f.Add("Abba, naïve\u200b 字 a\xffb.\r\n")
	f.Fuzz(func(t *testing.T, text string) {
		end := 0
		for _, word := range Words(text) {
			if word.Start < end || word.Start >= word.End || word.Text == "" || strings.ContainsAny(word.Text, " \t\r\n") {
				t.Fatalf("after offset %d comes %+v", end, word)
			}
			end = word.End
			if again := Words(text[word.Start:word.End]); len(again) != 1 || again[0].Text != word.Text {
				t.Fatalf("the offsets of %q hold %v", word.Text, again)
			}
			if tokens := v.Append(nil, word.Text); len(tokens) == 0 || len(tokens) > len(word.Text) {
				t.Fatalf("%q has the tokens %v", word.Text, tokens)
			}
		}
	})
}
