package kb

import (
	"cmp"
	"context"
	"slices"

	"synat/internal/label"
	"synat/internal/review"
	"synat/internal/tree"
)

// Labels calls a function on the labels of each thread that has a tree which
// the query picks. Edits show in them, and rejected trees don't. Unless the
// query names a status or ids, only threads with a reviewed tree are picked.
func (b *Base) Labels(ctx context.Context, q Query, yield func(label.Record) error) error {
	onlyReviewed := q.Status == "" && len(q.IDs) == 0
	if q.Status == "" {
		q.Status = "all"
	}
	f, err := q.filter()
	if err != nil {
		return err
	}
	if onlyReviewed {
		f.and("(status != 'pending' OR edit)")
	}
	f.and("thread != 0")
	return b.view(ctx, func(t *txn) error {
		clusters, _, err := pick(t, q, f)
		if err != nil {
			return err
		}
		done := map[int64]bool{}
		for _, cluster := range clusters {
			parts, err := members(t, f.inCluster()+headFirst, f.with(cluster)...)
			if err != nil {
				return err
			}
			for _, m := range parts {
				if done[m.thread] {
					continue
				}
				done[m.thread] = true
				record, err := labelsOf(t, m)
				if err == nil {
					err = yield(record)
				}
				if err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func labelsOf(t *txn, of *member) (label.Record, error) {
	th, siblings, err := threadOf(t, of)
	if err != nil {
		return label.Record{}, err
	}
	siblings = slices.DeleteFunc(siblings, func(m *member) bool { return m.status == Rejected })
	// What a reviewer has seen goes first, and so gives the thread its class.
	slices.SortStableFunc(siblings, func(a, b *member) int { return cmp.Compare(b.edit, a.edit) })
	var trees []tree.Tree
	for _, m := range siblings {
		if m.recheck {
			var accepted *tree.Tree
			if _, err := getJSON(t, &accepted, "SELECT accepted FROM bodies WHERE tree = ?", m.n); err != nil {
				return label.Record{}, err
			}
			m.body = cmp.Or(accepted, m.body)
		}
		one, err := combine(t, []*member{m})
		if err != nil {
			return label.Record{}, err
		}
		trees = append(trees, one)
	}
	return review.Labels(*th, trees), nil
}
