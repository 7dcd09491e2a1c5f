package treeio

import (
	"bytes"
	"cmp"
	"fmt"
	"html"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"synat/internal/safe"
	"synat/internal/tree"
)

// Sizes in pixels.
const (
	labelSize  = 13
	smallSize  = 11
	lineHeight = 17
	padding    = 10
	gateHeight = 20
	gateWidth  = 46
	// widestUpright is the width past which a tree is drawn left to right, to stay legible on a page.
	widestUpright = 1200
)

// A drawing is one tree, laid out.
type drawing struct {
	sideways      bool
	width, height float64
	levelGap      float64
	figures       []*figure
}

// A figure is a node in a drawing.
type figure struct {
	box
	node   *tree.Node
	at     tree.Place
	parent *figure
	lines  []string
	// remark is the small print under the label.
	remark string
}

func draw(t *tree.Tree) *drawing {
	d := arrange(t, false)
	if d.width > widestUpright {
		if turned := arrange(t, true); turned.width < d.width {
			return turned
		}
	}
	return d
}

func arrange(t *tree.Tree, sideways bool) *drawing {
	d := &drawing{sideways: sideways, levelGap: 66}
	nodeWidth, gap := 190.0, 18.0
	if sideways {
		nodeWidth, gap, d.levelGap = 230, 10, 104
	}
	// Nodes are equally wide, and no wider than the longest line needs.
	widest := 90.0
	var path []*figure
	for n, at := range t.Walk() {
		f := &figure{node: n, at: at, remark: percent(n.Belief)}
		if n.Doubtful {
			f.remark = list(f.remark, "doubtful")
		}
		if len(n.Evidence) > 1 {
			f.remark = list(f.remark, fmt.Sprintf("%d mentions", len(n.Evidence)))
		}
		measure := pixels(labelSize, at.Parent == nil)
		f.lines = wrap(clip(nameOf(n)), nodeWidth-2*padding, measure)
		for _, text := range f.lines {
			widest = max(widest, measure(text), pixels(smallSize, false)(f.remark))
		}
		f.inputs = len(n.Children)
		if path = append(path[:at.Depth], f); at.Parent != nil {
			f.parent = path[at.Depth-1]
			f.parent.below = append(f.parent.below, &f.box)
		}
		d.figures = append(d.figures, f)
	}
	for _, f := range d.figures {
		width, height := math.Ceil(widest)+2*padding, float64(len(f.lines)*lineHeight+2*padding+min(len(f.remark), 1)*(smallSize+3))
		if f.node.IsGroup() {
			width, height = gateWidth, gateHeight
		}
		f.breadth, f.depth = d.point(width, height)
	}
	d.width, d.height = d.point(layOut(&d.figures[0].box, gap, d.levelGap))
	return d
}

// pixels returns a measure of text in Helvetica or Arial that errs on the wide side.
func pixels(size float64, bold bool) func(string) float64 {
	if bold {
		size *= 1.08
	}
	return func(text string) (ems float64) {
		for _, r := range text {
			switch {
			case r > unicode.MaxASCII:
				ems += 0.68 * columns(string(r))
			case strings.ContainsRune(" iljftI.,:;!'|/\\[]", r):
				ems += 0.29
			case strings.ContainsRune("r()-\"{}`", r):
				ems += 0.35
			case strings.ContainsRune("mwMW@%", r):
				ems += 0.95
			case unicode.IsUpper(r) || r == '&':
				ems += 0.75
			default:
				ems += 0.57
			}
		}
		return ems * size
	}
}

func (d *drawing) point(across, along float64) (x, y float64) {
	if d.sideways {
		return along, across
	}
	return across, along
}

// A canvas gathers SVG elements. They have classes and presentation attributes
// only, so a page's style sheet can restyle them and its security policy allows them.
type canvas struct{ bytes.Buffer }

// put writes markup with a value in place of each %s. It escapes strings and rounds numbers.
func (c *canvas) put(markup string, values ...any) {
	for _, value := range values {
		var before string
		before, markup, _ = strings.Cut(markup, "%s")
		c.WriteString(before)
		switch value := value.(type) {
		case int:
			c.Write(strconv.AppendInt(c.AvailableBuffer(), int64(value), 10))
		case float64:
			c.Write(strconv.AppendFloat(c.AvailableBuffer(), math.Round(value*10)/10, 'f', -1, 64))
		default:
			c.WriteString(html.EscapeString(safe.Text(value.(string))))
		}
	}
	c.WriteString(markup)
}

func (d *drawing) paint(c *canvas) {
	// Doubtful edges go underneath, so that only their own stretch looks dotted.
	for _, doubtful := range []bool{true, false} {
		for _, f := range d.figures[1:] {
			if f.node.Link.Doubtful == doubtful {
				d.edge(c, f)
			}
		}
	}
	for _, f := range d.figures {
		if !f.node.IsGroup() {
			d.node(c, f)
		}
		if gateOf(f.node) != "" {
			d.gate(c, f)
		}
	}
}

// edge draws the line from a figure's parent: along the depth, across, and along again.
func (d *drawing) edge(c *canvas, f *figure) {
	parent := f.parent
	from, turn := parent.centre, f.start-15
	class, colour, dashes := "edge", edgeColour, "none"
	if f.at.Counters {
		class, colour, dashes = "edge counters", paintOf(roleOf(f.at)).stroke, "6 4"
		// It leaves from the side of the gate, which it is no input to.
		if parent.inputs > 0 {
			from, turn = from+min(parent.breadth/2-5, 44), f.start-d.levelGap+8
		}
	}
	if f.node.Link.Doubtful {
		class, colour, dashes = class+" doubtful", doubtColour, "2 3"
	}
	bend := max(-7, min(7, (f.centre-from)/2))
	c.put(`<path class="%s" data-from="%s" data-to="%s" fill="none" stroke="%s" stroke-width="1.4" stroke-dasharray="%s" d="`, class, parent.node.ID, f.node.ID, colour, dashes)
	start := parent.start + parent.depth
	if f.node.Link.Doubtful && !f.at.Counters && slices.ContainsFunc(parent.node.Children, func(n *tree.Node) bool { return !n.Link.Doubtful }) {
		start = turn // a sibling draws the stretch that they share
	}
	for _, step := range []struct {
		command       string
		across, along float64
	}{
		{"M", from, start}, {"L", from, turn}, {"L", f.centre - bend, turn},
		{"Q", f.centre, turn}, {" ", f.centre, turn + math.Abs(bend)}, {"L", f.centre, f.start},
	} {
		x, y := d.point(step.across, step.along)
		c.put("%s%s %s", step.command, x, y)
	}
	c.put("\"/>\n")
	if f.node.Link.Doubtful {
		x, y := d.point(f.centre-8, f.start-7)
		c.put(`<text class="doubt" x="%s" y="%s" font-size="%s" font-weight="bold" text-anchor="middle" fill="%s">?</text>`+"\n", x, y+4, smallSize, doubtColour)
	}
}

func (d *drawing) node(c *canvas, f *figure) {
	n, role := f.node, roleOf(f.at)
	p, class, dashes, weight := paintOf(role), "node "+string(role), "none", "normal"
	x, y := d.point(f.centre-f.breadth/2, f.start)
	width, height := d.point(f.breadth, f.depth)
	corner, remarkColour := 5.0, mutedColour
	if n.Doubtful {
		class, dashes, p.stroke, remarkColour = class+" doubtful", "5 3", doubtColour, doubtColour
	}
	if role == goal {
		weight, remarkColour = "bold", p.text
	}
	if role == mitigation {
		corner = 16
	}
	c.put(`<g class="%s" data-node="%s"><title>%s</title>`, class, n.ID, strings.Join(slices.Insert(remarksOn(n), 0, nameOf(n)), "\n"))
	c.put(`<rect x="%s" y="%s" width="%s" height="%s" rx="%s" fill="%s" stroke="%s" stroke-width="1.4" stroke-dasharray="%s"/>`,
		x, y, width, height, corner, p.fill, p.stroke, dashes)
	c.put(`<text class="label" font-size="%s" font-weight="%s" text-anchor="middle" fill="%s">`, labelSize, weight, p.text)
	x, y = x+width/2, y+padding-4
	for _, text := range f.lines {
		y += lineHeight
		c.put(`<tspan x="%s" y="%s">%s</tspan>`, x, y, text)
	}
	c.put("</text>")
	if f.remark != "" {
		c.put(`<text class="remark" x="%s" y="%s" font-size="%s" text-anchor="middle" fill="%s">%s</text>`, x, y+smallSize+4, smallSize, remarkColour, f.remark)
	}
	c.put("</g>\n")
}

// gate draws a gate on the line below its node, or in the place of a group.
func (d *drawing) gate(c *canvas, f *figure) {
	name := gateOf(f.node)
	class, p, dashes := "gate or", paint{"#ffffff", "#52606d", "#323f4b"}, "none"
	if name != "OR" {
		class, p = "gate and", paint{"#3e4c59", "#3e4c59", "#ffffff"}
	}
	hint := cmp.Or(map[string]string{"OR": anyOf, "SAND": allOf + ", in order"}[name], allOf)
	hint = marked(list(hint, percent(f.node.GateBelief)), f.node.GateBelief)
	if f.node.GateBelief.Doubtful {
		class, name, p.stroke, dashes = class+" doubtful", name+"?", doubtColour, "3 2"
	}
	along, attribute := f.below[0].start-d.levelGap/2-4, "data-gate"
	if f.node.IsGroup() {
		along, attribute = f.start+f.depth/2, "data-node"
	}
	x, y := d.point(f.centre, along)
	c.put(`<g class="%s" %s="%s"><title>%s</title>`, class, attribute, f.node.ID, hint)
	c.put(`<rect x="%s" y="%s" width="%s" height="%s" rx="%s" fill="%s" stroke="%s" stroke-width="1.4" stroke-dasharray="%s"/>`,
		x-gateWidth/2, y-gateHeight/2, gateWidth, gateHeight, gateHeight/2, p.fill, p.stroke, dashes)
	c.put(`<text x="%s" y="%s" font-size="%s" font-weight="bold" text-anchor="middle" fill="%s">%s</text></g>`+"\n", x, y+4, smallSize, p.text, name)
}
