package eval

import (
	"context"
	"encoding/json"
	"slices"

	"synat/internal/label"
	"synat/internal/thread"
	"synat/internal/tree"
)

// A Scoper is an extractor that reads only some of a thread's sentences.
type Scoper interface {
	// Scope returns the sentences that may hold an attack.
	Scope(ctx context.Context, t thread.Thread) ([]thread.Span, error)
}

// A Report is [Scores] with the figures that cost more to work out.
type Report struct {
	Threads int `json:"threads"`
	Scores
	// AHD and TEDS are the paper's distances between trees, over the threads
	// where either side has one.
	AHD  Mean `json:"ahd"`
	TEDS Mean `json:"teds"`
	// Scope counts sentences. One is gold if it holds a gold trigger.
	Scope Count `json:"scope,omitzero"`
}

// Add counts one thread.
func (r *Report) Add(gold, predicted *label.Record) {
	r.Threads++
	r.Scores.Add(gold, predicted)
	// A prediction may have come without the text that its spans lie in.
	guess := *predicted
	if guess.Thread = gold.Thread; guess.Check() != nil {
		guess = *predicted
	}
	if want, got := trees(gold), trees(&guess); len(want)+len(got) > 0 {
		r.AHD.add(tree.AHD(got, want))
		r.TEDS.add(tree.TEDS(got, want))
	}
}

func trees(record *label.Record) []tree.Tree {
	if record.Check() != nil {
		return nil
	}
	return slices.DeleteFunc(tree.Synthesize(*record), func(t tree.Tree) bool { return t.Lone() })
}

// AddScope counts the sentences that were picked from one thread.
func (r *Report) AddScope(gold *label.Record, scope []thread.Span) {
	for _, sentence := range gold.Sentences() {
		wanted := slices.ContainsFunc(gold.Events, func(e label.Event) bool { return sentence.Overlaps(e.Trigger) })
		picked := slices.ContainsFunc(scope, sentence.Overlaps)
		r.Scope.add(one(wanted && picked), one(wanted), one(picked))
	}
}

// A Mean averages values from 0 to 1.
type Mean struct {
	Sum     float64
	Threads int
}

func (m *Mean) add(value float64) {
	m.Sum += value
	m.Threads++
}

// Percent is the mean as a percentage.
func (m Mean) Percent() float64 { return 100 * m.Sum / float64(max(m.Threads, 1)) }

// MarshalJSON writes the percentage to one decimal place.
func (m Mean) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Distance json.Number `json:"distance"`
		Threads  int         `json:"threads"`
	}{rounded(m.Percent()), m.Threads})
}
