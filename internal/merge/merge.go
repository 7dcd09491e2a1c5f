package merge

import (
	"cmp"
	"slices"

	"synat/internal/label"
	"synat/internal/thread"
	"synat/internal/tree"
	"synat/internal/words"
)

// Trees joins trees under the first one's goal, and uses up their nodes. Every
// way of any of them becomes a way of the result, so steps that were all needed
// stay so. Nodes that say the same become one, with the evidence of both, and
// the best attested come first.
func Trees(trees ...tree.Tree) tree.Tree {
	merged := trees[0]
	if len(trees) == 1 {
		return merged
	}
	m := merger{keys: map[string]string{}}
	goal := m.key(Action(merged.Goal.Label))
	goals := []*tree.Node{merged.Goal}
	for _, t := range trees[1:] {
		goals = append(goals, t.Goal)
		for _, domain := range t.Domains {
			if !slices.ContainsFunc(merged.Domains, func(d tree.Domain) bool { return d.ID == domain.ID }) {
				merged.Domains = append(merged.Domains, domain)
			}
		}
	}
	for i := 0; i < len(goals); i++ {
		goals = append(goals, m.detach(goals[i], goal)...)
	}
	merged.Goal = m.join(goals, merged.Defence)
	taken := map[string]bool{}
	for n := range merged.Walk() {
		if taken[n.ID] {
			n.ID = ""
		}
		taken[n.ID] = true
	}
	merged.Number()
	return merged
}

// A merger remembers labels' keys, since duplicates repeat their labels.
type merger struct{ keys map[string]string }

func (m merger) key(label string) string {
	key, ok := m.keys[label]
	if !ok {
		key = labelKey(label)
		m.keys[label] = key
	}
	return key
}

// detach removes and returns the methods that only repeat the goal, as "A by B"
// and "B by A" would leave, so that nothing is a means to itself.
func (m merger) detach(n *tree.Node, goal string) (repeats []*tree.Node) {
	n.Children = slices.DeleteFunc(n.Children, func(child *tree.Node) bool {
		group := child.IsGroup()
		if !group && m.key(child.Label) == goal {
			repeats = append(repeats, child)
			return true
		}
		repeats = append(repeats, m.detach(child, goal)...)
		return group && len(child.Children) == 0
	})
	return repeats
}

// join makes one node of several that say the same.
func (m merger) join(nodes []*tree.Node, defence bool) *tree.Node {
	joined := *nodes[0]
	if len(nodes) == 1 {
		joined.Tidy()
		return &joined
	}
	joined.Evidence, joined.Values = nil, nil
	var children, mitigations []*tree.Node
	for _, n := range nodes {
		joined.Belief, joined.Link = surer(joined.Belief, n.Belief), surer(joined.Link, n.Link)
		joined.Note = cmp.Or(joined.Note, n.Note)
		joined.Evidence = append(joined.Evidence, n.Evidence...)
		if joined.Values == nil {
			joined.Values = n.Values
		}
		mitigations = append(mitigations, n.Mitigations...)
		if n.Gate == tree.And && len(n.Children) > 1 && !joined.IsGroup() {
			children = append(children, &tree.Node{Gate: tree.And, GateBelief: n.GateBelief, Ordered: n.Ordered, Children: n.Children})
		} else {
			children = append(children, n.Children...)
		}
	}
	joined.Evidence = distinct(joined.Evidence)
	joined.Children, joined.Mitigations = m.joinEqual(children, defence), m.joinEqual(mitigations, !defence)
	slices.SortStableFunc(joined.Mitigations, byEvidence)
	if !joined.IsGroup() {
		joined.Gate, joined.GateBelief, joined.Ordered = tree.Or, label.Belief{}, false
		slices.SortStableFunc(joined.Children, byEvidence)
	}
	joined.Tidy()
	return &joined
}

func (m merger) joinEqual(nodes []*tree.Node, defence bool) (joined []*tree.Node) {
	var order []string
	equal := map[string][]*tree.Node{}
	for _, n := range nodes {
		key := m.key(n.Label)
		if n.IsGroup() {
			key = nodeKey(n)
		} else if defence {
			key += " | " + words.Stance(n.Label) // "Don't use MD5" is not "Use MD5"
		}
		if equal[key] == nil {
			order = append(order, key)
		}
		equal[key] = append(equal[key], n)
	}
	for _, key := range order {
		joined = append(joined, m.join(equal[key], defence))
	}
	return joined
}

func byEvidence(a, b *tree.Node) int { return cmp.Compare(support(b), support(a)) }

func support(n *tree.Node) int {
	if n.IsGroup() {
		return support(n.Children[0])
	}
	return len(n.Evidence)
}

// surer returns the stronger belief. What a person gave has none, and is sure.
func surer(a, b label.Belief) label.Belief {
	if a.Confidence != 0 && (b.Confidence == 0 || b.Confidence > a.Confidence) {
		return b
	}
	return a
}

func distinct(evidence []tree.Evidence) []tree.Evidence {
	type place struct {
		source, thread string
		span           thread.Span
	}
	seen := make(map[place]bool, len(evidence))
	return slices.DeleteFunc(evidence, func(e tree.Evidence) bool {
		at := place{e.Source, e.Thread, e.Span}
		repeated := seen[at]
		seen[at] = true
		return repeated
	})
}
