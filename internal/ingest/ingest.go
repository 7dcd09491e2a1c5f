// Package ingest brings feeds, catalogues and tree files into a knowledge base,
// from disk or from their publishers. Each file is stored whole or not at all,
// and one that fails doesn't stop the rest.
package ingest

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"synat/internal/catalog"
	"synat/internal/input"
	"synat/internal/kb"
	"synat/internal/treeio"
	"synat/internal/vuln"
	"synat/internal/vuln/feed"
)

// Options adjust an import or a sync. The three functions must be set, and are
// never called at the same time.
type Options struct {
	// Kind, if set, is the kind of the evidence in plain lists of ids and dates.
	Kind vuln.Kind
	// Replace takes the input for the truth, even if it is older or smaller than
	// what is stored, and drops the stored evidence of the kinds that it holds.
	Replace bool

	// Read hears of each large file, Warn of what was repaired, and Fail of each
	// file or entry that was not stored.
	Read       func(name, content string)
	Warn, Fail func(error)
}

// A Summary says what a run did.
type Summary struct {
	kb.FeedTally
	Files      int `json:"files"`     // that were read
	Unchanged  int `json:"unchanged"` // files that were not, being the same as last time
	Catalogues int `json:"catalogues"`
	Trees      int `json:"trees"`
	Failures   int `json:"failures"`
	// Skipped names the files in folders and archives that are of no known format.
	Skipped []string `json:"skipped,omitempty"`
}

const (
	// groupSize is how many entries of small files share a transaction.
	groupSize = 10_000
	// maxWarnings keeps a feed that is odd throughout from flooding the terminal.
	maxWarnings = 20
)

// A run reads the next file while the one before is stored.
type run struct {
	Options
	Summary
	ctx  context.Context
	base *kb.Base
	// download makes a file fail that holds less than it should.
	download bool
	warnings int
	cleared  []vuln.Kind

	pending     kb.FeedUpdate
	pendingSize int
	storing     chan func() // gives what to do once the update in flight is done
	err         error       // that ends the run
}

// A source is a file on disk or a download, which may be an archive.
type source struct {
	name  string
	found bool // in a folder
	// mark is stored if all goes well. It comes with the size of last time.
	mark kb.FeedMark
}

func (r *run) fail(err error) {
	r.Failures++
	r.Fail(err)
}

func (r *run) warn(name string, err error) {
	if r.warnings++; r.warnings <= maxWarnings {
		r.Warn(fmt.Errorf("%s: %w", name, err))
	}
}

func (r *run) stopped() bool {
	if r.err == nil {
		r.err = r.ctx.Err()
	}
	return r.err != nil
}

func (r *run) read(s source, files iter.Seq2[*input.File, error]) {
	failures, read := r.Failures, r.Files
	alone := false
	for f, err := range files {
		if err != nil {
			r.fail(err)
		} else if alone, err = r.file(&s, f); errors.Is(err, feed.ErrUnknown) && (s.found || f.Found) {
			r.Skipped = append(r.Skipped, f.Name)
		} else if err != nil {
			r.fail(fmt.Errorf("%s: %w", f.Name, err))
		}
		if r.stopped() {
			return
		}
		if !alone && r.pendingSize >= groupSize {
			r.flush("")
		}
	}
	if r.Files == read && r.Failures == failures && !s.found {
		r.fail(fmt.Errorf("%s: %w", s.name, feed.ErrUnknown))
	}
	if r.download { // the publishers' archives also hold schemas and notes
		r.Skipped = nil
	}
	if r.Files > read && r.Failures == failures && s.mark.Source != "" {
		r.pending.Marks = append(r.pending.Marks, s.mark)
	}
	if alone {
		r.flush(s.name)
	}
}

// file reads one file. If the base might refuse it, it is left alone in the
// pending update, so that it takes no other file with it.
func (r *run) file(s *source, f *input.File) (alone bool, err error) {
	switch {
	case catalog.Detect(f.Head()):
		return false, r.catalog(s, f)
	case !r.download && treeio.Detect(f.Head()):
		return false, r.trees(s, f)
	}
	result, err := feed.Read(f, feed.Options{Today: time.Now(), Kind: r.Kind})
	if err != nil {
		return false, err
	}
	if result.Missing > 0 {
		missing := fmt.Errorf("it holds %d fewer entries than it announces", result.Missing)
		if r.download {
			return false, missing
		}
		r.warn(f.Name, missing) // people trim files on purpose
	}
	if result.Whole && !f.Found {
		if err := r.checkSize(s, result.Len()); err != nil {
			return false, err
		}
	}
	for _, warning := range result.Warnings {
		r.warn(f.Name, warning)
	}
	for _, err := range result.Errors {
		r.fail(fmt.Errorf("%s: %w", f.Name, err))
	}
	if r.Files++; result.Whole || !s.found && !f.Found || result.Len() >= groupSize/10 {
		r.Read(f.Name, fmt.Sprintf("%s (%d)", result.Format, result.Len()))
	}
	if result.Whole {
		r.flush("")
	}
	r.add(&result.Batch)
	if result.Whole && f.Found {
		r.flush(f.Name)
	}
	return result.Whole && !f.Found, nil
}

func (r *run) checkSize(s *source, size int) error {
	if size == 0 && r.download {
		return errors.New("it holds no entries")
	}
	if err := kb.Shrunken(s.mark.Size, size); err != nil && !r.Replace {
		return refusal(err)
	}
	s.mark.Size = size
	return nil
}

func refusal(err error) error { return fmt.Errorf("%w (--replace takes it anyway)", err) }

func (r *run) add(batch *vuln.Batch) {
	for _, e := range batch.Evidence {
		if r.Replace && !r.download && !slices.Contains(r.cleared, e.Kind) {
			r.cleared, r.pending.Clear = append(r.cleared, e.Kind), append(r.pending.Clear, e.Kind)
		}
	}
	r.pending.Batches = append(r.pending.Batches, batch)
	r.pendingSize += 1 + batch.Len()
}

// flush starts to store the pending update. If that holds one file, name is its name.
func (r *run) flush(name string) {
	update := r.pending
	if len(update.Batches)+len(update.Marks) == 0 {
		return
	}
	r.pending, r.pendingSize, update.Replace = kb.FeedUpdate{}, 0, r.Replace
	if r.wait(); r.stopped() {
		return
	}
	r.storing = make(chan func(), 1)
	go func(done chan<- func()) {
		tally, err := r.base.StoreFeeds(r.ctx, update)
		done <- func() {
			if r.Add(tally); errors.Is(err, kb.ErrShrunken) {
				r.Files--
				r.fail(fmt.Errorf("%s: %w", name, refusal(err)))
			} else if err != nil {
				r.err = err
			}
		}
	}(r.storing)
}

func (r *run) wait() {
	if r.storing != nil {
		(<-r.storing)()
		r.storing = nil
	}
}

// settle stores all that has been read.
func (r *run) settle() {
	r.flush("")
	r.wait()
}

func (r *run) finish() (Summary, error) {
	if r.settle(); r.warnings > maxWarnings {
		r.Warn(fmt.Errorf("%d more warnings are not shown", r.warnings-maxWarnings))
	}
	if r.stopped() {
		return r.Summary, r.err
	}
	return r.Summary, r.derive()
}
