package faulty

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/roundseal/roundseal/replay"
)

// A Run is one playing of a story. If it fails, it prints all that happened.
type Run struct {
	*testing.T
	Fault Fault
	Rand  *rand.Rand // for the story's own goroutine

	// Rival and OnDeath are given the replica that was struck, on a goroutine of their own.
	Rival, OnDeath func(*Replica)

	// Store is what the replicas share. Its own operations take no time, and never fail.
	Store *replay.Memory

	seed  uint64
	tasks sync.WaitGroup
	start time.Time

	mu      sync.Mutex
	latency *rand.Rand
	ops     []op
	offered []Fault // that could have struck
	sparing bool
	struck  string // the name of the operation
	stack   string // of the library, at that operation
	reached map[Situation]bool
	trace   []string
}

type op struct {
	replica  *Replica
	name, id string
}

func play(t *testing.T, seed uint64, fault Fault, story func(*Run)) *Run {
	r := &Run{
		Fault: fault, Rand: rand.New(rand.NewPCG(seed, 1)), Store: new(replay.Memory),
		seed: seed, latency: rand.New(rand.NewPCG(seed, 2)), reached: map[Situation]bool{},
	}
	synctest.Test(t, func(t *testing.T) { // which fails if a goroutine is left
		r.T, r.start = t, time.Now()
		defer func() {
			if t.Failed() {
				t.Logf("seed %d, fault %+v:\n%s", seed, fault, strings.Join(r.trace, "\n"))
			}
		}()
		story(r)
		r.Wait()
		time.Sleep(time.Second)
		ended := r.count()
		if time.Sleep(time.Hour); r.count() > ended {
			t.Fatal("the store is still in use after the last request has ended")
		}
		if ended < fault.At {
			t.Error("the fault never struck, so the story does not take the same course each time")
		}
	})
	return r
}

func (r *Run) count() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.ops)
}

// Go runs f beside the story.
func (r *Run) Go(f func()) { r.tasks.Go(f) }

// Wait waits for all that Go has started.
func (r *Run) Wait() { r.tasks.Wait() }

// SpareSoFar keeps faults away from the operations up to now, which another story covers.
func (r *Run) SpareSoFar() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.offered = nil
}

// SpareTheRest keeps faults away from the operations from now on.
func (r *Run) SpareTheRest() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sparing = true
}

// Reach notes that a situation has come up.
func (r *Run) Reach(s Situation) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.reached[s] = true
}

// Notef adds a line to what a failure prints.
func (r *Run) Notef(format string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.trace = append(r.trace, fmt.Sprintf("%8.3fs  ", time.Since(r.start).Seconds())+fmt.Sprintf(format, args...))
}

// Failf fails the run, and marks the place in what that prints.
func (r *Run) Failf(format string, args ...any) {
	r.Helper()
	r.Errorf(format, args...)
	r.Notef("WRONG: "+format, args...)
}

// Struck reports whether a fault of this kind has struck by now: at one of these
// operations, if any are named.
func (r *Run) Struck(kind Kind, at ...string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.struck != "" && r.Fault.Kind == kind && (at == nil || slices.Contains(at, r.struck))
}

// StruckIn reports whether the fault has struck below a function whose name has this in it.
func (r *Run) StruckIn(function string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return strings.Contains(r.stack, function)
}

// Failing reports whether an operation has failed by now: one of these, if any are named.
func (r *Run) Failing(at ...string) bool {
	return slices.ContainsFunc([]Kind{ErrorBefore, ErrorAfter, Unsure, Stall}, func(kind Kind) bool { return r.Struck(kind, at...) })
}

// rank is how long an operation on this id waits to begin. Goroutines that start at the
// same instant, as a batch's do, so take the order in which their ids were first used.
func (r *Run) rank(id string) time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	return time.Duration(1 + slices.IndexFunc(r.ops, func(o op) bool { return o.id == id }))
}

// next counts an operation, and returns its fault and how long it takes. No two take
// equally long, so that the clock and not the scheduler puts goroutines in order.
func (r *Run) next(o op, hasClient bool) (fault Kind, _ time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	repeats := 0
	for _, earlier := range r.ops[max(0, len(r.ops)-8):] {
		if earlier == o {
			repeats++
		}
	}
	r.ops = append(r.ops, o)
	offer := func(kind Kind, applies bool) {
		if applies && !r.sparing && (o.name != Get || repeats < 2) { // one turn of a poll is like the last
			r.offered = append(r.offered, Fault{kind, len(r.ops)})
		}
	}
	offer(ErrorBefore, true)
	offer(ErrorAfter, o.name != Get)
	offer(Unsure, o.name == Swap)
	offer(Stall, true)
	offer(Refused, o.name == Swap)
	offer(Overtaken, o.name != Get && r.Rival != nil)
	offer(HangUp, hasClient)
	offer(Death, true)
	if len(r.ops) == r.Fault.At {
		fault, r.struck, r.stack = r.Fault.Kind, o.name, callers()
	}
	return fault, time.Duration(1 + r.latency.Int64N(int64(2*time.Millisecond)))
}
