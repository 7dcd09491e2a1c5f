package transition

import "slices"

// A Graph is what a run should build. Its items are in order and don't overlap,
// and a link between siblings runs from the earlier one.
type Graph struct {
	Items []Item
	Edges []Edge
}

// Next is the oracle: the action that leads on from s towards the graph. A run
// that follows it builds every item, and every edge that the rules allow.
func (g *Graph) Next(s *State) Action {
	if s.Front != NoItem {
		legal := s.Legal(nil)
		for _, action := range legal[1:] {
			if slices.Contains(g.Edges, s.Edge(action)) {
				return action
			}
		}
		return legal[0]
	}
	if len(s.Items) == len(g.Items) {
		return Action{Move: Delete}
	}
	switch item := g.Items[len(s.Items)]; {
	case s.Next < item.Start:
		return Action{Move: Delete}
	case s.Next < item.End:
		return Action{Move: GenShift}
	case item.Trigger:
		return Action{Move: GenTrigger}
	}
	return Action{Move: GenArgument}
}
