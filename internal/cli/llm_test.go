package cli_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"synat/internal/llm"
	"synat/internal/llm/llmtest"
	"synat/internal/patch"
)

// A rule answers the requests whose last message holds all of some texts.
type rule struct {
	If     []string
	Seed   *float64
	Status int
	Reply  json.RawMessage
	Finish string
}

// A mock is an endpoint that answers by the first rule that fits.
type mock struct {
	*llmtest.Server
	mu      sync.Mutex
	rules   []rule
	counted int
}

func (m *mock) answer(w http.ResponseWriter, call *llmtest.Call) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, r := range m.rules {
		fits := r.Seed == nil || *r.Seed == call.Body["seed"]
		for _, text := range r.If {
			fits = fits && strings.Contains(call.Prompt(), text)
		}
		if fits && r.Status != 0 {
			w.Header().Set("Retry-After", "0")
			http.Error(w, "refused "+call.Request.Header.Get("Authorization"), r.Status)
			return
		} else if fits {
			llmtest.Reply(w, string(r.Reply), cmp.Or(r.Finish, "stop"))
			return
		}
	}
	llmtest.Reply(w, "No rule fits.", "stop")
}

func setUpEndpoint(env *testscript.Env, url string) {
	env.Setenv("SYNAT_DB", filepath.Join(env.WorkDir, "synat.db"))
	env.Setenv("SYNAT_LLM_CACHE", filepath.Join(env.WorkDir, ".cache"))
	env.Setenv("URL", url)
}

func TestLLMScripts(t *testing.T) {
	setRules := func(ts *testscript.TestScript, rules []rule) {
		m := ts.Value("mock").(*mock)
		m.mu.Lock()
		defer m.mu.Unlock()
		m.rules = rules
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata/llm",
		Setup: func(env *testscript.Env) error {
			m := &mock{}
			m.Server = llmtest.Start(m.answer)
			env.Defer(m.Close)
			env.Values["mock"] = m
			setUpEndpoint(env, m.URL)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// rules FILE... sets the mock's rules.
			"rules": func(ts *testscript.TestScript, _ bool, files []string) {
				var all []rule
				for _, file := range files {
					var rules []rule
					ts.Check(json.Unmarshal([]byte(ts.ReadFile(file)), &rules))
					all = append(all, rules...)
				}
				setRules(ts, all)
			},
			// fixes makes the mock's second patch the right one, if it is shown trees.
			"fixes": func(ts *testscript.TestScript, _ bool, _ []string) {
				var rules []rule
				for _, e := range patch.Exercises()[:2] {
					edit := map[string]string{"file": e.Files[0].Path, "find": e.Files[0].Text, "replace": e.Fixed}
					rules = append(rules, rule{If: []string{e.Report.Title, "Attack trees"}, Seed: new(1.0), Reply: []byte(llm.JSON(map[string]any{"edits": []any{edit}}))})
				}
				setRules(ts, rules)
			},
			// calls N checks the count of requests since it was last used, and prints their prompts.
			"calls": func(ts *testscript.TestScript, _ bool, args []string) {
				m := ts.Value("mock").(*mock)
				calls := m.Calls()[m.counted:]
				if m.counted += len(calls); args[0] != "any" && args[0] != strconv.Itoa(len(calls)) {
					ts.Fatalf("there were %d calls", len(calls))
				}
				for _, call := range calls {
					fmt.Fprintf(ts.Stdout(), "%d messages to %s\n%s\n", len(call.Messages), call.Body["model"], call.Prompt())
				}
			},
		},
	})
}

// TestLlamaCpp runs against a real server. .ci/run shows how to get one, and its model.
func TestLlamaCpp(t *testing.T) {
	program, model := os.Getenv("SYNAT_TEST_LLAMA_SERVER"), os.Getenv("SYNAT_TEST_GGUF")
	if program == "" || model == "" {
		t.Skip("set SYNAT_TEST_LLAMA_SERVER and SYNAT_TEST_GGUF")
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := free.Addr().(*net.TCPAddr)
	free.Close()
	// Half-precision numbers are slow in a build for any processor, so the cache has none.
	server := exec.CommandContext(t.Context(), program, "--model", model, "--host", "127.0.0.1", "--port", strconv.Itoa(address.Port),
		"--api-key", "sk-test-0123456789", "--ctx-size", "1536", "--parallel", "1", "--threads", "1",
		"--flash-attn", "off", "--cache-type-k", "f32", "--cache-type-v", "f32")
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() }) // it is killed as the test ends
	url := "http://" + address.String()
	for start := time.Now(); ; time.Sleep(200 * time.Millisecond) {
		if resp, err := http.Get(url + "/health"); err == nil && resp.Body.Close() == nil && resp.StatusCode == http.StatusOK {
			break
		} else if time.Since(start) > time.Minute {
			t.Fatalf("llama-server did not start: %v", err)
		}
	}
	testscript.Run(t, testscript.Params{
		Files: []string{"testdata/llamacpp.txtar"},
		Setup: func(env *testscript.Env) error { setUpEndpoint(env, url); return nil },
	})
}
