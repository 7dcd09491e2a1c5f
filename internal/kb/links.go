package kb

import (
	"cmp"
	"context"
	"database/sql"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"synat/internal/link"
	"synat/internal/thread"
	"synat/internal/tree"
)

// relinkBatch is how many trees one transaction relinks, so that other writers
// get their turn.
const relinkBatch = 2000

type matchers struct {
	generation int64
	cves       *link.CVEs
	patterns   *link.Patterns
}

// Relink brings every tree's links up to date with the catalogues and the
// vulnerabilities, so that it doesn't matter which came first. It does nothing
// if they already are, and goes on where it was cut short.
func (b *Base) Relink(ctx context.Context) error {
	for rested := time.Now(); ; {
		var behind bool
		err := b.view(ctx, func(t *txn) error {
			_, err := t.get("SELECT vulnerabilities OR next_tree NOT NULL FROM stale", into{&behind})
			return err
		})
		if err == nil && behind {
			if time.Since(rested) > time.Second {
				// Writers in other processes ask for the lock ten times a second.
				time.Sleep(110 * time.Millisecond)
				rested = time.Now()
			}
			err = b.change(ctx, (*writer).relinkSome)
		}
		if err != nil || !behind {
			b.relinked.Store(err == nil)
			return err
		}
	}
}

// outdateLinks starts relinking afresh. The generation is random, so that one
// from a transaction that failed is never taken for a later one.
func outdateLinks(t *txn) error {
	_, err := t.exec("UPDATE stale SET generation = ?, next_tree = 0", rand.Int64())
	return err
}

func (w *writer) relinkSome() error {
	var unindexed bool
	var next sql.NullInt64
	if _, err := w.get("SELECT vulnerabilities, next_tree FROM stale", into{&unindexed, &next}); err != nil {
		return err
	}
	if unindexed {
		return w.indexCVEs()
	}
	batch, err := members(w.txn, "WHERE n >= ? ORDER BY n LIMIT ?", next, relinkBatch)
	if err = cmp.Or(err, w.relink(batch)); err != nil {
		return err
	}
	if next.Valid = len(batch) == relinkBatch; next.Valid {
		next.Int64 = batch[len(batch)-1].n + 1
	}
	_, err = w.exec("UPDATE stale SET next_tree = ?", next)
	return err
}

func (w *writer) indexCVEs() error {
	var builder link.Builder
	var id, description, cwes, urls, products string
	var published int64
	err := w.each(`SELECT id, description, published, cwes, products, coalesce(urls, '')
		FROM vulnerabilities LEFT JOIN vulnerability_references USING (n) WHERE NOT rejected`, into{&id, &description, &published, &cwes, &products, &urls}, func() error {
		first, _, _ := strings.Cut(products, "\n")
		_, product, _ := strings.Cut(first, " ")
		builder.Add(link.CVE{
			ID: id, Description: description, Product: product, Published: time.Unix(published, 0), CWEs: strings.Fields(cwes), References: strings.Fields(urls),
		})
		return nil
	})
	if err != nil {
		return err
	}
	if _, err := w.exec("DELETE FROM cve_index"); err != nil {
		return err
	}
	for list, data := range builder.Build().Parts() {
		if _, err := w.exec("INSERT INTO cve_index (list, data) VALUES (?, ?)", list, data); err != nil {
			return err
		}
	}
	_, err = w.exec("UPDATE stale SET vulnerabilities = 0")
	return cmp.Or(err, outdateLinks(w.txn))
}

func (w *writer) loadMatchers() error {
	if w.matchers != nil {
		return nil
	}
	m := &matchers{cves: &link.CVEs{}}
	if _, err := w.get("SELECT generation FROM stale", into{&m.generation}); err != nil {
		return err
	}
	if kept := w.base.matchers.Load(); kept != nil && kept.generation == m.generation {
		w.matchers = kept
		return nil
	}
	var list, size int
	var data sql.RawBytes
	err := w.each("SELECT list, data, (SELECT sum(length(data)) FROM cve_index WHERE list = i.list) FROM cve_index i ORDER BY n",
		into{&list, &data, &size}, func() error { m.cves.AddPart(list, data, size); return nil })
	if err != nil {
		return err
	}
	entries, err := catalogEntries(w.txn, "SELECT entry FROM catalog_entries WHERE id GLOB 'CAPEC-*' ORDER BY id")
	if err != nil {
		return err
	}
	m.patterns, w.matchers = link.NewPatterns(entries), m
	w.base.matchers.Store(m)
	return nil
}

// relink links some members again, with the other trees of their threads.
func (w *writer) relink(some []*member) error {
	done := map[int64]bool{}
	for _, m := range some {
		if done[m.thread] {
			continue
		}
		done[m.thread] = m.thread != 0
		th, siblings, err := threadOf(w.txn, m)
		if err != nil {
			return err
		}
		if err := w.link(th, siblings); err != nil {
			return err
		}
	}
	return nil
}

// threadOf returns a member's thread and all of that thread's trees.
func threadOf(t *txn, m *member) (th *thread.Thread, siblings []*member, err error) {
	if m.thread == 0 {
		siblings = []*member{m}
		if err := loadBodies(t, siblings); err != nil {
			return nil, nil, err
		}
		return standIn(m), siblings, nil
	}
	if _, err := getJSON(t, &th, "SELECT thread FROM threads WHERE n = ?", m.thread); err != nil {
		return nil, nil, err
	}
	siblings, err = members(t, "WHERE thread = ? ORDER BY n", m.thread)
	return th, siblings, cmp.Or(err, loadBodies(t, siblings))
}

// link stores the links and novelty of all the trees of one thread.
func (w *writer) link(th *thread.Thread, all []*member) error {
	if len(all) == 0 {
		return nil
	}
	if err := w.loadMatchers(); err != nil {
		return err
	}
	all = slices.SortedFunc(slices.Values(all), func(a, b *member) int { return strings.Compare(a.origin, b.origin) })
	bodies := make([]tree.Tree, len(all))
	for i, m := range all {
		bodies[i] = *m.body
	}
	cve := w.matchers.cves.Match(th, bodies)
	for _, m := range all {
		t, err := w.current(m)
		if err != nil {
			return err
		}
		capec := w.matchers.patterns.Match(t, m.created)
		if _, err := w.exec("UPDATE trees SET cve = ?1, capec = ?2, novelty = ?3 WHERE n = ?4 AND (cve, capec) != (?1, ?2)",
			cve.Novelty, capec.Novelty, link.Overall(cve.Novelty, capec.Novelty), m.n); err != nil {
			return err
		}
		if err := w.saveLinks(m, slices.Concat(capec.Links, cve.Links)); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) saveLinks(m *member, links []tree.Link) error {
	if _, err := w.exec("DELETE FROM links WHERE tree = ?", m.n); err != nil {
		return err
	}
	for _, l := range links {
		if _, err := w.exec("INSERT INTO links VALUES (?, ?, ?, ?)", m.n, l.ID, l.Score, l.Named); err != nil {
			return err
		}
	}
	return nil
}
