package extract

import (
	"slices"

	"synat/internal/label"
	"synat/internal/nn"
	"synat/internal/thread"
	"synat/internal/transition"
)

// gold is the part of a record's labels that lies in one window.
type gold struct {
	// events are in order, and the rest refer to them by index.
	events      []goldEvent
	relations   []transition.Edge
	mitigations []goldMitigation
}

type goldEvent struct {
	id      int
	trigger nn.Range
	// arguments are by role. An absent one is the empty range at [CLS].
	arguments [len(roles)]nn.Range
}

type goldMitigation struct {
	span nn.Range
	// counters is -1 if that event is in another window.
	counters int
}

var linkOf = map[label.Relation]transition.Link{label.AchievedBy: transition.AchievedBy, label.And: transition.And, label.Or: transition.Or}

func goldIn(w *window, record *label.Record) *gold {
	g := &gold{}
	for _, event := range record.Events {
		trigger, ok := w.locate(&event.Trigger)
		if !ok || slices.ContainsFunc(g.events, func(e goldEvent) bool { return overlap(e.trigger, trigger) }) {
			continue
		}
		e := goldEvent{id: event.ID, trigger: trigger}
		for role, span := range []*thread.Span{event.Target, event.Instrument} {
			if words, ok := w.locate(span); ok && !overlap(words, trigger) {
				e.arguments[role] = words
			}
		}
		g.events = append(g.events, e)
	}
	slices.SortFunc(g.events, func(a, b goldEvent) int { return a.trigger.Start - b.trigger.Start })
	index := func(id int) int { return slices.IndexFunc(g.events, func(e goldEvent) bool { return e.id == id }) }
	for _, pair := range record.Relations() {
		a, b := index(pair.A), index(pair.B)
		if pair.Kind != label.AchievedBy {
			a, b = min(a, b), max(a, b)
		}
		if edge := (transition.Edge{From: a, To: b, Link: linkOf[pair.Kind]}); min(a, b) >= 0 && a != b && !slices.Contains(g.relations, edge) {
			g.relations = append(g.relations, edge)
		}
	}
	for _, mitigation := range record.Mitigations {
		if span, ok := w.locate(&mitigation.Span); ok {
			g.mitigations = append(g.mitigations, goldMitigation{span, index(mitigation.Counters)})
		}
	}
	return g
}

// marked has a 1 for each word in a span, and a 0 for the rest.
func (g *gold) marked(words int) []int {
	marked := make([]int, words)
	mark := func(spans ...nn.Range) {
		for _, span := range spans {
			for i := span.Start; i < span.End; i++ {
				marked[i] = 1
			}
		}
	}
	for _, e := range g.events {
		mark(e.trigger, e.arguments[0], e.arguments[1])
	}
	for _, mitigation := range g.mitigations {
		mark(mitigation.span)
	}
	return marked
}

// graph returns the oracle's goal. The decoys are wrong proposals: they become
// arguments that nothing links to, so that the scorer learns to turn them down.
func (g *gold) graph(decoys []nn.Range) *transition.Graph {
	var list items
	for _, e := range g.events {
		list.add(e.trigger, true)
	}
	for role := range roles {
		for _, e := range g.events {
			list.add(e.arguments[role], false)
		}
	}
	for _, decoy := range decoys {
		list.add(decoy, false)
	}
	graph := &transition.Graph{Items: list}
	for _, e := range g.events {
		for role, link := range roles {
			if argument := list.at(e.arguments[role]); argument >= 0 && !list[argument].Trigger {
				graph.Edges = append(graph.Edges, transition.Edge{From: list.at(e.trigger), To: argument, Link: link})
			}
		}
	}
	for _, edge := range g.relations {
		graph.Edges = append(graph.Edges, transition.Edge{From: list.at(g.events[edge.From].trigger), To: list.at(g.events[edge.To].trigger), Link: edge.Link})
	}
	return graph
}

// Rebuild returns what the oracle's actions make of a record, which is the most
// that the model can learn from it.
func (m *Model) Rebuild(record *label.Record) label.Record {
	rebuilt := label.Record{Thread: record.Thread}
	for _, e := range m.Examples(record, Sampling{}) {
		graph, state := goldIn(e.window, record).graph(nil), transition.Start(len(e.words))
		for !state.Done() {
			state.Apply(graph.Next(state))
		}
		appendState(&rebuilt, e.window, state, func(_, _ int) float64 { return 0 })
	}
	return rebuilt
}

// appendState adds a finished state's events and gates to a record, and returns
// the item behind each event id.
func appendState(record *label.Record, w *window, s *transition.State, joint func(earlier, later int) float64) map[int]int {
	span := func(item int) *thread.Span {
		if item == transition.NoItem {
			return nil
		}
		return new(w.span(&record.Thread, nn.Range{Start: s.Items[item].Start, End: s.Items[item].End}))
	}
	ids, itemOf := map[int]int{}, map[int]int{}
	for _, item := range s.Triggers {
		id := len(record.Events) + 1
		ids[item], itemOf[id] = id, item
		record.Events = append(record.Events, label.Event{
			ID: id, Trigger: *span(item), Target: span(s.Argument(item, transition.Target)), Instrument: span(s.Argument(item, transition.Instrument)),
		})
	}
	for _, item := range s.Triggers {
		ways := s.Ways(item, joint)
		for _, way := range ways {
			for i, step := range way {
				way[i] = ids[step]
			}
		}
		if len(ways) > 0 {
			record.AchievedBy = append(record.AchievedBy, label.Gate{Event: ids[item], Ways: ways})
		}
	}
	return itemOf
}
