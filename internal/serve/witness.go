package serve

import (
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

	identical func() history.Call
}

func (r *round[R, Q]) witness(ctx context.Context, page *approval.PickUp) *witness {
	call, round, scope := r.call(ctx), r.guarded, r.Scope
	return &witness{Setup: r.Setup, call: call, round: round, history: r.history, page: page, identical: sync.OnceValue(func() history.Call {
		return history.Call{
			Caller: (*parked.Person)(call.Principal), Scope: scope, Method: call.Method, Target: call.Target,
			Arguments: arghash.Sum(call.Arguments), KeepFor: round.Policy().KeepResult,
		}
	})}
}

func (w *witness) keeps() bool { return w.round.Policy().KeepResult > 0 }

func (w *witness) Decided(ctx context.Context, e journal.Entry, forms string) (err error) {
	at := time.Now()
	var click *parked.Decision
	if w.page != nil && slices.ContainsFunc(w.page.Request.Questions, func(q parked.Question) bool { return q.Key == e.Key }) {
		click = w.page.Status.Decision
		at = click.Time
	}
	if click == nil || click.Accepted { // a page reports its own no
		err = report.Decision(ctx, w.Guard, w.call, e, click)
	}
	switch {
	case !w.keeps():
	case e.Action == journal.Decline:
		w.book().NoteNo(ctx, w.identical().Question(e.Key, forms, e.Message), at, e.Earlier)
	case e.Action == journal.Accept && err == nil:
		w.book().NoteYes(ctx, w.identical().Question(e.Key, forms, e.Message), w.round.ID(), e.Earlier)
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
