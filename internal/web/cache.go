package web

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"runtime/debug"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// While another process writes, an answer that is in demand is still used for
// lagFactor times as long as it took to compute, and then while one caller waits
// for the next. So keeping it current takes a small share of a core and holds up
// no crowd, and one person alone always sees the base as it is.
const (
	inDemand  = 5 // times asked for
	lagFactor = 200
	maxLag    = 15 * time.Second
	// A failure is kept for long enough that a page which polls gets to see it.
	failureLife = time.Second
	// outdated is no version of any base.
	outdated = -1
)

// A cache keeps recent answers, and computes each once however many ask at a time.
type cache struct {
	life    context.Context
	version func(context.Context) (int64, error)
	// turns, if set, bounds how many answers are computed at once.
	turns chan struct{}

	mu     sync.Mutex
	recent *simplelru.LRU[string, *answer]
}

type answer struct {
	asked int
	// previous is the answer that this one replaces, if that was in demand.
	previous *answer
	done     chan struct{}
	// The rest is the computing goroutine's own until done is closed.
	version int64
	value   any
	err     error
	expires time.Time
}

// computing holds, in a context, the answer that is being computed.
type computing struct{}

func newCache(life context.Context, size int, version func(context.Context) (int64, error)) *cache {
	recent, _ := simplelru.NewLRU[string, *answer](size, nil) // it fails only without a size
	return &cache{life: life, version: version, recent: recent}
}

func (c *cache) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.recent.Purge()
}

// find returns the answer to give for a name, and whether the caller must fill it.
func (c *cache) find(name string, version int64) (*answer, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	next := &answer{asked: 1, version: version, done: make(chan struct{})}
	if a, found := c.recent.Get(name); found {
		a.asked++
		select {
		case <-a.done:
			a.previous = nil
		default:
			return cmp.Or(a.previous, a), false
		}
		wanted, overdue := a.asked > inDemand, time.Since(a.expires)
		if a.version == version || overdue < 0 && (wanted || a.err != nil) {
			return a, false
		}
		if wanted && a.err == nil && overdue < maxLag {
			next.previous = a
		}
	}
	c.recent.Add(name, next)
	return next, true
}

// recall returns the answer for a key, which callers share and must not change.
// The key is any value that prints in full. Computing goes on if ctx ends, as
// others may be waiting, or the caller may come back.
func recall[T any](ctx context.Context, c *cache, key any, compute func(context.Context) (T, error)) (value T, err error) {
	version, err := c.version(ctx)
	if err != nil {
		return value, err
	}
	a, fresh := c.find(fmt.Sprintf("%T %#v", value, key), version)
	if fresh {
		go c.fill(a, func(ctx context.Context) (any, error) { return compute(ctx) })
	}
	select {
	case <-a.done:
	case <-ctx.Done():
		return value, ctx.Err()
	}
	// What is made from an old answer must not pass for current.
	if outer, ok := ctx.Value(computing{}).(*answer); ok && a.version != version {
		outer.version = outdated
	}
	value, _ = a.value.(T)
	return value, a.err
}

func (c *cache) fill(a *answer, compute func(context.Context) (any, error)) {
	defer close(a.done)
	defer func() {
		// Out here, net/http would not keep a panic from ending the process.
		if cause := recover(); cause != nil {
			a.err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
		if a.err != nil && statusOf(a.err) >= http.StatusInternalServerError {
			a.version, a.expires = outdated, time.Now().Add(failureLife)
		}
	}()
	ctx, cancel := context.WithTimeout(context.WithValue(c.life, computing{}, a), answerTime)
	defer cancel()
	if c.turns != nil {
		c.turns <- struct{}{}
		defer func() { <-c.turns }()
	}
	start := time.Now()
	if a.value, a.err = compute(ctx); a.err == nil {
		a.expires = time.Now().Add(min(lagFactor*time.Since(start), maxLag))
	}
}
