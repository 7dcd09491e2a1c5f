package thread

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// What stands for code and addresses, here as in the model's training data.
const (
	codeMark = "[CODE]"
	linkMark = "[LINK]"
	// maxInlineCode is the most characters of inline code that stay as text.
	maxInlineCode = 40
	// maxWord is the same for a run without spaces, such as a token or a path.
	maxWord = 69
)

var (
	address = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i:https?|ftp)://[^\s"]*[^\s<>").,;:!?']`)
	})
	// HackerOne writes an attachment as {F123}, and pasted output has colour codes.
	litter = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{F\d+\}|\x1b\[[\d;]*m`) })
)

// FromText tidies plain text: addresses become [LINK], very long words [CODE]
// and runs of space one space, and blank lines and redaction bars go.
func FromText(text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		if strings.Contains(line, "://") {
			line = address().ReplaceAllLiteralString(line, linkMark)
		}
		if strings.ContainsAny(line, "{\x1b") {
			line = litter().ReplaceAllLiteralString(line, "")
		}
		gap := "\n"
		for word := range strings.FieldsFuncSeq(strings.ReplaceAll(line, "█", ""), isGap) {
			// Some scripts put no spaces between words, so only ASCII counts.
			if len(word) > maxWord && utf8.RuneCountInString(word) == len(word) {
				word = codeMark
			}
			if out.Len() > 0 {
				out.WriteString(gap)
			}
			out.WriteString(word)
			gap = " "
		}
	}
	return out.String()
}

func isGap(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }

func inlineCode(code string) string {
	if utf8.RuneCountInString(code) > maxInlineCode {
		return codeMark
	}
	return strings.ReplaceAll(code, "\n", " ")
}
