package serve

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"runtime/debug"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/gate"
	"github.com/roundseal/roundseal/internal/asking"
	"github.com/roundseal/roundseal/internal/panics"
)

// run runs the gate and, if that lets it, the handler.
func (r *round[R, Q]) run(ctx context.Context) (none Reply[R, Q], _ error) {
	if byHand, moving := r.current.Moving(); moving {
		return r.askAgain(byHand)
	}
	ctx = r.current.Context(ctx)
	if r.Gate != nil {
		checking, done := r.despiteHangUp(ctx)
		defer done()
		if tool, isTool := r.exchange.Tool(checking); isTool {
			r.tool = &tool
			if err := r.passGate(checking, tool); err != nil {
				return none, err
			}
		}
	}
	running, done := r.despiteHangUp(ctx)
	defer done()
	r.entered = true // also if it panics
	reply, err := r.exchange.Run(running, r.resumed.State, withoutBlanks(r.current.HandlerAnswers()))
	if r.entered = err == nil || !errors.Is(err, ErrNotEntered); !r.entered {
		return none, tell(textCanceled, err)
	}
	return reply, err
}

// withoutBlanks drops what askedFor has left of answers that have no action.
func withoutBlanks(answers map[string]json.RawMessage) map[string]json.RawMessage {
	if answers == nil {
		return nil
	}
	answers = maps.Clone(answers)
	maps.DeleteFunc(answers, func(_ string, answer json.RawMessage) bool { return MethodOf(answer) == "" })
	return answers
}

// askAgain stands in for the handler of a pause that moves to a page.
func (r *round[R, Q]) askAgain(byHand []Elicitation) (reply Reply[R, Q], _ error) {
	if byHand == nil {
		return reply, asking.ErrPaused
	}
	reply = Reply[R, Q]{Paused: true, State: r.resumed.State, Questions: map[string]Q{}}
	for _, e := range byHand {
		reply.Questions[e.Key] = r.exchange.Question(e)
	}
	return reply, nil
}

// despiteHangUp returns a live context if the client of a page's call has left since
// the claim began. The answer is spent, and would be lost on a handler that cannot
// start. The next identical call is told how it ended.
func (r *round[R, Q]) despiteHangUp(ctx context.Context) (context.Context, context.CancelFunc) {
	if r.page == nil || !errors.Is(ctx.Err(), context.Canceled) {
		return ctx, nothingToCancel
	}
	if deadline, ok := ctx.Deadline(); ok {
		return context.WithDeadline(context.WithoutCancel(ctx), deadline)
	}
	return context.WithCancel(context.WithoutCancel(ctx))
}

// nothingToCancel has a name because a literal in a generic function is allocated.
func nothingToCancel() {}

// passGate returns nil only if the rule does, with no question pending.
func (r *round[R, Q]) passGate(ctx context.Context, tool Tool) error {
	call := r.call(ctx)
	if r.describeErr != nil {
		r.Guard.Fail(ctx, call, roundseal.CauseNoSubject, errors.New("roundseal: the gate refused a call whose caller is unknown"))
		return tell(textGateFailed, r.describeErr)
	}
	refusal := r.applyRule(ctx, call, tool.Describe(call))
	pending, fault := r.current.Pending()
	switch {
	case fault != nil:
		return fault // for settle to report
	case len(pending) > 0 && refusal == nil:
		return r.abandon(r.bug(ctx, fmt.Errorf("the gate's rule returned nil although question %.100q has no answer yet: return the error from ask", pending[0].Key)))
	case refusal == nil:
		return nil
	case errors.Is(refusal, asking.ErrTooLarge):
		r.Guard.Fail(ctx, call, roundseal.CauseTooLarge, fmt.Errorf("roundseal: %w", refusal))
		return r.abandon(tell(textTooLarge, refusal))
	case len(pending) == 0 || realError(refusal) != nil:
		r.noteStrayPause(ctx, pending, refusal)
		return r.abandon(tell(r.withCaveat(refusal).Error(), refusal))
	case r.exchange.Client(ctx).InTask && !r.canPark(call.Principal):
		r.Guard.Fail(ctx, call, roundseal.CauseCannotAsk, errors.New("roundseal: the gate's rule asked a question in a call that runs as a task, which can ask only on a page: set Options.Pages, exempt the tool in the rule, or do not offer it as a task"))
		return r.abandon(tell(textGateInTask, asking.ErrPaused))
	}
	return asking.ErrPaused
}

// abandon ends the call with err, whatever the run has asked.
func (r *round[R, Q]) abandon(err error) error {
	r.current.Abandon()
	return err
}

func (s *server[R, Q]) applyRule(ctx context.Context, call roundseal.Call, described gate.Call) (refusal error) {
	defer func() {
		if cause := recover(); cause != nil {
			s.log(ctx, slog.LevelError, call, "roundseal: the gate's rule panicked, so the call was refused",
				slog.String("panic", panics.Describe(cause)), slog.String("stack", string(debug.Stack())))
			refusal = errors.New(textGateFailed) //nolint:staticcheck // it is a sentence for the model
		}
	}()
	return s.Gate(ctx, described)
}
