// Package words reduces text to terms that compare equal however a thing was
// worded: stems, and one term for all the names of a technique.
package words

import (
	"strings"
	"sync"
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"github.com/kljensen/snowball/english"
)

// maxWord is the length in bytes past which a word is a hash or a payload.
const maxWord = 64

// Stems returns the stems of a text's words in order, less the stop words.
func Stems(text string) []string {
	stems := make([]string, 0, len(text)/6+1)
	text = strings.ToLower(text)
	start := -1
	flush := func(end int) {
		if start >= 0 && end-start <= maxWord {
			if s := stem(text[start:end]); s != "" {
				stems = append(stems, s)
			}
		}
		start = -1
	}
	for i, r := range text {
		switch {
		case r >= 0x3040 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana):
			// These scripts have no spaces, so each character stands alone.
			flush(i)
			stems = append(stems, string(r))
		case !inWord(r):
			flush(i)
		case start < 0:
			start = i
		}
	}
	flush(len(text))
	return stems
}

// Terms returns a text's stems, followed by the techniques that it names.
func Terms(text string) []string {
	stems := Stems(text)
	return append(stems, Techniques().Find(stems)...)
}

// Compounds returns the words that are joined by punctuation, as the names of
// packages, files, functions and versions are: "node-fetch", "1.0.1g".
func Compounds(text string) (compounds []string) {
	joins := func(r rune) bool { return r == '.' || r == '-' || r == '_' }
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !inWord(r) && !joins(r) }) {
		if word = strings.TrimFunc(word, joins); len(word) <= maxWord && strings.ContainsFunc(word, joins) {
			compounds = append(compounds, strings.ToLower(word))
		}
	}
	return compounds
}

func inWord(r rune) bool {
	if r < utf8.RuneSelf {
		return 'a' <= r|0x20 && r|0x20 <= 'z' || '0' <= r && r <= '9'
	}
	return unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark)
}

// Stemming a word costs a hundred times more than looking it up. A lock would
// let only one core at a time do that.
var (
	known      sync.Map // of words to their stems
	knownCount atomic.Int64
)

const maxKnown = 1 << 17

func stem(word string) string {
	if strings.ContainsFunc(word, func(r rune) bool { return r < 'a' || r > 'z' }) {
		return word
	}
	if s, ok := known.Load(word); ok {
		return s.(string)
	}
	var s string
	word = strings.Clone(word) // or the map would keep the whole text
	switch word {
	case "dos", "dns", "tls", "https", "ios", "aws", "cors", "nfs", "sms", "aes", "des": // no plurals
		s = word
	case "over", "out", "off", "up", "down", "not", "no", "same": // "take over" is not "take"
		s = word
	case "s", "t", "could", "would", "may", "might", "also", "via":
	default:
		if !english.IsStopWord(word) {
			s = english.Stem(word, true)
		}
		// Snowball makes "snif" of "sniffing" and leaves "sniff" alone.
		if strings.HasSuffix(s, "ff") || strings.HasSuffix(s, "dd") {
			s = s[:len(s)-1]
		}
	}
	if knownCount.Add(1)%maxKnown == 0 {
		known.Clear()
	}
	known.Store(word, s)
	return s
}

// Set returns the stems of a list of words.
func Set(list string) map[string]bool {
	set := map[string]bool{}
	for _, s := range Stems(list) {
		set[s] = true
	}
	return set
}
