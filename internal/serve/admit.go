package serve

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/approval"
	"github.com/roundseal/roundseal/internal/asking"
	"github.com/roundseal/roundseal/internal/format/journal"
	"github.com/roundseal/roundseal/internal/history"
	"github.com/roundseal/roundseal/internal/text"
)

// A ticket is what a round is admitted with.
type ticket struct {
	token   string // empty on a first call
	answers map[string]json.RawMessage
	place   *approval.Place  // where the call was looked up, if it was
	page    *approval.PickUp // set if a page gave the answers

	unseen func(sent time.Time) bool // for asking.Input
}

// claimed reports whether the round spent a token, so that no other can resume that.
func (r *round[R, Q]) claimed() bool {
	return r.token != "" && (r.resumed.SingleUse || !r.guarded.Policy().Reusable)
}

// admit checks and spends the ticket's token. Its error is the guard's.
//
// A first call has nothing to admit, and meets the guard only if it pauses or
// may have a grant. So any other costs next to nothing, and none is refused.
func (r *round[R, Q]) admit(ctx context.Context) (err error) {
	if r.token == "" {
		return nil
	}
	call := r.call(ctx)
	call.Token = r.token
	r.history = &history.Writer{Attended: true, FromPage: r.page != nil, Waiting: func() { r.startWaiting(ctx, textAwaitsCall) }}
	if r.guarded, err = r.Guard.Resume(history.With(ctx, r.history), call, r.answers); err != nil {
		return err
	}
	r.resumed, _ = r.guarded.Resumed()
	if r.page != nil {
		r.page.Begin(ctx)
	}
	return nil
}

// meetGuard begins the round of a first call, once that needs one.
func (r *round[R, Q]) meetGuard(ctx context.Context) {
	if r.guarded == nil {
		r.guarded, _ = r.Guard.Begin(ctx, r.call(ctx)) // a call with no token is never refused
	}
}

// turnAway answers a ticket that was not admitted.
func (r *round[R, Q]) turnAway(ctx context.Context, err error) step[R, Q] {
	_, repeated := errors.AsType[*roundseal.Repeat](err)
	switch {
	case repeated && r.page != nil:
		return step[R, Q]{wait: &atPage[R, Q]{Place: r.page.Place, missed: r.page}}
	case repeated:
		return r.repeat(ctx, r.history.Found, r.history.Decisions())
	case r.page != nil && errors.Is(err, roundseal.ErrRejected):
		return r.tooLate(ctx, r.page)
	}
	return r.end(Opaque(err))
}

// start filters the answers and begins the run. An error ends the call before the
// gate and the handler.
func (r *round[R, Q]) start(ctx context.Context) error {
	if r.token != "" {
		return r.startResumed(ctx)
	}
	var witness asking.Witness
	if r.Pages != nil {
		witness = r.witness(ctx, nil)
	}
	r.current = asking.First(r.Guard.Audits(), witness)
	return nil
}

func (r *round[R, Q]) startResumed(ctx context.Context) (err error) {
	input := asking.Input{
		Journal: r.resumed.Journal, Answers: askedFor(r.resumed.Asked, r.answers),
		FromPage: r.page != nil, HasPages: r.Pages != nil, Audits: r.Guard.Audits(), Unseen: r.unseen,
		Scope: r.Scope, RoundID: r.guarded.ID(), Claimed: r.claimed(), Witness: r.witness(ctx, r.page),
	}
	var stop *asking.Stop
	if r.current, stop, err = asking.Start(ctx, input); err != nil {
		return r.misuse(ctx, err)
	}
	for _, key := range r.current.Unseen() {
		r.log(ctx, slog.LevelInfo, r.call(ctx), "roundseal: the client refused a question too fast to have shown it, so that is no answer, and the question goes to a page",
			slog.String("client", r.exchange.Client(ctx).Name), slog.String("key", text.Printable(key)))
	}
	if stop != nil {
		// Whoever says no because it was already done has a model that may lack the result.
		earlier := stop.Earlier
		earlier.Declined, earlier.Withdrawn = time.Time{}, false
		var round history.Round
		if r.guarded.Policy().KeepResult > 0 {
			round = r.book().After(ctx, earlier)
		}
		return r.stopped(ctx, r.call(ctx), *stop, r.page != nil, r.comment()+r.tellEarlier(ctx, earlier, round))
	}
	return nil
}

// askedFor returns the answers whose key and kind were asked for. What else comes
// for an elicitation stays as an answer with no action, which ends a Require and
// which no handler gets.
func askedFor(asked map[string]string, answers map[string]json.RawMessage) (kept map[string]json.RawMessage) {
	for key, method := range asked {
		raw := answers[key]
		switch fits := MethodOf(raw) == method; {
		case fits && method == Elicit:
			raw = exactly(raw)
		case method == Elicit && raw != nil && string(raw) != "null":
			raw = json.RawMessage("{}")
		case !fits:
			continue
		}
		if kept == nil {
			kept = map[string]json.RawMessage{}
		}
		kept[key] = raw
	}
	return kept
}

// exactly keeps only the members that have the specification's exact names, since
// encoding/json would let "Action" overrule "action".
func exactly(answer json.RawMessage) json.RawMessage {
	answer, _ = journal.Marshal(journal.ParseAnswer(answer)) // its parts came from JSON
	return answer
}
