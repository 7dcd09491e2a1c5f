package plot

import (
	"fmt"
	"strings"
)

// A Matrix is a square of values from 0 to 1, whose rows fall into blocks.
type Matrix struct {
	Title  string
	Blocks []int // the rows in each
	At     func(row, column int) float64
}

// SVG draws the matrix, darker where values are higher, and numbers its blocks.
// Where rows outnumber the cells, a cell shows their mean.
func (m Matrix) SVG() string {
	const side, maxCells, shades = 300.0, 100, 8
	n := 0
	for _, rows := range m.Blocks {
		n += rows
	}
	cells := max(1, min(n, maxCells))
	shade := func(y, x int) int {
		var sum, count float64
		for row := y * n / cells; row < (y+1)*n/cells; row++ {
			for column := x * n / cells; column < (x+1)*n/cells; column++ {
				sum, count = sum+m.At(row, column), count+1
			}
		}
		return int(sum/max(count, 1)*shades + 0.5)
	}
	var paths [shades + 1]strings.Builder
	for y := range cells {
		for x := 0; x < cells; {
			start, level := x, shade(y, x)
			for x < cells && shade(y, x) == level {
				x++
			}
			fmt.Fprintf(&paths[level], "M%d %d.5H%d", start, y, x)
		}
	}
	c := newCanvas(m.Title, top+side+10)
	c.add(`<g transform="translate(%d %d) scale(%.4f)" stroke="%s" shape-rendering="crispEdges">`, left, top, side/float64(cells), colour(0))
	for level := 1; level <= shades; level++ {
		c.add(`<path class="plot-shade" d="%s" stroke-opacity="%.3f"/>`, paths[level].String(), float64(level)/shades)
	}
	c.add(`</g>`)
	offset := 0.0
	for b, rows := range m.Blocks {
		size := side * float64(rows) / float64(n)
		c.add(`<rect class="plot-block" x="%.1f" y="%.1f" width="%.1f" height="%.1[3]f" fill="none" stroke="currentColor"/>`, left+offset, top+offset, size)
		c.text("plot-tick", left-6, top+offset+size/2+4, "end", fmt.Sprint(b+1))
		offset += size
	}
	for level := range shades + 1 {
		y := top + 16*(shades-level)
		c.add(`<rect class="plot-key" x="%d" y="%d" width="14" height="16" fill="%s" fill-opacity="%.3f"/>`, left+int(side)+20, y, colour(0), float64(level)/shades)
		if level%4 == 0 {
			c.text("plot-tick", left+side+40, float64(y+12), "start", fmt.Sprint(float64(level)/shades))
		}
	}
	return c.svg()
}
