package web

import (
	"context"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// A dial is a base whose version is also its content, and takes 10 ms to read.
type dial struct{ version, reads int64 }

func (d *dial) cache(t *testing.T) *cache {
	return newCache(t.Context(), 8, func(context.Context) (int64, error) { return d.version, nil })
}

func (d *dial) read(context.Context) (int64, error) {
	d.reads++
	time.Sleep(10 * time.Millisecond)
	return d.version, nil
}

func expect(t *testing.T, c *cache, read func(context.Context) (int64, error), want int64) {
	t.Helper()
	if got, err := recall(t.Context(), c, "key", read); got != want || err != nil {
		t.Errorf("got %d, %v; want %d", got, err, want)
	}
}

func TestOnlyAnAnswerInDemandLags(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := &dial{}
		c := d.cache(t)
		expect(t, c, d.read, 0)
		d.version++
		var crowd sync.WaitGroup
		for range inDemand {
			crowd.Go(func() { expect(t, c, d.read, 1) })
		}
		if crowd.Wait(); d.reads != 2 {
			t.Errorf("%d reads for 2 versions", d.reads)
		}
		d.version++
		expect(t, c, d.read, 1)
		time.Sleep(lagFactor * 10 * time.Millisecond)
		crowd.Go(func() { expect(t, c, d.read, 2) })
		synctest.Wait()
		expect(t, c, d.read, 1)
		crowd.Wait()
		expect(t, c, d.read, 2)
	})
}

func TestAPageMadeFromAnOldAnswerCatchesUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := &dial{}
		answers, pages := d.cache(t), d.cache(t)
		for range inDemand {
			expect(t, answers, d.read, 0)
		}
		d.version++
		page := func(ctx context.Context) (int64, error) { return recall(ctx, answers, "key", d.read) }
		expect(t, pages, page, 0)
		time.Sleep(maxLag)
		expect(t, pages, page, 1)
	})
}

func TestAPanicIsAnErrorThatPasses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := &dial{version: 7}
		c := d.cache(t)
		_, err := recall(t.Context(), c, "key", func(context.Context) (int64, error) { panic("broken") })
		if err == nil || !strings.Contains(err.Error(), "broken") {
			t.Errorf("got %v", err)
		}
		time.Sleep(failureLife)
		expect(t, c, d.read, 7)
	})
}
