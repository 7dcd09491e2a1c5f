package kb

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"synat/internal/catalog"
	"synat/internal/link"
	"synat/internal/merge"
	"synat/internal/review"
	"synat/internal/tree"
)

// An Entry is a tree of the base: the merge of its parts, with its links.
type Entry struct {
	tree.Tree
	Parts []Part `json:"parts"`
	// Omitted counts the parts that were neither listed nor merged.
	Omitted int `json:"omitted,omitempty"`
}

// A Part is one of the mined or imported trees that an Entry merges.
type Part struct {
	ID      string `json:"id"`
	Goal    string `json:"goal"`
	Title   string `json:"title,omitempty"`
	Source  string `json:"source,omitempty"`
	Thread  string `json:"thread,omitempty"`
	Created string `json:"created,omitempty"`
	Status  Status `json:"status"`
	Edited  bool   `json:"edited,omitempty"`
	// Recheck is set if mining has changed or dropped it since it was reviewed.
	Recheck bool `json:"recheck,omitempty"`
}

// Tree returns the tree with an id, which may be that of any of its parts, or
// the start of one. Rejected parts are listed but not merged, unless all are.
func (b *Base) Tree(ctx context.Context, id string) (*Entry, error) {
	return b.Preview(ctx, id, math.MaxInt)
}

// Preview is like Tree but takes only the first parts, which are the reviewed
// and the most readable. That bounds its time, however many there are.
func (b *Base) Preview(ctx context.Context, id string, parts int) (entry *Entry, err error) {
	err = b.view(ctx, func(t *txn) error {
		c, err := findCluster(t, id)
		if err != nil {
			return err
		}
		first := &cluster{members: c.members[:min(len(c.members), max(parts, 1))]}
		entry, err = c.entry(t, first.members, first.live())
		return err
	})
	return entry, err
}

// Original returns one part alone, as it was last mined or imported.
func (b *Base) Original(ctx context.Context, id string) (entry *Entry, err error) {
	err = b.view(ctx, func(t *txn) error {
		c, err := findCluster(t, id)
		if err != nil {
			return err
		}
		if err := loadBodies(t, []*member{c.named}); err != nil {
			return err
		}
		unedited := *c.named
		unedited.edit = 0
		entry, err = c.entry(t, []*member{c.named}, []*member{&unedited})
		return err
	})
	return entry, err
}

// A cluster is all the members that merge into one tree, the head first.
type cluster struct {
	members []*member
	// named is the member that was asked for.
	named *member
}

// minPrefix is the least of an id that may stand for it.
const minPrefix = 4

func findMember(t *txn, id string) (*member, error) {
	id = strings.ToLower(strings.TrimSpace(id))
	found, err := members(t, "WHERE id >= ?1 AND id < ?1 || '~' ORDER BY id LIMIT 2", id)
	switch {
	case err != nil:
		return nil, err
	case len(found) > 0 && found[0].id == id:
	case len(found) == 0 || len(id) < minPrefix:
		return nil, fmt.Errorf("tree %q is %w", id, ErrNotFound)
	case len(found) > 1:
		return nil, refuse("%q is the start of several ids, such as %s and %s", id, found[0].id, found[1].id)
	}
	return found[0], nil
}

func findCluster(t *txn, id string) (*cluster, error) {
	named, err := findMember(t, id)
	if err != nil {
		return nil, err
	}
	c, err := loadCluster(t, named.cluster())
	if err == nil {
		c.named = c.members[slices.IndexFunc(c.members, func(m *member) bool { return m.n == named.n })]
	}
	return c, err
}

func loadCluster(t *txn, n int64) (*cluster, error) {
	all, err := members(t, "WHERE cluster = ?"+headFirst, n)
	return &cluster{members: all}, err
}

func (c *cluster) head() *member { return c.members[0] }

func (c *cluster) where(keep func(*member) bool) []*member {
	return slices.DeleteFunc(slices.Clone(c.members), func(m *member) bool { return !keep(m) })
}

// live returns the members that make up the tree.
func (c *cluster) live() []*member {
	return c.where(func(m *member) bool { return m.status != Rejected || c.head().status == Rejected })
}

func (c *cluster) revision() string {
	var states []byte
	for _, m := range c.members {
		states = fmt.Appendln(states, m.id, m.state, m.shape)
	}
	return fmt.Sprintf("%08x", fingerprint(string(states))>>31)
}

// entry lists some of the cluster's members and merges the chosen of those,
// using up their bodies.
func (c *cluster) entry(t *txn, listed, chosen []*member) (*Entry, error) {
	e := &Entry{Omitted: len(c.members) - len(listed)}
	if err := loadBodies(t, listed); err != nil {
		return nil, err
	}
	for _, m := range listed {
		e.Parts = append(e.Parts, Part{m.id, m.body.Goal.Label, m.body.Title, m.source, sourceOf(m).Thread, m.created, m.status, m.edit != 0, m.recheck})
	}
	var err error
	if e.Tree, err = combine(t, chosen); err != nil {
		return nil, err
	}
	var novelty link.Novelty
	for _, m := range chosen {
		novelty = max(novelty, m.novelty)
	}
	e.Facts = facts(chosen[0], novelty)
	e.Facts.Revision = c.revision()
	e.Links, err = linksOf(t, chosen, e.CWE)
	return e, err
}

// combine merges members, with each edit in place of those that it was made from.
func combine(t *txn, chosen []*member) (tree.Tree, error) {
	var trees []tree.Tree
	done := map[int64]bool{}
	for _, m := range chosen {
		if m.edit == 0 {
			if len(chosen) > 1 {
				// An id then keeps its meaning as other parts come and go.
				for n := range m.body.Walk() {
					n.ID = m.id[:min(len(m.id), 6)] + "." + n.ID
				}
			}
			trees = append(trees, *m.body)
		} else if !done[m.edit] {
			done[m.edit] = true
			e, err := loadEdit(t, m.edit)
			if err != nil {
				return tree.Tree{}, err
			}
			trees = append(trees, e.restrict(chosen))
		}
	}
	merged := merge.Trees(trees...)
	merged.ID, merged.Goal.Label = chosen[0].id, goalLabel(chosen[0], trees[0].Goal.Label, len(trees))
	return merged, nil
}

// goalLabel words a merged goal: one thread's instrument is not the others'.
func goalLabel(head *member, label string, parts int) string {
	if parts > 1 && head.thread != 0 && head.edit == 0 {
		return merge.Action(label)
	}
	return label
}

// An edit is a tree as a reviewer left it.
type edit struct {
	n    int64
	body tree.Tree
	// sources holds, by id, the thread of each member that it was made from.
	sources map[string]source
}

type source struct{ Source, Thread string }

func sourceOf(m *member) source {
	if m.thread == 0 {
		return source{}
	}
	e := m.body.Goal.Evidence[0]
	return source{e.Source, e.Thread}
}

func loadEdit(t *txn, n int64) (*edit, error) {
	e := &edit{n: n}
	var body, sources []byte
	if _, err := t.get("SELECT body, sources FROM edits WHERE n = ?", into{&body, &sources}, n); err != nil {
		return nil, err
	}
	return e, cmp.Or(decode(body, &e.body), decode(sources, &e.sources))
}

// restrict takes out what the edit owes only to members other than the chosen,
// such as those since split off or rejected.
func (e *edit) restrict(chosen []*member) tree.Tree {
	gone := map[source]bool{}
	for _, s := range e.sources {
		gone[s] = true
	}
	for _, m := range chosen {
		if m.edit == e.n {
			delete(gone, e.sources[m.id])
		}
	}
	if len(gone) > 0 {
		review.Without(&e.body, func(at tree.Evidence) bool { return gone[source{at.Source, at.Thread}] })
	}
	return e.body
}

// Of a merged tree's links to one catalogue, we show the closest few, and more
// where they are named or sure.
const (
	fewLinks  = 3
	mostLinks = 50
)

func linksOf(t *txn, chosen []*member, cwe string) ([]tree.Link, error) {
	numbers := make([]int64, len(chosen))
	for i, m := range chosen {
		numbers[i] = m.n
	}
	var patterns, cves []tree.Link
	var l tree.Link
	err := t.each(`SELECT l.id, max(score), max(named) FROM json_each(?) j JOIN links l ON tree = j.value GROUP BY 1 ORDER BY 3 DESC, 2 DESC, 1`,
		into{&l.ID, &l.Score, &l.Named}, func() error {
			if strings.HasPrefix(l.ID, catalog.CAPEC) {
				if len(patterns) < fewLinks {
					patterns = append(patterns, l)
				}
			} else if unnamed := slices.IndexFunc(cves, func(l tree.Link) bool { return !l.Named }); unnamed < 0 ||
				len(cves)-unnamed < fewLinks || l.Score >= link.Match {
				cves = append(cves, l)[:min(len(cves)+1, mostLinks)]
			}
			return nil
		}, encode(numbers))
	if err != nil {
		return nil, err
	}
	links := slices.Concat([]tree.Link{{ID: cwe}}, patterns)
	for i := range links {
		if links[i].Name, err = catalogName(t, links[i].ID); err != nil {
			return nil, err
		}
	}
	if links[0].Name == "" {
		links = links[1:]
	}
	return append(links, cves...), nil
}
