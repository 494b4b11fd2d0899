package serve

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"runtime/debug"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/gate"
	"github.com/roundseal/roundseal/internal/asking"
)

// run runs the gate and, if that lets it, the handler.
func (s *server[R, Q]) run(ctx context.Context) (none Reply[R, Q], _ error) {
	running := s.in.current.Context(ctx)
	if s.Gate != nil {
		if tool, isTool := s.exchange.Tool(ctx); isTool {
			if err := s.passGate(running, tool); err != nil {
				return none, err
			}
		}
	}
	return s.exchange.Run(running, s.in.resumed.State, s.in.current.HandlerAnswers())
}

// passGate returns nil only if the rule does, with no question pending.
func (s *server[R, Q]) passGate(ctx context.Context, tool Tool) error {
	call := s.call(ctx)
	if s.describeErr != nil {
		s.Guard.Fail(ctx, call, roundseal.CauseNoSubject, errors.New("roundseal: the gate refused a call whose caller is unknown"))
		return tell(textGateFailed, s.describeErr)
	}
	refusal := s.applyRule(ctx, call, tool.describe(call))
	pending, fault := s.in.current.Pending()
	switch {
	case fault != nil:
		return fault // for settle to report
	case len(pending) > 0 && refusal == nil:
		return s.abandon(s.bug(ctx, fmt.Errorf("the gate's rule returned nil although question %.100q has no answer yet: return the error from ask", pending[0].Key)))
	case refusal == nil:
		return nil
	case len(pending) == 0 || realError(refusal) != nil:
		s.noteStrayPause(ctx, pending, refusal)
		return s.abandon(tell(s.withCaveat(refusal).Error(), refusal))
	case s.exchange.Client(ctx).InTask:
		s.Guard.Fail(ctx, call, roundseal.CauseCannotAsk, errors.New("roundseal: the gate's rule asked a question in a call that runs as a task, which cannot pause: exempt the tool in the rule, or do not offer it as a task"))
		return s.abandon(tell(textGateInTask, asking.ErrPaused))
	}
	return asking.ErrPaused
}

// abandon ends the call with err, whatever the run has asked.
func (s *server[R, Q]) abandon(err error) error {
	s.in.current.Abandon()
	return err
}

func (s *server[R, Q]) applyRule(ctx context.Context, call roundseal.Call, described gate.Call) (refusal error) {
	defer func() {
		if cause := recover(); cause != nil {
			// Only the runtime's own text is sure to hold no argument or answer.
			what := fmt.Sprintf("%T", cause)
			if err, ok := cause.(runtime.Error); ok {
				what = err.Error()
			}
			s.log(ctx, slog.LevelError, call, "roundseal: the gate's rule panicked, so the call was refused",
				slog.String("panic", what), slog.String("stack", string(debug.Stack())))
			refusal = errors.New(textGateFailed) //nolint:staticcheck // it is a sentence for the model
		}
	}()
	return s.Gate(ctx, described)
}
