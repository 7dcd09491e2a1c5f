package kb

import (
	"cmp"
	"context"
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
// BM25 and readability. Without, the newest come first.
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
			passed, err := column[int64](t, "SELECT n FROM trees t "+f.inCluster()+" ORDER BY n", f.with(n)...)
			if err != nil {
				return err
			}
			chosen := c.where(func(m *member) bool { _, ok := slices.BinarySearch(passed, m.n); return ok })
			if asShown {
				chosen = (&cluster{members: chosen}).live()
			}
			e, err := c.entry(t, c.members, chosen)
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

// summarize also returns the head's own tree.
func summarize(t *txn, cluster int64, f *filter) (Summary, *tree.Tree, error) {
	picked := f.inCluster()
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
	return column[int64](t, `WITH best AS MATERIALIZED (SELECT rowid, rank FROM goals WHERE goals MATCH ?1 ORDER BY rank, rowid LIMIT ?3)
		SELECT DISTINCT cluster FROM (SELECT max(n) n, rank, key FROM best CROSS JOIN trees ON goal = best.rowid GROUP BY key) JOIN trees t USING (n)
		WHERE cluster != ?2 AND EXISTS (SELECT 1 FROM trees WHERE cluster = t.cluster AND status != 'rejected')
		ORDER BY rank, t.key LIMIT ?3`, strings.Join(options, " OR "), own, limit)
}
