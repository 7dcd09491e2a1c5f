package web

import (
	"bytes"
	"cmp"
	"embed"
	"fmt"
	"html/template"
	"io"
	"net/url"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"synat/internal/catalog"
	"synat/internal/label"
	"synat/internal/rank"
	"synat/internal/rank/forecast"
	rankreport "synat/internal/rank/report"
	"synat/internal/safe"
	"synat/internal/tree"
	"synat/internal/treeio"
	"synat/internal/triage/report"
	"synat/internal/vuln"
)

//go:embed templates static
var assets embed.FS

const htmlType = "text/html; charset=utf-8"

func parseTemplates() (*template.Template, error) {
	return template.New("").Funcs(template.FuncMap{
		"count":      func(n int) string { return humanize.Comma(int64(n)) },
		"counted":    counted,
		"percent":    percent,
		"chance":     forecast.Percent,
		"float":      func(x float32) float64 { return float64(x) },
		"date":       date,
		"sentence":   sentence,
		"web":        safe.URL,
		"address":    address,
		"quote":      quote,
		"sections":   sections,
		"stage":      func(t *tree.Tree) *stage { return newStage([]tree.Tree{*t}, false) },
		"add":        func(a, b int) int { return a + b },
		"list":       func(items ...any) []any { return items },
		"join":       strings.Join,
		"split":      strings.Split,
		"width":      func(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) },
		"lower":      strings.ToLower,
		"isCVE":      vuln.IsCVE,
		"summary":    report.Summary,
		"kindName":   kindName,
		"clip":       clip,
		"formatName": properName[string],
		"methodName": properName[rank.Method],
		"strides":    func() []label.Stride { return label.Strides },
		"methods":    rank.Methods,
		"formats":    func() []treeio.Format { return treeio.Formats },
		"reports":    report.Formats,
	}).ParseFS(assets, "templates/*.html")
}

// A frame is what every page's template gets.
type frame struct {
	Page any
	URL  *url.URL
	// Section and Title are the page's own to set, by Titled.
	Section, Title string
}

// Titled names the page, and the section of the navigation that it is in.
func (f frame) Titled(section, title string) frame {
	f.Section, f.Title = section, title
	return f
}

// With returns the page's address with some parameters changed. Empty ones go.
func (f frame) With(namesAndValues ...any) string { return f.At(f.URL.Path, namesAndValues...) }

// At is With for another path.
func (f frame) At(path string, namesAndValues ...any) string {
	query := f.URL.Query()
	for i := 0; i < len(namesAndValues); i += 2 {
		query.Set(fmt.Sprint(namesAndValues[i]), fmt.Sprint(namesAndValues[i+1]))
	}
	for name := range query {
		if query.Get(name) == "" {
			query.Del(name)
		}
	}
	return (&url.URL{Path: path, RawQuery: query.Encode()}).String()
}

// render writes a page. Templates escape markup; safe.Text then stops the marks
// that would reorder the text around them.
func (s *Server) render(w io.Writer, name string, at *url.URL, page any) error {
	var text strings.Builder
	if err := s.templates.ExecuteTemplate(&text, name, frame{Page: page, URL: at}); err != nil {
		return err
	}
	_, err := io.WriteString(w, safe.Text(text.String()))
	return err
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(int64(n)) + " " + noun
}

func percent(n, whole int) string {
	return fmt.Sprintf("%.1f%%", 100*float64(n)/float64(max(whole, 1)))
}

func date(t time.Time) string { return t.Format(time.DateOnly) }

// sentence starts a message or a name, such as "denial-of-service", as a page would.
func sentence(value any) string {
	text := fmt.Sprint(value)
	if _, ok := value.(label.Stride); ok {
		text = strings.ReplaceAll(text, "-", " ")
	}
	if first, _, _ := strings.Cut(text, " "); text == "" || strings.ContainsAny(first, "._:/0123456789") || text[0] > 'z' {
		return text // it starts with a name
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

// properName spells a format or a method as its makers do.
func properName[T ~string](name T) string {
	return cmp.Or(map[T]string{
		"text": "Text", "markdown": "Markdown", "mermaid": "Mermaid", "dot": "Graphviz", "adtool": "ADTool", "attack-flow": "Attack Flow",
		"forecast": "Forecast", "textrank": "TextRank", "cluster": "Cluster",
	}[name], strings.ToUpper(string(name)))
}

// clip keeps more of a text than a list has room to show.
func clip(text string) string {
	const most = 400
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "…"
}

// address returns our page for the id of a catalogue's entry, a vulnerability or a tree.
func address(id string) string {
	section := "/vulnerabilities/"
	if prefix, _, _ := strings.Cut(id, "-"); prefix == catalog.CWE || prefix == catalog.CAPEC {
		section = "/catalog/"
	} else if id == strings.ToLower(id) { // an imported tree's id may have dashes too
		section = "/trees/"
	}
	return section + url.PathEscape(id)
}

func quote(e tree.Evidence) []string {
	before, span, after := treeio.SplitQuote(e)
	return []string{before, span, after}
}

func sections(r *rankreport.Report) (template.HTML, error) {
	var text bytes.Buffer
	err := r.WriteFragment(&text)
	return template.HTML(text.String()), err //nolint:gosec // a template wrote it
}
