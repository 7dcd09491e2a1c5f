package kb

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"synat/internal/catalog"
)

// ImportCatalog stores CWE or CAPEC, and returns how many entries that changed.
// An entry of a later release is kept. Relink then brings the links up to date.
func (b *Base) ImportCatalog(ctx context.Context, c *catalog.Catalog) (changed int, err error) {
	err = b.update(ctx, func(t *txn) error {
		for _, entry := range c.Entries {
			var later, same bool
			text := encode(entry)
			if _, err := t.get("SELECT date > ?, entry = ? FROM catalog_entries WHERE id = ?", into{&later, &same}, c.Date, text, entry.ID); err != nil {
				return err
			} else if later {
				continue
			} else if !same {
				changed++
			}
			if _, err := t.exec("REPLACE INTO catalog_entries VALUES (?, ?, ?, ?)", entry.ID, entry.Name, c.Date, text); err != nil {
				return err
			}
		}
		_, err := t.exec("INSERT INTO catalogs VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET version = ?2, date = ?3 WHERE date <= ?3", c.Name, c.Version, c.Date)
		if err == nil && changed > 0 && c.Name == catalog.CAPEC {
			err = outdateLinks(t)
		}
		return err
	})
	return changed, err
}

// CatalogEntry returns the entry of a CWE or CAPEC id, however it is typed. A
// bare number is a CWE.
func (b *Base) CatalogEntry(ctx context.Context, id string) (*catalog.Entry, error) {
	name := catalog.CWE
	if strings.HasPrefix(strings.ToUpper(id), catalog.CAPEC) {
		name = catalog.CAPEC
	}
	id, err := catalog.ParseID(name, id)
	if err != nil {
		return nil, refuse("%v", err)
	}
	entries, err := b.CatalogEntries(ctx, id)
	if err != nil || len(entries) == 0 {
		return nil, cmp.Or(err, fmt.Errorf("%s is %w: add MITRE's catalogues with 'synat sync' or 'synat import'", id, ErrNotFound))
	}
	return &entries[0], nil
}

// CatalogEntries returns those of some CWE and CAPEC ids that the base holds.
func (b *Base) CatalogEntries(ctx context.Context, ids ...string) (entries []catalog.Entry, err error) {
	err = b.view(ctx, func(t *txn) error {
		entries, err = catalogEntries(t, "SELECT entry FROM json_each(?) j JOIN catalog_entries c ON c.id = j.value ORDER BY j.key", encode(ids))
		return err
	})
	return entries, err
}

func catalogEntries(t *txn, query string, args ...any) (entries []catalog.Entry, err error) {
	var data []byte
	err = t.each(query, into{&data}, func() error {
		entries = append(entries, catalog.Entry{})
		return decode(data, &entries[len(entries)-1])
	}, args...)
	return entries, err
}

func catalogName(t *txn, id string) (name string, err error) {
	_, err = t.get("SELECT name FROM catalog_entries WHERE id = ?", into{&name}, id)
	return name, err
}
