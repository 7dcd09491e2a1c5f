package queue

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"synat/internal/forum"
	"synat/internal/kb"
	"synat/internal/label"
	"synat/internal/mine"
)

const (
	// Results are stored in order, so workers run ahead of the oldest unfinished
	// shard: by leadPerCore shards for each of their cores, and at most by maxLead,
	// which bounds the coordinator's memory and the database's size.
	leadPerCore = 48
	maxLead     = 2048
	// maxSend bounds the shards of one transaction.
	maxSend = 64
	// maxAttempts is how often a job may fail, or take its worker down with it.
	maxAttempts = 5
	// collectEvery is how often the coordinator asks for labels.
	collectEvery = 100 * time.Millisecond
)

// Mine is [mine.Run] with the extraction done by the workers that have the same
// extractor. It waits for as long as there are none.
func (q *Queue) Mine(ctx context.Context, base *kb.Base, extractor label.Extractor, items iter.Seq2[forum.Item, error], w mine.Watcher) (mine.Summary, error) {
	jobs, err := river.NewClient(riverpgxv5.New(q.pool), &river.Config{Schema: schema, Logger: silent(), MaxAttempts: maxAttempts})
	if err != nil {
		return mine.Summary{}, err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	c := &coordinator{Queue: q, member: newMember(extractor.Version(), 0), jobs: jobs, stop: stop, refused: map[string]bool{}}
	defer q.leave(ctx, c.member)
	// Shards whose coordinator is unknown would be swept away.
	if err := q.persist(ctx, c.survey); err != nil {
		return mine.Summary{}, err
	}
	var beating sync.WaitGroup
	beating.Go(func() {
		for sleep(ctx, beat) {
			_ = q.try(ctx, c.survey) // The next beat tries again.
		}
	})
	summary, err := mine.RunWith(ctx, base, c.Extractor, c.extract, items, w)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	stop(nil)
	beating.Wait()
	return summary, err
}

type coordinator struct {
	*Queue
	member
	jobs *river.Client[pgx.Tx]
	stop context.CancelCauseFunc

	workerCores atomic.Int64
	// What survey has told the user.
	refused map[string]bool
	alone   int // beats in a row with no worker
}

// survey says that the coordinator is alive, and sees who else is.
func (c *coordinator) survey(ctx context.Context) error {
	workers, err := c.report(ctx, c.member, nil)
	if err != nil {
		return err
	}
	cores := 0
	for _, w := range workers {
		if w.Extractor == c.Extractor {
			cores += w.Cores
		} else if !c.refused[w.ID] {
			c.refused[w.ID] = true
			c.note(fmt.Sprintf("worker %s is refused: it has %s, and this run needs %s", w.ID, w.Extractor, c.Extractor))
		}
	}
	c.workerCores.Store(int64(cores))
	if c.alone++; cores > 0 {
		c.alone = 0
	} else if c.alone == 3 {
		c.note(fmt.Sprintf("waiting for a worker with %s: start 'synat worker' with the same --queue", c.Extractor))
	}
	return c.sweep(ctx)
}

// extract is the [mine.Stage] that runs on the workers.
func (c *coordinator) extract(ctx context.Context, items iter.Seq2[forum.Item, error]) iter.Seq2[mine.Result, error] {
	return func(yield func(mine.Result, error) bool) {
		var window []*shard
		for input := cut(ctx, items); input != nil || len(window) > 0; {
			if window, input = c.topUp(ctx, window, input); ctx.Err() != nil {
				return
			}
			if err := c.persist(ctx, func(ctx context.Context) error { return c.exchange(ctx, window) }); err != nil {
				c.stop(fmt.Errorf("%w; the same command goes on from here", err))
				return
			}
			for len(window) > 0 && window[0].finished() {
				for result, err := range window[0].results {
					if !yield(result, err) {
						return
					}
				}
				window[0], window = nil, window[1:]
			}
		}
	}
}

// topUp adds shards to the window until it is time for the next exchange. The
// input comes back nil once it has ended.
func (c *coordinator) topUp(ctx context.Context, window []*shard, input <-chan *shard) ([]*shard, <-chan *shard) {
	lead := int(min(leadPerCore*max(c.workerCores.Load(), 1), maxLead))
	due := time.After(collectEvery)
	for range maxSend {
		wanted := input
		if len(window) >= lead {
			wanted = nil
		}
		select {
		case s, more := <-wanted:
			if !more {
				return window, nil
			}
			window = append(window, s)
		case <-due:
			return window, input
		case <-ctx.Done():
			return window, input
		}
	}
	return window, input
}

// exchange takes in the shards that are done, and sends those that the database
// lacks. That covers new shards, and any that were lost on the way there or back.
func (c *coordinator) exchange(ctx context.Context, window []*shard) error {
	if len(window) == 0 {
		return nil
	}
	queued, err := c.collect(ctx, window)
	if err != nil {
		return err
	}
	var missing []*shard
	for _, s := range window {
		if !s.finished() && !queued[s.n] && len(missing) < maxSend {
			missing = append(missing, s)
		}
	}
	if len(missing) == 0 {
		return nil
	}
	return c.send(ctx, missing)
}

// collectShards lists a run's shards, and removes those that no job will add to.
const collectShards = `
	WITH ours AS (
		SELECT s.n, s.labels,
			s.labels IS NULL AND coalesce(j.finalized_at IS NULL AND j.id = s.job, false) AS queued,
			CASE j.state
				WHEN 'discarded' THEN 'it failed ' || j.attempt || ' times, last with: ' || (j.errors[cardinality(j.errors)] ->> 'error')
				WHEN 'cancelled' THEN 'its job was cancelled'
			END AS failure
		FROM synat.shards s LEFT JOIN synat.river_job j ON j.id = s.job WHERE s.run = $1),
	taken AS (DELETE FROM synat.shards WHERE run = $1 AND n IN (SELECT n FROM ours WHERE NOT queued))
	SELECT * FROM ours`

// collect finishes the shards that it can, and returns those still in the queue.
func (c *coordinator) collect(ctx context.Context, window []*shard) (map[int64]bool, error) {
	var n int64
	var labels []byte
	var waits bool
	var failure *string
	queued := make(map[int64]bool, len(window))
	rows, _ := c.pool.Query(ctx, collectShards, c.ID)
	_, err := pgx.ForEachRow(rows, []any{&n, &labels, &waits, &failure}, func() error {
		queued[n] = waits
		switch i := n - window[0].n; {
		case i < 0 || i >= int64(len(window)) || window[i].finished(): // A second copy.
		case labels != nil:
			window[i].accept(labels)
		case failure != nil:
			window[i].fail(*failure)
		}
		return nil
	})
	return queued, err
}

func (c *coordinator) send(ctx context.Context, shards []*shard) error {
	jobs, options := make([]river.InsertManyParams, len(shards)), &river.InsertOpts{Queue: queueOf(c.Extractor)}
	for i, s := range shards {
		jobs[i] = river.InsertManyParams{Args: shardJob{c.ID, s.n}, InsertOpts: options}
	}
	return pgx.BeginFunc(ctx, c.pool, func(tx pgx.Tx) error {
		inserted, err := c.jobs.InsertManyTx(ctx, tx, jobs)
		if err != nil {
			return err
		}
		var batch pgx.Batch
		for i, s := range shards {
			threads, failed := encode(s.threads)
			err = cmp.Or(err, failed)
			batch.Queue("INSERT INTO synat.shards (run, n, job, threads) VALUES ($1, $2, $3, $4)", c.ID, s.n, inserted[i].Job.ID, threads)
		}
		return cmp.Or(err, tx.SendBatch(ctx, &batch).Close())
	})
}
