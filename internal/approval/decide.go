package approval

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/format/parked"
	"github.com/roundseal/roundseal/internal/history"
	"github.com/roundseal/roundseal/internal/report"
	"github.com/roundseal/roundseal/internal/shelf"
)

// ErrUnsure matches the error after which a decision may or may not be stored.
var ErrUnsure = errors.New("roundseal: cannot tell whether the decision was stored")

// Decide makes proposal the decision of a request that is open, and reports whether
// it did: the first decision stands. The caller has checked who may decide, and the contents.
func (l *Lot) Decide(ctx context.Context, r *Request, proposal parked.Decision) (ours bool, _ error) {
	ctx, cancel := writing(ctx, r.index.call.Principal)
	defer cancel()
	if listed, err := r.listed(ctx); !listed || r.Expired() {
		return false, err
	}
	if proposal.Time = time.Now(); proposal.Withdrawn {
		proposal = withdrawal(proposal)
	}
	value, err := parked.Encode(&proposal)
	if err != nil {
		return false, err
	}
	stored, err := shelf.Update(ctx, l.decisions, l.id(r.Link), new(shelf.Record), func(old shelf.Record) ([]byte, time.Duration, error) {
		standing := parked.Decode[parked.Decision](old.Value)
		switch ours = true; {
		case old.Version == nil:
			return value, r.life(), nil
		case standing != nil && standing.Time.Equal(proposal.Time) && standing.Accepted == proposal.Accepted:
			// Our write reported an error, and may have reached only the primary. So it is made again.
			return old.Value, r.life(), nil
		}
		ours = false
		return nil, 0, nil
	})
	if err != nil {
		return false, fmt.Errorf("%w: %w", ErrUnsure, err)
	}
	if ours {
		l.publish(ctx, r, Status{Decision: &proposal, stored: stored})
	}
	return ours, nil
}

// publish tells of a decision that has just been made.
func (l *Lot) publish(ctx context.Context, r *Request, s Status) {
	if !s.Decision.Accepted { // no call may come to collect it
		l.noteNo(ctx, r, s.Decision)
		l.reportNo(ctx, r, s)
	}
	l.listAnswered(ctx, r, s.Decision)
	l.site.Answered(context.WithoutCancel(ctx), r, s.Decision)
}

// noteNo lets the next identical call know of a no, for as long as the request's page
// does. That call's question gets a notice, and no grant covers it. It logs a failure.
func (l *Lot) noteNo(ctx context.Context, r *Request, no *parked.Decision) (noted bool) {
	var err error
	for _, q := range r.Questions {
		if q.AnswerID != "" && !no.Accepted && (!no.Canceled || no.Withdrawn) {
			err = errors.Join(err, l.book.NoteNo(ctx, history.Question{Caller: r.Caller, ID: q.AnswerID, KeepFor: r.life(), OnPage: true}, no, q.Earlier))
		}
	}
	if err != nil {
		l.guard.Fail(context.WithoutCancel(ctx), r.index.call, roundseal.CauseStore, fmt.Errorf("roundseal: a later request for the same call may not know of this no: %w", err))
	}
	return err == nil
}

const (
	// reportLease is how long one has to report a no, before another takes over.
	// Config.Audit's context ends sooner.
	reportLease = 15 * time.Second
	reportPoll  = 100 * time.Millisecond
)

// ReportNo sees to it that a no has been offered to the audit log. The call that
// collects it may be the last chance, so this waits for anyone else who is at it.
func (l *Lot) ReportNo(ctx context.Context, r *Request, s Status) {
	for giveUp := time.Now().Add(reportLease + time.Second); l.reportNo(ctx, r, s) && ctx.Err() == nil && time.Now().Before(giveUp); {
		time.Sleep(reportPoll)
	}
}

// ReportWithdrawal is ReportNo for a call that knows of a withdrawal only from the history.
// If the store fails, that is left to the page and the next identical call.
func (l *Lot) ReportWithdrawal(ctx context.Context, link string) {
	if r, err := l.Open(ctx, link); err == nil {
		_, _ = l.reportClaimed(ctx, r)
	}
}

// reportClaimed is ReportNo with the status that the history gives, which it returns.
func (l *Lot) reportClaimed(ctx context.Context, r *Request) (Status, error) {
	s, err := l.claimedStatus(ctx, r)
	if err == nil {
		l.ReportNo(ctx, r, s)
	}
	return s, err
}

// reportNo gives a no to the audit log, unless that has been done or another is busy
// with it. Until one succeeds, the click, each view of the page and the pick-up all try.
func (l *Lot) reportNo(ctx context.Context, r *Request, s Status) (busy bool) {
	if s.Decision == nil || s.Decision.Accepted || s.Decision.Reported {
		return false
	}
	edit := func(guess *shelf.Record, change func(*parked.Decision) bool) (shelf.Record, error) {
		ctx, cancel := writing(ctx, r.index.call.Principal)
		defer cancel()
		return l.editDecision(ctx, r, guess, func(d *parked.Decision) bool {
			if d.Accepted { // whose token a withdrawal has claimed
				*d = *s.Decision
			}
			return change(d)
		})
	}
	lease, ours := leaseFor(reportLease), false
	leased, err := edit(&s.stored, func(d *parked.Decision) bool {
		busy = !d.Reported && time.Now().Before(d.ReportingUntil) && !d.ReportingUntil.Equal(lease)
		ours, d.ReportingUntil = !d.Reported && !busy, lease
		return ours
	})
	if !ours && err == nil { // in doubt, a report too many is better than none
		return busy
	}
	var failed error
	for _, no := range r.Reports(s.Decision) {
		failed = errors.Join(failed, report.Decision(ctx, l.guard, r.index.call, no))
	}
	_, _ = edit(&leased, func(d *parked.Decision) bool {
		d.Reported, d.ReportingUntil = d.Reported || failed == nil, time.Time{}
		return true
	})
	return false
}

// editDecision changes the request's decision, if it has one and change returns true.
func (l *Lot) editDecision(ctx context.Context, r *Request, guess *shelf.Record, change func(*parked.Decision) bool) (shelf.Record, error) {
	return shelf.Update(ctx, l.decisions, l.id(r.Link), guess, func(old shelf.Record) ([]byte, time.Duration, error) {
		decision := parked.Decode[parked.Decision](old.Value)
		if decision == nil || !change(decision) {
			return nil, 0, nil
		}
		value, err := parked.Encode(decision)
		return value, r.life(), err
	})
}
