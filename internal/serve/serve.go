package serve

import (
	"cmp"
	"context"
	"encoding/json"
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
	if token != "" {
		return s.present(s.serve(ctx, ticket{token: token, answers: exchange.Answers()}))
	}
	if setup.Pages != nil {
		// Before the gate and the handler, or a no could be skipped.
		if s.atPage = s.findParked(ctx); s.atPage != nil {
			return s.present(s.serve(ctx, ticket{}))
		}
	}

	// A first call has nothing to admit, and meets the guard only if it pauses. So
	// one that does not costs next to nothing, and is never refused.
	s.in.current = asking.First(setup.Guard.Audits())
	reply, err := s.run(ctx)
	if s.in.current.FinishUnused() && err == nil && reply.Err == nil && !reply.Paused || reply.Panicked {
		return reply, err
	}
	if reply, err = s.settle(ctx, reply, err); s.forClient != nil || s.atPage != nil {
		reply, err = s.goOn(ctx, reply)
	}
	return s.present(reply, err)
}

// A server serves one request.
type server[R, Q any] struct {
	*Setup
	exchange Exchange[R, Q]

	// These are read when first needed, which for a plain call is never.
	described   *roundseal.Call
	describeErr error

	in        admitted
	forClient *sending // set by settle for a pause that an old client must be asked
	atPage    *waiting // set for a call that is parked
	waitEnds  time.Time

	ending roundseal.Ending // of the last round
}

// A ticket is what a round is admitted with.
type ticket struct {
	token   string
	answers map[string]json.RawMessage
	own     bool       // the token never left the server
	page    *collected // set if a page gave the answers
}

// goOn gets the answers to a first pause that does not go out in the result.
func (s *server[R, Q]) goOn(ctx context.Context, pause Reply[R, Q]) (none Reply[R, Q], err error) {
	var next ticket
	if s.forClient != nil {
		if next, err = s.askOldClient(ctx, pause); err != nil {
			return none, err
		}
	}
	return s.serve(ctx, next)
}

// serve runs resumed rounds, from next or from the page that the call is waiting
// at, until the client is due a reply.
func (s *server[R, Q]) serve(ctx context.Context, next ticket) (reply Reply[R, Q], err error) {
	for {
		if s.atPage != nil {
			if next, reply, err = s.awaitPage(ctx); next.token == "" {
				return reply, err
			}
		}
		s.atPage, s.forClient = nil, nil
		reply, err = s.round(ctx, next)
		if resumed := s.in.round; !next.own && s.atPage != nil {
			// Its kept reply says that the page is waiting. If the page is answered
			// before this request ends, a retry must get what was sent instead.
			defer func() {
				if s.in.round != nil && s.in.round != resumed {
					s.keep(ctx, resumed, true, reply, err)
				}
			}()
		}
		switch {
		case s.forClient != nil:
			if next, err = s.askOldClient(ctx, reply); err != nil {
				return Reply[R, Q]{}, err
			}
		case s.atPage == nil:
			return reply, err
		}
	}
}

// round resumes the call, and runs the handler at most once.
func (s *server[R, Q]) round(ctx context.Context, t ticket) (reply Reply[R, Q], err error) {
	if err := s.admit(ctx, t); err != nil {
		return s.turnAway(ctx, t, err)
	}
	s.ending = roundseal.EndingUnknown // which stands if the handler panics
	defer func() { s.close(ctx, reply, err) }()
	if err = s.start(ctx); err == nil {
		reply, err = s.run(ctx)
		if reply.Panicked {
			return Reply[R, Q]{}, err
		}
		reply, err = s.settle(ctx, reply, err)
	}
	switch {
	case reply.Paused || s.atPage != nil:
		s.ending = roundseal.EndingPaused
	case err == nil && reply.Err == nil:
		s.ending = roundseal.EndingFinished
	case !cutShort(ctx, cmp.Or(err, reply.Err)):
		s.ending = roundseal.EndingFailed
	}
	return reply, err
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
