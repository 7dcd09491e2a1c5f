package extract

import (
	"cmp"
	"slices"

	"synat/internal/nn"
	"synat/internal/transition"
)

// Tags and pointers propose spans, and the transition system spends its scorer
// only on those. Every other word is deleted at no cost.
const (
	leastProposal = 0.04
	// maxProposals of one kind in a window bound the number of pairs.
	maxProposals = 32
	// maxArgument is the most words in an argument; punctuation counts.
	maxArgument = 16
)

// A proposal is a span and its probability.
type proposal struct {
	nn.Range
	chance float64
}

func surestFirst(a, b proposal) int { return cmp.Compare(b.chance, a.chance) }

func rangesOf(proposals []proposal) []nn.Range {
	ranges := make([]nn.Range, len(proposals))
	for i, p := range proposals {
		ranges[i] = p.Range
	}
	return ranges
}

func tagLogits(kind int) nn.Range { return nn.Range{Start: 3 * kind, End: 3*kind + 3} }

// tagged proposes spans of one kind, in order.
func (r *reading) tagged(kind int) []proposal {
	var found []proposal
	within := make([]float64, len(r.words))
	for i := 1; i < len(r.words); i++ {
		logits := r.tags.Row(i)[3*kind:][:3]
		if logits[outside]-max(logits[begin], logits[inside]) > 4 { // below leastProposal
			continue
		}
		p := nn.Softmax(logits)
		within[i] = p[begin] + p[inside]
		last := len(found) - 1
		switch {
		case within[i] < leastProposal:
		case last >= 0 && found[last].End == i && p[inside] > p[begin] && r.words[i].sentence == r.words[i-1].sentence:
			found[last].End, found[last].chance = i+1, max(found[last].chance, within[i])
		default:
			found = append(found, proposal{nn.Range{Start: i, End: i + 1}, within[i]})
		}
	}
	// A word at either end stays if it is more likely in the span than not, given the span.
	for i := range found {
		p := &found[i]
		for within[p.Start] < p.chance/2 {
			p.Start++
		}
		for within[p.End-1] < p.chance/2 {
			p.End--
		}
	}
	slices.SortStableFunc(found, surestFirst)
	var kept []proposal
	for _, p := range found {
		p.Range = r.tidy(p.Range)
		if len(kept) < maxProposals && p.Start < p.End && !slices.ContainsFunc(kept, func(other proposal) bool { return overlap(p.Range, other.Range) }) {
			kept = append(kept, p)
		}
	}
	slices.SortFunc(kept, func(a, b proposal) int { return a.Start - b.Start })
	return kept
}

// roles lists the links to an argument, in the order of their pointers.
var roles = [2]transition.Link{transition.Target, transition.Instrument}

// pointed proposes the target and the instrument of the span whose pointers these
// are. A proposal's chance is 0 if there is none.
func (r *reading) pointed(pointers *nn.Matrix, span int, trigger nn.Range) (arguments [len(roles)]proposal) {
	all := nn.Range{End: len(r.words)}
	for role := range roles {
		starts := chances(pointers, span*pointerKinds+2*role, all)
		if starts[0] > 1-leastProposal {
			continue
		}
		ends, best, top := chances(pointers, span*pointerKinds+2*role+1, all), &arguments[role], 0.0
		for start := 1; start < all.End; start++ {
			for end := start; end < min(all.End, start+maxArgument) && starts[start] > top; end++ {
				if r.words[end].sentence != r.words[start].sentence || end == trigger.Start {
					break
				}
				if both := starts[start] * ends[end]; both > top {
					top, best.Range = both, nn.Range{Start: start, End: end + 1}
				}
			}
		}
		// Rival starts within the span name the same thing.
		for i := best.Start; i < best.End; i++ {
			best.chance += (starts[i] + ends[i]) / 2
		}
		if whole := r.tidy(best.Range); !overlap(whole, trigger) {
			best.Range = whole
		}
		if best.chance < leastProposal || best.Start == best.End {
			*best = proposal{}
		}
	}
	return arguments
}

// items collects spans for the transition system, which can't have them overlap.
type items []transition.Item

// at returns the first item that a span overlaps, or -1.
func (list items) at(span nn.Range) int {
	return slices.IndexFunc(list, func(item transition.Item) bool { return overlap(span, nn.Range{Start: item.Start, End: item.End}) })
}

// add inserts a span in order, unless it overlaps one that came first.
func (list *items) add(span nn.Range, trigger bool) {
	if span.Start < span.End && list.at(span) < 0 {
		i, _ := slices.BinarySearchFunc(*list, span.Start, func(item transition.Item, start int) int { return item.Start - start })
		*list = slices.Insert(*list, i, transition.Item{Start: span.Start, End: span.End, Trigger: trigger})
	}
}
