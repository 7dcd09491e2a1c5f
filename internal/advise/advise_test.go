package advise_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"synat/internal/advise"
	"synat/internal/catalog"
	"synat/internal/kb"
	"synat/internal/keywords"
	"synat/internal/label"
	"synat/internal/thread"
	"synat/internal/vuln"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// mined labels the thread "They VERB OBJECT by MEANS.", whose answer is a mitigation.
func mined(id, cwe, verb, object, means, mitigation string) label.Record {
	t := thread.Thread{ID: id, Source: "forum", URL: "https://forum.example/" + id, Question: "They " + verb + " " + object + " by " + means + ".", Answer: mitigation}
	span := func(text string) thread.Span {
		at := strings.Index(t.Question, text)
		return t.Span(thread.Question, at, at+len(text))
	}
	return label.Record{
		Thread: t, CWE: cwe, Events: []label.Event{{ID: 1, Trigger: span(verb), Target: new(span(object))}, {ID: 2, Trigger: span(means)}},
		AchievedBy:  []label.Gate{{Event: 1, Ways: [][]int{{2}}}},
		Mitigations: []label.Mitigation{{Span: t.Span(thread.Answer, 0, len(mitigation)), Counters: 2}},
	}
}

func newAdviser(t *testing.T) (advise.Adviser, *kb.Base) {
	base, err := kb.Open(t.Context(), filepath.Join(t.TempDir(), "synat.db"))
	must(t, err)
	t.Cleanup(func() { base.Close() })
	_, err = base.Store(t.Context(), kb.Batch{Records: []label.Record{
		mined("orders", "CWE-89", "dump", "order table", "SQL injection", "Use prepared statements"),
		mined("login", "CWE-89", "bypass", "login", "SQLi", "Always use a prepared statement"),
		mined("wrong", "CWE-89", "delete", "rows", "SQL injection", "Never use prepared statements"),
		mined("cookie", "CWE-79", "steal", "cookies", "XSS", "Set the HttpOnly flag"),
		mined("files", "CWE-22", "read", "files", "path traversal", "Resolve the path"),
	}})
	must(t, err)
	for name, entry := range map[string]catalog.Entry{
		catalog.CWE:   {ID: "CWE-89", Name: "SQL Injection", Related: []string{"CAPEC-66"}, Mitigations: []string{"Run with few rights.", "Build queries as prepared statements."}},
		catalog.CAPEC: {ID: "CAPEC-66", Name: "SQL Injection", Mitigations: []string{"Show plain error pages."}},
	} {
		_, err = base.ImportCatalog(t.Context(), &catalog.Catalog{Name: name, Entries: []catalog.Entry{entry}})
		must(t, err)
	}
	return advise.Adviser{Extractor: keywords.Extractor{}, Knowledge: base}, base
}

func adviseOn(t *testing.T, adviser advise.Adviser, r advise.Report) (advice advise.Advice, threads, mitigations []string) {
	t.Helper()
	advice, err := adviser.Advise(t.Context(), r)
	must(t, err)
	for _, m := range advice.Similar {
		threads = append(threads, m.Goal.Evidence[0].Thread)
	}
	for _, m := range advice.Mitigations {
		mitigations = append(mitigations, m.Text)
	}
	return advice, threads, mitigations
}

var report = advise.Report{Thread: thread.Thread{ID: "new", Question: "An attacker can dump the order table by SQL injection."}}

func TestAdvice(t *testing.T) {
	adviser, _ := newAdviser(t)
	advice, threads, mitigations := adviseOn(t, adviser, report)
	if len(advice.Trees) == 0 || advice.Weaknesses[0] != (advise.Weakness{ID: "CWE-89", Name: "SQL Injection", Support: 1}) {
		t.Errorf("got %+v", advice)
	}
	if len(threads) != 3 || threads[0] != "orders" || !slices.Contains(threads, "login") || !slices.Contains(threads, "wrong") {
		t.Errorf("got the trees of %v", threads)
	}
	// Two threads give the first, and the third's denial stands apart.
	if first := advice.Mitigations[0]; first.Text != "Use prepared statements" || len(first.Sources) != 2 || first.Sources[0].URL != "https://forum.example/orders" {
		t.Errorf("the first mitigation is %+v", first)
	}
	backed, unbacked := slices.Index(mitigations, "Build queries as prepared statements."), slices.Index(mitigations, "Run with few rights.")
	if len(mitigations) != 5 || backed < 0 || backed > unbacked || !slices.Contains(mitigations, "Show plain error pages.") {
		t.Errorf("got %q", mitigations)
	}
}

func TestRejectedTreesAndTheReportItselfAreLeftOut(t *testing.T) {
	adviser, base := newAdviser(t)
	advice, _, _ := adviseOn(t, adviser, report)
	_, err := base.Reject(t.Context(), kb.Request{Tree: advice.Similar[0].ID, Reviewer: "test"})
	must(t, err)
	again := report
	again.Source, again.ID = "forum", "login"
	if _, threads, _ := adviseOn(t, adviser, again); !slices.Equal(threads, []string{"wrong"}) {
		t.Errorf("got the trees of %v", threads)
	}
}

func TestAStatedWeaknessLeads(t *testing.T) {
	adviser, _ := newAdviser(t)
	text := "Attackers can read files and steal cookies."
	fromRecord, err := advise.ReportOf(&vuln.Vulnerability{ID: "CVE-2020-0001", Description: text, CWEs: []string{"NVD-CWE-Other", "CWE-22"}})
	must(t, err)
	for want, r := range map[string]advise.Report{"files": fromRecord, "cookie": {Thread: thread.Thread{Question: text + " See cwe 79."}}} {
		if _, threads, _ := adviseOn(t, adviser, r); len(threads) != 2 || threads[0] != want {
			t.Errorf("got the trees of %v, want that of %s first", threads, want)
		}
	}
}

func TestAFewFarTreesDoNotOutvoteTheReport(t *testing.T) {
	adviser, _ := newAdviser(t)
	advice, _, _ := adviseOn(t, adviser, advise.Report{Thread: thread.Thread{Question: "With CSRF, an attacker can change the order table."}})
	if len(advice.Similar) == 0 || len(advice.Weaknesses) != 1 || advice.Weaknesses[0].ID != "CWE-352" {
		t.Errorf("got %+v", advice.Weaknesses)
	}
}

func TestNoAttackGetsNoAdvice(t *testing.T) {
	adviser, _ := newAdviser(t)
	advice, threads, mitigations := adviseOn(t, adviser, advise.Report{Thread: thread.Thread{Question: "How do I order cookies for the table?"}})
	if len(advice.Trees)+len(advice.Weaknesses)+len(threads)+len(mitigations) > 0 {
		t.Errorf("got %+v", advice)
	}
}
