package cli_test

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

const (
	dumpThreads = 300
	liveThreads = 500
	token       = "ghp_s3cret"
)

// attack words thread n, so that some threads are duplicates and most are not.
func attack(n int) string {
	goals := []string{"hijack the session", "steal the password", "bypass the login", "execute arbitrary code", "read the private key"}
	return fmt.Sprintf("An attacker can %s of service%d by injecting a script%d.", goals[n%len(goals)], n%200, n)
}

// A mineRig is a dump and a live project, to be mined by real processes.
type mineRig struct {
	t         *testing.T
	dump, api string
}

func newMineRig(t *testing.T) *mineRig {
	var xml strings.Builder
	for n := 1; n <= dumpThreads; n++ {
		fmt.Fprintf(&xml, `<row Id="%d" PostTypeId="1" CreationDate="2020-01-01T00:00:00" Body="Is it safe?" AcceptedAnswerId="%d" />`, n, n+1000)
	}
	for n := 1; n <= dumpThreads; n++ {
		fmt.Fprintf(&xml, `<row Id="%d" PostTypeId="2" ParentId="%d" Body=%q />`, n+1000, n, attack(n))
	}
	dump := filepath.Join(t.TempDir(), "security.stackexchange.com.xml")
	if err := os.WriteFile(dump, []byte("<posts>"+xml.String()+"</posts>"), 0o600); err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+token {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		last, _ := strconv.Atoi(r.FormValue("after"))
		if since, err := time.Parse(time.RFC3339, r.FormValue("since")); err == nil {
			last = int(since.Unix() - 1e9)
		}
		issues := []any{}
		for n := last + 1; n <= min(last+100, liveThreads); n++ {
			issues = append(issues, map[string]any{
				"html_url": fmt.Sprint("https://github.com/o/r/issues/", n), "title": "Report", "body": attack(dumpThreads + n),
				"comments": 0, "updated_at": time.Unix(int64(1e9+n), 0),
			})
		}
		w.Header().Set("Link", fmt.Sprintf(`<?after=%d>; rel="next"`, last+100))
		_ = json.NewEncoder(w).Encode(issues)
	}))
	t.Cleanup(server.Close)
	return &mineRig{t, dump, server.URL}
}

func (r *mineRig) newBase() string { return filepath.Join(r.t.TempDir(), "synat.db") }

// command mines into a base. The program is started through launcher, if any.
func (r *mineRig) command(ctx context.Context, db string, launcher ...string) *exec.Cmd {
	args := slices.Concat(launcher, []string{"synat", "mine", "--extractor=keywords", "--db", db, r.dump, "github:o/r"})
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Env = append(os.Environ(), "GITHUB_API_URL="+r.api, "GITHUB_TOKEN="+token)
	return cmd
}

// finish mines to the end, and returns all that the base then holds.
func (r *mineRig) finish(db string) string {
	r.t.Helper()
	if out, err := r.command(r.t.Context(), db).CombinedOutput(); err != nil || bytes.Contains(out, []byte(token)) {
		r.t.Fatalf("mine: %v\n%s", err, out)
	}
	return r.contents(db)
}

func (r *mineRig) contents(db string) string {
	r.t.Helper()
	trees, err := exec.CommandContext(r.t.Context(), "synat", "export", "--format=json", "--db", db).Output()
	if threads := r.check(db); err != nil || threads != dumpThreads+liveThreads || len(trees) == 0 {
		r.t.Fatalf("the base has %d threads and %d bytes of trees: %v", threads, len(trees), err)
	}
	return string(trees)
}

// check has SQLite verify the file, and returns how many threads it holds.
func (r *mineRig) check(path string) (threads int) {
	r.t.Helper()
	db, err := sql.Open("sqlite", path)
	if err != nil {
		r.t.Fatal(err)
	}
	defer db.Close()
	var verdict string
	if err := db.QueryRowContext(r.t.Context(), "PRAGMA integrity_check").Scan(&verdict); err != nil || verdict != "ok" {
		r.t.Fatalf("the base is damaged: %s %v", verdict, err)
	}
	_ = db.QueryRowContext(r.t.Context(), "SELECT count(*) FROM threads").Scan(&threads) // An early kill leaves no table.
	return threads
}

func TestMineSurvivesFiftyKills(t *testing.T) {
	r, start := newMineRig(t), time.Now()
	clean := r.newBase()
	if err := r.command(t.Context(), clean).Run(); err != nil {
		t.Fatal(err)
	}
	span, want := time.Since(start), r.contents(clean)
	if file, err := os.ReadFile(clean); err != nil || bytes.Contains(file, []byte(token)) {
		t.Errorf("the base holds the token, or: %v", err)
	}
	random, db, midway := rand.New(rand.NewPCG(1, 2)), r.newBase(), 0
	for kills := 0; kills < 50; {
		ctx, cancel := context.WithTimeout(t.Context(), time.Duration(random.Int64N(int64(span/2))))
		cmd := r.command(ctx, db)
		out, err := cmd.CombinedOutput()
		cancel()
		switch {
		case cmd.ProcessState == nil: // It never started.
		case cmd.ProcessState.Success():
			if r.contents(db) != want {
				t.Fatalf("after %d kills, the base differs from one mined in one go", kills)
			}
			db = r.newBase()
		case bytes.Contains(out, []byte("synat:")):
			t.Fatalf("after %d kills: %v\n%s", kills, err, out)
		default:
			if kills++; r.check(db)%(dumpThreads+liveThreads) > 0 {
				midway++
			}
		}
	}
	if r.finish(db) != want {
		t.Error("the base differs from one mined in one go")
	}
	t.Logf("%d kills left a part of the threads stored", midway)
}

func TestMineOnAFullDisk(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a limit on the size of files stands in for the disk")
	}
	r := newMineRig(t)
	clean, db := r.newBase(), r.newBase()
	want := r.finish(clean)
	info, err := os.Stat(clean)
	if err != nil {
		t.Fatal(err)
	}
	limit := fmt.Sprintf(`ulimit -f %d; exec "$@"`, info.Size()/2/1024) // Shells count in blocks of 512 or 1,024 bytes.
	out, err := r.command(t.Context(), db, "sh", "-c", limit, "sh").CombinedOutput()
	if err == nil || !bytes.Contains(out, []byte("the disk is full")) {
		t.Fatalf("got %v\n%s", err, out)
	}
	if r.check(db); r.finish(db) != want {
		t.Error("once there was room, the base differs from one mined in one go")
	}
}

func TestMineBesideASecondWriter(t *testing.T) {
	r := newMineRig(t)
	db, done := r.newBase(), make(chan error)
	for range 2 {
		go func() { done <- r.command(t.Context(), db).Run() }()
	}
	if first, second := <-done, <-done; first != nil || second != nil {
		t.Fatal(first, second)
	}
	if r.contents(db) != r.finish(r.newBase()) {
		t.Error("the base differs from one mined by one process")
	}
}
