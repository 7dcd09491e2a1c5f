package merge_test

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"synat/internal/merge"
	"synat/internal/tree"
)

func simple(goal, cwe, method string) *tree.Tree {
	return &tree.Tree{CWE: cwe, Goal: &tree.Node{Label: goal, Gate: tree.Or, Children: []*tree.Node{{Label: method}}}}
}

func TestTheLessAGoalSaysTheMoreElseMustAgree(t *testing.T) {
	for _, c := range []struct {
		a, b *tree.Tree
		same bool
	}{
		{simple("Steal the user's session cookies using XSS", "CWE-79", "XSS"), simple("Cookie theft", "", "Sniff"), true},
		{simple("Take over any user's account", "CWE-352", "CSRF"), simple("Account takeover", "CWE-352", "Forge request"), true},
		{simple("RCE", "CWE-502", "Send gadget"), simple("Execute arbitrary code", "CWE-502", "Upload pickle"), true},
		{simple("RCE", "CWE-502", "Send gadget"), simple("RCE", "CWE-787", "Overflow heap"), false},
		{simple("Recover key", "CWE-327", "Factor modulus"), simple("Find key", "CWE-327", "Count letters"), false},
		{simple("Recover key", "CWE-327", "Factor modulus"), simple("Find key", "CWE-326", "Factoring the modulus"), true},
		{simple("Read reports", "CWE-22", "Traverse"), simple("View all reports", "CWE-639", "Change id"), false},
		{simple("Read files", "CWE-22", "Traverse"), simple("Delete files", "CWE-22", "Traverse"), false},
		{simple("Crash nginx", "CWE-476", "Send header"), simple("Crash Apache", "CWE-476", "Send header"), false},
		{simple("!!!", "", "a"), simple("???", "", "a"), false},
		{simple("窃取密码", "", "a"), simple("删除文件", "", "a"), false},
	} {
		a, _ := merge.Keys(c.a)
		if b, _ := merge.Keys(c.b); (a == b) != c.same {
			t.Errorf("%q has key %q, and %q has %q", c.a.Goal.Label, a, c.b.Goal.Label, b)
		}
	}
}

func TestPlaceholderGoalsAreNoReasonToMerge(t *testing.T) {
	_, a := merge.Keys(simple("root", "", "Pick lock"))
	if _, b := merge.Keys(simple("root", "", "Bribe guard")); a == b {
		t.Errorf("both have the loose key %q", a)
	}
}

func TestOppositeAdviceIsNotMerged(t *testing.T) {
	var trees []tree.Tree
	for _, advice := range []string{"Use MD5", "Don’t use MD5", "Using MD5"} {
		trees = append(trees, tree.Tree{Goal: &tree.Node{Label: "Crack password", Mitigations: []*tree.Node{{Label: advice}}}})
	}
	var got []string
	for _, n := range merge.Trees(trees...).Goal.Mitigations {
		got = append(got, n.Label)
	}
	if !slices.Equal(got, []string{"Use MD5", "Don’t use MD5"}) {
		t.Errorf("the mitigations are %q", got)
	}
}

var leaves = []string{"pick lock", "bribe guard", "cut power", "copy badge"}

func drawNode(t *rapid.T, label string, depth int, count *int) *tree.Node {
	*count++
	n := &tree.Node{Label: label, Evidence: []tree.Evidence{{Thread: fmt.Sprint(*count)}}}
	if label != "" && slices.Contains(leaves, label) {
		return n
	}
	n.Gate = rapid.SampledFrom([]tree.Gate{tree.And, tree.Or}).Draw(t, "gate")
	choices := leaves
	if depth < 2 {
		// An inner node's name is its own, since merging pools the ways of namesakes.
		choices = append([]string{"", fmt.Sprint("stage s", *count)}, leaves...)
	}
	for _, child := range rapid.SliceOfNDistinct(rapid.SampledFrom(choices), 1, 3, rapid.ID).Draw(t, "children") {
		n.Children = append(n.Children, drawNode(t, child, depth+1, count))
	}
	if label == "" {
		n.Evidence = nil
	}
	return n
}

func reached(n *tree.Node, done int) bool {
	if len(n.Children) == 0 {
		return done>>slices.Index(leaves, n.Label)&1 == 1
	}
	if n.Gate == tree.And {
		return !slices.ContainsFunc(n.Children, func(child *tree.Node) bool { return !reached(child, done) })
	}
	return slices.ContainsFunc(n.Children, func(child *tree.Node) bool { return reached(child, done) })
}

func evidenceIn(t *tree.Tree) (count int) {
	for n := range t.Walk() {
		count += len(n.Evidence)
	}
	return count
}

func TestAMergeHasExactlyTheAttacksAndEvidenceOfItsParts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var parts, copies []tree.Tree
		count, evidence := 0, 0
		for i := range rapid.IntRange(2, 4).Draw(t, "parts") {
			parts = append(parts, tree.Tree{Goal: drawNode(t, "open vault", 0, &count)})
			copies, evidence = append(copies, parts[i].Clone()), evidence+evidenceIn(&parts[i])
		}
		merged := merge.Trees(copies...)
		if err := merged.Validate(); err != nil || evidenceIn(&merged) != evidence {
			t.Fatalf("%v; %d pieces of evidence became %d", err, evidence, evidenceIn(&merged))
		}
		for done := range 1 << len(leaves) {
			if reached(merged.Goal, done) != slices.ContainsFunc(parts, func(part tree.Tree) bool { return reached(part.Goal, done) }) {
				t.Fatalf("the merge differs on steps %04b", done)
			}
		}
	})
}
