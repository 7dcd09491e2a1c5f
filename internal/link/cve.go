package link

import (
	"cmp"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"synat/internal/thread"
	"synat/internal/tree"
)

const (
	// cveEarly is the score from which we dare say that a thread came first.
	cveEarly = 0.8
	// These bound the work on one thread: the bytes read of each part, the
	// postings followed, the CVEs compared in full and the named ones kept.
	maxText     = 2000
	maxPostings = 3000
	candidates  = 20
	maxNamed    = 50
)

// cveWeights go with the features in CVEs.compare.
var cveWeights = []float64{-8, 8, 4, 2, 1, -0.3, 0, 8}

var cveID = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?i)CVE[-‐‑–_ ]?(\d{4})[-‐‑–_ ](\d{4,7})\b`)
})

// Named returns the CVE ids in a text, in order.
func Named(text string) (ids []string) {
	for i := 0; i+3 < len(text); i++ {
		if text[i]|0x20 != 'c' || text[i+1]|0x20 != 'v' {
			continue
		}
		if m := cveID().FindStringSubmatch(text[i:min(len(text), i+24)]); m != nil {
			ids = append(ids, "CVE-"+m[1]+"-"+m[2])
		}
	}
	return ids
}

// A candidate is a CVE and how it compares with a thread.
type candidate struct {
	cve      uint32
	features []float64
	score    float64
}

// Match finds the CVEs that a thread names, those that cite it, and those
// closest to it and its trees. A CVE is one flaw in one product, so all of a
// thread's trees share them.
func (c *CVEs) Match(th *thread.Thread, trees []tree.Tree) Result {
	var result Result
	add := func(l tree.Link) {
		if !slices.ContainsFunc(result.Links, func(other tree.Link) bool { return other.ID == l.ID }) {
			result.Links = append(result.Links, l)
		}
	}
	titled, asked := Named(th.ID+"\n"+th.Title), Named(th.Question)
	citing := c.citing(th.URL)
	given := slices.Clone(citing)
	for _, id := range slices.Concat(titled, asked, Named(th.Answer)) {
		if len(result.Links) < maxNamed {
			add(tree.Link{ID: id, Score: 1, Named: true})
			if cve, ok := c.find(id); ok {
				given = append(given, cve)
			}
		}
	}
	for _, cve := range citing {
		add(tree.Link{ID: c.id(cve), Score: 1})
	}
	sure := len(result.Links)
	// own holds how the thread stands to each CVE that is surely its subject.
	var own []Novelty
	for i, match := range c.rank(th, trees, given) {
		id := c.id(match.cve)
		if len(result.Links) < sure+closest && match.score > 0 {
			add(tree.Link{ID: id, Score: match.score})
		}
		// An answer may be years younger than its thread, and a thread that names
		// several CVEs names some in passing: for those, the text must agree too.
		if slices.Contains(citing, match.cve) || slices.Contains(titled, id) || sure == 1 && slices.Contains(asked, id) ||
			i == 0 && match.score >= cveEarly && (sure == 0 || slices.Contains(given, match.cve)) {
			own = append(own, against(parseDay(th.Created), c.published[match.cve]))
		}
	}
	switch {
	case len(own) > 0:
		result.Novelty = slices.Min(own)
	case len(result.Links) > 0 && result.Links[0].Score >= Match:
		result.Novelty = Known
	case len(c.years) > 0:
		result.Novelty = New
	}
	return result
}

// rank scores the given CVEs and those that share rare terms with the thread.
func (c *CVEs) rank(th *thread.Thread, trees []tree.Tree, given []uint32) []candidate {
	if len(c.years) == 0 {
		return nil
	}
	q := c.newQuery(th, trees)
	var found []candidate
	for _, cve := range slices.Compact(slices.Sorted(slices.Values(append(c.retrieve(q), given...)))) {
		found = append(found, candidate{cve: cve, features: c.compare(q, cve)})
	}
	// A thread that is as like several CVEs is like a kind of flaw, not one flaw.
	slices.SortStableFunc(found, func(a, b candidate) int { return cmp.Compare(b.features[1], a.features[1]) })
	for i := range found {
		rival := 0.0
		if len(found) > 1 {
			rival = found[int(truth(i == 0))].features[1]
		}
		found[i].features = append(found[i].features, found[i].features[1]-rival)
		found[i].score = logistic(cveWeights, found[i].features)
	}
	slices.SortStableFunc(found, func(a, b candidate) int { return cmp.Compare(b.score, a.score) })
	return found
}

type query struct {
	// terms are those in the index, in order. The sums cover the others too.
	terms       []queryTerm
	norm, title float64
	cwe         uint32
	created     day
}

type queryTerm struct {
	term        uint32
	idf, weight float64
	inTitle     bool
}

func (c *CVEs) newQuery(th *thread.Thread, trees []tree.Tree) *query {
	q := &query{created: parseDay(th.Created)}
	var labels []string
	for i := range trees {
		labels, q.cwe = append(labels, actions(&trees[i])...), uint32(cweNumber(trees[i].CWE))
	}
	start := func(text string) string { return text[:min(len(text), maxText)] }
	weights := map[uint32]float64{}
	for _, h := range hashTerms(start(th.Question) + "\n" + start(th.Answer)) {
		weights[h] = 0.5
	}
	for _, h := range hashTerms(start(strings.Join(labels, "\n"))) {
		weights[h] = 0.8
	}
	title := hashTerms(start(cmp.Or(th.Title, th.Question)))
	for _, h := range title {
		weights[h] = 1.5
	}
	for _, h := range slices.Sorted(maps.Keys(weights)) {
		term, known := slices.BinarySearch(c.hashes, h)
		t := queryTerm{term: uint32(term), idf: c.idf(1)}
		if known {
			t.idf = c.idf(c.spreads[term])
		}
		t.weight = weights[h] * t.idf
		if _, t.inTitle = slices.BinarySearch(title, h); t.inTitle {
			q.title += t.idf
		}
		q.norm += t.weight * t.weight
		if known {
			q.terms = append(q.terms, t)
		}
	}
	q.norm = math.Sqrt(q.norm)
	return q
}

// retrieve returns the CVEs that share the most weight in rare terms.
func (c *CVEs) retrieve(q *query) []uint32 {
	terms := slices.Clone(q.terms)
	slices.SortStableFunc(terms, func(a, b queryTerm) int { return cmp.Compare(b.weight, a.weight) })
	shared, budget := make(map[uint32]float64, maxPostings), maxPostings
	for _, t := range terms {
		if postings := c.postings[c.postingEnds[t.term]:c.postingEnds[t.term+1]]; len(postings) <= budget {
			budget -= len(postings)
			for _, cve := range postings {
				shared[cve] += t.weight * t.idf
			}
		}
	}
	best := make([]candidate, 0, candidates+1)
	order := func(a, b candidate) int { return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(b.cve, a.cve)) }
	for cve, weight := range shared {
		// Long descriptions share words with anything.
		next := candidate{cve: cve, score: weight / math.Sqrt(float64(20+c.textEnds[cve+1]-c.textEnds[cve]))}
		if len(best) < candidates || order(next, best[candidates-1]) < 0 {
			i, _ := slices.BinarySearchFunc(best, next, order)
			best = slices.Insert(best, i, next)[:min(len(best)+1, candidates)]
		}
	}
	cves := make([]uint32, len(best))
	for i := range best {
		cves[i] = best[i].cve
	}
	return cves
}

// compare returns the features of a CVE as a match for a thread.
func (c *CVEs) compare(q *query, cve uint32) []float64 {
	var product, norm, covered, title float64
	terms := q.terms
	for _, term := range c.texts[c.textEnds[cve]:c.textEnds[cve+1]] {
		idf := c.idf(c.spreads[term])
		norm += idf * idf
		for len(terms) > 0 && terms[0].term < term {
			terms = terms[1:]
		}
		if len(terms) > 0 && terms[0].term == term {
			product += terms[0].weight * idf
			covered += idf * idf
			title += truth(terms[0].inTitle) * idf
		}
	}
	norm = max(norm, 1e-9)
	// A flaw is mostly published within a year or so of its report.
	late, early := 0.0, 0.0
	if q.created != 0 {
		days := float64(c.published[cve]) - float64(q.created)
		early, late = math.Log1p(max(days, 0)/365), math.Log1p(max(-days, 0)/90)
	}
	sameCWE := q.cwe != 0 && (c.cwes[cve]>>16 == q.cwe || c.cwes[cve]&0xffff == q.cwe)
	return []float64{1, product / max(q.norm*math.Sqrt(norm), 1e-9), title / max(q.title, 1e-9), covered / norm, truth(sameCWE), early, late}
}
