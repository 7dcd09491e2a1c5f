package thread

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxSentence is the length in bytes, about 100 words, at which a run-on
// sentence is cut, so that a pasted log can't pass for one sentence.
const maxSentence = 600

// Sentences returns the sentences of every part in reading order, without
// their surrounding space. The text between them is only space.
func (t *Thread) Sentences() []Span {
	var found []Span
	for _, part := range Parts {
		text := t.Text(part)
		for start := 0; ; {
			start = len(text) - len(strings.TrimLeftFunc(text[start:], unicode.IsSpace))
			if start == len(text) {
				break
			}
			sentence := strings.TrimRightFunc(firstSentence(text[start:]), unicode.IsSpace)
			found = append(found, t.Span(part, start, start+len(sentence)))
			start += len(sentence)
		}
	}
	return found
}

func firstSentence(text string) string {
	line := 0
	for i := range min(len(text), maxSentence) {
		switch text[i] {
		case '\n':
			if !wrapped(text[line:i], text[i+1:]) {
				return text[:i]
			}
			line = i + 1
		case '.', '?', '!':
			end := i + 1
			for end < min(len(text), i+4) && strings.IndexByte(`"')`, text[end]) >= 0 {
				end++
			}
			if end < len(text) && isBlank(text[end]) && (text[i] != '.' || fullStop(text[:i])) {
				return text[:end]
			}
		}
	}
	if len(text) <= maxSentence {
		return text
	}
	return runOn(text)
}

// runOn cuts an over-long sentence at the most natural place in its second half.
func runOn(text string) string {
	for _, pause := range []string{"; ", ", ", " "} {
		if i := strings.LastIndex(text[:maxSentence], pause); i > maxSentence/2 {
			return text[:i+1]
		}
	}
	end := maxSentence
	for end > maxSentence-utf8.UTFMax && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end]
}

// wrapped reports whether a line was broken only to fit a margin: it stops
// mid-phrase, and the next goes on with a lower-case word.
func wrapped(line, rest string) bool {
	line = strings.TrimRight(line, " \t\r")
	last, _ := utf8.DecodeLastRuneInString(line)
	next, _ := utf8.DecodeRuneInString(strings.TrimLeft(rest, " \t"))
	return strings.Count(line, " ") >= 2 && (unicode.IsLetter(last) || last == ',') && unicode.IsLower(next)
}

// fullStop reports whether a dot after the text ends a sentence. Letter case
// plays no part, since many people type none.
func fullStop(before string) bool {
	start := strings.LastIndexAny(before, " \t\n([") + 1
	word := strings.ToLower(before[start:])
	switch word {
	case "e.g", "i.e", "eg", "ie", "vs", "cf", "al", "approx", "incl", "esp", "resp", "fig", "mr", "mrs", "dr", "a.k.a", "w.r.t", "u.s":
		return false
	case "e", "g", "i": // "e. g.", typed with a space
		return false
	}
	if len(word) > 2 || strings.Trim(word, "0123456789") != "" && len(word) > 1 {
		return true
	}
	// "1." or "a." opens a list item at the start of a sentence or after a colon.
	lead := strings.ToLower(strings.TrimSpace(before[:start]))
	return lead != "" && lead != "step" && !strings.HasSuffix(lead, ":")
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' || c == '\n' || c == '\r' }
