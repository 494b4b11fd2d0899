package serve

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/asking"
	"github.com/roundseal/roundseal/internal/format/journal"
)

// admitted is a ticket that the guard has let in.
type admitted struct {
	ticket
	round   *roundseal.Round // nil on a first call, until it pauses
	resumed roundseal.Pause
	current *asking.Run
}

// claimed reports whether the round spent a token, so that no other can resume that.
func (in *admitted) claimed() bool {
	return in.token != "" && (in.resumed.SingleUse || !in.round.Policy().Reusable)
}

// admit checks and spends the ticket's token. Its error is the guard's.
func (s *server[R, Q]) admit(ctx context.Context, t ticket) (err error) {
	s.in = admitted{ticket: t}
	call := s.call(ctx)
	call.Token = t.token
	if s.in.round, err = s.Guard.Resume(ctx, call, t.answers); err != nil {
		return err
	}
	s.in.resumed, _ = s.in.round.Resumed()
	if t.page != nil {
		s.notePickUp(ctx, t.page)
		s.Pages.ReportNo(ctx, t.page.request, t.page.decision)
	}
	return nil
}

// turnAway answers a ticket that was not admitted.
func (s *server[R, Q]) turnAway(ctx context.Context, t ticket, err error) (none Reply[R, Q], _ error) {
	repeat, repeated := errors.AsType[*roundseal.Repeat](err)
	switch {
	case repeated && repeat.Ending == roundseal.EndingUnknown:
		if t.page != nil {
			s.notePickUp(ctx, t.page) // or every later call would find the same answers
		}
		return none, s.unknown(ctx, repeat.ID, repeat.Pause)
	case t.page != nil && (repeated || errors.Is(err, roundseal.ErrRejected)):
		return none, s.missedPickUp(ctx, t.page, repeated || errors.Is(err, roundseal.ReasonReplayed))
	case repeated:
		return s.repeat(ctx, repeat)
	}
	return none, Opaque(err)
}

// start filters the answers and begins the run. An error ends the call before the
// gate and the handler.
func (s *server[R, Q]) start(ctx context.Context) (err error) {
	input := asking.Input{
		Journal: s.in.resumed.Journal, Answers: askedFor(s.in.resumed.Asked, s.in.answers),
		FromPage: s.in.page != nil, HasPages: s.Pages != nil, PlaysPages: s.PlaysPages, Audits: s.Guard.Audits(),
		RoundID: s.in.round.ID(), Claimed: s.in.claimed(), Witness: s.witness(ctx),
	}
	var stop *asking.Stop
	if s.in.current, stop, err = asking.Start(ctx, input); err != nil {
		s.Guard.Fail(ctx, s.call(ctx), roundseal.CauseMisuse, err)
		return Opaque(err)
	}
	if stop != nil {
		return s.stopped(ctx, s.call(ctx), *stop, s.in.page != nil)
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
