package e2e

import (
	"context"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/e2e/internal/fixture"
	"github.com/roundseal/roundseal/keys"
	"github.com/roundseal/roundseal/replay"
)

// behaviours holds for every SDK and the relay, each kind of operation and each style of handler.
var behaviours = map[string]func(r *rig, transfer fixture.Handler){
	"an anonymous flow finishes": func(r *rig, _ fixture.Handler) {
		r.first.User = ""
		r.finishes(r.final(), "to DE89")
	},
	"answers on a first call are dropped": func(r *rig, _ fixture.Handler) {
		r.first.Answers = giveBoth
		r.asks(r.first, "account")
	},
	"an answer ahead of its question is dropped": func(r *rig, _ fixture.Handler) {
		second := r.asks(r.first.Retry(r.asks(r.first, "account"), giveBoth), "confirm")
		r.asks(r.first.Retry(second, ""), "confirm")
	},
	"an earlier answer cannot be overwritten": func(r *rig, _ fixture.Handler) {
		final := r.final()
		final.Answers = strings.Replace(giveBoth, "DE89", "EVIL", 1)
		r.finishes(final, "to DE89")
	},
	"an answer of another kind is dropped": func(r *rig, _ fixture.Handler) {
		answers := []string{`{"roots":[]}`, `{"role":"user","model":"m","content":{"type":"text","text":"yes"}}`}
		if r.sdk != "gosdk" { // go-sdk refuses these by itself
			answers = append(answers, `5`, `null`, `{}`, `{"action":5}`)
		}
		final := r.final()
		for _, answer := range answers {
			final.Answers = `{"confirm":` + answer + `}`
			final.State = r.asks(final, "confirm").Result.RequestState
		}
	},
	"a replay is rejected": func(r *rig, _ fixture.Handler) {
		final := r.final()
		r.finishes(final, "to DE89")
		r.rejects(final, roundseal.ReasonReplayed)
	},
	"a mismatched retry is rejected and spends nothing": func(r *rig, _ fixture.Handler) {
		final := r.final()
		bob, anonymous, elsewhere, altered, madeUp := final, final, final, final, final
		bob.User, anonymous.User, madeUp.State = "bob", "", "DE89"
		elsewhere.Target = strings.Replace(final.Target, "op", "other", 1)
		altered.State = final.State[:len(final.State)-8] + "AAAAAAAA"
		if r.sdk != relay {
			r.rejects(bob, roundseal.ReasonUnauthentic)
			r.rejects(anonymous, roundseal.ReasonUnauthentic)
		}
		r.rejects(elsewhere, roundseal.ReasonUnauthentic)
		r.rejects(altered, roundseal.ReasonUnauthentic)
		r.rejects(madeUp, roundseal.ReasonMalformed)
		// Only mcp-go's resource handlers get arguments; a template's replace them.
		if !r.isResource() || r.sdk == "mcpgo" && r.first.Target == "test://op" {
			changed := final
			changed.Arguments = `{"amount":"999"}`
			r.rejects(changed, roundseal.ReasonArguments)
		}
		r.finishes(final, "to DE89")
		if log := r.log.String(); strings.Contains(log, "DE89") || strings.Contains(log, "alice") || strings.Contains(log, final.State[60:90]) {
			r.Errorf("the log holds state, a subject or a token: %s", log)
		}
	},
	"an old client's made-up state is rejected": func(r *rig, _ fixture.Handler) {
		r.first.Version, r.first.State, r.first.Answers = "2025-11-25", "DE89", giveConfirm
		r.rejects(r.first, roundseal.ReasonMalformed)
	},
	"a client without forms is not asked": func(r *rig, _ fixture.Handler) {
		for _, r.first.Capabilities = range []string{`{}`, `{"elicitation":{"url":{}}}`} {
			r.refuses(r.first, -32021, "", `{"requiredCapabilities":{"elicitation":{"form":{}}}}`)
		}
		r.first.Capabilities = `{"elicitation":{}}`
		r.asks(r.first, "account")
	},
	"a late retry is rejected": func(r *rig, transfer fixture.Handler) {
		r.serve(roundseal.Config{Policy: roundseal.Policy{TTL: time.Millisecond}}, transfer)
		pause := r.asks(r.first, "account")
		time.Sleep(2 * time.Millisecond)
		r.rejects(r.first.Retry(pause, giveAccount), roundseal.ReasonExpired)
	},
	"a pause past the limit fails": func(r *rig, transfer fixture.Handler) {
		r.serve(roundseal.Config{Policy: roundseal.Policy{MaxRounds: 1}}, transfer)
		r.fails(r.first.Retry(r.asks(r.first, "account"), giveAccount), "Policy.MaxRounds")
	},
	"a full store fails the resume": func(r *rig, transfer fixture.Handler) {
		config := fleet()
		config.Replay = replay.NewMemory(1)
		r.serve(config, transfer)
		r.fails(r.final(), "cause=store")
	},
	"a restart explains itself": func(r *rig, transfer fixture.Handler) {
		final := r.final()
		r.serve(roundseal.Config{}, transfer)
		r.refuses(final, -32602, "", `{"reason":"invalid_request_state"}`, "unknown_key", "a restart or a second replica")
	},
	"a panicking provider leaves the server up": func(r *rig, transfer fixture.Handler) {
		config := fleet()
		provider := &flakyProvider{Provider: config.Keys}
		config.Keys = provider
		r.serve(config, transfer)
		final := r.final()
		provider.panics.Store(true)
		r.fails(r.first, "panicked")
		r.rejects(final, roundseal.ReasonUnknownKey)
		provider.panics.Store(false)
		r.finishes(final, "to DE89")
	},
	"one of 64 simultaneous resumes reaches the handler": func(r *rig, transfer fixture.Handler) {
		var runs atomic.Int32
		r.serve(roundseal.Config{}, func(ctx context.Context, in input) (output, error) {
			runs.Add(1)
			return transfer(ctx, in)
		})
		final, start := r.final(), make(chan struct{})
		runs.Store(0)
		var wg sync.WaitGroup
		for range 64 {
			wg.Go(func() { <-start; r.send(final) })
		}
		close(start)
		wg.Wait()
		if replayed := strings.Count(r.log.String(), "reason=replayed"); runs.Load() != 1 || replayed != 63 {
			r.Errorf("%d runs, %d replays", runs.Load(), replayed)
		}
	},
}

// sdkBehaviours is not run on the relay, which has no HTTP and no caller who has signed in.
var sdkBehaviours = map[string]func(r *rig, transfer fixture.Handler){
	"an honest flow finishes, also after a token refresh": func(r *rig, _ fixture.Handler) {
		final := r.final()
		final.User = "alice.refreshed"
		r.finishes(final, "to DE89")
	},
	"an old client on stateless HTTP is told why it cannot be asked": func(r *rig, _ fixture.Handler) {
		r.first.Version, r.first.Answers = "2025-11-25", giveBoth
		if got := r.send(r.first); got.Error.Code != -32603 || !strings.Contains(got.Error.Message, "this transport cannot carry a question") {
			r.Error(got.Body)
		}
	},
	"a caller with no subject can neither pause nor resume": func(r *rig, _ fixture.Handler) {
		r.first.User = ""
		final := r.final()
		r.first.User, final.User = ".nobody", ".nobody"
		r.fails(r.first, "Options.Principal")
		r.fails(final, "Options.Principal")
	},
}

type flakyProvider struct {
	keys.Provider
	panics atomic.Bool
}

func (p *flakyProvider) working() keys.Provider {
	if p.panics.Load() {
		panic("broken")
	}
	return p.Provider
}

func (p *flakyProvider) Current() (keys.Key, error)         { return p.working().Current() }
func (p *flakyProvider) Resolve(id string) (keys.Key, bool) { return p.working().Resolve(id) }

// onEachTransfer runs test with each style of handler that the operation can have.
func onEachTransfer(t *testing.T, kinds []string, test func(*rig, fixture.Handler)) {
	onEach(t, kinds, func(r *rig) {
		for style, transfer := range map[string]fixture.Handler{"hand": transferByHand, "ask": transferWithAsk} {
			if style == "hand" && r.sdk == "mcpgo" && r.isResource() || style == "ask" && r.sdk == relay {
				continue
			}
			r.Run(style, func(t *testing.T) {
				own := &rig{T: t, sdk: r.sdk, first: r.first, log: new(logBuffer)}
				own.serve(roundseal.Config{}, transfer)
				test(own, transfer)
			})
		}
	})
}

func TestBehaviours(t *testing.T) {
	for name, behaviour := range behaviours {
		t.Run(name, func(t *testing.T) { onEachTransfer(t, withRelay(kinds), behaviour) })
	}
	for name, behaviour := range sdkBehaviours {
		t.Run(name, func(t *testing.T) { onEachTransfer(t, kinds, behaviour) })
	}
}

// The control: without a guard, the same requests do send the money.
func TestUnprotectedHandlerIsFooled(t *testing.T) {
	r := newRig(t, "gosdk", "tool")
	r.listen(fixture.NewGoSDK(nil, map[string]fixture.Handler{"op": transferByHand}).HTTP(false))
	r.first.Answers = giveBoth
	r.finishes(r.first, "sent 1 to DE89")
	r.first.Version, r.first.State, r.first.Answers = "2025-11-25", "EVIL", giveConfirm
	r.finishes(r.first, "sent 1 to EVIL")
}

func TestAFlowCrossesSDKs(t *testing.T) {
	onEach(t, kinds, func(r *rig) {
		config := fleet()
		r.serve(config, transferWithAsk)
		here, pause := r.url, r.asks(r.first, "account")
		r.sdk = map[string]string{"gosdk": "mcpgo", "mcpgo": "gosdk"}[r.sdk]
		r.serve(config, transferWithAsk)
		final := r.first.Retry(r.asks(r.first.Retry(pause, giveAccount), "confirm"), giveConfirm)
		r.finishes(final, "to DE89")
		r.url = here
		r.rejects(final, roundseal.ReasonReplayed)
	})
}

func TestArgumentsAreBoundAsTheHandlerReadsThem(t *testing.T) {
	onEach(t, withRelay(kinds[:2]), func(r *rig) {
		r.serve(roundseal.Config{}, transferByHand)
		for confirmed, changed := range map[string]string{
			`{"Amount":999,"amount":1}`:   `{"amount":1,"Amount":999}`,
			`{"amount":1}`:                `{"amount":1,"amount":999}`,
			`{"amount":999,"amount":1}`:   `{"amount":1,"amount":999}`,
			`{"amount":9007199254740992}`: `{"amount":9007199254740993}`,
		} {
			r.first.Arguments = confirmed
			final := r.final()
			edited := final
			edited.Arguments = changed
			r.rejects(edited, roundseal.ReasonArguments)
			r.finishes(final, "to DE89")
		}
		r.first.Arguments = `{"amount":1,"note":"é"}`
		final := r.final()
		final.Arguments = `{ "note": "\u00e9", "amount": 1.0 }`
		r.finishes(final, "to DE89")
	})
}

func TestPausedReadsAreNotCacheable(t *testing.T) {
	onEachTransfer(t, withRelay(kinds), func(r *rig, _ fixture.Handler) {
		if !r.isResource() {
			return
		}
		paused, resumed := r.asks(r.first, "account").Result, r.finishes(r.final(), "to DE89").Result
		if *paused.TTLMs != 0 || *resumed.TTLMs != 0 || paused.CacheScope != "private" || resumed.CacheScope != "private" {
			r.Errorf("paused: %d %s, resumed: %d %s", *paused.TTLMs, paused.CacheScope, *resumed.TTLMs, resumed.CacheScope)
		}
		r.serve(roundseal.Config{}, func(context.Context, input) (output, error) { return output{Text: "plain"}, nil })
		if r.sdk != relay {
			r.first.User = ".nobody" // a call that does not pause is never refused
		}
		if plain := r.finishes(r.first, "plain").Result; *plain.TTLMs != 60_000 || plain.CacheScope != "public" {
			r.Errorf("a plain read lost its hints: %d %s", *plain.TTLMs, plain.CacheScope)
		}
	})
}

func TestOtherKindsOfInput(t *testing.T) {
	onEach(t, withRelay(kinds[:2]), func(r *rig) {
		withTools := strings.Replace(string(fixture.Sample("Hi")), `"maxTokens"`, `"toolChoice":{"mode":"auto"},"maxTokens"`, 1)
		r.serve(roundseal.Config{}, func(_ context.Context, in input) (output, error) {
			switch in.State {
			case "":
				return output{State: "only state"}, nil
			case "only state":
				return output{State: "asked", Questions: questions{"model": []byte(withTools), "roots": fixture.Roots()}}, nil
			}
			return output{Text: fixture.Convert[struct{ Model string }](in.Answers["model"]).Model + string(in.Answers["roots"])}, nil
		})
		r.first.Capabilities = `{}`
		r.refuses(r.first.Retry(r.asks(r.first), ""), -32021, "", `{"requiredCapabilities":{"roots":{},"sampling":{"tools":{}}}}`)
		r.first.Capabilities = `{"roots":{},"sampling":{"tools":{}}}`
		pause := r.asks(r.first.Retry(r.asks(r.first), ""), "model", "roots")
		r.finishes(r.first.Retry(pause, `{"model":{"role":"assistant","model":"m","content":{"type":"text","text":"x"}},"roots":{"roots":[]}}`), `m{"roots":[]}`)
	})
}

func TestAHandlerNeverGetsAnAnswerOfAnotherKind(t *testing.T) {
	onEach(t, withRelay(kinds[:2]), func(r *rig) {
		r.serve(roundseal.Config{}, func(_ context.Context, in input) (output, error) {
			if in.State == "" {
				return output{State: "asked", Questions: questions{"roots": fixture.Roots(), "confirm": fixture.Form("Sure?", "confirm", "boolean")}}, nil
			}
			return output{Text: strconv.Itoa(len(in.Answers)) + " answers"}, nil
		})
		r.finishes(r.first.Retry(r.asks(r.first, "confirm", "roots"), `{"confirm":{"roots":[]},"roots":`+yes+`}`), "0 answers")
	})
}
