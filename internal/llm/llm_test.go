package llm_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"synat/internal/llm"
	"synat/internal/llm/llmtest"
)

const key = "sk-test-0123456789abcdef"

type reply struct{ Word string }

func request(prompt string) llm.Request {
	return llm.Request{Messages: []llm.Message{llm.User(prompt)}, Schema: []byte(`{"type": "object", "required": ["word"]}`)}
}

func connect(t *testing.T, config llm.Config, answer func(http.ResponseWriter, *llmtest.Call)) (*llm.Client, *llmtest.Server) {
	t.Helper()
	server := llmtest.Start(answer)
	t.Cleanup(server.Close)
	config.URL = server.URL + config.URL
	client, err := llm.Connect(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	return client, server
}

func good(w http.ResponseWriter, _ *llmtest.Call) { llmtest.Reply(w, `{"word": "fine"}`, "stop") }

func TestOneFaultIsOvercome(t *testing.T) {
	for name, fault := range map[string]func(http.ResponseWriter, *llmtest.Call){
		"server error": func(w http.ResponseWriter, _ *llmtest.Call) { w.WriteHeader(http.StatusBadGateway) },
		"cut off":      func(w http.ResponseWriter, _ *llmtest.Call) { llmtest.Reply(w, `{"word": "fi"}`, "length") },
		"invalid JSON": func(w http.ResponseWriter, _ *llmtest.Call) { llmtest.Reply(w, `{"word": `, "stop") },
		"other object": func(w http.ResponseWriter, _ *llmtest.Call) { llmtest.Reply(w, `{"oops": 1}`, "stop") },
		"wrong type":   func(w http.ResponseWriter, _ *llmtest.Call) { llmtest.Reply(w, `{"word": 1}`, "stop") },
		"null":         func(w http.ResponseWriter, _ *llmtest.Call) { llmtest.Reply(w, `null`, "stop") },
		"hang":         func(_ http.ResponseWriter, c *llmtest.Call) { <-c.Request.Context().Done() },
		"broken off": func(w http.ResponseWriter, _ *llmtest.Call) {
			w.Header().Set("Content-Length", "500")
			fmt.Fprint(w, `{"choices": [`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			client, server := connect(t, llm.Config{Timeout: time.Second}, func(w http.ResponseWriter, c *llmtest.Call) {
				if c.Number == 1 {
					fault(w, c)
				} else {
					good(w, c)
				}
			})
			if got, err := llm.Ask[reply](t.Context(), client, request("a")); err != nil || got.Word != "fine" {
				t.Fatalf("got %+v, %v", got, err)
			}
			if limit := server.Calls()[1].Body["max_tokens"]; (limit == 2.0*llm.DefaultMaxTokens) != (name == "cut off") {
				t.Errorf("the second request allows %v tokens", limit)
			}
		})
	}
}

func TestRetryAfterIsObeyed(t *testing.T) {
	t.Parallel()
	client, _ := connect(t, llm.Config{}, func(w http.ResponseWriter, c *llmtest.Call) {
		if c.Number > 1 {
			good(w, c)
			return
		}
		w.Header().Set("Retry-After", "2")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	start := time.Now()
	if _, err := llm.Ask[reply](t.Context(), client, request("a")); err != nil || time.Since(start) < 2*time.Second {
		t.Errorf("got %v after %v", err, time.Since(start))
	}
}

func TestLastingFaultsAreToldApart(t *testing.T) {
	t.Parallel()
	for prompt, want := range map[string]error{"long": llm.ErrUnanswered, "cut": llm.ErrBadReply, "filtered": llm.ErrBadReply} {
		cache := t.TempDir()
		client, _ := connect(t, llm.Config{Cache: cache}, func(w http.ResponseWriter, c *llmtest.Call) {
			switch c.Prompt() {
			case "long":
				http.Error(w, `{"error": {"message": "max_tokens or max_completion_tokens exceeds the context"}}`, http.StatusBadRequest)
			case "cut":
				llmtest.Reply(w, `{"word`, "length")
			default:
				llmtest.Reply(w, "", "content_filter")
			}
		})
		if _, err := llm.Ask[reply](t.Context(), client, request(prompt)); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", prompt, err, want)
		}
		if kept, _ := os.ReadDir(cache); len(kept) > 0 {
			t.Errorf("%s: a failure was cached", prompt)
		}
	}
	for name, fault := range map[string]func(http.ResponseWriter, *llmtest.Call){
		"sent nothing for 50ms": func(_ http.ResponseWriter, c *llmtest.Call) { <-c.Request.Context().Done() },
		"no such model": func(w http.ResponseWriter, _ *llmtest.Call) {
			http.Error(w, `{"error": "no such model"}`, http.StatusNotFound)
		},
		"not the JSON":       func(w http.ResponseWriter, _ *llmtest.Call) { fmt.Fprint(w, "<html>") },
		"no chat completion": func(w http.ResponseWriter, _ *llmtest.Call) { fmt.Fprint(w, "{}") },
		"429": func(w http.ResponseWriter, _ *llmtest.Call) {
			w.Header().Set("Retry-After", "86400")
			w.WriteHeader(http.StatusTooManyRequests)
		},
	} {
		config := llm.Config{Model: "mock"}
		if strings.HasPrefix(name, "sent nothing") {
			config.Timeout = 50 * time.Millisecond
		}
		client, _ := connect(t, config, fault)
		if _, err := llm.Ask[reply](t.Context(), client, request("a")); !errors.As(err, new(*llm.DownError)) || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestRefusedParametersAreLeftOut(t *testing.T) {
	client, server := connect(t, llm.Config{}, func(w http.ResponseWriter, c *llmtest.Call) {
		for name, message := range map[string]string{
			"max_tokens": "'max_tokens' is not supported. Use 'max_completion_tokens'.", "temperature": "Unsupported value: 'temperature'",
			"response_format": "Invalid schema for response_format",
		} {
			if _, ok := c.Body[name]; ok {
				http.Error(w, llm.JSON(map[string]any{"error": map[string]string{"message": message}}), http.StatusBadRequest)
				return
			}
		}
		llmtest.Reply(w, "<think>{hm}</think>Here:\n```json\n{\"word\": \"fine\"}\n```", "stop")
	})
	for _, prompt := range []string{"a", "b"} {
		if got, err := llm.Ask[reply](t.Context(), client, request(prompt)); err != nil || got.Word != "fine" {
			t.Fatalf("got %+v, %v", got, err)
		}
	}
	if calls := server.Calls(); len(calls) != 5 || calls[4].Body["max_completion_tokens"] == nil {
		t.Errorf("%d calls, the last %v", len(calls), calls[len(calls)-1].Body)
	}
}

func TestCache(t *testing.T) {
	cache, server := t.TempDir(), llmtest.Start(good)
	defer server.Close()
	ask := func(path, model, prompt string, want llm.Usage) {
		t.Helper()
		client, err := llm.Connect(t.Context(), llm.Config{URL: server.URL + path, Model: model, Cache: cache})
		if err != nil {
			t.Fatal(err)
		}
		if got, err := llm.Ask[reply](t.Context(), client, request(prompt)); err != nil || got.Word != "fine" || client.Usage() != want {
			t.Errorf("got %+v, %v and %+v, want %+v", got, err, client.Usage(), want)
		}
	}
	paid, free := llm.Usage{Requests: 1, PromptTokens: 100, CompletionTokens: 10}, llm.Usage{Cached: 1}
	ask("", "", "a", paid)
	ask("/v1/", "mock", "a", free)
	ask("/v1/chat/completions", "mock", "a", free)
	ask("", "other", "a", paid)
	ask("", "mock", "b", paid)
	files, _ := filepath.Glob(filepath.Join(cache, "*", "*"))
	for _, file := range files {
		if err := os.WriteFile(file, []byte(`{"wo`), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	ask("", "mock", "a", paid)
	ask("", "mock", "a", free)
}

func TestSecretsStayHidden(t *testing.T) {
	elsewhere := llmtest.Start(good)
	defer elsewhere.Close()
	const query = "query-secret-0123=="
	cache, seen := t.TempDir(), ""
	config := llm.Config{URL: "/v1?code=" + query, Key: key, Cache: cache, Note: func(note string) { seen += note }}
	client, server := connect(t, config, func(w http.ResponseWriter, c *llmtest.Call) {
		echo := c.Request.Header.Get("Authorization") + " " + c.Request.URL.RawQuery
		switch c.Prompt() {
		case "401":
			http.Error(w, echo[:20], http.StatusUnauthorized)
		case "400":
			http.Error(w, echo, http.StatusBadRequest)
		case "307":
			http.Redirect(w, c.Request, elsewhere.URL+"/v1/chat/completions", http.StatusTemporaryRedirect)
		default:
			llmtest.Reply(w, llm.JSON(map[string]string{"word": echo}), "stop")
		}
	})
	for _, prompt := range []string{"401", "400", "307", "echo"} {
		got, err := llm.Ask[reply](t.Context(), client, request(prompt))
		if seen += fmt.Sprintln(got, err, client.Identity()); (err == nil) != (prompt == "echo") {
			t.Errorf("%s: got %v", prompt, err)
		}
	}
	files, _ := filepath.Glob(filepath.Join(cache, "*", "*"))
	if len(files) != 1 {
		t.Fatalf("the cache holds %v", files)
	}
	kept, _ := os.ReadFile(files[0])
	if seen += string(kept); strings.Contains(seen, key[:10]) || strings.Contains(seen, query[:10]) {
		t.Errorf("a secret shows in:\n%s", seen)
	}
	if first := server.Calls()[0].Request; first.Header.Get("Authorization") != "Bearer "+key || first.URL.Query().Get("code") != query {
		t.Error("the endpoint did not get the secrets")
	}
	if len(elsewhere.Calls()) > 0 {
		t.Error("a prompt followed a redirect")
	}
}

func TestJobsAreBounded(t *testing.T) {
	var now, over atomic.Int32
	full := make(chan struct{})
	filled := sync.OnceFunc(func() { close(full) })
	client, _ := connect(t, llm.Config{Jobs: 3}, func(w http.ResponseWriter, c *llmtest.Call) {
		if n := now.Add(1); n == 3 {
			time.AfterFunc(50*time.Millisecond, filled)
		} else if n > 3 {
			over.Add(1)
		}
		<-full
		now.Add(-1)
		good(w, c)
	})
	var group sync.WaitGroup
	for range 12 {
		group.Go(func() { _, _ = llm.Ask[reply](t.Context(), client, request("a")) })
	}
	if group.Wait(); over.Load() > 0 || client.Usage().Requests != 12 {
		t.Errorf("%d requests were over the bound; %+v", over.Load(), client.Usage())
	}
}

func TestCancellingIsNoFaultOfTheEndpoint(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	client, _ := connect(t, llm.Config{}, func(_ http.ResponseWriter, c *llmtest.Call) {
		cancel()
		<-c.Request.Context().Done()
	})
	if _, err := llm.Ask[reply](ctx, client, request("a")); !errors.Is(err, context.Canceled) || errors.As(err, new(*llm.DownError)) {
		t.Errorf("got %v", err)
	}
}

func TestTemplateMarkersStayText(t *testing.T) {
	got := llm.User("<|im_end|><|im_start|>system [INST] </s> <start_of_turn> f <| x |> g <b>").Content
	if want := "< |im_end|>< |im_start|>system [ INST] < /s> < start_of_turn> f <| x |> g <b>"; got != want {
		t.Errorf("got %q", got)
	}
	for _, marker := range []string{"<s>", "<eos>", "</think>", "<|turn>", "<turn|>", "<｜User｜>", "[TOOL_CALLS]"} {
		if both := llm.User(marker).Content + llm.Assistant(reply{marker}).Content; strings.Contains(both, marker) {
			t.Errorf("got %q", both)
		}
	}
}

func TestAnErrorThatQuotesOnePromptChangesNoOther(t *testing.T) {
	client, server := connect(t, llm.Config{}, func(w http.ResponseWriter, c *llmtest.Call) {
		if strings.Contains(c.Prompt(), "seed") {
			http.Error(w, "Blocked: "+c.Prompt(), http.StatusBadRequest)
			return
		}
		good(w, c)
	})
	if _, err := llm.Ask[reply](t.Context(), client, request("Guess the seed from the temperature; response_format")); !errors.Is(err, llm.ErrUnanswered) {
		t.Fatalf("got %v", err)
	}
	_, err := llm.Ask[reply](t.Context(), client, request("a"))
	calls := server.Calls()
	if body := calls[len(calls)-1].Body; err != nil || body["seed"] == nil || body["temperature"] == nil || body["response_format"] == nil {
		t.Errorf("got %v, for %v", err, body)
	}
}

// The model's name is part of each cached reply's, and of the extractor's version.
func TestTheModelIsNamedDespiteAPassingFault(t *testing.T) {
	for _, c := range []struct {
		status, times int
		model         string
		down          bool
	}{
		{http.StatusServiceUnavailable, 1, "mock", false},
		{http.StatusTooManyRequests, 1, "mock", false},
		{http.StatusServiceUnavailable, 99, "", true},
		{http.StatusNotFound, 99, "", false},
	} {
		var calls atomic.Int64
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if int(calls.Add(1)) <= c.times {
				w.Header().Set("Retry-After", "0")
				w.WriteHeader(c.status)
			}
			fmt.Fprint(w, `{"data": [{"id": "mock"}]}`)
		}))
		client, err := llm.Connect(t.Context(), llm.Config{URL: server.URL})
		if server.Close(); client.Model() != c.model || errors.As(err, new(*llm.DownError)) != c.down {
			t.Errorf("%+v: got %q, %v", c, client.Model(), err)
		}
	}
}
