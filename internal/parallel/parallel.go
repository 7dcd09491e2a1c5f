// Package parallel spreads numbered jobs over the processor's cores.
package parallel

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// For calls job with each number below n. Once ctx is cancelled it starts no
// more jobs, and returns the cause.
func For(ctx context.Context, n int, job func(i int)) error {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < n && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
				job(i)
			}
		})
	}
	workers.Wait()
	return ctx.Err()
}
