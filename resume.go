package roundseal

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/roundseal/roundseal/internal/format/arghash"
	"github.com/roundseal/roundseal/internal/format/continuation"
)

// Begin is for adapters. It starts a round of call. A call without a token is
// never refused.
//
// With a token, Begin checks seal, method, expiry, round, audience and
// arguments. It claims the token last, so that a mismatched retry does not
// spend it; once claimed, it stays spent whatever the handler does. An error
// that matches [ErrRejected] means "no". Any other, such as a store's outage,
// means "could not tell". Begin has logged either.
//
// Begin ignores [Policy.KeepResult]: see [Guard.Resume].
func (g *Guard) Begin(ctx context.Context, call Call) (*Round, error) {
	return g.begin(ctx, call, (*Round).spend)
}

// begin checks all but time and single use, which it leaves to admit.
func (g *Guard) begin(ctx context.Context, call Call, admit func(*Round, context.Context, *Event) error) (*Round, error) {
	call.Principal = clonePrincipal(call.Principal)
	round := &Round{guard: g, call: call}
	if call.Token == "" {
		return round, nil
	}
	event := Event{Outcome: OutcomeResumed, Method: call.Method, TokenSize: len(call.Token)}
	err := round.open(ctx)
	if err == nil {
		err = admit(round, ctx, &event)
	}
	g.report(ctx, call, event, err)
	if err != nil {
		return nil, err
	}
	return round, nil
}

// open checks that the token is authentic, and for this call at this service.
func (r *Round) open(ctx context.Context) error {
	state, err := r.guard.unseal(ctx, r.call)
	if err != nil {
		return err
	}
	carried, err := continuation.Decode(state.Continuation)
	if err != nil || state.ID == "" || state.ExpiresAt.IsZero() || state.ArgumentsHash == "" || state.Round < 1 {
		return ReasonMalformed
	}
	policy, err := r.readPolicy()
	if err != nil {
		return err
	}
	if state.Method != r.call.Method {
		return ReasonUnauthentic
	}
	r.opened, r.resumed = state, Pause{State: carried.State, Asked: carried.Asked, Journal: carried.Journal}
	// What paused as single-use stays so, whatever this replica makes of this retry.
	r.singleUse = !policy.Reusable || !carried.Reusable
	r.resumed.SingleUse = policy.Reusable && r.singleUse

	var mismatch Reason
	switch {
	case state.Round > policy.MaxRounds:
		mismatch = ReasonRounds
	case carried.Audience != r.guard.config.Audience:
		mismatch = ReasonAudience
	case state.ArgumentsHash != arghash.Sum(r.call.Arguments):
		mismatch = ReasonArguments
	default:
		return nil
	}
	if r.expired() {
		return ReasonExpired
	}
	return mismatch
}

func (r *Round) expired() bool { return !time.Now().Before(r.opened.ExpiresAt) }

// spend checks the token's time and claims it.
func (r *Round) spend(ctx context.Context, event *Event) error {
	if r.expired() {
		return ReasonExpired
	}
	if !r.singleUse {
		return nil
	}
	return r.guard.claim(ctx, r.call.Principal, r.opened, event)
}

func (g *Guard) unseal(ctx context.Context, call Call) (State, error) {
	if err := call.checkSubject(); err != nil {
		return State{}, err
	}
	aad, ok := call.aad()
	if !ok {
		return State{}, ReasonMalformed
	}
	state, err := g.config.Codec.Unseal(ctx, call.Token, aad, call.Principal)
	if err == nil {
		return state, nil
	}
	if !errors.Is(err, ErrRejected) {
		return State{}, failure{CauseCodec, fmt.Errorf("roundseal: the codec could not judge the token: %w", err)}
	}
	if _, explained := errors.AsType[Reason](err); !explained {
		return State{}, ReasonUnauthentic
	}
	return State{}, err
}
