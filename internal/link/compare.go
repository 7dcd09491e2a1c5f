package link

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"synat/internal/thread"
	"synat/internal/tree"
)

// A query is a thread in the terms of the index.
type query struct {
	// terms are those in the index, in order. The sums cover the others too.
	terms       []queryTerm
	norm, title float64
	// subject is the idf of the title's rarest word, which mostly names the product.
	subject float64
	cwe     uint32
	created day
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
	heading, acts := start(cmp.Or(th.Title, th.Question)), start(strings.Join(labels, "\n"))
	body, acted, title := hashTerms(start(th.Question)+"\n"+start(th.Answer)), hashTerms(acts), hashTerms(heading)
	all := slices.Concat(body, acted, title)
	slices.Sort(all)
	q.terms = make([]queryTerm, 0, len(all))
	for _, h := range slices.Compact(all) {
		term, known := slices.BinarySearch(c.hashes, h)
		spread := uint32(1)
		if known {
			spread = c.spreads[term]
		}
		t := queryTerm{term: uint32(term), idf: c.idf(spread)}
		t.weight = 0.6 * t.idf
		if _, t.inTitle = slices.BinarySearch(title, h); t.inTitle {
			t.weight, q.title, q.subject = 1.5*t.idf, q.title+t.idf, max(q.subject, t.idf)
		} else if _, acts := slices.BinarySearch(acted, h); acts {
			t.weight = 0.9 * t.idf
		}
		q.norm += t.weight * t.weight
		if known {
			q.terms = append(q.terms, t)
		}
	}
	q.norm = math.Sqrt(q.norm)
	return q
}

// gap says how far a CVE lies after a thread, or before it. Most flaws are
// published within months of their report.
func (c *CVEs) gap(q *query, cve uint32) (after, before float64) {
	if q.created == 0 {
		return 0, 0
	}
	days := float64(c.published[cve]) - float64(q.created)
	return max(days, 0) / 180, max(-days, 0) / 90
}

// retrieve returns the CVEs that share the most weight in rare terms.
func (c *CVEs) retrieve(q *query) []uint32 {
	postingsOf := func(t queryTerm) []uint32 { return c.postings[c.postingEnds[t.term]:c.postingEnds[t.term+1]] }
	var terms []queryTerm
	size := 0
	for _, t := range q.terms {
		if n := len(postingsOf(t)); n > 0 {
			terms, size = append(terms, t), size+n
		}
	}
	slices.SortStableFunc(terms, func(a, b queryTerm) int { return cmp.Compare(b.weight, a.weight) })
	shared, budget := make(map[uint32]float32, min(size, maxPostings)), maxPostings
	for _, t := range terms {
		if postings := postingsOf(t); len(postings) <= budget {
			budget -= len(postings)
			for _, cve := range postings {
				shared[cve] += float32(t.weight * t.idf)
			}
		}
	}
	best := make([]candidate, 0, candidates+1)
	order := func(a, b candidate) int { return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(b.cve, a.cve)) }
	for cve, weight := range shared {
		// Long descriptions share words with anything.
		after, before := c.gap(q, cve)
		score := float64(weight) / math.Sqrt(float64(40+c.textEnds[cve+1]-c.textEnds[cve])) * (1 + 2/(1+after+before))
		if len(best) < candidates || score >= best[candidates-1].score {
			next := candidate{cve: cve, score: score}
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
	var dot, norm, covered, title, subject, product float64
	terms := q.terms
	for _, term := range c.texts[c.textEnds[cve]:c.textEnds[cve+1]] {
		idf := c.idf(c.spreads[term])
		norm += idf * idf
		for len(terms) > 0 && terms[0].term < term {
			terms = terms[1:]
		}
		if len(terms) == 0 || terms[0].term != term {
			continue
		}
		t := terms[0]
		dot, covered = dot+t.weight*idf, covered+idf*idf
		if t.inTitle {
			title, subject = title+idf, max(subject, idf)
		}
		product = max(product, truth(c.hashes[term] == c.products[cve]))
	}
	const tiny = 1e-9
	after, before := c.gap(q, cve)
	return []float64{
		1,
		dot / max(q.norm*math.Sqrt(norm), tiny),
		title / max(q.title, tiny),
		covered / max(norm, tiny),
		truth(q.cwe != 0 && (c.cwes[cve]>>16 == q.cwe || c.cwes[cve]&0xffff == q.cwe)),
		math.Log1p(after),
		math.Log1p(before),
		truth(q.created == 0),
		subject / max(q.subject, tiny),
		product,
		truth(c.products[cve] != 0) - product,
		math.Log1p(covered / (c.idf(1) * c.idf(1))),
	}
}
