package kb

import (
	"cmp"
	"database/sql"
	"slices"
	"strings"

	"synat/internal/link"
	"synat/internal/thread"
	"synat/internal/tree"
)

type matchers struct {
	generation int64
	cves       *link.CVEs
	patterns   *link.Patterns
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
