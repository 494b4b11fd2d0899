//go:build unix

package main

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"time"
)

// A moment is when a user withdraws a request.
type moment int

const (
	never moment = iota
	whileOpen
	afterYes
	duringCall // that comes for the yes
)

// withdrawing plays a user who takes a request back. If that is too late, the flow goes on as any other.
func (t *traffic) withdrawing(ctx context.Context, f *flow) {
	link := t.call(ctx, f, 1)
	if link == "" {
		t.conclude(ctx, f)
		return
	}
	start := time.Now()
	if f.withdraws != whileOpen {
		t.press(ctx, f, link, accept)
	}
	var call sync.WaitGroup
	if f.withdraws == duringCall {
		// The withdrawal has further to go, by about as long as a click takes.
		late := rand.N(min(2*time.Since(start), lookupTimeout) + 1)
		call.Go(func() {
			time.Sleep(late)
			t.call(ctx, f, f.copies())
		})
	}
	t.press(ctx, f, link, withdraw)
	withdrawn := t.title(ctx, f, link) == pageWithdrawn
	call.Wait()
	switch f.withdrawn = withdrawn; {
	case f.withdraws == duringCall:
		t.follow(ctx, f, link)
	case withdrawn:
		t.nowOrLater(ctx, f)
		return
	default:
		t.collect(ctx, f, link)
	}
	t.conclude(ctx, f)
}

func (e evidence) faultOfWithdrawal(f *flow) string {
	withdrawn, canceled := f.withdrawn || f.end == endWithdrawn, e.canceled[f.Flow]
	// If the store failed right after its claim, a withdrawal looks like a call that died. The user then says yes anew.
	unnoted := f.struck.Load() && slices.Contains(f.earlier, endUnknown) && len(canceled) > 0
	switch {
	case withdrawn && e.runs[f.Flow] > 0:
		return "ran although it was withdrawn"
	case slices.ContainsFunc(e.yeses[f.Flow], func(yes entry) bool { return withdrawn || slices.Contains(canceled, yes.Decision) }):
		return "has an audited yes although it was withdrawn"
	case withdrawn && f.withdraws == never:
		return "was withdrawn, but not by its user"
	case withdrawn != (len(canceled) > 0) && !unnoted:
		return "and the audit log disagree on whether it was withdrawn"
	case !withdrawn && (f.withdraws == whileOpen || f.withdraws == afterYes) && !f.struck.Load():
		return "could not be withdrawn, with no fault at that moment"
	}
	return ""
}
