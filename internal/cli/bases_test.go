package cli_test

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"synat/internal/kb"
)

// Each released format has a knowledge base in testdata/bases, and a script that
// uses it. Every later release has to pass that script.
func TestReleasedBasesStillWork(t *testing.T) {
	if _, err := os.Stat(fmt.Sprintf("testdata/bases/format-%d.txtar", kb.Format())); err != nil {
		t.Errorf("the current format needs a base, from testdata/bases/write, and a script: %v", err)
	}
	scripts, _ := filepath.Glob("testdata/bases/*.txtar")
	for _, script := range scripts {
		base := copyBase(t, strings.TrimSuffix(script, "txtar")+"db")
		testscript.Run(t, testscript.Params{
			Files: []string{script},
			Setup: func(env *testscript.Env) error {
				env.Setenv("SYNAT_DB", base)
				return nil
			},
		})
	}
}

// A released migration that is edited would leave users' bases without the edit.
func TestReleasedBasesGetTheTablesOfANewOne(t *testing.T) {
	want := schemaOf(t, filepath.Join(t.TempDir(), "new.db"))
	bases, _ := filepath.Glob("testdata/bases/*.db")
	for _, base := range bases {
		if schemaOf(t, copyBase(t, base)) != want {
			t.Errorf("%s differs from a new base: add a migration or, if its format is not released, run testdata/bases/write", base)
		}
	}
}

func copyBase(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	copied := filepath.Join(t.TempDir(), "synat.db")
	if err := os.WriteFile(copied, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return copied
}

func schemaOf(t *testing.T, path string) (schema string) {
	base, err := kb.Open(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	defer base.Close()
	db, err := sql.Open("sqlite", path)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if err := db.QueryRow("SELECT group_concat(sql, ';' ORDER BY name) FROM sqlite_schema").Scan(&schema); err != nil {
		t.Fatal(err)
	}
	return schema
}
