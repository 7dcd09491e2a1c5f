package report_test

import (
	"encoding/csv"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"

	"synat/internal/keywords"
	"synat/internal/triage"
	"synat/internal/triage/report"
	"synat/internal/triage/scan"
	"synat/internal/vuln"
)

func TestAReportsTextStaysText(t *testing.T) {
	const hostile = "=1+1 \x1b[2J<script>x</script> | [a](https://a.test) www.a.test *b* @team\n::error::x"
	e := scan.Entry{
		Vulnerability: vuln.Vulnerability{ID: hostile, Description: "An attacker can steal the <script> cookie by injecting " + hostile},
		Title:         hostile, Package: scan.Package{Ecosystem: hostile, Name: hostile, Version: hostile}, Place: hostile, Fixed: []string{hostile},
	}
	aside := e
	aside.SetAside = hostile
	plan, err := triage.Triage(t.Context(), []*scan.Report{{Entries: []scan.Entry{e, aside}}}, triage.Options{Trees: 1, Extractor: keywords.Extractor{}})
	if err != nil || plan.Fixes[0].Tree == nil {
		t.Fatalf("got %+v, %v", plan, err)
	}
	plan.Unread = []string{hostile}
	for _, format := range report.Formats() {
		var out strings.Builder
		if err := format.Write(&out, plan, 0); err != nil {
			t.Fatal(err)
		}
		text, forbidden := out.String(), []string{"\x1b", "\n::"}
		switch format.Name {
		case "markdown":
			out.Reset()
			if err := goldmark.New(goldmark.WithExtensions(extension.GFM)).Convert([]byte(text), &out); err != nil {
				t.Fatal(err)
			}
			if text = out.String(); strings.Count(text, "<td") != 7 || !strings.Contains(text, "attack: ") {
				t.Errorf("the table's cells have moved:\n%s", text)
			}
			forbidden = append(forbidden, "<a ", "<em>", "@team", "<script")
		case "html":
			forbidden = append(forbidden, "<script", "<a ")
		case "csv":
			rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
			if err != nil || len(rows) != 3 {
				t.Fatalf("got %q, %v", rows, err)
			}
			forbidden = append(forbidden, ",=", `,"=`)
		}
		for _, bad := range forbidden {
			if strings.Contains(text, bad) || !strings.Contains(text, "1+1") {
				t.Errorf("%s holds %q, or lacks the text:\n%s", format.Name, bad, text)
			}
		}
	}
}
