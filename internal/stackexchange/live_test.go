package stackexchange

import (
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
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

// A fakeAPI keeps to the documented rules of API 2.3, and to its limits.
type fakeAPI struct {
	sync.Mutex
	questions []apiPost
	requests  []*http.Request
	// before may change the data, or reply in the API's place and return true.
	before func(n int, w http.ResponseWriter, r *http.Request) bool
	extra  map[string]any
	waits  []time.Duration
}

func (a *fakeAPI) add(n int, active int64, answers int, tags ...string) {
	for range n {
		id := int64(len(a.questions) + 1)
		q := apiPost{QuestionID: id, Created: 1e9, Active: active, Tags: tags, Count: &answers, Title: "Q &amp;amp; A", Body: new("<p>Why?</p>")}
		if active == 0 {
			q.Active = 1e9 + id
		}
		for i := range int64(answers) {
			q.AcceptedID = id*1000 + i
			q.Answers = append(q.Answers, apiPost{QuestionID: id, AnswerID: q.AcceptedID, Body: new(fmt.Sprint("Answer ", i))})
		}
		a.questions = append(a.questions, q)
	}
}

func refuse(w http.ResponseWriter, id int, message string) bool {
	w.WriteHeader(http.StatusBadRequest)
	_ = json.NewEncoder(w).Encode(map[string]any{"error_id": id, "error_name": "refused", "error_message": message})
	return true
}

func (a *fakeAPI) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	a.Lock()
	defer a.Unlock()
	a.requests = append(a.requests, r)
	if a.before != nil && a.before(len(a.requests), w, r) {
		return
	}
	number := func(name string) int { n, _ := strconv.Atoi(r.FormValue(name)); return n }
	ids := strings.Split(strings.TrimSuffix(strings.TrimPrefix(r.URL.Path, "/questions/"), "/answers"), ";")
	if number("page") > 25 || number("pagesize") > 100 || len(ids) > 100 || r.FormValue("filter") != "withbody" {
		refuse(w, 403, "out of bounds")
		return
	}
	items := []apiPost{}
	for _, q := range a.questions {
		tag := r.FormValue("tagged")
		if slices.Contains(ids, fmt.Sprint(q.QuestionID)) {
			items = append(items, q.Answers...)
		} else if r.URL.Path == "/questions" && q.Active >= int64(number("min")) && (tag == "" || slices.Contains(q.Tags, tag)) {
			q.Answers = nil
			items = append(items, q)
		}
	}
	slices.SortStableFunc(items, func(a, b apiPost) int { return int(a.Active - b.Active) })
	end := number("page") * number("pagesize")
	body := map[string]any{"items": items[min(end-number("pagesize"), len(items)):min(end, len(items))], "has_more": end < len(items)}
	maps.Copy(body, a.extra)
	packed := gzip.NewWriter(w) // with no Content-Encoding, as through some proxies
	_ = json.NewEncoder(packed).Encode(body)
	_ = packed.Close()
}

func (a *fakeAPI) session(t *testing.T, name string, filter forum.Filter) forumtest.Session {
	server := httptest.NewServer(a)
	t.Cleanup(server.Close)
	return forumtest.NewSession(func(run *forum.Run) iter.Seq2[forum.Item, error] {
		run.Filter, run.StackExchange = filter, forum.Service{URL: server.URL, Token: "s3cret"}
		c := newClient(run)
		c.sleep = func(_ context.Context, wait time.Duration) error {
			if wait > pace {
				a.waits = append(a.waits, wait.Round(time.Second))
			}
			return nil
		}
		return live(t.Context(), run, name, c)
	})
}

func TestLivePassesThePageLimit(t *testing.T) {
	api := new(fakeAPI)
	api.add(250, 1e9, 0) // more in one second than a page holds
	api.add(2500, 0, 0)
	api.add(100, 0, 30) // more answers than 25 pages hold
	items := api.session(t, "security", forum.Filter{}).Want(t, 2850)
	last := items[len(items)-1].Thread
	if last.ID != "security-2850" || last.Title != "Q &amp; A" || last.Answer != "Answer 29" ||
		last.Answers[0].URL != "https://security.stackexchange.com/a/2850029" {
		t.Errorf("got %+v", last)
	}
	if query := api.requests[0].URL.Query(); query.Get("key") != "s3cret" || query.Get("site") != "security" {
		t.Errorf("asked for %v", query)
	}
}

func TestLiveMissesNothingWhileTheSiteChanges(t *testing.T) {
	api := new(fakeAPI)
	api.add(150, 0, 0)
	api.before = func(n int, _ http.ResponseWriter, _ *http.Request) bool {
		if n == 2 {
			api.questions[0].Active = 11e8
		}
		return false
	}
	api.session(t, "security", forum.Filter{}).Want(t, 151) // the edited one twice
}

func TestLiveAsksForEachTagAndYieldsEachThreadOnce(t *testing.T) {
	api := new(fakeAPI)
	api.add(1, 0, 1, "xss", "csrf")
	api.add(1, 0, 1, "csrf")
	api.add(1, 0, 0, "csrf")
	api.add(1, 0, 1, "css")
	api.session(t, "stackoverflow", forum.Filter{}).Want(t, 2)
}

func TestLiveResumesAndFetchesOnlyWhatIsNew(t *testing.T) {
	api := new(fakeAPI)
	api.add(250, 0, 1)
	api.before = func(n int, _ http.ResponseWriter, _ *http.Request) bool {
		api.extra = map[string]any{"quota_remaining": (3 - n) & 0xff}
		return false
	}
	read := api.session(t, "security", forum.Filter{})
	if items, err := read(); len(items) != 100 || err == nil || !strings.Contains(err.Error(), "quota") || len(api.requests) != 3 {
		t.Fatalf("got %d threads in %d requests, and %v", len(items), len(api.requests), err)
	}
	read.Want(t, 151) // The one at the cursor comes again.
	api.add(2, 0, 1)
	read.Want(t, 3)
}

func TestLiveComesBackForAnAnswerAcceptedLater(t *testing.T) {
	api, now := new(fakeAPI), time.Now().Unix()
	api.add(1, now-60, 1, "xss")
	api.add(1, now, 1, "xss")
	api.questions[0].AcceptedID = 0
	read := api.session(t, "stackoverflow", forum.Filter{Tags: []string{"xss"}})
	read.Want(t, 1)
	api.questions[0].AcceptedID = 1000
	read.Want(t, 2)
}

func TestLiveBacksOff(t *testing.T) {
	api := &fakeAPI{extra: map[string]any{"backoff": 10}}
	api.add(1, 0, 1)
	api.before = func(n int, w http.ResponseWriter, _ *http.Request) bool {
		switch n {
		case 1:
			return refuse(w, throttled, "too many requests from this IP, more requests available in 30 seconds")
		case 2:
			return refuse(w, unavailable, "down for maintenance")
		}
		return false
	}
	api.session(t, "security", forum.Filter{}).Want(t, 1)
	if want := []time.Duration{32 * time.Second, 2 * time.Second, 12 * time.Second}; !slices.Equal(api.waits, want) {
		t.Errorf("waited %v, want %v", api.waits, want)
	}
}

func TestLiveExplainsRefusals(t *testing.T) {
	for want, reply := range map[string]func(http.ResponseWriter){
		"`[secret]` is not a key": func(w http.ResponseWriter) { refuse(w, 400, "`s3cret` is not a key") },
		"quota":                   func(w http.ResponseWriter) { refuse(w, throttled, "more requests available in 80000 seconds") },
		"still broken":            func(w http.ResponseWriter) { refuse(w, internalError, "still broken") },
		"403 Forbidden":           func(w http.ResponseWriter) { w.WriteHeader(http.StatusForbidden) },
		"did not reply as":        func(w http.ResponseWriter) { fmt.Fprint(w, "<html>Sign in to the network</html>") },
	} {
		api := &fakeAPI{before: func(_ int, w http.ResponseWriter, _ *http.Request) bool { reply(w); return true }}
		if _, err := api.session(t, "security", forum.Filter{})(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
