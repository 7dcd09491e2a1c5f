package web

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"synat/internal/thread"
	"synat/internal/tree"
	"synat/internal/treeio"
)

// A stage is some trees beside the text that they came from. Trees are nested
// lists, which the style sheet lays out: so they fold and wrap with no layout
// code, and a screen reader reads them as they are.
type stage struct {
	Roots []*branch
	Text  *reading
}

// A tree opens with about openNodes in view, and shows no more than fewWays of
// a merged node until asked: the best attested come first.
const (
	openNodes = 24
	fewWays   = 12
)

// A branch is a node as it is drawn.
type branch struct {
	treeio.Description
	Node *tree.Node
	// Key ties the node to its words in the text.
	Key            string
	Ways, Counters []*branch
	// Below counts the nodes under it, and Cut the ways left out.
	Below, Cut int
	Folded     bool
}

func keyOf(t *tree.Tree, n *tree.Node) string { return url.QueryEscape(t.ID + "." + n.ID) }

// newStage draws trees. With few set, wide OR nodes are cut short.
func newStage(trees []tree.Tree, few bool) *stage {
	s := &stage{}
	for i := range trees {
		t := &trees[i]
		root := grow(t, t.Goal, tree.Place{Defence: t.Defence}, few)
		root.fold()
		s.Roots = append(s.Roots, root)
	}
	return s
}

func grow(t *tree.Tree, n *tree.Node, at tree.Place, few bool) *branch {
	b := &branch{Description: treeio.Describe(n, at), Node: n, Key: keyOf(t, n)}
	ways := n.Children
	if few && n.Gate == tree.Or && len(ways) > fewWays+1 {
		ways, b.Cut = ways[:fewWays], len(ways)-fewWays
	}
	for _, child := range ways {
		b.Ways = append(b.Ways, grow(t, child, tree.Place{Parent: n, Defence: at.Defence}, few))
	}
	for _, counter := range n.Mitigations {
		b.Counters = append(b.Counters, grow(t, counter, tree.Place{Parent: n, Counters: true, Defence: !at.Defence}, few))
	}
	for range n.Walk() {
		b.Below++
	}
	b.Below--
	return b
}

// fold opens the tree level by level while there is room.
func (b *branch) fold() {
	shown := 1
	for queue := []*branch{b}; len(queue) > 0; queue = queue[1:] {
		next := queue[0]
		below := slices.Concat(next.Ways, next.Counters)
		if next.Folded = next != b && len(below) > 0 && shown+len(below) > openNodes; !next.Folded {
			shown += len(below)
		} else {
			shown = max(shown, openNodes)
		}
		queue = append(queue, below...)
	}
}

// A reading is a thread with the words of some trees marked.
type reading struct {
	*thread.Thread
	Passages []passage
	// Of is set on a stored tree's evidence, and Quote where its thread is not stored.
	Of    *citation
	Quote *tree.Evidence
}

// A citation says which evidence of which node a reading shows.
type citation struct {
	Key    string
	Node   *tree.Node
	Number int // from 0
}

// A passage is one author's stretch of a thread.
type passage struct {
	Part thread.Part
	thread.Post
	Runs []run
}

// A run is text that belongs to the same nodes throughout, or to none.
type run struct {
	Text string
	// Keys are between spaces. Kind is "trigger", "argument" or "mitigation".
	Keys, Kind string
}

type mark struct {
	start, end int
	key, kind  string
}

func newReading(th *thread.Thread, trees []tree.Tree) *reading {
	r, marks := &reading{Thread: th}, marksIn(th, trees)
	for _, part := range thread.Parts {
		text, posts := th.Text(part), []thread.Post{{}}
		if part == thread.Question {
			posts[0] = thread.Post{URL: th.URL, Credit: th.Credit}
		} else if part == thread.Answer && len(th.Answers) > 0 {
			posts = slices.Clone(th.Answers)
			posts[0].Start = 0
		}
		for i, post := range posts {
			end := len(text)
			if i+1 < len(posts) {
				end = posts[i+1].Start
			}
			if end = len(strings.TrimRight(text[:end], "\n")); post.Start < end {
				r.Passages = append(r.Passages, passage{part, post, runsOf(text, post.Start, end, marks[part])})
			}
		}
	}
	return r
}

func marksIn(th *thread.Thread, trees []tree.Tree) map[thread.Part][]mark {
	marks := map[thread.Part][]mark{}
	for i := range trees {
		for n, at := range trees[i].Walk() {
			add := func(span *thread.Span, kind string) {
				// A thread that was mined again may no longer say what an edited tree quotes.
				if span != nil && 0 <= span.Start && span.Start < span.End && span.End <= len(th.Text(span.Part)) && th.Span(span.Part, span.Start, span.End) == *span {
					marks[span.Part] = append(marks[span.Part], mark{span.Start, span.End, keyOf(&trees[i], n), kind})
				}
			}
			for j := range n.Evidence {
				switch e := &n.Evidence[j]; {
				case e.Thread != th.ID || e.Source != th.Source:
				case at.Defence:
					add(&e.Span, "mitigation")
				default:
					add(&e.Span, "trigger")
					add(e.Target, "argument")
					add(e.Instrument, "argument")
				}
			}
		}
	}
	return marks
}

// runsOf cuts a stretch of text wherever a mark starts or ends, as marks may overlap.
func runsOf(text string, start, end int, marks []mark) []run {
	cuts := []int{start, end}
	for _, m := range marks {
		cuts = append(cuts, min(max(m.start, start), end), min(max(m.end, start), end))
	}
	slices.Sort(cuts)
	cuts = slices.Compact(cuts)
	runs := make([]run, len(cuts)-1)
	for i := range runs {
		runs[i].Text = text[cuts[i]:cuts[i+1]]
	}
	for _, m := range marks {
		for i, _ := slices.BinarySearch(cuts, m.start); i < len(runs) && cuts[i] < m.end; i++ {
			runs[i].Keys = strings.TrimSpace(runs[i].Keys + " " + m.key)
			if m.kind == "trigger" {
				runs[i].Kind = m.kind
			}
			runs[i].Kind = cmp.Or(runs[i].Kind, m.kind)
		}
	}
	return runs
}
