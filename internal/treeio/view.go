package treeio

import (
	"synat/internal/tree"
)

// A Description is what the formats say of a node, for those who draw their own.
type Description struct {
	Name string
	// Role is "goal", "method", "mitigation" or "counter-attack".
	Role string
	// Gate is "OR", "AND" or "SAND", or empty where there is no choice to show.
	Gate string
	// Confidence is a percentage, or empty where it was never estimated.
	Confidence string
	// Doubts is such as "doubtful link", or empty.
	Doubts string
}

// Describe words a node.
func Describe(n *tree.Node, at tree.Place) Description {
	return Description{nameOf(n), string(roleOf(at)), gateOf(n), percent(n.Belief), doubtNote(n)}
}

// An Analysis is a tree's attack paths, and the nodes that no mitigation covers.
type Analysis struct {
	Paths []Path `json:"paths"`
	// AllPaths is false if only the shortest paths are listed.
	AllPaths  bool   `json:"all_paths"`
	Uncovered []Step `json:"uncovered"`
}

// A Path is a [tree.Path] whose steps are named, not held.
type Path struct {
	Steps   []Step `json:"steps"`
	Covered bool   `json:"covered"`
}

// A Step names a node.
type Step struct {
	ID    string `json:"id"`
	Label string `json:"label"`
}

// Analyse lists at most limit paths.
func Analyse(t *tree.Tree, limit int) Analysis {
	paths, all := t.Paths(limit)
	a := Analysis{AllPaths: all, Uncovered: stepsOf(t.Uncovered())}
	for _, path := range paths {
		a.Paths = append(a.Paths, Path{stepsOf(path.Steps), path.Covered})
	}
	return a
}

func stepsOf(nodes []*tree.Node) []Step {
	steps := make([]Step, len(nodes))
	for i, n := range nodes {
		steps[i] = Step{n.ID, n.Label}
	}
	return steps
}
