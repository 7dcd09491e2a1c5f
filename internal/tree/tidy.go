package tree

import "synat/internal/label"

// Tidy gives a node the gate that suits its children, after some came or went:
// none without children, and that of a group that is its only child.
func (n *Node) Tidy() {
	if len(n.Children) == 1 && n.Children[0].IsGroup() {
		if group := n.Children[0]; len(group.Mitigations) == 0 {
			n.Gate, n.GateBelief, n.Ordered, n.Children = group.Gate, group.GateBelief, group.Ordered, group.Children
		}
	}
	switch {
	case len(n.Children) == 0:
		n.Gate, n.GateBelief, n.Ordered, n.Children = "", label.Belief{}, false, nil
	case n.Gate == "":
		n.Gate = Or
	}
}
