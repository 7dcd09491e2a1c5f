package review

import (
	"slices"
	"strings"

	"synat/internal/label"
	"synat/internal/thread"
	"synat/internal/tree"
)

// maxWays bounds the ways that nested groups multiply into.
const maxWays = 64

// Labels turns trees back into the labels of one of their threads. A node with
// no words in that thread's present text can't be a label, and is left out.
func Labels(th thread.Thread, trees []tree.Tree) label.Record {
	l := labeller{
		Record: label.Record{Thread: th, Events: []label.Event{}, AchievedBy: []label.Gate{}, Mitigations: []label.Mitigation{}},
		events: map[thread.Span]int{},
	}
	for _, t := range trees {
		if l.event(t.Goal) != 0 && l.CWE == "" && l.Stride == "" {
			l.CWE, l.Stride = t.CWE, t.Stride
		}
	}
	return l.Record
}

type labeller struct {
	label.Record
	// events finds by its trigger an event that stands under several parents.
	events map[thread.Span]int
	// open holds the events from the goal down to the one being labelled.
	open []int
}

// event labels a node and all below it, and returns its id, or 0.
func (l *labeller) event(n *tree.Node) int {
	event, ok := l.locate(n)
	if !ok {
		l.ways(n)
		return 0
	}
	if id := l.events[event.Trigger]; slices.Contains(l.open, id) {
		return 0
	} else if id != 0 {
		return id
	}
	event.ID = len(l.Events) + 1
	l.Events, l.events[event.Trigger] = append(l.Events, event), event.ID
	l.open = append(l.open, event.ID)
	if ways := l.ways(n); len(ways) > 0 {
		l.AchievedBy = append(l.AchievedBy, label.Gate{Event: event.ID, Ways: ways})
	}
	l.open = l.open[:len(l.open)-1]
	for _, mitigation := range n.Mitigations {
		if advice, ok := l.locate(mitigation); ok {
			l.Mitigations = append(l.Mitigations, label.Mitigation{Span: advice.Trigger, Counters: event.ID})
		}
	}
	return event.ID
}

func (l *labeller) ways(n *tree.Node) (ways [][]int) {
	for _, child := range n.Children {
		var options [][]int
		if child.IsGroup() {
			options = l.ways(child)
		} else if id := l.event(child); id != 0 {
			options = [][]int{{id}}
		}
		if n.Gate != tree.And || len(ways) == 0 || len(options) == 0 {
			ways = append(ways, options...)
			continue
		}
		var longer [][]int
		for _, way := range ways {
			for _, option := range options {
				longer = append(longer, slices.Concat(way, option))
			}
		}
		ways = longer[:min(len(longer), maxWays)]
	}
	return ways
}

// locate returns a node's spans, which move if the thread has been edited.
func (l *labeller) locate(n *tree.Node) (label.Event, bool) {
	for _, e := range n.Evidence {
		if !from(e, &l.Thread) {
			continue
		}
		shift := 0
		if !l.holds(e.Sentence) {
			start := strings.Index(l.Text(e.Sentence.Part), e.Sentence.Text)
			if start < 0 {
				continue
			}
			shift = start - e.Sentence.Start
		}
		if trigger := l.move(&e.Span, shift); trigger != nil {
			return label.Event{Trigger: *trigger, Target: l.move(e.Target, shift), Instrument: l.move(e.Instrument, shift)}, true
		}
	}
	return label.Event{}, false
}

func (l *labeller) move(span *thread.Span, shift int) *thread.Span {
	if span == nil {
		return nil
	}
	moved := thread.Span{Part: span.Part, Start: span.Start + shift, End: span.End + shift, Text: span.Text}
	if l.holds(moved) {
		return &moved
	}
	return findWords(span.Text, l.Sentences()...)
}

func (l *labeller) holds(span thread.Span) bool {
	text := l.Text(span.Part)
	return 0 <= span.Start && span.Start < span.End && span.End <= len(text) && text[span.Start:span.End] == span.Text
}
