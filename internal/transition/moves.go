package transition

import (
	"fmt"
	"slices"
)

// A Move is one of the twelve rows of the paper's Table 3.
type Move uint8

// The moves. A PASS sets the facing item aside to reach the next. A linking SHIFT
// ties the last one and stores the front item; NoShift stores it when none is left.
const (
	GenTrigger Move = iota
	GenArgument
	DepShift
	TriggerPass
	ArgumentPass
	RightShift // RIGHT: the facing trigger is achieved by the front one, or is its sibling
	RightPass
	LeftShift // LEFT: the front trigger is achieved by the facing one
	LeftPass
	GenShift
	NoShift
	Delete
)

func (m Move) String() string {
	return [...]string{
		"GEN-TRG", "GEN-ARG", "DEP-SHIFT", "TRG-PASS", "ARG-PASS", "RIGHT-SHIFT", "RIGHT-PASS", "LEFT-SHIFT", "LEFT-PASS",
		"GEN-SHIFT", "NO-SHIFT", "O-DELETE",
	}[m]
}

// An Action is a move and the type of the link that it makes.
type Action struct {
	Move Move
	Link Link
}

// Legal appends the actions that may be taken. Where items face each other, the
// first is the pass that makes no link. Only a finished state has none.
func (s *State) Legal(actions []Action) []Action {
	facing := s.Facing()
	switch {
	case s.Front == NoItem:
		return s.wordActions(actions)
	case facing == NoItem:
		return append(actions, Action{Move: NoShift})
	case !s.Items[facing].Trigger:
		return s.offer(append(actions, Action{Move: ArgumentPass}), ArgumentPass, ArgumentPass, Target, Instrument)
	case !s.Items[s.Front].Trigger:
		return s.offer(append(actions, Action{Move: TriggerPass}), TriggerPass, DepShift, Target, Instrument)
	}
	actions = s.offer(append(actions, Action{Move: RightPass}), RightPass, RightShift, AchievedBy, And, Or)
	return s.offer(actions, LeftPass, LeftShift, AchievedBy)
}

func (s *State) wordActions(actions []Action) []Action {
	if s.Partial > 0 {
		actions = append(actions, Action{Move: GenTrigger}, Action{Move: GenArgument})
	} else if s.Next < s.Words {
		actions = append(actions, Action{Move: Delete})
	}
	if s.Next < s.Words {
		actions = append(actions, Action{Move: GenShift})
	}
	return actions
}

// offer appends the allowed links. A shift is kept for the last trigger on the
// stack: taken earlier, it would rule out links that nothing has looked at.
func (s *State) offer(actions []Action, pass, shift Move, links ...Link) []Action {
	move := pass
	if len(s.Triggers) == 1 {
		move = shift
	}
	for _, link := range links {
		if action := (Action{move, link}); s.allows(s.Edge(action)) {
			actions = append(actions, action)
		}
	}
	return actions
}

func (s *State) allows(edge Edge) bool {
	if edge.Link == Target || edge.Link == Instrument {
		return s.Argument(edge.From, edge.Link) == NoItem
	}
	return edge.Link != AchievedBy || !s.reaches(edge.To, edge.From)
}

// Edge returns the link that a linking action would make.
func (s *State) Edge(a Action) Edge {
	if a.Move == ArgumentPass || a.Move == LeftPass || a.Move == LeftShift {
		return Edge{s.Front, s.Facing(), a.Link}
	}
	return Edge{s.Facing(), s.Front, a.Link}
}

// Apply takes an action. It panics on an illegal one, which is a fault in the caller.
func (s *State) Apply(a Action) {
	var legal [5]Action
	if !slices.Contains(s.Legal(legal[:0]), a) {
		panic(fmt.Sprintf("transition: %v is illegal", a))
	}
	if a.Link == Target || a.Link == Instrument {
		s.Events = append(s.Events, s.Edge(a))
	} else if a.Link != None {
		s.Relations = append(s.Relations, s.Edge(a))
	}
	switch a.Move {
	case Delete:
		s.Next++
	case GenShift:
		s.Next++
		s.Partial++
	case GenTrigger, GenArgument:
		s.Items = append(s.Items, Item{s.Next - s.Partial, s.Next, a.Move == GenTrigger})
		s.Front, s.Partial = len(s.Items)-1, 0
	case ArgumentPass:
		moveTop(&s.Arguments, &s.PassedArguments)
	case TriggerPass, RightPass, LeftPass:
		moveTop(&s.Triggers, &s.PassedTriggers)
	case DepShift, RightShift, LeftShift, NoShift:
		s.store()
	}
}

// store puts the passed items back, and the front one on top of its stack.
func (s *State) store() {
	for len(s.PassedTriggers) > 0 {
		moveTop(&s.PassedTriggers, &s.Triggers)
	}
	for len(s.PassedArguments) > 0 {
		moveTop(&s.PassedArguments, &s.Arguments)
	}
	if s.Items[s.Front].Trigger {
		s.Triggers = append(s.Triggers, s.Front)
	} else {
		s.Arguments = append(s.Arguments, s.Front)
	}
	s.Front = NoItem
}

func moveTop(from, to *[]int) {
	last := len(*from) - 1
	*from, *to = (*from)[:last], append(*to, (*from)[last])
}
