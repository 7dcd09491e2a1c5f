package tree_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"synat/internal/tree"
)

func step(name string, mitigations ...*tree.Node) *tree.Node {
	return &tree.Node{Label: name, Mitigations: mitigations}
}

func over(name string, g tree.Gate, children ...*tree.Node) *tree.Node {
	return &tree.Node{Label: name, Gate: g, Children: children}
}

func labelsOf(nodes []*tree.Node) string {
	var names []string
	for _, n := range nodes {
		names = append(names, n.Label)
	}
	slices.Sort(names)
	return strings.Join(names, "")
}

// reached is the plain meaning of a tree, to check the bounded search against.
func reached(n *tree.Node, steps string, mitigated bool) bool {
	met := 0
	for _, child := range n.Children {
		if reached(child, steps, mitigated) {
			met++
		}
	}
	switch {
	case mitigated && n.Mitigations != nil:
		return false
	case n.Children == nil:
		return strings.Contains(steps, n.Label)
	}
	return met == len(n.Children) || met > 0 && n.Gate == tree.Or
}

func drawNode(t *rapid.T, depth int) *tree.Node {
	n := step(rapid.SampledFrom(strings.Split("abcde", "")).Draw(t, "label"))
	if rapid.IntRange(0, 5).Draw(t, "mitigated") == 5 {
		n.Mitigations = []*tree.Node{step("m")}
	}
	for range rapid.IntRange(0, min(depth*3, 3)).Draw(t, "children") {
		n.Gate = rapid.SampledFrom([]tree.Gate{tree.And, tree.Or}).Draw(t, "gate")
		n.Children = append(n.Children, drawNode(t, depth-1))
	}
	return n
}

func TestPathsAreExactlyTheMinimalSets(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tr := tree.Tree{Goal: drawNode(t, 3)}
		sets := []string{""}
		for _, name := range "abcde" {
			for _, set := range sets {
				sets = append(sets, set+string(name))
			}
		}
		want := slices.DeleteFunc(sets, func(set string) bool {
			return !reached(tr.Goal, set, false) ||
				strings.ContainsFunc(set, func(r rune) bool { return reached(tr.Goal, strings.ReplaceAll(set, string(r), ""), false) })
		})
		paths, all := tr.Paths(100)
		for _, path := range paths {
			if set := labelsOf(path.Steps); !slices.Contains(want, set) || path.Covered == reached(tr.Goal, set, true) {
				t.Fatalf("%s: path %s, covered %t, is not among %v", sketch(tr.Goal), set, path.Covered, want)
			}
		}
		if all && len(paths) != len(want) {
			t.Fatalf("%s: %d paths, want %v", sketch(tr.Goal), len(paths), want)
		}
	})
}

// choices returns a tree with 2 to the n paths.
func choices(n int) tree.Tree {
	goal := over("goal", tree.And)
	for i := range n {
		goal.Children = append(goal.Children, over("", tree.Or, over("", tree.And, step(fmt.Sprint("a", i)), step(fmt.Sprint("b", i))), step(fmt.Sprint("c", i))))
	}
	return tree.Tree{Goal: goal}
}

func TestAHugeTreeGivesItsShortestPaths(t *testing.T) {
	huge := choices(300)
	paths, all := huge.Paths(5)
	if all || len(paths) != 5 || len(paths[0].Steps) != 300 || len(paths[4].Steps) != 301 {
		t.Errorf("got %d paths, all %t, the first of %d steps", len(paths), all, len(paths[0].Steps))
	}
}

func BenchmarkPaths(b *testing.B) {
	huge := choices(200)
	for b.Loop() {
		huge.Paths(20)
	}
}

func TestUncoveredNodes(t *testing.T) {
	shielded := over("s", tree.Or, step("a"))
	shielded.Mitigations = []*tree.Node{step("m")}
	for want, goal := range map[string]*tree.Node{
		"bg": over("g", tree.Or, shielded, step("b")),
		"b":  over("g", tree.And, shielded, step("b")),
		"":   over("g", tree.Or, shielded, step("b", step("m"))),
		"cg": over("g", tree.Or, step("c", step("m", step("counter-attack")))),
	} {
		if got := labelsOf((&tree.Tree{Goal: goal}).Uncovered()); got != want {
			t.Errorf("%s: got %q, want %q", sketch(goal), got, want)
		}
	}
}

func TestDistances(t *testing.T) {
	forest := func(goals ...*tree.Node) (trees []tree.Tree) {
		for _, goal := range goals {
			trees = append(trees, tree.Tree{Goal: goal})
		}
		return trees
	}
	log, safe := step("Read log"), step("Open safe")
	truth := forest(over("Steal key", tree.Or, log, safe))
	for name, c := range map[string]struct {
		predicted []tree.Tree
		ahd, teds float64
	}{
		"other order":  {forest(over("steal key", tree.Or, safe, log)), 0, 0},
		"nothing":      {nil, 1, 1},
		"one word":     {forest(over("Steal token", tree.Or, log, safe)), 0.5 / 3, 0},
		"other gate":   {forest(over("Steal key", tree.And, log, safe)), 0, 1},
		"extra method": {forest(over("Steal key", tree.Or, log, safe, step("Ask"))), 1.0 / 4, 1.0 / 3},
		"lost method":  {forest(over("Steal key", tree.Or, log)), 1.0 / 3, 0.5},
		"extra tree":   {append(forest(over("Crash", tree.Or, step("Flood"))), truth...), 2.0 / 5, 1.0 / 3},
	} {
		ahd, teds := tree.AHD(c.predicted, truth), tree.TEDS(c.predicted, truth)
		if math.Abs(ahd-c.ahd)+math.Abs(teds-c.teds) > 1e-9 {
			t.Errorf("%s: AHD %v and TEDS %v, want %v and %v", name, ahd, teds, c.ahd, c.teds)
		}
	}
}
