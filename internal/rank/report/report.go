// Package report lays out cluster studies and back-tests, as text and as HTML.
package report

import (
	"bufio"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"synat/internal/safe"
)

// A Report is a titled run of sections.
type Report struct {
	Title    string
	Sections []Section
}

// A Section is some paragraphs, a table and plots, each optional.
type Section struct {
	Heading string
	Text    []string
	// Table starts with its header. Its first column is text and the rest are figures.
	Table [][]string
	Plots []Plot
}

// A Plot draws itself, with all its text escaped.
type Plot interface{ SVG() string }

func (s *Section) say(format string, args ...any) {
	s.Text = append(s.Text, fmt.Sprintf(format, args...))
}
func (s *Section) row(cells ...string) { s.Table = append(s.Table, cells) }

func count(n int) string           { return humanize.Comma(int64(n)) }
func percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }
func decimal(x float64) string     { return fmt.Sprintf("%.3f", x) }

// WriteText writes the report without its plots.
func (r *Report) WriteText(w io.Writer) error {
	out := bufio.NewWriter(w)
	fmt.Fprintln(out, r.Title)
	for _, s := range r.Sections {
		if len(s.Text) == 0 && len(s.Table) == 0 {
			continue
		}
		fmt.Fprintf(out, "\n%s\n%s\n", s.Heading, strings.Repeat("-", len(s.Heading)))
		for _, paragraph := range s.Text {
			fmt.Fprintln(out, wrap(paragraph))
		}
		if len(s.Text) > 0 && len(s.Table) > 0 {
			fmt.Fprintln(out)
		}
		writeTable(out, s.Table)
	}
	return out.Flush()
}

func wrap(paragraph string) string {
	const columns = 100
	var lines []string
	for word := range strings.FieldsSeq(safe.Line(paragraph)) {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+len(word) < columns {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return strings.Join(lines, "\n")
}

func writeTable(w io.Writer, table [][]string) {
	widths := map[int]int{}
	for _, row := range table {
		for c, cell := range row {
			widths[c] = max(widths[c], utf8.RuneCountInString(cell))
		}
	}
	for _, row := range table {
		fmt.Fprintf(w, "%-*s", widths[0], safe.Line(row[0]))
		for c, cell := range row[1:] {
			fmt.Fprintf(w, "  %*s", widths[c+1], safe.Line(cell))
		}
		fmt.Fprintln(w)
	}
}

//go:embed report.html
var layout string

// WriteHTML writes the report as a page that needs no other file.
func (r *Report) WriteHTML(w io.Writer) error { return r.execute(w, "page") }

// WriteFragment writes the sections, with no styles, for another page to hold.
// They use the classes report-section, report-table, report-plots and plot.
func (r *Report) WriteFragment(w io.Writer) error { return r.execute(w, "sections") }

func (r *Report) execute(w io.Writer, name string) error {
	draw := func(p Plot) template.HTML { return template.HTML(p.SVG()) } //nolint:gosec // a Plot escapes its text
	t, err := template.New("").Funcs(template.FuncMap{"draw": draw}).Parse(layout)
	if err != nil {
		return err
	}
	return t.ExecuteTemplate(w, name, r)
}
