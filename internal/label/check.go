package label

import (
	"fmt"
	"slices"

	"synat/internal/thread"
)

// Check returns the first fault in a record's labels: a span that is not the
// text at its offsets, or one that [Record.CheckLinks] finds.
func (r *Record) Check() error {
	for _, event := range r.Events {
		for _, span := range []*thread.Span{&event.Trigger, event.Target, event.Instrument} {
			if err := r.checkSpan(span); err != nil {
				return fmt.Errorf("event %d: %w", event.ID, err)
			}
		}
	}
	for i, mitigation := range r.Mitigations {
		if err := r.checkSpan(&mitigation.Span); err != nil {
			return fmt.Errorf("mitigation %d: %w", i+1, err)
		}
	}
	return r.CheckLinks()
}

// CheckLinks returns the first fault that shows without the text: an id that is
// repeated or unknown, an unknown class, or a cycle of gates.
func (r *Record) CheckLinks() error {
	known := make(map[int]bool, len(r.Events))
	for _, event := range r.Events {
		if known[event.ID] {
			return fmt.Errorf("two events have the id %d", event.ID)
		}
		known[event.ID] = true
	}
	for i, mitigation := range r.Mitigations {
		if mitigation.Counters != 0 && !known[mitigation.Counters] {
			return fmt.Errorf("mitigation %d counters event %d, which does not exist", i+1, mitigation.Counters)
		}
	}
	for _, pair := range r.Relations() {
		if !slices.Contains([]Relation{AchievedBy, And, Or}, pair.Kind) {
			return fmt.Errorf("%q is not a relation: use achieved_by, and, or", pair.Kind)
		}
		for _, id := range []int{pair.A, pair.B} {
			if !known[id] {
				return fmt.Errorf("a relation names event %d, which does not exist", id)
			}
		}
	}
	if r.Stride != "" && !slices.Contains(Strides, r.Stride) {
		return fmt.Errorf("%q is not a STRIDE class: use one of %v", r.Stride, Strides)
	}
	return r.checkCycles()
}

func (r *Record) checkSpan(span *thread.Span) error {
	if span == nil {
		return nil
	}
	if !slices.Contains(thread.Parts, span.Part) {
		return fmt.Errorf("%q is not a part: use title, question or answer", span.Part)
	}
	text := r.Text(span.Part)
	if span.Start < 0 || span.Start >= span.End || span.End > len(text) {
		return fmt.Errorf("%d to %d is no span of the %s, which has %d bytes", span.Start, span.End, span.Part, len(text))
	}
	if got := text[span.Start:span.End]; got != span.Text {
		return fmt.Errorf("the %s has %.60q from %d to %d, not %.60q (offsets count UTF-8 bytes)", span.Part, got, span.Start, span.End, span.Text)
	}
	return nil
}

// checkCycles leaves Pairs alone: the labels that use them link both ways.
func (r *Record) checkCycles() error {
	steps := map[int][]int{}
	for _, gate := range r.AchievedBy {
		steps[gate.Event] = append(steps[gate.Event], slices.Concat(gate.Ways...)...)
	}
	entered, left := map[int]bool{}, map[int]bool{}
	var loops func(id int) bool
	loops = func(id int) bool {
		if entered[id] {
			return !left[id]
		}
		entered[id] = true
		left[id] = !slices.ContainsFunc(steps[id], loops)
		return !left[id]
	}
	for _, gate := range r.AchievedBy {
		if loops(gate.Event) {
			return fmt.Errorf("the steps under event %d form a cycle", gate.Event)
		}
	}
	return nil
}
