// Package label defines the labelled format: a thread with its events, the
// relations between them, its mitigations and its class. Training data, an
// extractor's output and reviewed trees all take this shape.
package label

import (
	"slices"

	"synat/internal/thread"
)

// A Record is a thread and what was found in it.
type Record struct {
	thread.Thread
	Events      []Event      `json:"events"`
	AchievedBy  []Gate       `json:"achieved_by"`
	Mitigations []Mitigation `json:"mitigations"`
	// Pairs stand in for AchievedBy in the SynAT authors' labels.
	Pairs []Pair `json:"pairs,omitempty"`
	// CWE is the weakness that the main attack uses, such as "CWE-79".
	CWE          string `json:"cwe,omitempty"`
	CWEBelief    Belief `json:"cwe_belief,omitzero"`
	Stride       Stride `json:"stride,omitempty"`
	StrideBelief Belief `json:"stride_belief,omitzero"`
	// Checksum is the CRC-32 of the three parts, in a record that is Detached from them.
	Checksum uint32 `json:"checksum,omitempty"`
}

// A Belief is how far to trust one prediction. Given labels leave it zero.
type Belief struct {
	// Confidence estimates the chance that the prediction is right.
	Confidence float64 `json:"confidence,omitempty"`
	// Doubtful is set where the extractor advises checking the text.
	Doubtful bool `json:"doubtful,omitempty"`
}

// An Event is one attacker action.
type Event struct {
	ID         int          `json:"id"`
	Trigger    thread.Span  `json:"trigger"`
	Target     *thread.Span `json:"target,omitempty"`
	Instrument *thread.Span `json:"instrument,omitempty"`
	Belief
}

// A Gate says how an event is achieved: by any one of the ways, each of which
// needs all of its steps. Its Belief is in that grouping, and stays zero for a
// single step.
type Gate struct {
	Event int     `json:"event"`
	Ways  [][]int `json:"ways"`
	// Links holds, by step, the belief that the step serves the event.
	Links map[int]Belief `json:"links,omitempty"`
	Belief
}

// A Mitigation is advice against one event.
type Mitigation struct {
	Span     thread.Span `json:"span"`
	Counters int         `json:"counters"`
	Belief
}

// A Relation is a kind of tie between two events.
type Relation string

// The relations. And and Or hold between the steps of one parent.
const (
	AchievedBy Relation = "achieved_by"
	And        Relation = "and"
	Or         Relation = "or"
)

// A Pair is one relation. For AchievedBy, B is the means to A.
type Pair struct {
	Kind Relation `json:"kind"`
	A    int      `json:"a"`
	B    int      `json:"b"`
}

// Relations lists every relation that the record's gates and pairs state.
func (r *Record) Relations() []Pair {
	pairs := append([]Pair(nil), r.Pairs...)
	for _, gate := range r.AchievedBy {
		pairs = append(pairs, gate.Relations()...)
	}
	return pairs
}

// Relations lists the link to each step, and the relation between each two.
func (g Gate) Relations() (pairs []Pair) {
	for w, way := range g.Ways {
		for s, step := range way {
			pairs = append(pairs, Pair{AchievedBy, g.Event, step})
			for _, partner := range way[:s] {
				pairs = append(pairs, Pair{And, partner, step})
			}
			for _, other := range g.Ways[:w] {
				for _, rival := range other {
					pairs = append(pairs, Pair{Or, rival, step})
				}
			}
		}
	}
	return pairs
}

// Spans lists every trigger, argument and mitigation.
func (r *Record) Spans() (spans []thread.Span) {
	for _, span := range r.spans() {
		spans = append(spans, *span)
	}
	return spans
}

func (r *Record) spans() (spans []*thread.Span) {
	for i, event := range r.Events {
		spans = append(spans, &r.Events[i].Trigger, event.Target, event.Instrument)
	}
	for i := range r.Mitigations {
		spans = append(spans, &r.Mitigations[i].Span)
	}
	return slices.DeleteFunc(spans, func(span *thread.Span) bool { return span == nil })
}

// A Stride is the STRIDE class of an attack's goal.
type Stride string

// Strides lists the classes in the order of the acronym.
var Strides = []Stride{
	"spoofing", "tampering", "repudiation", "information-disclosure", "denial-of-service", "elevation-of-privilege",
}
