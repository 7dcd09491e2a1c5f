// Package fetch makes HTTP clients that are polite to a service and patient
// with its faults, and that show a secret to nobody but its owner.
package fetch

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/hashicorp/go-retryablehttp"
)

// Options configure a client. The zero value suits a download.
type Options struct {
	// Header and Query hold secrets. They are added to requests that have the
	// scheme, host and port of the address Origin, and to no others, wherever a
	// redirect or a link leads. No error quotes them.
	Origin string
	Header http.Header
	Query  url.Values
	// Timeout is the longest silence, before a reply or within it. A slow
	// download that keeps moving never times out. The default is a minute.
	Timeout time.Duration
	// Whole, if set, has replies of up to that many bytes read before they are
	// returned, so that one that breaks off is tried again. Longer ones fail.
	Whole int64
	// Attempts is how often a request is sent. The default is 5.
	Attempts int
	// FirstWait doubles with each failure, where the service names no time of
	// its own. The default is half a second.
	FirstWait time.Duration
	// MaxWait is the longest wait that a service may ask for; past it, the
	// refusal is returned. The default covers a quota that is renewed hourly.
	MaxWait time.Duration
	// Stay has a redirect returned, not followed: for requests whose body is
	// meant for one address alone.
	Stay bool
	// Waiting, if set, is told of each wait.
	Waiting func(reason string, wait time.Duration)
}

// NewClient returns a client that tries again after network faults, server
// errors and rate limits. If the attempts run out it returns the last reply,
// so callers check the status as usual.
func NewClient(o Options) *http.Client {
	o.Timeout = cmp.Or(o.Timeout, time.Minute)
	o.FirstWait = cmp.Or(o.FirstWait, time.Second/2)
	o.MaxWait = cmp.Or(o.MaxWait, 65*time.Minute)
	retrying := &retryablehttp.Client{
		HTTPClient:   &http.Client{Transport: transport{o}},
		RetryMax:     cmp.Or(o.Attempts, 5) - 1,
		CheckRetry:   o.shouldRetry,
		Backoff:      o.backoff,
		ErrorHandler: retryablehttp.PassthroughErrorHandler,
	}
	client := retrying.StandardClient()
	client.CheckRedirect, retrying.HTTPClient.CheckRedirect = o.checkRedirect, o.checkRedirect
	return client
}

// checkRedirect never lets https give way to http, where anyone on the way could
// change a feed or a model.
func (o Options) checkRedirect(next *http.Request, before []*http.Request) error {
	const most = 10
	switch {
	case o.Stay, before[len(before)-1].URL.Scheme == "https" && next.URL.Scheme != "https":
		return http.ErrUseLastResponse
	case len(before) >= most:
		return fmt.Errorf("stopped after %d redirects", most) // By these words, it is not tried again.
	}
	return nil
}

func (o Options) shouldRetry(ctx context.Context, resp *http.Response, err error) (bool, error) {
	if tooLong(err) {
		return false, nil
	}
	if wait, asked := askedWait(resp); asked && ctx.Err() == nil {
		return wait <= o.MaxWait, nil
	}
	return retryablehttp.DefaultRetryPolicy(ctx, resp, err)
}

func (o Options) backoff(_, _ time.Duration, failures int, resp *http.Response) time.Duration {
	wait, asked := askedWait(resp)
	if !asked {
		wait = o.FirstWait << failures
	}
	if o.Waiting != nil {
		reason := "the connection failed or timed out"
		if resp != nil {
			reason = fmt.Sprintf("%s replied %s", resp.Request.URL.Host, Status(resp))
		}
		o.Waiting(reason, wait)
	}
	return wait
}

// askedWait returns the time that a refusal says to stay away for.
func askedWait(resp *http.Response) (time.Duration, bool) {
	if resp == nil {
		return 0, false
	}
	switch resp.StatusCode {
	case http.StatusForbidden, http.StatusTooManyRequests, http.StatusServiceUnavailable:
	default:
		return 0, false
	}
	after := resp.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(after, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	if when, err := http.ParseTime(after); err == nil {
		return max(when.Sub(ServerTime(resp)), 0), true
	}
	return QuotaWait(resp)
}

// QuotaWait reports whether the reply's X-Ratelimit headers say that the quota
// is spent, and how long it is until it is renewed.
func QuotaWait(resp *http.Response) (time.Duration, bool) {
	reset, err := strconv.ParseInt(resp.Header.Get("X-Ratelimit-Reset"), 10, 64)
	if err != nil || resp.Header.Get("X-Ratelimit-Remaining") != "0" {
		return 0, false
	}
	// Both times are in whole seconds, so one more is needed to be sure.
	return max(time.Unix(reset, 0).Sub(ServerTime(resp)), 0) + time.Second, true
}

// ServerTime is the time of a reply by the service's clock, as ours may be off.
func ServerTime(resp *http.Response) time.Time {
	if date, err := http.ParseTime(resp.Header.Get("Date")); err == nil {
		return date
	}
	return time.Now()
}

// Status words a reply's status without the server's own text, which may hold anything.
func Status(resp *http.Response) string {
	return fmt.Sprintf("%d %s", resp.StatusCode, http.StatusText(resp.StatusCode))
}

// Sleep waits, unless the context ends first.
func Sleep(ctx context.Context, wait time.Duration) error {
	select {
	case <-time.After(wait):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
