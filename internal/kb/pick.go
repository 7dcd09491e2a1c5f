package kb

import (
	"cmp"
	"errors"
	"slices"
	"strings"
)

// many is the number of trees past which we stop working on all at once, so
// that a common word or link costs no more than a rare one.
const many = 1500

var errEnough = errors.New("enough rows")

// A picker gathers the clusters of one page.
type picker struct {
	*txn
	Query
	*filter
	clusters []int64
	seen     map[int64]bool
}

// pick returns the clusters of one page in order. It reads no further than it must.
func pick(t *txn, q Query, f *filter) (clusters []int64, more bool, err error) {
	p := &picker{txn: t, Query: q, filter: f, seen: map[int64]bool{}}
	switch {
	case len(q.IDs) > 0:
		err = p.byID()
	case len(f.terms) > 0:
		err = p.byWords()
	default:
		err = p.inOrder()
	}
	if errors.Is(err, errEnough) {
		return p.clusters, true, nil
	}
	return p.clusters, false, err
}

func (p *picker) take(cluster int64) error {
	if p.seen[cluster] {
		return nil
	}
	if p.Limit > 0 && len(p.clusters) == p.Limit {
		return errEnough
	}
	if p.seen[cluster] = true; len(p.seen) > p.Offset {
		p.clusters = append(p.clusters, cluster)
	}
	return nil
}

func (p *picker) takeAll(query string, args ...any) error {
	var cluster int64
	return p.each(query, into{&cluster}, func() error { return p.take(cluster) }, args...)
}

func (p *picker) byID() error {
	for _, id := range p.IDs {
		m, err := findMember(p.txn, id)
		if err == nil {
			err = p.takeAll("SELECT cluster FROM trees t "+p.inCluster()+" LIMIT 1", p.with(m.cluster())...)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// few reports whether an index shows that few trees pass the filter.
func (p *picker) few() (few bool, err error) {
	if p.narrow {
		_, err = p.get("SELECT count(*) < ? FROM (SELECT 1 FROM trees t WHERE "+p.where+" LIMIT ?1)", into{&few}, p.with(many)...)
	}
	return few, err
}

func (p *picker) inOrder() error {
	where, order := p.probe(), " ORDER BY created DESC, id"
	if where != p.where {
		if few, err := p.few(); err != nil {
			return err
		} else if few {
			where = p.where
		}
	}
	if p.Waiting {
		order = " ORDER BY readability DESC, id"
	}
	return p.takeAll("SELECT cluster FROM trees t WHERE "+where+order, p.args...)
}

// byWords tries the goals first, as a common word fills a page from those alone.
func (p *picker) byWords() error {
	few, err := p.few()
	where := p.probe()
	if few {
		where = "+terms.rowid IN (SELECT n FROM trees t WHERE " + p.where + ")"
	}
	if p.Any {
		// Most of these matches are poor, so all must be ranked at once.
		return cmp.Or(err, p.takeAll(`SELECT cluster FROM terms CROSS JOIN trees t ON n = terms.rowid
			WHERE terms MATCH ? AND rank MATCH 'bm25(4, 2, 0)' AND `+where+" ORDER BY rank", p.with("{goal labels}: "+phrases(p.terms, " OR "))...))
	}
	all := phrases(p.terms, " AND ")
	goal, labels := "(goal: "+all+")", "({goal labels}: "+all+")"
	tiers := []string{goal, labels + " NOT " + goal, all + " NOT " + labels}
	for _, match := range tiers {
		if err == nil {
			err = p.byRank(match, where)
		}
	}
	return err
}

// byRank ranks many matches at a time, the last stored first.
func (p *picker) byRank(match, where string) error {
	type hit struct {
		cluster int64
		rank    float64
	}
	var hits []hit
	var h hit
	flush := func() (err error) {
		slices.SortFunc(hits, func(a, b hit) int { return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.cluster, b.cluster)) })
		for ; err == nil && len(hits) > 0; hits = hits[1:] {
			err = p.take(hits[0].cluster)
		}
		return err
	}
	err := p.each(`SELECT cluster, bm25(terms, 4, 2, 0.5) * (1 + readability) FROM terms CROSS JOIN trees t ON n = terms.rowid
		WHERE terms MATCH ? AND `+where+" ORDER BY terms.rowid DESC", into{&h.cluster, &h.rank}, func() error {
		if hits = append(hits, h); len(hits) < many {
			return nil
		}
		return flush()
	}, p.with(match)...)
	if err != nil {
		return err
	}
	return flush()
}

// with returns the filter's arguments after one other.
func (f *filter) with(first any) []any { return append([]any{first}, f.args...) }

// probe returns the condition in the form that suits testing a few trees.
func (f *filter) probe() string {
	return strings.ReplaceAll(f.where, "n IN (SELECT tree FROM links WHERE", "EXISTS (SELECT 1 FROM links WHERE tree = n AND")
}

// inCluster is the clause for those of one cluster's trees that pass.
func (f *filter) inCluster() string {
	return "INDEXED BY trees_by_cluster WHERE cluster = ? AND " + f.probe()
}

// phrases quotes terms, which hold only letters, digits and underscores.
func phrases(terms []string, operator string) string {
	return `("` + strings.Join(terms, `"`+operator+`"`) + `")`
}
