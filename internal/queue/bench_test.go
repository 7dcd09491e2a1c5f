package queue_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// BenchmarkWorkers mines real threads with the model on one worker of one core,
// then on two. The coordinator and PostgreSQL run on the same machine.
func BenchmarkWorkers(b *testing.B) {
	input := filepath.Join(os.Getenv("SYNAT_TESTDATA"), "data/threads/load.jsonl.gz")
	if _, err := os.Stat(input); err != nil {
		b.Skip("needs SYNAT_TESTDATA")
	}
	server := startPostgres(b)
	var alone time.Duration
	for _, count := range []int{1, 2} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			db := server.newDatabase(b, fmt.Sprint("workers", count, time.Now().UnixNano()))
			b.Setenv("GOMAXPROCS", "1")
			var workers []*process
			for range count {
				workers = append(workers, db.worker())
			}
			db.await("SELECT FROM synat.members OFFSET $1", count-1)
			var base string
			var coordinator, working time.Duration
			for b.Loop() {
				base = newBase(b)
				run := db.mine(base, input)
				run.ends(0)
				coordinator += run.cpu()
			}
			each := b.Elapsed() / time.Duration(b.N)
			for _, w := range workers {
				w.kill()
				working += w.cpu()
			}
			threads := float64(len(rows(b, base, "threads")))
			b.ReportMetric(threads/each.Seconds(), "threads/s")
			b.ReportMetric(working.Seconds()*1000/threads/float64(b.N), "worker-CPU-ms/thread")
			b.ReportMetric(coordinator.Seconds()*1000/threads/float64(b.N), "coordinator-CPU-ms/thread")
			if count == 1 {
				alone = each
			} else if alone > 0 {
				b.ReportMetric(alone.Seconds()/each.Seconds(), "speedup")
			}
		})
	}
}

func (p *process) cpu() time.Duration { return p.ProcessState.UserTime() + p.ProcessState.SystemTime() }
