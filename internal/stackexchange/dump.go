package stackexchange

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"synat/internal/forum"
	"synat/internal/input"
)

// IsPosts reports whether a file is a dump's Posts.xml.
func IsPosts(f *input.File) bool { return rootElement(f.Head()) == "posts" }

// IsOtherTable reports whether a file is one of a dump's tables without threads.
func IsOtherTable(f *input.File) bool {
	return slices.Contains([]string{"badges", "comments", "posthistory", "postlinks", "tags", "users", "votes"}, rootElement(f.Head()))
}

func rootElement(head []byte) string {
	if !bytes.HasPrefix(trimSpace(head), []byte("<")) {
		return ""
	}
	for {
		_, tag, found := bytes.Cut(head, []byte("<"))
		switch {
		case !found:
			return ""
		case bytes.HasPrefix(tag, []byte("!--")):
			_, head, _ = bytes.Cut(tag, []byte("-->"))
		case bytes.HasPrefix(tag, []byte("?")), bytes.HasPrefix(tag, []byte("!")):
			head = tag
		default:
			return string(tag[:max(bytes.IndexAny(tag, " \t\r\n/>"), 0)])
		}
	}
}

// A dump joins the questions of one Posts.xml to their answers, in one pass.
type dump struct {
	run    *forum.Run
	site   site
	filter forum.Filter
	// waiting holds questions that lack their answer, and answers that came first.
	waiting forum.Spool[post]
	// done marks the questions that need no more answers, 64 ids to a word.
	done map[int64]uint64
	// names holds the users' names by their ids.
	names forum.Spool[string]
}

// ReadPosts yields the threads of a Posts.xml, each as soon as its answer has
// come. Authors get their names from a Users.xml beside it.
func ReadPosts(ctx context.Context, run *forum.Run, f *input.File) iter.Seq2[forum.Item, error] {
	return func(yield func(forum.Item, error) bool) {
		d := dump{run: run, site: siteOf(run, f), done: map[int64]uint64{}}
		defer d.waiting.Close()
		defer d.names.Close()
		d.filter = d.site.filter(run)
		if d.site == "" {
			noteNoSite(run, f.Name)
		}
		if err := d.readNames(ctx, f); err != nil && !yield(forum.Item{}, err) {
			return
		}
		send := func(posts []post) bool {
			item, ok := d.item(posts)
			return !ok || yield(item, nil)
		}
		rows := table{file: f, root: "posts"}
		for ctx.Err() == nil && d.waiting.Err() == nil && rows.next() {
			r := rows.row()
			if !send(d.add(&r)) || r.err != nil && !yield(forum.Item{}, f.At(rows.line, r.err)) {
				return
			}
		}
		if rows.err != nil {
			// The answers of those still waiting may lie past the cut.
			yield(forum.Item{}, f.At(rows.line, fmt.Errorf("%w; only the threads that were whole by then have been read", rows.err)))
			return
		}
		for posts := range d.waiting.Drain() {
			if ctx.Err() != nil || !send(posts) {
				return
			}
		}
		if err := cmp.Or(d.waiting.Err(), d.names.Err()); err != nil {
			yield(forum.Item{}, fmt.Errorf("%s: %w", f.Name, err))
		}
	}
}

// siteOf prefers the site in a file's path, since one run may read several dumps.
func siteOf(run *forum.Run, f *input.File) site {
	path, _ := filepath.Abs(f.Name) // On failure there are the other two.
	return cmp.Or(siteIn(f.Name), siteNamed(run.Site), siteIn(path))
}

func noteNoSite(run *forum.Run, name string) {
	run.Notef("%s does not name its site, so its threads get no address; give it with --site", name)
}

// add takes in a row, and returns the posts of the thread that it completes, if any.
func (d *dump) add(r *row) []post {
	if r.err != nil || r.skipped() {
		return nil
	}
	p := r.head(d.site)
	if p.ID <= 0 {
		r.fail(errors.New("the row has no Id"))
	}
	switch {
	case r.err != nil, invented(p.ID), p.Parent != 0 && d.isDone(p.Parent):
		return nil
	case p.Parent == 0 && !d.run.Keep(&d.filter, p.facts()):
		d.markDone(p.ID) // Any answers that came first are dropped at the end.
		return nil
	}
	question, asked := p, true
	if p.Parent == 0 {
		d.done[p.ID>>6] &^= 1 << (p.ID & 63) // Joined dumps may hold it twice.
	} else {
		question, asked = d.waiting.Get(p.key(), 0)
		if asked && d.filter.NeedsAccepted() && p.ID != question.Accepted {
			return nil
		}
	}
	if r.rest(&p); r.err != nil {
		return nil
	}
	if !asked || !d.completes(&question, &p) {
		p.spool(&d.waiting)
		return nil
	}
	d.markDone(question.ID)
	if p.Parent == 0 {
		return append([]post{p}, d.waiting.Take(p.key())...)
	}
	return append(d.waiting.Take(p.key()), p)
}

// completes reports whether p is the last post that a question's thread needs.
func (d *dump) completes(question, p *post) bool {
	switch {
	case question.Accepted == 0:
		// With p on top, what waits has to make the question and its answers.
		return question.Answers != unknown && d.waiting.Count(p.key()) >= question.Answers
	case p.Parent == 0:
		_, cameFirst := d.waiting.Get(p.key(), question.Accepted)
		return cameFirst
	}
	return p.ID == question.Accepted
}

func (d *dump) isDone(id int64) bool { return d.done[id>>6]&(1<<(id&63)) != 0 }
func (d *dump) markDone(id int64)    { d.done[id>>6] |= 1 << (id & 63) }

// invented reports whether a post is one of the two that recent dumps add.
func invented(id int64) bool { return id == 1000000001 || id == 1000000010 }

func (d *dump) item(posts []post) (forum.Item, bool) {
	if len(posts) == 0 || posts[0].Parent != 0 {
		return forum.Item{}, false
	}
	for i := range posts {
		if name, ok := d.names.Get("", posts[i].Owner); ok {
			posts[i].Author = name
		}
	}
	return posts[0].item(posts[1:], d.run, &d.filter)
}

func (d *dump) readNames(ctx context.Context, posts *input.File) error {
	if !strings.HasPrefix(filepath.Base(posts.Name), "Posts.xml") {
		return nil // A renamed file may lie beside another site's users.
	}
	for f, err := range posts.Beside("Users.xml") {
		if err != nil {
			return err
		}
		rows := table{file: f, root: "users"}
		for ctx.Err() == nil && rows.next() {
			// A damaged row costs a name, for which the user's number stands in.
			if r := rows.row(); r.number(colID) > 0 && r.err == nil {
				d.names.Put("", r.number(colID), r.text(colName))
			}
		}
		if rows.err != nil {
			return f.At(rows.line, rows.err)
		}
	}
	return nil
}
