package source

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"synat/internal/input"
	"synat/internal/thread"
)

// maxTitle is the longest first line, in bytes, that is taken for a title.
const maxTitle = 200

var (
	markdownSign = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("(?m)^#{1,6} |^ *(?:```|~~~)|`[^`\n]+`|\\*\\*\\w[^*\n]*\\*\\*|\\]\\((?:http|[/#.])")
	})
	frontMatter = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\A---\n(?:(?:title: *["']?(.*?)["']?|[\w-]+:.*|[ -] .*)\n)+---\n`)
	})
	// A line that names a part, alone or before a colon. "Response" is not among
	// them, since reports head an HTTP response with it.
	partHeading = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:(?i:(title|subject)|(question)|(?:(?:accepted|best|top|\d+) )?(?:answers?|reply|replies|comments)(?: #?\d+)?(?: \([^)]{1,40}\))?)(?: ?: ?|$)|(?:(Q)|A): )`)
	})
	// A list item, a quotation, a heading, a table's row, a rule, a fence or a comment.
	blockStart = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("^(?:(?:[-*+•>]|#+|\\d\\d?[.)]|[a-z][.)])(?:\\s|$)|\\||[-=*_]{3,}$|```|~~~|<!--|\\[[^]]+\\]: )")
	})
	// Plain text draws its lists and underlines its headings with these.
	ornament = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)^[ \t]*(?:[-*•>] |\d\d?[.)] |[-=*_~]{3,}[ \t]*$)`)
	})
)

// document makes a reader of files that hold one thread.
func document(limit int, parse func(f *input.File, text string) thread.Thread) func(*input.File) iter.Seq2[thread.Thread, error] {
	return func(f *input.File) iter.Seq2[thread.Thread, error] {
		return func(yield func(thread.Thread, error) bool) {
			text, err := readText(f, limit)
			if err != nil {
				yield(thread.Thread{}, err)
				return
			}
			t := parse(f, text)
			t.ID, t.Source = cmp.Or(t.ID, madeUpID(f, &t)), cmp.Or(t.Source, "file")
			yield(t, checkDocument(f, &t))
		}
	}
}

func readText(f *input.File, limit int) (string, error) {
	data, err := f.Bytes(limit)
	if err != nil {
		return "", fmt.Errorf("%s: %w for one thread", f.Name, err)
	}
	text, number := strings.ReplaceAll(string(data), "\u00a0", " "), 0
	for line := range strings.Lines(text) {
		if number++; !utf8.ValidString(line) {
			return "", f.At(number, fmt.Errorf("binary data, or %w", errNotUTF8))
		}
	}
	return text, nil
}

func checkDocument(f *input.File, t *thread.Thread) error {
	if err := checkSize(t); err != nil {
		return fmt.Errorf("%s: %w", f.Name, err)
	}
	switch {
	case t.Title+t.Question+t.Answer == "":
		return refuse(f, errors.New("the file has no text"))
	case t.Foreign():
		return refuse(f, errors.New("the text is not in English, the only language that synat reads"))
	}
	return nil
}

// isProse takes any text that the user names. In a folder, which may be full
// of scripts and style sheets, the name has to agree.
func isProse(f *input.File) bool {
	return !f.Found || isMarkdownName(f) || slices.Contains([]string{"", ".txt", ".text"}, f.Ext())
}

func isMarkdownName(f *input.File) bool { return f.Ext() == ".md" || f.Ext() == ".markdown" }

func fromProse(f *input.File, text string) thread.Thread {
	var title string
	if match := frontMatter().FindStringSubmatch(text); match != nil {
		title, text = match[1], text[len(match[0]):]
	}
	if !isMarkdownName(f) && !markdownSign().MatchString(text) {
		return split(title, thread.FromText(ornament().ReplaceAllLiteralString(unwrap(text), "")))
	}
	if first, rest, _ := strings.Cut(strings.TrimLeft(text, "\n"), "\n"); title == "" && strings.HasPrefix(first, "# ") {
		if heading := thread.FromMarkdown(first); !partHeading().MatchString(heading) {
			title, text = heading, rest
		}
	}
	return split(title, thread.FromMarkdown(unwrap(text)))
}

// split sorts the lines of plain text into parts. The answer starts at a line
// such as "Answer:". The title, if not yet known, is a first line that reads
// like one.
func split(title, text string) thread.Thread {
	var question, answer []string
	answering := false
	for line := range strings.SplitSeq(text, "\n") {
		opening := !answering && question == nil
		match := partHeading().FindStringSubmatch(line)
		switch {
		case match == nil:
			if opening && title == "" && strings.HasPrefix(text, line+"\n") && readsAsTitle(line) {
				title = line
			}
		case match[1] != "":
			if opening && title == "" {
				line = line[len(match[0]):]
				title = line
			}
		default:
			line = line[len(match[0]):]
			answering = answering || match[2]+match[3] == ""
		}
		switch {
		case line == "" || opening && line == title:
		case answering:
			answer = append(answer, line)
		default:
			question = append(question, line)
		}
	}
	return thread.Thread{Title: title, Question: strings.Join(question, "\n"), Answer: strings.Join(answer, "\n")}
}

func readsAsTitle(line string) bool {
	return len(line) <= maxTitle && strings.Contains(line, " ") && !strings.ContainsAny(line[len(line)-1:], ".,:;")
}

// The margins, in characters, that people wrap text at.
const (
	minMargin = 38
	maxMargin = 132
)

// unwrap rejoins text that was broken to fit a margin. A line is joined to the
// next if that one's first word would not have fitted on it.
func unwrap(text string) string {
	lines := strings.Split(text, "\n")
	var widths []int
	for i, line := range lines[:len(lines)-1] {
		if strings.Contains(strings.TrimSpace(line), " ") && continues(lines[i+1]) {
			widths = append(widths, width(line))
		}
	}
	if len(widths) == 0 {
		return text
	}
	// The widest few lines may be addresses or pasted output.
	slices.Sort(widths)
	margin := widths[len(widths)*8/10]
	if margin < minMargin || margin > maxMargin {
		return text
	}
	var out strings.Builder
	out.WriteString(lines[0])
	for i, next := range lines[1:] {
		line, words := lines[i], strings.TrimSpace(next)
		word, _, _ := strings.Cut(words, " ")
		// People who wrap by hand stop a little short of the margin.
		full := width(line)+1+width(word) > margin*9/10 && width(line) > 0
		endsCode := strings.Contains(line, "```") || isIndented(line) && !isIndented(next)
		if full && continues(next) && !endsCode && !strings.HasPrefix(line, "#") {
			out.WriteString(" " + words)
		} else {
			out.WriteString("\n" + next)
		}
	}
	return out.String()
}

func isIndented(line string) bool {
	return strings.HasPrefix(line, "    ") || strings.HasPrefix(line, "\t")
}

func width(line string) int { return utf8.RuneCountInString(strings.TrimRight(line, " \t")) }

// continues reports whether a line could be the middle of a paragraph.
func continues(line string) bool {
	line = strings.TrimSpace(line)
	return line != "" && !blockStart().MatchString(line) && !partHeading().MatchString(line)
}
