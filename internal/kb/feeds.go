package kb

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"strings"

	"synat/internal/vuln"
)

// ErrShrunken is the error for a list that has lost too much to be whole.
var ErrShrunken = errors.New("it looks cut short, so the old data stays")

// Shrunken returns an ErrShrunken if a list has lost too much.
func Shrunken(before, after int) error {
	if vuln.Shrunken(before, after) {
		return fmt.Errorf("%d entries where there were %d: %w", after, before, ErrShrunken)
	}
	return nil
}

// A FeedMark remembers what was last imported from a path or an address.
type FeedMark struct {
	Source string
	// Version is a digest, or whatever else tells that the content is the same.
	Version string
	// Size counts the entries of a list that should not shrink.
	Size int
}

// A FeedUpdate is feeds that are stored together or not at all.
type FeedUpdate struct {
	Batches []*vuln.Batch
	Marks   []FeedMark
	// Clear lists kinds of evidence to delete first.
	Clear []vuln.Kind
	// Replace takes the batches even if they are older or smaller than what is stored.
	Replace bool
}

// A FeedTally counts what storing feeds changed.
type FeedTally struct {
	New      int `json:"new"`     // vulnerabilities
	Updated  int `json:"updated"` // vulnerabilities
	Evidence int `json:"evidence"`
	Removed  int `json:"removed"` // evidence
	EPSSDays int `json:"epss_days"`
	// Outdated counts records and KEV catalogues that were older than the stored ones.
	Outdated int `json:"outdated"`
}

// Add adds another tally to this one.
func (t *FeedTally) Add(other FeedTally) {
	t.New += other.New
	t.Updated += other.Updated
	t.Evidence += other.Evidence
	t.Removed += other.Removed
	t.EPSSDays += other.EPSSDays
	t.Outdated += other.Outdated
}

// FeedMark returns what was last imported from a source, which may be nothing.
func (b *Base) FeedMark(ctx context.Context, source string) (FeedMark, error) {
	m := FeedMark{Source: source}
	err := b.view(ctx, func(t *txn) error {
		_, err := t.get("SELECT version, size FROM feed_marks WHERE source = ?", into{&m.Version, &m.Size}, source)
		return err
	})
	return m, err
}

// StoreFeeds adds feeds to the base. Storing them again changes nothing.
func (b *Base) StoreFeeds(ctx context.Context, update FeedUpdate) (FeedTally, error) {
	w := feedWriter{replace: update.Replace}
	err := b.update(ctx, func(t *txn) error {
		w.txn = t
		return w.store(update)
	})
	if err != nil {
		return FeedTally{}, err
	}
	return w.FeedTally, nil
}

// ReleaseMemory hands back what a large update left in the writer's page cache
// and on the heap, the index of CVEs included.
func (b *Base) ReleaseMemory(ctx context.Context) error {
	b.matchers.Store(nil)
	debug.FreeOSMemory()
	return b.explain(b.write.exec(ctx, "PRAGMA shrink_memory"))
}

type feedWriter struct {
	*txn
	FeedTally
	replace bool
}

func (w *feedWriter) store(update FeedUpdate) error {
	// What is replaced may have come from any file, which must then be read
	// again. That isn't worth a new download of all CVEs.
	if _, err := w.exec("UPDATE feed_marks SET version = '' WHERE ? AND source NOT GLOB 'sync:nvd*' AND source NOT GLOB 'sync:cve*'", w.replace); err != nil {
		return err
	}
	for _, kind := range update.Clear {
		if err := w.count(&w.Removed, "DELETE FROM vulnerability_evidence WHERE kind = ?", string(kind)); err != nil {
			return err
		}
	}
	for _, batch := range update.Batches {
		for i := range batch.Vulnerabilities {
			if err := w.vulnerability(&batch.Vulnerabilities[i]); err != nil {
				return err
			}
		}
		if err := errors.Join(w.evidence(batch), w.epss(batch.EPSS)); err != nil {
			return err
		}
	}
	for _, m := range update.Marks {
		if _, err := w.exec("REPLACE INTO feed_marks VALUES (?, ?, ?)", m.Source, m.Version, m.Size); err != nil {
			return err
		}
	}
	records := w.New + w.Updated
	if _, err := w.exec("UPDATE stale SET vulnerabilities = 1 WHERE ?", records > 0); err != nil {
		return err
	}
	_, err := w.exec("UPDATE feed_state SET revision = revision + 1 WHERE ?", records+w.Evidence+w.Removed+w.EPSSDays > 0)
	return err
}

// count runs a statement, and adds the number of rows that it changed to a total.
func (w *feedWriter) count(total *int, query string, args ...any) error {
	n, err := w.exec(query, args...)
	*total += int(n)
	return err
}

const vulnerabilityValues = "(" + vulnerabilityColumns + ") VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"

func (w *feedWriter) vulnerability(v *vuln.Vulnerability) error {
	row := newVulnerabilityRow(v)
	added, err := w.exec("INSERT OR IGNORE INTO vulnerabilities "+vulnerabilityValues, row.values()...)
	if err != nil {
		return err
	}
	if added > 0 {
		w.New++
		return w.attach(v)
	}
	old, _, err := wholeVulnerability(w.txn, v.ID)
	if err != nil {
		return err
	}
	if old.Origin != v.Origin {
		if v, err = w.merge(&old, v); err != nil {
			return err
		}
	} else if w.outdated(&old, v) {
		return nil
	}
	if row = newVulnerabilityRow(v); row == newVulnerabilityRow(&old) && slices.Equal(v.References, old.References) {
		return nil
	}
	w.Updated++
	if _, err := w.exec("UPDATE vulnerabilities SET ("+vulnerabilityColumns+") = (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) WHERE id = ?1",
		row.values()...); err != nil {
		return err
	}
	for _, alias := range old.Aliases {
		if _, err := w.exec("DELETE FROM vulnerability_aliases WHERE alias = ? AND id = ?", alias, v.ID); err != nil {
			return err
		}
	}
	return w.attach(v)
}

func (w *feedWriter) outdated(stored, v *vuln.Vulnerability) bool {
	older := v.Modified.Before(stored.Modified) && !w.replace
	if older {
		w.Outdated++
	}
	return older
}

// attach writes the parts of a record that have tables of their own.
func (w *feedWriter) attach(v *vuln.Vulnerability) error {
	for _, alias := range v.Aliases {
		if _, err := w.exec("INSERT OR IGNORE INTO vulnerability_aliases VALUES (?, ?)", alias, v.ID); err != nil {
			return err
		}
	}
	_, err := w.exec("REPLACE INTO vulnerability_references SELECT n, ? FROM vulnerabilities WHERE id = ?",
		strings.Join(v.References, "\n"), v.ID)
	return err
}

// merge keeps v among the copies of a stored record, and returns what they all say.
func (w *feedWriter) merge(stored, v *vuln.Vulnerability) (*vuln.Vulnerability, error) {
	copies := map[string]vuln.Vulnerability{}
	keep := func(c *vuln.Vulnerability) error {
		copies[c.Origin] = *c
		record, err := json.Marshal(c)
		if err == nil {
			_, err = w.exec("REPLACE INTO vulnerability_copies VALUES (?, ?, ?)", c.ID, c.Origin, string(record))
		}
		return err
	}
	var record []byte
	err := w.each("SELECT record FROM vulnerability_copies WHERE id = ?", into{&record}, func() error {
		var c vuln.Vulnerability
		err := json.Unmarshal(record, &c)
		copies[c.Origin] = c
		return err
	}, v.ID)
	if err == nil && stored.Origin != "" {
		err = keep(stored)
	}
	if own, ok := copies[v.Origin]; err == nil && (!ok || !w.outdated(&own, v)) {
		err = keep(v)
	}
	if err != nil {
		return nil, err
	}
	merged := vuln.Merge(slices.Collect(maps.Values(copies)))
	return &merged, nil
}

// evidence keeps the earliest date of each piece, and a real date before a
// bound. KEV alone can correct and remove its entries.
func (w *feedWriter) evidence(batch *vuln.Batch) error {
	catalog := !batch.Catalog.IsZero()
	if catalog {
		if current, err := w.renewCatalog(batch); err != nil || !current {
			return err
		}
	}
	for _, e := range batch.Evidence {
		if err := w.count(&w.Evidence, `INSERT INTO vulnerability_evidence VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
			ON CONFLICT DO UPDATE SET date = ?4, undated = ?5, due = ?6, ransomware = ?7
			WHERE (?5, ?4) < (undated, date) OR ?8 AND (?4, ?6, ?7) != (date, due, ransomware)`,
			e.ID, string(e.Kind), e.Ref, toUnix(e.Date), e.Undated, toUnix(e.Due), e.Ransomware, catalog); err != nil {
			return err
		}
	}
	return nil
}

// renewCatalog removes what KEV no longer lists, unless this catalogue is older
// than the stored one.
func (w *feedWriter) renewCatalog(batch *vuln.Batch) (current bool, err error) {
	var released int64
	var listed int
	if _, err := w.get("SELECT kev_released, (SELECT count(*) FROM vulnerability_evidence WHERE kind = 'kev') FROM feed_state",
		into{&released, &listed}); err != nil {
		return false, err
	}
	if !w.replace {
		if batch.Catalog.Before(fromUnix(released)) {
			w.Outdated++
			return false, nil
		}
		if err := Shrunken(listed, len(batch.Evidence)); err != nil {
			return false, err
		}
	}
	ids := make([]string, len(batch.Evidence))
	for i, e := range batch.Evidence {
		ids[i] = e.ID
	}
	if err := w.count(&w.Removed, `DELETE FROM vulnerability_evidence
		WHERE kind = 'kev' AND id NOT IN (SELECT value FROM json_each(?))`, encode(ids)); err != nil {
		return false, err
	}
	_, err = w.exec("UPDATE feed_state SET kev_released = ?", toUnix(batch.Catalog))
	return true, err
}
