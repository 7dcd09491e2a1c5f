package kb

import (
	"context"
	"slices"

	"synat/internal/tree"
)

// relatedParts bounds the time for a tree that merges thousands.
const relatedParts = 100

// RelatedTrees returns up to limit trees: those linked to a CVE, and then those
// of a weakness. Either id may be empty.
func (b *Base) RelatedTrees(ctx context.Context, cve, cwe string, limit int) (trees []tree.Tree, err error) {
	for _, q := range []Query{{CVE: cve, Limit: limit}, {CWE: cwe, Limit: limit}} {
		// Reports give the likes of NVD-CWE-Other for a weakness.
		if q.CVE+q.CWE == "" || q.Validate() != nil || len(trees) == limit {
			continue
		}
		page, err := b.Search(ctx, q)
		if err != nil {
			return nil, err
		}
		for _, s := range page.Trees {
			if len(trees) == limit || slices.ContainsFunc(trees, func(t tree.Tree) bool { return t.ID == s.ID }) {
				continue
			}
			entry, err := b.Preview(ctx, s.ID, relatedParts)
			if err != nil {
				return nil, err
			}
			trees = append(trees, entry.Tree)
		}
	}
	return trees, nil
}
