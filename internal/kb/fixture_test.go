package kb

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"synat/internal/catalog"
	"synat/internal/label"
	"synat/internal/thread"
	"synat/internal/tree"
	"synat/internal/vuln"
)

// mined returns a thread whose first action is achieved by any of the others.
// Each is a verb and its target.
func mined(id, cwe string, actions ...string) label.Record {
	r := label.Record{CWE: cwe, Stride: "spoofing"}
	r.Thread = thread.Thread{
		ID: id, Source: "forum", URL: "https://forum.example/questions/" + id, Created: "2020-03-01", Title: "Is this safe?",
		Credit: thread.Credit{Author: "author of " + id, Licence: "CC BY-SA 4.0"},
	}
	gate := label.Gate{Event: 1}
	for i, action := range actions {
		start := len(r.Question) + len("They can ")
		r.Question += "They can " + action + ". "
		verb, _, _ := strings.Cut(action, " ")
		target := r.Span(thread.Question, start+len(verb)+1, start+len(action))
		r.Events = append(r.Events, label.Event{ID: i + 1, Trigger: r.Span(thread.Question, start, start+len(verb)), Target: &target})
		if i > 0 {
			gate.Ways = append(gate.Ways, []int{i + 1})
		}
	}
	r.AchievedBy = []label.Gate{gate}
	return r
}

var (
	sniffed  = mined("1", "CWE-319", "steal session cookie", "sniff traffic")
	scripted = mined("2", "CWE-79", "obtain cookies", "inject script", "sniff traffic")
	guessed  = mined("3", "CWE-307", "hijack mailbox", "guess password")
)

func idOf(r label.Record) string { return tree.Synthesize(r)[0].ID }

// A fixture is a base whose methods fail the test.
type fixture struct {
	*Base
	tb testing.TB
}

func newFixture(tb testing.TB, records ...label.Record) fixture {
	f := fixture{newBase(tb), tb}
	f.mine("v1", records...)
	return f
}

func (f fixture) mine(extractor string, records ...label.Record) Tally {
	f.tb.Helper()
	tally, err := f.Store(f.tb.Context(), Batch{Extractor: extractor, Records: records})
	check(f.tb, err)
	return tally
}

func (f fixture) tree(id string) *Entry {
	f.tb.Helper()
	entry, err := f.Tree(f.tb.Context(), id)
	check(f.tb, err)
	return entry
}

func (f fixture) did(r Review, err error) Review {
	f.tb.Helper()
	check(f.tb, err)
	return r
}

func (f fixture) goals(q Query) string {
	f.tb.Helper()
	page, err := f.Search(f.tb.Context(), q)
	check(f.tb, err)
	var goals []string
	for _, s := range page.Trees {
		goals = append(goals, s.Goal)
	}
	return strings.Join(goals, "; ")
}

func (f fixture) all(q Query) (entries []*Entry) {
	f.tb.Helper()
	check(f.tb, f.Each(f.tb.Context(), q, func(e *Entry) error { entries = append(entries, e); return nil }))
	return entries
}

// dump is all that a user can see of the trees.
func (f fixture) dump() string {
	stats, err := f.Stats(f.tb.Context())
	check(f.tb, err)
	return encode([]any{f.all(Query{Status: "all"}), stats, f.goals(Query{Words: "traffic"}), f.goals(Query{Waiting: true})})
}

func (f fixture) node(id, label string) string {
	f.tb.Helper()
	for n := range f.tree(id).Walk() {
		if n.Label == label {
			return n.ID
		}
	}
	f.tb.Fatalf("no node %q in %s", label, sketch(f.tree(id).Goal))
	return ""
}

// sketch writes a tree on one line, with each node's count of evidence.
func sketch(n *tree.Node) string {
	text := fmt.Sprintf("%s×%d", n.Label, len(n.Evidence))
	var below []string
	for _, child := range slices.Concat(n.Children, n.Mitigations) {
		below = append(below, sketch(child))
	}
	if below != nil {
		text += fmt.Sprintf(" %s(%s)", n.Gate, strings.Join(below, ", "))
	}
	return text
}

func want[T comparable](tb testing.TB, got, wanted T) {
	tb.Helper()
	if got != wanted {
		tb.Errorf("\n got %v\nwant %v", got, wanted)
	}
}

func (f fixture) importPatterns() {
	f.tb.Helper()
	_, err := f.ImportCatalog(f.tb.Context(), &catalog.Catalog{Name: catalog.CAPEC, Version: "1", Entries: []catalog.Entry{
		{ID: "CAPEC-157", Name: "Sniffing Attacks", Description: "Someone reads traffic in transit.", Submitted: "2014-06-23", Related: []string{"CWE-319"}},
		{ID: "CAPEC-63", Name: "Cross-Site Scripting", Description: "A script is put in a page.", Submitted: "2014-06-23", Related: []string{"CWE-79"}},
		{ID: "CAPEC-900", Name: "Poison Build Cache", Description: "A build cache is poisoned.", Submitted: "2020-03-31"},
	}})
	check(f.tb, err)
	check(f.tb, f.Relink(f.tb.Context()))
}

func (f fixture) importCVE(id, published, description, reference string) {
	f.tb.Helper()
	day, err := time.Parse(time.DateOnly, published)
	check(f.tb, err)
	check(f.tb, f.update(f.tb.Context(), func(t *txn) error {
		row := newVulnerabilityRow(&vuln.Vulnerability{ID: id, Published: day, Description: description, CWEs: []string{"CWE-79"}})
		values := row.values()
		_, err1 := t.exec("INSERT INTO vulnerabilities ("+vulnerabilityColumns+") VALUES (?"+strings.Repeat(", ?", len(values)-1)+")", values...)
		_, err2 := t.exec("INSERT INTO vulnerability_references VALUES (last_insert_rowid(), ?)", reference)
		_, err3 := t.exec("UPDATE stale SET vulnerabilities = 1")
		return cmp.Or(err1, err2, err3)
	}))
}
