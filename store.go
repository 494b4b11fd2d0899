package roundseal

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"time"

	"github.com/roundseal/roundseal/internal/panics"
	"github.com/roundseal/roundseal/internal/storehint"
	"github.com/roundseal/roundseal/replay"
)

const (
	// clockSkew is how long a claim outlives its token, for replicas whose
	// clocks are behind.
	clockSkew    = time.Minute
	storeTimeout = 5 * time.Second
)

// storeContext returns the context for one operation of the store.
func (g *Guard) storeContext(ctx context.Context) (context.Context, context.CancelFunc) {
	if _, inMemory := g.config.Replay.(*replay.Memory); inMemory {
		return ctx, func() {} // a timer would cost more than the operation
	}
	return context.WithTimeout(ctx, storeTimeout)
}

// errHungUp is no failure of the server's, whatever the store made of it.
var errHungUp = fmt.Errorf("roundseal: the client hung up: %w", context.Canceled)

func storeFailure(ctx context.Context, err error) error {
	switch {
	case errors.Is(ctx.Err(), context.Canceled):
		return errHungUp
	case errors.As(err, new(failure)):
		return err
	case errors.Is(err, storehint.ErrShare):
		return failure{CauseCallerLimit, fmt.Errorf("roundseal: %w", err)}
	}
	return failure{CauseStore, fmt.Errorf("roundseal: the store failed: %w", err)}
}

// claimLife returns how long the claim of a token must last from now.
func claimLife(expiresAt time.Time) time.Duration {
	return min(max(time.Until(expiresAt), 0), math.MaxInt64-clockSkew) + clockSkew
}

func (g *Guard) claim(ctx context.Context, caller *Principal, state State, event *Event) error {
	if g.config.Replay == nil {
		return failure{CauseMisuse, errors.New("roundseal: the token was sealed as single-use, but this guard has no store: keep Config.Replay until such tokens have expired")}
	}
	ctx, cancel := g.storeContext(storehint.For(ctx, (*storehint.Who)(caller), storehint.Vital))
	defer cancel()
	start := time.Now()
	first, err := panics.Call("Claim", func() (bool, error) { return g.config.Replay.Claim(ctx, state.ID, claimLife(state.ExpiresAt)) })
	event.ClaimTime = max(time.Since(start), time.Nanosecond)
	if err != nil {
		return storeFailure(ctx, err)
	}
	g.checkStore() // if it was down at start-up
	switch {
	case !first:
		return ReasonReplayed
	case time.Since(state.ExpiresAt) > storeTimeout:
		// After a stall this long, an earlier claim may have run out.
		return ReasonExpired
	}
	return nil
}

// A checker is a store that can say how it might lose a claim.
type checker interface {
	Check(context.Context) (risks []string, err error)
}

// checkStore logs the store's risks, in the background. It asks at start-up and,
// if that fails, once more after the store has answered a claim.
func (g *Guard) checkStore() {
	store, ok := g.config.Replay.(checker)
	if !ok || !g.checkDue.Load() || !g.checkDue.Swap(false) {
		return
	}
	go func() {
		ctx, cancel := context.WithTimeout(storehint.AskAboutRecords(context.Background()), storeTimeout)
		defer cancel()
		risks, err := panics.Call("Check", func() ([]string, error) { return store.Check(ctx) })
		if errors.Is(err, storehint.ErrRefused) {
			g.config.Logger.Warn("roundseal: the store lacks a command", slog.String("error", err.Error()))
			err = nil
		}
		switch {
		case err != nil && !g.checkFailed.Swap(true):
			g.checkDue.Store(true)
		case err != nil:
			g.config.Logger.Warn("roundseal: cannot tell whether the store could lose claims", slog.String("error", err.Error()))
		case len(risks) > 0:
			g.config.Logger.Warn("roundseal: the store could lose claims, and then a used token would work again", slog.Any("risks", risks))
		}
	}()
}
