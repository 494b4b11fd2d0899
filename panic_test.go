package roundseal_test

import (
	"bytes"
	"context"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/replay"
)

// panicking is a codec, a store and an Adjust, of which the method with this name panics.
type panicking struct {
	replay.Memory
	name string
}

func (p *panicking) in(name string) {
	if p.name == name {
		panic("a secret")
	}
}

func (p *panicking) Adjust(_ roundseal.Call, policy roundseal.Policy) roundseal.Policy {
	p.in("Adjust")
	return policy
}

func (p *panicking) Seal(ctx context.Context, state roundseal.State, aad string, who *roundseal.Principal) (string, error) {
	p.in("Seal")
	return testCodec.Seal(ctx, state, aad, who)
}

func (p *panicking) Unseal(ctx context.Context, token, aad string, who *roundseal.Principal) (roundseal.State, error) {
	p.in("Unseal")
	return testCodec.Unseal(ctx, token, aad, who)
}

func (p *panicking) Claim(ctx context.Context, id string, ttl time.Duration) (bool, error) {
	p.in("Claim")
	return p.Memory.Claim(ctx, id, ttl)
}

func (p *panicking) Get(ctx context.Context, id string) ([]byte, error) {
	p.in("Get")
	return p.Memory.Get(ctx, id)
}

func (p *panicking) Swap(ctx context.Context, id string, old, value []byte, ttl time.Duration) (bool, error) {
	p.in("Swap")
	return p.Memory.Swap(ctx, id, old, value, ttl)
}

func (p *panicking) config() roundseal.Config {
	return roundseal.Config{Codec: p, Replay: p, Adjust: p.Adjust, Audience: "bank"}
}

func wantPanicLogged(t *testing.T, log *bytes.Buffer, phrase string) {
	t.Helper()
	if text := log.String(); !strings.Contains(text, phrase) || !strings.Contains(text, "panic_test.go") || strings.Contains(text, "a secret") {
		t.Errorf("want %q, its place and no value in %s", phrase, text)
	}
}

func TestAPanicFailsAPause(t *testing.T) {
	for name, cause := range map[string]roundseal.Cause{"Adjust": roundseal.CauseMisuse, "Seal": roundseal.CauseCodec} {
		w := watch((&panicking{name: name}).config())
		_, err := w.tryPause(transfer, roundseal.Pause{})
		w.wantFailure(t, err, cause)
		wantPanicLogged(t, &w.log, "panicked")
	}
}

func TestAPanicFailsARetryAndLeavesItsToken(t *testing.T) {
	for name, cause := range map[string]roundseal.Cause{"Adjust": roundseal.CauseMisuse, "Unseal": roundseal.CauseCodec, "Claim": roundseal.CauseStore} {
		p := new(panicking)
		w := watch(p.config())
		retry := w.pause(transfer)
		p.name = name
		w.wantFailure(t, w.resume(retry), cause)
		wantPanicLogged(t, &w.log, "panicked")
		if p.name = ""; w.resume(retry) != nil {
			t.Errorf("a panic in %s spent the token", name)
		}
	}
}

func TestAPanicIsAnErrorOfRecords(t *testing.T) {
	for _, name := range []string{"Seal", "Swap", "Get", "Unseal"} {
		records := must(watch((&panicking{name: name}).config()).Records("notes"))
		_, _, err := records.Swap(t.Context(), "id", roundseal.Record{}, []byte("value"), time.Hour)
		if err == nil {
			_, err = records.Get(t.Context(), "id")
		}
		if err == nil || !strings.Contains(err.Error(), "panicked") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAPanicInAdjustIsLoggedInARoundThatOnlyReadsItsPolicy(t *testing.T) {
	w := watch((&panicking{name: "Adjust"}).config())
	round := must(w.Begin(t.Context(), transfer))
	if got := round.Policy(); got.TTL != 10*time.Minute {
		t.Error(got)
	}
	wantPanicLogged(t, &w.log, "Config.Adjust")
	_, err := round.Pause(t.Context(), roundseal.Pause{})
	w.wantFailure(t, err, roundseal.CauseMisuse)
}

func TestAPanicInObserveChangesNoOutcome(t *testing.T) {
	w := new(watched)
	w.Guard = must(roundseal.NewGuard(roundseal.Config{
		Logger:  slog.New(slog.NewJSONHandler(&w.log, nil)),
		Observe: func(context.Context, roundseal.Event) { panic("a secret") },
	}))
	retry := w.pause(transfer)
	if err := w.resume(retry); err != nil {
		t.Error(err)
	}
	wantReason(t, w.resume(retry), roundseal.ReasonReplayed)
	wantPanicLogged(t, &w.log, "Config.Observe panicked")
}

type panickingCheck struct{ replay.Memory }

func (*panickingCheck) Check(context.Context) ([]string, error) { panic("a secret") }

func TestAPanicInAStoresCheckIsLogged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := watch(keepingConfig(new(panickingCheck)))
		synctest.Wait()
		w.resumed(t)
		synctest.Wait()
		wantPanicLogged(t, &w.log, "Check panicked")
	})
}
