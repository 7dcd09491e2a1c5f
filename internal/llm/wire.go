package llm

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"synat/internal/fetch"
	"synat/internal/safe"
)

const completionsPath = "/chat/completions"

var errCutOff = fmt.Errorf("%w: it was cut off", ErrBadReply)

type completion struct {
	Choices []struct {
		Message struct{ Content, Refusal string }
		Finish  string `json:"finish_reason"`
	}
	Usage struct {
		Prompt     int `json:"prompt_tokens"`
		Completion int `json:"completion_tokens"`
	}
}

// complete returns the text of one whole reply.
func (c *Client) complete(ctx context.Context, r Request, limit int) (string, error) {
	reply, err := c.send(ctx, c.patient, r, limit)
	if err != nil {
		return "", err
	}
	switch choice := reply.Choices[0]; {
	case choice.Finish == "length":
		return "", fmt.Errorf("%w by the limit of %d tokens, or by the model's context size", errCutOff, limit)
	case choice.Finish == "content_filter" || choice.Message.Refusal != "":
		return "", fmt.Errorf("%w: the model declined", ErrBadReply)
	default:
		return c.redact(choice.Message.Content), nil
	}
}

// send makes one request, and again without each optional parameter that the
// endpoint refuses by name. OpenAI's reasoning models take no temperature and
// call max_tokens by a name that Ollama ignores, and its fine-tuned models take
// no bounds in a schema.
func (c *Client) send(ctx context.Context, client *http.Client, r Request, limit int) (reply completion, err error) {
	c.mu.Lock()
	refused := maps.Clone(c.refused)
	c.mu.Unlock()
	for {
		body := c.body(r, limit, refused)
		err = c.call(ctx, client, completionsPath, body, &reply)
		name := blamed(body, err)
		if name == "" {
			break
		}
		refused[name] = true
	}
	if err != nil {
		return reply, err
	}
	if len(reply.Choices) == 0 {
		return reply, fmt.Errorf("the reply of %s holds no chat completion", c.base)
	}
	// Only a success shows that the blame was right. An error may just quote a
	// thread about seeds, which must not change what is sent for the others.
	c.remember(refused)
	c.count(func(u *Usage) {
		u.Requests++
		u.PromptTokens += reply.Usage.Prompt
		u.CompletionTokens += reply.Usage.Completion
	})
	return reply, nil
}

func (c *Client) body(r Request, limit int, refused map[string]bool) map[string]any {
	body := map[string]any{"model": c.config.Model, "messages": r.Messages, "max_tokens": limit, "temperature": r.Temperature, "seed": r.Seed}
	if r.Schema != nil {
		body["response_format"] = map[string]any{
			"type": "json_schema", "json_schema": map[string]any{"name": "reply", "strict": true, "schema": r.Schema},
		}
	}
	for name := range refused {
		delete(body, name)
	}
	if refused["max_tokens"] {
		body["max_completion_tokens"] = limit
	}
	return body
}

// blamed returns the optional parameter of a body that an error names, or "".
func blamed(body map[string]any, err error) string {
	r, ok := errors.AsType[*refusal](err)
	if !ok || r.code != http.StatusBadRequest && r.code != http.StatusUnprocessableEntity {
		return ""
	}
	// A prompt that is too long is blamed on max_tokens too.
	renamed := strings.Contains(r.message, "max_completion_tokens") && !strings.Contains(r.message, "context")
	for _, name := range []string{"max_tokens", "temperature", "seed", "response_format"} {
		if _, sent := body[name]; sent && strings.Contains(r.message, name) && (name != "max_tokens" || renamed) {
			return name
		}
	}
	return ""
}

func (c *Client) remember(refused map[string]bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(refused)) {
		if !c.refused[name] && name != "max_tokens" {
			c.config.Note("the LLM endpoint refuses " + name + ", so it is left out")
		}
		c.refused[name] = true
	}
}

// call posts a body, or gets a path if there is none, and decodes the reply.
func (c *Client) call(ctx context.Context, client *http.Client, path string, body map[string]any, reply any) error {
	method, content := http.MethodGet, io.Reader(nil)
	if body != nil {
		method, content = http.MethodPost, strings.NewReader(JSON(body))
	}
	// The time-out is on silence, which a server could break with a byte at a time.
	ctx, cancel := context.WithTimeout(ctx, attempts*(c.config.Timeout+maxWait))
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, method, c.base+path, content)
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	resp, err := client.Do(req)
	if err != nil {
		for wrapper := new(url.Error); errors.As(err, &wrapper); {
			err = wrapper.Err
		}
		return fmt.Errorf("no reply from %s: %s", c.base, c.quote(err.Error()))
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	if err != nil {
		return err
	}
	if resp.StatusCode != http.StatusOK {
		return c.refusalOf(resp, data)
	}
	if json.Unmarshal(data, reply) != nil {
		return &refusal{code: resp.StatusCode, status: c.base + path + " replied", message: "not the JSON of an OpenAI-compatible API"}
	}
	return nil
}

// A refusal is a reply other than the one asked for.
type refusal struct {
	code            int
	status, message string
}

func (r *refusal) Error() string { return strings.TrimSuffix(r.status+": "+r.message, ": ") }

// general reports whether the refusal has nothing to do with the request.
func (r *refusal) general() bool {
	return r.code == http.StatusUnauthorized || r.code == http.StatusPaymentRequired || r.code == http.StatusTooManyRequests
}

// passing reports whether the server could not serve just then.
func (r *refusal) passing() bool {
	return r.code >= http.StatusInternalServerError && r.code != http.StatusNotImplemented
}

func (c *Client) refusalOf(resp *http.Response, data []byte) *refusal {
	r := &refusal{code: resp.StatusCode, status: c.base + " replied " + fetch.Status(resp)}
	switch {
	case r.code == http.StatusUnauthorized || r.code == http.StatusForbidden:
		r.message = "check the key" // The server's words may quote a part of it.
	case r.code < http.StatusBadRequest:
		r.message = "redirects are not followed, so name the final address"
	default:
		// Servers put a text under "error.message", "error" or "message".
		var nested struct{ Error struct{ Message string } }
		var flat struct{ Error, Message string }
		_, _ = json.Unmarshal(data, &nested), json.Unmarshal(data, &flat)
		r.message = cmp.Or(nested.Error.Message, flat.Error, flat.Message)
		if r.message == "" && !bytes.ContainsAny(data, `<\`) {
			r.message = string(data)
		}
		r.message = c.quote(r.message)
	}
	return r
}

// quote makes a server's words fit for a message.
func (c *Client) quote(text string) string {
	if c.config.Key != "" {
		text = strings.ReplaceAll(text, c.config.Key, hidden)
	}
	return fmt.Sprintf("%.400s", safe.Line(c.redact(text)))
}

const hidden = "[key]"

// redact takes secrets out of a reply. Local servers are given stand-ins such
// as "ollama" or "none", which a thread may well hold too.
func (c *Client) redact(text string) string {
	const shortest = 12
	for _, secret := range c.secrets {
		if len(secret) >= shortest {
			text = strings.ReplaceAll(text, secret, hidden)
		}
	}
	return text
}
