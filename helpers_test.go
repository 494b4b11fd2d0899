package roundseal_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"log/slog"
	"testing"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/keys"
)

var (
	alice     = &roundseal.Principal{Issuer: "https://idp.example", Subject: "alice"}
	secret    = []byte("PUBLIC-TEST-KEY-NOT-SECRET-01...")
	testKey   = must(keys.New("k", secret))
	testKeys  = must(keys.Static(testKey))
	testCodec = roundseal.NewAEADCodec(testKeys)
	testState = roundseal.State{
		Continuation: json.RawMessage(`{"step":1}`), Method: "tools/call", Round: 1,
		ExpiresAt: time.UnixMilli(4102444800000), ID: "id", ArgumentsHash: "hash",
	}
	transfer = roundseal.Call{
		Method: "tools/call", ProtocolVersion: "2026-07-28", Target: "transfer",
		Arguments: json.RawMessage(`{"amount":1,"to":"bob"}`), Principal: alice,
	}
)

const transferAAD = "tools/call\x002026-07-28\x00transfer"

// In FIPS mode the generator seeds itself from the clock's jitter, and a synctest
// bubble has none.
func init() { _ = rand.Text() }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func wantReason(t *testing.T, err error, want roundseal.Reason) {
	t.Helper()
	if got, _ := errors.AsType[roundseal.Reason](err); got != want || !errors.Is(err, roundseal.ErrRejected) {
		t.Errorf("got %v, want a rejection for %s", err, want)
	}
}

// sealPlaintext makes an authentic token, for an empty aad and no principal.
func sealPlaintext(plaintext []byte) string {
	sealed := testKey.AEAD().Seal(nil, nil, plaintext, []byte("0\x00\x001\x00k\x009\x00anonymous"))
	b64 := base64.RawURLEncoding.EncodeToString
	return "1.aw." + b64(sealed[:12]) + "." + b64(sealed[12:])
}

type provider struct {
	current func() (keys.Key, error)
	resolve func(string) (keys.Key, bool)
}

func (p provider) Current() (keys.Key, error)         { return p.current() }
func (p provider) Resolve(id string) (keys.Key, bool) { return p.resolve(id) }

type storeFunc func(context.Context, string, time.Duration) (bool, error)

func (f storeFunc) Claim(ctx context.Context, id string, ttl time.Duration) (bool, error) {
	return f(ctx, id, ttl)
}

// A watched guard records its log and events. It is for one goroutine.
type watched struct {
	*roundseal.Guard
	log    bytes.Buffer
	events []roundseal.Event
}

func watch(config roundseal.Config) *watched {
	w := new(watched)
	config.Logger = slog.New(slog.NewJSONHandler(&w.log, nil))
	config.Observe = func(_ context.Context, e roundseal.Event) { w.events = append(w.events, e) }
	w.Guard = must(roundseal.NewGuard(config))
	w.log.Reset()
	return w
}

func (w *watched) tryPause(call roundseal.Call, pause roundseal.Pause) (roundseal.Call, error) {
	round, err := w.Begin(context.Background(), call)
	if err == nil {
		call.Token, err = round.Pause(context.Background(), pause)
	}
	return call, err
}

// pause pauses call and returns its retry.
func (w *watched) pause(call roundseal.Call) roundseal.Call {
	return must(w.tryPause(call, roundseal.Pause{State: "private-state"}))
}

func (w *watched) resume(call roundseal.Call) error {
	_, err := w.Begin(context.Background(), call)
	return err
}

func (w *watched) wantFailure(t *testing.T, err error, cause roundseal.Cause) {
	t.Helper()
	last := w.events[len(w.events)-1]
	if err == nil || errors.Is(err, roundseal.ErrRejected) || last.Outcome != roundseal.OutcomeFailed || last.Cause != cause {
		t.Errorf("got %v and %+v, want a failure for %s", err, last, cause)
	}
}
