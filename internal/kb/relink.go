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
	"synat/internal/parallel"
	"synat/internal/thread"
)

// relinkBatch is how many trees one transaction relinks, so that other writers
// get their turn.
const relinkBatch = 2000

// Relink brings every tree's links up to date with the catalogues and the
// vulnerabilities, so that it doesn't matter which came first. It does nothing
// if they already are, and goes on where it was cut short.
func (b *Base) Relink(ctx context.Context) error {
	var r relinking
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
			err = b.change(ctx, r.step)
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

// A relinking passes over the trees that a small change of the CVEs, such as a
// day's, can't concern. Only the run that indexed the change knows it, so one
// that takes over links all the trees that are left.
type relinking struct {
	change     *link.Change // or nil
	generation int64        // that the change led to
	// linked holds the trees that have a link to a changed CVE.
	linked map[int64]bool
}

func (r *relinking) step(w *writer) error {
	var unindexed bool
	var generation int64
	var next sql.NullInt64
	if _, err := w.get("SELECT vulnerabilities, generation, next_tree FROM stale", into{&unindexed, &generation, &next}); err != nil {
		return err
	}
	if unindexed {
		return r.start(w, !next.Valid)
	}
	batch, err := members(w.txn, "WHERE n >= ? ORDER BY n LIMIT ?", next, relinkBatch)
	if next.Valid = len(batch) == relinkBatch; next.Valid {
		next.Int64 = batch[len(batch)-1].n + 1
	}
	if err == nil && r.change != nil && r.generation == generation {
		batch, err = r.concerned(w.txn, batch)
	}
	if err = cmp.Or(err, w.relink(batch)); err != nil {
		return err
	}
	_, err = w.exec("UPDATE stale SET next_tree = ?", next)
	return err
}

// start indexes the CVEs and, if all links were current until now, notes the change.
func (r *relinking) start(w *writer, current bool) error {
	*r = relinking{linked: map[int64]bool{}}
	worthIt, err := w.get("SELECT 1 FROM trees WHERE ? LIMIT 1", into{new(int)}, current)
	if worthIt {
		err = w.loadMatchers()
	}
	if err != nil {
		return err
	}
	index, err := w.indexCVEs()
	if err != nil || !worthIt {
		return err
	}
	if r.change = index.Since(w.matchers.cves); r.change == nil {
		return nil
	}
	if len(r.change.IDs) == 0 {
		_, err := w.exec("UPDATE stale SET next_tree = NULL")
		return err
	}
	var n int64
	_, err = w.get("SELECT generation FROM stale", into{&r.generation})
	return cmp.Or(err, w.each("SELECT tree FROM json_each(?) j JOIN links l ON l.id = j.value", into{&n},
		func() error { r.linked[n] = true; return nil }, encode(r.change.IDs)))
}

// concerned asks of each thread, on every core, whether the change touches it.
func (r *relinking) concerned(t *txn, batch []*member) ([]*member, error) {
	var threads [][]byte
	places := map[int64]int{} // in threads
	for _, m := range batch {
		if _, asked := places[m.thread]; !asked && m.thread != 0 && !r.linked[m.n] {
			places[m.thread], threads = len(threads), append(threads, nil)
			if _, err := t.get("SELECT thread FROM threads WHERE n = ?", into{&threads[len(threads)-1]}, m.thread); err != nil {
				return nil, err
			}
		}
	}
	touched := make([]bool, len(threads))
	err := parallel.For(t.ctx, len(threads), func(i int) {
		var th thread.Thread
		// Relinking will report a thread that can't be read.
		touched[i] = decode(threads[i], &th) != nil || r.change.Touches(&th)
	})
	// Imported trees have no thread to ask about.
	return slices.DeleteFunc(batch, func(m *member) bool { return m.thread != 0 && !r.linked[m.n] && !touched[places[m.thread]] }), err
}

func (w *writer) indexCVEs() (*link.CVEs, error) {
	var builder link.Builder
	var batch []link.CVE
	var id, description, cwes, urls, products string
	var published int64
	err := w.each(`SELECT id, description, published, cwes, products, coalesce(urls, '')
		FROM vulnerabilities LEFT JOIN vulnerability_references USING (n) WHERE NOT rejected`, into{&id, &description, &published, &cwes, &products, &urls}, func() (err error) {
		first, _, _ := strings.Cut(products, "\n")
		_, product, _ := strings.Cut(first, " ")
		batch = append(batch, link.CVE{
			ID: id, Description: description, Product: product, Published: time.Unix(published, 0), CWEs: strings.Fields(cwes), References: strings.Fields(urls),
		})
		if len(batch) == relinkBatch {
			err, batch = builder.Add(w.ctx, batch...), batch[:0]
		}
		return err
	})
	if err = cmp.Or(err, builder.Add(w.ctx, batch...)); err != nil {
		return nil, err
	}
	if _, err := w.exec("DELETE FROM cve_index"); err != nil {
		return nil, err
	}
	index := builder.Build()
	for list, data := range index.Parts() {
		if _, err := w.exec("INSERT INTO cve_index (list, data) VALUES (?, ?)", list, data); err != nil {
			return nil, err
		}
	}
	_, err = w.exec("UPDATE stale SET vulnerabilities = 0")
	return index, cmp.Or(err, outdateLinks(w.txn))
}
