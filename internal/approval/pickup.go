package approval

import (
	"context"
	"slices"
	"time"

	"github.com/roundseal/roundseal/internal/format/journal"
	"github.com/roundseal/roundseal/internal/format/parked"
	"github.com/roundseal/roundseal/internal/history"
	"github.com/roundseal/roundseal/internal/shelf"
	"github.com/roundseal/roundseal/internal/text"
)

const (
	// A request of over maxUntrimmed bytes is trimmed when its round ends, and each
	// of its texts then keeps trimmedText bytes.
	maxUntrimmed = 16 << 10
	trimmedText  = 1 << 10
)

// A PickUp is a call that has found a request's answers. What it writes only tells
// the page and later calls, so a failure is logged and stops nothing.
type PickUp struct {
	*Place
	Request *Request
	Status  Status

	// MayBeGone is set if the call has waited where its client can leave unseen.
	MayBeGone bool

	staying *time.Timer
}

// Refused reports whether the answer is a no that ends the call.
func (p *PickUp) Refused() bool { return p.Request.EndsOn(p.Status.Decision) }

// Begin notes that the call has claimed the request's token.
func (p *PickUp) Begin(ctx context.Context) {
	// While the call runs, an identical one must find it, also past the expiry.
	p.staying = time.AfterFunc(time.Until(p.Request.ExpiresAt)-shelf.Timeout, func() { p.stay(ctx, p.Request.lingersUntil()) })
	limited, cancel := writing(ctx, p.index.call.Principal)
	defer cancel()
	p.note(limited, "")
}

// End notes how the call's round ended, and then leaves. Waiting is as for [Site.AwaitTab].
func (p *PickUp) End(ctx context.Context, ending history.State, waiting func()) {
	p.staying.Stop()
	limited, cancel := writing(ctx, p.index.call.Principal)
	defer cancel()
	p.note(limited, ending)
	p.logFailure(limited, p.index.lot.trim(limited, p.Request, p.Status.stored))
	if ending != history.Paused { // before leaving, since the client may hang up meanwhile
		p.index.lot.site.AwaitTab(ctx, p.Link, waiting)
	}
	p.Leave(ctx)
}

func (p *PickUp) note(ctx context.Context, ending history.State) {
	stored, err := p.index.lot.noteProgress(ctx, p.Request, &p.Status.stored, ending)
	p.Status.stored = stored
	p.logFailure(ctx, err)
}

// noteProgress writes what a replica of an earlier release reads in place of the history.
func (l *Lot) noteProgress(ctx context.Context, r *Request, guess *shelf.Record, ending history.State) (shelf.Record, error) {
	return l.editDecision(ctx, r, guess, func(d *parked.Decision) bool {
		if ending == history.Unknown && d.Ending != "" {
			return false
		}
		if d.TakenAt.IsZero() {
			d.TakenAt = time.Now()
		}
		d.Ending = string(ending)
		return true
	})
}

// trim gives back the room of what a large request needs only until its token is spent.
// A no that is still to be audited keeps it whole, since Config.Audit gets the arguments.
func (l *Lot) trim(ctx context.Context, r *Request, decision shelf.Record) error {
	if d := parked.Decode[parked.Decision](decision.Value); d == nil || !d.Accepted && !d.Reported || len(r.stored.Value) <= maxUntrimmed {
		return nil
	}
	trimmed := r.Request
	trimmed.Arguments, trimmed.Token, trimmed.Questions, trimmed.Trimmed = nil, "", nil, true
	trimmed.Tool = parked.Tool{Title: trimmed.Tool.Title}
	subject := r.Subject()
	for _, q := range r.Questions {
		if described, found := subject.In(q.Message); found {
			q.Message = described.Before + described.Heading() + described.After
		}
		if q.Typed, q.Message = nil, text.Shorten(q.Message, trimmedText); q.Terms != nil {
			q.Terms = &parked.Terms{By: q.Terms.By, GrantFor: q.Terms.GrantFor}
		}
		if q.Kind == journal.Approve {
			q.Message, q.Trimmed = "", q.Message
		}
		trimmed.Questions = append(trimmed.Questions, q)
	}
	value, err := parked.Encode(&trimmed)
	if err == nil {
		_, _, err = r.wing.requests.Swap(ctx, l.id(r.Link), r.stored, value, max(r.life(), time.Second))
	}
	return err
}

// Leave takes the place out of its index, so that the same call starts anew. If the
// client may not hear this call's reply, the place stays listed instead: the next
// identical call then runs nothing, and is told. Ctx ends when the client hangs up.
func (p *PickUp) Leave(ctx context.Context) {
	noted := p.index.lot.noteNo(ctx, p.Request, p.Status.Decision) // once more, in case the click could not
	switch {
	case ctx.Err() != nil, !noted && p.Request.GrantFor() > 0: // or a grant would let the next call past the no
		p.stay(ctx, p.Request.lingersUntil())
	case p.MayBeGone && !p.Status.Decision.Accepted: // the next call might not be asked again
		p.stay(ctx, time.Now().Add(time.Minute))
	case p.Forget(ctx) && ctx.Err() != nil: // it hung up during that write
		p.logFailure(ctx, p.edit(ctx, func(entries []parked.Entry) ([]parked.Entry, bool) {
			startedAnew := slices.ContainsFunc(entries, sameCallAs(p.Entry))
			return append(entries, taken(p.Entry, p.Request.lingersUntil())), !startedAnew
		}))
	}
}

// stay keeps the place listed until then, unless another call has been told of it already.
func (p *PickUp) stay(ctx context.Context, until time.Time) {
	p.logFailure(ctx, p.editEntry(ctx, func(e *parked.Entry) bool {
		*e = taken(*e, until)
		return true
	}))
}

func taken(e parked.Entry, until time.Time) parked.Entry {
	e.ExpiresAt, e.Answered, e.Taken = until, true, true
	return e
}
