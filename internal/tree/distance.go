package tree

import (
	"cmp"
	"slices"
	"strings"
)

// AHD is the average Hamming distance from one thread's predicted trees to its
// true ones: the share of words that differ between the nodes at each position,
// summed, over the number of positions. A node with no counterpart differs
// wholly. It runs from 0, for equal trees, to 1. Mitigations play no part, here
// or in TEDS.
func AHD(predicted, truth []Tree) float64 {
	c := compare(predicted, truth)
	return c.words / float64(max(c.nodes, 1))
}

// TEDS is the tree-edit distance from one thread's predicted trees to its true
// ones: the edges to add, remove or give another gate, over the edges of the
// larger side. It runs from 0, for equal shapes, to 1, and ignores wording but
// for lining nodes up.
func TEDS(predicted, truth []Tree) float64 {
	c := compare(predicted, truth)
	edges := max(c.edges[0], c.edges[1])
	return float64(edges-c.keptEdges) / float64(max(edges, 1))
}

// A comparison sums up two forests laid over each other.
type comparison struct {
	words     float64
	nodes     int
	edges     [2]int
	keptEdges int
}

// A shape is a node with its groups dissolved.
type shape struct {
	words []string
	// gate is that of the edge to the parent. An only child has none, and so fits either.
	gate     Gate
	children []*shape
	size     int
}

func compare(predicted, truth []Tree) comparison {
	var c comparison
	var goals [2][]*shape
	for side, trees := range [][]Tree{predicted, truth} {
		for _, t := range trees {
			goal := shapeOf(t.Goal, "")
			goals[side] = append(goals[side], goal)
			c.edges[side] += goal.size - 1
		}
	}
	c.overlay(goals[0], goals[1], false)
	return c
}

func shapeOf(n *Node, gate Gate) *shape {
	s := &shape{words: strings.Fields(strings.ToLower(n.Label)), gate: gate, size: 1}
	if gate = n.Gate; len(n.Children) == 1 {
		gate = ""
	}
	for _, child := range n.Children {
		below := shapeOf(child, gate)
		if child.IsGroup() {
			s.children, s.size = append(s.children, below.children...), s.size+below.size-1
		} else {
			s.children, s.size = append(s.children, below), s.size+below.size
		}
	}
	return s
}

// overlay pairs two rows of siblings. Their order means nothing, so the closest
// in wording, and then in size, share a position.
func (c *comparison) overlay(ours, theirs []*shape, haveParents bool) {
	type pair struct {
		a, b     *shape
		distance float64
		misfit   int
	}
	var pairs []pair
	for _, a := range ours {
		for _, b := range theirs {
			pairs = append(pairs, pair{a, b, wordDistance(a.words, b.words), max(a.size-b.size, b.size-a.size)})
		}
	}
	slices.SortStableFunc(pairs, func(p, q pair) int {
		return cmp.Or(cmp.Compare(p.distance, q.distance), cmp.Compare(p.misfit, q.misfit))
	})
	placed := map[*shape]bool{}
	for _, p := range pairs {
		if placed[p.a] || placed[p.b] {
			continue
		}
		placed[p.a], placed[p.b] = true, true
		c.words += p.distance
		c.nodes++
		if haveParents && (p.a.gate == p.b.gate || p.a.gate == "" || p.b.gate == "") {
			c.keptEdges++
		}
		c.overlay(p.a.children, p.b.children, true)
	}
	for _, s := range slices.Concat(ours, theirs) {
		if !placed[s] {
			c.words += float64(s.size)
			c.nodes += s.size
		}
	}
}

// wordDistance is the share of the longer label's words that the other lacks.
func wordDistance(a, b []string) float64 {
	longer := max(len(a), len(b))
	shared, left := 0, slices.Clone(b)
	for _, word := range a {
		if i := slices.Index(left, word); i >= 0 {
			left[i] = ""
			shared++
		}
	}
	return float64(longer-shared) / float64(max(longer, 1))
}
