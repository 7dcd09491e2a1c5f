package queue

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"synat/internal/forum"
	"synat/internal/label"
	"synat/internal/mine"
	"synat/internal/pipeline"
	"synat/internal/thread"
)

const (
	// jobTimeout is generous, since an LLM may take minutes over a shard.
	jobTimeout = 30 * time.Minute
	// grace is how long a stopping worker goes on with the jobs that it has.
	grace = 5 * time.Second
)

// ErrRefused says that a worker has another extractor than the runs on the queue.
var ErrRefused = errors.New("refused")

// Work labels shards until ctx ends, and returns how many threads it did. It
// tells progress of that number every second or so. It ends early if the
// extractor fails for good, or with [ErrRefused].
func (q *Queue) Work(ctx context.Context, extractor label.Extractor, progress func(threads int)) (int, error) {
	working, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	w := &worker{queue: q, extractor: guarded{extractor}, stop: stop, inHand: map[int64]int{}}
	w.member = newMember(extractor.Version(), pipeline.Workers(extractor))
	defer q.leave(ctx, w.member)
	client, err := w.client()
	if err != nil {
		return 0, err
	}
	if err := client.Start(working); err != nil {
		return 0, fmt.Errorf("the queue: %s", oneLine(err))
	}
	q.note(fmt.Sprintf("worker %s takes jobs for %s, %d at a time", w.ID, w.Extractor, w.Cores))
	// The lease is renewed until the last job is over.
	alive, die := context.WithCancel(context.WithoutCancel(ctx))
	defer die()
	go func() { <-client.Stopped(); die() }()
	for more := true; more; more = sleep(alive, beat) {
		_ = q.try(alive, w.survey) // The next beat tries again.
		progress(int(w.labelled.Load()))
	}
	if ctx.Err() == nil {
		err = context.Cause(working)
	}
	return int(w.labelled.Load()), err
}

type worker struct {
	river.WorkerDefaults[shardJob]
	member
	queue     *Queue
	extractor label.Extractor
	stop      context.CancelCauseFunc
	labelled  atomic.Int64
	// wanted is set once a run has had this worker's extractor.
	wanted atomic.Bool

	mu sync.Mutex
	// inHand counts attempts by job: one that was rescued may come here again.
	inHand map[int64]int
}

func (w *worker) client() (*river.Client[pgx.Tx], error) {
	workers := river.NewWorkers()
	river.AddWorker(workers, w)
	return river.NewClient(riverpgxv5.New(w.queue.pool), &river.Config{
		ID: w.ID, Schema: schema, Logger: silent(), Workers: workers,
		// Each job uses all cores. A second keeps them busy while the first is on the wire.
		Queues: map[string]river.QueueConfig{queueOf(w.Extractor): {MaxWorkers: 2 + 2*w.Cores/shardItems}},
		// Only an idle worker polls. Listening would cost each a connection more.
		PollOnly: true, FetchPollInterval: 200 * time.Millisecond, FetchCooldown: river.FetchCooldownMin,
		// The coordinators sweep, so there is nothing for a leader to do.
		LeaderElectionDisabled: true,
		JobTimeout:             jobTimeout, SoftStopTimeout: grace,
	})
}

// survey renews the lease, and stops a worker that was started with the wrong
// model. One that has been of use stays, so that a stray run can't end a fleet.
func (w *worker) survey(ctx context.Context) error {
	w.mu.Lock()
	jobs := slices.Collect(maps.Keys(w.inHand))
	w.mu.Unlock()
	runs, err := w.queue.report(ctx, w.member, jobs)
	if slices.ContainsFunc(runs, func(run member) bool { return run.Extractor == w.Extractor }) {
		w.wanted.Store(true)
	}
	if len(runs) > 0 && !w.wanted.Load() {
		w.stop(fmt.Errorf("%w: this worker has %s, and the run of %s needs %s; give both the same synat, --model and --extractor",
			ErrRefused, w.Extractor, runs[0].ID, runs[0].Extractor))
	}
	return err
}

// hold puts a job under the worker's lease, until the function it returns is called.
func (w *worker) hold(job int64) (release func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.inHand[job]++
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.inHand[job]--; w.inHand[job] == 0 {
			delete(w.inHand, job)
		}
	}
}

// NextRetry is at once, as every later shard waits for this one to be stored.
func (w *worker) NextRetry(*river.Job[shardJob]) time.Time { return time.Now().Add(collectEvery) }

// Work labels one shard. If two workers do, the first one's labels count.
func (w *worker) Work(ctx context.Context, job *river.Job[shardJob]) error {
	defer w.hold(job.ID)()
	w.wanted.Store(true)
	var data []byte
	err := w.queue.persist(ctx, func(ctx context.Context) error {
		return w.queue.pool.QueryRow(ctx, "SELECT (SELECT threads FROM synat.shards WHERE job = $1 AND labels IS NULL)", job.ID).Scan(&data)
	})
	if err != nil || data == nil {
		return err
	}
	threads, err := decode[[]thread.Thread](data)
	if err != nil {
		return fmt.Errorf("its threads can't be read: %w", err)
	}
	labels, err := w.label(ctx, threads)
	if pipeline.Fatal(err) {
		// The fault is this worker's, so the job goes back with no attempt counted.
		w.stop(err)
		return river.JobSnooze(beat)
	}
	if err == nil {
		err = w.queue.persist(ctx, func(ctx context.Context) error {
			_, err := w.queue.pool.Exec(ctx, "UPDATE synat.shards SET threads = '', labels = $2 WHERE job = $1 AND labels IS NULL", job.ID, labels)
			return err
		})
	}
	if err == nil {
		w.labelled.Add(int64(len(threads)))
	}
	return err
}

func (w *worker) label(ctx context.Context, threads []thread.Thread) ([]byte, error) {
	items := func(yield func(forum.Item, error) bool) {
		slices.Values(threads)(func(t thread.Thread) bool { return yield(forum.Item{Thread: t}, nil) })
	}
	var outcomes []outcome
	for result, err := range mine.Extract(ctx, w.extractor, items) {
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case pipeline.Fatal(err):
			return nil, err
		case err != nil:
			outcomes = append(outcomes, outcome{Failure: err.Error()})
		default:
			result.Record.Thread = thread.Thread{}
			outcomes = append(outcomes, outcome{Record: *result.Record})
		}
	}
	return encode(outcomes)
}

// guarded turns a panic into its thread's failure. Otherwise that thread would
// go from worker to worker, and end each one.
type guarded struct{ label.Extractor }

func (g guarded) Jobs() int { return pipeline.Workers(g.Extractor) }

func (g guarded) Extract(ctx context.Context, t thread.Thread) (record label.Record, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the extractor crashed: %v", cause)
		}
	}()
	return g.Extractor.Extract(ctx, t)
}
