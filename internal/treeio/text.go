package treeio

import (
	"bufio"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"synat/internal/safe"
	"synat/internal/tree"
)

// A style holds the parameters of an ANSI escape. The basic colours follow the
// terminal's theme, light or dark.
type style string

const (
	plain     style = ""
	bold      style = "1"
	faint     style = "2"
	goalStyle style = "1;31"
	green     style = "32"
	yellow    style = "33"
	orStyle   style = "1;36"
	andStyle  style = "1;35"
	spanStyle style = "4"
)

// A run is text in one style. A line may break at its blanks, unless it is whole.
type run struct {
	text  string
	style style
	whole bool
}

type textEncoder struct {
	out *bufio.Writer
	Options
	started bool
	// heading holds the lines above the current thread's trees, which share them.
	heading []string
	// shown holds the tree's first node with each label.
	shown map[string]*tree.Node
}

func newText(out *bufio.Writer, options Options) encoder {
	return &textEncoder{out: out, Options: options}
}

func (e *textEncoder) tree(t *tree.Tree) error {
	if e.started {
		e.out.WriteString("\n")
	}
	// A merged tree's long list of credits goes below it, where it hides nothing.
	const mostAbove = 4
	above, below := creditsOf(t), []line(nil)
	if len(above) > mostAbove {
		above, below = nil, above
	}
	e.writeHeading(t, above)
	e.started, e.shown = true, map[string]*tree.Node{}
	e.node(t.Goal, tree.Place{Defence: t.Defence}, "", "")
	if e.Paths {
		e.paths(t)
	}
	if below != nil {
		e.write("\n", "", run{text: "Credits", style: bold})
	}
	for _, credit := range below {
		e.write("   - ", "     ", run{text: credit.text, style: faint})
	}
	return nil
}

func (*textEncoder) end() error { return nil }

func (e *textEncoder) writeHeading(t *tree.Tree, credits []line) {
	title := safe.Line(t.Title)
	var lines []string
	if e.IDs || t.Facts != (tree.Facts{}) {
		lines, e.heading = append(lines, safe.Line("tree "+t.ID)), nil
	}
	for _, l := range slices.Concat(credits, summaryOf(t)) {
		lines = append(lines, l.text)
	}
	identity := title
	if len(t.Goal.Evidence) > 0 {
		identity += "\n" + t.Goal.Evidence[0].Thread
	}
	wrote := false
	if len(e.heading) == 0 || e.heading[0] != identity {
		if e.started {
			e.write("", "", run{text: strings.Repeat("─", min(cmp.Or(e.Width, 72), 72)), style: faint})
		}
		e.heading = []string{identity}
		if wrote = title != ""; wrote {
			e.write("", "", run{text: title, style: bold})
		}
	}
	earlier := e.heading
	for _, text := range lines {
		if !slices.Contains(earlier, text) {
			e.heading, wrote = append(e.heading, text), true
			e.write("", "  ", run{text: text, style: faint})
		}
	}
	if wrote {
		e.out.WriteString("\n")
	}
}

// node writes a node after branch, and what hangs from it after indent.
func (e *textEncoder) node(n *tree.Node, at tree.Place, branch, indent string) {
	below := slices.Concat(n.Children, n.Mitigations)
	hang := indent + "│ "
	if len(below) == 0 {
		hang = indent + "  "
	}
	if len(below) > 0 && !n.IsGroup() && !e.IDs && e.repeats(n) {
		e.write(branch, indent+"  ", append(e.describe(n, at), run{text: " "}, run{"(as above)", faint, true})...)
		return
	}
	e.write(branch, hang, e.describe(n, at)...)
	if e.Evidence {
		e.evidence(n, hang)
	}
	for i, child := range below {
		counters := i >= len(n.Children)
		corner, down, stroke := "├", "│   ", "── "
		if i == len(below)-1 {
			corner, down = "└", "    "
		}
		if counters {
			stroke = "╌╌ "
		}
		e.node(child, tree.Place{Parent: n, Counters: counters, Defence: at.Defence != counters}, indent+corner+stroke, indent+down)
	}
}

// repeats reports whether the node and all below it are already on the page.
func (e *textEncoder) repeats(n *tree.Node) bool {
	first, ok := e.shown[n.Label]
	if !ok {
		e.shown[n.Label] = n
	}
	return ok && alike(first, n)
}

func alike(a, b *tree.Node) bool {
	return a.Label == b.Label && a.Gate == b.Gate && slices.EqualFunc(a.Children, b.Children, alike) &&
		slices.EqualFunc(a.Mitigations, b.Mitigations, alike) && slices.EqualFunc(a.Evidence, b.Evidence, func(x, y tree.Evidence) bool { return x.Span == y.Span })
}

func (e *textEncoder) describe(n *tree.Node, at tree.Place) []run {
	name := run{text: nameOf(n)}
	switch role := roleOf(at); {
	case role == goal:
		name.style = goalStyle
	case role == mitigation && (at.Counters || at.Parent == nil):
		name = run{text: "Mitigation: " + name.text, style: green}
	case role == mitigation:
		name.style = green
	case role == counterAttack:
		name.text = "Counter-attack: " + name.text
	case n.IsGroup():
		name.style = faint
	}
	runs := []run{name}
	add := func(text string, s style) {
		if text != "" {
			runs = append(runs, run{text: " "}, run{text, s, true})
		}
	}
	var asides []string
	if n.Confidence != 0 {
		asides = append(asides, percent(n.Belief))
	}
	if len(n.Evidence) > 1 {
		asides = append(asides, fmt.Sprintf("%d mentions", len(n.Evidence)))
	}
	if note := doubtNote(n); note != "" {
		add("("+strings.Join(append(asides, note), ", ")+")", yellow)
	} else if asides != nil {
		add("("+strings.Join(asides, ", ")+")", faint)
	}
	if gate := gateOf(n); gate != "" {
		s := andStyle
		if gate == "OR" {
			s = orStyle
		}
		add("["+strings.TrimSpace(gate+" "+percent(n.GateBelief))+"]", s)
	}
	if e.IDs {
		add("#"+safe.Line(n.ID), faint)
	}
	return runs
}

func (e *textEncoder) evidence(n *tree.Node, hang string) {
	if n.Note != "" {
		e.write(hang, hang, run{text: safe.Line(n.Note), style: faint})
	}
	for _, evidence := range n.Evidence {
		var runs []run
		if before, span, after := SplitQuote(evidence); evidence.Sentence.Text != "" {
			runs = []run{{text: "“" + before, style: faint}, {text: span, style: spanStyle}, {text: after + "” ", style: faint}}
		}
		place := safe.Line(fmt.Sprintf("(%s %s:%d-%d)", evidence.Thread, evidence.Span.Part, evidence.Span.Start, evidence.Span.End))
		e.write(hang, hang+" ", append(runs, run{place, faint, true})...)
	}
}

func (e *textEncoder) paths(t *tree.Tree) {
	paths, all := t.Paths(maxPaths)
	e.out.WriteString("\n")
	e.write("", "", run{text: "Minimal attack paths", style: bold})
	for i, path := range paths {
		verdict := run{"(open)", yellow, true}
		if path.Covered {
			verdict = run{"(mitigated)", green, true}
		}
		e.write(fmt.Sprintf("%3d. ", i+1), "     ", run{text: strings.Join(namesOf(path.Steps), " + ") + " "}, verdict)
	}
	if !all {
		e.write("     ", "     ", run{text: "Only the shortest paths are listed.", style: faint})
	}
	e.out.WriteString("\n")
	uncovered := namesOf(t.Uncovered())
	if len(uncovered) == 0 {
		e.write("", "", run{text: "Mitigations cover every node.", style: green})
		return
	}
	e.write("", "", run{text: "No mitigation covers", style: bold})
	for _, name := range uncovered {
		e.write("   - ", "     ", run{text: name})
	}
}

// write prints runs after a prefix, going on after hang where they pass the
// width. No word is broken, so that an address can still be clicked.
func (e *textEncoder) write(prefix, hang string, runs ...run) {
	// A deep branch on a narrow terminal still gets room for a few words.
	const narrowest = 24
	var text strings.Builder
	current := plain
	put := func(piece string, s style) {
		if e.Colour && s != current && piece != "" {
			text.WriteString("\x1b[" + strings.TrimSuffix("0;"+string(s), ";") + "m")
			current = s
		}
		text.WriteString(piece)
	}
	put(prefix, faint)
	start := columns(prefix)
	column, blank := start, ""
	for _, r := range runs {
		words := []string{r.text}
		if !r.whole {
			words = strings.Split(r.text, " ")
		}
		for i, word := range words {
			if i > 0 {
				blank = " "
			}
			if word == "" {
				continue
			}
			if e.Width > 0 && blank != "" && column+1+columns(word) > max(float64(e.Width), start+narrowest) {
				put("\n"+hang, faint)
				column, blank = columns(hang), ""
			}
			if current == spanStyle || r.style == spanStyle && i == 0 {
				put(blank, plain)
				column, blank = column+columns(blank), ""
			}
			put(blank+word, r.style)
			column, blank = column+columns(blank+word), ""
		}
	}
	put("\n", plain)
	e.out.WriteString(text.String())
}
