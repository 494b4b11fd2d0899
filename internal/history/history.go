// Package history answers one question, for a retry, a pick-up, a page and a
// notice alike: what became of a round?
//
// The round that claims a token writes a record under that token's id: a start,
// a lease that it renews while it runs, and an ending. The record only tells. It
// never allows anything, which only the claim does.
package history

import (
	"context"
	"time"

	"github.com/roundseal/roundseal/internal/format/kept"
	"github.com/roundseal/roundseal/internal/format/record"
	"github.com/roundseal/roundseal/internal/poll"
	"github.com/roundseal/roundseal/internal/shelf"
)

const (
	renewEvery = 5 * time.Second
	lease      = 15 * time.Second

	// withoutLease is how long a round is taken to run that renews no lease, as
	// on a replica of an earlier release.
	withoutLease = time.Minute

	// Patience is how long a round has to write its start, once its token is claimed.
	Patience = 20 * time.Second
)

// A State is what a round is. The last four are also a roundseal.Ending.
type State string

// The states of a round.
const (
	NotStarted State = ""         // it has no record, which proves nothing
	Running    State = "running"  // its lease is live
	Finished   State = "finished" // with a result
	Failed     State = "failed"   // with an error, or a result that is one
	Paused     State = "paused"   // it asked more
	Unknown    State = "unknown"  // its lease has lapsed, or it panicked or was cut short
)

// A Round is what is known of one round.
type Round struct {
	kept.Round
	ID    string
	State State

	// At is when it ended or, if that is not known, when it started.
	At time.Time
}

// Hearsay is what is known of a round from elsewhere. It fills in for a record
// that is missing, or that an earlier release wrote with no times.
type Hearsay struct {
	Since   time.Time // it did not start before this
	Started bool      // it did start, whether or not it has a record
	Ending  State
}

// A Book is the history of one guard's calls.
type Book struct {
	rounds, answers, yeses, actions shelf.Shelf
	pollers                         poll.Group[Round]
}

// Open returns a guard's book, or nil if its store keeps no records.
func Open(open shelf.Opener) *Book {
	b := new(Book)
	if open(map[string]*shelf.Shelf{record.Reply: &b.rounds, record.Answer: &b.answers, record.Yes: &b.yeses, record.Action: &b.actions}) != nil {
		return nil
	}
	return b
}

// Round returns what became of the round that resumed the token with this id.
func (b *Book) Round(ctx context.Context, id string, heard Hearsay) (Round, error) {
	stored, err := b.rounds.Get(ctx, id)
	if err != nil {
		return Round{ID: id}, err
	}
	written, readable := kept.Decode(stored.Value)
	r := Round{Round: written, ID: id, At: heard.Since}
	if at := max(r.StartedAtMs, r.EndedAtMs); at != 0 {
		r.At = time.UnixMilli(at)
	}
	switch recorded := stored.Version != nil; {
	case r.Ending != "":
		r.State = ending(State(r.Ending))
	case ending(heard.Ending) != Unknown:
		r.State = heard.Ending
	case recorded && !readable: // and it will not become so
		r.State, r.Ending = Unknown, string(Unknown)
	case r.RenewedAtMs != 0:
		r.State = runningIf(time.Since(time.UnixMilli(r.RenewedAtMs)) < lease)
	case heard.Ending != "":
		r.State, r.Ending = Unknown, string(Unknown)
	case recorded || heard.Started:
		r.State = runningIf(time.Since(r.At) < withoutLease)
	}
	return r, nil
}

// ending takes one from a later release for unknown.
func ending(s State) State {
	if s == Finished || s == Failed || s == Paused {
		return s
	}
	return Unknown
}

func runningIf(alive bool) State {
	if alive {
		return Running
	}
	return Unknown
}

// Follow returns the last round of the call that went through the round with this
// id. That one is Paused if nothing says that its questions were answered.
func (b *Book) Follow(ctx context.Context, id string, heard Hearsay) (Round, error) {
	rounds, err := b.Trail(ctx, id, heard)
	return rounds[len(rounds)-1], err
}

// Trail returns the round with this id, and each later one of its call up to the last.
func (b *Book) Trail(ctx context.Context, id string, heard Hearsay) ([]Round, error) {
	last, err := b.Round(ctx, id, heard)
	rounds := []Round{last}
	for err == nil && last.Next != "" {
		if last, err = b.Round(ctx, last.Next, Hearsay{Since: last.At}); err == nil && last.State == NotStarted {
			break
		}
		rounds = append(rounds, last)
	}
	return rounds, err
}

// Settled reports whether waiting is of no use. A round that is Unknown only because
// it has no lease and its minute is over may yet write an ending, and so has not settled.
func (r Round) Settled() bool {
	return r.State != NotStarted && r.State != Running && (r.State != Unknown || r.Ending != "" || r.RenewedAtMs != 0)
}

// Await waits for a round whose token is known to be claimed, starting from what
// was last read of it. It returns the round once that has settled, or as it is at
// the time until. One that never writes its start is Unknown. It waits through an
// outage, and fails if that lasts to the end or if ctx ends.
func (b *Book) Await(ctx context.Context, last Round, until time.Time, read func(context.Context) (Round, error)) (_ Round, err error) {
	if last.Settled() {
		return last, nil
	}
	id, latest := last.ID, time.Now().Add(Patience)
	wait := func(deadline time.Time, done func() bool) {
		waiting, cancel := context.WithDeadline(ctx, deadline)
		defer cancel()
		for round, failure := range b.pollers.Readings(waiting, id, read) {
			if err = failure; err == nil {
				if last = round; done() {
					return
				}
			}
		}
	}
	if last.State == NotStarted {
		err = context.DeadlineExceeded // unless a read comes back
		wait(latest, func() bool { return last.State != NotStarted })
	}
	if !last.Settled() {
		wait(until, func() bool { return last.Settled() }) //nolint:gocritic // a method value would copy last
	}
	if ctx.Err() != nil {
		return last, ctx.Err()
	}
	if err == nil && last.State == NotStarted {
		last.State = Unknown
	}
	return last, err
}
