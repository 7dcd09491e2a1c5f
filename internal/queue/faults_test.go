package queue_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

const keywords = "--extractor=keywords"

func (d database) worker(flags ...string) *process {
	return start(d.t, append([]string{"worker", "--queue", d.address}, flags...)...)
}

func (d database) mine(base string, args ...string) *process {
	return start(d.t, append([]string{"mine", "--queue", d.address, "--db", base}, args...)...)
}

func mineLocally(t testing.TB, status int, args ...string) (base string) {
	base = newBase(t)
	start(t, append([]string{"mine", "--db", base}, args...)...).ends(status)
	return base
}

func TestKillsAndRestartsChangeNothing(t *testing.T) {
	t.Parallel()
	server := startPostgres(t)
	db, base := server.newDatabase(t, "faults"), newBase(t)
	stored := func(n int) {
		t.Helper()
		await(t, fmt.Sprint(n, " threads in the base"), func() bool { return len(rows(t, base, "threads")) == n })
	}
	// While the shards are locked, a worker can take jobs but not finish them.
	lockShards := func() (unlock func()) {
		conn := db.connect()
		_, err := conn.Exec(t.Context(), "BEGIN; SELECT FROM synat.shards FOR SHARE")
		must(t, err)
		return func() { conn.Close(t.Context()) }
	}
	const running = "SELECT FROM synat.river_job WHERE state = 'running' AND attempted_by[1] LIKE '%:' || $1 || ':%'"

	// The input comes through a pipe, so that each fault strikes in mid-run.
	coordinator := db.mine(base, keywords, "-")
	coordinator.feed(threads(0, 400))
	db.await("SELECT FROM synat.shards OFFSET 12")
	unlock := lockShards()
	workers := []*process{db.worker(keywords), db.worker(keywords), db.worker(keywords)}
	for _, w := range workers {
		db.await(running, fmt.Sprint(w.Process.Pid))
	}

	t.Log("a worker is killed with jobs in hand")
	workers[0].kill()

	t.Log("PostgreSQL crashes, while the other two have jobs in hand")
	server.crash()
	unlock()
	coordinator.feed(threads(400, 800))
	coordinator.says("the queue failed")
	server.start()
	stored(800)
	coordinator.says("the queue is back")

	t.Log("the coordinator is killed with shards under way")
	for _, w := range workers[1:] {
		w.says("the queue is back")
	}
	db.exec(`CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''stalled''; END';
		CREATE TRIGGER stall BEFORE UPDATE ON synat.shards FOR EACH ROW WHEN (old.n % 8 = 0) EXECUTE FUNCTION stall()`)
	coordinator.feed(threads(800, 1200))
	await(t, "a stalled shard", func() bool { return strings.Contains(workers[1].output()+workers[2].output(), "stalled") })
	coordinator.kill()
	db.exec("DROP TRIGGER stall ON synat.shards")
	before := len(rows(t, base, "threads"))
	if before >= 1200 {
		t.Fatal("the coordinator was killed with nothing under way")
	}
	input := file(t, "threads.jsonl", threads(0, 1600))
	db.mine(base, keywords, input).ends(0, fmt.Sprintf("%d new, 0 replaced, %d unchanged", 1600-before, before))

	for _, w := range workers[1:] {
		must(t, w.Process.Signal(os.Interrupt))
		w.ends(0, "labelled ")
	}
	sameBase(t, base, mineLocally(t, 0, keywords, input))
	if len(rows(t, base, "trees")) < 1600 {
		t.Error("too few trees to compare")
	}
}

func TestQueue(t *testing.T) {
	t.Parallel()
	server := startPostgres(t)
	for name, test := range map[string]func(*testing.T, database){
		"a bad shard is reported and the rest are stored": badShard,
		"a shard that ends its workers is given up":       deadlyShard,
		"shards that the database loses are sent again":   lostShards,
		"a worker with another model is refused":          otherModel,
		"every source gives what it gives locally":        everySource,
		"two runs share the workers":                      twoRuns,
		"a failed thread holds the cursor back":           failedThreads,
		"a broken worker hands its job back":              brokenWorker,
		"no error quotes the password":                    badAddresses,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, server.newDatabase(t, strings.ReplaceAll(name, " ", "_")))
		})
	}
}

// tenShards starts a run that no worker has touched yet.
func tenShards(t *testing.T, db database) (coordinator *process, base, input string) {
	base, input = newBase(t), file(t, "threads.jsonl", threads(0, 320))
	coordinator = db.mine(base, keywords, input)
	db.await("SELECT FROM synat.shards OFFSET 9")
	return coordinator, base, input
}

func badShard(t *testing.T, db database) {
	coordinator, base, input := tenShards(t, db)
	db.exec("UPDATE synat.shards SET threads = 'damaged' WHERE n = 1")
	db.worker(keywords)
	coordinator.ends(1, "the shard from thread t0 to thread t", "it failed 5 times, last with: its threads can't be read")
	stored := len(rows(t, base, "threads"))
	if stored < 320-32 || stored == 320 {
		t.Fatalf("%d threads are stored", stored)
	}
	db.mine(base, keywords, input).ends(0, fmt.Sprintf("%d new, 0 replaced, %d unchanged", 320-stored, stored))
}

func deadlyShard(t *testing.T, db database) {
	coordinator, _, _ := tenShards(t, db)
	db.exec(`UPDATE synat.river_job SET state = 'running', attempt = max_attempts, attempted_at = now() - interval '1 hour',
		attempted_by = '{first,last}' WHERE args ->> 'n' = '2'`)
	db.worker(keywords)
	coordinator.ends(1, "last with: worker last stopped answering", "1 input could not be read")
}

func lostShards(t *testing.T, db database) {
	coordinator, base, input := tenShards(t, db)
	db.exec("DELETE FROM synat.shards WHERE n < 4; DELETE FROM synat.river_job WHERE id > 7; DELETE FROM synat.members")
	worker := db.worker(keywords)
	coordinator.ends(0, "320 new")
	sameBase(t, base, mineLocally(t, 0, keywords, input))
	must(t, worker.Process.Signal(os.Interrupt))
	worker.ends(0)
	db.await("SELECT WHERE NOT EXISTS (SELECT FROM synat.shards) AND NOT EXISTS (SELECT FROM synat.members)")
}

func otherModel(t *testing.T, db database) {
	coordinator, base, _ := tenShards(t, db)
	db.worker().ends(1, "refused: this worker has model-", "needs keywords-", "labelled 0 threads")
	coordinator.says("waiting for a worker with keywords-")
	if stored := len(rows(t, base, "threads")); stored > 0 {
		t.Fatalf("%d threads were stored", stored)
	}
	worker := db.worker(keywords)
	coordinator.ends(0, "320 new")

	t.Log("a worker that has been of use outlasts a run for another model")
	stray := db.mine(newBase(t), "../../examples")
	stray.says("is refused: it has keywords-")
	stray.says("waiting for a worker with model-")
	must(t, stray.Process.Signal(os.Interrupt))
	stray.ends(1, "interrupted")
	must(t, worker.Process.Signal(os.Interrupt))
	worker.ends(0, "labelled 320 threads")
}

// everySource uses the model, whose confidences have to survive the journey.
func everySource(t *testing.T, db database) {
	const event = `{"type":"IssueCommentEvent","payload":{"action":"created",` +
		`"issue":{"html_url":"https://github.com/o/r/issues/1","title":"Session theft","body":%q},` +
		`"comment":{"html_url":"https://github.com/o/r/issues/1#issuecomment-%d","body":%q}}}` + "\n"
	inputs := []string{
		"../../examples",
		file(t, "security.stackexchange.com.xml", `<posts><row Id="1" PostTypeId="1" Body="Is it safe?" AcceptedAnswerId="2" />`+
			`<row Id="2" PostTypeId="2" ParentId="1" Body="Caf`+"\xe9. "+attack(1)+`" /></posts>`),
		file(t, "2024-01-01-0.json", fmt.Sprintf(event, attack(2), 5, attack(3))),
		file(t, "2024-01-01-1.json", fmt.Sprintf(event, attack(2), 6, attack(4))),
		file(t, "cut.jsonl", threads(0, 3)+`{"id":"t1","question":"Edited. \u0000"}`+"\n"+`{"id":"t3","ques`),
	}
	base := newBase(t)
	db.worker()
	db.mine(base, inputs...).ends(1, "cut.jsonl: line 5", "1 thread came again")
	sameBase(t, base, mineLocally(t, 1, inputs...))
}

func twoRuns(t *testing.T, db database) {
	first, second := file(t, "a.jsonl", threads(0, 200)), file(t, "b.jsonl", threads(100, 300))
	a, b := newBase(t), newBase(t)
	db.worker(keywords)
	for _, run := range []*process{db.mine(a, keywords, first), db.mine(b, keywords, second)} {
		run.ends(0, "200 new")
	}
	sameBase(t, a, mineLocally(t, 0, keywords, first))
	sameBase(t, b, mineLocally(t, 0, keywords, second))
}

func badAddresses(t *testing.T, db database) {
	_, server, _ := strings.Cut(db.address, "@")
	for address, status := range map[string]int{
		"postgres://miner:s3cret@" + server:                       1, // The wrong password.
		"postgres://" + server + "?user=miner&password=s3cret":    1,
		db.address + "_missing":                                   1,
		db.address + "?sslmode=verify-ca&sslrootcert=missing.pem": 1,
		db.address + "?sslmode=perhaps":                           2,
		"postgres://miner:s3cret%zz@" + server:                    2,
		"postgres://miner:12/s3cret@" + server:                    2,
		"postgres://miner:p@s3cret@" + server:                     2,
		"postgres://miner:s3cret":                                 2,
		"mysql://miner:s3cret@" + server:                          2,
		"host=127.0.0.1 password=s3cret":                          2,
		"":                                                        2,
	} {
		base := newBase(t)
		database{t, address}.mine(base, keywords, "-").ends(status, "queue")
		if _, err := os.Stat(base); err == nil {
			t.Error("a knowledge base was left behind")
		}
	}
	start(t, "worker", db.address).ends(2, "goes after --queue")
	start(t, "mine", db.address).ends(2, "goes after --queue")
}
