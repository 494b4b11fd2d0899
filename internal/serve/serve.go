package serve

import (
	"context"
	"log/slog"
	"time"

	"github.com/roundseal/roundseal"
)

// Serve runs one request; token is its requestState. The error is either the
// handler's own or an [*Error].
//
// With an old client or a page, several rounds can happen here. They are the same
// rounds as a new client's, but their tokens never leave the server.
func Serve[R, Q any](ctx context.Context, setup *Setup, token string, exchange Exchange[R, Q]) (Reply[R, Q], error) {
	s := &server[R, Q]{Setup: setup, exchange: exchange}
	defer s.stopWaiting()
	for next := s.begin(ctx, token); ; s.stopWaiting() {
		switch {
		case next.admit != nil:
			next = s.round(ctx, *next.admit)
		case next.ask != nil:
			next = s.askOldClient(ctx, next.ask)
		case next.wait != nil:
			next = s.awaitPage(ctx, next.wait)
		default:
			return s.present(next.reply, next.err)
		}
	}
}

// MayRunAgain reports whether Serve can run the handler more than once for a request,
// given [Client.Old]. If not, it also looks up no tool once the handler has run.
func (s *Setup) MayRunAgain(old bool) bool { return old || s.Pages != nil }

// A server serves one request.
type server[R, Q any] struct {
	*Setup
	exchange Exchange[R, Q]

	// These are read when first needed, which for a plain call is never.
	described   *roundseal.Call
	describeErr error

	arrived time.Time // zero without pages
	wait    wait

	first round[R, Q] // which for most requests is the only one
}

// A step is what is to happen next. Unless one of the first three is set, the
// client gets the reply or the error.
type step[R, Q any] struct {
	admit *ticket       // run a round
	ask   *sealed[R, Q] // ask an old client
	wait  *atPage[R, Q] // wait at a page

	reply Reply[R, Q]
	err   error
}

// end returns the step that ends the request with err.
func (*server[R, Q]) end(err error) step[R, Q] { return step[R, Q]{err: err} }

// firstCall is the ticket of a call that has no token.
var firstCall ticket

func (s *server[R, Q]) begin(ctx context.Context, token string) step[R, Q] {
	if s.Pages != nil {
		s.arrived = time.Now()
	}
	if token != "" {
		unseen := func(sent time.Time) bool { return s.exchange.Client(ctx).refusedUnseen(sent, s.arrived) }
		return step[R, Q]{admit: &ticket{token: token, answers: s.exchange.Answers(), unseen: unseen}}
	}
	switch {
	case s.Pages == nil:
	case s.canPark(s.call(ctx).Principal):
		return s.lookUp(ctx) // before the gate and the handler, or a no could be skipped
	case s.describeErr != nil && s.Gate == nil: // a gate refuses every tool by itself
		return s.withoutLookup(ctx, s.describeErr)
	}
	return step[R, Q]{admit: &firstCall}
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

// misuse logs and counts a mistake in the server's set-up, and returns the error for the client.
func (s *server[R, Q]) misuse(ctx context.Context, err error) error {
	s.Guard.Fail(ctx, s.call(ctx), roundseal.CauseMisuse, err)
	return Opaque(err)
}
