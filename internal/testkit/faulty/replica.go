package faulty

import (
	"context"
	"errors"
	"path"
	"runtime"
	"strings"
	"sync/atomic"
	"time"
)

// ErrFault is the error of an operation that was made to fail.
var ErrFault = errors.New("a fault")

// The store's operations. A story may add its own, with [Replica.Do].
const (
	Get   = "get"
	Swap  = "swap"
	Claim = "claim"
)

// A Replica is one process's connection to the store, and a replay.RecordStore.
// Death cannot stop its goroutines, so a story must ignore what they say and do.
type Replica struct {
	run    *Run
	died   atomic.Pointer[time.Time]
	unsure atomic.Pointer[string] // the id whose next operation fails
}

// Replica returns a new one.
func (r *Run) Replica() *Replica { return &Replica{run: r} }

// Dead reports whether the replica has died.
func (p *Replica) Dead() bool { return p.died.Load() != nil }

// DeadFor reports whether the replica died at least d ago.
func (p *Replica) DeadFor(d time.Duration) bool { return p.Dead() && time.Since(*p.died.Load()) >= d }

// Get implements replay.RecordStore.
func (p *Replica) Get(ctx context.Context, id string) (value []byte, _ error) {
	return result(&value, p.do(ctx, Get, id, func() (err error) {
		value, err = p.run.Store.Get(context.WithoutCancel(ctx), id)
		return err
	}))
}

// Swap implements replay.RecordStore.
func (p *Replica) Swap(ctx context.Context, id string, old, value []byte, ttl time.Duration) (swapped bool, _ error) {
	return result(&swapped, p.do(ctx, Swap, id, func() (err error) {
		if swapped, err = p.run.Store.Swap(context.WithoutCancel(ctx), id, old, value, ttl); !swapped && p.run.Struck(Overtaken) {
			p.run.Reach(LostSwap)
		}
		return err
	}))
}

// Claim implements replay.Store.
func (p *Replica) Claim(ctx context.Context, id string, ttl time.Duration) (first bool, _ error) {
	client := clientOf(ctx)
	gone := client != nil && client.Gone()
	err := p.do(ctx, Claim, id, func() (err error) {
		if first, err = p.run.Store.Claim(context.WithoutCancel(ctx), id, ttl); !first {
			p.run.Reach(LostClaim)
		}
		return err
	})
	if first && client != nil {
		client.Claimed.Store(err == nil)
		client.ClaimedWhenGone.Store(gone)
	}
	return result(&first, err)
}

func result[T any](value *T, err error) (none T, _ error) {
	if err != nil {
		return none, err
	}
	return *value, nil
}

// Do makes effect an operation that can be struck like the store's, such as a
// write to the audit log.
func (p *Replica) Do(ctx context.Context, name string, effect func()) error {
	return p.do(ctx, name, "", func() error { effect(); return nil })
}

func (p *Replica) do(ctx context.Context, name, id string, effect func() error) error {
	if time.Sleep(p.run.rank(id)); p.Dead() {
		return ErrFault
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	r, client := p.run, clientOf(ctx)
	if unsure := p.unsure.Load(); unsure != nil && *unsure == id {
		p.unsure.Store(nil)
		return ErrFault
	}
	if client != nil {
		client.Operations.Add(1)
	}
	fault, latency := r.next(op{p, name, id}, client != nil && !client.Gone())
	if fault != "" {
		r.Notef("FAULT: %s at a %s, in %s", fault, name, r.stack)
		if client != nil {
			client.Hit.Store(true)
		}
	}
	switch fault {
	case ErrorBefore:
		return ErrFault
	case Stall:
		select {
		case <-ctx.Done():
			time.Sleep(latency) // so that an outer deadline of the same instant has passed too
			return ctx.Err()
		case <-time.After(time.Minute):
			r.Failf("nothing ends a %s that stalls", name)
			return ErrFault
		}
	case Unsure:
		p.unsure.Store(&id)
	case Refused:
		return nil
	case Overtaken:
		r.Go(func() { r.Rival(p) })
		latency += time.Second / 2
	case HangUp:
		client.HangUp()
	case Death:
		if client != nil && client.Claimed.Load() {
			r.Reach(DeadWinner)
		}
		if p.died.Store(new(time.Now())); r.OnDeath != nil {
			r.Go(func() { r.OnDeath(p) })
		}
	}
	if time.Sleep(latency); p.Dead() {
		return ErrFault
	}
	switch err := effect(); {
	case err != nil || name == Get: // the worst read is one that succeeds although its client has left
		return err
	case fault == ErrorAfter || fault == Unsure:
		return ErrFault
	}
	return ctx.Err()
}

// callers says where in the library an operation comes from.
func callers() string {
	var names []string
	stack := make([]uintptr, 32)
	frames := runtime.CallersFrames(stack[:runtime.Callers(4, stack)])
	for frame, more := frames.Next(); more && len(names) < 6; frame, more = frames.Next() {
		if name := path.Base(frame.Function); strings.Contains(frame.Function, "roundseal/internal") && !strings.HasPrefix(name, "shelf.") {
			names = append(names, name)
		}
	}
	return strings.Join(names, " < ")
}
