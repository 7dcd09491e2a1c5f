package report

import (
	"bufio"
	_ "embed" // for the page
	"html/template"
	"net/url"
	"strings"

	"synat/internal/safe"
	"synat/internal/tree"
	"synat/internal/treeio"
	"synat/internal/triage"
	"synat/internal/vuln"
)

//go:embed page.html
var page string

// writeHTML writes one page that loads and runs nothing.
func writeHTML(out *bufio.Writer, v view) error {
	t, err := template.New("").Funcs(template.FuncMap{
		"fields": fields, "aside": aside, "tag": tag, "why": why, "line": safe.Line, "address": address,
		"diagram": func(t *tree.Tree) template.HTML {
			return template.HTML(treeio.Diagram(t)) //nolint:gosec // Diagram escapes its labels
		},
		"several": func(fix *triage.Fix) bool { return len(fix.Findings) > 1 },
	}).Parse(page)
	if err != nil {
		return err
	}
	return t.Execute(out, v)
}

// address returns the page of a public id, or "".
func address(id string) string {
	switch prefix, _, _ := strings.Cut(id, "-"); {
	case vuln.IsCVE(id):
		return "https://www.cve.org/CVERecord?id=" + id
	case prefix == "GHSA", prefix == "GO", prefix == "PYSEC", prefix == "RUSTSEC", prefix == "MAL":
		return "https://osv.dev/vulnerability/" + url.PathEscape(id)
	}
	return ""
}
