package extract

import (
	"synat/internal/nn"
	"synat/internal/transition"
)

// The parts of the state that have a Stack-LSTM. The eighth, the buffer, needs
// none: the encoder has already read it from both ends.
const (
	triggerStack = iota
	argumentStack
	passedTriggerStack
	passedArgumentStack
	partialStack
	eventStack
	relationStack
	stackKinds
)

// The scorer's logits for each kind of choice. A PASS and its SHIFT share one,
// since only one of the two is ever legal.
var (
	// genChoice is between GEN-ARG and GEN-TRG.
	genChoice = nn.Range{Start: 0, End: 2}
	// argumentChoice is between no link and a link.
	argumentChoice = nn.Range{Start: 2, End: 4}
	// relationChoice is among no link, RIGHT, LEFT, and RIGHT between siblings.
	relationChoice = nn.Range{Start: 4, End: 8}
)

// choice returns the place of an action's logit within its kind of choice.
func choice(a transition.Action) int {
	switch {
	case a.Link == transition.And || a.Link == transition.Or:
		return 3
	case a.Move == transition.LeftPass || a.Move == transition.LeftShift:
		return 2
	case a.Link != transition.None || a.Move == transition.GenTrigger:
		return 1
	}
	return 0
}

// stateScorer holds the layers that score actions from a state.
type stateScorer struct {
	cells            [stackKinds]nn.LSTM
	linkTypes, facts *nn.Param
	argument, roles  *nn.Linear
	hidden, actions  *nn.Linear
}

// factKinds is the number of yes-or-no facts in run.facts.
const factKinds = 6

func newStateScorer(ps *nn.Params) (s stateScorer) {
	for i, name := range []string{"triggers", "arguments", "passed_triggers", "passed_arguments", "partial", "events", "relations"} {
		s.cells[i] = ps.LSTM("stack."+name, wordWidth, smallWidth)
	}
	s.linkTypes = ps.Table("link_types", int(transition.Or)+1, wordWidth)
	s.facts = ps.Table("facts", 1<<factKinds, smallWidth)
	s.argument = ps.Linear("argument", spanWidth+4*wordWidth+2*smallWidth, spanWidth, nn.Fast)
	s.roles = ps.Linear("roles", spanWidth, 2, nn.Exact)
	s.hidden = ps.Linear("state", (stackKinds+1)*smallWidth+wordWidth+spanWidth, wordWidth, nn.Exact)
	s.actions = ps.Linear("actions", wordWidth, relationChoice.End, nn.Exact)
	return s
}

// A run is the transition system at work on a reading.
type run struct {
	*reading
	*transition.State
	triggers *triggerSet
	empty    [stackKinds]*nn.Stack
}

func (r *reading) start(triggers *triggerSet) *run {
	run := &run{reading: r, State: transition.Start(len(r.words)), triggers: triggers}
	for i, cell := range r.net.scorer.cells {
		run.empty[i] = r.t.Stack(cell)
	}
	return run
}

func (r *run) item(i int) nn.Range { return nn.Range{Start: r.Items[i].Start, End: r.Items[i].End} }

// trigger returns a trigger item's index in the trigger set.
func (r *run) trigger(item int) int { return r.triggers.index(r.Items[item].Start) }

func (r *run) mean(words nn.Range) *nn.Matrix { return r.t.Mean(r.context, []nn.Range{words}) }

// score returns the logits of all choices in the current state, where focus
// describes the span or the pair that is to be decided on.
func (r *run) score(focus *nn.Matrix) *nn.Matrix {
	t, layers, stacks := r.t, &r.net.scorer, r.empty
	for kind, items := range [][]int{r.Triggers, r.Arguments, r.PassedTriggers, r.PassedArguments} {
		for _, item := range items {
			stacks[kind] = t.Push(stacks[kind], item, func() *nn.Matrix { return r.mean(r.item(item)) })
		}
	}
	for word := r.Next - r.Partial; word < r.Next; word++ {
		stacks[partialStack] = t.Push(stacks[partialStack], word, func() *nn.Matrix { return t.Rows(r.context, word) })
	}
	for kind, edges := range [][]transition.Edge{r.Events, r.Relations} {
		for i, edge := range edges {
			stacks[eventStack+kind] = t.Push(stacks[eventStack+kind], i, func() *nn.Matrix {
				linkType := t.Rows(t.Param(layers.linkTypes), int(edge.Link))
				return t.Add(r.mean(r.item(edge.From)), t.Add(linkType, t.Mul(linkType, r.mean(r.item(edge.To)))))
			})
		}
	}
	parts := []*nn.Matrix{focus, t.Rows(r.context, r.Next%r.Words), t.Rows(t.Param(layers.facts), r.facts())}
	for _, stack := range stacks {
		parts = append(parts, stack.Summary)
	}
	return t.Linear(layers.actions, t.GELU(t.Linear(layers.hidden, t.Join(parts...))))
}

// facts says, one bit each, how two facing triggers are linked already.
func (r *run) facts() (set int) {
	facing := r.Facing()
	if facing == transition.NoItem || !r.Items[facing].Trigger || !r.Items[r.Front].Trigger {
		return 0
	}
	for bit, fact := range [factKinds]bool{
		true, len(r.PassedTriggers) == 0,
		len(r.Goals(facing)) > 0, len(r.Steps(facing)) > 0, len(r.Goals(r.Front)) > 0, len(r.Steps(r.Front)) > 0,
	} {
		if fact {
			set |= 1 << bit
		}
	}
	return set
}

// scoreGen scores the choice of what the words in the partial stack become.
func (r *run) scoreGen() *nn.Matrix {
	return r.score(r.spans([]nn.Range{{Start: r.Next - r.Partial, End: r.Next}}))
}

// scoreArgument scores the link between a trigger and an argument, and its two roles.
func (r *run) scoreArgument(trigger, argument int) (actions, roles *nn.Matrix) {
	t := r.t
	around := r.surroundings([]nn.Range{r.item(trigger)}, []nn.Range{r.item(argument)})
	pair := t.GELU(t.Linear(r.net.scorer.argument, t.Join(t.Rows(r.triggers.vectors, r.trigger(trigger)), r.mean(r.item(argument)), around)))
	return r.score(pair), t.Linear(r.net.scorer.roles, pair)
}

// scoreRelation scores the link between the facing triggers, and returns their pair's row.
func (r *run) scoreRelation() (actions *nn.Matrix, row int) {
	row = pairRow(r.trigger(r.Facing()), r.trigger(r.Front))
	return r.score(r.t.Rows(r.triggers.pairs, row)), row
}

// facingArgument returns the two facing items as a trigger and an argument, if they are that.
func (r *run) facingArgument() (trigger, argument int, ok bool) {
	trigger, argument = r.Front, r.Facing()
	if !r.Items[trigger].Trigger {
		trigger, argument = argument, trigger
	}
	return trigger, argument, !r.Items[argument].Trigger
}

func chances(logits *nn.Matrix, row int, cols nn.Range) []float64 {
	return nn.Softmax(logits.Row(row)[cols.Start:cols.End])
}
