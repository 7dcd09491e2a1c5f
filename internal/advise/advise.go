// Package advise answers a report of a flaw with its attack tree, the most
// similar trees in a knowledge base, and ranked mitigations. It needs no LLM.
package advise

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"synat/internal/catalog"
	"synat/internal/label"
	"synat/internal/pipeline"
	"synat/internal/thread"
	"synat/internal/tree"
	"synat/internal/vuln"
)

// Knowledge is what advice is drawn from. A *kb.Base has these methods.
type Knowledge interface {
	TermCounts(ctx context.Context, terms []string) (counts []int, trees int, err error)
	TreesLike(ctx context.Context, terms, cwes []string, cve string, limit int) ([][]tree.Tree, error)
	CatalogEntries(ctx context.Context, ids ...string) ([]catalog.Entry, error)
}

// The defaults of an [Adviser].
const (
	DefaultTrees       = 3
	DefaultMitigations = 10
)

// An Adviser is safe for concurrent use.
type Adviser struct {
	Extractor label.Extractor
	// Knowledge may be nil. Advice then holds only what the report itself says.
	Knowledge Knowledge
	// Trees and Mitigations are the most to list, or 0 for the defaults.
	Trees, Mitigations int
}

// A Report is a flaw to advise on.
type Report struct {
	thread.Thread
	// CWEs are the weaknesses that the flaw is known to have, if any.
	CWEs []string
}

// ReportOf returns the report that a vulnerability's record amounts to.
func ReportOf(v *vuln.Vulnerability) (Report, error) {
	switch {
	case v.Rejected:
		return Report{}, fmt.Errorf("%s was rejected or withdrawn by its publisher", v.ID)
	case v.Description == "":
		return Report{}, fmt.Errorf("the record of %s has no description: give one in its place", v.ID)
	}
	r := Report{Thread: thread.Thread{ID: v.ID, Title: v.ID, Question: v.Description}, CWEs: v.CWEs}
	if vuln.IsCVE(v.ID) {
		r.URL = "https://www.cve.org/CVERecord?id=" + v.ID
	}
	return r, nil
}

// Advice is the answer to one report. Its lists have the best first.
type Advice struct {
	ID    string `json:"id"`
	Title string `json:"title,omitempty"`
	// Trees are the report's own. If it has no tree, they are its lone events.
	Trees       []tree.Tree  `json:"trees"`
	Weaknesses  []Weakness   `json:"weaknesses"`
	Similar     []Match      `json:"similar"`
	Mitigations []Mitigation `json:"mitigations"`
}

// A Match is a tree of the knowledge base.
type Match struct {
	tree.Tree
	// Similarity runs from 0 to 1.
	Similarity float64 `json:"similarity"`
	// SameFlaw is set if the tree is linked to the very CVE that was asked about.
	SameFlaw bool `json:"same_flaw,omitempty"`
	// group tells apart the merged trees of the base.
	group int
}

// Advise answers a report.
func (a Adviser) Advise(ctx context.Context, r Report) (Advice, error) {
	if r.Foreign() {
		return Advice{}, fmt.Errorf("report %s is not in English", r.ID)
	}
	record, err := pipeline.Label(ctx, a.Extractor, r.Thread)
	if err != nil {
		return Advice{}, err
	}
	own := append([]tree.Tree{}, tree.Synthesize(record)...)
	guesses := a.guessWeaknesses(r, &record)
	var matches []Match
	// Any text shares words with some tree, so one with no sign of an attack gets none.
	if a.Knowledge != nil && (len(own) > 0 || len(guesses) > 0 || vuln.IsCVE(r.ID)) {
		if matches, err = a.match(ctx, r, own, guesses); err != nil {
			return Advice{}, err
		}
	}
	if slices.ContainsFunc(own, func(t tree.Tree) bool { return !t.Lone() }) {
		own = slices.DeleteFunc(own, func(t tree.Tree) bool { return t.Lone() && len(t.Goal.Mitigations) == 0 })
	}
	advice := Advice{ID: r.ID, Title: r.Title, Trees: own, Weaknesses: guesses.likely()}
	advice.Similar = pick(matches, guesses, cmp.Or(a.Trees, DefaultTrees))
	entries, err := a.catalogue(ctx, r, advice.Weaknesses, matches)
	if err != nil {
		return Advice{}, err
	}
	advice.Mitigations = rank(fromTrees(own, matches), entries, cmp.Or(a.Mitigations, DefaultMitigations))
	// A known weakness outranks the extractor's guess.
	if known := statedCWEs(r); len(known) > 0 {
		for i := range own {
			own[i].CWE, own[i].CWEBelief = known[0], label.Belief{}
		}
	}
	return advice, nil
}
