package treeio

import (
	"math"
	"slices"
)

// A box is a node's place in a drawing. Depth runs from the goal towards the
// leaves and breadth across that, so one layout serves pictures that grow
// downwards and pictures that grow to the right.
type box struct {
	breadth, depth float64
	// below lists the boxes that hang from this one, which is centred on the first few, its inputs.
	below  []*box
	inputs int
	// centre is along the breadth, and start along the depth.
	centre, start float64
}

// An outline holds a subtree's least and greatest breadth at each level.
type outline [][2]float64

// layOut places a tree of boxes in levels, as close as the gaps allow, and
// returns its size. Equal subtrees get equal shapes, and no lines cross.
func layOut(root *box, gap, levelGap float64) (breadth, depth float64) {
	shape := root.arrange(gap)
	least, greatest := shape[0][0], shape[0][1]
	for _, level := range shape {
		least, greatest = min(least, level[0]), max(greatest, level[1])
	}
	root.centre = -least
	for level := []*box{root}; len(level) > 0; depth += levelGap {
		var next []*box
		start := depth
		for _, b := range level {
			b.start, depth = start, max(depth, start+b.depth)
			for _, child := range b.below {
				child.centre += b.centre
			}
			next = append(next, b.below...)
		}
		level = next
	}
	return greatest - least, depth - levelGap
}

// arrange sets the centres of the boxes below relative to this one's, and
// returns the outline of them all.
func (b *box) arrange(gap float64) outline {
	whole := outline{{-b.breadth / 2, b.breadth / 2}}
	if len(b.below) == 0 {
		return whole
	}
	shapes, mirrored := make([]outline, len(b.below)), make([]outline, len(b.below))
	for i, child := range b.below {
		shapes[i] = child.arrange(gap)
		for _, level := range shapes[i] {
			mirrored[i] = append(mirrored[i], [2]float64{-level[1], -level[0]})
		}
	}
	// The mean of packing from either side spreads small subtrees between large ones.
	slices.Reverse(mirrored)
	forwards, backwards := pack(shapes, gap), pack(mirrored, gap)
	slices.Reverse(backwards)
	centre := func(i int) float64 { return (forwards[i] - backwards[i]) / 2 }
	last := b.inputs - 1
	if b.inputs == 0 {
		last = len(b.below) - 1
	}
	middle := (centre(0) + centre(last)) / 2
	for i := range last {
		// A line that nearly runs straight on should do so.
		if math.Abs(centre(i)-middle) < 2*gap && i > 0 {
			middle = centre(i)
			break
		}
	}
	var rest outline
	for i, child := range b.below {
		child.centre = centre(i) - middle
		rest = rest.with(shapes[i], child.centre)
	}
	return append(whole, rest...)
}

// pack returns the offsets that put each outline as near to those before it as it can go.
func pack(shapes []outline, gap float64) []float64 {
	offsets := make([]float64, len(shapes))
	var placed outline
	for i, shape := range shapes {
		for level := range min(len(placed), len(shape)) {
			// Cousins stand further apart than siblings.
			offsets[i] = max(offsets[i], placed[level][1]-shape[level][0]+gap*min(1+float64(level), 1.6))
		}
		placed = placed.with(shape, offsets[i])
	}
	return offsets
}

func (o outline) with(shape outline, offset float64) outline {
	for i, level := range shape {
		if level = [2]float64{level[0] + offset, level[1] + offset}; i == len(o) {
			o = append(o, level)
		} else {
			o[i] = [2]float64{min(o[i][0], level[0]), max(o[i][1], level[1])}
		}
	}
	return o
}
