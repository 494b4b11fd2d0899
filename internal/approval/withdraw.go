package approval

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/format/parked"
	"github.com/roundseal/roundseal/internal/history"
)

// ErrUnnoted comes with a withdrawal that has spent its yes, if the store then failed.
// Only the claim may be left, which looks like that of a call that died.
var ErrUnnoted = errors.New("roundseal: a withdrawal may not be on record")

// withdrawal completes d, which has its Time. To a replica of an earlier release it
// is a no that a call has taken, and so that replica runs no handler with it.
func withdrawal(d parked.Decision) parked.Decision {
	return parked.Decision{
		Time: d.Time, Approver: d.Approver, Comment: d.Comment,
		Canceled: true, Withdrawn: true, TakenAt: d.Time, Ending: string(history.Failed),
	}
}

// Withdraw takes back a request that is open, or has a yes that no call has taken, and
// reports whether it did. Proposal has the Approver, who has been checked to be the
// request's caller, and the Comment.
func (l *Lot) Withdraw(ctx context.Context, r *Request, proposal parked.Decision) (ours bool, _ error) {
	ctx, proposal.Withdrawn = context.WithoutCancel(ctx), true
	ours, err := l.Decide(ctx, r, proposal)
	if err != nil {
		return false, err
	}
	if !ours {
		return l.withdrawYes(ctx, r, proposal)
	}
	_, _ = l.claim(ctx, r, proposal.Comment) // the refusal stands anyway, but so the call's earlier pages learn of it
	if len(r.stored.Value) > maxUntrimmed {  // not after a yes, whose approver Allow could then not be asked about
		ctx, cancel := writing(ctx, r.index.call.Principal)
		defer cancel()
		decision, _ := l.decisions.Get(ctx, l.id(r.Link))
		_ = l.trim(ctx, r, decision) // it only saves room
	}
	return true, nil
}

// withdrawYes races the calls for the token, which every release claims before it runs anything.
func (l *Lot) withdrawYes(ctx context.Context, r *Request, proposal parked.Decision) (ours bool, _ error) {
	s, err := l.Show(ctx, r)
	if err != nil || s.State != Approved {
		return false, err
	}
	noted, err := l.claim(ctx, r, proposal.Comment)
	switch _, spent := errors.AsType[*roundseal.Repeat](err); {
	case spent:
		_, _ = l.AwaitEnding(ctx, r, s, time.Now()) // so that the page can say by whom
		return false, nil
	case errors.Is(err, roundseal.ReasonExpired):
		return false, nil
	case err != nil:
		return false, fmt.Errorf("%w: %w", ErrUnsure, err)
	}
	proposal.Time = time.Now()
	s.Decision = new(withdrawal(proposal))
	if l.publish(ctx, r, s); !noted {
		return true, ErrUnnoted
	}
	return true, nil
}

// claim spends the request's token, and ends its round as withdrawn.
func (l *Lot) claim(ctx context.Context, r *Request, comment string) (noted bool, _ error) {
	call, writer := r.Call(), &history.Writer{Attended: true, FromPage: true, Withdraws: true, Comment: comment}
	call.Token = r.Token
	_, err := l.guard.Resume(history.With(ctx, writer), call, nil)
	return writer.Stored(), err
}
