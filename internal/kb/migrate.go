package kb

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"time"
)

// Migrations run in the order of their names. A base's format is the number
// that it has had.
//
//go:embed migrations/*.sql
var migrations embed.FS

// applicationID, "SYNT" in ASCII, tells our files from other SQLite databases.
const applicationID = 0x53594e54

var errForeign = errors.New("the file is not a synat knowledge base")

func migrationNames() []string {
	names, _ := fs.Glob(migrations, "migrations/*.sql") // fails only on a bad pattern
	return names
}

// Format is the version of the file format that this program writes.
func Format() int { return len(migrationNames()) }

func (b *Base) migrate(ctx context.Context) error {
	var format int
	readFormat := func(t *txn) (err error) { format, err = b.format(t); return err }
	if err := b.view(ctx, readFormat); err != nil || format == Format() {
		return err
	}
	if err := b.startLog(ctx); err != nil {
		return err
	}
	return b.update(ctx, func(t *txn) error {
		// Another process may have got here first.
		if err := readFormat(t); err != nil {
			return err
		}
		for _, name := range migrationNames()[format:] {
			script, err := migrations.ReadFile(name)
			if err != nil {
				return err
			}
			if err := t.script(string(script)); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
		return t.script(fmt.Sprintf("PRAGMA application_id = %d; PRAGMA user_version = %d", applicationID, Format()))
	})
}

// startLog turns on the write-ahead log, which lets readers pass a writer.
// SQLite doesn't wait its turn for this one statement, so we do.
func (b *Base) startLog(ctx context.Context) error {
	for start := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		err := b.explain(b.write.exec(ctx, "PRAGMA journal_mode = wal"))
		if !errors.Is(err, ErrBusy) || time.Since(start) > writerWait {
			return err
		}
	}
}

func (b *Base) format(t *txn) (int, error) {
	var application, format, tables int
	_, err := t.get("SELECT * FROM pragma_application_id, pragma_user_version, (SELECT count(*) FROM sqlite_schema)",
		into{&application, &format, &tables})
	switch {
	case err != nil:
		return 0, err
	case application != applicationID && (tables > 0 || format != 0):
		return 0, fmt.Errorf("%s: %w", b.path, errForeign)
	case format > Format():
		return 0, fmt.Errorf("%s: the knowledge base has format %d and this synat reads up to %d: upgrade synat", b.path, format, Format())
	}
	return format, nil
}
