package kb

import (
	"context"
	"database/sql"
)

// A Watcher tells cheaply whether a base has changed.
type Watcher struct{ db *sql.DB }

// Watch returns a watcher, which the caller closes.
func (b *Base) Watch() (*Watcher, error) {
	db, err := connect(b.path, "_pragma=query_only(1)")
	if err != nil {
		return nil, err
	}
	// SQLite counts changes by connection, so only one connection's counts compare.
	db.SetMaxOpenConns(1)
	return &Watcher{db}, nil
}

// Version returns a number that differs from the last one if any process has
// written to the base in between.
func (w *Watcher) Version(ctx context.Context) (version int64, err error) {
	err = w.db.QueryRowContext(context.WithoutCancel(ctx), "PRAGMA data_version").Scan(&version)
	return version, err
}

// Close closes the watcher.
func (w *Watcher) Close() error { return w.db.Close() }
