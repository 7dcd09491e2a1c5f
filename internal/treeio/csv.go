package treeio

import (
	"bufio"
	"encoding/csv"
	"slices"
	"strconv"
	"strings"

	"synat/internal/safe"
	"synat/internal/tree"
)

const csvHeader = "tree,node,parent,role,label,gate,confidence,link_confidence,gate_confidence,doubtful,note," +
	"title,cwe,stride,links,status,novelty,days_early,readability," +
	"thread,source,url,created,author,author_url,licence,part,start,end,sentence\n"

// A csvEncoder writes a row for each piece of evidence, and one for a node that has none.
type csvEncoder struct{ rows *csv.Writer }

func newCSV(out *bufio.Writer, _ Options) encoder {
	out.WriteString(csvHeader)
	return csvEncoder{csv.NewWriter(out)}
}

func (e csvEncoder) tree(t *tree.Tree) error {
	var links []string
	for _, link := range t.Links {
		links = append(links, link.ID)
	}
	ofTree := []string{
		t.Title, t.CWE, string(t.Stride), strings.Join(links, " "),
		t.Facts.Status, t.Facts.Novelty, figureCell(float64(t.Facts.DaysEarly)), figureCell(t.Facts.Readability),
	}
	for n, at := range t.Walk() {
		parent, doubts := "", doubtsOf(n)
		if at.Parent != nil {
			parent = at.Parent.ID
		}
		if t.CWEBelief.Doubtful {
			doubts = append(doubts, "cwe")
		}
		if t.StrideBelief.Doubtful {
			doubts = append(doubts, "stride")
		}
		ofNode := []string{
			t.ID, n.ID, parent, string(roleOf(at)), nameOf(n), strings.ToLower(gateOf(n)),
			figureCell(n.Confidence), figureCell(n.Link.Confidence), figureCell(n.GateBelief.Confidence), strings.Join(doubts, " "), n.Note,
		}
		for i := range max(len(n.Evidence), 1) {
			row := slices.Concat(ofNode, ofTree, evidenceCells(n.Evidence[i:]))
			for i, cell := range row {
				row[i] = safe.Cell(cell)
			}
			if err := e.rows.Write(row); err != nil {
				return err
			}
		}
	}
	e.rows.Flush()
	return e.rows.Error()
}

// evidenceCells returns the cells of the first piece of evidence, or empty ones.
func evidenceCells(evidence []tree.Evidence) []string {
	if len(evidence) == 0 {
		return make([]string, 11)
	}
	e := evidence[0]
	return []string{
		e.Thread, e.Source, safe.URL(e.URL), e.Created, e.Author, safe.URL(e.AuthorURL), e.Licence,
		string(e.Span.Part), strconv.Itoa(e.Span.Start), strconv.Itoa(e.Span.End), e.Sentence.Text,
	}
}

func figureCell(x float64) string {
	if x == 0 {
		return ""
	}
	return strconv.FormatFloat(x, 'g', 6, 64)
}

func (csvEncoder) end() error { return nil }
