package kb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"sync"
)

// maxPrepared bounds a connection's statements, as searches can word new ones without end.
const maxPrepared = 400

// A pool lends connections that keep their prepared statements. With sql.Tx,
// each transaction would prepare its own, and each query start a goroutine.
type pool struct {
	db *sql.DB
	// begin starts a transaction.
	begin string
	// turns holds a value for each connection in use.
	turns chan struct{}

	mu sync.Mutex
	// idle is a stack, so that the warmest connection is used next.
	idle []*connection
}

type connection struct {
	conn     *sql.Conn
	prepared map[string]*sql.Stmt
}

func connect(path, options string) (*sql.DB, error) {
	// Escaping keeps a "?" or "#" in the file's name from starting the options.
	name := (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath()
	return sql.Open("sqlite", fmt.Sprintf("file:%s?_pragma=busy_timeout(%d)&%s", name, writerWait.Milliseconds(), options))
}

func newPool(path, options, begin string, size int) (*pool, error) {
	db, err := connect(path, options)
	if err != nil {
		return nil, err
	}
	db.SetMaxIdleConns(0) // so that a connection which we drop is closed
	return &pool{db: db, begin: begin, turns: make(chan struct{}, size)}, nil
}

// transact runs a function and keeps all of its changes, or none.
func (p *pool) transact(ctx context.Context, f func(*txn) error) error {
	return p.use(ctx, func(t *txn) error {
		if _, err := t.exec(p.begin); err != nil {
			return err
		}
		t.open = true
		if err := f(t); err != nil {
			return err
		}
		return t.end("COMMIT")
	})
}

// exec runs a statement that a transaction can't hold.
func (p *pool) exec(ctx context.Context, statement string) error {
	return p.use(ctx, func(t *txn) error { return t.script(statement) })
}

func (p *pool) use(ctx context.Context, f func(*txn) error) (err error) {
	select {
	case p.turns <- struct{}{}:
		defer func() { <-p.turns }()
	case <-ctx.Done():
		return ctx.Err()
	}
	t := &txn{ctx: ctx, steady: context.WithoutCancel(ctx)}
	if t.connection, err = p.take(t.steady); err != nil {
		return err
	}
	defer func() {
		if t.open && t.end("ROLLBACK") != nil || len(t.prepared) > maxPrepared {
			_ = t.conn.Close() // which ends any transaction
			return
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		p.idle = append(p.idle, t.connection)
	}()
	return f(t)
}

func (p *pool) take(ctx context.Context) (*connection, error) {
	if c := p.pop(); c != nil {
		return c, nil
	}
	conn, err := p.db.Conn(ctx)
	return &connection{conn, map[string]*sql.Stmt{}}, err
}

func (p *pool) pop() (c *connection) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if last := len(p.idle) - 1; last >= 0 {
		c, p.idle = p.idle[last], p.idle[:last]
	}
	return c
}

// close waits for the transactions under way. Later ones fail.
func (p *pool) close() (err error) {
	for range cap(p.turns) {
		p.turns <- struct{}{}
		defer func() { <-p.turns }()
	}
	for c := p.pop(); c != nil; c = p.pop() {
		err = errors.Join(err, c.conn.Close())
	}
	return errors.Join(err, p.db.Close())
}
