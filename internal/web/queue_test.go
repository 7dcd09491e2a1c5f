package web

import (
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestRequestsStartInOrderAndPassASlowOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const quick = turnTime / 4
		q, start := make(queue, 1), time.Now()
		var running sync.WaitGroup
		for i, request := range []struct{ takes, starts time.Duration }{
			{quick, 0}, {time.Minute, quick}, {quick, quick + turnTime}, {quick, 2*quick + turnTime},
		} {
			running.Go(func() {
				q.run(func() {
					if waited := time.Since(start); waited != request.starts {
						t.Errorf("request %d started after %v, not %v", i, waited, request.starts)
					}
					time.Sleep(request.takes)
				})
			})
			synctest.Wait()
		}
		running.Wait()
	})
}
