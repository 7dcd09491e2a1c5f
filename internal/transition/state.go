// Package transition is SynAT's transition system: a state, twelve moves that
// turn words into events and relations, and an oracle. It knows no scores.
// Whatever picks among the legal actions, a run ends and its links form no cycle.
package transition

import "slices"

// An Item is a trigger or an argument: the words from Start up to End.
type Item struct {
	Start, End int
	Trigger    bool
}

// A Link is the type of a tie between two items.
type Link uint8

// The links. None lets a move pass an item without tying it.
const (
	None Link = iota
	Target
	Instrument
	AchievedBy
	And
	Or
)

// An Edge ties two items, given by their indexes. From is always a trigger: the
// one that has the argument To, or that is achieved by the trigger To.
type Edge struct {
	From, To int
	Link     Link
}

// NoItem is the Front of a buffer that starts with a plain word.
const NoItem = -1

// A State has the paper's eight parts. The top of a stack is its last element.
type State struct {
	// Items lists all that was generated; the parts refer to it by index.
	Items []Item

	Triggers, Arguments             []int // ξ and τ
	PassedTriggers, PassedArguments []int // ξ′ and τ′
	// Partial, e, is the number of words just before Next that will form an item.
	Partial int
	// The buffer, β, is the item Front and then the words from Next up to Words.
	Front, Next, Words int
	Events, Relations  []Edge // E and R
}

// Start returns the first state for a text of so many words.
func Start(words int) *State { return &State{Front: NoItem, Words: words} }

// Done reports whether the run has ended.
func (s *State) Done() bool { return s.Front == NoItem && s.Partial == 0 && s.Next == s.Words }

// Facing returns the stacked item that the front one may be linked to now, or NoItem.
// A trigger meets the arguments and then the triggers; an argument meets the triggers.
func (s *State) Facing() int {
	switch {
	case s.Front == NoItem:
		return NoItem
	case s.Items[s.Front].Trigger && len(s.Arguments) > 0:
		return s.Arguments[len(s.Arguments)-1]
	case len(s.Triggers) > 0:
		return s.Triggers[len(s.Triggers)-1]
	}
	return NoItem
}

// Argument returns the item that fills a trigger's role, or NoItem.
func (s *State) Argument(trigger int, role Link) int {
	for _, edge := range s.Events {
		if edge.From == trigger && edge.Link == role {
			return edge.To
		}
	}
	return NoItem
}

// Steps returns the triggers that directly achieve a goal.
func (s *State) Steps(goal int) (steps []int) {
	for _, edge := range s.Relations {
		if edge.From == goal && edge.Link == AchievedBy {
			steps = append(steps, edge.To)
		}
	}
	slices.Sort(steps)
	return steps
}

// Goals returns the triggers that a step directly achieves.
func (s *State) Goals(step int) (goals []int) {
	for _, edge := range s.Relations {
		if edge.To == step && edge.Link == AchievedBy {
			goals = append(goals, edge.From)
		}
	}
	return goals
}
