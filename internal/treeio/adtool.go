package treeio

import (
	"bufio"
	"fmt"
	"html"
	"slices"
	"strings"

	"synat/internal/safe"
	"synat/internal/tree"
)

// The labels of nodes that are there only because ADTool allows a file one root
// and a node one countermeasure. The reader takes them out again.
const (
	anyGoal        = "Any of these goals"
	anyCounter     = "Any of these countermeasures"
	stepsInOrder   = "The steps come in order."
	xmlDeclaration = `<?xml version="1.0" encoding="UTF-8"?>` + "\n"
)

type adtoolEncoder struct {
	out  *bufio.Writer
	warn func(string)
	// first waits until it is known to be alone or not.
	first   *tree.Tree
	trees   int
	domains []tree.Domain
	// sand is set in the dialect that has ordered gates and no countermeasures.
	sand, warned bool
}

func newADTool(out *bufio.Writer, options Options) encoder {
	return &adtoolEncoder{out: out, warn: options.Warn}
}

func (e *adtoolEncoder) tree(t *tree.Tree) error {
	for _, domain := range t.Domains {
		if !slices.ContainsFunc(e.domains, func(d tree.Domain) bool { return d.ID == domain.ID }) {
			e.domains = append(e.domains, domain)
		}
	}
	switch e.trees++; e.trees {
	case 1:
		e.first = new(t.Clone())
		return nil
	case 2:
		e.out.WriteString(xmlDeclaration + "<adtree>\n")
		e.open(1, "disjunctive", false, anyGoal)
		e.goal(e.first, 2)
	}
	e.goal(t, 2)
	return nil
}

func (e *adtoolEncoder) end() error {
	root := "adtree"
	switch e.trees {
	case 0:
		return nil
	case 1:
		defended := false
		for n, at := range e.first.Walk() {
			e.sand, defended = e.sand || n.Ordered, defended || at.Defence
		}
		e.sand = (e.sand || slices.ContainsFunc(e.domains, func(d tree.Domain) bool { return strings.Contains(d.Class, ".sandpredefined.") })) && !defended
		if e.sand {
			root = "sandtree"
		}
		e.out.WriteString(xmlDeclaration + "<" + root + ">\n")
		e.goal(e.first, 1)
	default:
		e.line(1, "</node>")
	}
	for _, domain := range e.domains {
		e.line(1, `<domain id="%s">`, domain.ID)
		e.line(2, "<class>%s</class>", domain.Class)
		if domain.Range != "" {
			e.line(2, "<range>%s</range>", domain.Range)
		}
		for _, tool := range domain.Tools {
			e.line(2, "<tool>%s</tool>", tool)
		}
		e.line(1, "</domain>")
	}
	e.out.WriteString("</" + root + ">\n")
	return nil
}

func (e *adtoolEncoder) goal(t *tree.Tree, depth int) {
	about := *t
	if len(t.Goal.Evidence) == 0 {
		// The title is only the name of the file that the tree came from.
		about.Title = ""
	}
	e.node(t.Goal, depth, t.Defence, captionOf(&about))
}

func (e *adtoolEncoder) node(n *tree.Node, depth int, switchRole bool, caption []string) {
	refinement, remarks := "disjunctive", append(remarksOn(n), caption...)
	switch {
	case n.Ordered && e.sand:
		refinement = "sequential"
	case n.Ordered:
		refinement, remarks = "conjunctive", append(remarks, stepsInOrder)
		if !e.warned {
			e.warned = true
			e.warn("ADTool has ordered gates only for a single tree without mitigations, so they are written as AND with a comment")
		}
	case n.Gate == tree.And:
		refinement = "conjunctive"
	}
	name := nameOf(n)
	if len(n.Evidence) > 0 {
		// These are syntax in ADTool's term view. A team's own labels stay as they were typed.
		name = strings.NewReplacer("(", "[", ")", "]", ",", ";").Replace(name)
	} else if strings.TrimSpace(n.Label) != "" {
		name = n.Label
	}
	e.open(depth, refinement, switchRole, name)
	if len(remarks) > 0 {
		e.line(depth+1, "<comment>%s</comment>", strings.Join(remarks, "\n"))
	}
	for _, v := range n.Values {
		if v.Category == "" {
			e.line(depth+1, `<parameter domainId="%s">%s</parameter>`, v.Domain, v.Value)
		} else {
			e.line(depth+1, `<parameter domainId="%s" category="%s">%s</parameter>`, v.Domain, v.Category, v.Value)
		}
	}
	for _, child := range n.Children {
		e.node(child, depth+1, false, nil)
	}
	if len(n.Mitigations) == 1 {
		e.node(n.Mitigations[0], depth+1, true, nil)
	} else if len(n.Mitigations) > 1 {
		e.node(&tree.Node{Label: anyCounter, Children: n.Mitigations}, depth+1, true, nil)
	}
	e.line(depth, "</node>")
}

func (e *adtoolEncoder) open(depth int, refinement string, switchRole bool, name string) {
	if switchRole {
		e.line(depth, `<node refinement="%s" switchRole="yes">`, refinement)
	} else {
		e.line(depth, `<node refinement="%s">`, refinement)
	}
	e.line(depth+1, "<label>%s</label>", name)
}

// line writes markup with texts escaped into it.
func (e *adtoolEncoder) line(depth int, markup string, texts ...string) {
	escaped := make([]any, len(texts))
	for i, text := range texts {
		escaped[i] = html.EscapeString(safe.Text(text))
	}
	fmt.Fprintf(e.out, strings.Repeat("  ", depth)+markup+"\n", escaped...)
}
