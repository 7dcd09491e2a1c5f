package kb

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	"synat/internal/label"
	"synat/internal/thread"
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
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(th) // strings and numbers always encode
	digest = hash.Sum(nil)[:16]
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

// Store builds the records' trees, links them and merges duplicates, in one
// transaction with the cursors. Storing a record again changes nothing.
func (b *Base) Store(ctx context.Context, batch Batch) (tally Tally, err error) {
	err = b.update(ctx, func(t *txn) error {
		for i := range batch.Records {
			th := &batch.Records[i].Thread
			id, digest := identify(th)
			changed, err := t.exec(`INSERT INTO threads (source, id, digest, extractor) VALUES (?1, ?2, ?3, ?4)
				ON CONFLICT DO UPDATE SET digest = ?3, extractor = ?4 WHERE digest != ?3 OR extractor != ?4`,
				th.Source, id, digest, batch.Extractor)
			if err != nil {
				return err
			}
			tally.Threads += int(changed)
			tally.Unchanged += 1 - int(changed)
		}
		for source, cursor := range batch.Cursors {
			if _, err := t.exec("REPLACE INTO cursors VALUES (?, ?)", source, cursor); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return Tally{}, err
	}
	return tally, nil
}
