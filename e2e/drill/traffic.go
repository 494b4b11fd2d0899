//go:build unix

package main

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// underWay is how many flows run at once. It is fixed: if slow flows made room for
	// more, a lagging store would be swamped, and the traffic would be the fault.
	underWay = 24

	// trickle is the time between flows once a run has enough of them.
	trickle = 100 * time.Millisecond

	// flowTimeLimit is well over an outage and the lapse of a lease.
	flowTimeLimit = 4 * time.Minute
)

// Traffic sends flows to a fleet, and keeps them for the judge.
type traffic struct {
	client
	running        chan struct{}
	all            sync.WaitGroup
	started, ended atomic.Int64

	mu    sync.Mutex
	flows []*flow
	spent []*flow // those whose token has a definite reply, and is yet to be sent again
	later []*flow // those whose next call comes after all faults
}

func newTraffic(f *fleet) *traffic {
	return &traffic{
		client: client{fleet: f, http: &http.Client{
			Transport:     &http.Transport{MaxIdleConnsPerHost: 64},
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		}},
		running: make(chan struct{}, underWay),
	}
}

// launch starts work as soon as there is room.
func (t *traffic) launch(ctx context.Context, f *flow, work func(context.Context, *flow)) {
	t.running <- struct{}{}
	t.all.Go(func() {
		ctx, cancel := context.WithTimeout(ctx, flowTimeLimit)
		defer cancel()
		work(ctx, f)
		<-t.running
	})
}

// drawn is for a flow of any kind.
func (t *traffic) drawn(ctx context.Context, f *flow) {
	switch {
	case f.leads == batchGroup:
		t.batch(ctx, f)
	case f.leads == grantGroup:
		t.granting(ctx, f)
	case f.withdraws != never:
		t.withdrawing(ctx, f)
	default:
		t.whole(ctx, f)
	}
}

// follower returns a new flow of the leader's group.
func (t *traffic) follower(leader *flow) *flow {
	f := plainFlow(t.started.Add(1))
	f.leader, f.onPage, f.Grantable = leader, true, leader.Grantable
	return f
}

func (t *traffic) whole(ctx context.Context, f *flow) {
	t.attempt(ctx, f)
	t.conclude(ctx, f)
}

// nowOrLater is whole, but keeps every other flow until the end of the run, so that
// what its user took back has to outlast the faults.
func (t *traffic) nowOrLater(ctx context.Context, f *flow) {
	if f.Flow%2 == 0 {
		t.whole(ctx, f)
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.later = append(t.later, f)
}

// rest is for a flow that has been prepared.
func (t *traffic) rest(ctx context.Context, f *flow) {
	t.finish(ctx, f)
	t.conclude(ctx, f)
}

// attempt starts the call anew, and its user answers every question.
func (t *traffic) attempt(ctx context.Context, f *flow) {
	switch {
	case f.onPage:
		t.throughPage(ctx, f)
	case t.prepare(ctx, f):
		t.finish(ctx, f)
	}
}

// conclude plays a user who does not check an unknown outcome, but just confirms again.
func (t *traffic) conclude(ctx context.Context, f *flow) {
	for f.end.leavesItOpen() {
		f.earlier, f.end = append(f.earlier, f.end), endNone
		t.attempt(ctx, f)
	}
	t.record(f)
}

func (t *traffic) record(f *flow) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.flows = append(t.flows, f)
	if !f.onPage && (f.end == endResult || f.end == endNotRun) {
		t.spent = append(t.spent, f)
	}
	t.ended.Add(1)
}

// start sends flows until stop, which does not wait for those under way.
func (t *traffic) start(ctx context.Context) (stop func()) {
	var stopped atomic.Bool
	var sender sync.WaitGroup
	sender.Go(func() {
		for !stopped.Load() && ctx.Err() == nil {
			id := t.started.Add(1)
			t.launch(ctx, mixedFlow(id, t.fleet.plan), t.drawn)
			if id > t.fleet.Flows {
				time.Sleep(trickle)
			}
		}
	})
	return func() {
		stopped.Store(true)
		sender.Wait()
	}
}

// drain makes the calls that were kept for later, sends each spent token once more, and waits for all flows.
func (t *traffic) drain(ctx context.Context) {
	for {
		idle := len(t.running) == 0
		t.mu.Lock()
		spent, later := t.spent, t.later
		t.spent, t.later = nil, nil
		t.mu.Unlock()
		if idle && spent == nil && later == nil {
			return
		}
		for _, f := range later {
			t.launch(ctx, f, t.whole)
		}
		for _, f := range spent {
			t.launch(ctx, f, t.resend)
		}
		time.Sleep(trickle)
	}
}
