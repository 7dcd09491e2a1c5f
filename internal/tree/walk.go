package tree

import (
	"iter"
	"slices"
	"strconv"
)

// A Place is where a node stands in a tree.
type Place struct {
	// Parent is nil at the top of a walk.
	Parent *Node
	Depth  int
	// Counters is set if the node is one of its parent's Mitigations.
	Counters bool
	// Defence is set if the node is the defender's: a mitigation or a part of one.
	Defence bool
}

// Walk yields every node, each before its children and then its mitigations.
func (t *Tree) Walk() iter.Seq2[*Node, Place] {
	return func(yield func(*Node, Place) bool) { t.Goal.walk(Place{Defence: t.Defence}, yield) }
}

// Walk yields the node and all below it, in the order of [Tree.Walk].
func (n *Node) Walk() iter.Seq2[*Node, Place] {
	return func(yield func(*Node, Place) bool) { n.walk(Place{}, yield) }
}

func (n *Node) walk(at Place, yield func(*Node, Place) bool) bool {
	if !yield(n, at) {
		return false
	}
	for _, child := range n.Children {
		if !child.walk(Place{n, at.Depth + 1, false, at.Defence}, yield) {
			return false
		}
	}
	for _, mitigation := range n.Mitigations {
		if !mitigation.walk(Place{n, at.Depth + 1, true, !at.Defence}, yield) {
			return false
		}
	}
	return true
}

// Find returns the node with an id and its place, or nil.
func (t *Tree) Find(id string) (*Node, Place) {
	for node, at := range t.Walk() {
		if node.ID == id {
			return node, at
		}
	}
	return nil, Place{}
}

// Lone reports whether the tree is one event that no method serves.
func (t *Tree) Lone() bool { return len(t.Goal.Children) == 0 }

// Number gives each node that lacks an id the first free one of n1, n2 and so on.
func (t *Tree) Number() {
	taken := map[string]bool{"": true}
	for node := range t.Walk() {
		taken[node.ID] = true
	}
	next := 0
	for node := range t.Walk() {
		for node.ID == "" {
			next++
			if id := "n" + strconv.Itoa(next); !taken[id] {
				node.ID = id
			}
		}
	}
}

// Clone returns a copy whose nodes and lists can be changed freely.
func (t *Tree) Clone() Tree {
	clone := *t
	clone.Goal = t.Goal.Clone()
	clone.Links = slices.Clone(t.Links)
	clone.Domains = slices.Clone(t.Domains)
	return clone
}

// Clone returns a copy of the node and of all below it.
func (n *Node) Clone() *Node {
	clone := *n
	clone.Children = cloneAll(n.Children)
	clone.Mitigations = cloneAll(n.Mitigations)
	clone.Evidence = slices.Clone(n.Evidence)
	clone.Values = slices.Clone(n.Values)
	return &clone
}

func cloneAll(nodes []*Node) (clones []*Node) {
	for _, node := range nodes {
		clones = append(clones, node.Clone())
	}
	return clones
}

// IsGroup reports whether the node only gathers its children under a gate.
func (n *Node) IsGroup() bool { return n.Label == "" && len(n.Children) > 0 }
