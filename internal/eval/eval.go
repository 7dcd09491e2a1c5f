// Package eval scores predicted labels against gold ones. Every figure is
// micro-averaged: counts are summed over the threads, then divided.
package eval

import (
	"cmp"
	"maps"
	"slices"

	"synat/internal/label"
	"synat/internal/thread"
)

// Scores are the counts over some threads. The zero value has counted none.
type Scores struct {
	// Event counts the events that [Pair] matches.
	Event Count `json:"event"`
	// Target and Instrument are right on matched events if they share a stem.
	Target     Count `json:"target"`
	Instrument Count `json:"instrument"`
	// Relation sums the three kinds. One is right if both its ends are matched.
	Relation   Count `json:"relation"`
	AchievedBy Count `json:"achieved_by"`
	And        Count `json:"and"`
	Or         Count `json:"or"`
	// Tree counts the threads with at least one achieved_by link.
	Tree Count `json:"tree"`
	// Mitigation counts spans that overlap.
	Mitigation Count `json:"mitigation"`
	// The exact figures ask for the very same offsets.
	TriggerExact    Count `json:"trigger_exact"`
	TargetExact     Count `json:"target_exact"`
	InstrumentExact Count `json:"instrument_exact"`
	CWE             Share `json:"cwe,omitzero"`
	Stride          Share `json:"stride,omitzero"`
	// WholeTree counts, of the threads with a gold tree, those with every
	// relation right and none too many.
	WholeTree Share     `json:"whole_tree"`
	SureLinks SureLinks `json:"sure_links"`
}

// Score scores each gold record against the predicted one with the same id. A
// thread that has no prediction is taken to have no events.
func Score(gold, predicted []label.Record) Scores {
	var scores Scores
	for i, guess := range Align(gold, predicted) {
		scores.Add(&gold[i], &guess)
	}
	return scores
}

// Align returns the prediction for each gold record: the last one with its id,
// or else its thread with no labels. Two sites may use one id, so a prediction
// with the same source leads.
func Align(gold, predicted []label.Record) []label.Record {
	type name struct{ source, id string }
	byName, byID := map[name]*label.Record{}, map[string]*label.Record{}
	for i := range predicted {
		guess := &predicted[i]
		byName[name{guess.Source, guess.ID}], byID[guess.ID] = guess, guess
	}
	aligned := make([]label.Record, len(gold))
	for i := range gold {
		aligned[i].Thread = gold[i].Thread
		if guess := cmp.Or(byName[name{gold[i].Source, gold[i].ID}], byID[gold[i].ID]); guess != nil {
			aligned[i] = *guess
		}
	}
	return aligned
}

// Add counts one thread.
func (s *Scores) Add(gold, predicted *label.Record) {
	matches := Pair(gold.Events, predicted.Events)
	s.addEvents(gold.Events, predicted.Events, matches)
	s.addRelations(gold, predicted, matches)
	found := min(overlapping(gold.Mitigations, predicted.Mitigations), overlapping(predicted.Mitigations, gold.Mitigations))
	s.Mitigation.add(found, len(gold.Mitigations), len(predicted.Mitigations))
	if gold.CWE != "" {
		s.CWE.add(gold.CWE == predicted.CWE)
	}
	if gold.Stride != "" {
		s.Stride.add(gold.Stride == predicted.Stride)
	}
}

func (s *Scores) addEvents(gold, predicted []label.Event, matches []Match) {
	role := func(count *Count, span func(*label.Event) *thread.Span, right func(a, b *thread.Span) bool) {
		for i := range gold {
			count.Gold += one(span(&gold[i]) != nil)
		}
		for i := range predicted {
			count.Predicted += one(span(&predicted[i]) != nil)
		}
		for _, match := range matches {
			count.Hit += one(right(span(&gold[match.Gold]), span(&predicted[match.Predicted])))
		}
	}
	trigger := func(e *label.Event) *thread.Span { return &e.Trigger }
	target := func(e *label.Event) *thread.Span { return e.Target }
	instrument := func(e *label.Event) *thread.Span { return e.Instrument }
	s.Event.add(len(matches), len(gold), len(predicted))
	role(&s.Target, target, ShareStem)
	role(&s.Instrument, instrument, ShareStem)
	role(&s.TriggerExact, trigger, samePlace)
	role(&s.TargetExact, target, samePlace)
	role(&s.InstrumentExact, instrument, samePlace)
}

func samePlace(a, b *thread.Span) bool {
	return a != nil && b != nil && a.Part == b.Part && a.Start == b.Start && a.End == b.End
}

func (s *Scores) addRelations(gold, predicted *label.Record, matches []Match) {
	// Both sides name an event by its index in gold. An unmatched prediction
	// gets a negative name, which no gold relation has.
	goldNames, names := map[int]int{}, map[int]int{}
	for i, event := range gold.Events {
		goldNames[event.ID] = i
	}
	for i, event := range predicted.Events {
		names[event.ID] = -1 - i
	}
	for _, match := range matches {
		names[predicted.Events[match.Predicted].ID] = match.Gold
	}
	want, got := relations(gold, goldNames), relations(predicted, names)
	kinds := map[label.Relation]*Count{label.AchievedBy: &s.AchievedBy, label.And: &s.And, label.Or: &s.Or}
	var has, says bool
	for pair := range want {
		kinds[pair.Kind].add(one(got[pair]), 1, 0)
		s.Relation.add(one(got[pair]), 1, 0)
		has = has || pair.Kind == label.AchievedBy
	}
	doubted := doubtedLinks(predicted, names)
	for pair := range got {
		kinds[pair.Kind].Predicted++
		s.Relation.Predicted++
		if pair.Kind == label.AchievedBy {
			says = true
			s.SureLinks.Predicted++
			s.SureLinks.Sure += one(!doubted[pair])
			s.SureLinks.Right += one(!doubted[pair] && want[pair])
		}
	}
	s.Tree.add(one(has && says), one(has), one(says))
	if has {
		s.WholeTree.add(maps.Equal(want, got))
	}
}

func relations(record *label.Record, names map[int]int) map[label.Pair]bool {
	set := map[label.Pair]bool{}
	for _, pair := range record.Relations() {
		pair.A, pair.B = names[pair.A], names[pair.B]
		if pair.Kind != label.AchievedBy && pair.A > pair.B {
			pair.A, pair.B = pair.B, pair.A
		}
		set[pair] = true
	}
	return set
}

// doubtedLinks finds the links that are shown with a mark of doubt: their own,
// or that of the step.
func doubtedLinks(record *label.Record, names map[int]int) map[label.Pair]bool {
	doubtful := map[int]bool{}
	for _, event := range record.Events {
		doubtful[event.ID] = event.Doubtful
	}
	doubted := map[label.Pair]bool{}
	for _, gate := range record.AchievedBy {
		for _, step := range slices.Concat(gate.Ways...) {
			link := label.Pair{Kind: label.AchievedBy, A: names[gate.Event], B: names[step]}
			doubted[link] = gate.Links[step].Doubtful || doubtful[step]
		}
	}
	return doubted
}

// overlapping counts the mitigations that overlap any of the others.
func overlapping(mitigations, others []label.Mitigation) (n int) {
	for _, m := range mitigations {
		n += one(slices.ContainsFunc(others, func(other label.Mitigation) bool { return m.Span.Overlaps(other.Span) }))
	}
	return n
}
