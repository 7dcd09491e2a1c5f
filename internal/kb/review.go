package kb

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"synat/internal/review"
	"synat/internal/thread"
	"synat/internal/tree"
)

// A Request says who reviews which tree.
type Request struct {
	// Tree is an id, as for Base.Tree.
	Tree string
	// Revision is that of the tree which the reviewer saw. If it is set and the
	// tree has changed since, the request fails with ErrConflict.
	Revision string
	Reviewer string
	Note     string
}

// Accept accepts what awaits review in a tree, or takes back its rejection.
func (b *Base) Accept(ctx context.Context, r Request) (Review, error) {
	return b.review(ctx, r, "accept", func(s *step, c *cluster) error {
		return s.decide(c, c.live(), Accepted)
	})
}

// Reject rejects a tree. Where duplicates have joined an accepted tree, it
// rejects only those.
func (b *Base) Reject(ctx context.Context, r Request) (Review, error) {
	return b.review(ctx, r, "reject", func(s *step, c *cluster) error {
		parts := c.live()
		waiting := c.where((*member).waiting)
		if len(waiting) > 0 && len(waiting) < len(parts) {
			parts = waiting
		}
		return s.decide(c, parts, Rejected)
	})
}

func (s *step) decide(c *cluster, parts []*member, status Status) error {
	all := len(c.live())
	parts = slices.DeleteFunc(parts, func(m *member) bool { return m.status == status && !m.recheck })
	if len(parts) == 0 {
		return nil
	}
	if len(parts) < all {
		s.Detail = fmt.Sprintf("%d of %d parts", len(parts), all)
	}
	s.lead(c)
	for _, m := range parts {
		s.touch(m)
		m.status, m.recheck = status, false
	}
	s.keepEditsFound(c)
	return nil
}

// maxQuoted is the most threads in which an edit's new words are looked for.
const maxQuoted = 100

// Edit makes changes to a tree, all or none. The result outlasts mining, and
// later duplicates merge into it.
func (b *Base) Edit(ctx context.Context, r Request, changes ...review.Change) (Review, error) {
	return b.review(ctx, r, "edit", func(s *step, c *cluster) error {
		parts := c.live()
		threads, err := threadsOf(s.txn, parts[:min(len(parts), maxQuoted)])
		if err != nil {
			return err
		}
		return s.edit(c, func(t *tree.Tree) error {
			var details []string
			for _, change := range changes {
				if err := review.Apply(t, change, threads); err != nil {
					return refuse("%v", err)
				}
				details = append(details, change.String())
			}
			s.Detail = strings.Join(details, "; ")
			return nil
		})
	})
}

// Rewrite is an edit that gives the whole tree anew, as review.Replace does.
func (b *Base) Rewrite(ctx context.Context, r Request, whole tree.Tree) (Review, error) {
	if err := whole.Validate(); err != nil {
		return Review{}, refuse("%v", err)
	}
	return b.review(ctx, r, "edit", func(s *step, c *cluster) error {
		return s.edit(c, func(t *tree.Tree) error {
			review.Replace(t, whole)
			s.Detail = "whole tree"
			return nil
		})
	})
}

func (s *step) edit(c *cluster, change func(*tree.Tree) error) error {
	parts, sources := c.live(), map[string]source{}
	if err := loadBodies(s.txn, parts); err != nil {
		return err
	}
	for _, m := range parts {
		sources[m.id] = sourceOf(m)
	}
	t, err := combine(s.txn, parts)
	if err != nil {
		return err
	}
	before := encode(t)
	if err := change(&t); err != nil || encode(t) == before {
		return err
	}
	s.lead(c)
	for _, m := range parts {
		s.touch(m)
		m.pin, m.edit, m.holds = m.cluster(), s.ID, m == c.head()
	}
	_, err = s.exec("INSERT INTO edits VALUES (?, ?, ?)", s.ID, encode(t), encode(sources))
	return err
}

func threadsOf(t *txn, parts []*member) (threads []thread.Thread, err error) {
	for _, m := range parts {
		var th thread.Thread
		if found, err := getJSON(t, &th, "SELECT thread FROM threads WHERE n = ?", m.thread); err != nil {
			return nil, err
		} else if found {
			threads = append(threads, th)
		}
	}
	return threads, nil
}

// Merge merges other trees into the requested one, which keeps its id and goal.
func (b *Base) Merge(ctx context.Context, r Request, others ...string) (Review, error) {
	return b.review(ctx, r, "merge", func(s *step, c *cluster) error {
		var merged []string
		for _, id := range others {
			other, err := findCluster(s.txn, id)
			if err == nil {
				err = loadBodies(s.txn, []*member{c.head(), other.head()})
			}
			switch {
			case err != nil:
				return err
			case other.head().cluster() == c.head().cluster() || slices.Contains(merged, other.head().id):
				continue
			case c.head().status == Rejected || other.head().status == Rejected:
				return refuse("a rejected tree can't be merged: accept it first")
			case c.head().body.Defence != other.head().body.Defence:
				return refuse("an attacker's goal can't be merged with a defender's")
			}
			s.lead(c)
			// Pinning both sides keeps them together whatever is mined later.
			for _, m := range slices.Concat(c.members, other.members) {
				s.touch(m)
				m.pin = c.head().cluster()
			}
			merged = append(merged, other.head().id)
		}
		s.Detail = strings.Join(merged, ", ")
		return nil
	})
}

// Split takes the part with the requested id out of its merged tree, for good.
// If it was edited with other parts, the edit stays with those.
func (b *Base) Split(ctx context.Context, r Request) (Review, error) {
	return b.review(ctx, r, "split", func(s *step, c *cluster) error {
		m := c.named
		if len(c.members) == 1 {
			return refuse("tree %s is not merged with another", m.id)
		}
		rest := &cluster{members: c.where(func(other *member) bool { return other != m })}
		s.Tree, s.Detail = m.id, "from "+rest.head().id
		s.lead(rest)
		s.touch(m)
		m.pin = fingerprint("split", s.ID)
		if slices.ContainsFunc(rest.members, func(other *member) bool { return other.edit == m.edit }) {
			m.edit, m.holds = 0, false
		}
		s.keepEditsFound(rest)
		return nil
	})
}

// review runs one step on a tree, and records it unless it changed nothing.
func (b *Base) review(ctx context.Context, r Request, action string, f func(*step, *cluster) error) (done Review, err error) {
	err = b.change(ctx, func(w *writer) error {
		c, err := findCluster(w.txn, r.Tree)
		if err != nil {
			return err
		}
		if r.Revision != "" && r.Revision != c.revision() {
			return fmt.Errorf("%s: %w", c.head().id, ErrConflict)
		}
		s, err := newStep(w, r, action, c.head().id)
		if err != nil {
			return err
		}
		if err := f(s, c); err != nil {
			return err
		}
		done, err = s.finish()
		return err
	})
	return done, err
}
