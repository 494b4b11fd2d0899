package e2e

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/ask"
	"github.com/roundseal/roundseal/internal/testkit/rawclient"
	"github.com/roundseal/roundseal/replay"
)

func TestAClientThatCannotBeAskedIsLoggedAndCounted(t *testing.T) {
	inEachEra(t, withRelay(kinds[:3]), func(r *rig) {
		r.first.Capabilities = `{}`
		want := 0
		for _, handler := range r.styles(transferWithAsk, transferByHand) {
			r.talk(roundseal.Config{}, handler).call()
			if want++; r.sdk == relay {
				continue
			}
			r.serve(roundseal.Config{}, handler)
			stateless := r.first
			stateless.Version = old
			r.send(stateless)
			want++
		}
		if got := r.seen.count(roundseal.CauseCannotAsk); got != want || strings.Count(r.log.String(), "cause=cannot_ask") != want {
			r.Errorf("%d events; logged %s", got, r.log)
		}
	})
}

func TestAnOldClientIsWaitedForNoLongerThanTheTokenLives(t *testing.T) {
	onEach(t, withRelay(kinds[:2]), func(r *rig) {
		r.version = old
		for _, handler := range r.styles(transferWithAsk, transferByHand) {
			p := r.talk(roundseal.Config{Policy: roundseal.Policy{TTL: 300 * time.Millisecond}}, handler)
			r.wantIn(p.call(silence).Error.Message, "expired")
		}
	})
}

// A stalledStore's claims end only with their context.
type stalledStore struct{ claiming chan struct{} }

func (s stalledStore) Claim(ctx context.Context, _ string, _ time.Duration) (bool, error) {
	s.claiming <- struct{}{}
	<-ctx.Done()
	return false, ctx.Err()
}

var _ replay.Store = stalledStore{}

func TestHangingUpDuringAClaimIsNoFailure(t *testing.T) {
	r, config, store := newRig(t, "mcpgo", "tool"), fleet(), stalledStore{make(chan struct{})}
	config.Replay = store
	r.serve(config, new(action).after(require))
	retry := r.first.Retry(r.asks(r.first, "confirm"), giveConfirm)
	ctx, hangUp := context.WithCancel(t.Context())
	go func() { <-store.claiming; hangUp() }()
	_, _ = rawclient.Send(ctx, http.DefaultClient, r.url, retry)
	eventually(t, func() bool { return r.seen.count(roundseal.OutcomeAbandoned)+r.seen.count(roundseal.OutcomeFailed) > 0 })
	if r.seen.count(roundseal.OutcomeFailed) > 0 || r.log.String() != "" {
		t.Errorf("logged %s", r.log)
	}
}

func eventually(t *testing.T, done func() bool) {
	t.Helper()
	for end := time.Now().Add(time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(end) {
			t.Fatal("it never happened")
		}
	}
}

func TestAHandlersErrorIsNotLostToAPause(t *testing.T) {
	onEach(t, kinds, func(r *rig) {
		r.serve(roundseal.Config{}, new(action).after(func(ctx context.Context) error { return fmt.Errorf("transfer: %v", require(ctx)) })) //nolint:errorlint // as handlers do
		r.asks(r.first, "confirm")
		r.neverLogged("another error")

		r.serve(roundseal.Config{}, new(action).after(func(ctx context.Context) error {
			_ = require(ctx)
			return errors.New("the ledger is down")
		}))
		r.asks(r.first, "confirm")
		r.logged("the ledger is down", "key=confirm")

		r.serve(roundseal.Config{}, new(action).after(func(ctx context.Context) error {
			return fmt.Errorf("both: %w", errors.Join(require(ctx), errors.New("the rates are down")))
		}))
		r.asks(r.first, "confirm")
		r.logged("the rates are down")

		r.serve(roundseal.Config{}, new(action).after(func(context.Context) error { return ask.ErrPaused }))
		r.send(r.first)
		r.logged("no question pending")
	})
}

func TestBadTokensDoNotFloodTheLog(t *testing.T) {
	r := newRig(t, "gosdk", "tool")
	guard := r.guard(roundseal.Config{})
	for range 10_000 {
		_, _ = guard.Begin(t.Context(), roundseal.Call{Token: "junk"})
	}
	if lines, events := strings.Count(r.log.String(), "\n"), r.seen.count(roundseal.OutcomeRejected); lines != 101 || events != 10_000 {
		t.Errorf("%d lines, %d events", lines, events)
	}
}
