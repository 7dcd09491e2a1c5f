package fetch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// A transport makes one attempt at one address. It lies below redirects, so
// that each hop is judged on its own before it is given the secrets.
type transport struct{ Options }

func (t transport) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(req.Context())
	body := &watchedBody{timeout: t.Timeout, cancel: cancel, timer: time.AfterFunc(t.Timeout, func() {
		cancel(fmt.Errorf("%s sent nothing for %v", req.URL.Host, t.Timeout))
	})}
	resp, err := http.DefaultTransport.RoundTrip(t.signed(req.Clone(ctx)))
	body.timer.Stop()
	if err != nil {
		cancel(nil)
		return nil, err
	}
	resp.Request = req // Errors quote its address, so it must be the one without secrets.
	body.ReadCloser, resp.Body = resp.Body, body
	if t.Whole == 0 {
		return resp, nil
	}
	whole := http.MaxBytesReader(nil, body, t.Whole)
	defer whole.Close()
	data, err := io.ReadAll(whole)
	if tooLong(err) {
		return nil, fmt.Errorf("the reply is over %d bytes: %w", t.Whole, err)
	} else if err != nil {
		return nil, err
	}
	resp.Body = io.NopCloser(bytes.NewReader(data))
	return resp, nil
}

func tooLong(err error) bool {
	return errors.As(err, new(*http.MaxBytesError))
}

func (t transport) signed(req *http.Request) *http.Request {
	if req.Header.Get("User-Agent") == "" {
		req.Header.Set("User-Agent", "synat")
	}
	origin, err := url.Parse(t.Origin)
	if err != nil || req.URL.Scheme != origin.Scheme || !strings.EqualFold(req.URL.Host, origin.Host) {
		return req
	}
	maps.Copy(req.Header, t.Header)
	if len(t.Query) > 0 {
		query := req.URL.Query()
		maps.Copy(query, t.Query)
		req.URL.RawQuery = query.Encode()
	}
	return req
}

// A watchedBody ends its request when a read takes too long.
type watchedBody struct {
	io.ReadCloser
	timeout time.Duration
	timer   *time.Timer
	cancel  context.CancelCauseFunc
}

func (b *watchedBody) Read(p []byte) (int, error) {
	b.timer.Reset(b.timeout)
	defer b.timer.Stop()
	return b.ReadCloser.Read(p)
}

func (b *watchedBody) Close() error {
	defer b.cancel(nil)
	return b.ReadCloser.Close()
}
