package kb

import (
	"cmp"
	"context"
	"slices"

	"synat/internal/link"
	"synat/internal/tree"
)

// TermCounts returns in how many trees each of some terms of package words
// occurs, and about how many trees there are.
func (b *Base) TermCounts(ctx context.Context, terms []string) (counts []int, trees int, err error) {
	counts = make([]int, len(terms))
	err = b.view(ctx, func(t *txn) error {
		for i, term := range terms {
			if _, err := t.get("SELECT count(*) FROM terms WHERE terms MATCH ?", into{&counts[i]}, phrases([]string{term}, "")); err != nil {
				return err
			}
		}
		_, err := t.get("SELECT ifnull(max(n), 0) FROM trees", into{&trees})
		return err
	})
	return counts, trees, err
}

// TreesLike returns up to limit trees of each of three kinds: those that best
// match any of the terms, the best such of the given weaknesses, and those
// linked to a CVE. None is rejected. They come unmerged, as a merged tree may
// hold hundreds of cases, in groups of those that make up one merged tree.
func (b *Base) TreesLike(ctx context.Context, terms, cwes []string, cve string, limit int) (groups [][]tree.Tree, err error) {
	err = b.view(ctx, func(t *txn) error {
		picked, err := column[int64](t, `SELECT n FROM links l JOIN trees ON n = tree
			WHERE l.id = ? AND (named OR score >= ?) AND status != 'rejected' ORDER BY named DESC, score DESC, n LIMIT ?`, cve, link.Match, limit)
		if err != nil {
			return err
		}
		var matching []int64
		if len(terms) > 0 {
			matching, err = column[int64](t, `WITH hits AS MATERIALIZED (
					SELECT n, id, cwe, bm25(terms, 2, 2, 1, 0) score FROM terms CROSS JOIN trees ON n = terms.rowid
					WHERE terms MATCH ?1 AND status != 'rejected')
				SELECT * FROM (SELECT n FROM hits ORDER BY score, id LIMIT ?3) UNION
				SELECT * FROM (SELECT n FROM hits WHERE cwe IN (SELECT value FROM json_each(?2)) ORDER BY score, id LIMIT ?3)`,
				phrases(terms, " OR "), encode(cwes), limit)
		}
		if err == nil {
			groups, err = partsByCluster(t, slices.Concat(picked, matching))
		}
		return err
	})
	return groups, err
}

func partsByCluster(t *txn, numbers []int64) (groups [][]tree.Tree, err error) {
	parts, err := members(t, "WHERE n IN (SELECT value FROM json_each(?)) ORDER BY cluster, id", encode(numbers))
	if err = cmp.Or(err, loadBodies(t, parts)); err != nil {
		return nil, err
	}
	for i, m := range parts {
		body, err := combine(t, parts[i:i+1])
		if err != nil {
			return nil, err
		}
		body.Facts = facts(m, m.novelty)
		if body.Links, err = linksOf(t, parts[i:i+1], body.CWE); err != nil {
			return nil, err
		}
		if i == 0 || m.cluster() != parts[i-1].cluster() {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], body)
	}
	return groups, nil
}
