package e2e

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/ask"
	"github.com/roundseal/roundseal/e2e/internal/fixture"
	"github.com/roundseal/roundseal/keyring"
	"github.com/roundseal/roundseal/keys"
	"github.com/roundseal/roundseal/replay"
)

// The files in testdata/frozen are what released versions wrote. If a test here
// fails, mend the code: never the file.

func frozen(name string) string {
	return strings.TrimSpace(string(must(os.ReadFile("../testdata/frozen/" + name))))
}

func frozenKeys(name string) keys.Provider { return must(keyring.Parse(frozen(name))) }

func TestFrozenTokensOpen(t *testing.T) {
	caller := &roundseal.Principal{Issuer: "https://idp.example", Subject: "zoë 🙂", Client: "app"}
	want := roundseal.State{
		Continuation: json.RawMessage(`{"step":["é",9007199254740993]}`), Method: "tools/call", Round: 2,
		ExpiresAt: time.UnixMilli(7258118400123), ID: "frozen", ArgumentsHash: "hash",
	}
	for token, ring := range map[string]string{"direct.token": "keyring.json", "derived.token": "keyring.json", "bare.token": "secrets.txt"} {
		got, err := roundseal.NewAEADCodec(frozenKeys(ring)).Unseal(t.Context(), frozen(token), "frozen", caller)
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %+v, %v", token, got, err)
		}
	}
	if id := must(frozenKeys("keyring.json").Current()).ID(); !strings.HasPrefix(id, "derived~") {
		t.Errorf("%s seals", id)
	}
}

func frozenConfig() roundseal.Config {
	return roundseal.Config{Keys: frozenKeys("keyring.json"), Replay: replay.NewMemory(0), Audience: "bank"}
}

// everyKindOfEntry leaves a pause with state that is not UTF-8, a carried answer,
// a form, a memo, a visit, a refusal and an open question.
func everyKindOfEntry(ctx context.Context, in input) (output, error) {
	if in.State == "" {
		return output{State: "own\xff", Questions: questions{"hand": fixture.Form("Note?", "note", "string")}}, nil
	}
	to, err := ask.Form[account](ctx, "account", "Which account?", ask.Choices("iban", "DE89", "FR14"))
	if err != nil {
		return output{}, err
	}
	quote, _ := ask.Memo(ctx, "quote", func() (string, error) { return rand.Text(), nil })
	_ = ask.Visit(ctx, "pay", "Pay", "https://pay.example/1", func(context.Context) (bool, error) { return true, nil })
	tip := ask.Confirm(ctx, "tip", "Add a tip?")
	if err := ask.Confirm(ctx, "confirm", "Send to "+to.IBAN+"?"); err != nil {
		return output{}, err
	}
	note := fixture.Convert[struct{ Content struct{ Note string } }](in.Answers["hand"]).Content.Note
	return output{Text: fmt.Sprintf("%q, %s, %s, %s, %v", in.State, note, to.IBAN, quote, tip)}, nil
}

func TestAFrozenPauseResumes(t *testing.T) {
	onEach(t, kinds[:1], func(r *rig) {
		r.serve(frozenConfig(), everyKindOfEntry)
		last := r.first
		last.Arguments, last.State, last.Answers = `{"to":"é","amount":1.50,"id":9007199254740993}`, frozen("pause.token"), giveConfirm
		r.finishes(last, `"own\xff", rent, DE89, A5GCSCFEGZZ2TWUXSR4QJ6XSLS, the user declined`)
	})
}

func TestAFrozenReusablePauseResumesWithoutAStore(t *testing.T) {
	config := frozenConfig()
	config.Replay, config.Policy.Reusable = nil, true
	round := must(must(roundseal.NewGuard(config)).Begin(t.Context(), roundseal.Call{Method: "prompts/get", Target: "op", Token: frozen("reusable.token")}))
	if pause, _ := round.Resumed(); pause.State != "own" {
		t.Errorf("%+v", pause)
	}
}
