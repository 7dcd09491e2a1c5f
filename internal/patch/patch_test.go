package patch

import (
	"errors"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"synat/internal/llm"
	"synat/internal/llm/llmtest"
)

func need(t *testing.T, program string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil || runtime.GOOS == "windows" {
		t.Skipf("needs %s on Unix", program)
	}
}

func must(t interface{ Fatal(...any) }, err error) {
	if err != nil {
		t.Fatal(err)
	}
}

func TestEveryExerciseFailsUntilItIsFixed(t *testing.T) {
	need(t, "python3")
	if len(Exercises()) != 12 {
		t.Fatalf("there are %d exercises", len(Exercises()))
	}
	for _, e := range Exercises() {
		t.Run(e.Report.ID, func(t *testing.T) {
			t.Parallel()
			must(t, e.Run(t.Context(), func(c Checker) error {
				candidates := []Candidate{{changed: e.Files}, {changed: []File{{program, e.Fixed}}}}
				must(t, c.Try(t.Context(), candidates))
				if flawed := candidates[0].Check.Output; !strings.Contains(flawed, "FAIL: test_flaw_is_closed") || strings.Contains(flawed, ": test_works") {
					t.Errorf("the program should work, and have its flaw:\n%s", flawed)
				}
				if FixAt(candidates) != 2 {
					t.Errorf("the fix fails:\n%s", candidates[1].Check.Output)
				}
				return nil
			}))
		})
	}
}

func TestOnlyCleanEditsBecomeDiffs(t *testing.T) {
	replies := []struct {
		edits []edit
		fault string
	}{
		{[]edit{{"a.py", "x = 1\ny", "x = 2\ny"}}, ""},
		{[]edit{{"a.py", "1", "2"}}, "the same as patch 1"},
		{[]edit{{"../b.py", "x", "z"}}, "not given"},
		{[]edit{{"a.py", "x", "z"}, {"a.py", "nowhere", ""}}, "not in the file"},
		{[]edit{{"a.py", " = ", ""}}, "more than once"},
		{[]edit{{"a.py", "", "z"}}, "more than once"},
		{[]edit{{"a.py", "x", "x"}}, "changes nothing"},
		{[]edit{{"a.py", "x", "x\u202e"}}, "hide code"},
		{[]edit{{"a.py", "x", "x\u200b"}}, "hide code"},
		{[]edit{{"a.py", "x", "x\u3164"}}, "hide code"},
		{[]edit{{"a.py", "x", "x\U000e0041"}}, "hide code"},
		{[]edit{{"a.py", "3\r", "3\f"}}, "hide code"},
		{[]edit{{"a.py", "y", "#\ry"}}, "hide code"},
	}
	client, _ := llmtest.Client(t, func(c *llmtest.Call) string {
		if i := int(c.Body["seed"].(float64)); i < len(replies) {
			return llm.JSON(map[string]any{"edits": replies[i].edits})
		}
		return "I would rather not."
	})
	candidates, err := Propose(t.Context(), client, Task{Files: []File{{"a.py", "x = 1\r\ny = 3\r\n"}}}, len(replies)+1)
	must(t, err)
	for i, want := range replies {
		if got := candidates[i]; !strings.Contains(got.Fault, want.fault) || (got.Diff == "") != (want.fault != "") {
			t.Errorf("%v: got %+v", want.edits, got)
		}
	}
	if want := "--- a/a.py\n+++ b/a.py\n@@ -1,2 +1,2 @@\n-x = 1\r\n+x = 2\r\n y = 3\r\n"; candidates[0].Diff != want {
		t.Errorf("got %q", candidates[0].Diff)
	}
	if last := candidates[len(replies)]; !strings.Contains(last.Fault, "not a JSON object") {
		t.Errorf("got %+v", last)
	}
}

func TestAnUnansweredSampleCostsNoOther(t *testing.T) {
	server := llmtest.Start(func(w http.ResponseWriter, c *llmtest.Call) {
		if c.Body["seed"] == 1.0 {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		llmtest.Reply(w, llm.JSON(map[string]any{"edits": []edit{{"a.py", "x", "y"}}}), "stop")
	})
	defer server.Close()
	client, err := llm.Connect(t.Context(), llm.Config{URL: server.URL})
	must(t, err)
	got, err := Propose(t.Context(), client, Task{Files: []File{{"a.py", "x"}}}, 2)
	if !errors.Is(err, llm.ErrUnanswered) || len(got) != 2 || got[0].Diff == "" || got[1].Fault == "" {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestGitAppliesTheDiffs(t *testing.T) {
	need(t, "git")
	folder := t.TempDir()
	text := rapid.StringMatching(`([ab+-]{0,2}\n){0,9}[ab]?`)
	rapid.Check(t, func(t *rapid.T) {
		file := File{rapid.SampledFrom([]string{"a.py", "my app.py", "é.py"}).Draw(t, "name"), text.Draw(t, "before") + "X" + text.Draw(t, "after")}
		changed, unified, err := apply([]File{file}, []edit{{file.Path, "X", text.Draw(t, "new")}})
		must(t, err)
		must(t, write(folder, []File{file}))
		git := exec.Command("git", "apply")
		git.Dir, git.Stdin = folder, strings.NewReader(unified)
		output, err := git.CombinedOutput()
		if got, _ := os.ReadFile(filepath.Join(folder, file.Path)); err != nil || string(got) != changed[0].Text {
			t.Fatalf("got %q, %v: %s\n%s", got, err, output, unified)
		}
	})
}

func TestTheCheckLeavesTheProjectAlone(t *testing.T) {
	need(t, "sh")
	root, scratch := t.TempDir(), t.TempDir()
	t.Setenv("TMPDIR", scratch)
	for name, value := range map[string]string{"SYNAT_LLM_KEY": "s3cret", "DB_PASS": "s3cret", "DATABASE": "postgres://me:s3cret@db", "DSN": "host=db password=s3cret"} {
		t.Setenv(name, value)
	}
	must(t, write(root, []File{{"a.txt", "old"}, {"data", "kept"}, {".git", "gitdir: elsewhere"}}))
	must(t, os.Symlink(filepath.Join(root, "data"), filepath.Join(root, "link")))
	must(t, os.Symlink(filepath.Join(root, "missing"), filepath.Join(root, "dangling")))
	checker := Checker{Root: root, Command: `grep kept link && echo lost >link && echo made >dangling && ! env | grep s3cret && test ! -e .git && mkdir -p a/b && chmod 500 a && grep new a.txt`}
	must(t, checker.Confirm(t.Context()))
	candidates := []Candidate{{}, {changed: []File{{"a.txt", "other"}}}, {changed: []File{{"a.txt", "new"}}}}
	must(t, checker.Try(t.Context(), candidates))
	if FixAt(candidates) != 3 || FixAt(candidates[:2]) != 0 {
		t.Errorf("got %s", llm.JSON(candidates))
	}
	for name, want := range map[string]string{"a.txt": "old", "data": "kept", "missing": ""} {
		if got, _ := os.ReadFile(filepath.Join(root, name)); string(got) != want {
			t.Errorf("%s now holds %q", name, got)
		}
	}
	if left, _ := os.ReadDir(scratch); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestUselessChecks(t *testing.T) {
	need(t, "sh")
	for command, want := range map[string]string{"true": "passes without any patch", "./no-such-program": "can't be run", "touch t && ./t": "can't be run"} {
		if err := (Checker{Root: t.TempDir(), Command: command}).Confirm(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", command, err)
		}
	}
	outcome, err := Checker{Root: t.TempDir(), Command: "sleep 600 & sleep 600", Timeout: 100 * time.Millisecond}.run(t.Context(), nil)
	if err != nil || !outcome.TimedOut || outcome.Passed {
		t.Errorf("got %+v, %v", outcome, err)
	}
}
