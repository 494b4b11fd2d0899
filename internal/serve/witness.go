package serve

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/approval"
	"github.com/roundseal/roundseal/internal/format/arghash"
	"github.com/roundseal/roundseal/internal/format/journal"
	"github.com/roundseal/roundseal/internal/format/parked"
	"github.com/roundseal/roundseal/internal/history"
	"github.com/roundseal/roundseal/internal/report"
)

// A witness is the asking.Witness of one round. A handler's goroutines share it.
type witness struct {
	*Setup
	call    roundseal.Call
	round   *roundseal.Round
	history *history.Writer
	page    *approval.PickUp // set if a page gave the answers
	place   *approval.Place  // where the call was looked up, if it was

	identical func() history.Call
}

func (r *round[R, Q]) witness(ctx context.Context, page *approval.PickUp) *witness {
	r.meetGuard(ctx)
	call, round, scope := r.call(ctx), r.guarded, r.Scope
	return &witness{Setup: r.Setup, call: call, round: round, history: r.history, page: page, place: r.place, identical: sync.OnceValue(func() history.Call {
		return history.Call{
			Caller: (*parked.Person)(call.Principal), Scope: scope, Method: call.Method, Target: call.Target,
			Arguments: arghash.Sum(call.Arguments), KeepFor: round.Policy().KeepResult,
		}
	})}
}

func (w *witness) keeps() bool { return w.round.Policy().KeepResult > 0 }

func (w *witness) Decided(ctx context.Context, e journal.Entry, forms string) error {
	answer := report.Answer{Entry: e}
	if w.page != nil && slices.ContainsFunc(w.page.Request.Questions, func(q parked.Question) bool { return q.Key == e.Key }) {
		answer.Page = w.page.Status.Decision
	}
	return w.decided(ctx, answer, forms)
}

func (w *witness) decided(ctx context.Context, a report.Answer, forms string) (err error) {
	if a.Page == nil || a.Page.Accepted { // a page reports its own no
		err = report.Decision(ctx, w.Guard, w.call, a)
	}
	switch {
	case a.Action == journal.Decline && a.Page != nil && w.page.Request.Index != "": // its page notes it, unless an earlier release parked that
	case a.Action == journal.Decline && w.keeps():
		_ = w.book().NoteNo(ctx, w.identical().Question(a.Key, forms, a.Message), cmp.Or(a.Page, &parked.Decision{Time: time.Now()}), a.Earlier)
	case a.Action == journal.Accept && err == nil && (w.keeps() || !a.Earlier.Declined.IsZero()):
		w.book().NoteYes(ctx, w.identical().Question(a.Key, forms, a.Message), w.round.ID(), a.Earlier)
	}
	if err == nil && a.Action == journal.Accept && a.Page != nil && a.Page.Grants {
		w.giveGrant(ctx)
	}
	return err
}

func (w *witness) Inherit(ctx context.Context, yes, forms string) (string, error) {
	if !w.keeps() {
		return yes, nil
	}
	w.history.Keyed()
	id, err := w.book().Inherit(ctx, w.identical(), forms, yes, w.round.ID())
	if err != nil {
		w.Guard.Fail(ctx, w.call, roundseal.CauseStore, fmt.Errorf("roundseal: ask.IdempotencyKey failed: %w", err))
	}
	return id, err
}
