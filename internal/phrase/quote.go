package phrase

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"synat/internal/thread"
)

// Places yields, in reading order, each place where one of the sentences holds
// a quote as whole words, in any letter case and spacing.
func Places(quote string, sentences ...thread.Span) iter.Seq[thread.Span] {
	words := strings.Fields(quote)
	return func(yield func(thread.Span) bool) {
		for _, s := range sentences {
			for start := range s.Text {
				end := start + opening(s.Text[start:], words)
				if end > start && !splitsWord(s.Text, start) && !splitsWord(s.Text, end) &&
					!yield(thread.Span{Part: s.Part, Start: s.Start + start, End: s.Start + end, Text: s.Text[start:end]}) {
					return
				}
			}
		}
	}
}

// opening returns the length of the words at the start of a text, or 0 if it has others.
func opening(text string, words []string) int {
	rest := text
	for i, word := range words {
		if i > 0 {
			spaced := rest
			if rest = strings.TrimLeftFunc(rest, unicode.IsSpace); len(rest) == len(spaced) {
				return 0
			}
		}
		if len(rest) < len(word) || !strings.EqualFold(rest[:len(word)], word) {
			return 0
		}
		rest = rest[len(word):]
	}
	return len(text) - len(rest)
}

func splitsWord(text string, at int) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:at])
	after, _ := utf8.DecodeRuneInString(text[at:])
	return inWord(before) && inWord(after)
}

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
