package triage

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"synat/internal/pipeline"
	"synat/internal/thread"
	"synat/internal/tree"
	"synat/internal/vuln"
)

// A RelatedTree is a tree of the knowledge base that is linked to the flaw or
// to its weakness.
type RelatedTree struct {
	ID   string `json:"id"`
	Goal string `json:"goal"`
}

// A Mitigation is advice for until the fix is made.
type Mitigation struct {
	Text string `json:"text"`
	// Source is the id of a tree, of a weakness, or of the flaw itself.
	Source string `json:"source"`
}

const (
	maxRelated     = 2
	maxMitigations = 3
	// maxDescription keeps the advisories that quote whole logs from costing time.
	maxDescription = 3000
)

// explain leads each fix to the attack behind its most urgent finding, and to
// mitigations: those that the trees hold first, then the catalogue's.
func explain(ctx context.Context, fixes []*Fix, o Options) error {
	first := func(yield func(*Fix, error) bool) {
		for _, fix := range fixes[:min(len(fixes), max(0, o.Trees))] {
			if !yield(fix, nil) {
				return
			}
		}
	}
	for _, err := range pipeline.Map(ctx, first, func(ctx context.Context, fix *Fix) (*Fix, error) {
		return fix, cmp.Or(fix.extract(ctx, o), fix.relate(ctx, o))
	}) {
		if err != nil {
			return err
		}
	}
	if o.Knowledge == nil {
		return nil
	}
	var cwes []string
	for _, fix := range fixes {
		cwes = append(cwes, fix.Findings[0].CWEs...)
	}
	entries, err := o.Knowledge.CatalogEntries(ctx, sortedSet(cwes)...)
	advice := map[string][]string{}
	for _, entry := range entries {
		for _, text := range entry.Mitigations {
			advice[entry.ID] = append(advice[entry.ID], firstSentence(text))
		}
	}
	for _, fix := range fixes {
		for _, cwe := range fix.Findings[0].CWEs {
			for _, text := range advice[cwe] {
				fix.mitigate(text, cwe)
			}
		}
	}
	return err
}

// extract keeps the largest tree in the flaw's description.
func (fix *Fix) extract(ctx context.Context, o Options) error {
	lead := fix.Findings[0]
	text := lead.description
	if o.Extractor == nil || text == "" {
		return nil
	}
	text = strings.ToValidUTF8(text[:min(len(text), maxDescription)], "")
	record, err := pipeline.Label(ctx, o.Extractor, thread.Thread{ID: lead.ID, Question: text})
	if err != nil {
		return err
	}
	size := func(t tree.Tree) (n int) {
		for range t.Walk() {
			n++
		}
		return n
	}
	if trees := tree.Synthesize(record); len(trees) > 0 {
		fix.Tree = new(slices.MaxFunc(trees, func(a, b tree.Tree) int { return size(a) - size(b) }))
		fix.takeMitigations(fix.Tree, lead.ID)
	}
	return nil
}

func (fix *Fix) relate(ctx context.Context, o Options) error {
	if o.Knowledge == nil {
		return nil
	}
	lead := fix.Findings[0]
	cve, cwe := "", ""
	if vuln.IsCVE(lead.ID) {
		cve = lead.ID
	}
	if len(lead.CWEs) > 0 {
		cwe = lead.CWEs[0]
	}
	trees, err := o.Knowledge.RelatedTrees(ctx, cve, cwe, maxRelated)
	for i, t := range trees {
		fix.Related = append(fix.Related, RelatedTree{t.ID, t.Goal.Label})
		fix.takeMitigations(&trees[i], t.ID)
	}
	return err
}

func (fix *Fix) takeMitigations(t *tree.Tree, source string) {
	for node, at := range t.Walk() {
		if at.Defence && strings.Contains(node.Label, " ") { // a lone "upgrade" tells nobody anything
			fix.mitigate(node.Label, source)
		}
	}
}

func (fix *Fix) mitigate(text, source string) {
	known := slices.ContainsFunc(fix.Mitigations, func(m Mitigation) bool { return strings.EqualFold(m.Text, text) })
	if !known && len(fix.Mitigations) < maxMitigations {
		fix.Mitigations = append(fix.Mitigations, Mitigation{text, source})
	}
}
