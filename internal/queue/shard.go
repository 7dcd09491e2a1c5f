package queue

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"iter"
	"time"

	"synat/internal/forum"
	"synat/internal/label"
	"synat/internal/mine"
	"synat/internal/thread"
)

// A shard is closed when it is full, or has waited this long on a slow source.
// A full one is a quarter of a second's work for the model on one core.
const (
	shardItems = 32
	shardBytes = 128 << 10
	shardAge   = 250 * time.Millisecond
)

// A shardJob is the River job that labels one shard.
type shardJob struct {
	Run string `json:"run"`
	N   int64  `json:"n"`
}

func (shardJob) Kind() string { return "label_shard" }

// queueOf names the River queue of an extractor. Workers listen to their own
// alone, so no job can reach another model.
func queueOf(extractor string) string {
	return fmt.Sprintf("label-%.8x", sha256.Sum256([]byte(extractor)))
}

// An entry is one thing that a source yielded.
type entry struct {
	forum.Item
	err error
}

func (e *entry) isThread() bool { return e.err == nil && e.Cursor == nil }

// An outcome is what a worker made of one thread. Its record lacks the thread,
// which the coordinator has kept.
type outcome struct {
	Record  label.Record
	Failure string
}

// A shard is a stretch of the input. Only its threads travel; its cursors and
// errors wait here to keep their places.
type shard struct {
	n       int64
	entries []entry
	threads []thread.Thread
	bytes   int

	// A finished shard has an outcome for each thread, or else a failure.
	outcomes []outcome
	failure  error
}

func (s *shard) add(e entry) {
	s.entries = append(s.entries, e)
	if t := e.Thread; e.isThread() {
		s.threads = append(s.threads, t)
		s.bytes += len(t.Title) + len(t.Question) + len(t.Answer)
	}
}

func (s *shard) finished() bool { return s.failure != nil || len(s.outcomes) == len(s.threads) }

// accept takes a worker's labels.
func (s *shard) accept(labels []byte) {
	outcomes, err := decode[[]outcome](labels)
	if err == nil && len(outcomes) != len(s.threads) {
		err = fmt.Errorf("they are for %d threads", len(outcomes))
	}
	if err != nil {
		s.fail("its labels can't be read: " + err.Error())
		return
	}
	s.outcomes = outcomes
}

func (s *shard) fail(cause string) {
	s.failure = fmt.Errorf("the shard from thread %s to thread %s (%d in all) is not mined: %s",
		s.threads[0].ID, s.threads[len(s.threads)-1].ID, len(s.threads), cause)
}

// results yields what [mine.Extract] would have for a finished shard.
func (s *shard) results(yield func(mine.Result, error) bool) {
	if s.failure != nil && !yield(mine.Result{}, mine.Lost(s.failure)) {
		return
	}
	outcomes := s.outcomes
	for _, e := range s.entries {
		result, err := mine.Result{Cursor: e.Cursor}, e.err
		if e.isThread() {
			if s.failure != nil {
				continue
			}
			result.Record, err = outcomes[0].on(e.Thread)
			outcomes = outcomes[1:]
		}
		if !yield(result, err) {
			return
		}
	}
}

// on returns the record of a thread. Labels from another machine are checked
// like any other input.
func (o *outcome) on(t thread.Thread) (*label.Record, error) {
	if o.Failure != "" {
		return nil, mine.Lost(errors.New(o.Failure))
	}
	o.Record.Thread = t
	if err := o.Record.Check(); err != nil {
		return nil, mine.Lost(fmt.Errorf("thread %s: a worker's labels don't fit it: %w", t.ID, err))
	}
	return &o.Record, nil
}

// cut reads the items on a goroutine of its own, and groups them into shards.
func cut(ctx context.Context, items iter.Seq2[forum.Item, error]) <-chan *shard {
	entries, shards := make(chan entry, shardItems), make(chan *shard, leadPerCore)
	go func() {
		defer close(entries)
		for item, err := range items {
			select {
			case entries <- entry{item, err}:
			case <-ctx.Done():
				return
			}
		}
	}()
	go func() {
		defer close(shards)
		var n int64
		for first := range entries {
			n++
			select {
			case shards <- fill(&shard{n: n}, first, entries):
			case <-ctx.Done():
				return
			}
		}
	}()
	return shards
}

func fill(s *shard, first entry, rest <-chan entry) *shard {
	s.add(first)
	for old := time.After(shardAge); len(s.entries) < shardItems && s.bytes < shardBytes; {
		select {
		case e, more := <-rest:
			if !more {
				return s
			}
			s.add(e)
		case <-old:
			return s
		}
	}
	return s
}

// encode uses gob because JSON would mend bytes that are not UTF-8, and so move
// the offsets after them.
func encode(value any) ([]byte, error) {
	var data bytes.Buffer
	err := gob.NewEncoder(&data).Encode(value)
	return data.Bytes(), err
}

func decode[T any](data []byte) (value T, err error) {
	err = gob.NewDecoder(bytes.NewReader(data)).Decode(&value)
	return value, err
}
