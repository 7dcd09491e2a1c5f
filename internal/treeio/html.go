package treeio

import (
	"bufio"
	_ "embed"
	"html/template"
	"strings"
	"sync"

	"synat/internal/safe"
	"synat/internal/tree"
)

//go:embed report.html
var reportSource string

var report = sync.OnceValue(func() *template.Template { return template.Must(template.New("").Parse(reportSource)) })

// An htmlEncoder writes a report that needs no other file and runs no script.
type htmlEncoder struct {
	out *bufio.Writer
	// contents are written last, when they are known, and shown first.
	contents []htmlEntry
}

type (
	htmlEntry struct {
		Number      int
		Goal, Class string
	}
	htmlTree struct {
		htmlEntry
		ID, Title string
		Summary   []htmlLink
		Diagram   template.HTML
		Paths     []htmlPath
		AllPaths  bool
		Uncovered []string
		Nodes     []htmlNode
	}
	htmlLink struct{ Text, URL string }
	htmlPath struct {
		Steps   string
		Covered bool
	}
	htmlNode struct {
		Name, Role, Confidence, Doubts, Note string
		Quotes                               []htmlQuote
	}
	htmlQuote struct {
		Before, Span, After string
		Thread, Author      htmlLink
		Terms               string
	}
)

func newHTML(out *bufio.Writer, _ Options) encoder { return &htmlEncoder{out: out} }

func (e *htmlEncoder) tree(t *tree.Tree) error {
	if len(e.contents) == 0 {
		if err := report().ExecuteTemplate(e.out, "head", nil); err != nil {
			return err
		}
	}
	view := htmlTree{
		htmlEntry: htmlEntry{len(e.contents) + 1, nameOf(t.Goal), list(t.CWE, t.Facts.Novelty)},
		ID:        safe.Line(t.ID), Title: safe.Line(t.Title), Uncovered: namesOf(t.Uncovered()),
		Diagram: template.HTML(Diagram(t)), //nolint:gosec // Diagram escapes all text.
	}
	e.contents = append(e.contents, view.htmlEntry)
	for _, l := range summaryOf(t) {
		view.Summary = append(view.Summary, htmlLink{l.text, l.url})
	}
	var paths []tree.Path
	paths, view.AllPaths = t.Paths(maxPaths)
	for _, path := range paths {
		view.Paths = append(view.Paths, htmlPath{strings.Join(namesOf(path.Steps), " + "), path.Covered})
	}
	for n, at := range t.Walk() {
		row := htmlNode{Name: nameOf(n), Role: string(roleOf(at)), Confidence: percent(n.Belief), Doubts: doubtNote(n), Note: safe.Line(n.Note)}
		for _, evidence := range n.Evidence {
			q := htmlQuote{
				Thread: htmlLink{list(evidence.Source + " " + evidence.Thread), safe.URL(evidence.URL)},
				Author: htmlLink{safe.Line(evidence.Author), safe.URL(evidence.AuthorURL)},
				Terms:  list(evidence.Licence, evidence.Created),
			}
			q.Before, q.Span, q.After = SplitQuote(evidence)
			row.Quotes = append(row.Quotes, q)
		}
		if row.Quotes != nil || row.Note != "" || row.Doubts != "" {
			view.Nodes = append(view.Nodes, row)
		}
	}
	return report().ExecuteTemplate(e.out, "tree", view)
}

func (e *htmlEncoder) end() error {
	if len(e.contents) == 0 {
		if err := report().ExecuteTemplate(e.out, "head", nil); err != nil {
			return err
		}
	}
	return report().ExecuteTemplate(e.out, "foot", e.contents)
}
