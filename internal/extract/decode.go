package extract

import (
	"math"

	"synat/internal/nn"
	"synat/internal/transition"
)

// A decoder drives a run by taking the best legal action in each state.
type decoder struct {
	*run
	found    *candidates
	settings *Settings
	// leastLink is the score that a link needs, and bestLink the highest seen.
	leastLink, bestLink float64

	// The scores of what was built, by trigger item and by edge.
	eventScores map[int]float64
	linkScores  map[transition.Edge]float64
}

func decode(found *candidates, settings *Settings, leastLink float64) *decoder {
	d := &decoder{
		run: found.start(found.triggers), found: found, settings: settings, leastLink: leastLink,
		eventScores: map[int]float64{}, linkScores: map[transition.Edge]float64{},
	}
	// The proposals fix which words are shifted; the scorer decides the rest.
	proposed := &transition.Graph{Items: found.items(settings)}
	for !d.Done() {
		action := proposed.Next(d.State)
		switch {
		case action.Move == transition.GenTrigger:
			action = d.generate()
		case d.Facing() != transition.NoItem:
			action = d.link()
		}
		d.Apply(action)
	}
	d.Infer(func(inferred, because transition.Edge) { d.linkScores[inferred] = d.linkScores[because] })
	d.Reduce()
	return d
}

func (d *decoder) generate() transition.Action {
	tagged := d.found.byMention[d.triggers.index(d.Next-d.Partial)].chance
	score := mix(min(tagged, 1), chances(d.scoreGen(), 0, genChoice)[1], d.settings.EventMix)
	if score < d.settings.Event {
		return transition.Action{Move: transition.GenArgument}
	}
	d.eventScores[len(d.Items)] = score
	return transition.Action{Move: transition.GenTrigger}
}

// link takes the action whose score most exceeds its threshold, or else passes.
func (d *decoder) link() transition.Action {
	legal := d.Legal(nil)
	weigh := d.weighRelations
	if _, _, isArgument := d.facingArgument(); isArgument {
		weigh = d.weighArguments
	}
	best, bestMargin, bestScore := legal[0], 1.0, 0.0
	weigh(legal[1:], func(action transition.Action, score, least float64) {
		if score/least >= bestMargin {
			best, bestMargin, bestScore = action, score/least, score
		}
	})
	if best != legal[0] {
		d.linkScores[d.Edge(best)] = bestScore
	}
	return best
}

type offer func(action transition.Action, score, least float64)

// hingeSharpness turns hinge scores, whose margin is 1, into rough logits.
const hingeSharpness = 2

func typeChances(scores []float32) []float64 {
	logits := make([]float32, len(scores))
	for i, score := range scores {
		logits[i] = hingeSharpness * score
	}
	return nn.Softmax(logits)
}

func (d *decoder) weighArguments(actions []transition.Action, offer offer) {
	trigger, argument, _ := d.facingArgument()
	proposals := d.found.byMention[d.trigger(trigger)].arguments
	for _, action := range actions {
		role := action.Link - transition.Target
		if !overlap(proposals[role].Range, d.item(argument)) {
			continue
		}
		logits, types := d.scoreArgument(trigger, argument)
		scored := chances(logits, 0, argumentChoice)[1] * typeChances(types.Data[:len(roles)])[role]
		offer(action, mix(proposals[role].chance, scored, d.settings.ArgumentMix), [...]float64{d.settings.Target, d.settings.Instrument}[role])
	}
}

func (d *decoder) weighRelations(actions []transition.Action, offer offer) {
	logits, _ := d.scoreRelation()
	scored := chances(logits, 0, relationChoice)
	ends := math.Pow(d.eventScores[d.Facing()]*d.eventScores[d.Front], d.settings.Ends)
	for _, action := range actions {
		edge, score := d.Edge(action), scored[choice(action)]
		if edge.Link == transition.AchievedBy {
			score = ends * mix(d.found.serves[d.trigger(edge.To)][d.trigger(edge.From)], score, d.settings.LinkMix)
			d.bestLink = max(d.bestLink, score)
			offer(action, score, d.leastLink)
		} else if (d.joint(edge.From, edge.To) > 0.5) == (edge.Link == transition.And) {
			offer(action, ends*score, d.settings.Sibling)
		}
	}
}

// joint returns the chance that two steps are both needed, shifted so that the
// setting's threshold falls at one half.
func (d *decoder) joint(a, b int) float64 {
	logits := d.triggers.logits.Row(pairRow(d.trigger(a), d.trigger(b)))
	types := typeChances(logits[relationType+1:][:2])
	and := mix(nn.Softmax(logits[gateAnd : gateOr+1])[0], types[0], 0.5)
	return and * (1 - d.settings.And) / (and*(1-d.settings.And) + (1-and)*d.settings.And)
}
