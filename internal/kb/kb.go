// Package kb is the knowledge base: one SQLite file of threads, trees, reviews,
// catalogues and vulnerabilities. Every change is one transaction. Any number
// of processes may use a base at once: readers never wait, and writers take
// turns.
package kb

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"time"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

// Errors that callers branch on.
var (
	ErrNotFound = errors.New("not in the knowledge base")
	ErrBusy     = errors.New("another process is writing to the knowledge base; try again when it is done")
	// ErrConflict says that a tree is no longer at the revision that was reviewed.
	ErrConflict = errors.New("the tree has changed since you saw it; look at it again")
	// ErrRefused marks a request that makes no sense, such as a bad query.
	ErrRefused = errors.New("refused")
)

type refusal string

func (r refusal) Error() string      { return string(r) }
func (refusal) Is(target error) bool { return target == ErrRefused }

func refuse(format string, args ...any) error { return refusal(fmt.Sprintf(format, args...)) }

// writerWait is how long a writer waits for its turn.
const writerWait = 30 * time.Second

// A Base is an open knowledge base. It is safe for concurrent use.
type Base struct {
	path  string
	read  *pool
	write *pool // one connection, as SQLite has one writer

	// matchers are kept from one write to the next, until they fall behind.
	matchers atomic.Pointer[matchers]
	relinked atomic.Bool
}

// Open opens the base at path, creating it if need be, and brings its format
// up to date.
func Open(ctx context.Context, path string) (*Base, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	b := &Base{path: path}
	var err error
	// There are enough readers that a server's quick reads don't queue behind its slow ones.
	if b.read, err = newPool(path, "_pragma=query_only(1)", "BEGIN", 32+2*runtime.GOMAXPROCS(0)); err != nil {
		return nil, err
	}
	if b.write, err = newPool(path, "_pragma=synchronous(normal)&_pragma=foreign_keys(1)&_pragma=cache_size(-32768)"+
		"&_pragma=temp_store(memory)&_pragma=journal_size_limit(67108864)", "BEGIN IMMEDIATE", 1); err != nil {
		return nil, errors.Join(err, b.read.close())
	}
	if err := b.migrate(ctx); err != nil {
		return nil, errors.Join(err, b.Close())
	}
	return b, nil
}

// Path returns the name of the base's file.
func (b *Base) Path() string { return b.path }

// Close closes the base.
func (b *Base) Close() error {
	return errors.Join(b.read.close(), b.write.close())
}

// view runs a function on one unchanging state of the base.
func (b *Base) view(ctx context.Context, f func(*txn) error) error {
	return b.explain(b.read.transact(ctx, f))
}

// update runs a function and keeps all of its changes, or none.
func (b *Base) update(ctx context.Context, f func(*txn) error) error {
	return b.explain(b.write.transact(ctx, f))
}

// explain turns SQLite's errors into ones that say what to do.
func (b *Base) explain(err error) error {
	cause, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return err
	}
	switch cause.Code() & 0xff {
	case codes.SQLITE_BUSY:
		err = ErrBusy
	case codes.SQLITE_FULL:
		err = errors.New("the disk is full; what was stored before is safe, so free some space and run the command again")
	case codes.SQLITE_IOERR:
		err = fmt.Errorf("the disk is full or failing; what was stored before is safe: %w", err)
	case codes.SQLITE_NOTADB:
		err = errForeign
	case codes.SQLITE_CANTOPEN, codes.SQLITE_READONLY:
		err = fmt.Errorf("the knowledge base must be a file that you can write, in a folder that you can write: %w", err)
	}
	return fmt.Errorf("%s: %w", b.path, err)
}
