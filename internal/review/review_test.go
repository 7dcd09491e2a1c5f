package review_test

import (
	"fmt"
	"strings"
	"testing"

	"synat/internal/review"
	"synat/internal/tree"
)

func vault() *tree.Tree {
	t := &tree.Tree{Goal: &tree.Node{Label: "Open vault", Gate: tree.Or, Children: []*tree.Node{
		{Label: "Pick lock", Mitigations: []*tree.Node{{Label: "Fit alarm"}}, Evidence: []tree.Evidence{{Thread: "1"}}},
		{Gate: tree.And, Children: []*tree.Node{{Label: "Bribe guard"}, {Label: "Cut power"}}},
	}}}
	t.Number()
	return t
}

func sketch(n *tree.Node) string {
	pieces := []string{n.ID, string(n.Gate)}
	for _, child := range n.Children {
		pieces = append(pieces, "(", sketch(child), ")")
	}
	for _, mitigation := range n.Mitigations {
		pieces = append(pieces, "[", sketch(mitigation), "]")
	}
	return strings.Join(pieces, "")
}

func TestApply(t *testing.T) {
	for script, want := range map[string]string{
		"remove n5; remove n6":     "n1or(n2[n3])",
		"move n2 n5":               "n1or(n4and(n5or(n2[n3]))(n6))",
		"move n3 n1":               "n1or(n2)(n4and(n5)(n6))[n3]",
		"add n2 Bump; gate n4 OR":  "n1or(n2or(n7)[n3])(n4or(n5)(n6))",
		"move n4 n5":               "under itself",
		"move n1 n3":               "under itself",
		"remove n1":                "reject the tree instead",
		"gate n2 and":              "a node that has methods",
		"label n9 x":               `no node "n9"`,
		"label n2":                 "empty",
		"add n2 bump | other lock": "no thread of this tree has those words",
	} {
		edited, got := vault(), ""
		for step := range strings.SplitSeq(script, "; ") {
			fields := strings.SplitN(step+" ", " ", 3)
			err := review.Apply(edited, review.Change{Op: review.Op(fields[0]), Node: fields[1], Value: strings.TrimSpace(fields[2])}, nil)
			if got = sketch(edited.Goal); err != nil {
				got = fmt.Sprint(err)
			}
		}
		if failed := strings.Contains(got, ": "); got != want && (!failed || !strings.Contains(got, want)) {
			t.Errorf("%s: got %s, want %s", script, got, want)
		}
	}
}

func TestReplaceKeepsWhatTheFileCannotHold(t *testing.T) {
	edited, file := vault(), vault()
	edited.CWE, file.Goal.Children = "CWE-1", file.Goal.Children[:1]
	file.Goal.Children[0].Evidence = nil
	review.Replace(edited, *file)
	if sketch(edited.Goal) != "n1or(n2[n3])" || edited.CWE != "CWE-1" || len(edited.Goal.Children[0].Evidence) != 1 {
		t.Errorf("got %s, %+v", sketch(edited.Goal), edited)
	}
}

func TestReadabilityFallsAsATreeGetsVaguer(t *testing.T) {
	last := 1.0
	for _, labels := range [][2]string{
		{"Steal session cookie", "XSS in comment form"},
		{"Steal session cookie", "Change value"},
		{"Find $x_1$", "Factor modulus"},
		{"Exploit", "Use it"},
	} {
		score := review.Readability(&tree.Tree{Goal: &tree.Node{Label: labels[0], Children: []*tree.Node{{Label: labels[1]}}}})
		if score >= last || score <= 0 {
			t.Errorf("%q scores %v after %v", labels, score, last)
		}
		last = score
	}
}
