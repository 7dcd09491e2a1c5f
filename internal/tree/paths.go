package tree

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A Path is a set of leaves that reach the goal, of which none can be spared.
type Path struct {
	Steps []*Node
	// Covered is set if mitigations stop these steps from reaching the goal.
	Covered bool
}

// Paths returns at most limit minimal attack paths, the shortest first, and
// whether those are all. Leaves with the same label are one step. A tree may
// have astronomically many paths, so the work is bounded by its size and the limit.
func (t *Tree) Paths(limit int) (paths []Path, all bool) {
	search := pathSearch{keep: max(2*limit, 100)}
	circuit := circuitOf(t.Goal)
	listed := map[string]bool{}
	for _, c := range search.candidates(t.Goal) {
		leaves := circuit.minimal(c.leaves(nil))
		if name := fmt.Sprint(leaves); !listed[name] {
			listed[name] = true
			path := Path{Covered: !circuit.reachesUnmitigated(leaves)}
			for _, leaf := range leaves {
				path.Steps = append(path.Steps, circuit.copies[leaf][0])
			}
			paths = append(paths, path)
		}
	}
	slices.SortStableFunc(paths, func(a, b Path) int { return cmp.Compare(len(a.Steps), len(b.Steps)) })
	return paths[:max(0, min(limit, len(paths)))], !search.cut && len(paths) <= limit
}

// Uncovered returns the goal and methods that no mitigation covers. A node is
// covered by a mitigation on itself or above it, and where every way to it is
// stopped. A mitigation that a counter-attack defeats covers nothing.
func (t *Tree) Uncovered() []*Node {
	feasible := map[*Node]bool{}
	markFeasible(t.Goal, feasible)
	var nodes []*Node
	var visit func(*Node)
	visit = func(n *Node) {
		if slices.ContainsFunc(n.Mitigations, func(m *Node) bool { return feasible[m] }) {
			return
		}
		if feasible[n] && !n.IsGroup() {
			nodes = append(nodes, n)
		}
		for _, child := range n.Children {
			visit(child)
		}
	}
	visit(t.Goal)
	return nodes
}

// markFeasible notes which nodes succeed when both sides do all that they can.
func markFeasible(n *Node, feasible map[*Node]bool) bool {
	met, countered := 0, false
	for _, child := range n.Children {
		if markFeasible(child, feasible) {
			met++
		}
	}
	for _, mitigation := range n.Mitigations {
		countered = markFeasible(mitigation, feasible) || countered
	}
	feasible[n] = met >= n.needs() && !countered
	return feasible[n]
}

// needs returns how many of its children a node needs.
func (n *Node) needs() int {
	if n.Gate == And {
		return len(n.Children)
	}
	return min(len(n.Children), 1)
}

// A candidate is one leaf, or the leaves of two other candidates.
type candidate struct {
	size        int
	leaf        *Node
	first, rest *candidate
}

func (c *candidate) leaves(into []*Node) []*Node {
	if c.leaf != nil {
		return append(into, c.leaf)
	}
	return c.rest.leaves(c.first.leaves(into))
}

type pathSearch struct {
	// keep is how many candidates a node hands up; cut is set if one had more.
	keep int
	cut  bool
}

// candidates returns the smallest choices of leaves that satisfy a node.
func (s *pathSearch) candidates(n *Node) []candidate {
	if len(n.Children) == 0 {
		return []candidate{{size: 1, leaf: n}}
	}
	found := s.candidates(n.Children[0])
	for _, child := range n.Children[1:] {
		next := s.candidates(child)
		if n.Gate != And {
			found = append(found, next...)
			continue
		}
		s.cut = s.cut || len(found)*len(next) > s.keep
		var joined []candidate
		for i := range found {
			// Both lists are sorted, so later pairs cannot be among the smallest.
			for j := range min(len(next), s.keep/(i+1)) {
				joined = append(joined, candidate{size: found[i].size + next[j].size, first: &found[i], rest: &next[j]})
			}
		}
		found = s.smallest(joined)
	}
	return s.smallest(found)
}

func (s *pathSearch) smallest(found []candidate) []candidate {
	slices.SortStableFunc(found, func(a, b candidate) int { return cmp.Compare(a.size, b.size) })
	s.cut = s.cut || len(found) > s.keep
	return slices.Clone(found[:min(len(found), s.keep)])
}

// A circuit tracks which gates are met as leaves are switched on and off.
type circuit struct {
	goal   *Node
	parent map[*Node]*Node
	// step numbers the distinct leaves, and copies lists the nodes of each.
	step      map[*Node]int
	copies    [][]*Node
	mitigated map[*Node]bool
}

func circuitOf(goal *Node) *circuit {
	c := &circuit{goal: goal, parent: map[*Node]*Node{}, step: map[*Node]int{}, mitigated: map[*Node]bool{}}
	feasible := map[*Node]bool{}
	markFeasible(goal, feasible)
	steps := map[string]int{}
	for n, at := range goal.Walk() {
		if at.Counters {
			c.mitigated[at.Parent] = c.mitigated[at.Parent] || feasible[n]
			continue
		}
		if _, attacks := c.parent[at.Parent]; !attacks && n != goal {
			continue
		}
		if c.parent[n] = at.Parent; len(n.Children) > 0 {
			continue
		}
		name := strings.ToLower(n.Label)
		if _, ok := steps[name]; !ok || name == "" {
			steps[name] = len(c.copies)
			c.copies = append(c.copies, nil)
		}
		c.step[n] = steps[name]
		c.copies[steps[name]] = append(c.copies[steps[name]], n)
	}
	return c
}

// toggle adds 1 or -1 to a step, and reports whether the goal is then reached.
// The change goes up only as far as it flips gates that are not blocked.
func (c *circuit) toggle(step, change int, met map[*Node]int, blocked map[*Node]bool) bool {
	for _, n := range c.copies[step] {
		for n != nil && !blocked[n] {
			needs := max(n.needs(), 1)
			was := met[n] >= needs
			if met[n] += change; was == (met[n] >= needs) {
				break
			}
			n = c.parent[n]
		}
	}
	return met[c.goal] >= max(c.goal.needs(), 1)
}

// minimal returns the steps of the leaves, in order, less those that repeats make needless.
func (c *circuit) minimal(leaves []*Node) []int {
	var steps []int
	for _, leaf := range leaves {
		steps = append(steps, c.step[leaf])
	}
	slices.Sort(steps)
	steps = slices.Compact(steps)
	met := map[*Node]int{}
	for _, step := range steps {
		c.toggle(step, 1, met, nil)
	}
	return slices.DeleteFunc(steps, func(step int) bool {
		needless := c.toggle(step, -1, met, nil)
		if !needless {
			c.toggle(step, 1, met, nil)
		}
		return needless
	})
}

func (c *circuit) reachesUnmitigated(steps []int) bool {
	met := map[*Node]int{}
	return slices.ContainsFunc(steps, func(step int) bool { return c.toggle(step, 1, met, c.mitigated) })
}
