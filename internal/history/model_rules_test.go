package history_test

import (
	"context"
	"slices"
	"time"

	"github.com/roundseal/roundseal/internal/format/journal"
	"github.com/roundseal/roundseal/internal/history"
	"github.com/roundseal/roundseal/internal/testkit/faulty"
)

// This file has what has really happened in a story, and the rules that hold for it.

// These are promises of the manual, and so not taken from the code.
const (
	renewal = 5 * time.Second
	lease   = 15 * time.Second
	slack   = 250 * time.Millisecond // for the store's latency, and one turn of a poll
)

// A round is a plan as it was played. Each time is zero until then.
type round struct {
	plan
	id, next     string
	first, after *round // of its call
	on           *replica
	ctx          context.Context
	client       *faulty.Client

	claimed, started, returned, ended time.Time
	startLost, endingLost             bool
	noted                             bool // its yes is on record
	key                               string
}

func by(event, t time.Time) bool { return !event.IsZero() && event.Before(t) }

// silentFor reports whether r had stopped renewing d ago, with no ending on record.
func (r *round) silentFor(d time.Duration) bool {
	return r.on.DeadFor(d) || r.endingLost && time.Since(r.returned) >= d
}

// checkState holds what a read that began then says of r against the truth.
func (w *world) checkState(r *round, got history.Round, began time.Time) {
	w.Reach(seen(got.State))
	if by(r.ended, began.Add(1)) && !r.endingLost && got.State != r.ending {
		w.Failf("%s has ended as %q, and is said to be %q", r.id, r.ending, got.State)
		return
	}
	var right bool
	switch {
	case got.State == history.NotStarted:
		right = !by(r.started, began) || r.on.Dead() || r.startLost && (r.endingLost || began.Sub(r.started) < renewal+slack)
	case got.State == history.Running:
		right = !r.claimed.IsZero() && !r.silentFor(lease+time.Since(began))
	case got.State == r.ending && !r.returned.IsZero() && got.Ending != "":
		right = got.NotEntered == r.notEntered && got.Next == r.next && string(got.Reply) == "the reply of "+r.id
	case got.State == history.Unknown:
		if right = r.silentFor(lease - renewal - slack); r.on.Dead() {
			w.Reach(leaseLapses)
		}
	}
	if !right {
		w.Failf("%s is said to be %q, not entered: %t, with the reply %q", r.id, got.State, got.NotEntered, got.Reply)
	}
}

// checkFollowed checks that the history goes on to the last round of a call.
func (w *world) checkFollowed(first *round, got history.Round, began time.Time) {
	r := first
	for r != nil && r.id != got.ID {
		r = r.after
	}
	if r == nil || r != first && got.State == history.NotStarted {
		w.Failf("the call of %s is followed to %q, which is not known to have started", first.id, got.ID)
		return
	}
	w.checkState(r, got, began)
	if got.State == history.Paused && r.after != nil && r.after.on != nil {
		w.checkState(r.after, history.Round{}, began)
	}
}

// checkRetry checks that a retry waits out a failure, and is told the ending if one comes in time.
func (w *world) checkRetry(r *round, got history.Round, err error, client *faulty.Client, began time.Time) {
	waited := time.Since(began)
	switch {
	case waited > history.Patience+slack:
		w.Failf("a retry waited %v", waited)
	case err != nil:
		if !client.Gone() && (!client.Hit.Load() || waited < history.Patience) {
			w.Failf("a retry gave up after %v: %v", waited, err)
		}
	case got.State == history.Unknown && got.StartedAtMs == 0:
		if w.Reach(neverStarted); !r.on.Dead() || waited < history.Patience {
			w.Failf("after %v, a retry says that the winner will never start", waited)
		}
	case got.State == history.NotStarted || got.State == history.Running && waited < history.Patience:
		w.Failf("after %v, a retry is content with %q", waited, got.State)
	case client.Hit.Load(): // its last reading may be one stall old
		w.checkState(r, got, time.Now().Add(-5*time.Second-slack))
	default:
		w.checkState(r, got, time.Now().Add(-slack))
	}
}

// checkNotice checks that a notice tells of the last yes, and of what became of its call.
func (w *world) checkNotice(r *round, earlier journal.Earlier, got history.Round, began time.Time) {
	unsure := r.client.Hit.Load() // a notice leaves out what the store cannot say
	for _, yes := range slices.Backward(w.rounds) {
		switch {
		case yes.id == earlier.Round && (got.State != history.NotStarted || !unsure && !yes.endingLost):
			w.checkFollowed(yes, got, began)
			return
		case yes.id == earlier.Round:
			return
		case yes.noted && !unsure:
			w.Failf("the notice tells of %q, and the last yes was that of %s", earlier.Round, yes.id)
			return
		}
	}
}

// checkKey checks that a call inherits the last one's key unless that one finished.
func (w *world) checkKey(r *round, key string, err error, began time.Time) {
	if err != nil {
		r.plan = plan{ending: history.Failed} // with no key, a handler does not act
		if r.client.Hit.Load() && w.Failing() {
			w.Reach(cannotSay)
		} else if !r.client.Gone() && !r.on.Dead() {
			w.Failf("%s gets no key from a healthy store: %v", r.id, err)
		}
		return
	}
	before := w.keyed
	if r.key, w.keyed = key, r; before == nil {
		return
	}
	last, lost := before, before.endingLost
	for last.after != nil {
		last = last.after
		lost = lost || last.endingLost
	}
	switch finished := last.ending == history.Finished && !last.returned.IsZero(); {
	case !finished:
		if w.Reach(keyInherited); key != before.key {
			w.Failf("the call of %s did not finish, and %s has another key", before.id, r.id)
		}
	case key == before.key && !lost && by(last.ended, began.Add(1)):
		w.Failf("the call of %s finished, and %s has its key, so a deliberate repeat does nothing", before.id, r.id)
	}
}
