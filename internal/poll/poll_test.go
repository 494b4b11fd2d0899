package poll

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// A counter is a record whose value is how often it has been read.
type counter struct{ atomic.Int64 }

func (c *counter) read(ctx context.Context) (int64, error) { return c.Add(1), ctx.Err() }

// waitFor takes readings for d, and returns them.
func waitFor(t *testing.T, g *Group[int64], key string, c *counter, d time.Duration) (values []int64) {
	ctx, cancel := context.WithTimeout(t.Context(), d)
	defer cancel()
	for value, err := range g.Readings(ctx, key, c.read) {
		if err != nil {
			t.Error(err)
		}
		values = append(values, value)
	}
	return values
}

func TestManyWaitersCostAsMuchAsOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var g Group[int64]
		var alone, shared counter
		var waiters sync.WaitGroup
		for range 100 {
			waiters.Go(func() {
				if got := waitFor(t, &g, "shared", &shared, 4*time.Second); int64(len(got)) != shared.Load() {
					t.Errorf("a waiter got %d of %d readings", len(got), shared.Load())
				}
			})
		}
		waitFor(t, &g, "alone", &alone, 4*time.Second)
		waiters.Wait()
		if n := alone.Load(); shared.Load() != n || n < 20 || n > 25 {
			t.Errorf("in 4 s, one waiter made %d reads and 100 made %d, want 20 to 25 each", n, shared.Load())
		}
	})
}

func TestThePollerOutlivesTheWaiterThatStartedIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var g Group[int64]
		var c counter
		go waitFor(t, &g, "key", &c, time.Second)
		synctest.Wait()
		if got := waitFor(t, &g, "key", &c, 4*time.Second); len(got) < 20 {
			t.Errorf("the second waiter got only %d readings", len(got))
		}
	})
}

func TestAWaiterGetsNoReadingFromBeforeItCame(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var g Group[time.Time]
		slow := func(context.Context) (time.Time, error) {
			began := time.Now()
			time.Sleep(time.Second)
			return began, nil
		}
		first := func() time.Time {
			for began := range g.Readings(t.Context(), "key", slow) {
				return began
			}
			return time.Time{}
		}
		go first()
		time.Sleep(time.Second / 2)
		if came, began := time.Now(), first(); began.Before(came) {
			t.Errorf("the read began %v before the waiter came", came.Sub(began))
		}
	})
}

func TestAnErrorDoesNotEndTheReadings(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var g Group[int]
		down, failures := errors.New("down"), 0
		for _, err := range g.Readings(t.Context(), "key", func(context.Context) (int, error) { return 0, down }) {
			if failures++; failures == 3 || !errors.Is(err, down) {
				break
			}
		}
		if failures != 3 {
			t.Errorf("%d failures came through, want 3", failures)
		}
	})
}

// In these two, synctest.Test also fails if a goroutine is left.

func TestNothingIsLeftOnceTheLastWaiterHasGone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var g Group[int64]
		var c counter
		for range 2 { // the second needs a new poller
			if len(waitFor(t, &g, "key", &c, time.Second)) == 0 {
				t.Error("no readings")
			}
		}
		waitFor(t, &g, "never read", &c, 0)
		reads := c.Load()
		if time.Sleep(time.Minute); c.Load() != reads || len(g.pollers) != 0 {
			t.Fatalf("%d more reads, and %d pollers", c.Load()-reads, len(g.pollers))
		}
	})
}

func TestAStalledReadHoldsNoWaiterAndIsCalledOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var g Group[int]
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		for range g.Readings(ctx, "key", func(ctx context.Context) (int, error) { <-ctx.Done(); return 0, ctx.Err() }) {
			t.Error("a read that never returned gave a reading")
		}
	})
}
