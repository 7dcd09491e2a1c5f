package extract

import (
	"math"
	"slices"

	"synat/internal/label"
	"synat/internal/logistic"
	"synat/internal/nn"
	"synat/internal/thread"
	"synat/internal/transition"
)

// findings gathers one thread's record, window by window.
type findings struct {
	*Model
	record label.Record
	votes  classVotes
	// hasTree is the highest probability of a tree in any window.
	hasTree float64
}

func (m *Model) newFindings(t thread.Thread) *findings {
	return &findings{
		Model:  m,
		record: label.Record{Thread: t, Events: []label.Event{}, AchievedBy: []label.Gate{}, Mitigations: []label.Mitigation{}},
	}
}

func (f *findings) add(r *reading) {
	found := r.candidates(&f.record.Thread, &f.Settings)
	if found == nil {
		return
	}
	hasTree, leastLink := chances(r.class, 0, treeLogits)[1], f.Settings.Link
	f.hasTree = max(f.hasTree, hasTree)
	if hasTree < f.Settings.Tree/2 {
		leastLink = math.Inf(1)
	}
	d := decode(found, &f.Settings, leastLink)
	if hasTree > f.Settings.Tree && d.bestLink > 0 && d.bestLink < leastLink {
		d = decode(found, &f.Settings, 0.99*d.bestLink)
	}
	events, gates := len(f.record.Events), len(f.record.AchievedBy)
	itemOf := appendState(&f.record, r.window, d.State, d.joint)
	weight := 0.0
	for i := events; i < len(f.record.Events); i++ {
		event := &f.record.Events[i]
		item := itemOf[event.ID]
		event.Belief, weight = f.Calibration.Event.belief(d.eventScores[item]), weight+d.eventScores[item]
		// Overlapping arguments share one item, but each event keeps its own words.
		for role, span := range []*thread.Span{event.Target, event.Instrument} {
			if span != nil {
				*span = r.span(&f.record.Thread, found.byMention[d.trigger(item)].arguments[role].Range)
			}
		}
	}
	for i := gates; i < len(f.record.AchievedBy); i++ {
		f.believeGate(&f.record.AchievedBy[i], d, itemOf)
	}
	if weight > 0 {
		f.addMitigations(d, f.record.Events[events:])
		f.vote(&f.votes, r, weight)
	}
}

// believeGate scores each link, and the gate by its least sure link and pair of steps.
func (f *findings) believeGate(gate *label.Gate, d *decoder, itemOf map[int]int) {
	gate.Links = map[int]label.Belief{}
	weakest, grouping := 1.0, 1.0
	for _, pair := range gate.Relations() {
		a, b := itemOf[pair.A], itemOf[pair.B]
		switch pair.Kind {
		case label.AchievedBy:
			score := d.linkScores[transition.Edge{From: a, To: b, Link: transition.AchievedBy}]
			gate.Links[pair.B], weakest = f.Calibration.Link.belief(score), min(weakest, score)
		case label.And:
			grouping = min(grouping, d.joint(a, b))
		case label.Or:
			grouping = min(grouping, 1-d.joint(a, b))
		}
	}
	if len(gate.Links) > 1 {
		gate.Belief = f.Calibration.Gate.belief(weakest * grouping)
	}
}

func (f *findings) addMitigations(d *decoder, events []label.Event) {
	proposals := slices.DeleteFunc(d.tagged(mitigationTag), func(p proposal) bool { return p.chance < f.Settings.Mitigation })
	if len(proposals) == 0 {
		return
	}
	var triggers []nn.Range
	for _, item := range d.Triggers {
		triggers = append(triggers, d.item(item))
	}
	spans := rangesOf(proposals)
	pointers := d.pointers(spans, d.spans(spans), triggers)
	for i, p := range proposals {
		logits := pointers.Row(i*pointerKinds + countered)
		word := slices.Index(logits, slices.Max(logits))
		event := events[slices.IndexFunc(triggers, func(trigger nn.Range) bool { return trigger.Start == word })]
		f.record.Mitigations = append(f.record.Mitigations, label.Mitigation{
			Span: d.span(&f.record.Thread, p.Range), Counters: event.ID, Belief: f.Calibration.Mitigation.belief(p.chance),
		})
	}
}

func (f *findings) finish() label.Record {
	if f.votes.weight > 0 {
		f.classify(&f.record, &f.votes)
	}
	if len(f.record.AchievedBy) > 0 && f.stems[cweClass] != nil && f.topic() < f.Settings.Topic {
		f.record.AchievedBy = []label.Gate{}
	}
	return f.record
}

// topic sums four signs of a security thread, which seldom all err together: a
// tree, a sentence that the scope favours, and a clear CWE by stems and by encoding.
func (f *findings) topic() float64 {
	t, cwes := &f.record.Thread, f.classLogits(cweClass)
	return logistic.Odds(f.hasTree)/2 + 2*logistic.Odds(slices.Max(f.Scorer.Scores(t.Sentences()))) +
		float64(slices.Max(f.stems[cweClass].Logits(t))) + logistic.Odds(slices.Max(f.votes.sums[cwes.Start:cwes.End-1])/f.votes.weight)
}
