package extract

import (
	"math"
	"slices"
	"strings"

	"synat/internal/label"
	"synat/internal/nn"
	"synat/internal/phrase"
	"synat/internal/thread"
)

// A candidate is an action that may become an event. Labels mark one mention of
// an action, so the network splits its belief among them; a candidate sums it up again.
type candidate struct {
	// mentions index the trigger set, surest first. The first speaks for all.
	mentions  []int
	chance    float64
	key       phrase.Key
	arguments [len(roles)]proposal
}

// candidates is what tags and pointers make of a window, before any transition.
type candidates struct {
	*reading
	triggers *triggerSet
	// tagged holds each mention's own probability.
	tagged []proposal
	// byMention is set for the mentions that speak for a candidate.
	byMention []*candidate
	// serves holds, by such mentions, the chance that the first is a step to the second.
	serves [][]float64
}

// twoEvents is the summed probability past which mentions with unequal targets are distinct events.
const twoEvents = 1.5

func (r *reading) candidates(t *thread.Thread, settings *Settings) *candidates {
	c := &candidates{reading: r, tagged: r.tagged(triggerTag)}
	if len(c.tagged) == 0 {
		return nil
	}
	spans := rangesOf(c.tagged)
	c.triggers, c.byMention = &triggerSet{spans: spans, vectors: r.spans(spans)}, make([]*candidate, len(spans))
	pointers := r.pointers(spans, c.triggers.vectors, nil)
	order := make([]int, len(spans))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return surestFirst(c.tagged[a], c.tagged[b]) })
	var all []*candidate
	for _, i := range order {
		own := &candidate{mentions: []int{i}, chance: c.tagged[i].chance, arguments: r.pointed(pointers, i, spans[i])}
		event := label.Event{Trigger: r.span(t, spans[i])}
		if target := own.arguments[0]; target.chance >= settings.Target {
			event.Target = new(r.span(t, target.Range))
		}
		own.key = phrase.KeyOf(t, event)
		if same := slices.IndexFunc(all, own.repeats); same >= 0 {
			all[same].mentions = append(all[same].mentions, i)
			all[same].chance += settings.Repeats * own.chance
		} else {
			all, c.byMention[i] = append(all, own), own
		}
	}
	if len(spans) > 1 {
		c.link(all)
	}
	return c
}

// repeats reports whether two name one action, on targets that don't disagree.
func (c *candidate) repeats(other *candidate) bool {
	if c.key.Action != other.key.Action || c.key.Kind != other.key.Kind && c.key.Kind != "" && other.key.Kind != "" {
		return false
	}
	ours, theirs := strings.Fields(c.key.Target), strings.Fields(other.key.Target)
	agree := len(ours) == 0 || len(theirs) == 0 || slices.ContainsFunc(ours, func(word string) bool { return slices.Contains(theirs, word) })
	return c.key.Target == other.key.Target || agree && c.chance+other.chance < twoEvents
}

// link pools the goals of each candidate's mentions.
func (c *candidates) link(all []*candidate) {
	logits, count := c.relate(c.triggers, func(mention int) float64 { return c.tagged[mention].chance }), len(c.tagged)
	speaker := make([]int, count)
	for _, one := range all {
		for _, mention := range one.mentions {
			speaker[mention] = one.mentions[0]
		}
	}
	c.serves = make([][]float64, count)
	for _, step := range all {
		serves, total := make([]float64, count), 0.0
		for _, mention := range step.mentions {
			total += c.tagged[mention].chance
		}
		for _, mention := range step.mentions {
			// A goal has to be a real event, and another one.
			row := logits.Row(mention)[:count]
			for goal := range row {
				if speaker[goal] != speaker[mention] {
					row[goal] += float32(math.Log(c.tagged[goal].chance))
				} else if goal != mention {
					row[goal] = nn.Impossible
				}
			}
			for goal, p := range nn.Softmax(row) {
				serves[speaker[goal]] += p * c.tagged[mention].chance / total
			}
		}
		c.serves[step.mentions[0]] = serves
	}
}

// items returns the spans that the transition system will decide on.
func (c *candidates) items(settings *Settings) (list items) {
	var arguments []proposal
	for mention, one := range c.byMention {
		if one != nil && mix(one.chance, 1, settings.EventMix) >= settings.Event && one.chance >= settings.Event/2 {
			list.add(c.tagged[mention].Range, true)
			for _, argument := range one.arguments {
				arguments = append(arguments, proposal{argument.Range, argument.chance * one.chance})
			}
		}
	}
	slices.SortStableFunc(arguments, surestFirst)
	for _, argument := range arguments {
		list.add(argument.Range, false)
	}
	return list
}
