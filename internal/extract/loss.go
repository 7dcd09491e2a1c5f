package extract

import (
	"slices"

	"synat/internal/label"
	"synat/internal/nn"
	"synat/internal/transition"
)

// The weights of the losses beside the paper's combined one.
const (
	focusWeight   = 0.25
	pointerWeight = 0.5
	goalWeight    = 1.5
	gateWeight    = 1.5
	classWeight   = 1
)

var tagWeights = [tagKinds]float32{triggerTag: 1.5, argumentTag: 0.15, mitigationTag: 0.3}

// Learn adds the examples' gradients to the tape's, and returns their loss.
// Lambda weighs the structured hinge on types against the cross-entropy on actions.
func (m *Model) Learn(t *nn.Tape, examples []*Example, lambda float32) (loss float64) {
	windows := make([]*window, len(examples))
	for i, e := range examples {
		windows[i] = e.window
	}
	readings := m.net.encode(t, windows, func(i int, g glance) func(nn.Range) bool {
		marked := goldIn(g.window, examples[i].record).marked(len(g.words))
		for word, right := range marked {
			loss += t.CrossEntropy(g.logits, word, focusLogits, focusWeight, right)
		}
		return func(sentence nn.Range) bool {
			return slices.Contains(marked[sentence.Start:sentence.End], 1) || g.promises(sentence, trainingFocus)
		}
	})
	for i, r := range readings {
		if r == nil {
			continue
		}
		l := lesson{reading: r, gold: goldIn(r.window, examples[i].record), lambda: lambda}
		l.classes(examples[i].record, &m.Config)
		l.tagging()
		l.structure()
		loss += l.loss
	}
	t.Backward()
	return loss
}

// A lesson sums the losses of one example.
type lesson struct {
	*reading
	*gold
	lambda float32
	loss   float64
}

func (l *lesson) expect(logits *nn.Matrix, row int, cols nn.Range, weight float32, right ...int) {
	l.loss += l.t.CrossEntropy(logits, row, cols, weight, right...)
}

func (l *lesson) classes(record *label.Record, config *Config) {
	l.expect(l.class, 0, treeLogits, classWeight, min(len(l.relations), 1))
	for kind := range classKinds {
		if class := config.classOf(record, kind); class >= 0 && len(l.events) > 0 {
			l.expect(l.class, 0, config.classLogits(kind), classWeight, class)
		}
	}
}

func (l *lesson) tagging() {
	tags := make([][tagKinds]int, len(l.words))
	mark := func(kind int, span nn.Range) {
		for i := span.Start; i < span.End; i++ {
			tags[i][kind] = min(begin+i-span.Start, inside)
		}
	}
	for _, e := range l.events {
		mark(triggerTag, e.trigger)
		for _, argument := range e.arguments {
			mark(argumentTag, argument)
		}
	}
	for _, mitigation := range l.mitigations {
		mark(mitigationTag, mitigation.span)
	}
	for i := range tags {
		for kind, tag := range tags[i] {
			l.expect(l.tags, i, tagLogits(kind), tagWeights[kind], tag)
		}
	}
}

// structure covers the pointers, the pairs and the transitions.
func (l *lesson) structure() {
	triggers := &triggerSet{}
	for _, e := range l.events {
		triggers.spans = append(triggers.spans, e.trigger)
	}
	proposed := rangesOf(l.tagged(triggerTag))
	var arguments [][len(roles)]proposal
	if len(l.events) > 0 {
		triggers.vectors = l.spans(triggers.spans)
		arguments = l.pointing(triggers)
		l.countering(triggers)
	}
	if len(l.events) > 1 {
		l.goals(triggers)
	}
	l.transitions(l.start(triggers), proposed, arguments)
}

func (l *lesson) pointing(triggers *triggerSet) (proposed [][len(roles)]proposal) {
	pointers, all := l.pointers(triggers.spans, triggers.vectors, nil), nn.Range{End: len(l.words)}
	for i, e := range l.events {
		for role, span := range e.arguments {
			l.expect(pointers, i*pointerKinds+2*role, all, pointerWeight, span.Start)
			l.expect(pointers, i*pointerKinds+2*role+1, all, pointerWeight, max(span.End-1, 0))
		}
		proposed = append(proposed, l.pointed(pointers, i, e.trigger))
	}
	return proposed
}

func (l *lesson) countering(triggers *triggerSet) {
	for _, mitigation := range l.mitigations {
		if span := []nn.Range{mitigation.span}; mitigation.counters >= 0 && len(l.events) > 1 {
			pointers := l.pointers(span, l.spans(span), triggers.spans)
			l.expect(pointers, countered, nn.Range{End: len(l.words)}, pointerWeight, triggers.spans[mitigation.counters].Start)
		}
	}
}

func (l *lesson) goals(triggers *triggerSet) {
	logits, goals := l.relate(triggers, func(int) float64 { return 1 }), make([][]int, len(l.events))
	for _, edge := range l.relations {
		if edge.Link == transition.AchievedBy {
			goals[edge.To] = append(goals[edge.To], edge.From)
		} else {
			l.expect(triggers.logits, pairRow(edge.From, edge.To), nn.Range{Start: gateAnd, End: gateOr + 1}, gateWeight, int(edge.Link-transition.And))
		}
	}
	for step, right := range goals {
		if len(right) == 0 {
			right = []int{step}
		}
		l.expect(logits, step, nn.Range{End: len(l.events)}, goalWeight, right...)
	}
}

// transitions follows the oracle, and scores each state in which prediction
// would have a real choice. This is the paper's combined loss.
func (l *lesson) transitions(r *run, triggers []nn.Range, arguments [][len(roles)]proposal) {
	decoys := slices.Clone(triggers)
	for _, pair := range arguments {
		decoys = append(decoys, rangesOf(pair[:])...)
	}
	graph := l.graph(decoys)
	for !r.Done() {
		action := graph.Next(r.State)
		if r.Facing() != transition.NoItem {
			l.linking(r, action, arguments)
		} else if span := (nn.Range{Start: r.Next - r.Partial, End: r.Next}); action.Move == transition.GenTrigger ||
			action.Move == transition.GenArgument && slices.ContainsFunc(triggers, func(t nn.Range) bool { return overlap(t, span) }) {
			l.expect(r.scoreGen(), 0, genChoice, 1-l.lambda, choice(action))
		}
		r.Apply(action)
	}
}

func (l *lesson) linking(r *run, action transition.Action, arguments [][len(roles)]proposal) {
	trigger, argument, isArgument := r.facingArgument()
	if !isArgument {
		logits, row := r.scoreRelation()
		l.expect(logits, 0, relationChoice, 1-l.lambda, choice(action))
		l.typing(r.triggers.logits, row*r.triggers.logits.Cols+relationType, action.Link, transition.AchievedBy, transition.Or)
		return
	}
	proposed := slices.ContainsFunc(arguments[r.trigger(trigger)][:], func(p proposal) bool { return overlap(p.Range, r.item(argument)) })
	if proposed || action.Link != transition.None {
		logits, roles := r.scoreArgument(trigger, argument)
		l.expect(logits, 0, argumentChoice, 1-l.lambda, choice(action))
		l.typing(roles, 0, action.Link, transition.Target, transition.Instrument)
	}
}

// typing adds a link's term of the structured hinge. The cost of a typed graph
// is its count of wrong types, so the hinge splits into one term for each link.
func (l *lesson) typing(scores *nn.Matrix, place int, right, first, last transition.Link) {
	if right == transition.None {
		return
	}
	var rivals []nn.Structure
	for link := first; link <= last; link++ {
		if link != right {
			rivals = append(rivals, nn.Structure{Places: []int{place + int(link-first)}, Cost: 1})
		}
	}
	l.loss += l.t.Hinge(scores, l.lambda, nn.Structure{Places: []int{place + int(right-first)}}, rivals)
}
