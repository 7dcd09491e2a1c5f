package queue_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

// BenchmarkWorkers mines real threads on one worker of one core, then on two. The
// coordinator and PostgreSQL run on the same machine. The baseline costs so little
// that it shows the queue's own share.
func BenchmarkWorkers(b *testing.B) {
	for _, extractor := range []string{"model", "keywords"} {
		b.Run(extractor, func(b *testing.B) { benchmarkWorkers(b, "--extractor="+extractor) })
	}
}

func benchmarkWorkers(b *testing.B, extractor string) {
	input := filepath.Join(os.Getenv("SYNAT_TESTDATA"), "data/threads/load.jsonl.gz")
	if _, err := os.Stat(input); err != nil {
		b.Skip("needs SYNAT_TESTDATA")
	}
	server := startPostgres(b)
	var alone time.Duration
	for _, count := range []int{1, 2} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			db := server.newDatabase(b, fmt.Sprint("workers", time.Now().UnixNano()))
			b.Setenv("GOMAXPROCS", "1")
			var workers []*process
			for range count {
				workers = append(workers, db.worker(extractor))
			}
			db.await("SELECT FROM synat.members OFFSET $1", count-1)
			var base string
			idle := server.cpu()
			var coordinator, working time.Duration
			for b.Loop() {
				base = newBase(b)
				run := db.mine(base, extractor, input)
				run.ends(0)
				coordinator += run.cpu()
			}
			each := b.Elapsed() / time.Duration(b.N)
			for _, w := range workers {
				w.kill()
				working += w.cpu()
			}
			db.await("SELECT WHERE (SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()) = 1")
			threads := float64(len(rows(b, base, "threads")))
			b.ReportMetric(threads/each.Seconds(), "threads/s")
			for name, cpu := range map[string]time.Duration{"worker": working, "coordinator": coordinator, "postgres": server.cpu() - idle} {
				b.ReportMetric(cpu.Seconds()*1000/threads/float64(b.N), name+"-CPU-ms/thread")
			}
			if count == 1 {
				alone = each
			} else if alone > 0 {
				b.ReportMetric(alone.Seconds()/each.Seconds(), "speedup")
			}
		})
	}
}

func (p *process) cpu() time.Duration { return p.ProcessState.UserTime() + p.ProcessState.SystemTime() }

// cpu is the time of the server's processes that have ended. Only Linux tells it.
func (p *postgres) cpu() time.Duration {
	const childUser, childSystem, tick = 15, 16, 10 * time.Millisecond
	pidFile, _ := os.ReadFile(filepath.Join(p.home, "data", "postmaster.pid"))
	pid, _, _ := strings.Cut(string(pidFile), "\n")
	stat, err := os.ReadFile("/proc/" + pid + "/stat")
	if err != nil {
		return 0
	}
	fields := strings.Fields(string(stat))
	user, _ := strconv.Atoi(fields[childUser])
	system, _ := strconv.Atoi(fields[childSystem])
	return time.Duration(user+system) * tick
}
