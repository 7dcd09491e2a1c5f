package kb

import (
	"context"
	"database/sql"
	"errors"
)

// A txn is a transaction.
type txn struct {
	*connection
	// The driver starts a goroutine for each statement that can be cancelled,
	// which costs more than most statements do. So statements get steady, which
	// can't be, and we check ctx between them.
	ctx, steady context.Context
	open        bool
}

// end commits or rolls back, even if ctx has ended.
func (t *txn) end(statement string) error {
	t.ctx = t.steady
	_, err := t.exec(statement)
	t.open = err != nil
	return err
}

func (t *txn) prepare(query string) (*sql.Stmt, error) {
	if err := t.ctx.Err(); err != nil {
		return nil, err
	}
	if stmt, ok := t.prepared[query]; ok {
		return stmt, nil
	}
	stmt, err := t.conn.PrepareContext(t.steady, query)
	if err == nil {
		t.prepared[query] = stmt
	}
	return stmt, err
}

// script runs statements that are not worth keeping prepared.
func (t *txn) script(statements string) error {
	_, err := t.conn.ExecContext(t.steady, statements)
	return err
}

// exec runs a statement and returns how many rows it changed.
func (t *txn) exec(query string, args ...any) (int64, error) {
	stmt, err := t.prepare(query)
	if err != nil {
		return 0, err
	}
	result, err := stmt.ExecContext(t.steady, args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// into lists the variables that take a row's columns.
type into []any

// each scans every row of a query into the same variables, and calls f after
// each. f must not run that query again.
func (t *txn) each(query string, columns into, f func() error, args ...any) error {
	stmt, err := t.prepare(query)
	if err != nil {
		return err
	}
	rows, err := stmt.QueryContext(t.steady, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := errors.Join(t.ctx.Err(), rows.Scan(columns...)); err != nil {
			return err
		}
		if err := f(); err != nil {
			return err
		}
	}
	return rows.Err()
}

// get scans a query's only row, and reports whether there was one.
func (t *txn) get(query string, columns into, args ...any) (found bool, err error) {
	err = t.each(query, columns, func() error { found = true; return nil }, args...)
	return found, err
}

// column returns every value of a one-column query.
func column[T any](t *txn, query string, args ...any) (values []T, err error) {
	var value T
	err = t.each(query, into{&value}, func() error { values = append(values, value); return nil }, args...)
	return values, err
}
