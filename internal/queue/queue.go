// Package queue shares the extraction of a mining run among machines, through
// River jobs in a PostgreSQL database.
//
// The coordinator, [Queue.Mine], reads the sources, sends the threads out in
// shards and stores the labels in the order of the input. It keeps each shard
// until its labels are back, so the database holds nothing that can't be sent
// again. A worker, [Queue.Work], needs only the database and the same model.
package queue

import (
	"context"
	_ "embed" // for the schema
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
)

const (
	// schema keeps our tables, and our River's, apart from any other program's.
	schema = "synat"
	// connections is the most that one process opens.
	connections = 3
	// patience bounds one exchange with the database, as a dead network gives no error.
	patience = 30 * time.Second
	// The keys of advisory locks start with "SYNT" in ASCII.
	setupLock = 0x53594e54_01
	sweepLock = 0x53594e54_02
)

//go:embed schema.sql
var tables string

// ErrAddress marks an address that can't be used. No error of this package
// quotes an address, since it may hold a password.
var ErrAddress = errors.New("write the address as postgres://USER@HOST:PORT/DATABASE")

// A Queue is a connection to the database that coordinators and workers share.
type Queue struct {
	pool *pgxpool.Pool
	note func(string)

	mu     sync.Mutex
	failed time.Time // the latest failure of this outage, or zero
}

// IsAddress reports whether a text is meant as a database's address.
func IsAddress(text string) bool {
	return strings.HasPrefix(text, "postgres://") || strings.HasPrefix(text, "postgresql://")
}

// Open connects to a database, and creates the tables if it lacks them. What a
// user should know later that is no error, such as an outage, goes to note.
func Open(ctx context.Context, address string, note func(string)) (*Queue, error) {
	config, err := parse(address)
	if err != nil {
		return nil, err
	}
	config.MaxConns = connections
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	q := &Queue{pool: pool, note: note}
	if err := q.setUp(ctx); err != nil {
		pool.Close()
		return nil, fmt.Errorf("the queue: %s", oneLine(err))
	}
	return q, nil
}

// Close closes the connections.
func (q *Queue) Close() { q.pool.Close() }

func parse(address string) (*pgxpool.Config, error) {
	if !IsAddress(address) {
		return nil, ErrAddress
	}
	// Otherwise a part of the password would pass for the host or the database,
	// and be printed as such.
	_, rest, _ := strings.Cut(address, "://")
	if at := strings.LastIndex(rest, "@"); at >= 0 && strings.ContainsAny(rest[:at], "@/?#") {
		return nil, fmt.Errorf("%w, with any @ / ? or # of a name or password as %%40 %%2F %%3F or %%23", ErrAddress)
	}
	config, err := pgxpool.ParseConfig(address)
	if missing, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("the queue: %w", missing) // a certificate or key
	}
	if err != nil {
		return nil, fmt.Errorf("%w, and check its options and escapes", ErrAddress)
	}
	return config, nil
}

// setUp holds a lock throughout, since a fleet of workers starts all at once.
func (q *Queue) setUp(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	migrator, err := rivermigrate.New(riverpgxv5.New(q.pool), &rivermigrate.Config{Schema: schema, Logger: silent()})
	if err != nil {
		return err
	}
	return pgx.BeginFunc(ctx, q.pool, func(lock pgx.Tx) error {
		if _, err := lock.Exec(ctx, "SELECT pg_advisory_xact_lock($1)", setupLock); err != nil {
			return err
		}
		// IF NOT EXISTS would ask for the right to create even what is there.
		var hasSchema, hasTables bool
		err := q.pool.QueryRow(ctx, "SELECT to_regnamespace('synat') IS NOT NULL, to_regclass('synat.shards') IS NOT NULL").Scan(&hasSchema, &hasTables)
		if err == nil && !hasSchema {
			_, err = q.pool.Exec(ctx, "CREATE SCHEMA synat")
		}
		if err == nil {
			_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
		}
		if err == nil && !hasTables {
			_, err = lock.Exec(ctx, tables)
		}
		return err
	})
}

// silent is River's logger. It would repeat an outage at every poll, and
// [Queue.try] reports one once.
func silent() *slog.Logger { return slog.New(slog.DiscardHandler) }

// try runs one exchange with the database, and notes when an outage begins or ends.
func (q *Queue) try(ctx context.Context, exchange func(context.Context) error) error {
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err := exchange(limited)
	q.mu.Lock()
	defer q.mu.Unlock()
	switch {
	case ctx.Err() != nil:
	case err != nil:
		if q.failed.IsZero() {
			q.note("the queue failed, and is tried again: " + oneLine(err))
		}
		q.failed = time.Now()
	// A full disk, say, fails some exchanges and lets others pass.
	case !q.failed.IsZero() && time.Since(q.failed) > beat:
		q.failed = time.Time{}
		q.note("the queue is back")
	}
	return err
}

// persist tries an exchange until it works or ctx ends, or until it has failed
// for so long that someone has to look into it.
func (q *Queue) persist(ctx context.Context, exchange func(context.Context) error) error {
	const longestOutage = 10 * time.Minute
	for start := time.Now(); ; {
		err := q.try(ctx, exchange)
		switch {
		case err == nil:
			return nil
		case time.Since(start) > longestOutage:
			return fmt.Errorf("the queue has failed for %.0f minutes: %s", longestOutage.Minutes(), oneLine(err))
		case !sleep(ctx, beat/2):
			return ctx.Err()
		}
	}
}

// sleep returns false if ctx ends first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// oneLine joins the lines that pgx writes for the ways in which it tried to connect.
func oneLine(err error) string { return strings.Join(strings.Fields(err.Error()), " ") }
