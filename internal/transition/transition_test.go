package transition

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// wander takes random legal actions to the end, which must come within the bound.
func wander(t *rapid.T) *State {
	words := rapid.IntRange(0, 24).Draw(t, "words")
	s := Start(words)
	for taken := 0; !s.Done(); taken++ {
		if taken > words*(words+3) {
			t.Fatalf("%d actions did not finish %d words", taken, words)
		}
		s.Apply(rapid.SampledFrom(s.Legal(nil)).Draw(t, "action"))
	}
	return s
}

func follow(g *Graph, words int) (s *State, moves []Move) {
	for s = Start(words); !s.Done(); {
		action := g.Next(s)
		s.Apply(action)
		moves = append(moves, action.Move)
	}
	return s, moves
}

func TestAnyRunEndsWithoutACycle(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := wander(t)
		s.Infer(func(_, _ Edge) {})
		if len(s.Legal(nil))+len(s.PassedTriggers)+len(s.PassedArguments) > 0 || len(s.Triggers)+len(s.Arguments) != len(s.Items) {
			t.Fatalf("unfinished: %+v", s)
		}
		for goal := range s.Items {
			frontier := []int{goal}
			for range s.Items {
				var next []int
				for _, item := range frontier {
					next = append(next, s.Steps(item)...)
				}
				slices.Sort(next)
				frontier = slices.Compact(next)
			}
			if len(frontier) > 0 {
				t.Fatalf("a cycle below item %d: %v", goal, s.Relations)
			}
			steps := slices.Concat(s.Ways(goal, func(a, b int) float64 { return float64((a + b) % 2) })...)
			if slices.Sort(steps); !slices.Equal(steps, s.Steps(goal)) {
				t.Fatalf("the ways hold %v, the steps are %v", steps, s.Steps(goal))
			}
		}
		for _, edge := range s.Events {
			if !s.Items[edge.From].Trigger || s.Items[edge.To].Trigger || s.Argument(edge.From, edge.Link) != edge.To {
				t.Fatalf("bad argument %v in %v", edge, s.Events)
			}
		}
	})
}

func TestTheOracleRebuildsWhateverCanBeBuilt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := wander(t)
		edges := slices.SortedFunc(slices.Values(slices.Concat(want.Events, want.Relations)), func(a, b Edge) int { return cmp.Compare(a.To, b.To) })
		if got, _ := follow(&Graph{want.Items, edges}, want.Words); !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v, want %+v", got, want)
		}
	})
}

func TestMovesOfASentence(t *testing.T) {
	// "steal the cookie by sniffing or XSS"
	g := &Graph{
		Items: []Item{{0, 1, true}, {2, 3, false}, {4, 5, true}, {6, 7, true}},
		Edges: []Edge{{0, 1, Target}, {0, 2, AchievedBy}, {2, 3, Or}},
	}
	s, moves := follow(g, 7)
	const want = "[GEN-SHIFT GEN-TRG NO-SHIFT O-DELETE GEN-SHIFT GEN-ARG DEP-SHIFT O-DELETE GEN-SHIFT GEN-TRG ARG-PASS RIGHT-SHIFT " +
		"O-DELETE GEN-SHIFT GEN-TRG ARG-PASS RIGHT-PASS RIGHT-PASS NO-SHIFT]"
	if got := fmt.Sprintf("%v", moves); got != want {
		t.Errorf("got %s", got)
	}
	s.Infer(func(_, _ Edge) {})
	if ways := s.Ways(0, nil); !reflect.DeepEqual(ways, [][]int{{2}, {3}}) {
		t.Errorf("the transitive rule gave the ways %v", ways)
	}
}

func TestReducingKeepsEveryChainAndNoShortcut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		whole := wander(t)
		reduced := &State{Relations: slices.Clone(whole.Relations)}
		reduced.Reduce()
		for _, edge := range whole.Relations {
			others := &State{Relations: slices.DeleteFunc(slices.Clone(reduced.Relations), func(e Edge) bool { return e == edge })}
			if edge.Link == AchievedBy && others.reaches(edge.From, edge.To) == slices.Contains(reduced.Relations, edge) {
				t.Fatalf("%v in %v, reduced to %v", edge, whole.Relations, reduced.Relations)
			}
		}
	})
}
