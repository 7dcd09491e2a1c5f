package report

import (
	"bufio"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"synat/internal/safe"
)

const width = 100

func writeText(out *bufio.Writer, v view) error {
	wrap(out, "", v.Summary())
	for _, note := range v.Notes {
		wrap(out, "note: ", note)
	}
	for _, fix := range v.Shown {
		out.WriteString("\n")
		wrap(out, fmt.Sprintf("%d. ", fix.Rank), fix.Action+"  ["+tag(fix)+"]")
		for _, f := range fields(fix) {
			wrap(out, fmt.Sprintf("   %-9s ", f.Name), f.Text)
		}
		if fix.Tree != nil {
			wrap(out, "   attack    ", outline(fix.Tree.Goal))
		}
	}
	if len(v.SetAside) > 0 {
		out.WriteString("\nSet aside\n")
	}
	for _, fix := range v.SetAside {
		wrap(out, " - ", aside(fix))
	}
	return nil
}

// wrap writes a label and a text, whose later lines line up with its first.
func wrap(out *bufio.Writer, label, text string) {
	out.WriteString(label)
	column := len(label)
	for word := range strings.FieldsSeq(safe.Line(text)) {
		size := utf8.RuneCountInString(word)
		switch {
		case column == len(label):
		case column+1+size > width && !strings.HasPrefix(word, "::") && !strings.HasPrefix(word, "##"): // CI runs such lines
			out.WriteString("\n" + strings.Repeat(" ", len(label)))
			column = len(label)
		default:
			out.WriteByte(' ')
			column++
		}
		out.WriteString(word)
		column += size
	}
	out.WriteByte('\n')
}

func writeMarkdown(out *bufio.Writer, v view) error {
	fmt.Fprintf(out, "# Triage\n\n%s\n", v.Summary())
	for _, note := range slices.Concat(v.Unread, v.Notes) {
		fmt.Fprintf(out, "\n> %s\n", markdown(note))
	}
	if len(v.Shown) > 0 {
		out.WriteString("\n| # | Fix | Risk | Closes | Why | Deadline (BOD 26-04) | Attack and mitigations |\n|--:|---|---|---|---|---|---|\n")
	}
	for _, fix := range v.Shown {
		action, deadline := markdown(fix.Action), ""
		if fix.Deadline != nil {
			deadline = fix.Deadline.String()
		}
		var more []string
		if fix.Tree != nil {
			more = append(more, "attack: "+markdown(outline(fix.Tree.Goal)))
		}
		for _, f := range fields(fix) {
			switch f.Name {
			case "where":
				action += "<br>in " + markdown(f.Text)
			case "see", "mitigate":
				more = append(more, f.Name+": "+markdown(f.Text))
			}
		}
		fmt.Fprintf(out, "| %d | %s | %s | %s | %s | %s | %s |\n",
			fix.Rank, action, tag(fix), markdown(closes(fix)), markdown(why(fix.Why)), deadline, strings.Join(more, "<br>"))
	}
	if len(v.SetAside) > 0 {
		out.WriteString("\n## Set aside\n\n")
	}
	for _, fix := range v.SetAside {
		fmt.Fprintf(out, "- %s\n", markdown(aside(fix)))
	}
	return nil
}

// markdown escapes markup, and keeps a pull request from making links and
// mentions of the text: U+2060 joins words and has no width.
func markdown(text string) string { return markdownEscapes().Replace(safe.Line(text)) }

var markdownEscapes = sync.OnceValue(func() *strings.Replacer {
	pairs := []string{"<", "&lt;", ">", "&gt;", "&", "&amp;", "@", "@\u2060", "://", ":\u2060//", "www.", "www\u2060."}
	for _, c := range "\\`*_[]|~#$" {
		pairs = append(pairs, string(c), `\`+string(c))
	}
	return strings.NewReplacer(pairs...)
})
