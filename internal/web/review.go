package web

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"synat/internal/kb"
	"synat/internal/rank"
	"synat/internal/review"
)

// A step is one decision on a tree.
type step struct {
	Action   string          `json:"action" enum:"accept,reject,edit,merge,split,undo" doc:"Split takes the part with the id in the path out of its tree."`
	Revision string          `json:"revision,omitempty" doc:"The facts.revision of the tree as you saw it. If the tree has changed since, the answer is 409."`
	Review   int64           `json:"review,omitempty" doc:"For undo, in place of a revision: the review to take back. If another has followed it, the answer is 409."`
	Changes  []review.Change `json:"changes,omitempty" maxItems:"1000" doc:"For edit. An op is label, add, mitigate, gate, move, remove, cwe or stride."`
	Others   []string        `json:"others,omitempty" maxItems:"1000" doc:"For merge: the trees to merge into this one."`
	Reviewer string          `json:"reviewer,omitempty" maxLength:"100"`
	Note     string          `json:"note,omitempty" maxLength:"10000"`
}

type stepOnTree struct {
	ID
	Body step
}

func (s *Server) review(ctx context.Context, in *stepOnTree) (done kb.Review, err error) {
	defer s.changed()
	step := &in.Body
	r := kb.Request{Tree: in.ID.ID, Revision: step.Revision, Reviewer: cmp.Or(step.Reviewer, s.Reviewer), Note: step.Note}
	if step.Action == "undo" && step.Review != 0 {
		if r.Revision, err = s.revisionAfter(ctx, r.Tree, step.Review); err != nil {
			return done, err
		}
	}
	switch {
	case r.Revision == "":
		return done, refuse("give the tree's revision, so that you can't overwrite what another has done")
	case (step.Action == "edit") != (len(step.Changes) > 0), (step.Action == "merge") != (len(step.Others) > 0):
		return done, refuse("edit takes changes, merge takes others, and no other action takes either")
	}
	switch step.Action {
	case "accept":
		return s.Base.Accept(ctx, r)
	case "reject":
		return s.Base.Reject(ctx, r)
	case "edit":
		return s.Base.Edit(ctx, r, step.Changes...)
	case "merge":
		return s.Base.Merge(ctx, r, step.Others...)
	case "split":
		return s.Base.Split(ctx, r)
	}
	return s.Base.Undo(ctx, r)
}

// revisionAfter returns a tree's revision, if a review is the last of it that
// stands. The revision is read first, so a step that slips in makes it stale.
func (s *Server) revisionAfter(ctx context.Context, id string, review int64) (string, error) {
	entry, err := s.Base.Preview(ctx, id, 1)
	if err != nil {
		return "", err
	}
	history, err := s.Base.History(ctx, id, 0)
	if err != nil {
		return "", err
	}
	last := slices.IndexFunc(history, func(r kb.Review) bool { return !r.Undone && r.Action != "undo" })
	if last < 0 || history[last].ID != review {
		return "", fmt.Errorf("%s: %w", entry.ID, kb.ErrConflict)
	}
	return entry.Facts.Revision, nil
}

type historyQuery struct {
	Tree string `query:"tree" doc:"Only the reviews of this tree."`
	Paging
}

func (s *Server) history(ctx context.Context, in *historyQuery) (List[kb.Review], error) {
	end := in.Offset + in.Limit
	reviews, err := s.Base.History(ctx, in.Tree, end+1)
	return listOf(rank.Window(reviews, in.Offset, in.Limit), in.Paging, len(reviews) > end), err
}
