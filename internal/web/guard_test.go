package web

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"synat/internal/keywords"
	"synat/internal/label"
	"synat/internal/thread"
)

const token = "0123456789abcdef"

func TestOnlyOurOwnNamesAndPagesAreAnswered(t *testing.T) {
	s := newSite(t, Options{})
	for _, c := range []struct {
		request string
		headers []string
		status  int
	}{
		{"GET /api/stats", []string{"Host", "localhost:1"}, 200},
		{"GET /api/stats", []string{"Host", "[::1]:1"}, 200},
		{"GET /api/stats", []string{"Host", "rebound.example"}, 403},
		{"GET /", []string{"Host", "localhost.rebound.example"}, 403},
		{"GET /", []string{"Host", "192.0.2.1"}, 403},
		{"POST /api/mine", []string{"Origin", s.url}, 200},
		{"POST /api/mine", []string{"Origin", "https://other.example"}, 403},
		{"POST /api/mine", []string{"Origin", "null"}, 403},
		{"GET /api/stats", []string{"Origin", "http://127.0.0.1:1"}, 403},
		{"GET /api/stats", []string{"Sec-Fetch-Site", "same-site", "Sec-Fetch-Dest", "script"}, 403},
		{"POST /api/mine", []string{"Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "document"}, 403},
		{"GET /trees", []string{"Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "document"}, 200},
	} {
		r := s.do(c.request, pasted, c.headers...)
		if r.status != c.status || r.header.Get("Content-Security-Policy") != policy {
			t.Errorf("%s %v: status %d with the policy %q", c.request, c.headers, r.status, r.header.Get("Content-Security-Policy"))
		}
	}
}

func TestATokenIsAskedOfEveryone(t *testing.T) {
	s := newSite(t, Options{Token: token, Hosts: []string{"synat.example"}}, guessed)
	bearer := []string{"Authorization", "Bearer " + token}
	s.get("/api/trees").is(401, `"status":401`)
	s.get("/api/openapi.json").is(401)
	s.do("GET /api/trees", "", "Authorization", "Bearer wrong").is(401)
	s.do("GET /api/trees", "", "Cookie", sessionCookie+"=").is(401)
	s.do("GET /api/trees", "", append(bearer, "Host", "Synat.example:443")...).is(200, "Hijack mailbox")
	s.do("GET /api/trees", "", append(bearer, "Host", "other.example")...).is(403)
	s.get("/healthz").is(200)
	for _, path := range []string{"/trees", "/static/../trees", "/static/%2e%2e/trees", "/static/..%2ftemplates%2flayout.html"} {
		if r := s.get(path); r.status == http.StatusOK || strings.Contains(r.body, "mailbox") {
			t.Errorf("%s is open", path)
		}
	}
	login := func(token, next string) response {
		return s.do("POST /login", url.Values{"token": {token}, "next": {next}}.Encode(), "Content-Type", "application/x-www-form-urlencoded")
	}
	login("wrong", "/").is(401, "not this server")
	for next, want := range map[string]string{"/trees?q=a": "/trees?q=a", "//other.example": "/", `/\other.example`: "/other.example", "https://other.example//x": "/x"} {
		r := login(token, next).is(303)
		cookie := must(http.ParseSetCookie(r.header.Get("Set-Cookie")))
		if r.header.Get("Location") != want || !cookie.HttpOnly || strings.Contains(cookie.Value, token) {
			t.Errorf("%s led to %s with %v", next, r.header.Get("Location"), cookie)
		}
		s.do("GET /trees", "", "Cookie", cookie.Name+"="+cookie.Value).is(200, "Hijack mailbox")
	}
}

func TestABodyOverTheLimitIsRefused(t *testing.T) {
	s := newSite(t, Options{})
	for _, framing := range []string{"Content-Length: %d\r\n\r\n", "Transfer-Encoding: chunked\r\n\r\n%x\r\n"} {
		conn := must(net.Dial("tcp", strings.TrimPrefix(s.url, "http://")))
		defer conn.Close()
		fmt.Fprintf(conn, "POST /api/extract HTTP/1.1\r\nHost: localhost\r\n"+framing, 2*maxUpload)
		go conn.Write(make([]byte, maxUpload+1))                      //nolint:errcheck // the server may hang up first
		answer := must(http.ReadResponse(bufio.NewReader(conn), nil)) //nolint:bodyclose // closed below
		if answer.Body.Close(); answer.StatusCode != http.StatusRequestEntityTooLarge {
			t.Errorf("%q: %s", framing, answer.Status)
		}
	}
}

// A slowExtractor does something else before each thread.
type slowExtractor struct {
	keywords.Extractor
	first func()
}

func (e slowExtractor) Extract(ctx context.Context, t thread.Thread) (label.Record, error) {
	e.first()
	return e.Extractor.Extract(ctx, t)
}

func TestShutdownFinishesWhatIsUnderWay(t *testing.T) {
	s := newSite(t, Options{})
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	ctx, stop := context.WithCancel(t.Context())
	server := must(New(Options{Base: s.base, Extractor: slowExtractor{first: func() {
		stop()
		// Wait until the server has stopped listening.
		for {
			conn, err := net.Dial("tcp", listener.Addr().String())
			if err != nil {
				return
			}
			conn.Close()
		}
	}}}))
	defer server.Close()
	served := make(chan error)
	go func() { served <- server.Serve(ctx, listener) }()
	s.url = "http://" + listener.Addr().String()
	s.do("POST /api/mine", pasted).is(200, `"trees":1`)
	stop()
	if err := <-served; err != nil {
		t.Error(err)
	}
}
