package transition

import "slices"

// reaches reports whether goal is achieved by step through any chain of links.
// The asymmetric rule then forbids the link the other way.
func (s *State) reaches(goal, step int) bool {
	found := []int{goal}
	for i := 0; i < len(found); i++ {
		for _, edge := range s.Relations {
			if edge.From == found[i] && edge.Link == AchievedBy && !slices.Contains(found, edge.To) {
				found = append(found, edge.To)
			}
		}
	}
	return slices.Contains(found, step)
}

// Infer applies the transitive rule: a trigger that serves no goal takes the
// goals of its sibling. It reports each new link with the sibling link behind it.
func (s *State) Infer(report func(inferred, because Edge)) {
	for changed := true; changed; {
		changed = false
		for _, tie := range s.Relations {
			for _, ends := range [][2]int{{tie.From, tie.To}, {tie.To, tie.From}} {
				if tie.Link == AchievedBy || len(s.Goals(ends[0])) > 0 {
					continue
				}
				for _, goal := range s.Goals(ends[1]) {
					if edge := (Edge{goal, ends[0], AchievedBy}); s.allows(edge) {
						s.Relations, changed = append(s.Relations, edge), true
						report(edge, tie)
					}
				}
			}
		}
	}
}

// Reduce drops each link that the transitive rule implies. A tree shows it by
// its depth, and would else show one step twice.
func (s *State) Reduce() {
	for i, edge := range slices.Backward(s.Relations) {
		through := func(step int) bool { return step != edge.To && s.reaches(step, edge.To) }
		if edge.Link == AchievedBy && slices.ContainsFunc(s.Steps(edge.From), through) {
			s.Relations = slices.Delete(s.Relations, i, i+1)
		}
	}
}

// Ways groups a goal's steps into alternatives, each a list of steps that are
// all needed. For two steps with no link between them, joint gives the chance of AND.
func (s *State) Ways(goal int, joint func(earlier, later int) float64) (ways [][]int) {
	chance := func(earlier, later int) float64 {
		switch {
		case slices.Contains(s.Relations, Edge{earlier, later, And}):
			return 1
		case slices.Contains(s.Relations, Edge{earlier, later, Or}):
			return 0
		}
		return joint(earlier, later)
	}
	for _, step := range s.Steps(goal) {
		best, bestLead := len(ways), 0.0
		for w, way := range ways {
			lead := 0.0
			for _, other := range way {
				lead += chance(other, step) - 0.5
			}
			if lead > bestLead {
				best, bestLead = w, lead
			}
		}
		if best == len(ways) {
			ways = append(ways, nil)
		}
		ways[best] = append(ways[best], step)
	}
	return ways
}
