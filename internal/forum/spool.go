package forum

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"iter"

	_ "modernc.org/sqlite" // the driver
)

// A Spool holds posts until their thread is whole. It is a temporary SQLite
// database: it stays in memory up to 32 MB, then spills to a file that the
// system removes even if the process is killed.
//
// The zero value is ready, and costs nothing until it is used. After a failure
// its methods do nothing, and Err says why.
type Spool[P any] struct {
	db                  *sql.DB
	put, get, count     *sql.Stmt
	group, clear, first *sql.Stmt
	err                 error
}

func (s *Spool[P]) open() error {
	db, err := sql.Open("sqlite", "file:?_pragma=journal_mode(off)&_pragma=synchronous(off)&_pragma=cache_size(-32768)")
	if err != nil {
		return err
	}
	s.db = db
	db.SetMaxOpenConns(1) // Another connection would be another database.
	ctx := context.Background()
	// One transaction that never ends spares every statement a commit.
	if _, err := db.ExecContext(ctx, `CREATE TABLE posts (thread TEXT, n INTEGER, post BLOB, PRIMARY KEY (thread, n)); BEGIN`); err != nil {
		return err
	}
	for stmt, query := range map[**sql.Stmt]string{
		&s.put:   "INSERT INTO posts VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET post = ?3",
		&s.get:   "SELECT post FROM posts WHERE thread = ? AND n = ?",
		&s.count: "SELECT count(*) FROM posts WHERE thread = ?",
		&s.group: "SELECT post FROM posts WHERE thread = ? ORDER BY n",
		&s.clear: "DELETE FROM posts WHERE thread = ?",
		&s.first: "SELECT thread FROM posts ORDER BY rowid LIMIT 1",
	} {
		if *stmt, err = db.PrepareContext(ctx, query); err != nil {
			return err
		}
	}
	return nil
}

func (s *Spool[P]) usable() bool { return s.db != nil && s.err == nil }

// Put stores a thread's post number n, in place of any that it had.
func (s *Spool[P]) Put(thread string, n int64, post P) {
	if s.db == nil && s.err == nil {
		s.err = s.open()
	}
	if !s.usable() {
		return
	}
	var data []byte
	if data, s.err = json.Marshal(post); s.err == nil {
		_, s.err = s.put.ExecContext(context.Background(), thread, n, data)
	}
}

// Get returns a thread's post number n.
func (s *Spool[P]) Get(thread string, n int64) (post P, found bool) {
	if posts := s.posts(s.get, thread, n); len(posts) > 0 {
		return posts[0], true
	}
	return post, false
}

// Count returns how many posts a thread has.
func (s *Spool[P]) Count(thread string) (n int) {
	if s.usable() {
		s.err = s.count.QueryRowContext(context.Background(), thread).Scan(&n)
	}
	return n
}

// Take removes a thread's posts, and returns them in order of number.
func (s *Spool[P]) Take(thread string) []P {
	posts := s.posts(s.group, thread)
	if len(posts) > 0 {
		_, s.err = s.clear.ExecContext(context.Background(), thread)
	}
	return posts
}

// Drain takes every thread, in the order in which they first came.
func (s *Spool[P]) Drain() iter.Seq[[]P] {
	return func(yield func([]P) bool) {
		for s.usable() {
			var thread string
			if s.err = s.first.QueryRowContext(context.Background()).Scan(&thread); errors.Is(s.err, sql.ErrNoRows) {
				s.err = nil
				return
			}
			if posts := s.Take(thread); s.err == nil && !yield(posts) {
				return
			}
		}
	}
}

func (s *Spool[P]) posts(stmt *sql.Stmt, args ...any) (posts []P) {
	if s.usable() {
		posts, s.err = decodeRows[P](stmt, args...)
	}
	return posts
}

func decodeRows[P any](stmt *sql.Stmt, args ...any) (posts []P, err error) {
	rows, err := stmt.QueryContext(context.Background(), args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var data sql.RawBytes
		var post P
		if err := rows.Scan(&data); err != nil {
			return nil, err
		}
		if err := json.Unmarshal(data, &post); err != nil {
			return nil, err
		}
		posts = append(posts, post)
	}
	return posts, rows.Err()
}

// Err returns the failure that stopped the spool.
func (s *Spool[P]) Err() error {
	if s.err == nil {
		return nil
	}
	return fmt.Errorf("keeping posts in the temporary folder, which TMPDIR can move: %w", s.err)
}

// Close discards what is left.
func (s *Spool[P]) Close() {
	if s.db != nil {
		_ = s.db.Close() // Nothing in it is worth keeping.
	}
}
