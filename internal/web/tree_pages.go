package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"synat/internal/catalog"
	"synat/internal/kb"
	"synat/internal/thread"
	"synat/internal/tree"
)

// How much of its long lists a page shows. The API has them whole.
const (
	mergedParts  = 100
	shownQuotes  = 30
	shownParts   = 20
	shownReviews = 10
	shownCWEs    = 12
)

type overviewView struct {
	kb.Stats
	Weaknesses []kb.CWERow
	Reviews    []kb.Review
}

type overviewQuery struct {
	All bool `query:"all"`
}

func (s *Server) overviewPage(ctx context.Context, in *overviewQuery) (*overviewView, error) {
	c, err := s.stats(ctx, nil)
	if err != nil {
		return nil, err
	}
	v := &overviewView{Stats: c, Weaknesses: c.ByCWE}
	if !in.All {
		v.Weaknesses = c.ByCWE[:min(len(c.ByCWE), shownCWEs)]
	}
	v.Reviews, err = s.Base.History(ctx, "", shownReviews/2)
	return v, err
}

type extractedView struct {
	*extraction
	// Stages has one for each thread, and then one for each drawn tree.
	Stages []*stage
	// Found counts the trees.
	Found int
}

func (s *Server) extractedPage(ctx context.Context, in *Upload) (*extractedView, error) {
	e, err := s.extract(ctx, in)
	if err != nil {
		return nil, err
	}
	v := &extractedView{extraction: e, Found: len(e.Drawn)}
	for i := range e.Threads {
		r := &e.Threads[i]
		v.Stages, v.Found = append(v.Stages, stageOf(&r.Thread, slices.Concat(r.Trees, r.Lone))), v.Found+len(r.Trees)
	}
	for i := range e.Drawn {
		v.Stages = append(v.Stages, newStage(e.Drawn[i:i+1], false))
	}
	return v, nil
}

func stageOf(th *thread.Thread, trees []tree.Tree) *stage {
	s := newStage(trees, false)
	s.Text = newReading(th, trees)
	return s
}

type treesView struct {
	Search
	List[kb.Summary]
	Sources []string
	// Problem says what is wrong with the filters, which stay in view to be mended.
	Problem string
}

// Filtered reports whether an empty list may be the filters' doing.
func (v *treesView) Filtered() bool { return v.Filter != Filter{Waiting: v.Waiting} || v.Offset > 0 }

func (s *Server) treesPage(ctx context.Context, in *Search) (v *treesView, err error) {
	v = &treesView{Search: *in}
	v.List, err = s.search(ctx, in)
	if v.Problem, err = problemOf(err); err != nil {
		return nil, err
	}
	v.Sources, err = recall(ctx, s.answers, nil, s.Base.Sources)
	return v, err
}

type treeView struct {
	*storedTree
	Stage   *stage
	Quotes  []quotation
	Quoted  int // in all
	Shown   []kb.Part
	Reviews []kb.Review
	// Waiting counts the parts that await review.
	Waiting  int
	Reviewer string
}

// AllParts counts the parts, merged here or not.
func (v *treeView) AllParts() int { return len(v.Parts) + v.Omitted }

type quotation struct {
	Node *tree.Node
	tree.Evidence
}

// A Glance is a tree as a page asks for it: unless All is set, only its first parts.
type Glance struct {
	ID
	All bool `query:"all"`
}

func (g Glance) name() *treeName {
	if g.All {
		return &treeName{ID: g.ID}
	}
	return &treeName{g.ID, mergedParts}
}

func (s *Server) treePage(ctx context.Context, in *Glance) (*treeView, error) {
	t, err := s.tree(ctx, in.name())
	if err != nil {
		return nil, err
	}
	v := &treeView{storedTree: t, Reviewer: s.Reviewer, Stage: newStage([]tree.Tree{t.Tree}, !in.All && len(t.Parts) > 1)}
	for n := range t.Walk() {
		v.Quoted += len(n.Evidence)
		for _, e := range n.Evidence[:min(len(n.Evidence), 2, max(0, shownQuotes-len(v.Quotes)))] {
			v.Quotes = append(v.Quotes, quotation{n, e})
		}
	}
	for _, part := range t.Parts {
		if part.Status == kb.Pending || part.Recheck {
			v.Waiting++
		}
	}
	if v.Shown = t.Parts; !in.All {
		v.Shown = t.Parts[:min(len(t.Parts), shownParts)]
	}
	if v.Quoted > 0 {
		if v.Stage.Text, err = s.read(ctx, &t.Tree, v.Quotes[0].Node, 0); err != nil {
			return nil, err
		}
	}
	v.Reviews, err = s.Base.History(ctx, t.ID, shownReviews)
	return v, err
}

type evidenceQuery struct {
	Glance
	Node   string `query:"node"`
	Number int    `query:"number" minimum:"0"`
}

func (s *Server) evidencePage(ctx context.Context, in *evidenceQuery) (*reading, error) {
	t, err := s.tree(ctx, in.name())
	if err != nil {
		return nil, err
	}
	n, _ := t.Find(in.Node)
	if n == nil || in.Number >= len(n.Evidence) {
		return nil, fmt.Errorf("that evidence is %w: the tree may have changed", kb.ErrNotFound)
	}
	return s.read(ctx, &t.Tree, n, in.Number)
}

// read returns the thread behind one piece of a node's evidence.
func (s *Server) read(ctx context.Context, t *tree.Tree, n *tree.Node, number int) (*reading, error) {
	e := n.Evidence[number]
	of := &citation{Node: n, Key: keyOf(t, n), Number: number}
	th, err := s.Base.Thread(ctx, e.Source, e.Thread)
	if errors.Is(err, kb.ErrNotFound) {
		// An imported tree brings only its sentences.
		return &reading{Thread: &thread.Thread{ID: e.Thread, Source: e.Source, Created: e.Created}, Of: of, Quote: &e}, nil
	}
	r := newReading(&th, []tree.Tree{*t})
	r.Of = of
	return r, err
}

type reviewQuery struct {
	Search
	Tree string `query:"tree"`
	All  bool   `query:"all"`
}

type reviewView struct {
	*treesView
	// Tree is nil if the queue is empty.
	Tree *treeView
}

func (s *Server) reviewPage(ctx context.Context, in *reviewQuery) (v reviewView, err error) {
	in.Waiting = true
	if v.treesView, err = s.treesPage(ctx, &in.Search); err != nil {
		return v, err
	}
	id := in.Tree
	if len(v.Items) > 0 {
		id = cmp.Or(id, v.Items[0].ID)
	}
	if id != "" {
		v.Tree, err = s.treePage(ctx, &Glance{ID{id}, in.All})
	}
	return v, err
}

type catalogView struct {
	*catalog.Entry
	Trees List[kb.Summary]
}

func (s *Server) catalogPage(ctx context.Context, in *ID) (v catalogView, err error) {
	if v.Entry, err = s.catalogEntry(ctx, in); err == nil {
		v.Trees, err = s.search(ctx, &Search{Filter{Words: v.ID}, Paging{Limit: shownRelated}})
	}
	return v, err
}
