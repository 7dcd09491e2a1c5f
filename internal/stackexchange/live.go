package stackexchange

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"net/url"
	"strconv"
	"strings"
	"time"

	"synat/internal/forum"
)

const (
	pageSize = 100
	// maxAnswers keeps one listing of answers within the 25 pages that the API
	// gives without a key, with room for answers that arrive meanwhile.
	maxAnswers = 2000
	// undecided is how long a question may yet have an answer accepted. That
	// counts as no activity, so the cursor stays before such questions.
	undecided = 7 * 24 * time.Hour
)

// Live yields a site's threads from the API, least recently active first, with
// a cursor after each page.
func Live(ctx context.Context, run *forum.Run, name string) iter.Seq2[forum.Item, error] {
	return live(ctx, run, name, newClient(run))
}

func live(ctx context.Context, run *forum.Run, name string, c *client) iter.Seq2[forum.Item, error] {
	return func(yield func(forum.Item, error) bool) {
		l := listing{client: c, run: run, site: siteNamed(name), seen: map[int64]int64{}, send: forum.Sender(yield)}
		err := CheckSite(name)
		filter := l.site.filter(run)
		for _, query := range filter.Queries() {
			if err == nil {
				err = l.list(ctx, &query)
			}
		}
		if err != nil && !errors.Is(err, forum.ErrStopped) {
			yield(forum.Item{}, fmt.Errorf("stackexchange:%s: %w", name, err))
		}
	}
}

type listing struct {
	client *client
	run    *forum.Run
	site   site
	send   func(forum.Item) error
	// seen holds when each question was last active, as pages and tags overlap.
	seen map[int64]int64
}

// list moves a window along the time of last activity, and doesn't count pages:
// the API stops at page 25, and a question that is edited meanwhile moves to
// the end and would push another back to a page already read.
func (l *listing) list(ctx context.Context, filter *forum.Filter) error {
	name := filter.Name(l.client.base + "/questions?site=" + string(l.site))
	from, err := l.run.Start(ctx, name)
	if err != nil {
		return err
	}
	var held time.Time
	for page := 1; ; page++ {
		questions, err := l.client.get(ctx, "/questions", l.query(filter, from, page))
		if err != nil {
			return err
		}
		var wanted []post
		for _, q := range questions.Items {
			active := time.Unix(q.Active, 0)
			if active.After(from) {
				from, page = active, 0 // Only a page that is all of one second needs a next.
			}
			p := q.post(l.site)
			if rule, _ := filter.Broken(p.facts()); rule == forum.ByAccepted && p.Answers > 0 && held.IsZero() && time.Since(active) < undecided {
				held = active
			}
			if last, seen := l.seen[p.ID]; (!seen || last != q.Active) && l.run.Keep(filter, p.facts()) {
				wanted = append(wanted, p)
			}
			l.seen[p.ID] = q.Active
		}
		if err := l.sendThreads(ctx, filter, wanted); err != nil || len(questions.Items) == 0 {
			return err
		}
		position := held
		if held.IsZero() {
			position = from
		}
		if err := l.send(forum.Reached(name, position)); err != nil || !questions.HasMore {
			return err
		}
	}
}

func (l *listing) paged(sort string, page int) url.Values {
	return url.Values{
		"site": {l.site.short()}, "filter": {"withbody"}, "sort": {sort}, "order": {"asc"},
		"pagesize": {strconv.Itoa(pageSize)}, "page": {strconv.Itoa(page)},
	}
}

func (l *listing) query(filter *forum.Filter, from time.Time, page int) url.Values {
	query := l.paged("activity", page)
	setTime := func(name string, t time.Time) {
		if t.Unix() > 0 {
			query.Set(name, strconv.FormatInt(t.Unix(), 10))
		}
	}
	setTime("min", from)
	setTime("fromdate", filter.Since)
	setTime("todate", filter.End())
	for _, tag := range filter.Tags {
		query.Set("tagged", tag)
	}
	return query
}

func (l *listing) sendThreads(ctx context.Context, filter *forum.Filter, questions []post) error {
	answers := map[int64][]post{}
	var ids []string
	expected := 0
	for i, q := range questions {
		if q.Answers != 0 {
			ids, expected = append(ids, strconv.FormatInt(q.ID, 10)), expected+q.Answers
		}
		if len(ids) > 0 && (i == len(questions)-1 || expected+questions[i+1].Answers > maxAnswers) {
			if err := l.fetchAnswers(ctx, ids, answers); err != nil {
				return err
			}
			ids, expected = nil, 0
		}
	}
	for _, q := range questions {
		if item, ok := q.item(answers[q.ID], l.run, filter); ok {
			if err := l.send(item); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *listing) fetchAnswers(ctx context.Context, ids []string, into map[int64][]post) error {
	for page := 1; ; page++ {
		answers, err := l.client.get(ctx, "/questions/"+strings.Join(ids, ";")+"/answers", l.paged("creation", page))
		if err != nil {
			return err
		}
		for _, a := range answers.Items {
			into[a.QuestionID] = append(into[a.QuestionID], a.post(l.site))
		}
		if !answers.HasMore || len(answers.Items) == 0 {
			return nil
		}
	}
}
