package serve

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/asking"
	"github.com/roundseal/roundseal/internal/format/journal"
)

// sealed is a pause that an old client must be asked.
type sealed[R, Q any] struct {
	from      *round[R, Q]
	reply     Reply[R, Q]
	questions []question // in the handler's order
	watched   bool       // as in its draft
}

// askOldClient sends one question after another, since a person answers them. It
// waits no longer than the token lives, and admit then rejects that.
func (s *server[R, Q]) askOldClient(ctx context.Context, pause *sealed[R, Q]) step[R, Q] {
	// The questions go out one by one, so each refusal is timed here and not by the journal.
	inPerson := map[string]json.RawMessage{}
	next := &ticket{token: pause.reply.State, answers: map[string]json.RawMessage{}, unseen: func(time.Time) bool {
		return !slices.ContainsFunc(pause.questions, func(q question) bool { return journal.ParseAnswer(inPerson[q.Key]).Refused() })
	}}
	tokenID, expiresAt := pause.from.guarded.Next()
	waiting, cancel := context.WithDeadline(ctx, expiresAt)
	defer cancel()
	s.startWaiting(ctx, textAwaitsAnswer)
	for _, q := range pause.questions {
		sent := time.Now()
		answer, err := s.exchange.Send(waiting, pause.reply.Questions[q.Key])
		if err != nil {
			pause.from.current.ReportNoes(ctx, pause.from.witness(ctx, nil), tokenID, inPerson)
		}
		switch {
		case err == nil:
			next.answers[q.Key], _ = json.Marshal(answer) // one that fails is no answer
			if !pause.watched || !journal.ParseAnswer(next.answers[q.Key]).Refused() || !s.exchange.Client(ctx).refusedUnseen(sent, time.Now()) {
				inPerson[q.Key] = next.answers[q.Key]
			}
		case ctx.Err() == nil && waiting.Err() != nil:
			return step[R, Q]{admit: next}
		default:
			if ctx.Err() == nil { // without err, since a complaint about an answer may quote it
				s.Guard.Fail(ctx, s.call(ctx), roundseal.CauseCannotAsk, fmt.Errorf("roundseal: the client gave an error instead of an answer to %.100q", q.Key))
			}
			return s.end(&Error{Code: codeInternal, Message: fmt.Sprintf("asking the client for %q: %v", q.Key, err)})
		}
		if pause.from.current.EndsOn(q.Key, next.answers[q.Key]) {
			break // the rest would be asked for nothing, and the no must not wait for them
		}
	}
	return step[R, Q]{admit: next}
}

// Relay applies the policy to the question of a hand-written pause that the SDK
// sends to an old client by itself. Send does the sending.
func Relay[R, Q, A any](ctx context.Context, setup *Setup, x Exchange[R, Q], q Q, send func(context.Context, Q) (A, error)) (none A, _ error) {
	needs, elicitation := x.Inspect(q)
	if err := Unaskable(ctx, setup, x, x.Client(ctx).needs(needs, elicitation)); err != nil {
		return none, err
	}
	call, _ := x.Call(ctx)
	if setup.OnlyPages() && needs.method() == Elicit {
		return none, setup.FitsNoPage(ctx, call)
	}
	setup.warnOfEmptyForm(ctx, call, needs, elicitation)
	round, _ := setup.Guard.Begin(ctx, call) // a call with no token is never refused
	waiting, cancel := context.WithTimeout(ctx, round.Policy().TTL)
	defer cancel()
	answer, err := send(waiting, x.Identify(q, rand.Text()))
	switch {
	case err != nil && ctx.Err() == nil && errors.Is(waiting.Err(), context.DeadlineExceeded):
		setup.Guard.Fail(ctx, call, roundseal.CauseCannotAsk, errors.New("roundseal: the client did not answer within Policy.TTL"))
		return none, &Error{Code: codeInternal, Message: "The question expired before it was answered."}
	case err != nil || needs.method() != Elicit:
		return answer, err
	}
	if raw, _ := json.Marshal(answer); !journal.ParseAnswer(raw).Known() {
		return none, setup.stopped(ctx, call, asking.Stop{Key: "elicitation"}, false, "")
	}
	return answer, nil
}

// Unaskable returns, logs and counts why the client cannot be sent input requests
// with these needs. It returns nil if it can.
func Unaskable[R, Q any](ctx context.Context, setup *Setup, x Exchange[R, Q], needs Capabilities) error {
	refusal := x.Client(ctx).refuse(needs)
	if refusal == nil {
		return nil
	}
	call, _ := x.Call(ctx)
	return setup.cannotAsk(ctx, call, refusal)
}
