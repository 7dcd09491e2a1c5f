package prompted

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"synat/internal/extract"
	"synat/internal/label"
	"synat/internal/thread"
)

// Scoped is the paper's own arrangement: an LLM picks the sentences, and the
// transition model reads them.
type Scoped struct {
	Model *extract.Model
	Scoper
}

// Extract labels a thread.
func (s Scoped) Extract(ctx context.Context, t thread.Thread) (label.Record, error) {
	return s.Model.ExtractIn(ctx, s.Scoper, t)
}

// Version changes with either model.
func (s Scoped) Version() string { return s.Model.Version() + "+" + s.Scoper.Version() }

// Mixed sends to an LLM only the threads that a local extractor is unsure of.
type Mixed struct {
	Local label.Extractor
	LLM   *Direct
	// Below is the mean confidence under which the local extractor counts as unsure.
	Below float64

	threads, sent atomic.Int64
}

// Extract labels a thread.
func (m *Mixed) Extract(ctx context.Context, t thread.Thread) (label.Record, error) {
	m.threads.Add(1)
	record, err := m.Local.Extract(ctx, t)
	if err != nil || confidence(&record) >= m.Below {
		return record, err
	}
	m.sent.Add(1)
	return m.LLM.Extract(ctx, t)
}

// Sent returns how many threads went to the LLM, and of how many.
func (m *Mixed) Sent() (sent, threads int) { return int(m.sent.Load()), int(m.threads.Load()) }

// Version changes with either extractor, and with the threshold.
func (m *Mixed) Version() string {
	return fmt.Sprintf("%s+%s@%g", m.Local.Version(), m.LLM.Version(), m.Below)
}

// Jobs returns how many threads can be labelled at once.
func (m *Mixed) Jobs() int { return m.LLM.Jobs() }

// confidence is the mean over a record's events and links, and 1 if it has none.
func confidence(r *label.Record) float64 {
	if len(r.Events) == 0 {
		return 1
	}
	sum, count := 0.0, len(r.Events)
	for _, event := range r.Events {
		sum += event.Confidence
	}
	for _, gate := range r.AchievedBy {
		for _, step := range slices.Concat(gate.Ways...) {
			sum, count = sum+gate.Links[step].Confidence, count+1
		}
	}
	return sum / float64(count)
}
