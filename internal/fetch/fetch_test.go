package fetch_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"synat/internal/fetch"
)

// serve answers each request with the next handler, and then with the last.
func serve(t *testing.T, handlers ...http.HandlerFunc) string {
	t.Helper()
	var calls atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handlers[min(int(calls.Add(1)), len(handlers))-1](w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func reply(status int, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		for pair := range slices.Chunk(header, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
		_, _ = io.Copy(w, r.Body)
	}
}

func post(o fetch.Options, address string) (string, error) {
	o.FirstWait = time.Millisecond
	resp, err := fetch.NewClient(o).Post(address, "text/plain", strings.NewReader("hello"))
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return fmt.Sprint(resp.StatusCode, " ", string(body)), err
}

func stall(w http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(w, r.Body)
	w.(http.Flusher).Flush()
	<-r.Context().Done()
}

func TestRetries(t *testing.T) {
	const date, ms = "Thu, 01 Jan 1970 00:00:10 GMT", time.Millisecond
	ok, broken := reply(200), reply(502)
	for name, c := range map[string]struct {
		replies []http.HandlerFunc
		want    string
		waits   []time.Duration
	}{
		"server errors":    {[]http.HandlerFunc{broken, broken, ok}, "200 hello", []time.Duration{ms, 2 * ms}},
		"attempts run out": {[]http.HandlerFunc{broken}, "502 hello", []time.Duration{ms, 2 * ms, 4 * ms, 8 * ms}},
		"plain refusal":    {[]http.HandlerFunc{reply(403), ok}, "403 hello", nil},
		"seconds to wait":  {[]http.HandlerFunc{reply(403, "Retry-After", "0"), ok}, "200 hello", []time.Duration{0}},
		"date to wait for": {[]http.HandlerFunc{reply(429, "Retry-After", date, "Date", date), ok}, "200 hello", []time.Duration{0}},
		"too long a wait":  {[]http.HandlerFunc{reply(429, "Retry-After", "86400"), ok}, "429 hello", nil},
		"reply breaks off": {[]http.HandlerFunc{reply(200, "Content-Length", "99"), ok}, "200 hello", []time.Duration{ms}},
		"quota is used up": {
			[]http.HandlerFunc{reply(403, "X-Ratelimit-Remaining", "0", "X-Ratelimit-Reset", "10", "Date", date), ok},
			"200 hello", []time.Duration{time.Second},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var waits []time.Duration
			got, err := post(fetch.Options{Whole: 100, Waiting: func(_ string, wait time.Duration) {
				waits = append(waits, wait)
			}}, serve(t, c.replies...))
			if err != nil || got != c.want || !slices.Equal(waits, c.waits) {
				t.Errorf("got %q, %v after %v; want %q after %v", got, err, waits, c.want, c.waits)
			}
		})
	}
}

func TestLimits(t *testing.T) {
	_, err := post(fetch.Options{Timeout: 50 * time.Millisecond}, serve(t, stall))
	if err == nil || !strings.Contains(err.Error(), "sent nothing for 50ms") {
		t.Errorf("a stalled reply gave %v", err)
	}
	_, err = post(fetch.Options{Whole: 4}, serve(t, reply(200), reply(204)))
	if err == nil || !strings.Contains(err.Error(), "over 4 bytes") {
		t.Errorf("a long reply gave %v", err)
	}
}

func TestSecretsStayWithTheirOrigin(t *testing.T) {
	other := serve(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "other ", r.URL, r.Header) })
	own := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Apikey") != "s3cret" || r.URL.Query().Get("key") != "s3cret" {
			t.Errorf("the origin got %v %v", r.URL, r.Header)
		}
		http.Redirect(w, r, r.URL.Query().Get("to"), http.StatusTemporaryRedirect)
	})
	o := fetch.Options{Origin: own + "/v1", Header: http.Header{"Apikey": {"s3cret"}}, Query: url.Values{"key": {"s3cret"}}}
	for _, address := range []string{other, own + "?to=" + other} {
		if got, err := post(o, address); err != nil || !strings.HasPrefix(got, "200 other") || strings.Contains(got, "s3cret") {
			t.Errorf("%s: got %q, %v", address, got, err)
		}
	}
	if _, err := post(o, own+"?to=nowhere://x"); err == nil || strings.Contains(err.Error(), "s3cret") {
		t.Errorf("a bad redirect gave %v", err)
	}
}

func TestNoRedirectLeavesHTTPS(t *testing.T) {
	secure := httptest.NewTLSServer(reply(http.StatusTemporaryRedirect, "Location", serve(t, reply(200))))
	defer secure.Close()
	usual := http.DefaultTransport
	defer func() { http.DefaultTransport = usual }()
	http.DefaultTransport = secure.Client().Transport
	if got, err := post(fetch.Options{}, secure.URL); err != nil || got != "307 hello" {
		t.Errorf("got %q, %v", got, err)
	}
}
