package serve

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"strings"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/asking"
)

// Serve runs one request; token is its requestState. The error is either the
// handler's own or an [*Error].
//
// With an old client or a page, several rounds can happen here. They are the same
// rounds as a new client's, but their tokens never leave the server.
func Serve[R, Q any](ctx context.Context, setup *Setup, token string, exchange Exchange[R, Q]) (Reply[R, Q], error) {
	s := &server[R, Q]{Setup: setup, exchange: exchange}
	for next := s.begin(ctx, token); ; {
		switch {
		case next.admit != nil:
			next = s.round(ctx, *next.admit)
		case next.ask != nil:
			next = s.askOldClient(ctx, next.ask)
		case next.wait != nil:
			next = s.awaitPage(ctx, next.wait)
		default:
			if s.parkedBy != nil && s.parkedBy != s.last {
				s.keep(ctx, s.parkedBy.guarded, s.last.ending, true, next.reply, next.err)
			}
			return s.present(next.reply, next.err)
		}
	}
}

// A server serves one request.
type server[R, Q any] struct {
	*Setup
	exchange Exchange[R, Q]

	// These are read when first needed, which for a plain call is never.
	described   *roundseal.Call
	describeErr error

	waitEnds time.Time // all the pages of one request share one wait

	// If the client's own token led to a page, and that is answered before this
	// request ends, a retry of the token must get what was sent in the end.
	parkedBy, last *round[R, Q]
}

// A step is what is to happen next. Unless one of the first three is set, the
// client gets the reply or the error.
type step[R, Q any] struct {
	admit *ticket       // run a round
	ask   *sealed[R, Q] // ask an old client
	wait  *waiting      // wait at a page

	reply Reply[R, Q]
	err   error
}

// end returns the step that ends the request with err.
func (*server[R, Q]) end(err error) step[R, Q] { return step[R, Q]{err: err} }

// firstCall is the ticket of a call that has no token.
var firstCall ticket

func (s *server[R, Q]) begin(ctx context.Context, token string) step[R, Q] {
	if token != "" {
		return step[R, Q]{admit: &ticket{token: token, answers: s.exchange.Answers()}}
	}
	if s.Pages != nil {
		// Before the gate and the handler, or a no could be skipped.
		if parked := s.findParked(ctx); parked != nil {
			return step[R, Q]{wait: parked}
		}
	}
	return step[R, Q]{admit: &firstCall}
}

// A round is one pass through admit, run and settle.
type round[R, Q any] struct {
	*server[R, Q]
	ticket
	guarded *roundseal.Round // nil on a first call, until it pauses
	resumed roundseal.Pause
	current *asking.Run
	ending  roundseal.Ending
}

// round runs the handler at most once.
func (s *server[R, Q]) round(ctx context.Context, t ticket) (next step[R, Q]) {
	r := &round[R, Q]{server: s, ticket: t}
	if err := r.admit(ctx); err != nil {
		next.reply, next.err = s.turnAway(ctx, t, err)
		return next
	}
	r.ending = roundseal.EndingUnknown // which stands if the handler panics
	defer func() { r.close(ctx, next) }()
	if next.err = r.start(ctx); next.err == nil {
		reply, err := r.run(ctx)
		if reply.Panicked {
			return s.end(err)
		}
		next = r.settle(ctx, reply, err)
	}
	r.ending = next.ending(ctx)
	return next
}

// ending returns how a round ended that came to this step.
func (s step[R, Q]) ending(ctx context.Context) roundseal.Ending {
	err := cmp.Or(s.err, s.reply.Err)
	switch {
	case s.reply.Paused || s.ask != nil || s.wait != nil:
		return roundseal.EndingPaused
	case err == nil:
		return roundseal.EndingFinished
	case cutShort(ctx, err):
		return roundseal.EndingUnknown
	}
	return roundseal.EndingFailed
}

// cutShort reports whether a handler failed because its client hung up. What it
// had set going may then still happen, so its outcome is unknown.
func cutShort(ctx context.Context, err error) bool {
	return ctx.Err() != nil && (errors.Is(err, ctx.Err()) || strings.Contains(err.Error(), ctx.Err().Error()))
}

// present turns a text for the model into a tool's isError result.
func (s *server[R, Q]) present(reply Reply[R, Q], err error) (Reply[R, Q], error) {
	if ours, ok := err.(*Error); ok && ours.Told { //nolint:errorlint // a handler's error passes through whole
		if result, isTool := s.exchange.Refusal(ours.Message); isTool {
			return Reply[R, Q]{Result: result, Err: ours}, nil
		}
	}
	return reply, err
}

// call describes the request. If Options.Principal fails, the caller is nobody,
// whom the guard refuses.
func (s *server[R, Q]) call(ctx context.Context) roundseal.Call {
	if s.described == nil {
		call, err := s.exchange.Call(ctx)
		if err != nil {
			s.log(ctx, slog.LevelError, call, "roundseal: Options.Principal failed", slog.String("error", err.Error()))
			call.Principal = &roundseal.Principal{}
		}
		s.described, s.describeErr = &call, err
	}
	return *s.described
}

// bug logs a mistake in the server's own code, and returns the error for the client.
func (s *server[R, Q]) bug(ctx context.Context, err error) error {
	s.log(ctx, slog.LevelError, s.call(ctx), "roundseal: the call failed because of a mistake in the handler's code", slog.String("error", err.Error()))
	return Opaque(err)
}
