package kb

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"synat/internal/link"
	"synat/internal/review"
	"synat/internal/thread"
	"synat/internal/tree"
)

// ImportTrees stores a team's own trees, linked and merged like mined ones.
// They count as accepted, unless they have a status or were mined. A tree with
// the id and goal of one imported before replaces it.
func (b *Base) ImportTrees(ctx context.Context, trees []tree.Tree) (Tally, error) {
	return b.store(ctx, func(w *writer) error {
		for i := range trees {
			if err := w.importTree(&trees[i]); err != nil {
				return fmt.Errorf("tree %q: %w", trees[i].ID, err)
			}
		}
		return nil
	})
}

func (w *writer) importTree(given *tree.Tree) error {
	if err := given.Validate(); err != nil {
		return err
	}
	t := given.Clone()
	t.Number()
	review.SpellClass(&t)
	link.Classify(&t)
	t.Links, t.Facts = slices.DeleteFunc(t.Links, func(l tree.Link) bool { return !l.Named }), tree.Facts{}
	m := &member{origin: t.ID + "\n" + t.Goal.Label, source: importedSource, state: state{status: Accepted}, body: &t}
	if status := Status(given.Facts.Status); status == Rejected || status == Pending {
		m.status = status
	} else if status == "" && len(t.Goal.Evidence) > 0 {
		m.status = Pending
	}
	for _, e := range t.Goal.Evidence {
		m.created = min(cmp.Or(m.created, e.Created), cmp.Or(e.Created, m.created))
	}
	old, err := members(w.txn, "WHERE thread = 0 AND origin = ?", m.origin)
	if err = cmp.Or(err, loadBodies(w.txn, old)); err != nil {
		return err
	}
	if len(old) > 0 {
		if t.ID = old[0].id; encode(t) == encode(old[0].body) {
			w.tally.Unchanged++
			return nil
		}
		w.tally.Replaced++
	}
	return w.replace(standIn(m), old, []*member{m})
}

// importedSource is the source of every imported tree.
const importedSource = "imported"

// standIn returns a thread that says what an imported tree does.
func standIn(m *member) *thread.Thread {
	var text strings.Builder
	for n := range m.body.Walk() {
		fmt.Fprintln(&text, n.Label, n.Note)
	}
	th := &thread.Thread{Title: m.body.Goal.Label, Question: m.body.Title + "\n" + text.String(), Created: m.created}
	for _, named := range m.body.Links {
		th.Answer += named.ID + "\n"
	}
	return th
}
