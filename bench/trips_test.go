//go:build unix

package bench

import (
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/roundseal/roundseal/internal/testkit/rawclient"
)

// These tests count operations on a store 20 ms away. They run on a fake clock,
// so a busy machine changes nothing. Use -v to see the counts.

// A meter logs the trips of a step, and fails the test if they are over the limit.
type meter func(step string, limit int64, do func())

func countTrips(t *testing.T, options deskOptions, test func(*testing.T, desk, meter)) {
	for _, options.sdk = range sdkNames {
		t.Run(options.sdk, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				store := newFarStore(20*time.Millisecond, 1000)
				test(t, newDesk(t, store, options), func(step string, limit int64, do func()) {
					t.Helper()
					store.trips.Store(0)
					do()
					synctest.Wait()
					if trips := store.trips.Load(); trips > limit {
						t.Errorf("%s: %d trips, want at most %d", step, trips, limit)
					} else {
						t.Logf("%s: %d trips", step, trips)
					}
				})
				time.Sleep(time.Minute) // for reads that nobody waits for any more
			})
		})
	}
}

func TestTripsOfAToken(t *testing.T) {
	t.Run("unkept", func(t *testing.T) {
		countTrips(t, deskOptions{noPages: true, unkept: true}, func(t *testing.T, d desk, count meter) {
			count("a confirmed call", 1, func() { confirm(t, d.exchange, newWipe()) })
		})
	})
	t.Run("kept", func(t *testing.T) {
		countTrips(t, deskOptions{noPages: true}, func(t *testing.T, d desk, count meter) {
			first, last := newWipe(), rawclient.Request{}
			count("a confirmed call", 7, func() { last = confirm(t, d.exchange, first) })
			count("a retry", 2, func() { d.call(last, "done") })
			count("the same call anew", 10, func() { confirm(t, d.exchange, first) })
		})
	})
}

func TestTripsOfACallThatAsksNothing(t *testing.T) {
	countTrips(t, deskOptions{}, func(_ *testing.T, d desk, count meter) {
		call := newPageCall()
		call.Target = "zlast"
		count("with pages", 1, func() { d.call(call, "done") })
	})
}

func TestTripsOfAPage(t *testing.T) {
	for _, c := range []struct {
		name                string
		options             deskOptions
		earlierYes          bool
		park, click, pickUp int64
	}{
		{name: "plain", park: 7, click: 8, pickUp: 12},
		{name: "scope", options: deskOptions{scope: "staging"}, park: 7, click: 8, pickUp: 12},
		{name: "notify", options: deskOptions{notify: true}, park: 9, click: 8, pickUp: 12},
		{name: "earlier yes", earlierYes: true, park: 9, click: 8, pickUp: 13},
	} {
		t.Run(c.name, func(t *testing.T) {
			countTrips(t, c.options, func(_ *testing.T, d desk, count meter) {
				call, link := newPageCall(), ""
				if c.earlierYes {
					d.approve(call)
				}
				count("parking", c.park, func() { link = d.park(call) })
				count("a click", c.click, func() { d.click("alice", link, "accept", "Approved") })
				count("a pick-up", c.pickUp, func() { d.call(call, "done") })
			})
		})
	}
}

func TestTripsOfANo(t *testing.T) {
	countTrips(t, deskOptions{}, func(_ *testing.T, d desk, count meter) {
		call := newPageCall()
		link := d.park(call)
		count("a click", 11, func() { d.click("alice", link, "decline", "Declined") })
		count("a pick-up", 12, func() { d.call(call, "declined") })
	})
}

func atOnce(n int, do func(i int)) {
	var all sync.WaitGroup
	for i := range n {
		all.Go(func() { do(i) })
	}
	all.Wait()
}

func TestTripsOf32CallsAtOnce(t *testing.T) {
	const n = 32
	countTrips(t, deskOptions{}, func(_ *testing.T, d desk, count meter) {
		var calls [n]rawclient.Request
		var links [n]string
		count("parking", 12*n, func() {
			atOnce(n, func(i int) {
				calls[i] = newPageCall()
				links[i] = d.park(calls[i])
			})
		})
		count("clicks", 8*n, func() { atOnce(n, func(i int) { d.click("alice", links[i], "accept", "Approved") }) })
		count("pick-ups", 12*n, func() { atOnce(n, func(i int) { d.call(calls[i], "done") }) })
	})
}

func TestTripsOf100CallsWaitingForOneLink(t *testing.T) {
	countTrips(t, deskOptions{}, func(t *testing.T, d desk, count meter) {
		call := newPageCall()
		link := d.park(call)
		count("waiting", 500, func() {
			atOnce(100, func(int) {
				start := time.Now()
				d.call(call, link)
				if waited := time.Since(start); waited < 4*time.Second {
					t.Errorf("a call waited only %v", waited)
				}
			})
		})
	})
}
