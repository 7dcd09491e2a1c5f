package stackexchange

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"synat/internal/fetch"
	"synat/internal/forum"
	"synat/internal/input"
)

const (
	publicAPI = "https://api.stackexchange.com/2.3"
	// pace keeps well under the 30 requests a second that get an address dropped.
	pace = 50 * time.Millisecond
	// margin is added to a wait that the API names, as its clock is not exact.
	margin = 2 * time.Second
	// maxWait tells a short ban from a quota that is spent for the day.
	maxWait  = 15 * time.Minute
	maxReply = 64 << 20
	attempts = 5
)

// The error ids that pass by themselves.
const (
	internalError = 500
	throttled     = 502
	unavailable   = 503
)

// A client calls the API within its limits.
type client struct {
	run   *forum.Run
	base  string
	http  *http.Client
	sleep func(context.Context, time.Duration) error
	// notBefore is when the next request may go.
	notBefore time.Time
	spent     bool
}

func newClient(run *forum.Run) *client {
	base := strings.TrimSuffix(cmp.Or(run.StackExchange.URL, publicAPI), "/")
	options := fetch.Options{Origin: base, Whole: maxReply, Waiting: run.Waiting}
	if key := run.StackExchange.Token; key != "" {
		options.Query = url.Values{"key": {key}}
	}
	return &client{run: run, base: base, http: fetch.NewClient(options), sleep: fetch.Sleep}
}

func (c *client) get(ctx context.Context, path string, query url.Values) (reply, error) {
	for attempt := 1; ; attempt++ {
		if c.spent {
			return reply{}, c.quotaError()
		}
		if err := c.sleep(ctx, time.Until(c.notBefore)); err != nil {
			return reply{}, err
		}
		r, err := c.once(ctx, c.base+path+"?"+query.Encode())
		if err != nil {
			return reply{}, err
		}
		wait := r.wait(attempt)
		c.notBefore = time.Now().Add(wait)
		c.spent = r.Quota != nil && *r.Quota <= 0
		switch passing := r.ErrorID == internalError || r.ErrorID == throttled || r.ErrorID == unavailable; {
		case r.ErrorID == throttled && wait > maxWait:
			return reply{}, c.quotaError()
		case r.ErrorID != 0 && (!passing || attempt == attempts):
			return reply{}, errors.New(c.run.StackExchange.Redact(r.refusal()))
		}
		c.run.Waiting("Stack Exchange asks for a pause", wait)
		if r.ErrorID == 0 {
			return r, nil
		}
	}
}

// wait is how long to stay away after a reply. Even a good one may say.
func (r *reply) wait(attempt int) time.Duration {
	seconds := r.Backoff
	if _, after, found := strings.Cut(r.Message, "available in "); found {
		_, _ = fmt.Sscan(after, &seconds) // Without a number, the doubling below serves.
	}
	switch {
	case seconds > 0:
		return time.Duration(seconds)*time.Second + margin
	case r.ErrorID != 0:
		return time.Second << (attempt - 1)
	}
	return pace
}

func (r *reply) refusal() string {
	return fmt.Sprintf("the API refused with %d %.60q: %.300q", r.ErrorID, r.Name, r.Message)
}

func (c *client) quotaError() error {
	const spent = "today's quota of requests is spent; mine goes on from here when it is run again"
	if c.run.StackExchange.Token == "" {
		return errors.New(spent + ", and a key in STACKEXCHANGE_KEY raises the quota from 300 to 10,000")
	}
	return errors.New(spent)
}

func (c *client) once(ctx context.Context, address string) (r reply, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return r, err
	}
	resp, err := c.http.Do(req)
	if err != nil {
		return r, err
	}
	defer resp.Body.Close()
	// Replies may be gzipped without a header that says so.
	for body, failure := range input.Read("reply", resp.Body) {
		if err = failure; err == nil {
			err = json.NewDecoder(http.MaxBytesReader(nil, io.NopCloser(body), maxReply)).Decode(&r)
		}
		break
	}
	switch {
	case r.ErrorID != 0:
		return r, nil
	case resp.StatusCode != http.StatusOK:
		return r, fmt.Errorf("%s replied %s", req.URL.Host, fetch.Status(resp))
	case err != nil || r.Items == nil:
		return r, fmt.Errorf("%s did not reply as the Stack Exchange API does: %w", req.URL.Host, cmp.Or(err, errors.New("no items")))
	}
	return r, nil
}
