package approval

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/roundseal/roundseal/internal/format/journal"
	"github.com/roundseal/roundseal/internal/format/kept"
	"github.com/roundseal/roundseal/internal/format/parked"
	"github.com/roundseal/roundseal/internal/history"
	"github.com/roundseal/roundseal/internal/report"
	"github.com/roundseal/roundseal/internal/shelf"
)

// A State is where a request is in the package's diagram.
type State int

// The states of a request.
const (
	Open State = iota
	Approved
	Declined
	Taken
	Expired
	Lapsed
	Lost
	Withdrawn
)

// JustNow is how long after a click a call that was waiting is sure to have noticed.
const JustNow = 2 * time.Second

// A Status is what has become of a request.
type Status struct {
	State    State
	Decision *parked.Decision // nil until it is answered
	Round    history.Round    // if it is Taken, the last of its call

	Again Again

	stored shelf.Record // the decision's
}

// Again is set if a request's call did not take its answer, or dropped that later.
type Again struct {
	Why   kept.Again
	Link  string // of the page that asks anew, if there is one
	Later bool   // the call had gone on from the answer
}

// status reads the decision. It also reads the history if the decision says that a
// call has taken it, or if mayBeTaken.
func (l *Lot) status(ctx context.Context, r *Request, mayBeTaken func(*parked.Decision) bool) (s Status, err error) {
	if s.stored, err = l.decisions.Get(ctx, l.id(r.Link)); err != nil {
		return s, err
	}
	d, err := decode[parked.Decision](s.stored)
	if err != nil {
		return s, err
	}
	if s.Decision, s.Round.ID = d, r.TokenID; d != nil && (!d.TakenAt.IsZero() || mayBeTaken(d)) {
		heard := history.Hearsay{Since: later(d.Time, d.TakenAt), Started: !d.TakenAt.IsZero(), Ending: history.State(d.Ending)}
		rounds, err := l.book.Trail(ctx, r.TokenID, heard)
		if s.Round = rounds[len(rounds)-1]; err != nil {
			return s, err
		}
		if s.Again = r.askedAgainIn(rounds); rounds[0].Withdrawn && !d.Withdrawn { // which is not in the decision yet, or was erased there
			s.Decision = new(withdrawal(parked.Decision{Time: s.Round.At, Approver: r.Caller, Comment: s.Round.Comment}))
			s.Decision.Reported = d.Reported
		}
	}
	switch {
	case d == nil && r.Expired():
		s.State = Expired
	case d == nil:
		s.State = Open
	case s.Decision.Withdrawn:
		s.State, s.Round.Withdrawn = Withdrawn, true // also if the round's own write failed
	case s.Round.State != history.NotStarted:
		s.State = Taken
	case !d.Accepted:
		s.State = Declined
	case r.Expired():
		s.State = Lapsed
	default:
		s.State = Approved
	}
	return s, nil
}

func (r *Request) askedAgainIn(rounds []history.Round) Again {
	for i, round := range rounds {
		for _, q := range r.Questions {
			if why := round.Again[q.Key]; why != "" {
				return Again{why, round.NextLink, i > 0}
			}
		}
	}
	return Again{}
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// Until the expiry a call saves a read of the history: its claim fails if another was first.
func (r *Request) tooLateToClaim(*parked.Decision) bool { return r.Expired() }

// Collect returns the request at a call's place, and its status. The request is
// nil if that is Lost. An error means that the store could not tell.
func (l *Lot) Collect(ctx context.Context, place *Place) (*Request, Status, error) {
	if place.Parked != nil {
		return place.Parked, Status{State: Open}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, shelf.Timeout)
	defer cancel()
	var status Status
	r, err := l.Open(ctx, place.Link)
	if err == nil {
		r.index = place.index
		status, err = l.status(ctx, r, r.tooLateToClaim)
	}
	if errors.Is(err, ErrUnreadable) {
		report.Log(ctx, l.guard, slog.LevelWarn, place.index.call, "roundseal: an approval request is dropped, with any answer, because "+ErrUnreadable.Error())
	} else if !errors.Is(err, ErrUnknownLink) {
		return r, status, err
	}
	return nil, Status{State: Lost}, nil
}

// Show returns the status for a page, which must not offer or promise what no call
// can find. It logs an unknown outcome, and makes good what a click on no may have left undone.
func (l *Lot) Show(ctx context.Context, r *Request) (Status, error) {
	ctx, cancel := context.WithTimeout(ctx, shelf.Timeout)
	defer cancel()
	// A call writes its history before it leaves the index. Read in the other order,
	// one that came and went between the two reads would make the request look Lost.
	listed, indexErr := r.listed(ctx)
	if indexErr != nil && !errors.Is(indexErr, ErrUnreadable) {
		return Status{}, indexErr
	}
	// A call writes TakenAt before it runs anything, but that write can fail.
	s, err := l.status(ctx, r, func(d *parked.Decision) bool { return !listed || time.Since(d.Time) >= JustNow })
	if err != nil {
		return Status{}, err
	}
	if s.State == Expired && time.Now().After(r.lingersUntil()) {
		// An earlier release keeps a decision only until then. The request must not seem unanswered.
		if round, err := l.book.Round(ctx, r.TokenID, history.Hearsay{}); err != nil || round.State != history.NotStarted {
			return Status{}, cmp.Or(err, ErrUnknownLink)
		}
	}
	if !listed && !r.Expired() && s.State != Taken && s.State != Withdrawn {
		if indexErr != nil { // another replica may read the index, and use the answer
			return Status{}, indexErr
		}
		s.State = Lost
	}
	l.logIfUnknown(ctx, r, s)
	// Once it is unlisted, only this note keeps a grant from the call, and a later yes may have ended it.
	if listed && s.Decision != nil && r.GrantFor() > 0 {
		l.noteNo(ctx, r, s.Decision)
	}
	l.reportNo(ctx, r, s)
	return s, nil
}

func (r *Request) listed(ctx context.Context) (bool, error) {
	if r.Expired() {
		return false, nil
	}
	stored, err := r.index.shelf.Get(ctx, r.index.id)
	if err != nil {
		return false, err
	}
	list, err := decode[parked.Index](stored)
	return list != nil && slices.ContainsFunc(list.Entries, linksTo(r.Link)), err
}

func (l *Lot) logIfUnknown(ctx context.Context, r *Request, s Status) {
	report.IfUnknown(ctx, l.guard, r.index.call, s.Round, r.Decisions()...)
}

// RecallEarlier returns what has by now become of the earlier yes that q's notice
// tells of. It logs an unknown outcome.
func (l *Lot) RecallEarlier(ctx context.Context, r *Request, q parked.Question) history.Round {
	round := l.book.After(ctx, q.Earlier)
	report.IfUnknown(ctx, l.guard, r.index.call, round, journal.DecisionID(q.Earlier.Round, q.Key))
	return round
}

// Await returns the status of an open request once it is no longer open, or at the
// deadline, or when ctx ends. It waits through an outage of the store.
func (l *Lot) Await(ctx context.Context, r *Request, deadline time.Time) Status {
	waiting, cancel := context.WithDeadline(ctx, r.Until(deadline))
	defer cancel()
	read := func(ctx context.Context) (Status, error) { return l.status(ctx, r, r.tooLateToClaim) }
	for s, err := range l.answers.Readings(waiting, r.Link, read) {
		if err == nil && s.State != Open {
			return s
		}
	}
	if !r.Expired() {
		return Status{State: Open}
	}
	if s, err := read(ctx); err == nil { // a no in the last moment is still a no
		return s
	}
	return Status{State: Expired}
}

// startGrace is how long a call that has lost a claim waits at least for the winner's start.
const startGrace = 500 * time.Millisecond

// AwaitEnding waits for whoever has claimed the request's token, until the deadline if
// that is a running call. It logs an unknown outcome. It also reports a withdrawal,
// whose replica may have got no further than the history.
func (l *Lot) AwaitEnding(ctx context.Context, r *Request, s Status, deadline time.Time) (_ Status, err error) {
	limited, cancel := context.WithDeadline(ctx, later(deadline, time.Now()).Add(startGrace))
	defer cancel()
	s.Round.ID = cmp.Or(s.Round.ID, r.TokenID)
	s.Round, err = l.book.Await(limited, s.Round, deadline, func(ctx context.Context) (history.Round, error) {
		s, err := l.claimedStatus(ctx, r)
		return s.Round, err
	})
	if s.Round.Withdrawn && err == nil {
		return l.reportClaimed(ctx, r)
	}
	if s.State != Taken && (s.Round.State == history.NotStarted || s.Round.State == history.Unknown) {
		s.Round.State, err = l.noteLostClaim(ctx, r, s)
	}
	l.logIfUnknown(ctx, r, s)
	return s, err
}

// claimedStatus is the status of a request whose token is known to be claimed.
func (l *Lot) claimedStatus(ctx context.Context, r *Request) (Status, error) {
	ctx, cancel := context.WithTimeout(ctx, shelf.Timeout)
	defer cancel()
	return l.status(ctx, r, func(*parked.Decision) bool { return true })
}

// noteLostClaim is for a winner that has written nothing, and may be dead. Claims
// cannot be read, so only this note lets short calls add up to [history.Patience],
// and then tells the page.
func (l *Lot) noteLostClaim(ctx context.Context, r *Request, s Status) (history.State, error) {
	ctx, cancel := writing(ctx, r.index.call.Principal)
	defer cancel()
	if since := s.Decision.ClaimedAt; s.Round.State == history.Unknown || !since.IsZero() && time.Since(since) >= history.Patience {
		_, _ = l.noteProgress(ctx, r, &s.stored, history.Unknown) // it is unknown either way
		return history.Unknown, nil
	}
	_, err := l.editDecision(ctx, r, &s.stored, func(d *parked.Decision) bool {
		first := d.ClaimedAt.IsZero()
		d.ClaimedAt = time.Now()
		return first
	})
	return history.NotStarted, err
}
