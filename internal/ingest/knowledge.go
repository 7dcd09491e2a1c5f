package ingest

import (
	"context"
	"fmt"

	"synat/internal/catalog"
	"synat/internal/input"
	"synat/internal/tree"
	"synat/internal/treeio"
)

func (r *run) catalog(s *source, f *input.File) error {
	c, err := catalog.Read(f)
	if err != nil {
		return err
	}
	if r.download { // on disk it may be one view of the catalogue
		if err := r.checkSize(s, len(c.Entries)); err != nil {
			return err
		}
	}
	r.settle()
	if _, err := r.base.ImportCatalog(r.ctx, c); err != nil {
		return err
	}
	r.Files++
	r.Catalogues++
	r.Read(f.Name, fmt.Sprintf("%s %s (%d)", c.Name, c.Version, len(c.Entries)))
	return nil
}

// treeGroup is how many trees share a transaction.
const treeGroup = 1000

func (r *run) trees(s *source, f *input.File) error {
	// Trees can be changed in the base, so their files are always read.
	s.mark.Source = ""
	r.settle()
	var group []tree.Tree
	total := 0
	store := func() error {
		tally, err := r.base.ImportTrees(r.ctx, group)
		r.Trees, total, group = r.Trees+tally.Trees, total+len(group), nil
		return err
	}
	for t, err := range treeio.Read(f) {
		if err != nil {
			r.fail(err)
		} else if group = append(group, t); len(group) == treeGroup {
			if err := store(); err != nil {
				return err
			}
		}
	}
	if err := store(); err != nil {
		return err
	}
	r.Files++
	r.Read(f.Name, fmt.Sprintf("trees (%d)", total))
	return nil
}

// derive brings the links and the forecast up to date, so that the next command
// is quick. Neither does anything if nothing has changed.
func (r *run) derive() error {
	for _, step := range []func(context.Context) error{r.base.Relink, r.base.ReleaseMemory, r.base.RefreshForecast} {
		if err := step(r.ctx); err != nil {
			return err
		}
	}
	return nil
}
