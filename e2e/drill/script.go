//go:build unix

package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/roundseal/roundseal/internal/testkit/rawclient"
)

const (
	// resumeDeadline is the guard's 5 s, and some for a busy machine.
	resumeDeadline = 8 * time.Second

	// A store's fault counts as over when calls have not failed for this long.
	quietTime = 2 * time.Second

	replicaLag = 200 * time.Millisecond
	stepLimit  = 3 * time.Minute
)

// A script causes the faults, one after another, while traffic flows.
type script struct {
	*fleet
	traffic *traffic
	notes   []string
}

func (s *script) note(format string, args ...any) {
	s.notes = append(s.notes, fmt.Sprintf(format, args...))
}

func (s *script) steps() []func(context.Context) error {
	switch {
	case s.Failover:
		return []func(context.Context) error{s.rotate, s.storeFault(s.failOver)}
	case s.Without == idempotencyKey:
		return []func(context.Context) error{s.crashReplicas}
	case s.Without == singleUse:
		return []func(context.Context) error{s.rotate}
	}
	return []func(context.Context) error{s.crashReplicas, s.rotate, s.storeFault(s.breakStore), s.rotate, s.rotate}
}

func (s *script) play(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	stop := s.traffic.start(ctx)
	defer func() { cancel(); stop(); s.traffic.all.Wait() }()
	var paused []*flow
	steps := s.steps()
	for i, step := range steps {
		paused = append(paused, s.pause(ctx, 20)...)
		watchdog := time.AfterFunc(stepLimit, func() { s.abort(fmt.Errorf("step %d took over %v", i+1, stepLimit)) })
		err := step(ctx)
		watchdog.Stop()
		if err != nil {
			return err
		}
		due := s.Flows * int64(i+1) / int64(len(steps))
		if err := await(ctx, "flows to start", func() bool { return s.traffic.started.Load() >= due }); err != nil {
			return err
		}
	}
	stop()
	for _, f := range paused {
		s.traffic.launch(ctx, f, s.traffic.rest)
	}
	s.traffic.drain(ctx)
	s.note("%d keys sealed; %d replicas were killed inside the handler; %d calls paused before a fault and resumed after all of them",
		s.traffic.keysSeen(), s.kills.Load(), len(paused))
	return context.Cause(ctx)
}

// pause returns new flows that have got as far as their last request.
func (s *script) pause(ctx context.Context, count int) (flows []*flow) {
	for range count {
		if f := plainFlow(s.traffic.started.Add(1)); s.traffic.prepare(ctx, f) {
			flows = append(flows, f)
		} else {
			s.abort(fmt.Errorf("a first call did not pause: %s", f.told))
		}
	}
	return flows
}

func await(ctx context.Context, what string, done func() bool) error {
	for !done() {
		select {
		case <-ctx.Done():
			return fmt.Errorf("waiting for %s: %w", what, context.Cause(ctx))
		case <-time.After(20 * time.Millisecond):
		}
	}
	return nil
}

func (s *script) awaitFlows(ctx context.Context, more int64) error {
	due := s.traffic.ended.Load() + more
	return await(ctx, "flows to end", func() bool { return s.traffic.ended.Load() >= due })
}

// rotate is no fault: nothing may fail in it.
func (s *script) rotate(ctx context.Context) error {
	before := s.traffic.keysSeen()
	if err := s.editKeys(ctx, "rotate", "--after", "4s"); err != nil {
		return err
	}
	return await(ctx, "the new key to seal", func() bool { return s.traffic.keysSeen() > before })
}

// crashReplicas kills one before and one after the payment, with and without a page.
func (s *script) crashReplicas(ctx context.Context) error {
	for _, onPage := range []bool{true, false} {
		for _, crash := range []string{crashBefore, crashAfter} {
			f, kills := plainFlow(s.traffic.started.Add(1)), s.kills.Load()
			f.onPage, f.Crash = onPage, crash
			s.traffic.launch(ctx, f, s.traffic.whole)
			if err := await(ctx, "a replica to be killed and started", func() bool { return s.kills.Load() > kills }); err != nil {
				return err
			}
		}
	}
	return nil
}

// storeFault marks a step in which calls may fail, and waits for service to return.
func (s *script) storeFault(step func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		defer s.storePhase.Add(1)
		if err := step(ctx); err != nil {
			return err
		}
		back := time.Now()
		for i := range replicas {
			before := s.traffic.results[i].Load()
			if err := await(ctx, "service to return", func() bool { return s.traffic.results[i].Load() > before }); err != nil {
				return err
			}
		}
		s.note("every replica gave results within %v of the store's return", time.Since(back).Round(100*time.Millisecond))
		return await(ctx, "calls to stop failing", func() bool {
			return min(time.Since(back), time.Since(time.Unix(0, s.traffic.lastFailure.Load()))) > quietTime
		})
	}
}

// failOver lets the replica lag, then fall behind altogether, and kills the primary.
func (s *script) failOver(ctx context.Context) error {
	s.pair.Lag(replicaLag)
	err := s.awaitFlows(ctx, 50)
	s.storePhase.Add(1)
	s.pair.Lag(time.Hour)
	time.Sleep(time.Second)
	if s.Without == replication { // with the safeguard, no flow gets through now
		err = errors.Join(err, s.awaitFlows(ctx, 20))
	}
	return errors.Join(err, s.pair.Failover())
}

func (s *script) breakStore(ctx context.Context) error {
	frozen, dead := s.pause(ctx, replicas), s.pause(ctx, replicas)
	s.storePhase.Add(1)
	if err := errors.Join(context.Cause(ctx), s.server.Freeze()); err != nil {
		return err
	}
	if err := errors.Join(s.probe(ctx, "frozen", frozen), s.server.Kill()); err != nil {
		return err
	}
	if err := errors.Join(s.probe(ctx, "dead", dead), s.server.Start()); err != nil {
		return err
	}
	for _, f := range append(frozen, dead...) {
		s.traffic.launch(ctx, f, s.traffic.rest)
	}
	return nil
}

// probe sends each replica four calls during an outage. A read-only tool must work,
// with and without a question. A transfer must neither start nor resume.
func (s *script) probe(ctx context.Context, state string, resumes []*flow) error {
	plain, asking, fresh := new(flow).firstRequest(), plainFlow(0).firstRequest(), plainFlow(0).firstRequest()
	plain.Target, asking.Target = balanceTool, balanceTool
	works := func(r rawclient.Response) bool { return r.Error.Code == 0 && !r.Result.IsError }
	var errs [replicas][4]error
	var wg sync.WaitGroup
	for replica, resume := range resumes {
		for i, call := range []struct {
			request rawclient.Request
			right   func(rawclient.Response) bool
		}{
			{plain, works},
			{asking, works},
			{fresh, func(r rawclient.Response) bool { return strings.Contains(r.Text(), saysCannotLookUp) }},
			{resume.next, func(r rawclient.Response) bool { return r.Error.Code == internalError }},
		} {
			wg.Go(func() {
				for arrived := false; !arrived && ctx.Err() == nil; {
					var reply rawclient.Response
					sent := time.Now()
					reply, arrived = s.traffic.sendTo(ctx, replica, resume, call.request)
					if took := time.Since(sent); arrived && (took > resumeDeadline || !call.right(reply)) {
						errs[replica][i] = fmt.Errorf("store %s: after %v a call of %s got %s", state, took, call.request.Target, reply.Body)
					}
				}
			})
		}
	}
	wg.Wait()
	err := context.Cause(ctx)
	for _, ofReplica := range errs {
		err = errors.Join(err, errors.Join(ofReplica[:]...))
	}
	if err == nil {
		s.note("store %s: transfers were turned away in time, and a read-only tool worked", state)
	}
	return err
}
