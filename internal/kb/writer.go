package kb

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"synat/internal/merge"
	"synat/internal/review"
	"synat/internal/tree"
	"synat/internal/words"
)

// A writer changes trees, and keeps what is derived from them in step.
type writer struct {
	*txn
	base  *Base
	tally Tally
	edits map[int64]*edit
	// terms and goals wait for the end, as a text index is flushed by other statements.
	terms    map[int64]indexed
	goals    map[int64]string
	matchers *matchers
}

// indexed is a tree's row in the text index.
type indexed struct {
	// columns is nil for a tree that is gone.
	columns []any
	// replaces is set if the index may have a row for the tree already.
	replaces bool
}

func (b *Base) change(ctx context.Context, f func(*writer) error) error {
	return b.update(ctx, func(t *txn) error {
		w := &writer{txn: t, base: b, edits: map[int64]*edit{}, terms: map[int64]indexed{}, goals: map[int64]string{}}
		if err := f(w); err != nil {
			return err
		}
		return w.flushTerms()
	})
}

func (w *writer) flushTerms() (err error) {
	for _, n := range slices.Sorted(maps.Keys(w.terms)) {
		row := w.terms[n]
		if row.replaces {
			_, err = w.exec("DELETE FROM terms WHERE rowid = ?", n)
		}
		if err == nil && row.columns != nil {
			_, err = w.exec("INSERT INTO terms (goal, labels, evidence, rowid) VALUES (?, ?, ?, ?)", append(row.columns, n)...)
		}
		if err != nil {
			return err
		}
	}
	for _, goal := range slices.Sorted(maps.Keys(w.goals)) {
		var known bool
		if _, err = w.get("SELECT 1 FROM goals WHERE rowid = ?", into{&known}, goal); err == nil && !known {
			_, err = w.exec("INSERT INTO goals (rowid, meaning) VALUES (?, ?)", goal, strings.Join(merge.Meaning(w.goals[goal]), " "))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// current returns a member as review has left it. The class of an edit goes
// for all of its members, and its words for one.
func (w *writer) current(m *member) (*tree.Tree, error) {
	if m.edit == 0 {
		return m.body, nil
	}
	if w.edits[m.edit] == nil {
		e, err := loadEdit(w.txn, m.edit)
		if err != nil {
			return nil, err
		}
		w.edits[m.edit] = e
	}
	e := w.edits[m.edit]
	if m.holds {
		return &e.body, nil
	}
	t := *m.body
	t.CWE, t.Stride = e.body.CWE, e.body.Stride
	return &t, nil
}

// save writes a member's row and its terms, and numbers it if it is new.
func (w *writer) save(m *member) error {
	t, err := w.current(m)
	if err != nil {
		return err
	}
	replaces := m.n != 0
	if m.n == 0 {
		if _, err := w.get("SELECT coalesce(max(n), 0) + 1 FROM trees", into{&m.n}); err != nil {
			return err
		}
	}
	w.terms[m.n] = indexed{termsOf(t), replaces || w.terms[m.n].replaces}
	_, err = w.exec(`REPLACE INTO trees (n, id, thread, origin, shape, goal, key, cluster, status, recheck, pin, lead, edit, holds, source, created, cwe, stride, readability)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		m.n, m.id, m.thread, m.origin, m.shape, m.goal, m.key, m.cluster(), m.status, m.recheck, m.pin, m.lead, m.edit, m.holds,
		m.source, m.created, t.CWE, t.Stride, review.Readability(t))
	return err
}

func (w *writer) saveState(m *member) error {
	_, err := w.exec("UPDATE trees SET cluster = ?, status = ?, recheck = ?, pin = ?, lead = ?, edit = ?, holds = ? WHERE n = ?",
		m.cluster(), m.status, m.recheck, m.pin, m.lead, m.edit, m.holds, m.n)
	return err
}

func (w *writer) remove(m *member) (err error) {
	w.terms[m.n] = indexed{replaces: true}
	for _, rows := range []string{"trees WHERE n", "bodies WHERE tree", "links WHERE tree", "reviewed WHERE tree"} {
		_, failed := w.exec("DELETE FROM "+rows+" = ?", m.n)
		err = cmp.Or(err, failed)
	}
	return err
}

func termsOf(t *tree.Tree) []any {
	labels, evidence := words.Terms(t.Title), []string(nil)
	quoted := map[string]bool{}
	for n, at := range t.Walk() {
		if at.Depth > 0 {
			labels = append(labels, words.Terms(n.Label)...)
		}
		evidence = append(evidence, words.Terms(n.Note)...)
		for _, e := range n.Evidence {
			if !quoted[e.Sentence.Text] {
				quoted[e.Sentence.Text] = true
				evidence = append(evidence, words.Terms(e.Sentence.Text)...)
			}
		}
	}
	join := func(terms []string) string { return strings.Join(terms, " ") }
	return []any{join(words.Terms(t.Goal.Label)), join(labels), join(evidence)}
}
