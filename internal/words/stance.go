package words

import "strings"

// Stance returns what [Stems] drops, or a near match passes over, though it
// turns advice round: denials, and words of order. "Don’t use MD5" and "Use MD5"
// have the same stems, and so do "check before decoding" and "check after decoding".
func Stance(text string) string {
	var turns []string
	text = strings.ReplaceAll(strings.ToLower(text), "’", "'")
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !inWord(r) && r != '\'' }) {
		if word = strings.Trim(word, "'"); strings.HasSuffix(word, "n't") {
			word = "not"
		}
		switch word {
		case "before", "after", "above", "below":
			turns = append(turns, word)
		case "not", "no", "nor", "never", "dont", "cannot", "without", "instead", "off":
			turns = append(turns, "not")
		default:
			switch stem(word) {
			case "avoid", "stop", "disabl", "disallow", "remov", "block", "deni", "reject", "forbid", "prevent", "refus":
				turns = append(turns, "not")
			}
		}
	}
	return strings.Join(turns, " ")
}
