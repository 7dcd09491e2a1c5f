package treeio

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"math"

	"synat/internal/safe"
	"synat/internal/tree"
)

const (
	margin = 24
	// narrowestPicture leaves room for a heading and credits beside a slim tree.
	narrowestPicture = 560
	// maxPicture bounds the bytes held back until the picture's size is known.
	maxPicture = 48 << 20
	// tallestImage is the most pixels that converters to PNG accept.
	tallestImage = 32767
)

// Diagram returns one tree as an svg element for a web page, without the
// heading, credits and background of the svg format. All its text is escaped.
func Diagram(t *tree.Tree) string {
	const edge = 2
	var c canvas
	d := draw(t)
	c.open(d.width+2*edge, d.height+2*edge, nameOf(t.Goal))
	c.put(`<g class="tree" data-tree="%s" transform="translate(%s %s)">`+"\n", t.ID, edge, edge)
	d.paint(&c)
	c.put("</g>\n</svg>\n")
	return c.String()
}

func (c *canvas) open(width, height float64, title string) {
	width, height = math.Ceil(width), math.Ceil(height)
	c.put(`<svg xmlns="http://www.w3.org/2000/svg" class="attack-tree" width="%s" height="%s" viewBox="0 0 %s %s" role="group" aria-label="%s" `+
		`font-family="Helvetica, Arial, 'Liberation Sans', sans-serif">`+"\n", width, height, width, height, title)
}

// An svgEncoder stacks its trees in one picture.
type svgEncoder struct {
	out  *bufio.Writer
	warn func(string)
	// body holds the tree being drawn, and drawn the size bytes of those before
	// it. One growing buffer would take thrice the room.
	body          canvas
	drawn         [][]byte
	size          int
	title         string
	width, height float64
}

func newSVG(out *bufio.Writer, options Options) encoder {
	return &svgEncoder{out: out, warn: options.Warn}
}

func (e *svgEncoder) tree(t *tree.Tree) error {
	if e.size > maxPicture {
		return fmt.Errorf("one SVG picture has no room for more than these %d trees: use the html format", len(e.drawn))
	}
	if len(e.drawn) == 0 {
		e.title = nameOf(t.Goal)
	} else {
		e.title = fmt.Sprintf("%d attack trees", len(e.drawn)+1)
		e.body.put(`<line class="rule" x1="0" x2="100%" y1="%s" y2="%s" stroke="#d9dee4"/>`+"\n", e.height, e.height)
	}
	d := draw(t)
	width := max(d.width, narrowestPicture)
	e.body.put(`<g class="tree" data-tree="%s">`+"\n", t.ID)
	e.height += margin - 6
	e.text(line{text: safe.Line(t.Title)}, "heading", 16, width)
	for _, l := range summaryOf(t) {
		e.text(l, "summary", 12, width)
	}
	e.body.put(`<g transform="translate(%s %s)">`+"\n", margin+(width-d.width)/2, e.height+margin)
	d.paint(&e.body)
	e.body.put("</g>\n")
	e.height += d.height + 2*margin - 6
	e.text(line{text: legendOf(t)}, "legend", smallSize, width)
	for _, l := range creditsOf(t) {
		e.text(l, "credit", smallSize, width)
	}
	e.body.put("</g>\n")
	e.width, e.height = max(e.width, width+2*margin), e.height+margin
	e.drawn, e.size = append(e.drawn, bytes.Clone(e.body.Bytes())), e.size+e.body.Len()
	e.body.Reset()
	return nil
}

// text adds a paragraph at the foot of the picture.
func (e *svgEncoder) text(l line, class string, size, width float64) {
	if l.text == "" {
		return
	}
	weight, colour := "normal", mutedColour
	if class == "heading" {
		weight, colour = "bold", inkColour
	}
	if l.url != "" {
		e.body.put(`<a href="%s">`, l.url)
		defer e.body.put("</a>\n")
	}
	for _, text := range wrap(clip(l.text), width, pixels(size, weight == "bold")) {
		e.height += size + 5
		e.body.put(`<text class="%s" x="%s" y="%s" font-size="%s" font-weight="%s" fill="%s">%s</text>`+"\n", class, margin, e.height, size, weight, colour, text)
	}
}

// legendOf explains the marks that a tree's picture uses.
func legendOf(t *tree.Tree) string {
	marks := make([]string, 4)
	for n, at := range t.Walk() {
		for i, used := range []bool{gateOf(n) == "OR", gateOf(n) != "OR" && gateOf(n) != "", at.Defence, doubtsOf(n) != nil} {
			if used {
				marks[i] = []string{"OR: any one way", "AND: every step", "Green, rounded: mitigation", "Amber or ?: doubtful"}[i]
			}
		}
	}
	return list(marks...)
}

func (e *svgEncoder) end() error {
	if len(e.drawn) == 0 {
		e.height = margin - 6
		e.text(line{text: noTrees}, "heading", 16, narrowestPicture)
		e.width, e.height = narrowestPicture, e.height+margin
	}
	if e.height > tallestImage {
		e.warn(fmt.Sprintf("the picture is %.0f pixels tall, which only a browser will show: the html format suits many trees better", e.height))
	}
	var head canvas
	head.open(e.width, e.height, cmp.Or(e.title, noTrees))
	head.put(`<rect class="background" width="100%" height="100%" fill="#ffffff"/>` + "\n")
	e.out.Write(head.Bytes())
	for _, markup := range e.drawn {
		e.out.Write(markup)
	}
	e.out.Write(e.body.Bytes())
	e.out.WriteString("</svg>\n")
	return nil
}
