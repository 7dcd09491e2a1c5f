package link

import (
	"cmp"
	"regexp"
	"slices"
	"sync"

	"synat/internal/thread"
	"synat/internal/tree"
)

const (
	// cveEarly is the score from which we dare say that a thread came first.
	cveEarly = 0.8
	// usualRival is the cosine that some unrelated CVE reaches among all of them.
	// It stands in where only a few are imported.
	usualRival = 0.2
	// These bound the work on one thread: the bytes read of each part, the
	// postings followed, the CVEs compared in full and the named ones kept.
	maxText     = 2000
	maxPostings = 3000
	candidates  = 20
	maxNamed    = 50
)

// cveWeights go with the features of CVEs.compare, then the lead over the best
// rival. They are a logistic regression on the tuning half of data/links/cve.tsv.
var cveWeights = []float64{-8.2, -1.1, 2.3, 2.3, 1, -1.6, -1.6, -2.5, 1.7, 1.5, -0.8, 2.4, 12.6}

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
		rival := usualRival
		if len(found) > 1 {
			rival = max(rival, found[int(truth(i == 0))].features[1])
		}
		found[i].features = append(found[i].features, found[i].features[1]-rival)
		found[i].score = chance(cveWeights, found[i].features)
	}
	slices.SortStableFunc(found, func(a, b candidate) int { return cmp.Compare(b.score, a.score) })
	return found
}
