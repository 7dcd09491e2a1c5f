package kb

import "context"

// Sources lists the values that a Query's Source can take.
func (b *Base) Sources(ctx context.Context) (sources []string, err error) {
	err = b.view(ctx, func(t *txn) error {
		// Each step seeks the next name in the index, where DISTINCT would read it all.
		sources, err = column[string](t, `WITH RECURSIVE s(name) AS (
				SELECT '' UNION ALL SELECT (SELECT min(source) FROM threads WHERE source > name) FROM s WHERE name IS NOT NULL)
			SELECT name FROM s WHERE name > '' UNION SELECT ? WHERE EXISTS (SELECT 1 FROM trees WHERE thread = 0)`, importedSource)
		return err
	})
	return sources, err
}
