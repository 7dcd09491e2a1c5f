package advise

import (
	"cmp"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"synat/internal/catalog"
	"synat/internal/label"
	"synat/internal/thread"
	"synat/internal/words"
)

// A Weakness is a CWE that a report may be about.
type Weakness struct {
	ID   string `json:"id"`
	Name string `json:"name,omitempty"`
	// Support is its share, from 0 to 1, of all the signs of a weakness.
	Support float64 `json:"support"`
}

// A Classifier is an extractor that can give its runners-up for a thread's CWE.
type Classifier interface {
	CWEChances(t thread.Thread) map[string]float64
}

// The weight of each sign of a weakness. The extractor's is its confidence.
const (
	statedWeight    = 10
	techniqueWeight = 0.3
	neighbourWeight = 1
)

const (
	maxWeaknesses = 3
	// candidateWeaknesses is how many are searched for.
	candidateWeaknesses = 4
	leastSupport        = 0.15
)

// votes holds a weight for each of some ids.
type votes map[string]float64

// ranked returns the ids, the heaviest first.
func (v votes) ranked() []string {
	return slices.SortedFunc(maps.Keys(v), func(a, b string) int { return cmp.Or(cmp.Compare(v[b], v[a]), strings.Compare(a, b)) })
}

// shares returns the weights scaled to sum to 1.
func (v votes) shares() votes {
	sum, shares := 0.0, votes{}
	for _, id := range v.ranked() { // in one order, so that rounding is the same each time
		sum += v[id]
	}
	for id, weight := range v {
		shares[id] = weight / max(sum, 1e-9)
	}
	return shares
}

func (v votes) add(others votes, weight float64) {
	for id, share := range others.shares() {
		v[id] += weight * share
	}
}

func (v votes) likely() []Weakness {
	likely, shares := []Weakness{}, v.shares()
	for i, id := range v.ranked() {
		if i == 0 || i < maxWeaknesses && shares[id] >= leastSupport {
			likely = append(likely, Weakness{ID: id, Support: round(shares[id])})
		}
	}
	return likely
}

func round(share float64) float64 { return math.Round(100*share) / 100 }

// guessWeaknesses weighs what the report states, the techniques that it names
// and the extractor's class.
func (a Adviser) guessWeaknesses(r Report, record *label.Record) votes {
	guesses, stated, implied := votes{}, votes{}, votes{}
	for _, id := range statedCWEs(r) {
		stated[id] = 1
	}
	for _, technique := range techniquesIn(r) {
		if len(technique.CWEs) > 0 {
			implied["CWE-"+strconv.Itoa(technique.CWEs[0])]++
		}
	}
	guesses.add(stated, statedWeight)
	guesses.add(implied, techniqueWeight)
	if record.CWE == "" {
		return guesses
	}
	confidence := cmp.Or(record.CWEBelief.Confidence, 0.5)
	guesses[record.CWE] += confidence
	if classifier, ok := a.Extractor.(Classifier); ok {
		others := votes(classifier.CWEChances(r.Thread))
		for _, id := range others.ranked()[:min(len(others), candidateWeaknesses)] {
			if id != record.CWE {
				guesses[id] += others[id]
			}
		}
	}
	return guesses
}

// techniquesIn lists a technique once for each time that the report names it.
func techniquesIn(r Report) (named []words.Technique) {
	for _, term := range words.Techniques().Find(words.Stems(r.Title + "\n" + r.Question + "\n" + r.Answer)) {
		named = append(named, words.Catalog()[term])
	}
	return named
}

var cwePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\bCWE[-_: ]?\d{1,4}\b`) })

// statedCWEs returns the weaknesses of the flaw's record, or else those in its text.
func statedCWEs(r Report) (ids []string) {
	names := r.CWEs
	if len(names) == 0 {
		names = cwePattern().FindAllString(r.Title+"\n"+r.Question+"\n"+r.Answer, -1)
	}
	for _, name := range names {
		if id, err := catalog.ParseID(catalog.CWE, name); err == nil {
			ids = append(ids, id)
		}
	}
	return ids
}
