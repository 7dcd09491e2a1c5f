package github

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"synat/internal/fetch"
	"synat/internal/forum"
)

const (
	publicAPI = "https://api.github.com"
	maxReply  = 64 << 20
	// unnamedWait is what GitHub asks for after a rate limit that names no time.
	unnamedWait = time.Minute
	attempts    = 4
)

var errNotFound = errors.New("no such project, or it is private and GITHUB_TOKEN gives no access to it")

// CheckRepo refuses a name that can be no project's.
func CheckRepo(name string) error {
	_, err := parseRepo(name)
	return err
}

// parseRepo returns OWNER/REPO, given that or a project's address.
func parseRepo(name string) (string, error) {
	pattern := regexp.MustCompile(`^(?:(?:https?://)?github\.com/)?([\w-]+/[\w.-]*?[\w-][\w.-]*?)(?:\.git|/issues)?/?$`)
	if match := pattern.FindStringSubmatch(name); match != nil {
		return match[1], nil
	}
	return "", fmt.Errorf("%q is not a GitHub project, such as golang/go", name)
}

// Live yields a project's issues, open and closed, least recently updated
// first. Each has a cursor after it, as each may have cost a request.
func Live(ctx context.Context, run *forum.Run, name string) iter.Seq2[forum.Item, error] {
	return live(ctx, run, name, fetch.Sleep)
}

func live(ctx context.Context, run *forum.Run, name string, sleep func(context.Context, time.Duration) error) iter.Seq2[forum.Item, error] {
	return func(yield func(forum.Item, error) bool) {
		repo, err := parseRepo(name)
		base := strings.TrimSuffix(cmp.Or(run.GitHub.URL, publicAPI), "/")
		l := listing{run: run, issues: base + "/repos/" + repo + "/issues", send: forum.Sender(yield), sleep: sleep, seen: map[int]time.Time{}}
		options := fetch.Options{Origin: base, Whole: maxReply, Waiting: run.Waiting}
		if token := run.GitHub.Token; token != "" {
			options.Header = http.Header{"Authorization": {"Bearer " + token}}
		}
		l.http = fetch.NewClient(options)
		for _, query := range run.Filter.Queries() {
			if err == nil {
				err = l.list(ctx, &query)
			}
		}
		if err != nil && !errors.Is(err, forum.ErrStopped) {
			yield(forum.Item{}, fmt.Errorf("github:%s: %w", name, err))
		}
	}
}

type listing struct {
	run    *forum.Run
	http   *http.Client
	issues string
	send   func(forum.Item) error
	sleep  func(context.Context, time.Duration) error
	// seen holds when each issue was updated, as pages and labels overlap.
	seen map[int]time.Time
	// pause is owed before the next request.
	pause time.Duration
}

func (l *listing) list(ctx context.Context, filter *forum.Filter) error {
	name := filter.Name(strings.ToLower(l.issues))
	from, err := l.run.Start(ctx, name)
	if err != nil {
		return err
	}
	if from.Before(filter.Since) {
		from = filter.Since // What was opened since then was also updated since then.
	}
	for address := l.firstPage(filter, from); address != ""; {
		issues, next, err := l.get(ctx, address)
		if err != nil {
			return err
		}
		before := from
		for i := range issues {
			if err := l.sendThread(ctx, filter, &issues[i]); err != nil {
				return err
			}
			if issues[i].Updated.After(from) {
				from = issues[i].Updated
				if err := l.send(forum.Reached(name, from)); err != nil {
					return err
				}
			}
		}
		// An issue updated meanwhile moves to the end, and pushes another back
		// to a page already read. GitHub's cursors allow for that; its older,
		// numbered links don't, and they end early too.
		if address = next; numbered(next) && from.After(before) {
			address = l.firstPage(filter, from)
		}
	}
	return nil
}

func (l *listing) firstPage(filter *forum.Filter, from time.Time) string {
	query := url.Values{"state": {"all"}, "sort": {"updated"}, "direction": {"asc"}, "per_page": {"100"}}
	if !from.IsZero() {
		// The docs say "after", which may leave out the rest of that second.
		query.Set("since", from.Add(-time.Second).UTC().Format(time.RFC3339))
	}
	for _, tag := range filter.Tags {
		query.Set("labels", tag)
	}
	return l.issues + "?" + query.Encode()
}

func numbered(address string) bool {
	u, err := url.Parse(address)
	return err == nil && u.Query().Has("page") && !u.Query().Has("after")
}

func (l *listing) sendThread(ctx context.Context, filter *forum.Filter, issue *object) error {
	at := issue.place()
	if at.Pull {
		return nil
	} else if at.Issue == 0 {
		return errors.New("the API listed an issue without an address")
	}
	last, seen := l.seen[at.Issue]
	l.seen[at.Issue] = issue.Updated
	if seen && last.Equal(issue.Updated) || !l.run.Keep(filter, issue.facts()) {
		return nil
	}
	p := issue.post(at)
	var comments []post
	for address := fmt.Sprintf("%s/%d/comments?per_page=100", l.issues, at.Issue); address != "" && p.Comments != 0; {
		page, next, err := l.get(ctx, address)
		if errors.Is(err, errNotFound) {
			break // The issue has just been deleted, and its thread stays partial.
		} else if err != nil {
			return err
		}
		for _, c := range page {
			at.Comment = cmp.Or(c.place().Comment, int64(len(comments)+1))
			comments = append(comments, c.post(at))
		}
		address = next
	}
	return l.send(p.item(comments))
}

// get returns one page of a list, and the address of the next.
func (l *listing) get(ctx context.Context, address string) (page []object, next string, err error) {
	for attempt := 1; ; attempt++ {
		if l.pause > 0 {
			l.run.Waiting("GitHub's rate limit is reached"+l.hint(), l.pause)
			if err := l.sleep(ctx, l.pause); err != nil {
				return nil, "", err
			}
		}
		page, next, err = l.once(ctx, address)
		if !errors.Is(err, errLimited) || attempt == attempts {
			return page, next, err
		}
		l.pause = unnamedWait << (attempt - 1)
	}
}

var errLimited = errors.New("GitHub's rate limit is reached; mine goes on from here when it is run again")

func (l *listing) hint() string {
	if l.run.GitHub.Token != "" {
		return ""
	}
	return " (a token in GITHUB_TOKEN raises it from 60 requests an hour to 5,000)"
}

func (l *listing) once(ctx context.Context, address string) (page []object, next string, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, "", err
	}
	req.Header.Set("Accept", "application/vnd.github+json")
	req.Header.Set("X-Github-Api-Version", "2022-11-28")
	resp, err := l.http.Do(req)
	if err != nil {
		return nil, "", err
	}
	defer resp.Body.Close()
	l.pause, _ = fetch.QuotaWait(resp)
	if resp.StatusCode != http.StatusOK {
		return nil, "", l.refusal(resp)
	}
	if err := json.NewDecoder(resp.Body).Decode(&page); err != nil {
		return nil, "", fmt.Errorf("%s did not reply as the GitHub API does: %w", req.URL.Host, err)
	}
	if len(page) > 0 {
		next = nextLink(resp)
	}
	if next == address {
		return nil, "", fmt.Errorf("%s gave a page as its own next page", req.URL.Host)
	}
	return page, next, nil
}

func (l *listing) refusal(resp *http.Response) error {
	var reason struct{ Message string }
	_ = json.NewDecoder(resp.Body).Decode(&reason) // The status says enough without it.
	switch status := resp.StatusCode; {
	case status == http.StatusNotFound, status == http.StatusGone:
		return errNotFound
	case status == http.StatusUnauthorized:
		return errors.New("GitHub does not accept the token; renew GITHUB_TOKEN, or unset it")
	case status == http.StatusTooManyRequests, status == http.StatusForbidden && strings.Contains(reason.Message, "rate limit"):
		return errLimited
	}
	return fmt.Errorf("%s replied %s: %.300q", resp.Request.URL.Host, fetch.Status(resp), l.run.GitHub.Redact(reason.Message))
}

// nextLink reads a header such as `<https://…>; rel="next", <https://…>; rel="last"`.
func nextLink(resp *http.Response) string {
	for link := range strings.SplitSeq(strings.Join(resp.Header.Values("Link"), ","), "<") {
		address, about, _ := strings.Cut(link, ">")
		if u, err := resp.Request.URL.Parse(address); err == nil && strings.Contains(about, `rel="next"`) {
			return u.String()
		}
	}
	return ""
}
