package cli

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"synat/internal/advise"
	"synat/internal/patch"
	"synat/internal/safe"
	"synat/internal/tree"
	"synat/internal/treeio"
)

// An adviceReport is all that advise says of one report.
type adviceReport struct {
	advise.Advice
	Patches []patchReport `json:"patches,omitempty"`
	// FixAt holds, by K, 1 if any of the first K patches passed the check, else 0.
	FixAt map[int]int `json:"fix_at,omitempty"`
}

type patchReport struct {
	patch.Candidate
	File string `json:"file,omitempty"`
}

func (a *advising) write(r adviceReport, follows bool) error {
	if a.format == "json" {
		return writeJSONLines(a.cmd.OutOrStdout(), []adviceReport{r})
	}
	out := bufio.NewWriter(a.cmd.OutOrStdout())
	if follows {
		out.WriteString("\n" + strings.Repeat("═", 72) + "\n")
	}
	options := treeio.OptionsFor(a.cmd.OutOrStdout())
	// Failed writes show when out is flushed.
	draw := func(trees ...tree.Tree) { _ = treeio.Formats[0].Write(out, options, trees...) }
	if draw(r.Trees...); len(r.Trees) == 0 {
		fmt.Fprintf(out, "%s: no attack found\n", safe.Line(cmp.Or(r.Title, r.ID)))
	}
	if len(r.Weaknesses) > 0 {
		out.WriteString("\nLikely weaknesses\n")
	}
	for _, w := range r.Weaknesses {
		fmt.Fprintf(out, "%5.2f  %s\n", w.Support, safe.Line(w.ID+" "+w.Name))
	}
	for i, m := range r.Similar {
		fmt.Fprintf(out, "\nSimilar tree %d of %d, similarity %.2f\n", i+1, len(r.Similar), m.Similarity)
		m.Links = nil // 'synat show' has them, and here they would bury the tree
		draw(m.Tree)
	}
	if len(r.Similar) == 0 && len(r.Trees) > 0 {
		out.WriteString("\nThe knowledge base has no similar tree.\n")
	}
	writeMitigations(out, r.Mitigations)
	if len(r.Weaknesses) > 0 && r.Weaknesses[0].Name == "" && a.base != nil {
		fmt.Fprintf(out, "\nThe knowledge base lacks %s: add MITRE's catalogues with 'synat sync' or 'synat import'.\n", r.Weaknesses[0].ID)
	}
	r.writePatches(out)
	return out.Flush()
}

func writeMitigations(out io.Writer, mitigations []advise.Mitigation) {
	const shownText, shownSources = 240, 2
	if len(mitigations) > 0 {
		fmt.Fprintln(out, "\nMitigations")
	}
	for i, m := range mitigations {
		fmt.Fprintf(out, "%3d. %s\n", i+1, safe.Clip(m.Text, shownText))
		for _, s := range m.Sources[:min(len(m.Sources), shownSources)] {
			name := cmp.Or(map[string]string{"report": "this report", "tree": "tree " + s.ID}[s.Kind], s.ID)
			fmt.Fprintf(out, "       %s\n", joinNotes(name, cmp.Or(safe.URL(s.URL), safe.Clip(s.Title, 60)), s.Author, s.Licence))
		}
		if more := len(m.Sources) - shownSources; more > 0 {
			fmt.Fprintf(out, "       and %d more\n", more)
		}
	}
}

func (r *adviceReport) writePatches(out io.Writer) {
	for _, p := range r.Patches {
		verdict := "applies"
		switch {
		case p.Diff == "":
			verdict = "dropped: " + p.Fault
		case p.Check == nil:
		case p.Check.Passed:
			verdict = "passes the check"
		case p.Check.TimedOut:
			verdict = "ran out of time in the check"
		default:
			verdict = "fails the check"
		}
		fmt.Fprintf(out, "\nPatch %d %s\n%s", p.Number, joinNotes(verdict, p.File), safe.Text(p.Diff))
	}
	var rates []string
	for _, k := range slices.Sorted(maps.Keys(r.FixAt)) {
		rates = append(rates, fmt.Sprintf("Fix@%d = %d", k, r.FixAt[k]))
	}
	if rates != nil {
		fmt.Fprintf(out, "\n%s\n", strings.Join(rates, ", "))
	}
}
