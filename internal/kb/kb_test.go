package kb

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func openAt(tb testing.TB, path string) *Base {
	tb.Helper()
	b, err := Open(tb.Context(), path)
	check(tb, err)
	tb.Cleanup(func() { check(tb, b.Close()) })
	return b
}

func newBase(tb testing.TB) *Base { return openAt(tb, filepath.Join(tb.TempDir(), "synat.db")) }

func TestOpenRefusesOtherFilesAndLeavesThemAlone(t *testing.T) {
	for script, want := range map[string]string{
		"":                            "not a synat knowledge base",
		"CREATE TABLE recipes (name)": "not a synat knowledge base",
		"PRAGMA application_id = 0x53594e54; PRAGMA user_version = 999": "format 999",
	} {
		path := filepath.Join(t.TempDir(), "other.db")
		if script == "" {
			check(t, os.WriteFile(path, []byte("a shopping list, not a database"), 0o600))
		} else {
			db, err := sql.Open("sqlite", path)
			check(t, err)
			_, err = db.Exec(script)
			check(t, err)
			check(t, db.Close())
		}
		before, _ := os.ReadFile(path)
		if _, err := Open(t.Context(), path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", script, err, want)
		}
		if after, _ := os.ReadFile(path); string(after) != string(before) {
			t.Errorf("%q: the file changed", script)
		}
	}
}

func TestManyCanStartOneBaseWithAnAwkwardName(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new folder", "50% #1 é.db")
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			b, err := Open(t.Context(), path)
			if err == nil {
				err = b.Close()
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	_, err := os.Stat(path)
	check(t, err)
}

func TestReadersPassAWriter(t *testing.T) {
	writer := newBase(t)
	check(t, writer.update(t.Context(), func(tx *txn) error {
		if _, err := tx.exec("INSERT INTO cursors VALUES ('site', 'uncommitted')"); err != nil {
			return err
		}
		cursor, err := openAt(t, writer.path).Cursor(t.Context(), "site")
		if cursor != "" {
			t.Errorf("read %q", cursor)
		}
		return err
	}))
}

func TestATransactionThatFailsLeavesNothingToTheNext(t *testing.T) {
	b := newBase(t)
	ctx, cancel := context.WithCancel(t.Context())
	for _, fail := range []func(*txn) error{
		func(tx *txn) error { cancel(); _, err := tx.exec("SELECT 1"); return err },
		func(tx *txn) error { return errors.Join(tx.script("ROLLBACK"), errEnough) }, // as SQLite does on a full disk
		func(*txn) error { panic("broken") },
	} {
		func() {
			defer func() { _ = recover() }()
			if b.update(ctx, func(tx *txn) error {
				_, err := tx.exec("INSERT INTO cursors VALUES ('site', 'lost')")
				check(t, err)
				return fail(tx)
			}) == nil {
				t.Error("the transaction succeeded")
			}
		}()
		ctx = t.Context()
		check(t, b.update(ctx, func(tx *txn) error {
			found, err := tx.get("SELECT 1 FROM cursors", into{new(int)})
			if found {
				t.Error("a failed write was kept")
			}
			return err
		}))
	}
}
