package queue

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	// beat is how often a member says that it is alive.
	beat = time.Second
	// lease is how long a member may be silent before it is taken for dead.
	lease = 10 * time.Second
)

// A member is a coordinator or a worker, as the others know it.
type member struct {
	ID, Extractor string
	// Cores is how many threads a worker labels at once, and 0 for a coordinator.
	Cores int
}

func newMember(extractor string, cores int) member {
	host, _ := os.Hostname() // The name is only for people to read.
	return member{fmt.Sprintf("%.60s:%d:%.8s", host, os.Getpid(), rand.Text()), extractor, cores}
}

// report renews a member's lease on its jobs, and returns the live members of
// the other kind.
func (q *Queue) report(ctx context.Context, m member, jobs []int64) ([]member, error) {
	rows, _ := q.pool.Query(ctx, `
		WITH renewed AS (
			INSERT INTO synat.members VALUES ($1, $2, $3, coalesce($4::bigint[], '{}'), now())
			ON CONFLICT (id) DO UPDATE SET jobs = excluded.jobs, seen = now())
		SELECT id, extractor, cores FROM synat.members
		WHERE (cores = 0) != ($3 = 0) AND seen > now() - $5::interval ORDER BY id`,
		m.ID, m.Extractor, m.Cores, jobs, lease)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[member])
}

// leave removes a member and its shards. If that fails, its lease soon ends.
func (q *Queue) leave(ctx context.Context, m member) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*beat)
	defer cancel()
	if _, err := q.pool.Exec(ctx, "DELETE FROM synat.members WHERE id = $1", m.ID); err == nil {
		_ = q.sweep(ctx)
	}
}

// sweep clears up after the dead. River's own rescuer goes by a job's age alone,
// so it would have to wait for as long as the slowest job may take.
func (q *Queue) sweep(ctx context.Context) error {
	return pgx.BeginFunc(ctx, q.pool, func(tx pgx.Tx) error {
		// After a restart of the database, everyone gets a lease's time to come back.
		var ours, settled bool
		err := tx.QueryRow(ctx, "SELECT pg_try_advisory_xact_lock($1), pg_postmaster_start_time() < now() - $2::interval", sweepLock, lease).Scan(&ours, &settled)
		if err != nil || !ours {
			return err
		}
		var batch pgx.Batch
		if settled {
			batch.Queue("DELETE FROM synat.members WHERE seen < now() - $1::interval", lease)
			batch.Queue(rescueJobs, lease)
		}
		batch.Queue("DELETE FROM synat.shards WHERE run NOT IN (SELECT id FROM synat.members)")
		batch.Queue(deleteSpentJobs, lease)
		return tx.SendBatch(ctx, &batch).Close()
	})
}

// rescueJobs ends the attempts that no live worker has in hand.
const rescueJobs = `
	UPDATE synat.river_job SET
		state = (CASE WHEN attempt < max_attempts THEN 'available' ELSE 'discarded' END)::synat.river_job_state,
		finalized_at = CASE WHEN attempt >= max_attempts THEN now() END,
		errors = errors || jsonb_build_object('at', now(), 'attempt', attempt, 'trace', '',
			'error', 'worker ' || attempted_by[cardinality(attempted_by)] || ' stopped answering')
	WHERE id IN (
		SELECT id FROM synat.river_job
		WHERE state = 'running' AND attempted_at < now() - $1::interval
			AND id IN (SELECT job FROM synat.shards WHERE labels IS NULL)
			AND id NOT IN (SELECT unnest(jobs) FROM synat.members)
		FOR UPDATE SKIP LOCKED)`

// deleteSpentJobs deletes the jobs whose shards are gone.
const deleteSpentJobs = `
	DELETE FROM synat.river_job WHERE id IN (
		SELECT id FROM synat.river_job
		WHERE id NOT IN (SELECT job FROM synat.shards) AND (state != 'running' OR attempted_at < now() - $1::interval)
		FOR UPDATE SKIP LOCKED)`
