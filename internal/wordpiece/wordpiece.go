// Package wordpiece splits text into the tokens of an uncased BERT vocabulary.
// Unlike Hugging Face's tokeniser, it reads "[SEP]" in a text as mere text, and
// does not split a word at "≠", "≮" or "≯".
package wordpiece

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// maxWord is the length in characters past which BERT calls a word unknown.
const maxWord = 100

// A Vocabulary maps pieces of words to tokens.
type Vocabulary struct {
	// Start, Separator and Unknown are the tokens [CLS], [SEP] and [UNK].
	Start, Separator, Unknown int32
	// Size is the number of tokens.
	Size int

	opening, following map[string]int32
	longest            int
}

// Parse reads a vocab.txt, which has one piece on each line.
func Parse(file string) (*Vocabulary, error) {
	v := &Vocabulary{opening: make(map[string]int32, strings.Count(file, "\n")), following: map[string]int32{}}
	for line := range strings.Lines(file) {
		piece := strings.TrimRight(line, "\r\n")
		if rest, ok := strings.CutPrefix(piece, "##"); ok {
			v.following[rest] = int32(v.Size)
		} else {
			v.opening[piece] = int32(v.Size)
		}
		v.Size++
		v.longest = max(v.longest, len(piece))
	}
	special := []*int32{&v.Start, &v.Separator, &v.Unknown}
	for i, name := range []string{"[CLS]", "[SEP]", "[UNK]"} {
		var ok bool
		if *special[i], ok = v.opening[name]; !ok {
			return nil, fmt.Errorf("the vocabulary lacks %s", name)
		}
	}
	return v, nil
}

// A Word is a run of letters and digits, or one mark of punctuation.
type Word struct {
	// Start and End are byte offsets in the text.
	Start, End int
	// Text is in lower case, without accents.
	Text string
}

// Words splits text as BERT does before it looks up pieces.
func Words(text string) []Word {
	words := make([]Word, 0, len(text)/4+1)
	start := 0
	flush := func(end int) {
		if folded := fold(text[start:end]); folded != "" {
			words = append(words, Word{start, end, folded})
		}
		start = end
	}
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRuneInString(text[i:])
		switch {
		case 'a' <= r|0x20 && r|0x20 <= 'z' || '0' <= r && r <= '9' || invisible(r):
		case unicode.IsSpace(r):
			flush(i)
			start = i + size
		case r < utf8.RuneSelf || unicode.IsPunct(r) || unicode.Is(unicode.Han, r) && unicode.Is(unicode.Lo, r):
			flush(i)
			flush(i + size)
		}
		i += size
	}
	flush(len(text))
	return words
}

func invisible(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0x7f
	}
	return r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co)
}

func fold(word string) string {
	if !strings.ContainsFunc(word, func(r rune) bool { return r < ' ' || r > '~' }) {
		return strings.ToLower(word)
	}
	return strings.Map(func(r rune) rune {
		if invisible(r) || unicode.Is(unicode.Mn, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFD.String(word))
}

// Append adds a word's tokens, always at least one, taking the longest piece first.
func (v *Vocabulary) Append(tokens []int32, word string) []int32 {
	before, pieces := len(tokens), v.opening
	if utf8.RuneCountInString(word) > maxWord {
		return append(tokens, v.Unknown)
	}
	for word != "" {
		end := min(len(word), v.longest)
		token, found := pieces[word[:end]]
		for ; !found; token, found = pieces[word[:end]] {
			if end--; end == 0 {
				return append(tokens[:before], v.Unknown)
			}
		}
		tokens, word, pieces = append(tokens, token), word[end:], v.following
	}
	return tokens
}
