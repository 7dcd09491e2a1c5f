package queue_test

import (
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

// password has what an address must escape.
const password = "s3cret/p@ss"

// A postgres is a server of the test's own, on loopback.
type postgres struct {
	t         testing.TB
	bin, home string
	port      int
}

func startPostgres(t testing.TB) *postgres {
	// Debian keeps the server's programs off the PATH.
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/pg_ctl")
	if onPath, err := exec.LookPath("pg_ctl"); err == nil {
		found = append(found, onPath)
	}
	if len(found) == 0 {
		t.Skip("needs PostgreSQL's pg_ctl")
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	must(t, listener.Close())
	home, err := os.MkdirTemp("", "synat-postgres") //nolint:usetesting // Another user has to reach it.
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(home) })
	p := &postgres{t, filepath.Dir(found[len(found)-1]), home, listener.Addr().(*net.TCPAddr).Port}
	must(t, os.WriteFile(filepath.Join(home, "password"), []byte(password), 0o600))
	if os.Geteuid() == 0 {
		must(t, exec.Command("chown", "-R", "nobody", home).Run())
	}
	p.run("initdb", "--no-sync", "--auth=scram-sha-256", "--username=admin", "--pwfile=password", "--encoding=UTF8", "--locale=C")
	p.start()
	t.Cleanup(p.crash)
	p.as(t, "admin", "postgres").exec("CREATE ROLE miner LOGIN PASSWORD '" + password + "'")
	return p
}

func (p *postgres) run(program string, args ...string) {
	p.t.Helper()
	args = append([]string{filepath.Join(p.bin, program), "--pgdata=data"}, args...)
	if os.Geteuid() == 0 { // The server won't run as root.
		args = append([]string{"runuser", "-u", "nobody", "--"}, args...)
	}
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir = p.home
	if out, err := cmd.CombinedOutput(); err != nil {
		p.t.Fatalf("%s: %v\n%s", program, err, out)
	}
}

func (p *postgres) start() {
	p.run("pg_ctl", "start", "--log=log", "-o", fmt.Sprintf("-h 127.0.0.1 -p %d -k '' -c fsync=off", p.port))
}

// crash stops the server with no warning to its clients, and no checkpoint.
func (p *postgres) crash() { p.run("pg_ctl", "stop", "--mode=immediate") }

// A database is one test's queue.
type database struct {
	t       testing.TB
	address string
}

func (p *postgres) as(t testing.TB, user, name string) database {
	return database{t, fmt.Sprintf("postgres://%s@127.0.0.1:%d/%s", url.UserPassword(user, password), p.port, name)}
}

// newDatabase returns one whose user has no right but to own it.
func (p *postgres) newDatabase(t testing.TB, name string) database {
	p.as(t, "admin", "postgres").exec("CREATE DATABASE " + name + " OWNER miner")
	return p.as(t, "miner", name)
}

func (d database) connect() *pgx.Conn {
	d.t.Helper()
	conn, err := pgx.Connect(d.t.Context(), d.address)
	must(d.t, err)
	d.t.Cleanup(func() { conn.Close(d.t.Context()) })
	return conn
}

func (d database) exec(statement string) {
	d.t.Helper()
	conn := d.connect()
	defer conn.Close(d.t.Context())
	_, err := conn.Exec(d.t.Context(), statement)
	must(d.t, err)
}

// await waits until a query returns a row. The tables may not exist at first.
func (d database) await(query string, args ...any) {
	d.t.Helper()
	conn := d.connect()
	defer conn.Close(d.t.Context())
	await(d.t, query, func() bool {
		tag, err := conn.Exec(d.t.Context(), query, args...)
		return err == nil && tag.RowsAffected() > 0
	})
}

func await(t testing.TB, what string, done func() bool) {
	t.Helper()
	for start := time.Now(); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Since(start) > 2*time.Minute {
			t.Fatal("waited in vain for: ", what)
		}
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
