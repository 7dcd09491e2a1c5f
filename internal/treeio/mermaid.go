package treeio

import (
	"bufio"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"synat/internal/tree"
)

// Mermaid refuses a chart of more than 50,000 characters or 500 edges. These
// leave room for one more node, its continued parent and the closing styles.
const (
	mermaidBytes = 40_000
	mermaidEdges = 490
)

// A mermaidEncoder writes one flowchart or, past Mermaid's limits, a Markdown
// document of as many as it takes.
type mermaidEncoder struct {
	out          *bufio.Writer
	warn         func(string)
	chart        strings.Builder
	edges, nodes int
	// declared holds the nodes of the chart that is being filled.
	declared map[string]bool
	split    bool
}

func newMermaid(out *bufio.Writer, options Options) encoder {
	return &mermaidEncoder{out: out, warn: options.Warn, declared: map[string]bool{}}
}

func (e *mermaidEncoder) tree(t *tree.Tree) error {
	caption := captionOf(t)
	// A tree is cut only if it would not fit in a chart of its own.
	bytes, edges := 2*len(strings.Join(caption, "")), 1
	for n := range t.Walk() {
		bytes, edges = bytes+len(n.Label)+60, edges+1+min(len(gateOf(n)), 1)
	}
	e.makeRoom(bytes, edges)
	type ancestor struct {
		vertex
		at tree.Place
	}
	var path []ancestor
	for n, at := range t.Walk() {
		e.nodes++
		e.makeRoom(0, 0)
		v := vertexOf(n, e.nodes)
		path = append(path[:at.Depth], ancestor{v, at})
		if at.Parent == nil {
			e.declare(n, at, v, "")
			continue
		}
		parent := path[at.Depth-1]
		if !e.declared[parent.node] {
			e.declare(at.Parent, parent.at, parent.vertex, " (continued)")
		}
		e.declare(n, at, v, "")
		link := "---"
		if at.Counters {
			link = "-.-"
		}
		if n.Link.Doubtful {
			link += "|doubtful|"
		}
		e.link(parent.towards(at), link, v.node)
	}
	above := path[0].node
	for lines := range slices.Chunk(caption, 4) {
		var escaped []string
		for _, text := range lines {
			escaped = append(escaped, mermaidText(text))
		}
		text := strings.Join(escaped, "<br>")
		e.makeRoom(len(text), 1)
		e.nodes++
		id := fmt.Sprint("c", e.nodes)
		fmt.Fprintf(&e.chart, "  %s[\"%s\"]:::caption\n", id, text)
		if e.declared[above] {
			e.link(id, "~~~", above)
		}
	}
	// Addresses are hard to copy out of the escaped caption.
	for _, credit := range creditsOf(t) {
		if credit.url != "" {
			e.makeRoom(0, 0)
			e.chart.WriteString("  %% " + clip(credit.url) + "\n")
		}
	}
	return nil
}

func (e *mermaidEncoder) declare(n *tree.Node, at tree.Place, v vertex, suffix string) {
	e.declared[v.node] = true
	if !n.IsGroup() {
		shape, class := `["%s"]`, roleOf(at)
		if at.Defence {
			shape = `("%s")`
		} else if class == counterAttack {
			class = method
		}
		fmt.Fprintf(&e.chart, "  %s"+shape+":::%s\n", v.node, marked(mermaidText(nameOf(n)), n.Belief)+suffix, class)
		if n.Doubtful {
			fmt.Fprintf(&e.chart, "  class %s doubtful\n", v.node)
		}
	}
	if gate := gateOf(n); gate != "" {
		fmt.Fprintf(&e.chart, "  %s([\"%s\"]):::gate\n", v.gate, marked(gate, n.GateBelief)+suffix)
	}
	if v.gate != v.node {
		e.link(v.node, "---", v.gate)
	}
}

func (e *mermaidEncoder) link(from, link, to string) {
	e.edges++
	fmt.Fprintf(&e.chart, "  %s %s %s\n", from, link, to)
}

// makeRoom starts a new chart if this one cannot take so much more.
func (e *mermaidEncoder) makeRoom(bytes, edges int) {
	if e.chart.Len() == 0 || e.chart.Len()+bytes <= mermaidBytes && e.edges+edges <= mermaidEdges {
		return
	}
	if !e.split {
		e.split = true
		e.warn("this is more than one Mermaid chart can hold, so the output is Markdown with several charts")
	}
	e.flush()
}

func (e *mermaidEncoder) flush() {
	if e.split {
		e.out.WriteString("```mermaid\n")
		defer e.out.WriteString("```\n\n")
	}
	e.out.WriteString("flowchart TD\n" + e.chart.String())
	for _, r := range []role{goal, method, mitigation} {
		p := paintOf(r)
		fmt.Fprintf(e.out, "  classDef %s fill:%s,stroke:%s,color:%s\n", r, p.fill, p.stroke, p.text)
	}
	fmt.Fprintf(e.out, "  classDef gate fill:#ffffff,stroke:%s,color:%s\n", edgeColour, inkColour)
	fmt.Fprintf(e.out, "  classDef caption fill:#f4f5f7,stroke:#d9dee4,color:%s,font-size:11px\n", mutedColour)
	fmt.Fprintf(e.out, "  classDef doubtful stroke:%s,stroke-dasharray:5 3\n", doubtColour)
	e.chart.Reset()
	e.edges = 0
	clear(e.declared)
}

func (e *mermaidEncoder) end() error {
	if e.nodes == 0 {
		e.chart.WriteString("  c1[\"" + noTrees + "\"]:::caption\n")
	}
	e.flush()
	return nil
}

// mermaidText writes all but plain words as character codes. Even within quotes
// Mermaid acts on Markdown, HTML, directives, icons, maths and "direction TB".
func mermaidText(text string) string {
	var escaped strings.Builder
	text = clip(text)
	for i, r := range text {
		plain := unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) || strings.ContainsRune(",'?/(·", r) ||
			strings.ContainsRune("-).", r) && !isDigits(text[:i]) && !strings.HasSuffix(text[:i], "www") || r == ' ' && !strings.HasSuffix(text[:i], "direction")
		// Mermaid looks for these pairs again after it has decoded the text.
		if r == '$' && strings.HasSuffix(text[:i], "$") || r == '°' && strings.HasSuffix(text[:i], "ﬂ") || r == 'ß' && strings.HasSuffix(text[:i], "¶") {
			escaped.WriteString("<wbr>")
		}
		if plain {
			escaped.WriteRune(r)
		} else {
			fmt.Fprintf(&escaped, "#%d;", r)
		}
	}
	return escaped.String()
}

func isDigits(text string) bool { return strings.Trim(text, "0123456789") == "" }
