package kb

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"synat/internal/label"
	"synat/internal/link"
	"synat/internal/merge"
	"synat/internal/tree"
	"synat/internal/words"
)

// A Summary is a tree in a list. For a merged tree it describes the parts that
// the query picked.
type Summary struct {
	ID      string       `json:"id"`
	Goal    string       `json:"goal"`
	Title   string       `json:"title,omitempty"`
	CWE     string       `json:"cwe,omitempty"`
	Stride  label.Stride `json:"stride,omitempty"`
	Source  string       `json:"source,omitempty"`
	Created string       `json:"created,omitempty"`
	tree.Facts
	// Methods are the first steps below the goal.
	Methods []string `json:"methods,omitempty"`
	// Parts counts the trees merged, and Waiting those of them that await review.
	Parts   int `json:"parts"`
	Waiting int `json:"waiting"`
	// Similarity is set on a duplicate.
	Similarity float64 `json:"similarity,omitempty"`
}

// A Page is one stretch of a search's results.
type Page struct {
	Trees []Summary `json:"trees"`
	// More is set if a higher offset has results too.
	More bool `json:"more"`
}

// Search lists the trees that a query picks. With words, those that have them
// in the goal come first, then in other labels, then in the evidence, each by
// BM25. Without, the newest come first.
func (b *Base) Search(ctx context.Context, q Query) (page Page, err error) {
	f, err := q.filter()
	if err != nil {
		return page, err
	}
	err = b.view(ctx, func(t *txn) error {
		clusters, more, err := pick(t, q, f)
		if err != nil {
			return err
		}
		page = Page{make([]Summary, len(clusters)), more}
		for i, cluster := range clusters {
			if page.Trees[i], _, err = summarize(t, cluster, f); err != nil {
				return err
			}
		}
		return nil
	})
	return page, err
}

// Each calls a function on every tree that a query picks, merged from only the
// parts that pass the query's filters: accepted trees hold nothing unreviewed.
func (b *Base) Each(ctx context.Context, q Query, yield func(*Entry) error) error {
	asShown := len(q.IDs) > 0 && q.Status == ""
	if asShown {
		q.Status = "all"
	}
	f, err := q.filter()
	if err != nil {
		return err
	}
	return b.view(ctx, func(t *txn) error {
		clusters, _, err := pick(t, q, f)
		if err != nil {
			return err
		}
		for _, n := range clusters {
			c, err := loadCluster(t, n)
			if err != nil {
				return err
			}
			passed, err := column[int64](t, "SELECT n FROM trees t WHERE cluster = ? AND "+f.probe()+" ORDER BY n", f.with(n)...)
			if err != nil {
				return err
			}
			chosen := c.where(func(m *member) bool { _, ok := slices.BinarySearch(passed, m.n); return ok })
			if asShown {
				chosen = (&cluster{members: chosen}).live()
			}
			e, err := c.entry(t, chosen)
			if err == nil {
				err = yield(e)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// with returns the filter's arguments after one other.
func (f *filter) with(first any) []any { return append([]any{first}, f.args...) }

// probe returns the condition in the form that suits testing a few trees.
func (f *filter) probe() string {
	return strings.ReplaceAll(f.where, "n IN (SELECT tree FROM links WHERE", "EXISTS (SELECT 1 FROM links WHERE tree = n AND")
}

var errEnough = errors.New("enough rows")

// pick returns the clusters of one page in order. It reads no further than it must.
func pick(t *txn, q Query, f *filter) (clusters []int64, more bool, err error) {
	seen := map[int64]bool{}
	var cluster int64
	take := func() error {
		if seen[cluster] {
			return nil
		}
		if more = q.Limit > 0 && len(clusters) == q.Limit; more {
			return errEnough
		}
		if seen[cluster] = true; len(seen) > q.Offset {
			clusters = append(clusters, cluster)
		}
		return nil
	}
	for _, id := range q.IDs {
		var m *member
		if m, err = findMember(t, id); err == nil {
			err = t.each("SELECT cluster FROM trees t WHERE cluster = ? AND "+f.probe()+" LIMIT 1", into{&cluster}, take, f.with(m.cluster())...)
		}
		if err != nil {
			break
		}
	}
	if len(f.terms) == 0 && len(q.IDs) == 0 {
		order := " ORDER BY created DESC, id"
		if q.Waiting {
			order = " ORDER BY readability DESC, id"
		}
		err = t.each("SELECT cluster FROM trees t WHERE "+f.where+order, into{&cluster}, take, f.args...)
	}
	for _, match := range tiers(f.terms, q.Any) {
		if err == nil && len(q.IDs) == 0 {
			err = t.each("SELECT cluster FROM terms CROSS JOIN trees t ON n = terms.rowid WHERE terms MATCH ? AND "+f.probe()+
				" ORDER BY bm25(terms, 4, 2, 0.5, 0) * (1 + readability), id", into{&cluster}, take, f.with(match)...)
		}
	}
	if errors.Is(err, errEnough) {
		err = nil
	}
	return clusters, more, err
}

// tiers returns the text queries to try in turn. Ranking costs time for every
// match, and a common word fills a page from the goals alone.
func tiers(terms []string, anyWord bool) []string {
	switch {
	case len(terms) == 0:
		return nil
	case anyWord:
		return []string{"{goal labels}: " + phrases(terms, " OR ")}
	}
	all := phrases(terms, " AND ")
	return []string{"goal: " + all, "{goal labels}: " + all, "{goal labels evidence}: " + all}
}

// phrases quotes terms, which hold only letters, digits and underscores.
func phrases(terms []string, operator string) string {
	return `("` + strings.Join(terms, `"`+operator+`"`) + `")`
}

// summarize also returns the head's own tree.
func summarize(t *txn, cluster int64, f *filter) (Summary, *tree.Tree, error) {
	picked := "WHERE cluster = ? AND " + f.probe()
	heads, err := members(t, picked+headFirst+" LIMIT 1", f.with(cluster)...)
	if err = cmp.Or(err, loadBodies(t, heads)); err != nil {
		return Summary{}, nil, err
	}
	head := heads[0]
	body, err := combine(t, heads)
	if err != nil {
		return Summary{}, nil, err
	}
	s := Summary{ID: head.id, Title: body.Title, CWE: body.CWE, Stride: body.Stride, Source: head.source, Created: head.created}
	var novelty link.Novelty
	_, err = t.get("SELECT count(*), sum(status = 'pending' OR recheck), max(novelty) FROM trees t "+picked,
		into{&s.Parts, &s.Waiting, &novelty}, f.with(cluster)...)
	s.Goal, s.Facts = goalLabel(head, body.Goal.Label, s.Parts), facts(head, novelty)
	for n, at := range body.Walk() {
		first := at.Depth == 1 || at.Depth == 2 && at.Parent.IsGroup()
		if first && !n.IsGroup() && at.Defence == body.Defence && !slices.Contains(s.Methods, n.Label) {
			s.Methods = append(s.Methods, n.Label)
		}
	}
	return s, &body, err
}

func facts(head *member, novelty link.Novelty) tree.Facts {
	return tree.Facts{Status: string(head.status), Novelty: novelty.String(), DaysEarly: novelty.DaysEarly(), Readability: head.readability}
}

// Duplicates returns up to limit other trees that a reviewer may want to merge
// with one, the most similar first.
func (b *Base) Duplicates(ctx context.Context, id string, limit int) (found []Summary, err error) {
	const candidates = 30
	err = b.view(ctx, func(t *txn) error {
		named, err := findMember(t, id)
		if err != nil {
			return err
		}
		f := &filter{where: "1"}
		_, own, err := summarize(t, named.cluster(), f)
		if err != nil {
			return err
		}
		f.and("status != 'rejected'")
		clusters, err := alike(t, merge.Meaning(merge.Action(own.Goal.Label)), named.cluster(), candidates)
		for _, cluster := range clusters {
			s, other, err := summarize(t, cluster, f)
			if err != nil {
				return err
			}
			if s.Similarity = math.Round(100*merge.Similarity(own, other)) / 100; s.Similarity >= merge.Likely {
				found = append(found, s)
			}
		}
		return err
	})
	slices.SortFunc(found, func(a, b Summary) int {
		return cmp.Or(cmp.Compare(b.Similarity, a.Similarity), cmp.Compare(b.Parts, a.Parts), strings.Compare(a.ID, b.ID))
	})
	return found[:min(len(found), limit)], err
}

// alike returns other clusters whose goals share two terms with a goal, or a
// telling one.
func alike(t *txn, goal []string, own int64, limit int) ([]int64, error) {
	goal = goal[:min(len(goal), 8)]
	var options []string
	for i, term := range goal {
		if len(goal) == 1 || words.IsTechnique(term) {
			options = append(options, phrases([]string{term}, ""))
		}
		for _, other := range goal[:i] {
			options = append(options, phrases([]string{other, term}, " AND "))
		}
	}
	if len(options) == 0 {
		return nil, nil
	}
	return column[int64](t, `WITH hits AS MATERIALIZED (
			SELECT cluster, bm25(terms) score FROM terms CROSS JOIN trees ON n = terms.rowid
			WHERE terms MATCH ? AND cluster != ? AND status != 'rejected')
		SELECT cluster FROM hits GROUP BY 1 ORDER BY min(score), 1 LIMIT ?`, "meaning: ("+strings.Join(options, " OR ")+")", own, limit)
}
