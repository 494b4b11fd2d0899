package roundseal

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/roundseal/roundseal/internal/format/arghash"
	"github.com/roundseal/roundseal/internal/format/continuation"
	"github.com/roundseal/roundseal/internal/history"
)

// A Pause is what an adapter has a call carry from one round to the next.
type Pause struct {
	// State is the handler's own. Any string comes back byte for byte.
	State string

	// Asked holds the key of each input request, and its method. An adapter
	// passes on only the answers that match it.
	Asked map[string]string

	// Journal is JSON for a layer such as package ask, kept apart from State.
	Journal json.RawMessage

	// SingleUse makes the token single-use even under [Policy.Reusable]. From
	// [Round.Resumed], it is set if the token was single-use although the policy
	// is Reusable.
	SingleUse bool
}

// A Round is one request of a call, from [Guard.Begin] to its reply. It is for adapters.
type Round struct {
	guard *Guard
	call  Call

	opened    State // zero on a first call
	resumed   Pause
	singleUse bool
	sealed    State // zero until the round has paused
	paused    atomic.Bool
	history   *history.Writer // nil unless it came from Resume

	policyOnce   sync.Once
	policy       Policy
	policyErr    error
	policyLogged atomic.Bool
}

// Resumed returns the pause that this round resumes, or false on a first call.
func (r *Round) Resumed() (Pause, bool) { return r.resumed, r.opened.Round > 0 }

// ID returns the id of the token that this round resumes, or "" on a first call.
// It is no secret.
func (r *Round) ID() string { return r.opened.ID }

// Next returns the ID that the next round will have, and the time by which it
// must begin. Call it after [Round.Pause] has succeeded.
func (r *Round) Next() (id string, expiresAt time.Time) { return r.sealed.ID, r.sealed.ExpiresAt }

// Policy returns the policy of this call. If [Config.Adjust] gave a wrong one or
// panicked, it returns [Config.Policy], and [Round.Pause] fails.
func (r *Round) Policy() Policy {
	policy, err := r.readPolicy()
	if err == nil {
		return policy
	}
	if !r.policyLogged.Swap(true) { // a round that never pauses would not tell of it
		r.guard.log(context.Background(), slog.LevelError, "roundseal: a call has no policy of its own, so it cannot pause", r.call,
			slog.String("callback", "Adjust"), slog.String("error", err.Error()))
	}
	return r.guard.config.Policy
}

func (r *Round) readPolicy() (Policy, error) {
	r.policyOnce.Do(func() { r.policy, r.policyErr = r.guard.policyFor(r.call) })
	return r.policy, r.policyErr
}

// Pause seals pause and returns the token to send as requestState. It succeeds at
// most once. Past [Policy.MaxRounds] it fails with [ErrRoundLimit], so that
// nobody is asked a question whose answer cannot count. It logs its errors,
// which are the server's business and not the client's.
func (r *Round) Pause(ctx context.Context, pause Pause) (token string, err error) {
	if r.paused.Swap(true) {
		err = failure{CauseMisuse, errors.New("roundseal: this round has already paused: call Begin for each request")}
	} else {
		r.sealed, token, err = r.seal(ctx, pause)
		r.paused.Store(err == nil) // so that a smaller state can be tried
	}
	r.guard.report(ctx, r.call, Event{Outcome: OutcomePaused, Method: r.call.Method, TokenSize: len(token)}, err)
	return token, err
}

// Fits reports whether pause is small enough for [Round.Pause]. It seals pause
// to find out, and logs nothing. Any other fault is left for Pause to report.
func (r *Round) Fits(ctx context.Context, pause Pause) bool {
	_, _, err := r.seal(ctx, pause)
	return !errors.Is(err, ErrTooLarge)
}

func (r *Round) seal(ctx context.Context, pause Pause) (none State, token string, err error) {
	if err := r.call.checkSubject(); err != nil {
		return none, "", err
	}
	aad, ok := r.call.aad()
	if !ok {
		return none, "", failure{CauseMisuse, errors.New("roundseal: Call.Method or Call.ProtocolVersion holds a NUL: only Target may")}
	}
	policy, err := r.readPolicy()
	switch {
	case err != nil:
		return none, "", err
	case pause.SingleUse && r.guard.config.Replay == nil:
		return none, "", failure{CauseMisuse, errors.New("roundseal: this pause is single-use even under Policy.Reusable, as one with a Require is, but there is no store: set Config.Replay")}
	case r.opened.Round >= policy.MaxRounds:
		return none, "", failure{CauseRoundLimit, fmt.Errorf("%w of %d: ask less often or raise Policy.MaxRounds", ErrRoundLimit, policy.MaxRounds)}
	}
	carried, err := continuation.Continuation{
		Audience: r.guard.config.Audience, Reusable: policy.Reusable && !pause.SingleUse,
		State: pause.State, Asked: pause.Asked, Journal: pause.Journal,
	}.Encode()
	if err != nil {
		return none, "", failure{CauseMisuse, fmt.Errorf("roundseal: %w", err)}
	}
	state := State{
		Continuation:  carried,
		Method:        r.call.Method,
		Round:         r.opened.Round + 1,
		ExpiresAt:     time.Now().Add(policy.TTL),
		ID:            newTokenID(),
		ArgumentsHash: r.opened.ArgumentsHash,
	}
	if state.ArgumentsHash == "" {
		state.ArgumentsHash = arghash.Sum(r.call.Arguments)
	}
	token, err = r.guard.config.Codec.Seal(ctx, state, aad, r.call.Principal)
	switch {
	case errors.Is(err, ErrTooLarge):
		return none, "", failure{CauseTooLarge, err}
	case err != nil:
		return none, "", failure{CauseCodec, err}
	case token == "":
		// The retry would look like a first call.
		return none, "", failure{CauseCodec, errors.New("roundseal: Config.Codec sealed an empty token")}
	}
	return state, token, nil
}

func newTokenID() string {
	var id [16]byte
	rand.Read(id[:])
	return base64.RawURLEncoding.EncodeToString(id[:])
}
