// Package llm is a client for any server that speaks OpenAI's chat completions.
// It asks for JSON and decodes it: a model's words are only ever data.
package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"synat/internal/fetch"
)

// The defaults of a [Config].
const (
	DefaultTimeout   = 5 * time.Minute
	DefaultJobs      = 4
	DefaultMaxTokens = 2048
)

const (
	attempts = 4
	// maxWait is the longest Retry-After that is sat out.
	maxWait  = 10 * time.Minute
	maxReply = 8 << 20
)

// A Config names an endpoint. Only the URL is needed.
type Config struct {
	// URL is the base of the API, such as http://localhost:8080/v1.
	URL string
	// Model may be left empty if the endpoint serves only one.
	Model string
	Key   string
	// Timeout is the longest wait for one reply.
	Timeout time.Duration
	// Jobs is the most requests under way at once.
	Jobs int
	// MaxTokens bounds a reply. One that is cut off is asked for again with twice that.
	MaxTokens int
	// Cache is the folder that keeps replies. If it is empty, none are kept.
	Cache string
	// Note, if set, is told of waits and other things worth a warning.
	Note func(string)
}

// Usage counts what a client has done. Tokens are as the endpoint reported them.
type Usage struct {
	Requests         int `json:"requests"`
	Cached           int `json:"cached"`
	PromptTokens     int `json:"prompt_tokens"`
	CompletionTokens int `json:"completion_tokens"`
}

// The failures of one request, which say nothing of others.
var (
	// ErrBadReply marks a reply that is cut off, declined or not what was asked for.
	ErrBadReply = errors.New("the LLM's reply is of no use")
	// ErrUnanswered marks a request, such as one too long, that a working endpoint fails on.
	ErrUnanswered = errors.New("the LLM endpoint works, but not for this prompt")
)

// A DownError says that the endpoint would fail any other request too.
type DownError struct{ Cause error }

func (e *DownError) Error() string { return "the LLM endpoint failed: " + e.Cause.Error() }
func (e *DownError) Unwrap() error { return e.Cause }

// Fatal ends a pipeline.
func (*DownError) Fatal() bool { return true }

// A Client talks to one model. It is safe for concurrent use.
type Client struct {
	config Config
	// base is the URL without its query, which may hold a secret.
	base          string
	patient, once *http.Client
	secrets       []string
	slots         chan struct{}
	cacheFault    sync.Once

	mu    sync.Mutex
	usage Usage
	// refused holds the optional parameters that the endpoint does not take.
	refused map[string]bool
}

// Check reports what is wrong with a configuration. It quotes no secret.
func (c Config) Check() error {
	switch u, err := url.Parse(c.URL); {
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "":
		return errors.New("the LLM endpoint must be an http or https address, such as http://localhost:8080/v1")
	case u.User != nil:
		return errors.New("the LLM endpoint's address holds a user name or password: give the key on its own")
	case strings.ContainsFunc(c.Key, func(r rune) bool { return r < ' ' || r > '~' }):
		return errors.New("the LLM key holds a line break or a character outside ASCII")
	}
	return nil
}

// Connect returns a client. If no model is named it asks the endpoint which one
// it serves, so that one model's cached replies are never taken for another's.
func Connect(ctx context.Context, config Config) (*Client, error) {
	if err := config.Check(); err != nil {
		return nil, err
	}
	config.Timeout, config.Jobs = cmp.Or(config.Timeout, DefaultTimeout), cmp.Or(config.Jobs, DefaultJobs)
	config.MaxTokens = cmp.Or(config.MaxTokens, DefaultMaxTokens)
	if config.Note == nil {
		config.Note = func(string) {}
	}
	u, _ := url.Parse(config.URL) // Check has parsed it
	path := strings.TrimSuffix(strings.TrimRight(u.EscapedPath(), "/"), completionsPath)
	c := &Client{
		config: config, base: u.Scheme + "://" + u.Host + cmp.Or(path, "/v1"), secrets: []string{config.Key},
		slots: make(chan struct{}, config.Jobs), refused: map[string]bool{},
	}
	for _, values := range u.Query() {
		for _, value := range values {
			c.secrets = append(c.secrets, value, url.QueryEscape(value))
		}
	}
	options := fetch.Options{
		Origin: c.base, Query: u.Query(), Stay: true, Timeout: config.Timeout, Whole: maxReply, Attempts: attempts, MaxWait: maxWait,
		Waiting: func(reason string, wait time.Duration) {
			config.Note(fmt.Sprintf("LLM: %s; trying again in %v", reason, wait))
		},
	}
	if config.Key != "" {
		options.Header = http.Header{"Authorization": {"Bearer " + config.Key}}
	}
	c.patient = fetch.NewClient(options)
	options.Attempts = 1
	c.once = fetch.NewClient(options)
	if config.Model == "" {
		return c, c.findModel(ctx)
	}
	return c, nil
}

func (c *Client) findModel(ctx context.Context) error {
	var list struct{ Data []struct{ ID string } }
	err := c.call(ctx, c.patient, "/models", nil, &list)
	// A server without a list may still answer. One that is loading has a list.
	if refused, ok := errors.AsType[*refusal](err); ok && !refused.general() && !refused.passing() {
		return nil
	} else if err != nil {
		return &DownError{err}
	}
	var names []string
	for _, model := range list.Data {
		names = append(names, c.redact(model.ID))
	}
	if len(names) > 1 {
		return fmt.Errorf("the LLM endpoint serves %d models, so name one: %.300q", len(names), names[:min(len(names), 8)])
	}
	c.config.Model = strings.Join(names, "")
	return nil
}

// Model returns the model's name, which is empty if the endpoint gave none.
func (c *Client) Model() string { return c.config.Model }

// Identity tells this endpoint and model from others. It holds no secret.
func (c *Client) Identity() string { return c.base + " " + c.config.Model }

// Jobs returns how many requests the client sends at once.
func (c *Client) Jobs() int { return c.config.Jobs }

// Usage returns the counts so far.
func (c *Client) Usage() Usage {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.usage
}

func (c *Client) count(add func(*Usage)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	add(&c.usage)
}

// A Request is a conversation, and the form of the reply to it.
type Request struct {
	Messages []Message
	// Schema is the JSON Schema of an object. Not every endpoint enforces it, so
	// the messages should describe it too, and callers must check what they get.
	Schema      json.RawMessage
	Temperature float64
	// Seed tells apart the samples of one conversation.
	Seed int
	// Once keeps a bad reply from being asked for again, as suits one sample of many.
	Once bool
}

// Ask returns the model's reply as a T, from the cache if it is there. An error
// is a [*DownError], wraps [ErrBadReply] or [ErrUnanswered], or is that of ctx.
func Ask[T any](ctx context.Context, c *Client, r Request) (value T, err error) {
	file := c.cacheFile(r)
	if kept, ok := readCache(file); ok {
		if value, err := decode[T](kept, r.Schema); err == nil {
			c.count(func(u *Usage) { u.Cached++ })
			return value, nil
		}
	}
	select {
	case c.slots <- struct{}{}:
		defer func() { <-c.slots }()
	case <-ctx.Done():
		return value, ctx.Err()
	}
	for limit, last := c.config.MaxTokens, r.Once; ; last = true {
		text, err := c.complete(ctx, r, limit)
		if err == nil {
			value, err = decode[T](text, r.Schema)
		}
		switch {
		case err == nil:
			c.writeCache(file, text)
			return value, nil
		case !errors.Is(err, ErrBadReply):
			return value, c.diagnose(ctx, err)
		case last:
			return value, err
		case errors.Is(err, errCutOff):
			limit *= 2
		default:
			r.Temperature, r.Seed = max(r.Temperature, 0.3), r.Seed+1 // or the same would come back
		}
	}
}

// diagnose tells a request that the endpoint can't serve, which should not hold
// up a batch, from an endpoint that serves nothing.
func (c *Client) diagnose(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if refused, ok := errors.AsType[*refusal](err); ok && refused.general() {
		return &DownError{err}
	}
	const fewTokens = 16
	if _, failed := c.send(ctx, c.once, Request{Messages: []Message{User("Reply with OK.")}}, fewTokens); failed != nil {
		return &DownError{err}
	}
	return fmt.Errorf("%w: %w", ErrUnanswered, err)
}

// FailedAlone reports whether an error is the failure of one request only.
func FailedAlone(err error) bool { return errors.Is(err, ErrBadReply) || errors.Is(err, ErrUnanswered) }
