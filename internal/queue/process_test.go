package queue_test

import (
	"database/sql"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"synat/internal/cli"
)

// The tests run the real command, so that they can kill it.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"synat": cli.Main})
}

// A process is a running synat.
type process struct {
	*exec.Cmd
	t     testing.TB
	stdin io.WriteCloser
	log   string
}

func start(t testing.TB, args ...string) *process {
	t.Helper()
	p := &process{Cmd: exec.Command("synat", args...), t: t, log: filepath.Join(t.TempDir(), "log")}
	log, err := os.Create(p.log)
	must(t, err)
	defer log.Close()
	p.Stdout, p.Stderr = log, log
	p.stdin, err = p.StdinPipe()
	must(t, err)
	must(t, p.Start())
	t.Cleanup(func() {
		if p.kill(); strings.Contains(p.output(), "s3cret") {
			t.Error("the password was printed")
		}
		if t.Failed() {
			t.Logf("synat %s:\n%s", args[0], p.output())
		}
	})
	return p
}

func (p *process) kill() {
	_ = p.Process.Kill() // It may have ended.
	_ = p.Wait()
}

func (p *process) output() string {
	text, _ := os.ReadFile(p.log)
	return string(text)
}

// says waits for a message.
func (p *process) says(text string) {
	p.t.Helper()
	await(p.t, text, func() bool { return strings.Contains(p.output(), text) })
}

// ends waits for the exit, and checks its status and messages.
func (p *process) ends(status int, texts ...string) {
	p.t.Helper()
	if _ = p.Wait(); p.ProcessState.ExitCode() != status {
		p.t.Fatalf("got %v, want status %d", p.ProcessState, status)
	}
	for _, text := range texts {
		if !strings.Contains(p.output(), text) {
			p.t.Fatalf("the output lacks %q", text)
		}
	}
}

func (p *process) feed(text string) {
	p.t.Helper()
	_, err := io.WriteString(p.stdin, text)
	must(p.t, err)
}

// attack words thread n, so that some threads are duplicates and most are not.
func attack(n int) string {
	goals := []string{"hijack the session", "steal the password", "bypass the login", "execute arbitrary code", "read the private key"}
	return fmt.Sprintf("An attacker can %s of service%d by injecting a script%d.", goals[n%len(goals)], n%200, n%500)
}

// threads returns those from first to before last, as JSON Lines.
func threads(first, last int) string {
	var lines strings.Builder
	for n := first; n < last; n++ {
		fmt.Fprintf(&lines, `{"id":"t%d","question":%q}`+"\n", n, attack(n))
	}
	return lines.String()
}

func file(t testing.TB, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func newBase(t testing.TB) string { return filepath.Join(t.TempDir(), "synat.db") }

// rows returns a table of a knowledge base, or nothing if there is none yet.
func rows(t testing.TB, base, table string) (all []string) {
	if _, err := os.Stat(base); err != nil {
		return nil
	}
	db, err := sql.Open("sqlite", base+"?_pragma=busy_timeout(10000)")
	must(t, err)
	defer db.Close()
	found, err := db.Query("SELECT * FROM " + table)
	if err != nil {
		return nil
	}
	defer found.Close()
	names, _ := found.Columns()
	for found.Next() {
		values, into := make([]any, len(names)), make([]any, len(names))
		for i := range values {
			into[i] = &values[i]
		}
		must(t, found.Scan(into...))
		all = append(all, fmt.Sprintf("%#v", values))
	}
	must(t, found.Err())
	return all
}

// sameBase compares two knowledge bases row by row, in the order of storing.
func sameBase(t testing.TB, got, want string) {
	t.Helper()
	for _, table := range []string{"threads", "trees", "bodies", "links", "mentions", "cursors"} {
		a, b := rows(t, got, table), rows(t, want, table)
		if strings.Join(a, "\n") != strings.Join(b, "\n") || table == "threads" && len(a) == 0 {
			t.Errorf("the %d %s differ from the %d of a local run", len(a), table, len(b))
		}
	}
	if data, err := os.ReadFile(got); err != nil || strings.Contains(string(data), "s3cret") {
		t.Errorf("the knowledge base holds the password, or: %v", err)
	}
}
