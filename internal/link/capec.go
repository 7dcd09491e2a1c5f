package link

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"synat/internal/catalog"
	"synat/internal/tree"
	"synat/internal/words"
)

const (
	// patternEarly is the score from which we dare say that a thread came first.
	patternEarly = 0.9
	// capecRebuilt is the day on which CAPEC's history starts afresh. The
	// patterns that bear it are up to seven years older.
	capecRebuilt = "2014-06-23"
)

// patternWeights go with Patterns.features. They are a logistic regression on
// the tuning half of data/links/capec.tsv, with the CWE hidden a third of the time.
var patternWeights = []float64{-4, 4.4, 2.7, 0.9, 4.3, 2.7, -0.3}

// Patterns matches trees to CAPEC. It is safe for concurrent use.
type Patterns struct {
	patterns []pattern
	postings map[string][]posting
}

type pattern struct {
	id        string
	submitted day
	detailed  bool
	cwes      []int
	// techniques are those that the pattern describes in general, and
	// techniqueCWEs their weaknesses.
	techniques    []string
	techniqueCWEs []int
}

// A posting is a term's weight in a pattern's text, and its share of the name.
type posting struct {
	pattern    int
	text, name float64
}

// NewPatterns indexes CAPEC's entries.
func NewPatterns(entries []catalog.Entry) *Patterns {
	p := &Patterns{postings: map[string][]posting{}}
	var texts, names []map[string]float64
	spread := map[string]float64{}
	for _, e := range entries {
		if e.Deprecated {
			continue
		}
		p.patterns = append(p.patterns, newPattern(&e))
		name, text := map[string]float64{}, map[string]float64{}
		count(name, 1, words.Techniques().Fold(words.Stems(e.Name)))
		delete(name, "attack")
		count(text, 3, words.Terms(e.Name+" "+strings.Join(e.Aliases, " ")))
		count(text, 1, words.Terms(e.Description))
		for term := range text {
			spread[term]++
		}
		texts, names = append(texts, text), append(names, name)
	}
	idf := func(term string) float64 { return math.Log(1 + float64(len(texts))/spread[term]) }
	for i, text := range texts {
		terms := slices.Sorted(maps.Keys(text))
		var norm, name float64
		for _, term := range terms {
			text[term] = (1 + math.Log(text[term])) * idf(term)
			norm += text[term] * text[term]
			name += min(names[i][term], 1) * idf(term)
		}
		for _, term := range terms {
			p.postings[term] = append(p.postings[term], posting{i, text[term] / math.Sqrt(norm), min(names[i][term], 1) * idf(term) / max(name, 1e-9)})
		}
	}
	return p
}

func newPattern(e *catalog.Entry) pattern {
	p := pattern{id: e.ID, detailed: e.Abstraction == "Detailed"}
	if e.Submitted > capecRebuilt {
		p.submitted = parseDay(e.Submitted)
	}
	for _, id := range e.Related {
		p.cwes = append(p.cwes, cweNumber(id))
	}
	for term, technique := range words.Catalog() {
		if e.ID == "CAPEC-"+strconv.Itoa(technique.CAPEC) {
			p.techniques = append(p.techniques, term)
			p.techniqueCWEs = append(p.techniqueCWEs, technique.CWEs...)
		}
	}
	return p
}

func count(counts map[string]float64, weight float64, terms []string) {
	for _, term := range terms {
		counts[term] += weight
	}
}

// Match finds the patterns closest to a tree whose thread dates from created.
func (p *Patterns) Match(t *tree.Tree, created string) Result {
	if len(p.patterns) == 0 {
		return Result{}
	}
	result := Result{Novelty: New}
	p.features(t, func(pat *pattern, features []float64) {
		if score := chance(patternWeights, features); score >= 0.05 {
			result.Links = append(result.Links, tree.Link{ID: pat.id, Score: score})
		}
	})
	slices.SortFunc(result.Links, bestFirst)
	result.Links = result.Links[:min(len(result.Links), closest)]
	// The thread is early only if it came before every pattern that fits it.
	for i, l := range result.Links {
		if l.Score < Match {
			break
		}
		at := slices.IndexFunc(p.patterns, func(pat pattern) bool { return pat.id == l.ID })
		switch novelty := against(parseDay(created), p.patterns[at].submitted); {
		case i > 0:
			result.Novelty = min(result.Novelty, novelty)
		case l.Score >= patternEarly:
			result.Novelty = novelty
		default:
			result.Novelty = Known
		}
	}
	return result
}

// features describes each pattern that has anything in common with a tree.
func (p *Patterns) features(t *tree.Tree, yield func(*pattern, []float64)) {
	query := map[string]float64{}
	for _, text := range append(actions(t), t.Title) {
		count(query, 1, words.Terms(text))
	}
	cosine, name := make([]float64, len(p.patterns)), make([]float64, len(p.patterns))
	var norm float64
	for _, term := range slices.Sorted(maps.Keys(query)) {
		postings := p.postings[term]
		if len(postings) == 0 {
			continue
		}
		weight := (1 + math.Log(query[term])) * math.Log(1+float64(len(p.patterns))/float64(len(postings)))
		norm += weight * weight
		for _, at := range postings {
			cosine[at.pattern] += weight * at.text
			name[at.pattern] += at.name
		}
	}
	cwe, norm := cweNumber(t.CWE), max(math.Sqrt(norm), 1e-9)
	features := make([]float64, 0, len(patternWeights))
	for i := range p.patterns {
		pat := &p.patterns[i]
		usual := slices.Contains(pat.techniqueCWEs, cwe)
		if cosine[i] > 0.03*norm || usual {
			yield(pat, append(features, 1, cosine[i]/norm, name[i]*name[i], truth(slices.Contains(pat.cwes, cwe)), truth(usual),
				truth(slices.ContainsFunc(pat.techniques, func(term string) bool { return query[term] > 0 })), truth(pat.detailed)))
		}
	}
}
