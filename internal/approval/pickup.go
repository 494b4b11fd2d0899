package approval

import (
	"context"
	"strings"
	"time"

	"github.com/roundseal/roundseal/internal/format/parked"
	"github.com/roundseal/roundseal/internal/history"
	"github.com/roundseal/roundseal/internal/shelf"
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

	staying *time.Timer
}

// Begin notes that the call has claimed the request's token.
func (p *PickUp) Begin(ctx context.Context) {
	// While the call runs, an identical one must find it, also past the expiry.
	p.staying = time.AfterFunc(time.Until(p.Request.ExpiresAt)-shelf.Timeout, func() { p.Leave(ctx, UntilTold) })
	ctx, cancel := writing(ctx, p.index.call.Principal)
	defer cancel()
	p.note(ctx, "")
}

// End notes how the call's round ended, and leaves the place as stay then says.
func (p *PickUp) End(ctx context.Context, ending history.State, stay func() Stay) {
	p.staying.Stop()
	ctx, cancel := writing(ctx, p.index.call.Principal)
	defer cancel()
	p.note(ctx, ending)
	// The report of a no needs the arguments.
	if d := parked.Decode[parked.Decision](p.Status.stored.Value); d != nil && (d.Accepted || d.Reported) && len(p.Request.stored.Value) > maxUntrimmed {
		p.logFailure(ctx, p.trim(ctx))
	}
	p.leave(ctx, stay())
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

// trim gives back the room of what only an open request needs.
func (p *PickUp) trim(ctx context.Context) error {
	l, trimmed := p.index.lot, p.Request.Request
	trimmed.Arguments, trimmed.Token, trimmed.Questions, trimmed.Trimmed = nil, "", nil, true
	for _, q := range p.Request.Questions {
		if q.Typed = nil; len(q.Message) > trimmedText {
			q.Message = strings.ToValidUTF8(q.Message[:trimmedText], "") + "…"
		}
		trimmed.Questions = append(trimmed.Questions, q)
	}
	value, err := parked.Encode(&trimmed)
	if err == nil {
		_, _, err = l.wingFor(trimmed.Scope).requests.Swap(ctx, l.id(p.Link), p.Request.stored, value, max(p.Request.life(), time.Second))
	}
	return err
}

// A Stay is how long a request stays listed after its answers were taken, so that
// the next identical call runs nothing, and is told of them.
type Stay time.Duration

// The stays.
const (
	NotAtAll  Stay = 0
	AMinute   Stay = Stay(time.Minute)
	UntilTold Stay = -1 // or until its page is gone
)

// Leave takes the place out of its index, at once or after a stay.
func (p *PickUp) Leave(ctx context.Context, stay Stay) {
	ctx, cancel := writing(ctx, p.index.call.Principal)
	defer cancel()
	p.leave(ctx, stay)
}

func (p *PickUp) leave(ctx context.Context, stay Stay) {
	if stay == NotAtAll {
		p.forget(ctx)
		return
	}
	until := p.Request.ExpiresAt.Add(history.Linger)
	if stay != UntilTold {
		until = time.Now().Add(time.Duration(stay))
	}
	p.logFailure(ctx, p.index.editEntry(ctx, p.Link, func(e *parked.Entry) bool {
		e.ExpiresAt, e.Answered, e.Taken = until, true, true
		return true
	}))
}
