package web

import (
	"cmp"
	"context"
	"math"

	"synat/internal/catalog"
	"synat/internal/kb"
	"synat/internal/thread"
	"synat/internal/treeio"
)

const (
	shownPaths      = 20
	shownDuplicates = 5
	// maxExport bounds a download, which is built in memory.
	maxExport = 1000
)

// A Filter picks trees, as the flags of 'synat search' do.
type Filter struct {
	Words   string `query:"q" maxLength:"2000" doc:"Words that must all occur. A CWE, CAPEC or CVE id acts as that filter."`
	Any     bool   `query:"any" doc:"Find trees whose labels have any of the words."`
	Stride  string `query:"stride" doc:"A STRIDE class, or its first letter."`
	CWE     string `query:"cwe"`
	CAPEC   string `query:"capec"`
	CVE     string `query:"cve"`
	Status  string `query:"status" doc:"One of pending, accepted, rejected and all. Rejected trees are left out by default."`
	Novelty string `query:"novelty" doc:"One of known, early and new."`
	Source  string `query:"source" doc:"A thread's source, or imported."`
	Since   string `query:"since" doc:"The first date of a thread: YYYY, YYYY-MM or YYYY-MM-DD."`
	Until   string `query:"until" doc:"The last date of a thread."`
	Waiting bool   `query:"waiting" doc:"List the review queue, the most readable first."`
}

func (f Filter) query(p Paging) kb.Query {
	return kb.Query{
		Words: f.Words, Any: f.Any, Stride: f.Stride, CWE: f.CWE, CAPEC: f.CAPEC, CVE: f.CVE, Status: f.Status, Novelty: f.Novelty,
		Source: f.Source, Since: f.Since, Until: f.Until, Waiting: f.Waiting, Offset: p.Offset, Limit: p.Limit,
	}
}

// A Search asks for a page of trees.
type Search struct {
	Filter
	Paging
}

func (s *Server) search(ctx context.Context, in *Search) (List[kb.Summary], error) {
	return recall(ctx, s.answers, *in, func(ctx context.Context) (List[kb.Summary], error) {
		page, err := s.Base.Search(ctx, in.query(in.Paging))
		return listOf(page.Trees, in.Paging, page.More), err
	})
}

// An ID names a tree, a vulnerability or an entry of a catalogue.
type ID struct {
	ID string `path:"id" maxLength:"200"`
}

// A storedTree is a tree of the base in our JSON format, with more fields.
type storedTree struct {
	Version int `json:"version"`
	*kb.Entry
	treeio.Analysis
}

type treeName struct {
	ID
	Parts int `query:"parts" minimum:"1" doc:"Merge only this many parts, the reviewed and most readable. By default, all."`
}

func (s *Server) tree(ctx context.Context, in *treeName) (*storedTree, error) {
	return recall(ctx, s.answers, *in, func(ctx context.Context) (*storedTree, error) {
		entry, err := s.Base.Preview(ctx, in.ID.ID, cmp.Or(in.Parts, math.MaxInt))
		if err != nil {
			return nil, err
		}
		return &storedTree{treeio.Version, entry, treeio.Analyse(&entry.Tree, shownPaths)}, nil
	})
}

func (s *Server) duplicates(ctx context.Context, in *ID) (List[kb.Summary], error) {
	return recall(ctx, s.answers, *in, func(ctx context.Context) (List[kb.Summary], error) {
		found, err := s.Base.Duplicates(ctx, in.ID, shownDuplicates)
		return listOf(found, Paging{}, false), err
	})
}

type treeExport struct {
	ID
	TreeFormat
}

func (s *Server) exportTree(ctx context.Context, in *treeExport) (*file, error) {
	entry, err := s.Base.Tree(ctx, in.ID.ID)
	if err != nil {
		return nil, err
	}
	return in.write(entry.ID, func(w *treeio.Writer) error { return w.Write(entry.Tree) })
}

type searchExport struct {
	Filter
	TreeFormat
}

func (s *Server) export(ctx context.Context, in *searchExport) (*file, error) {
	beyond, err := s.Base.Search(ctx, in.query(Paging{Offset: maxExport, Limit: 1}))
	if err != nil {
		return nil, err
	}
	if len(beyond.Trees) > 0 {
		return nil, refuse("more than %d trees match: narrow the search, or use 'synat export'", maxExport)
	}
	return in.write("trees", func(w *treeio.Writer) error {
		return s.Base.Each(ctx, in.query(Paging{}), func(e *kb.Entry) error { return w.Write(e.Tree) })
	})
}

type threadName struct {
	Source string `query:"source"`
	ID     string `query:"id" required:"true"`
}

func (s *Server) thread(ctx context.Context, in *threadName) (thread.Thread, error) {
	return s.Base.Thread(ctx, in.Source, in.ID)
}

func (s *Server) catalogEntry(ctx context.Context, in *ID) (*catalog.Entry, error) {
	return s.Base.CatalogEntry(ctx, in.ID)
}

func (s *Server) stats(ctx context.Context, _ *struct{}) (kb.Stats, error) {
	return recall(ctx, s.answers, nil, s.Base.Stats)
}
