package thread

import (
	"strings"
	"sync"
	"unicode"
)

// Common words that are evidence of a language. Those that English shares, or
// that turn up in code and formulas ("die", "de", "el", "os"), are in neither.
const (
	englishWords = `the of and to that it for with this are be can not or from by have if you your when which but would
		could should there they what how has does at any into been were is my we its using after`
	foreignWords = `der und nicht ist ein eine einen einem ich mit auf für wird werden kann dem den das sich auch oder wenn aber
		bei nach über zu von wie sind dass durch
		le les une est pas que qui pour dans sur avec sont peut je nous vous cette mais aux ou au du et
		los las una por para con pero puede como más cuando este esta está se su sus al lo hay la
		não uma são pode também mas ao da dos em um ele isso você seu sua
		il che di della sono può gli più questo nel anche è
		het een van niet zijn voor dat wordt kan ook naar ik deze
		och att är som för inte på det ikke og av til
		nie się jest na że czy jak może przez oraz
		bir ve için ile bu değil olarak yang dan untuk dengan tidak ini dari của và là không các có được`
	// minEvidence keeps a stray phrase or name from deciding the matter.
	minEvidence = 4
)

var isEnglishWord = sync.OnceValue(func() map[string]bool {
	words := map[string]bool{}
	for word := range strings.FieldsSeq(englishWords) {
		words[word] = true
	}
	for word := range strings.FieldsSeq(foreignWords) {
		words[word] = false
	}
	return words
})

// Foreign reports whether the thread is plainly not in English. It asks for
// evidence of another language, since terse or code-heavy English has few of
// its own common words.
func (t *Thread) Foreign() bool {
	var english, foreign int
	known, seen := isEnglishWord(), map[string]int{}
	for _, part := range Parts {
		for word := range strings.FieldsSeq(t.Text(part)) {
			word = strings.ToLower(strings.TrimRight(word, ".,;:!?"))
			switch isEnglish, common := known[word]; {
			case isEnglish:
				english++
			case common:
				// A variable that is spelt like such a word recurs alone.
				if seen[word]++; seen[word] <= len(seen) {
					foreign++
				}
			default:
				foreign += otherScript(word)
			}
		}
	}
	return foreign >= minEvidence && foreign > 3*english
}

// otherScript estimates the words of a non-Latin script in a run of text.
func otherScript(run string) int {
	letters, unspaced := 0, 0
	for _, r := range run {
		if r > unicode.MaxLatin1 && unicode.IsLetter(r) && !unicode.In(r, unicode.Latin, unicode.Common) {
			letters++
			if unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai) {
				unspaced++
			}
		}
	}
	// One Greek letter is mathematics.
	return max(unspaced/2, min(letters/2, 1))
}
