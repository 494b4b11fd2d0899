package roundseal_test

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"testing"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/replay"
)

// Fixed, because every fuzzing process must know the one spelling that may open.
const authentic = "1.aw.bRwDqiRlGMwifT0u.QjziTvVRH_y-fGZVc4ETwRh8EK9HDzRsF8CCBA"

func FuzzToken(f *testing.F) {
	for _, seed := range []string{authentic, authentic + "=", authentic + "\n", "0" + authentic, authentic[:30] + "\r\n" + authentic[30:], "1...", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, token string) {
		_, err := testCodec.Unseal(t.Context(), token, "", nil)
		if (err == nil) != (token == authentic) || err != nil && !errors.Is(err, roundseal.ErrRejected) {
			t.Errorf("%q: %v", token, err)
		}
	})
}

// passThrough hands a guard whatever state it holds.
type passThrough struct {
	roundseal.Codec
	state roundseal.State
}

func (p passThrough) Unseal(context.Context, string, string, *roundseal.Principal) (roundseal.State, error) {
	return p.state, nil
}

func FuzzPlaintext(f *testing.F) {
	for _, seed := range badPlaintexts {
		f.Add([]byte(seed))
	}
	f.Add([]byte(`{"continuation":{"v":1,"aud":"a","state":{"b64":"_w"},"asked":["k","m"],"journal":[1]},"method":"tools/call","round":1,` +
		`"expiresAtMs":4102444800000,"jti":"\u0069d","argumentsHash":"RBNvo1WzZ4oRRq0W9-hknpT7T8If536DEMBg9hyq_4o"}`))
	f.Add([]byte(` {"continuation":null, "round":-0, "jti":null} `))
	f.Fuzz(func(t *testing.T, plaintext []byte) {
		state, err := testCodec.Unseal(t.Context(), sealPlaintext(plaintext), "", nil)
		if err != nil {
			wantReason(t, err, roundseal.ReasonMalformed)
			return
		}
		// Another parser reads the same.
		var want struct {
			Continuation               json.RawMessage
			Method, JTI, ArgumentsHash string
			Round                      int
			ExpiresAtMs                *int64
		}
		if err := json.Unmarshal(plaintext, &want); err != nil || string(want.Continuation) != string(state.Continuation) ||
			want.Method != state.Method || want.JTI != state.ID || want.ArgumentsHash != state.ArgumentsHash || want.Round != state.Round ||
			want.ExpiresAtMs != nil && *want.ExpiresAtMs != state.ExpiresAt.UnixMilli() {
			t.Fatalf("got %+v; encoding/json has %+v, %v", state, want, err)
		}

		// What a guard resumes, it can pause with again.
		call := roundseal.Call{Method: "tools/call", Token: "any"}
		round, err := watch(roundseal.Config{Codec: passThrough{state: state}, Audience: "a", Replay: replay.NewMemory(1)}).Begin(t.Context(), call)
		if err != nil {
			if !errors.Is(err, roundseal.ErrRejected) {
				t.Fatal(err)
			}
			return
		}
		pause, _ := round.Resumed()
		guard := watch(roundseal.Config{})
		retry, err := guard.tryPause(transfer, pause)
		if errors.Is(err, roundseal.ErrTooLarge) {
			return
		}
		again, _ := must(guard.Begin(t.Context(), must(retry, err))).Resumed()
		if len(pause.Asked) == 0 {
			pause.Asked = nil
		}
		if !reflect.DeepEqual(again, pause) {
			t.Errorf("%+v came back as %+v", pause, again)
		}
	})
}
