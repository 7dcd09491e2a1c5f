package bag_test

import (
	"slices"
	"strings"
	"testing"

	"synat/internal/rank/bag"
)

func TestWords(t *testing.T) {
	for text, want := range map[string]string{
		"Allows attackers to read; an ATTACKER is allowed.": "allows attackers read",
		"X.509 checks in t1_lib.c before 1.0.1g. Then none": "x.509 checks t1_lib.c 1.0.1g none",
		"(1) über—größe\xff...":                             "über größe",
		"":                                                  "",
	} {
		var v bag.Vocabulary
		var words []string
		for _, word := range v.Bag(text) {
			words = append(words, v.Word(word))
		}
		if got := strings.Join(words, " "); got != want {
			t.Errorf("%q has the words %q, want %q", text, got, want)
		}
	}
}

func FuzzBag(f *testing.F) {
	f.Add("Use-after-free in 1.2.x.\xc3 frees FREE")
	f.Fuzz(func(t *testing.T, text string) {
		var v bag.Vocabulary
		once := v.Bag(text)
		if twice := v.Bag(text + " " + text); !slices.Equal(once, twice) {
			t.Errorf("repeating the text turns %v into %v", once, twice)
		}
		if slices.Contains(v.Counts(text, once), 0) {
			t.Error("a word of the bag is not counted")
		}
	})
}
