package web

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"synat/internal/catalog"
	"synat/internal/kb"
	"synat/internal/keywords"
	"synat/internal/label"
	"synat/internal/thread"
	"synat/internal/tree"
	"synat/internal/vuln"
)

// hostile tries to leave text, an attribute and a script, and to reorder the line.
const hostile = `"'></textarea></script><img src=x onerror=window.hacked=1><script>window.hacked=1</script>{{.}}` + "\u202e"

// mined returns a thread whose first action is achieved by any of the others.
func mined(id, cwe string, actions ...string) label.Record {
	r := label.Record{CWE: cwe, Stride: "spoofing", Thread: thread.Thread{
		ID: id, Source: "forum", URL: "https://forum.example/questions/" + id, Created: "2020-03-01", Title: "Is this safe?",
		Question: "Ünïcode moves the offsets. ", Credit: thread.Credit{Author: "author of " + id, Licence: "CC BY-SA 4.0"},
	}}
	gate := label.Gate{Event: 1}
	for i, action := range actions {
		start := len(r.Question) + len("They can ")
		r.Question += "They can " + action + ". "
		verb, _, _ := strings.Cut(action, " ")
		target := r.Span(thread.Question, start+len(verb)+1, start+len(action))
		r.Events = append(r.Events, label.Event{
			ID: i + 1, Trigger: r.Span(thread.Question, start, start+len(verb)), Target: &target,
			Belief: label.Belief{Confidence: 0.95 - 0.2*float64(i%3), Doubtful: i == 2},
		})
		if i > 0 {
			gate.Ways = append(gate.Ways, []int{i + 1})
		}
	}
	r.AchievedBy = []label.Gate{gate}
	r.Answer = "Use HTTPS everywhere."
	r.Mitigations = []label.Mitigation{{Span: r.Span(thread.Answer, 0, len("Use HTTPS")), Counters: 2}}
	return r
}

func idOf(r label.Record) string { return tree.Synthesize(r)[0].ID }

var (
	sniffed = mined("sniffed", "CWE-319", "steal session cookie", "sniff traffic", "inject script")
	alike   = mined("alike", "CWE-319", "steal login cookie header", "sniff traffic", "inject script")
	guessed = mined("guessed", "CWE-307", "hijack mailbox", "guess password", "phish owner")
)

func attacked() label.Record {
	r := mined("attacked", "CWE-79", "deface "+hostile, "inject "+hostile)
	r.ID, r.Source, r.Title, r.Author, r.Licence = hostile, hostile, hostile, hostile, hostile
	r.URL, r.AuthorURL = "javascript:window.hacked=1", "javascript:window.hacked=1"
	return r
}

// crowd returns threads that merge into one tree of some 500 nodes.
func crowd() (records []label.Record) {
	for i := range 125 {
		records = append(records, mined(fmt.Sprint("crowd", i), "CWE-400", "crash build server",
			fmt.Sprint("flood queue", i), fmt.Sprint("fill disk", i), fmt.Sprint("exhaust pool", i), fmt.Sprint("corrupt cache", i)))
	}
	return records
}

// feeds returns six years of made-up vulnerabilities. Those with a module tend to enter KEV.
func feeds() *vuln.Batch {
	random, start := rand.New(rand.NewPCG(1, 2)), time.Date(2019, 1, 1, 0, 0, 0, 0, time.UTC)
	b := &vuln.Batch{EPSS: &vuln.EPSS{Date: start.AddDate(4, 6, 0), Scores: map[string]vuln.EPSSScore{}}}
	for i := range 600 {
		day := start.AddDate(0, 0, i*11/3)
		v := vuln.Vulnerability{
			ID: fmt.Sprintf("CVE-%d-%d", day.Year(), 1000+i), Published: day, Modified: day, Origin: vuln.OriginNVD, CWEs: []string{"CWE-79"},
			Description: "An attacker can steal the session cookie by injecting a script.",
			Products:    []vuln.Product{{Vendor: "acme", Name: fmt.Sprint("shop", i%7)}},
		}
		vector := fmt.Sprintf("CVSS:3.1/AV:%c/AC:%c/PR:N/UI:N/S:U/C:H/I:%c/A:N", "NL"[i%2], "LH"[i/2%2], "HLN"[i%3])
		if err := v.AddScore(vuln.CVSS{Version: "3.1", Vector: vector, Score: 7.5, Source: vuln.NVD}); err != nil && len(v.Scores) == 0 {
			panic(err)
		}
		if i%10 == 0 {
			b.Evidence = append(b.Evidence, vuln.Evidence{ID: v.ID, Kind: vuln.Metasploit, Date: day.AddDate(0, 0, 5), Ref: hostile})
		}
		if i%20 == 0 {
			b.Catalog = day.AddDate(0, 0, 200)
			b.Evidence = append(b.Evidence, vuln.Evidence{ID: v.ID, Kind: vuln.KEV, Date: b.Catalog})
		}
		if i == 10 {
			v.Description, v.References = hostile+" "+v.Description, []string{"javascript:window.hacked=1", "https://acme.example/advisory"}
		}
		b.Vulnerabilities, b.EPSS.Scores[v.ID] = append(b.Vulnerabilities, v), vuln.EPSSScore{Probability: random.Float32() / 4}
	}
	return b
}

// A site is a running server.
type site struct {
	t    *testing.T
	base *kb.Base
	url  string
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newSite(t *testing.T, o Options, records ...label.Record) *site {
	o.Base = must(kb.Open(t.Context(), filepath.Join(t.TempDir(), "synat.db")))
	o.Extractor, o.Reviewer, o.Log = keywords.Extractor{}, "reviewer", log.New(t.Output(), "", 0)
	must(o.Base.Store(t.Context(), kb.Batch{Records: records}))
	server := must(New(o))
	running := httptest.NewServer(server)
	t.Cleanup(func() {
		running.Close()
		server.Close()
		o.Base.Close()
	})
	return &site{t, o.Base, running.URL}
}

// fullSite has something on every page.
func fullSite(t *testing.T) *site {
	s := newSite(t, Options{}, append(crowd(), sniffed, alike, guessed, attacked())...)
	must(s.base.StoreFeeds(t.Context(), kb.FeedUpdate{Batches: []*vuln.Batch{feeds()}}))
	must(s.base.ImportCatalog(t.Context(), &catalog.Catalog{Name: catalog.CWE, Version: "1", Entries: []catalog.Entry{
		{ID: "CWE-79", Name: "Cross-site Scripting", Description: hostile, Mitigations: []string{"Escape all output."}, Related: []string{"CAPEC-157"}},
	}}))
	must(s.base.ImportCatalog(t.Context(), &catalog.Catalog{Name: catalog.CAPEC, Version: "1", Entries: []catalog.Entry{
		{ID: "CAPEC-157", Name: "Sniffing Attacks", Description: "Someone reads traffic in transit.", Submitted: "2014-06-23", Related: []string{"CWE-319"}},
	}}))
	must(0, s.base.Relink(t.Context()))
	return s
}

type response struct {
	t      *testing.T
	what   string
	status int
	header http.Header
	body   string
}

// do sends "METHOD /path" with a body, and with headers given as names and values.
func (s *site) do(request, body string, headers ...string) response {
	method, path, _ := strings.Cut(request, " ")
	r := must(http.NewRequestWithContext(s.t.Context(), method, s.url+path, strings.NewReader(body)))
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	r.Host = r.Header.Get("Host")
	answer := must(http.DefaultTransport.RoundTrip(r)) //nolint:bodyclose // closed below
	defer answer.Body.Close()
	return response{s.t, request, answer.StatusCode, answer.Header, string(must(io.ReadAll(answer.Body)))}
}

func (s *site) get(path string) response { return s.do("GET "+path, "") }

// is checks the status, and that the body holds some texts.
func (r response) is(status int, texts ...string) response {
	r.t.Helper()
	if r.status != status {
		r.t.Errorf("%s: status %d, want %d: %.300s", r.what, r.status, status, r.body)
	}
	for _, text := range texts {
		if !strings.Contains(r.body, text) {
			r.t.Errorf("%s: no %q in %.300s", r.what, text, r.body)
		}
	}
	return r
}

func decode[T any](r response) (value T) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.is(http.StatusOK).body), &value); err != nil {
		r.t.Fatalf("%s: %v", r.what, err)
	}
	return value
}
