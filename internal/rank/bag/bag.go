// Package bag turns texts into bags of words.
package bag

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"synat/internal/words"
)

// A Bag is the distinct words of a text, as ascending numbers.
type Bag []int32

// A Vocabulary numbers words in the order that it meets them. The inflections
// of a word share its number. The zero value is ready to use.
type Vocabulary struct {
	// Skip, if set, rejects lower-case tokens beyond the usual stop words.
	Skip func(token string) bool

	tokens    map[string]int32 // each one's place in spellings
	spellings []spelling
	stems     map[string]int32
	commonest []int32 // of each word's spellings
	scratch   Bag
}

// A spelling is a token as it was written.
type spelling struct {
	text  string
	word  int32 // or skipped
	count int32
}

const skipped = -1

// Len returns how many words there are.
func (v *Vocabulary) Len() int { return len(v.commonest) }

// Word returns the commonest spelling of a word, in lower case.
func (v *Vocabulary) Word(n int32) string { return strings.ToLower(v.spellings[v.commonest[n]].text) }

// Bag returns the words of a text.
func (v *Vocabulary) Bag(text string) Bag {
	if v.tokens == nil {
		v.tokens, v.stems = map[string]int32{}, map[string]int32{}
	}
	v.scratch = v.scratch[:0]
	for token := range tokens(text) {
		place, ok := v.tokens[token]
		if !ok {
			token = strings.Clone(token) // or the map would keep the whole text
			place = int32(len(v.spellings))
			v.tokens[token] = place
			v.spellings = append(v.spellings, spelling{text: token, word: v.number(strings.ToLower(token), place)})
		}
		if s := &v.spellings[place]; s.word != skipped {
			v.scratch = append(v.scratch, s.word)
			if s.count++; s.count > v.spellings[v.commonest[s.word]].count {
				v.commonest[s.word] = place
			}
		}
	}
	slices.Sort(v.scratch)
	return slices.Clone(slices.Compact(v.scratch))
}

func (v *Vocabulary) number(token string, place int32) int32 {
	if len(token) == 1 || v.Skip != nil && v.Skip(token) {
		return skipped
	}
	stem := token
	// Versions, file names and identifiers have no inflections.
	if !strings.ContainsFunc(token, func(r rune) bool { return r < 'a' || r > 'z' }) {
		stems := words.Stems(token)
		if len(stems) == 0 {
			return skipped
		}
		stem = stems[0]
	}
	n, ok := v.stems[stem]
	if !ok {
		n = int32(len(v.commonest))
		v.stems[stem] = n
		v.commonest = append(v.commonest, place)
	}
	return n
}

// tokens yields runs of letters, digits and underscores. A dot within a run
// stays, which keeps "X.509", "1.0.1g" and "index.php" whole.
func tokens(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		start := -1
		for i, r := range text {
			switch {
			case inWord(r):
				if start < 0 {
					start = i
				}
			case start >= 0:
				if next, _ := utf8.DecodeRuneInString(text[i+1:]); r == '.' && inWord(next) {
					continue
				}
				if !yield(text[start:i]) {
					return
				}
				start = -1
			}
		}
		if start >= 0 {
			yield(text[start:])
		}
	}
}

func inWord(r rune) bool {
	if r < utf8.RuneSelf {
		return 'a' <= r|0x20 && r|0x20 <= 'z' || '0' <= r && r <= '9' || r == '_'
	}
	return unicode.IsLetter(r) || unicode.IsDigit(r)
}

// Frequencies counts, for each of n words, the bags that hold it.
func Frequencies(bags []Bag, n int) []int32 {
	counts := make([]int32, n)
	for _, b := range bags {
		for _, word := range b {
			counts[word]++
		}
	}
	return counts
}

// Counts returns how often each word of a text's bag occurs in that text.
func (v *Vocabulary) Counts(text string, b Bag) []float64 {
	counts := make([]float64, len(b))
	for token := range tokens(text) {
		if i, ok := slices.BinarySearch(b, v.spellings[v.tokens[token]].word); ok {
			counts[i]++
		}
	}
	return counts
}
