package serve

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/asking"
	"github.com/roundseal/roundseal/internal/format/kept"
	"github.com/roundseal/roundseal/internal/format/parked"
	"github.com/roundseal/roundseal/internal/history"
	"github.com/roundseal/roundseal/internal/report"
)

// A round is one pass through admit, run and settle.
type round[R, Q any] struct {
	*server[R, Q]
	ticket

	guarded *roundseal.Round // nil on a first call with no pages, until it pauses
	resumed roundseal.Pause
	history *history.Writer // nil on a first call
	current *asking.Run

	tool  *Tool                 // nil until it is looked up
	again map[string]kept.Again // the questions whose answers it did not take

	entered    bool // the handler ran
	atQuestion bool // and came no further than a question
}

// round runs the handler at most once.
func (s *server[R, Q]) round(ctx context.Context, t ticket) (next step[R, Q]) {
	r := &s.first
	if r.server != nil { // a later step may still read it
		r = new(round[R, Q])
	}
	r.server, r.ticket = s, t
	if err := r.admit(ctx); err != nil {
		return r.turnAway(ctx, err)
	}
	ending := history.Unknown // which stands if the handler panics

	// A first call has no history to close.
	if r.history != nil {
		defer func() { r.close(ctx, ending, next) }()
	}
	if next.err = r.start(ctx); next.err == nil {
		reply, err := r.run(ctx)
		if reply.Panicked {
			return s.end(err)
		}
		if next = r.settle(ctx, reply, err); r.page != nil {
			next = r.withComment(ctx, next)
		}
	}
	if r.history != nil {
		ending = r.endingAt(ctx, next)
	}
	return next
}

// endingAt returns how the round has ended, if it came to this step.
func (r *round[R, Q]) endingAt(ctx context.Context, next step[R, Q]) history.State {
	err := cmp.Or(next.err, next.reply.Err)
	switch {
	case next.reply.Paused || next.ask != nil || next.wait != nil:
		return history.Paused
	case err == nil:
		return history.Finished
	case r.entered && !r.atQuestion && cutShort(ctx, err):
		return history.Unknown
	}
	return history.Failed
}

// cutShort reports whether a handler failed because its client hung up. What it
// had set going may then still happen, so its outcome is unknown.
func cutShort(ctx context.Context, err error) bool {
	return ctx.Err() != nil && (errors.Is(err, ctx.Err()) || strings.Contains(err.Error(), ctx.Err().Error()))
}

// close ends the round's history, before its reply is sent.
func (r *round[R, Q]) close(ctx context.Context, ending history.State, next step[R, Q]) {
	if !r.history.Started() {
		return
	}
	report.IfUnknown(ctx, r.Guard, r.call(ctx), history.Round{ID: r.guarded.ID(), State: ending}, r.history.Decisions()...)
	record := kept.Round{Ending: string(ending), Again: r.again}
	if next.wait != nil {
		record.NextOnPage, record.NextLink = true, next.wait.Link
	}
	if ending == history.Failed && (!r.entered || r.atQuestion) {
		record.NotEntered, record.PastAYes = true, r.current != nil && r.current.PastAYes(r.entered)
	}
	// Also after a failure, since a store can park a request and then report an error.
	if id, expiresAt := r.guarded.Next(); id != "" {
		record.Next, record.NextExpiresAtMs = id, expiresAt.UnixMilli()
	}
	switch {
	case !r.history.KeepsReply() || ending == history.Unknown || next.ask != nil:
	case next.wait == nil:
		record.Reply = r.encode(ctx, next.reply, next.err)
	case r.page == nil: // a replica of an earlier release rejects the retry of a pause with no reply
		record.Reply = r.encode(ctx, next.reply, tell(textWaiting(r.Pages.Site().Offer(next.wait.Link), parked.ByCaller), nil))
	}
	r.history.End(context.WithoutCancel(ctx), record)
	if r.page != nil {
		r.page.End(ctx, ending, func() { r.exchange.Waiting(ctx) })
	}
}
