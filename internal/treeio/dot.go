package treeio

import (
	"bufio"
	"fmt"
	"strings"

	"synat/internal/tree"
)

// A dotEncoder writes one graph, with a cluster for each tree.
type dotEncoder struct {
	out          *bufio.Writer
	trees, nodes int
}

func newDOT(out *bufio.Writer, _ Options) encoder {
	out.WriteString("digraph attack_trees {\n" +
		"  graph [ordering=out, fontname=\"Helvetica\", fontsize=10, labelloc=b, labeljust=l, ranksep=0.35];\n" +
		"  node [shape=box, fontname=\"Helvetica\", fontsize=11, margin=\"0.15,0.08\"];\n" +
		"  edge [dir=none, color=\"" + edgeColour + "\", fontname=\"Helvetica\", fontsize=9, fontcolor=\"" + doubtColour + "\"];\n")
	return &dotEncoder{out: out}
}

func (e *dotEncoder) tree(t *tree.Tree) error {
	e.trees++
	var caption []string
	for _, text := range captionOf(t) {
		caption = append(caption, clip(text))
	}
	fmt.Fprintf(e.out, "  subgraph cluster_%d {\n    color=\"#d9dee4\";\n    label=%s;\n", e.trees, dotString(append(caption, ""), `\l`))
	var path []vertex
	for n, at := range t.Walk() {
		e.nodes++
		v := vertexOf(n, e.nodes)
		path = append(path[:at.Depth], v)
		if !n.IsGroup() {
			p, style := paintOf(roleOf(at)), "filled"
			if at.Defence {
				style += ",rounded"
			}
			if n.Doubtful {
				p.stroke, style = doubtColour, style+",dashed"
			}
			fmt.Fprintf(e.out, "    %s [label=%s, style=\"%s\", fillcolor=\"%s\", color=\"%s\", fontcolor=\"%s\"];\n",
				v.node, dotString(wrap(marked(clip(nameOf(n)), n.Belief), 32, columns), `\n`), style, p.fill, p.stroke, p.text)
		}
		if gate := gateOf(n); gate != "" {
			fmt.Fprintf(e.out, "    %s [label=\"%s\", shape=ellipse, fontsize=9, width=0.5, height=0.3, margin=0.03];\n", v.gate, marked(gate, n.GateBelief))
		}
		if v.gate != v.node {
			fmt.Fprintf(e.out, "    %s -> %s;\n", v.node, v.gate)
		}
		if at.Parent != nil {
			fmt.Fprintf(e.out, "    %s -> %s%s;\n", path[at.Depth-1].towards(at), v.node, dotEdge(n, at))
		}
	}
	e.out.WriteString("  }\n")
	return nil
}

func dotEdge(n *tree.Node, at tree.Place) string {
	switch {
	case n.Link.Doubtful:
		return ` [style=dotted, color="` + doubtColour + `", label=" doubtful"]`
	case at.Counters:
		return ` [style=dashed, color="` + paintOf(roleOf(at)).stroke + `"]`
	}
	return ""
}

func (e *dotEncoder) end() error {
	e.out.WriteString("}\n")
	return nil
}

var dotEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")

// dotString quotes lines, each on its own, since Graphviz limits the length of
// one string. It would read a backslash as an escape and & as an entity.
func dotString(lines []string, lineBreak string) string {
	for i, text := range lines {
		lines[i] = dotEscapes.Replace(text)
	}
	return `"` + strings.Join(lines, lineBreak+`" + "`) + `"`
}

// A vertex names a node and its gate in a graph language. The two are one for
// a group, and for a node whose gate is not shown.
type vertex struct{ node, gate string }

func vertexOf(n *tree.Node, number int) vertex {
	v := vertex{fmt.Sprint("n", number), fmt.Sprint("g", number)}
	if n.IsGroup() || gateOf(n) == "" {
		v.gate = v.node
	}
	return v
}

// towards returns the end from which a line runs to a node below.
func (v vertex) towards(below tree.Place) string {
	if below.Counters {
		return v.node
	}
	return v.gate
}
