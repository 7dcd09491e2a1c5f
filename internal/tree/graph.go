package tree

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"synat/internal/label"
	"synat/internal/phrase"
)

// An action is one thing that the attacker does, however often the thread says so.
type action struct {
	// mentions starts with the event that names the action most fully.
	mentions    []label.Event
	key         phrase.Key
	ways        [][]step
	gate        label.Belief
	mitigations []label.Mitigation
	// mergedInto is set once this turns out to repeat another action.
	mergedInto *action
}

type step struct {
	*action
	link label.Belief
}

func (a *action) resolve() *action {
	for a.mergedInto != nil {
		a = a.mergedInto
	}
	return a
}

// actionsOf returns the record's distinct actions, linked, in the order of
// its events. Relations that name no event are ignored.
func actionsOf(r *label.Record) []*action {
	actions := make([]*action, len(r.Events))
	byID := make(map[int]*action, len(r.Events))
	for i, event := range r.Events {
		actions[i] = &action{mentions: []label.Event{event}, key: phrase.KeyOf(&r.Thread, event)}
		byID[event.ID] = actions[i]
	}
	for _, gate := range slices.Concat(r.AchievedBy, gatesOf(r.Pairs)) {
		parent := byID[gate.Event]
		if parent == nil {
			continue
		}
		parent.gate = weaker(parent.gate, gate.Belief)
		for _, ids := range gate.Ways {
			var way []step
			for _, id := range ids {
				if byID[id] != nil {
					way = append(way, step{byID[id], gate.Links[id]})
				}
			}
			parent.ways = append(parent.ways, way)
		}
	}
	for _, mitigation := range r.Mitigations {
		if countered := byID[mitigation.Counters]; countered != nil {
			countered.mitigations = append(countered.mitigations, mitigation)
		}
	}
	mergeRepeats(actions)
	actions = slices.DeleteFunc(actions, func(a *action) bool { return a.mergedInto != nil })
	for _, a := range actions {
		a.tidyWays()
	}
	return actions
}

// gatesOf reads pairs as gates: steps of one parent that an AND ties share a way.
func gatesOf(pairs []label.Pair) []label.Gate {
	together := map[[2]int]bool{}
	for _, pair := range pairs {
		if pair.Kind == label.And {
			together[[2]int{pair.A, pair.B}], together[[2]int{pair.B, pair.A}] = true, true
		}
	}
	var gates []label.Gate
	place := map[int]int{}
	for _, pair := range pairs {
		if pair.Kind != label.AchievedBy {
			continue
		}
		if _, ok := place[pair.A]; !ok {
			place[pair.A] = len(gates)
			gates = append(gates, label.Gate{Event: pair.A})
		}
		gate, joined := &gates[place[pair.A]], []int(nil)
		gate.Ways = slices.DeleteFunc(gate.Ways, func(way []int) bool {
			tied := slices.ContainsFunc(way, func(id int) bool { return together[[2]int{id, pair.B}] })
			if tied {
				joined = append(joined, way...)
			}
			return tied
		})
		gate.Ways = append(gate.Ways, append(joined, pair.B))
	}
	return gates
}

// mergeRepeats folds each action into the one other that says the same, or the
// same and more. "XSS" joins "XSS in search box", unless there is an "XSS in
// profile page" too.
func mergeRepeats(actions []*action) {
	fullestFirst := slices.Clone(actions)
	slices.SortStableFunc(fullestFirst, func(a, b *action) int { return cmp.Compare(b.key.Detail(), a.key.Detail()) })
	said := map[phrase.Key]*action{}
	implied := map[phrase.Key][]*action{}
	for _, a := range fullestFirst {
		same := said[a.key]
		if same == nil && len(implied[a.key]) == 1 {
			same = implied[a.key][0]
		}
		switch {
		case same != nil && !same.leadsThroughOthers(a) && !a.leadsThroughOthers(same):
			same.absorb(a)
		case said[a.key] == nil:
			said[a.key] = a
			for _, vaguer := range a.key.Vaguer() {
				implied[vaguer] = append(implied[vaguer], a)
			}
		}
	}
}

// leadsThroughOthers reports whether the end serves a by way of some third
// action. Merging the two would then make a cycle. The search is bounded, to
// keep a huge text's time linear; the builder cuts any cycle that it misses.
func (a *action) leadsThroughOthers(end *action) bool {
	budget := 300
	seen := map[*action]bool{a: true}
	for queue := []*action{a}; len(queue) > 0; queue = queue[1:] {
		for _, way := range queue[0].ways {
			for _, s := range way {
				budget--
				switch next := s.resolve(); {
				case budget < 0:
					return false
				case next == end && queue[0] != a:
					return true
				case next != end && !seen[next]:
					seen[next] = true
					queue = append(queue, next)
				}
			}
		}
	}
	return false
}

func (a *action) absorb(repeat *action) {
	repeat.mergedInto = a
	a.mentions = append(a.mentions, repeat.mentions...)
	a.mitigations = append(a.mitigations, repeat.mitigations...)
	a.gate = weaker(a.gate, repeat.gate)
	a.ways = append(a.ways, repeat.ways...)
}

// tidyWays drops the steps and ways that merging has made into repeats.
func (a *action) tidyWays() {
	kept := map[string][]step{}
	var ways [][]step
	for _, way := range a.ways {
		var steps []step
		var names []string
		seen := map[*action]bool{a: true}
		for _, s := range way {
			if s.action = s.resolve(); !seen[s.action] {
				seen[s.action] = true
				steps = append(steps, s)
				names = append(names, strconv.Itoa(s.mentions[0].ID))
			}
		}
		slices.Sort(names)
		name := strings.Join(names, " ")
		if earlier, ok := kept[name]; ok {
			for i, s := range earlier {
				again := steps[slices.IndexFunc(steps, func(other step) bool { return other.action == s.action })]
				earlier[i].link = stronger(s.link, again.link)
			}
		} else if len(steps) > 0 {
			kept[name] = steps
			ways = append(ways, steps)
		}
	}
	a.ways = ways
}

func stronger(a, b label.Belief) label.Belief {
	return label.Belief{Confidence: max(a.Confidence, b.Confidence), Doubtful: a.Doubtful && b.Doubtful}
}

// weaker returns the lesser of two beliefs, where a zero one says nothing.
func weaker(a, b label.Belief) label.Belief {
	return label.Belief{
		Confidence: min(cmp.Or(a.Confidence, b.Confidence), cmp.Or(b.Confidence, a.Confidence)),
		Doubtful:   a.Doubtful || b.Doubtful,
	}
}
