package web

import (
	"context"
	"errors"
	"io"
	"iter"
	"slices"

	"synat/internal/input"
	"synat/internal/kb"
	"synat/internal/label"
	"synat/internal/pipeline"
	"synat/internal/source"
	"synat/internal/thread"
	"synat/internal/tree"
	"synat/internal/treeio"
)

// maxRecords is the most threads, trees and bad records in one upload.
const maxRecords = 200

// An extraction is what some uploaded files hold.
type extraction struct {
	Threads  []result    `json:"threads" nullable:"false"`
	Drawn    []tree.Tree `json:"drawn,omitempty" doc:"The trees of ADTool and JSON tree files."`
	Problems []string    `json:"problems,omitempty" doc:"The files and records that could not be read."`

	records []label.Record
}

// A result is what one thread says about attacks, which may be nothing.
type result struct {
	Thread thread.Thread `json:"thread"`
	Trees  []tree.Tree   `json:"trees" nullable:"false" doc:"The largest first."`
	Lone   []tree.Tree   `json:"lone,omitempty" doc:"Events that are linked to no other."`
}

func resultOf(record label.Record) result {
	r := result{Thread: record.Thread, Trees: []tree.Tree{}}
	for _, t := range tree.Synthesize(record) {
		if t.Lone() {
			r.Lone = append(r.Lone, t)
		} else {
			r.Trees = append(r.Trees, t)
		}
	}
	return r
}

// readUpload returns an upload's threads, and an extraction with all else in it.
func readUpload(in *Upload) (e *extraction, threads []thread.Thread, err error) {
	parts, err := in.parts()
	if err != nil {
		return nil, nil, err
	}
	e = &extraction{Threads: []result{}}
	for th, err := range source.Threads(e.withoutTrees(unpack(parts))) {
		if err != nil {
			e.Problems = append(e.Problems, err.Error())
		} else {
			threads = append(threads, th)
		}
		if len(threads)+len(e.Problems) > maxRecords {
			break
		}
	}
	switch found := len(threads) + len(e.Drawn); {
	case found == 0:
		return nil, nil, refuseAll(e.Problems, "the input holds no threads")
	case found+len(e.Problems) > maxRecords:
		return nil, nil, refuse("the upload holds more than %d threads or trees: use 'synat mine' or 'synat import'", maxRecords)
	}
	return e, threads, nil
}

func (s *Server) extract(ctx context.Context, in *Upload) (*extraction, error) {
	e, threads, err := readUpload(in)
	if err != nil {
		return nil, err
	}
	each := func(yield func(thread.Thread, error) bool) {
		for _, th := range threads {
			if !yield(th, nil) {
				return
			}
		}
	}
	for record, err := range pipeline.Extract(ctx, s.Extractor, each) {
		if err != nil {
			e.Problems = append(e.Problems, err.Error())
			continue
		}
		e.records, e.Threads = append(e.records, record), append(e.Threads, resultOf(record))
	}
	return e, ctx.Err()
}

// withoutTrees reads the tree files into Drawn, and passes on the others.
func (e *extraction) withoutTrees(files iter.Seq2[*input.File, error]) iter.Seq2[*input.File, error] {
	return func(yield func(*input.File, error) bool) {
		for f, err := range files {
			if err != nil || !treeio.Detect(f.Head()) {
				if !yield(f, err) {
					return
				}
				continue
			}
			for t, err := range treeio.Read(f) {
				if err == nil {
					e.Drawn = append(e.Drawn, t)
				}
				if len(e.Drawn) > maxRecords || err != nil && !yield(nil, err) {
					return
				}
			}
		}
	}
}

type extractedExport struct {
	Upload
	TreeFormat
}

func (s *Server) exportExtracted(ctx context.Context, in *extractedExport) (*file, error) {
	e, err := s.extract(ctx, &in.Upload)
	if err != nil {
		return nil, err
	}
	if len(e.Problems) > 0 {
		return nil, refuse("the file would be incomplete: %s", e.Problems[0])
	}
	trees := slices.Clone(e.Drawn)
	for _, r := range e.Threads {
		trees = append(trees, r.Trees...)
	}
	return in.write("trees", func(w *treeio.Writer) error { return w.Write(trees...) })
}

// A receipt says what storing an upload did.
type receipt struct {
	kb.Tally
	IDs      []string `json:"ids" nullable:"false" doc:"The ids of the threads' trees."`
	Problems []string `json:"problems,omitempty" doc:"The files and records that could not be read."`
}

func (s *Server) mine(ctx context.Context, in *Upload) (*receipt, error) {
	e, err := s.extract(ctx, in)
	if err != nil {
		return nil, err
	}
	defer s.changed()
	m := &receipt{IDs: []string{}, Problems: e.Problems}
	if m.Tally, err = s.Base.Store(ctx, kb.Batch{Extractor: s.Extractor.Version(), Records: e.records}); err != nil {
		return nil, err
	}
	// A stored tree keeps its id when its thread comes back in other words.
	for i := range e.records {
		ids, err := s.Base.TreeIDs(ctx, &e.records[i].Thread)
		if err != nil {
			return nil, err
		}
		m.IDs = append(m.IDs, ids...)
	}
	if len(e.Drawn) == 0 {
		return m, nil
	}
	imported, err := s.Base.ImportTrees(ctx, e.Drawn)
	m.Add(imported)
	return m, err
}

// A TreeFormat says how to write trees.
type TreeFormat struct {
	Format   string `query:"format" default:"json" doc:"One of text, json, svg, html, mermaid, dot, adtool, attack-flow and csv."`
	NoQuotes bool   `query:"no_quotes" doc:"Leave out the threads' sentences, and keep their credit."`
}

func (f TreeFormat) write(name string, trees func(*treeio.Writer) error) (*file, error) {
	format, err := treeio.Lookup(f.Format)
	if err != nil {
		return nil, refuse("%v", err)
	}
	return attachment(name+format.Extension, format.MediaType, func(w io.Writer) error {
		writer := format.NewWriter(w, treeio.Options{NoQuotes: f.NoQuotes})
		return errors.Join(trees(writer), writer.Close())
	})
}
