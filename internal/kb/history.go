package kb

import (
	"cmp"
	"context"
	"fmt"
	"time"
)

// A Review is one recorded step. Its ID is 0 if it had nothing to change.
type Review struct {
	ID       int64     `json:"review"`
	Time     time.Time `json:"time"`
	Reviewer string    `json:"reviewer,omitempty"`
	// Action is accept, reject, edit, merge, split or undo.
	Action string `json:"action"`
	Tree   string `json:"tree"`
	Detail string `json:"detail,omitempty"`
	Note   string `json:"note,omitempty"`
	Undone bool   `json:"undone,omitempty"`
}

// A step is a review under way.
type step struct {
	*writer
	Review
	touched []*member
	before  map[*member]state
}

func newStep(w *writer, r Request, action, tree string) (*step, error) {
	s := &step{writer: w, before: map[*member]state{}}
	s.Review = Review{Time: time.Now().UTC().Truncate(time.Second), Reviewer: r.Reviewer, Action: action, Tree: tree, Note: r.Note}
	_, err := w.get("SELECT coalesce(max(n), 0) + 1 FROM reviews", into{&s.ID})
	return s, err
}

// touch must come before any change to a member's state.
func (s *step) touch(m *member) {
	if _, ok := s.before[m]; !ok {
		s.touched, s.before[m] = append(s.touched, m), m.state
	}
}

// lead keeps a cluster's head in place from now on.
func (s *step) lead(c *cluster) {
	s.touch(c.head())
	c.head().lead = s.ID
}

// keepEditsFound passes each edit to another of its members, where the one that
// held it is rejected or gone.
func (s *step) keepEditsFound(c *cluster) {
	live, held := c.where(func(m *member) bool { return m.edit != 0 && m.status != Rejected }), map[int64]bool{}
	for _, m := range live {
		held[m.edit] = held[m.edit] || m.holds
	}
	for _, m := range live {
		if !held[m.edit] {
			s.touch(m)
			m.holds, held[m.edit] = true, true
		}
	}
}

func (s *step) finish() (Review, error) {
	if len(s.touched) == 0 {
		s.ID, s.Detail = 0, ""
		return s.Review, nil
	}
	var edited []*member
	for _, m := range s.touched {
		was := s.before[m]
		_, err := s.exec("INSERT INTO reviewed VALUES (?, ?, ?, ?, ?, ?, ?, ?)", s.ID, m.n, was.status, was.recheck, was.pin, was.lead, was.edit, was.holds)
		if err = cmp.Or(err, s.saveState(m)); err != nil {
			return Review{}, err
		}
		if m.edit != was.edit || m.holds != was.holds {
			edited = append(edited, m)
		}
	}
	if err := s.reindex(edited); err != nil {
		return Review{}, err
	}
	_, err := s.exec("INSERT INTO reviews VALUES (?, ?, ?, ?, ?, ?, ?, 0)", s.ID, s.Time.Unix(), s.Reviewer, s.Action, s.Tree, s.Detail, s.Note)
	return s.Review, err
}

// reindex brings members' terms, class and links in line with their edits.
func (w *writer) reindex(edited []*member) error {
	// An edit has used up the bodies that it was made from.
	for _, m := range edited {
		m.body = nil
	}
	if err := loadBodies(w.txn, edited); err != nil {
		return err
	}
	for _, m := range edited {
		if err := w.save(m); err != nil {
			return err
		}
	}
	return w.relink(edited)
}

// ofCluster picks the reviews r that touched a cluster.
const ofCluster = "r.n IN (SELECT review FROM trees t JOIN reviewed ON reviewed.tree = t.n WHERE cluster = ?)"

func reviews(t *txn, where string, limit int, args ...any) (found []Review, err error) {
	var r Review
	var unix int64
	err = t.each("SELECT n, time, reviewer, action, tree, detail, note, undone FROM reviews r WHERE "+where+" ORDER BY n DESC LIMIT ?",
		into{&r.ID, &unix, &r.Reviewer, &r.Action, &r.Tree, &r.Detail, &r.Note, &r.Undone}, func() error {
			r.Time = time.Unix(unix, 0).UTC()
			found = append(found, r)
			return nil
		}, append(args, cmp.Or(limit, -1))...)
	return found, err
}

// History returns the last reviews of a tree, or of the whole base if id is
// empty, the newest first. A limit of 0 is none.
func (b *Base) History(ctx context.Context, id string, limit int) (history []Review, err error) {
	err = b.view(ctx, func(t *txn) error {
		if id == "" {
			history, err = reviews(t, "1", limit)
			return err
		}
		m, err := findMember(t, id)
		if err == nil {
			history, err = reviews(t, ofCluster, limit, m.cluster())
		}
		return err
	})
	return history, err
}

// Undo takes back the last review of a tree that still stands or, if the request
// names no tree, the reviewer's own last one.
func (b *Base) Undo(ctx context.Context, r Request) (done Review, err error) {
	err = b.change(ctx, func(w *writer) error {
		last, err := lastReview(w.txn, r)
		if err != nil {
			return err
		}
		s, err := newStep(w, r, "undo", last.Tree)
		if err != nil {
			return err
		}
		s.Detail = fmt.Sprintf("%s, review %d", last.Action, last.ID)
		if err := s.restore(last); err != nil {
			return err
		}
		done, err = s.finish()
		return err
	})
	return done, err
}

func lastReview(t *txn, r Request) (Review, error) {
	const stands = "NOT undone AND action != 'undo'"
	whose, arg := "reviewer = ?", any(r.Reviewer)
	if r.Tree != "" {
		c, err := findCluster(t, r.Tree)
		if err != nil {
			return Review{}, err
		}
		if r.Revision != "" && r.Revision != c.revision() {
			return Review{}, fmt.Errorf("%s: %w", c.head().id, ErrConflict)
		}
		whose, arg = ofCluster, c.head().cluster()
	}
	last, err := reviews(t, stands+" AND "+whose, 1, arg)
	if err != nil || len(last) == 0 {
		return Review{}, cmp.Or(err, refuse("there is nothing to undo"))
	}
	later, err := reviews(t, stands+` AND n > ?1 AND n IN (
		SELECT b.review FROM reviewed a JOIN reviewed b USING (tree) WHERE a.review = ?1)`, 1, last[0].ID)
	if err == nil && len(later) > 0 {
		err = refuse("review %d (%s %s) builds on the one to undo: undo that first", later[0].ID, later[0].Action, later[0].Tree)
	}
	return last[0], err
}

func (s *step) restore(undone Review) error {
	touched, err := members(s.txn, "WHERE n IN (SELECT tree FROM reviewed WHERE review = ?)", undone.ID)
	if err != nil {
		return err
	}
	for _, m := range touched {
		s.touch(m)
		changed := m.recheck
		if _, err := s.get("SELECT status, recheck, pin, lead, edit, holds FROM reviewed WHERE review = ? AND tree = ?",
			into{&m.status, &m.recheck, &m.pin, &m.lead, &m.edit, &m.holds}, undone.ID, m.n); err != nil {
			return err
		}
		// What mining has changed since still needs a look.
		m.recheck = m.recheck || changed && m.judged()
	}
	_, err = s.exec("UPDATE reviews SET undone = 1 WHERE n = ?", undone.ID)
	return err
}
