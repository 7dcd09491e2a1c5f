package github

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"synat/internal/forum"
	"synat/internal/forum/forumtest"
)

type fakeIssue struct {
	number, comments int
	updated          int64
	kind             string
}

// A fakeAPI serves the project o/r. Unless numbered is set, it refuses any page
// but the first that is not reached by its own cursor.
type fakeAPI struct {
	sync.Mutex
	issues   []fakeIssue
	numbered bool
	requests int
	// before may change the data, or reply in the API's place and return true.
	before func(n int, w http.ResponseWriter, r *http.Request) bool
	waits  []time.Duration
}

func (a *fakeAPI) add(n, comments int, kind string) {
	for range n {
		number := len(a.issues) + 1
		a.issues = append(a.issues, fakeIssue{number, comments, 1e9 + 10*int64(number), kind})
	}
}

func (a *fakeAPI) list(r *http.Request) (list []any) {
	issues := slices.SortedStableFunc(slices.Values(a.issues), func(a, b fakeIssue) int { return int(a.updated - b.updated) })
	since, _ := time.Parse(time.RFC3339, r.FormValue("since"))
	for _, issue := range issues {
		address := fmt.Sprintf("https://github.com/o/r/%s/%d", issue.kind, issue.number)
		if r.URL.Path == "/repos/o/r/issues" && r.FormValue("state") == "all" && issue.updated > since.Unix() {
			list = append(list, map[string]any{
				"html_url": address, "title": "Leak", "body": nil, "comments": issue.comments, "updated_at": time.Unix(issue.updated, 0),
			})
		}
		for i := 1; i <= issue.comments && r.URL.Path == fmt.Sprintf("/repos/o/r/issues/%d/comments", issue.number); i++ {
			list = append(list, map[string]any{
				"html_url": fmt.Sprint(address, "#issuecomment-", i), "body": fmt.Sprintf("**Reply** %d", i), "user": user{Login: "commenter"},
			})
		}
	}
	return list
}

func (a *fakeAPI) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	a.Lock()
	defer a.Unlock()
	if a.requests++; a.before != nil && a.before(a.requests, w, r) {
		return
	}
	query := r.URL.Query()
	page, _ := strconv.Atoi(query.Get("page"))
	if page = max(page, 1); page > 1 && !a.numbered && query.Get("after") != fmt.Sprint("cursor", page) {
		w.WriteHeader(http.StatusUnprocessableEntity)
		return
	}
	list := a.list(r)
	if page*100 < len(list) {
		if query.Set("page", strconv.Itoa(page+1)); !a.numbered {
			query.Set("after", fmt.Sprint("cursor", page+1))
		}
		w.Header().Set("Link", fmt.Sprintf(`<http://%s/first>; rel="prev", <http://%[1]s%s?%s>; rel="next"`, r.Host, r.URL.Path, query.Encode()))
	}
	_ = json.NewEncoder(w).Encode(list[min(page*100-100, len(list)):min(page*100, len(list))])
}

func (a *fakeAPI) session(t *testing.T) forumtest.Session {
	server := httptest.NewServer(a)
	t.Cleanup(server.Close)
	return forumtest.NewSession(func(run *forum.Run) iter.Seq2[forum.Item, error] {
		run.GitHub = forum.Service{URL: server.URL, Token: "s3cret"}
		return live(t.Context(), run, "o/r", func(_ context.Context, wait time.Duration) error {
			a.waits = append(a.waits, wait)
			return nil
		})
	})
}

func refuse(w http.ResponseWriter, status int, message string) bool {
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(map[string]string{"message": message})
	return true
}

func TestLiveFollowsLinksAndSkipsPullRequests(t *testing.T) {
	api := new(fakeAPI)
	api.add(220, 0, "issues")
	api.add(5, 3, "pull")
	api.add(1, 120, "issues")
	last := api.session(t).Want(t, 221)[220]
	if th := last.Thread; th.ID != "o/r#226" || len(th.Answers) != 120 || !strings.HasSuffix(th.Answer, "\nReply 120") || last.Partial ||
		th.Answers[1].URL != "https://github.com/o/r/issues/226#issuecomment-2" || th.Answers[1].AuthorURL != "https://github.com/commenter" {
		t.Errorf("got %+v", last)
	}
	if api.requests != 5 {
		t.Errorf("made %d requests, want 3 for issues and 2 for comments", api.requests)
	}
}

func TestLiveMissesNothingWhenNumberedPagesShift(t *testing.T) {
	api := &fakeAPI{numbered: true}
	api.add(150, 0, "issues")
	api.before = func(n int, _ http.ResponseWriter, _ *http.Request) bool {
		if n == 2 {
			api.issues[0].updated = 11e8
		}
		return false
	}
	api.session(t).Want(t, 151) // the updated one twice
}

func TestLiveResumesAndFetchesOnlyWhatIsNew(t *testing.T) {
	api := new(fakeAPI)
	api.add(10, 1, "issues")
	api.before = func(n int, w http.ResponseWriter, _ *http.Request) bool {
		return n == 6 && refuse(w, http.StatusUnauthorized, "Bad credentials")
	}
	read := api.session(t)
	if items, err := read(); len(items) != 4 || err == nil {
		t.Fatalf("got %d threads and %v", len(items), err)
	}
	read.Want(t, 7) // The one at the cursor comes again.
	api.issues[2].updated = 11e8
	if got := read.Want(t, 2)[1].Thread.ID; got != "o/r#3" {
		t.Errorf("got %s", got)
	}
}

func TestLiveWaitsForRateLimits(t *testing.T) {
	api := new(fakeAPI)
	api.add(1, 1, "issues")
	api.before = func(n int, w http.ResponseWriter, _ *http.Request) bool {
		switch n {
		case 1:
			w.Header().Set("Retry-After", "0")
			return refuse(w, http.StatusTooManyRequests, "slow down")
		case 2:
			return refuse(w, http.StatusForbidden, "You have exceeded a secondary rate limit")
		case 3: // The last request of the hour succeeds.
			w.Header().Set("Date", time.Unix(1e9, 0).UTC().Format(http.TimeFormat))
			w.Header().Set("X-Ratelimit-Remaining", "0")
			w.Header().Set("X-Ratelimit-Reset", "1000000599")
		}
		return false
	}
	api.session(t).Want(t, 1)
	if want := []time.Duration{time.Minute, 10 * time.Minute}; !slices.Equal(api.waits, want) {
		t.Errorf("waited %v, want %v", api.waits, want)
	}
}

func TestLiveKeepsTheTokenFromOtherHosts(t *testing.T) {
	var sent []string
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sent = append(sent, r.Header.Get("Authorization"))
		fmt.Fprint(w, "[]")
	}))
	defer other.Close()
	api := &fakeAPI{before: func(_ int, w http.ResponseWriter, r *http.Request) bool {
		sent = append(sent, r.Header.Get("Authorization"))
		w.Header().Set("Link", "<"+other.URL+`>; rel="next"`)
		return false
	}}
	api.add(1, 0, "issues")
	api.session(t).Want(t, 1)
	if !slices.Equal(sent, []string{"Bearer s3cret", ""}) {
		t.Errorf("sent %q", sent)
	}
}

func TestLiveExplainsRefusals(t *testing.T) {
	for status, want := range map[int]string{
		404: "no such project", 401: "does not accept the token", 422: `"[secret] is wrong"`, 200: "did not reply as",
	} {
		api := &fakeAPI{before: func(_ int, w http.ResponseWriter, _ *http.Request) bool { return refuse(w, status, "s3cret is wrong") }}
		if _, err := api.session(t)(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestParseRepo(t *testing.T) {
	for name, want := range map[string]string{
		"o/r": "o/r", "https://github.com/o/r.js.git": "o/r.js", "github.com/o/.github/issues": "o/.github",
		"o": "", "o/..": "", "o/r/../../user": "", "o/r?x=1": "",
	} {
		if got, _ := parseRepo(name); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
