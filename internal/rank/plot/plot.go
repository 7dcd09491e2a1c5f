// Package plot draws charts as SVG. It uses only classes and presentation
// attributes, so a page with a strict content security policy can embed a chart
// and restyle it. Text and axes take the page's text colour.
package plot

import (
	"fmt"
	"html"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A Chart is some series on two axes.
type Chart struct {
	Title  string
	X, Y   Axis
	Series []Series
}

// An Axis spans its series' values.
type Axis struct {
	Label   string
	Log     bool // for values above 0
	Percent bool // the values are shares
	Whole   bool // the values are counts or years
	// Floating lets a linear axis start above 0.
	Floating bool
}

// A Series is named points, drawn in one style.
type Series struct {
	Name  string
	Style Style
	X, Y  []float64
}

// Add appends a point.
func (s *Series) Add(x, y float64) { s.X, s.Y = append(s.X, x), append(s.Y, y) }

// A Style is a way to draw a series.
type Style int

// The styles.
const (
	Line Style = iota
	Dashed
	Dots
	Bars // one unit of x wide
)

// The frame of the drawing area, in pixels.
const (
	width                    = 480
	left, right, top, bottom = 62, 462, 36, 266
)

// colour is from Okabe and Ito's palette for colour-blind readers, with shades
// that show on light and dark pages alike.
func colour(n int) string {
	palette := [...]string{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#8a7a00", "#888888"}
	return palette[n%len(palette)]
}

type canvas struct{ strings.Builder }

func (c *canvas) add(format string, args ...any) { fmt.Fprintf(c, format+"\n", args...) }

func newCanvas(title string, height int) *canvas {
	c := &canvas{}
	c.add(`<svg xmlns="http://www.w3.org/2000/svg" class="plot" role="img" viewBox="0 0 %d %d" width="%[1]d" height="%[2]d" `+
		`font-family="system-ui, sans-serif" font-size="12" fill="currentColor">`, width, height)
	c.add(`<title>%s</title><text class="plot-title" x="%d" y="18" font-size="14" font-weight="600">%[1]s</text>`, html.EscapeString(title), left)
	return c
}

func (c *canvas) text(class string, x, y float64, anchor, text string) {
	c.add(`<text class="%s" x="%.1f" y="%.1f" text-anchor="%s">%s</text>`, class, x, y, anchor, html.EscapeString(text))
}

func (c *canvas) svg() string { return c.String() + "</svg>" }

// SVG draws the chart.
func (chart Chart) SVG() string {
	var xs, ys []float64
	for _, s := range chart.Series {
		xs, ys = append(xs, s.X...), append(ys, s.Y...)
		if s.Style == Bars && len(s.X) > 0 {
			xs = append(xs, s.X[0]-0.5, s.X[len(s.X)-1]+0.5)
		}
	}
	x, y := newScale(chart.X, xs, left, right), newScale(chart.Y, ys, bottom, top)
	const columns, rowHeight, legendTop = 3, 18, bottom + 58
	rows := 0
	if len(chart.Series) > 1 {
		rows = (len(chart.Series) + columns - 1) / columns
	}
	c := newCanvas(chart.Title, legendTop-10+rows*rowHeight)
	const grid = `<path class="plot-grid" d="M%.1f %.1f%s" stroke="currentColor" stroke-opacity="0.15"/>`
	for _, tick := range x.ticks {
		c.add(grid, x.at(tick), float64(top), "V"+strconv.Itoa(bottom))
		c.text("plot-tick", x.at(tick), bottom+16, "middle", x.spell(tick))
	}
	for _, tick := range y.ticks {
		c.add(grid, float64(left), y.at(tick), "H"+strconv.Itoa(right))
		c.text("plot-tick", left-6, y.at(tick)+4, "end", y.spell(tick))
	}
	c.add(`<path class="plot-axis" d="M%d %dV%dH%d" fill="none" stroke="currentColor" stroke-opacity="0.6"/>`, left, top, bottom, right)
	c.text("plot-label", (left+right)/2, bottom+35, "middle", chart.X.Label)
	c.add(`<text class="plot-label" transform="translate(13 %d) rotate(-90)" text-anchor="middle">%s</text>`, (top+bottom)/2, html.EscapeString(chart.Y.Label))
	// The first series matters most, so it is drawn last, on top.
	for n, s := range slices.Backward(chart.Series) {
		var xs, ys []float64
		for i := range s.X {
			xs, ys = append(xs, x.at(s.X[i])), append(ys, y.at(s.Y[i]))
		}
		c.series(n, s.Style, xs, ys, 0.8*(x.at(x.low+1)-x.at(x.low)))
		if rows > 0 {
			keyX, keyY := float64(left+n%columns*(right-left)/columns), float64(legendTop+n/columns*rowHeight)
			if s.Style == Line || s.Style == Dashed {
				c.series(n, s.Style, []float64{keyX, keyX + 20}, []float64{keyY - 4, keyY - 4}, 0)
			} else {
				c.series(n, Dots, []float64{keyX + 10}, []float64{keyY - 4}, 0)
			}
			c.text("plot-key", keyX+26, keyY, "start", s.Name)
		}
	}
	return c.svg()
}

func (c *canvas) series(n int, style Style, xs, ys []float64, barWidth float64) {
	var path strings.Builder
	for i := range xs {
		switch {
		case style == Dots:
			fmt.Fprintf(&path, "M%.1f %.1fh0", xs[i], ys[i])
		case style == Bars:
			fmt.Fprintf(&path, "M%.1f %dV%.1f", xs[i], bottom, ys[i])
		case i == 0:
			fmt.Fprintf(&path, "M%.1f %.1f", xs[i], ys[i])
		default:
			fmt.Fprintf(&path, "L%.1f %.1f", xs[i], ys[i])
		}
	}
	stroke := [...]string{
		Line:   `stroke-width="2" stroke-linejoin="round"`,
		Dashed: `stroke-width="2" stroke-dasharray="6 3"`,
		Dots:   `stroke-width="8" stroke-linecap="round"`,
		Bars:   fmt.Sprintf(`stroke-width="%.1f"`, barWidth),
	}[style]
	c.add(`<path class="plot-series plot-series-%d" d="%s" fill="none" stroke="%s" %s/>`, n+1, path.String(), colour(n), stroke)
}

// A scale maps an axis's values to pixels.
type scale struct {
	Axis
	low, high, from, to float64
	ticks               []float64
}

func newScale(axis Axis, values []float64, from, to float64) scale {
	s := scale{Axis: axis, low: math.Inf(1), high: math.Inf(-1), from: from, to: to}
	for _, v := range values {
		s.low, s.high = min(s.low, v), max(s.high, v)
	}
	if len(values) == 0 {
		s.low, s.high = 1, 1
	}
	const slack = 1e-9 // for rounding errors at a tick
	if axis.Log {
		first := math.Floor(math.Log10(s.low) + slack)
		last := max(first+1, math.Ceil(math.Log10(s.high)-slack))
		for power := first; power <= last; power++ {
			s.ticks = append(s.ticks, math.Pow(10, power))
		}
		s.low, s.high = math.Pow(10, first), math.Pow(10, last)
		return s
	}
	if !axis.Floating {
		s.low = min(s.low, 0)
	}
	if s.high <= s.low {
		s.high = s.low + 1
	}
	step := roundStep((s.high - s.low) / 7)
	if axis.Whole {
		step = max(step, 1)
	}
	if !axis.Floating {
		s.high = math.Ceil(s.high/step-slack) * step
	}
	for n := math.Ceil(s.low/step - slack); n*step <= s.high+slack; n++ {
		s.ticks = append(s.ticks, n*step+0) // adding 0 turns -0 into 0
	}
	return s
}

// roundStep returns the least of 1, 2 or 5 times a power of ten that is not under a value.
func roundStep(least float64) float64 {
	unit := math.Pow(10, math.Floor(math.Log10(least)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*unit >= least {
			return factor * unit
		}
	}
	return 10 * unit
}

func (s scale) at(v float64) float64 {
	share := (v - s.low) / (s.high - s.low)
	if s.Log {
		share = math.Log(v/s.low) / math.Log(s.high/s.low)
	}
	return s.from + share*(s.to-s.from)
}

func (s scale) spell(v float64) string {
	suffix := ""
	if s.Percent {
		v, suffix = 100*v, "%"
	}
	return strconv.FormatFloat(math.Round(v*1e6)/1e6, 'f', -1, 64) + suffix
}
