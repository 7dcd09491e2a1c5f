package tree

import (
	"errors"
	"fmt"
	"slices"
)

// MaxDepth is the most levels that a tree may have below its goal. Trees that
// people draw have about ten.
const MaxDepth = 200

// Validate reports the first way in which a tree from outside is not well
// formed. Nodes may still lack ids, for [Tree.Number] to give.
func (t *Tree) Validate() error {
	if t.Goal == nil {
		return errors.New("the tree has no goal")
	}
	ids := map[string]bool{}
	for n, at := range t.Walk() {
		var fault string
		switch {
		case at.Depth > MaxDepth:
			fault = fmt.Sprintf("is more than %d levels deep", MaxDepth)
		case n.ID != "" && ids[n.ID]:
			fault = fmt.Sprintf("has the id %.40q, as another node does", n.ID)
		case slices.Contains(n.Children, nil) || slices.Contains(n.Mitigations, nil):
			fault = "has null in place of a node"
		case n.Gate != And && n.Gate != Or && (n.Gate != "" || len(n.Children) > 1):
			fault = fmt.Sprintf("has the gate %.40q, not %q or %q", n.Gate, And, Or)
		case !isShare(n.Confidence) || !isShare(n.Link.Confidence) || !isShare(n.GateBelief.Confidence):
			fault = "has a confidence that is not between 0 and 1"
		}
		if fault != "" {
			return fmt.Errorf("node %.40q %s", n.Label, fault)
		}
		ids[n.ID] = true
	}
	return nil
}

func isShare(x float64) bool { return x >= 0 && x <= 1 }
