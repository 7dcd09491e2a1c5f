// Package rank orders vulnerabilities by one of several methods, and says why.
package rank

import (
	"cmp"
	"context"
	"encoding/json"
	"iter"
	"math"
	"slices"

	"synat/internal/rank/corpus"
	"synat/internal/rank/textrank"
)

// A Method is a way to score vulnerabilities.
type Method string

// The methods.
const (
	Forecast Method = "forecast" // the chance of being in KEV within a year
	TextRank Method = "textrank" // how central the description is
	Cluster  Method = "cluster"  // the share of similar CVSS vectors with an exploit
	CVSS     Method = "cvss"     // the base score
	EPSS     Method = "epss"     // FIRST's chance of exploitation in 30 days
)

// Methods lists the methods, the default first.
func Methods() []Method { return []Method{Forecast, TextRank, Cluster, CVSS, EPSS} }

// Learns reports whether the method needs the whole corpus to rank a part of it.
func (m Method) Learns() bool { return m == Forecast || m == Cluster }

// ReadsText reports whether the method needs the flaws' descriptions, weaknesses or products.
func (m Method) ReadsText() bool { return m == Forecast || m == TextRank }

// Options choose and adjust a method.
type Options struct {
	Method Method
	// Select, if set, picks the flaws to rank. TextRank compares only those.
	Select func(*corpus.Flaw) bool

	TextRank textrank.Options
	// Threads adds the text of the threads that name a flaw to its description, for TextRank.
	Threads bool

	// K is the number of clusters, or 0 for the best.
	K int
	// CVSSVersion, if set, is the only major version that is clustered.
	CVSSVersion int
}

// An Entry is a vulnerability's place in a ranking.
type Entry struct {
	Rank  int     `json:"rank"`
	ID    string  `json:"id"`
	Score float64 `json:"score"`
	// Unscored is set where the method has nothing to go by. Such entries come last.
	Unscored bool `json:"-"`
	// Listed is set for a vulnerability in KEV.
	Listed      bool     `json:"known_exploited"`
	Reasons     []string `json:"reasons"`
	Description string   `json:"description"`
}

// A Ranking holds a score for each of some flaws.
type Ranking struct {
	Flaws []*corpus.Flaw // in the corpus's order
	// Scores are NaN where the method has nothing to go by.
	Scores []float64
	// Caveat, if set, tells the user how far to trust the scores.
	Caveat string

	reasons func(i int) []string
}

// Rank scores a corpus's flaws.
func Rank(ctx context.Context, c *corpus.Corpus, opt Options) (*Ranking, error) {
	r := &Ranking{}
	var places []int
	for i := range c.Flaws {
		if opt.Select == nil || opt.Select(&c.Flaws[i]) {
			r.Flaws, places = append(r.Flaws, &c.Flaws[i]), append(places, i)
		}
	}
	r.Scores = slices.Repeat([]float64{math.NaN()}, len(places))
	var err error
	switch opt.Method {
	case TextRank:
		err = r.byTextRank(ctx, opt)
	case Cluster:
		err = r.byCluster(ctx, c, opt)
	case CVSS:
		r.byCVSS()
	case EPSS:
		err = r.byEPSS(c)
	default:
		err = r.byForecast(ctx, c, places)
	}
	return r, err
}

// compare orders two flaws from the top. Among equal scores the more severe
// leads, and then the newer.
func (r *Ranking) compare(i, j int) int {
	if by := cmp.Compare(r.Scores[j], r.Scores[i]); by != 0 {
		return by
	}
	a, b := r.Flaws[i], r.Flaws[j]
	return cmp.Or(cmp.Compare(b.Severity(), a.Severity()), cmp.Compare(b.Published, a.Published), cmp.Compare(b.ID, a.ID))
}

// top lists the first n flaws, and sorts few of the others.
func (r *Ranking) top(n int) (order []int) {
	full := false
	for i := range r.Flaws {
		if full && r.compare(i, order[n-1]) > 0 {
			continue
		}
		if order = append(order, i); len(order) == 2*n {
			slices.SortFunc(order, r.compare)
			order, full = order[:n], true
		}
	}
	slices.SortFunc(order, r.compare)
	return order[:min(n, len(order))]
}

// Page yields the entries after the first offset, from the top. A limit of 0 is none.
func (r *Ranking) Page(offset, limit int) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		for n, i := range Window(r.top(offset+cmp.Or(limit, len(r.Flaws))), offset, limit) {
			if !yield(r.entry(i, offset+n+1)) {
				return
			}
		}
	}
}

// Window returns the items after the first offset. A limit of 0 is none.
func Window[T any](items []T, offset, limit int) []T {
	items = items[min(offset, len(items)):]
	if limit > 0 {
		return items[:min(limit, len(items))]
	}
	return items
}

// All yields every entry, in the order of Flaws.
func (r *Ranking) All() iter.Seq[Entry] {
	ranks := make([]int, len(r.Flaws))
	for n, i := range r.top(len(r.Flaws)) {
		ranks[i] = n + 1
	}
	return func(yield func(Entry) bool) {
		for i, rank := range ranks {
			if !yield(r.entry(i, rank)) {
				return
			}
		}
	}
}

func (r *Ranking) entry(i, rank int) Entry {
	e := Entry{Rank: rank, ID: r.Flaws[i].ID, Score: r.Scores[i], Reasons: r.reasons(i), Description: r.Flaws[i].Description}
	_, e.Listed = r.Flaws[i].Listed()
	if math.IsNaN(e.Score) {
		e.Score, e.Unscored = 0, true
	}
	return e
}

// MarshalJSON writes the score of an unscored entry as null.
func (e Entry) MarshalJSON() ([]byte, error) {
	type plain Entry
	if !e.Unscored {
		return json.Marshal(plain(e))
	}
	return json.Marshal(struct {
		plain
		Score *float64 `json:"score"`
	}{plain: plain(e)})
}
