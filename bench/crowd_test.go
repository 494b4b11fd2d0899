//go:build unix

package bench

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/roundseal/roundseal/internal/testkit/rawclient"
)

// BenchmarkCrowd reports how much 400 waiting calls of alice slow bob's way through a
// page, on a store 20 ms away with 4 connections. It also reports how many of the
// calls were still waiting at the end, and not sent away.
func BenchmarkCrowd(b *testing.B) {
	for _, pages := range []int{1, 32} {
		b.Run(fmt.Sprint(pages, "-links"), func(b *testing.B) {
			var alone, crowded time.Duration
			var waiting int64
			for b.Loop() {
				d := newDesk(b, newFarStore(20*time.Millisecond, 4), deskOptions{sdk: "gosdk"})
				flow := func() time.Duration {
					call, start := newPageCall(), time.Now()
					call.User = "bob"
					d.approve(call)
					return time.Since(start)
				}
				alone += flow()
				disperse := crowd(d, 400, pages)
				crowded += flow()
				waiting += disperse()
			}
			b.ReportMetric(float64(alone)/float64(b.N), "ns/op")
			b.ReportMetric(float64(crowded)/float64(alone), "ratio")
			b.ReportMetric(float64(waiting)/float64(b.N), "waiting")
		})
	}
}

// crowd has calls wait at so many pages. Disperse ends them, and returns how many were left.
func crowd(d desk, calls, pages int) (disperse func() int64) {
	parked := make([]rawclient.Request, pages)
	for i := range parked {
		parked[i] = newPageCall()
		d.park(parked[i])
		parked[i].Capabilities = `{"elicitation":{"url":{}}}` // such a client is kept waiting for 25 s
	}
	ctx, hangUp := context.WithCancel(d.tb.Context())
	var all sync.WaitGroup
	var waiting atomic.Int64
	for i := range calls {
		waiting.Add(1)
		all.Go(func() {
			defer waiting.Add(-1)
			_, _ = d.send(ctx, parked[i%pages])
		})
		time.Sleep(15 * time.Millisecond)
	}
	return func() int64 {
		defer all.Wait()
		defer hangUp()
		return waiting.Load()
	}
}
