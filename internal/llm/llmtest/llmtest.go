// Package llmtest serves scripted chat completions on loopback, for tests.
package llmtest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"synat/internal/llm"
)

// A Call is one request for a completion.
type Call struct {
	// Number counts from 1.
	Number   int
	Request  *http.Request
	Body     map[string]any
	Messages []llm.Message
}

// Prompt returns the last message.
func (c *Call) Prompt() string { return c.Messages[len(c.Messages)-1].Content }

// A Server lists one model, "mock", and records its calls.
type Server struct {
	*httptest.Server
	mu    sync.Mutex
	calls []*Call
}

// Start starts a server, which the caller closes.
func Start(answer func(http.ResponseWriter, *Call)) *Server {
	s, mux := &Server{}, http.NewServeMux()
	mux.HandleFunc("GET /v1/models", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte(`{"data": [{"id": "mock"}]}`))
	})
	mux.HandleFunc("POST /v1/chat/completions", func(w http.ResponseWriter, r *http.Request) {
		call := &Call{Request: r}
		if json.NewDecoder(r.Body).Decode(&call.Body) != nil || json.Unmarshal([]byte(llm.JSON(call.Body["messages"])), &call.Messages) != nil {
			http.Error(w, "not a conversation", http.StatusBadRequest)
			return
		}
		s.mu.Lock()
		s.calls = append(s.calls, call)
		call.Number = len(s.calls)
		s.mu.Unlock()
		answer(w, call)
	})
	s.Server = httptest.NewServer(mux)
	return s
}

// Calls returns the calls so far.
func (s *Server) Calls() []*Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls
}

// Reply writes a completion that ends for a reason: "stop", if it is whole.
func Reply(w http.ResponseWriter, content, reason string) {
	fmt.Fprint(w, llm.JSON(map[string]any{
		"choices": []any{map[string]any{"message": llm.Message{Role: "assistant", Content: content}, "finish_reason": reason}},
		"usage":   map[string]int{"prompt_tokens": 100, "completion_tokens": 10},
	}))
}

// Client returns a client of a model that answers each call as told.
func Client(t testing.TB, answer func(*Call) string) (*llm.Client, *Server) {
	t.Helper()
	server := Start(func(w http.ResponseWriter, call *Call) { Reply(w, answer(call), "stop") })
	t.Cleanup(server.Close)
	client, err := llm.Connect(t.Context(), llm.Config{URL: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	return client, server
}
