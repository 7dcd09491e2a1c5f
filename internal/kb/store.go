package kb

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"synat/internal/label"
	"synat/internal/link"
	"synat/internal/merge"
	"synat/internal/thread"
	"synat/internal/tree"
)

// A Batch is mined threads, stored together or not at all.
type Batch struct {
	// Extractor is the version of the extractor that labelled the records.
	Extractor string
	// Records include those with no event, so that they aren't mined again.
	Records []label.Record
	// Cursors say, by source, where mining goes on after this batch.
	Cursors map[string]string
}

// A Tally counts what storing did.
type Tally struct {
	// Threads were new, Replaced had another text or extractor before, and
	// Unchanged were left alone.
	Threads   int `json:"threads"`
	Replaced  int `json:"replaced"`
	Unchanged int `json:"unchanged"`
	// Trees were stored, and Merged of them joined a duplicate.
	Trees  int `json:"trees"`
	Merged int `json:"merged"`
}

// Add adds another tally to this one.
func (t *Tally) Add(other Tally) {
	t.Threads += other.Threads
	t.Replaced += other.Replaced
	t.Unchanged += other.Unchanged
	t.Trees += other.Trees
	t.Merged += other.Merged
}

// identify returns a thread's id within its source, and a digest of all that
// it holds. A thread without an id is known by its content.
func identify(th *thread.Thread) (id string, digest []byte) {
	sum := sha256.Sum256([]byte(encode(th) + "\n"))
	digest = sum[:16]
	if th.ID == "" {
		return hex.EncodeToString(digest), digest
	}
	return th.ID, digest
}

// Mined reports whether the base holds this very thread, labelled by this
// version of the extractor. Threads are known by their source and id.
func (b *Base) Mined(ctx context.Context, th *thread.Thread, extractor string) (mined bool, err error) {
	id, digest := identify(th)
	err = b.view(ctx, func(t *txn) error {
		_, err := t.get("SELECT 1 FROM threads WHERE source = ? AND id = ? AND digest = ? AND extractor = ?",
			into{&mined}, th.Source, id, digest, extractor)
		return err
	})
	return mined, err
}

// Cursor returns what the last batch said of a source, or "".
func (b *Base) Cursor(ctx context.Context, source string) (cursor string, err error) {
	err = b.view(ctx, func(t *txn) error {
		_, err := t.get("SELECT cursor FROM cursors WHERE source = ?", into{&cursor}, source)
		return err
	})
	return cursor, err
}

// Cursors returns those whose source starts with a prefix, by the rest of it.
func (b *Base) Cursors(ctx context.Context, prefix string) (cursors map[string]string, err error) {
	err = b.view(ctx, func(t *txn) error {
		_, err := getJSON(t, &cursors, "SELECT json_group_object(substr(source, length(?1) + 1), cursor) FROM cursors WHERE instr(source, ?1) = 1", prefix)
		return err
	})
	return cursors, err
}

// Thread returns a thread as it was last mined.
func (b *Base) Thread(ctx context.Context, source, id string) (th thread.Thread, err error) {
	err = b.view(ctx, func(t *txn) error {
		found, err := getJSON(t, &th, "SELECT thread FROM threads WHERE source = ? AND id = ?", source, id)
		if err == nil && !found {
			return fmt.Errorf("thread %q: %w", id, ErrNotFound)
		}
		return err
	})
	return th, err
}

// TreeIDs returns the ids of a stored thread's trees.
func (b *Base) TreeIDs(ctx context.Context, th *thread.Thread) (ids []string, err error) {
	id, _ := identify(th)
	err = b.view(ctx, func(t *txn) error {
		ids, err = column[string](t, "SELECT id FROM trees WHERE thread = (SELECT n FROM threads WHERE source = ? AND id = ?) ORDER BY n", th.Source, id)
		return err
	})
	return ids, err
}

// Store builds the records' trees, links them and merges duplicates, in one
// transaction with the cursors. Storing a record again changes nothing.
func (b *Base) Store(ctx context.Context, batch Batch) (Tally, error) {
	return b.store(ctx, func(w *writer) error {
		for _, record := range batch.Records {
			if err := w.storeRecord(record, batch.Extractor); err != nil {
				return err
			}
		}
		for source, cursor := range batch.Cursors {
			if _, err := w.exec("REPLACE INTO cursors VALUES (?, ?)", source, cursor); err != nil {
				return err
			}
		}
		return nil
	})
}

func (b *Base) store(ctx context.Context, f func(*writer) error) (Tally, error) {
	// An import that was cut short leaves links to catch up on.
	if !b.relinked.Load() {
		if err := b.Relink(ctx); err != nil {
			return Tally{}, err
		}
	}
	var tally Tally
	err := b.change(ctx, func(w *writer) error {
		defer func() { tally = w.tally }()
		return f(w)
	})
	if err != nil {
		return Tally{}, err
	}
	return tally, nil
}

func (w *writer) storeRecord(r label.Record, extractor string) error {
	var digest []byte
	r.ID, digest = identify(&r.Thread)
	var n int64
	var same bool
	known, err := w.get("SELECT n, digest = ? AND extractor = ? FROM threads WHERE source = ? AND id = ?", into{&n, &same}, digest, extractor, r.Source, r.ID)
	var old []*member
	switch {
	case err != nil:
		return err
	case same:
		w.tally.Unchanged++
		return nil
	case known:
		w.tally.Replaced++
		if old, err = members(w.txn, "WHERE thread = ? ORDER BY id", n); err == nil {
			err = loadBodies(w.txn, old)
		}
	default:
		w.tally.Threads++
		_, err = w.get("SELECT coalesce(max(n), 0) + 1 FROM threads", into{&n})
	}
	if err != nil {
		return err
	}
	if _, err := w.exec("REPLACE INTO threads VALUES (?, ?, ?, ?, ?, ?)", n, r.Source, r.ID, digest, extractor, encode(r.Thread)); err != nil {
		return err
	}
	if _, err := w.exec("DELETE FROM mentions WHERE thread = ?", n); err != nil {
		return err
	}
	for _, id := range slices.Concat(link.Named(r.Title), link.Named(r.Question), link.Named(r.Answer)) {
		if _, err := w.exec("INSERT OR IGNORE INTO mentions VALUES (?, ?)", n, id); err != nil {
			return err
		}
	}
	var fresh []*member
	for _, t := range tree.Synthesize(r) {
		if !t.Lone() {
			fresh = append(fresh, &member{thread: n, origin: t.ID, source: r.Source, created: r.Created, state: state{status: Pending}, body: &t})
		}
	}
	return w.replace(&r.Thread, old, fresh)
}

// replace puts a thread's fresh trees in place of its old ones. What a reviewer
// has touched is never lost: it passes to its successor, or stays as it is.
func (w *writer) replace(th *thread.Thread, old, fresh []*member) error {
	before := predecessors(old, fresh)
	var gone []*member
	for _, m := range old {
		var err error
		switch {
		case slices.Contains(before, m):
		case m.reviewed():
			m.recheck = m.status != Rejected
			gone, err = append(gone, m), w.saveState(m)
		default:
			err = w.remove(m)
		}
		if err != nil {
			return err
		}
	}
	for i, m := range fresh {
		if err := w.succeed(before[i], m); err != nil {
			return err
		}
	}
	return w.link(th, append(fresh, gone...))
}

// predecessors returns, for each fresh tree, the old one that it replaces or nil.
func predecessors(old, fresh []*member) []*member {
	before := make([]*member, len(fresh))
	for i, m := range fresh {
		if j := slices.IndexFunc(old, func(o *member) bool { return o.origin == m.origin }); j >= 0 && !slices.Contains(before, old[j]) {
			before[i] = old[j]
		}
	}
	// Another model, or an edit to the thread, may word the same goal otherwise.
	for _, o := range old {
		if !o.reviewed() || slices.Contains(before, o) {
			continue
		}
		best, most := -1, merge.Likely
		for i, m := range fresh {
			score := merge.Similarity(o.body, m.body)
			if was, is := o.body.Goal.Evidence[0], m.body.Goal.Evidence[0]; was.Sentence == is.Sentence && was.Span.Overlaps(is.Span) {
				score++
			}
			if before[i] == nil && score > most {
				best, most = i, score
			}
		}
		if best >= 0 {
			before[best] = o
		}
	}
	return before
}

// succeed stores a tree, in the place of an old one if there is one.
func (w *writer) succeed(old, m *member) (err error) {
	var accepted any
	m.shape = shapeOf(m.body)
	if old == nil {
		m.id, err = w.freeID(m.body.ID)
	} else {
		m.n, m.id, m.state = old.n, old.id, old.state
		if m.judged() && (m.thread != 0 || m.edit != 0) && !m.recheck && old.shape != m.shape {
			m.recheck, accepted = true, encode(old.body)
		}
	}
	if err != nil {
		return err
	}
	m.body.ID = m.id
	if err := w.setKey(m); err != nil {
		return err
	}
	if err := w.save(m); err != nil {
		return err
	}
	if _, err := w.exec("INSERT INTO bodies VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET body = ?2, accepted = coalesce(?3, accepted)",
		m.n, encode(m.body), accepted); err != nil {
		return err
	}
	var merged int
	_, err = w.get("SELECT 1 FROM trees WHERE cluster = ? AND n != ? LIMIT 1", into{&merged}, m.cluster(), m.n)
	w.tally.Trees++
	w.tally.Merged += merged
	return err
}

// setKey finds a tree's duplicates. A tree that a person drew takes in all with
// its goal, whether they came before it or after.
func (w *writer) setKey(m *member) error {
	strict, loose := merge.Keys(m.body)
	m.key, m.goal = fingerprint(strict), fingerprint(loose)
	w.goals[m.goal] = merge.Action(m.body.Goal.Label)
	if len(m.body.Goal.Evidence) > 0 {
		_, err := w.get("SELECT key FROM trees WHERE goal = ?1 AND key = ?1 LIMIT 1", into{&m.key}, m.goal)
		return err
	}
	m.key = m.goal
	_, err := w.exec("UPDATE trees SET key = ?1, cluster = coalesce(nullif(pin, 0), ?1) WHERE goal = ?1 AND key != ?1", m.goal)
	return err
}

// shapeOf hashes what a reviewer judges of a tree: its wording and shape.
func shapeOf(t *tree.Tree) int64 {
	var text []byte
	for n, at := range t.Walk() {
		text = fmt.Appendln(text, at.Depth, at.Counters, n.Gate, n.Label)
	}
	return fingerprint(string(text))
}

// freeID returns the wanted id if it is free and fit to be typed, or to name a
// file. Otherwise it makes one from it.
func (w *writer) freeID(wanted string) (string, error) {
	const plain = "abcdefghijklmnopqrstuvwxyz0123456789-_"
	fit := wanted != "" && len(wanted) <= 64 && wanted[0] != '-' && strings.Trim(wanted, plain) == ""
	for id := wanted; ; id, fit = fmt.Sprintf("%012x", fingerprint(id)>>15), true {
		var taken bool
		if _, err := w.get("SELECT 1 FROM trees WHERE id = ?", into{&taken}, id); err != nil || fit && !taken {
			return id, err
		}
	}
}
