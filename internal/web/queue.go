package web

import (
	"runtime"
	"sync"
	"time"
)

// turnTime is how long a request can keep others waiting. Nearly all need less.
const turnTime = 20 * time.Millisecond

// A queue starts requests in the order that they came, one for each core. Left
// to itself, a busy server works on all of them at once and prefers the newest,
// so that the unlucky wait many times as long as the rest.
type queue chan struct{}

func newQueue() queue { return make(queue, runtime.GOMAXPROCS(0)) }

// run waits for a turn and calls f. If f is slow, or waits for something itself,
// it goes on beside those that follow.
func (q queue) run(f func()) {
	q <- struct{}{}
	leave := sync.OnceFunc(func() { <-q })
	defer leave()
	defer time.AfterFunc(turnTime, leave).Stop()
	f()
}
