package advise

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"synat/internal/link"
	"synat/internal/tree"
	"synat/internal/words"
)

const (
	// Of a report's terms, the commonest in it are looked up, and the most
	// telling of those are searched for.
	lookedUpTerms = 100
	searchedTerms = 24
	// candidates is how many trees of each kind are read from the base.
	candidates = 40
	// neighbours is how many trees vote on the weakness.
	neighbours = 30
	// wordShare is the weight of the wording in a similarity. The weakness has the rest.
	wordShare = 0.4
	// leastWording is the share of the report's telling words that a tree must have.
	leastWording = 0.05
	// doubtCost scales the doubt in a weakness to the share of its part that a
	// tree loses for each tree of that weakness listed before it.
	doubtCost = 6
	// mostCost leaves it ahead of the trees of a weakness that nothing speaks for.
	mostCost = 0.97
)

// match returns the base's trees that are like the report, the closest first.
// Their weaknesses join the guesses.
func (a Adviser) match(ctx context.Context, r Report, own []tree.Tree, guesses votes) ([]Match, error) {
	query, err := a.query(ctx, r, own, guesses)
	if err != nil {
		return nil, err
	}
	cwes := guesses.ranked()
	groups, err := a.Knowledge.TreesLike(ctx, query.ranked(), cwes[:min(len(cwes), candidateWeaknesses)], r.ID, max(candidates, 3*a.Trees))
	if err != nil {
		return nil, err
	}
	var matches []Match
	for group, trees := range groups {
		for _, t := range trees {
			m := Match{Tree: t, Similarity: wording(query, &t), group: group}
			m.SameFlaw = slices.ContainsFunc(t.Links, func(l tree.Link) bool { return l.ID == r.ID && (l.Named || l.Score >= link.Match) })
			if m.SameFlaw {
				m.Similarity = (1 + m.Similarity) / 2
			}
			// The report may have been mined itself.
			if m.Similarity >= leastWording && originOf(&t) != (origin{r.Source, r.ID}) {
				matches = append(matches, m)
			}
		}
	}
	slices.SortFunc(matches, closestFirst)
	guesses.add(weaknessesOf(matches))
	shares := guesses.shares()
	for i, m := range matches {
		matches[i].Similarity = wordShare*m.Similarity + (1-wordShare)*shares[m.CWE]
	}
	slices.SortFunc(matches, closestFirst)
	return matches, nil
}

func closestFirst(a, b Match) int {
	return cmp.Or(cmp.Compare(b.Similarity, a.Similarity), strings.Compare(a.ID, b.ID))
}

// query returns the report's most telling terms, each with its share of the weight.
func (a Adviser) query(ctx context.Context, r Report, own []tree.Tree, guesses votes) (votes, error) {
	counts := votes{}
	count(counts, 1, r.Title, r.Title, r.Question, r.Answer)
	for _, t := range own {
		for n := range t.Walk() {
			count(counts, 2, n.Label)
		}
	}
	// A report may describe a technique that the trees name.
	shares := guesses.shares()
	for term, technique := range words.Catalog() {
		if len(technique.CWEs) > 0 && shares["CWE-"+strconv.Itoa(technique.CWEs[0])] >= 0.5 {
			counts[term] = max(counts[term], 2)
		}
	}
	terms := counts.ranked()
	terms = terms[:min(len(terms), lookedUpTerms)]
	spread, trees, err := a.Knowledge.TermCounts(ctx, terms)
	if err != nil {
		return nil, err
	}
	weights := votes{}
	for i, term := range terms {
		if spread[i] > 0 {
			// A word of one or two trees is more often a name than a sign of likeness.
			weights[term] = (1 + math.Log(counts[term])) * math.Log(1+float64(trees)/float64(spread[i]+5))
			if words.IsTechnique(term) {
				weights[term] *= 2
			}
		}
	}
	for _, term := range weights.ranked()[min(len(weights), searchedTerms):] {
		delete(weights, term)
	}
	return weights.shares(), nil
}

func count(counts votes, weight float64, texts ...string) {
	for _, text := range texts {
		for _, term := range words.Terms(text) {
			counts[term] += weight
		}
	}
}

// wording returns the share of a query that a tree has. A term counts for less
// where only the sentences around the tree have it.
func wording(query votes, t *tree.Tree) (share float64) {
	named, quoted := votes{}, votes{}
	count(named, 1, t.Title)
	for n := range t.Walk() {
		count(named, 1, n.Label)
		count(quoted, 1, n.Note)
		for _, e := range n.Evidence {
			count(quoted, 1, e.Sentence.Text)
		}
	}
	for _, term := range slices.Sorted(maps.Keys(query)) {
		share += query[term] * max(min(named[term], 1), 0.6*min(quoted[term], 1))
	}
	return share
}

// An origin is a thread, or an imported tree.
type origin struct{ source, id string }

func originOf(t *tree.Tree) origin {
	if len(t.Goal.Evidence) == 0 {
		return origin{id: t.ID}
	}
	return origin{t.Goal.Evidence[0].Source, t.Goal.Evidence[0].Thread}
}

// weaknessesOf gives each of the closest threads a vote. A few have only their
// part of the weight: in a small base, the closest may be far off.
func weaknessesOf(matches []Match) (cwes votes, weight float64) {
	cwes, seen := votes{}, map[origin]bool{}
	for _, m := range matches {
		if from := originOf(&m.Tree); m.CWE != "" && !seen[from] && len(seen) < neighbours {
			seen[from] = true
			cwes[m.CWE] += m.Similarity * m.Similarity
		}
	}
	return cwes, neighbourWeight * float64(len(seen)) / neighbours
}

// pick returns the trees to show: no two of one thread or one merged tree. While
// the weakness is in doubt, a tree of the next likeliest one teaches more than
// another of the first.
func pick(matches []Match, guesses votes, most int) []Match {
	picked, shares, listed := []Match{}, guesses.shares(), votes{}
	worth := func(m Match) float64 {
		share := shares[m.CWE]
		return m.Similarity - (1-wordShare)*share*min(mostCost, listed[m.CWE]*doubtCost*(1-share))
	}
	for left := slices.Clone(matches); len(left) > 0 && len(picked) < most; {
		best := slices.MaxFunc(left, func(a, b Match) int { return cmp.Compare(worth(a), worth(b)) })
		left = slices.DeleteFunc(left, func(m Match) bool { return m.group == best.group || originOf(&m.Tree) == originOf(&best.Tree) })
		listed[best.CWE]++
		best.Similarity = round(best.Similarity)
		picked = append(picked, best)
	}
	slices.SortStableFunc(picked, func(a, b Match) int { return cmp.Compare(b.Similarity, a.Similarity) })
	return picked
}
