package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	mark3 "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/ask"
	"github.com/roundseal/roundseal/e2e/internal/fixture"
	"github.com/roundseal/roundseal/gate"
	"github.com/roundseal/roundseal/internal/testkit/rawclient"
	"github.com/roundseal/roundseal/replay"
)

func keeping() roundseal.Config {
	config := fleet()
	config.Policy.KeepResult = time.Hour
	return config
}

func (r *rig) confirmed() rawclient.Request {
	r.Helper()
	return r.first.Retry(r.asks(r.first, "confirm"), giveConfirm)
}

// repeats sends request twice, and wants the same JSON with all its digits.
func (r *rig) repeats(request rawclient.Request) rawclient.Response {
	r.Helper()
	var responses [2]rawclient.Response
	var values [2]any
	for i := range responses {
		responses[i] = r.send(request)
		decoder := json.NewDecoder(strings.NewReader(responses[i].Body))
		decoder.UseNumber()
		_ = decoder.Decode(&values[i])
	}
	if !reflect.DeepEqual(values[0], values[1]) {
		r.Errorf("first %s\nthen %s\n%s", responses[0].Body, responses[1].Body, r.log)
	}
	return responses[1]
}

func TestARetryGetsEachReplyAgain(t *testing.T) {
	onEachTransfer(t, withRelay(kinds), func(r *rig, transfer fixture.Handler) {
		var runs action
		r.serve(keeping(), func(ctx context.Context, in input) (output, error) {
			runs.Add(1)
			return transfer(ctx, in)
		})
		pause := r.repeats(r.first.Retry(r.asks(r.first, "account"), giveAccount))
		final := r.first.Retry(pause, giveConfirm)
		r.wantIn(r.repeats(final).Text(), "to DE89")

		final.Answers = `{"unasked":` + decline + `,"confirm":{"content":{ "confirm":true },"action":"accept"}}`
		r.finishes(final, "to DE89")
		bob, elsewhere, changed, otherAnswer := final, final, final, final
		bob.User, elsewhere.Target = "bob", strings.Replace(final.Target, "op", "other", 1)
		changed.Arguments, otherAnswer.Answers = `{"amount":"2"}`, `{"confirm":`+decline+`}`
		if r.sdk != relay {
			r.rejects(bob, roundseal.ReasonUnauthentic)
		}
		r.rejects(elsewhere, roundseal.ReasonUnauthentic)
		r.rejects(otherAnswer, roundseal.ReasonReplayed)
		if !r.isResource() {
			r.rejects(changed, roundseal.ReasonArguments)
		}
		if r.ran(&runs, 3); r.seen.count(roundseal.OutcomeRepeated) != 3 {
			r.Error(r.seen.events)
		}
	})
}

func TestARetryGetsAnErrorARefusalOrAFormAgain(t *testing.T) {
	onEach(t, withRelayTools(kinds), func(r *rig) {
		var failure error
		r.serve(keeping(), r.askFirst(func(ctx context.Context) error {
			if err := errors.Join(require(ctx)); err != nil || failure != nil {
				return err
			}
			_, err := ask.Form[struct{ Z, A bool }](ctx, "form", "?")
			return err
		}, new(action).after(func(context.Context) error { return failure })))
		r.wantIn(r.repeats(r.confirmed()).Body, `{"Z":{"type":"boolean"},"A":`)
		r.told(r.repeats(r.first.Retry(r.asks(r.first, "confirm"), `{"confirm":`+decline+`}`)), "declined")
		coded := &jsonrpc.Error{Code: -32050, Message: "no funds", Data: []byte(`{"short":9007199254740993}`)}
		for _, failure = range []error{errors.New("no funds"), coded, fmt.Errorf("sorry: %w", coded), noFunds{}, fmt.Errorf("sorry: %w", server.NewHandlerError(noFunds{}))} {
			r.wantIn(r.repeats(r.confirmed()).Body, "no funds")
		}
	})
}

type noFunds struct{}

func (noFunds) Error() string { return "no funds" }

func (noFunds) JSONRPCError() mark3.JSONRPCError {
	return mark3.NewJSONRPCError(mark3.NewRequestId(nil), -32050, "no funds here", map[string]int64{"short": 1<<53 + 1})
}

func TestARichResultComesBackAsItWasOnEitherSDK(t *testing.T) {
	const content = `[{"type":"text","text":"<sent>","annotations":{"audience":["user"]}},{"type":"text","text":""},{"type":"image","data":"AQI=","mimeType":"image/png"},` +
		`{"type":"resource","resource":{"uri":"test://a","blob":"AQI="}},{"type":"resource_link","uri":"test://b","name":"b"}]`
	wire, exact := json.RawMessage(`{"isError":true,"content":`+content+`}`), map[string]any{"id": int64(1<<53 + 1)}
	onEach(t, withRelay(kinds[:1]), func(r *rig) {
		config := keeping()
		viaGoSDK, viaMCPGo := fixture.NewGoSDK(r.guard(config), nil), fixture.NewMCPGo(r.guard(config), nil)
		viaGoSDK.AddTool(&mcp.Tool{Name: "op", InputSchema: json.RawMessage(`{"type":"object"}`)}, func(ctx context.Context, _ *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			res := fixture.Convert[*mcp.CallToolResult](wire)
			res.StructuredContent, res.Meta = exact, mcp.Meta{"id": exact["id"]}
			return res, require(ctx)
		})
		viaMCPGo.AddTool(mark3.NewTool("op"), func(ctx context.Context, _ mark3.CallToolRequest) (*mark3.CallToolResult, error) {
			res := fixture.Convert[*mark3.CallToolResult](wire)
			res.StructuredContent, res.Meta = exact, &mark3.Meta{AdditionalFields: map[string]any{"id": exact["id"]}}
			return res, require(ctx)
		})
		viaRelay := fixture.Options{Gate: func(ctx context.Context, _ gate.Call) error { return require(ctx) }}.Relay(r.guard(config), nil)
		viaRelay.AddTool(map[string]any{"name": "op"}, func(context.Context, input) (any, error) {
			res := fixture.Convert[map[string]any](wire)
			res["structuredContent"], res["_meta"] = exact, exact
			return res, nil
		})
		servers := map[string]fixture.Server{"gosdk": viaGoSDK, "mcpgo": viaMCPGo, relay: viaRelay}
		r.listen(servers[r.sdk].HTTP(false))
		retry := r.confirmed()
		responses := []rawclient.Response{r.repeats(retry)}
		for _, sdk := range fixture.SDKs {
			r.listen(servers[sdk].HTTP(false))
			responses = append(responses, r.send(retry))
		}
		for _, got := range responses {
			if r.told(got, "<sent>"); strings.Count(got.Body, "9007199254740993") != 2 || len(got.Result.Content) != 5 {
				r.Error(got.Body)
			}
		}
	})
}

func TestAReplyOverTheLimitOrTheBudgetIsOnlyKnownToHaveFinished(t *testing.T) {
	onEach(t, withRelayTools(threeKinds), func(r *rig) {
		for size, store := range map[int]*replay.Memory{1 << 20: {}, 100_000: {RecordBudget: 100_000}} {
			config := keeping()
			config.Replay = store
			var act action
			r.serve(config, r.askFirst(require, func(context.Context, input) (output, error) {
				act.Add(1)
				return output{Text: strings.Repeat("x", size)}, nil
			}))
			retry := r.confirmed()
			r.finishes(retry, "xxx")
			r.told(r.send(retry), "finished", "Do not repeat")
			r.ran(&act, 1)
		}
		r.logged("not kept")
	})
}

func TestAReplyIsKeptWhenTheClientHangsUp(t *testing.T) {
	onEach(t, withRelayTools(threeKinds), func(r *rig) {
		var act action
		running, release := make(chan struct{}), make(chan struct{})
		r.serve(keeping(), r.askFirst(require, act.after(func(context.Context) error {
			close(running)
			<-release
			return nil
		})))
		retry := r.confirmed()
		ctx, hangUp := context.WithCancel(r.Context())
		go func() { <-running; hangUp() }()
		_, _ = rawclient.Send(ctx, http.DefaultClient, r.url, retry)

		var wg sync.WaitGroup
		for range 16 {
			wg.Go(func() { r.wantIn(r.send(retry).Text(), "done 1") })
		}
		time.Sleep(50 * time.Millisecond) // so that some have to wait
		close(release)
		wg.Wait()
		r.ran(&act, 1)
	})
}

func TestAPanicIsAnUnknownOutcomeThatLeadsToItsDecision(t *testing.T) {
	onEach(t, kinds[:1], func(r *rig) {
		config := keeping()
		config.Audit = r.seen.audit
		var act action
		handlers := map[string]fixture.Handler{"op": func(ctx context.Context, _ input) (output, error) {
			if err := require(ctx); err != nil {
				return output{}, err
			}
			if _, err := ask.Form[account](ctx, "account", "?"); err != nil {
				return output{}, err
			}
			act.Add(1)
			panic("broken")
		}}
		servers := []fixture.Server{fixture.NewMCPGo(r.guard(config), handlers), fixture.NewMCPGo(r.guard(config), handlers, server.WithRecovery())}
		if r.sdk == "gosdk" { // which recovers nothing by itself
			s := fixture.NewGoSDK(r.guard(config), handlers)
			s.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
				return func(ctx context.Context, method string, req mcp.Request) (res mcp.Result, err error) {
					defer func() {
						if recover() != nil {
							err = errors.New("recovered")
						}
					}()
					return next(ctx, method, req)
				}
			})
			servers = []fixture.Server{s}
		}
		for i, s := range servers {
			quiet := httptest.NewUnstartedServer(s.HTTP(false))
			quiet.Config.ErrorLog = log.New(io.Discard, "", 0)
			quiet.Start()
			defer quiet.Close()
			r.url = quiet.URL
			retry := r.first.Retry(r.asks(r.confirmed(), "account"), giveAccount)
			_, _ = rawclient.Send(r.Context(), http.DefaultClient, r.url, retry)
			r.told(r.send(retry), "was started", "unknown", "before repeating")
			r.told(r.send(retry), "unknown")
			if id := r.seen.decisions[i].ID; strings.Count(r.log.String(), id) != 1 || r.seen.count(roundseal.OutcomeUnknown) != 2*(i+1) {
				r.Errorf("want %s once in %s", id, r.log)
			}
			r.wantIn(r.asks(r.first, "confirm").Body, "already", "unknown")
		}
		r.ran(&act, int32(len(servers)))
	})
}

func TestACallStartedAnewIsToldOfTheEarlierYes(t *testing.T) {
	inEachEra(t, threeKinds, func(r *rig) {
		var failure error
		p := r.talk(keeping(), new(action).after(func(ctx context.Context) error {
			if err := require(ctx); err != nil {
				return err
			}
			if _, err := ask.Form[account](ctx, "account", "?"); err != nil {
				return err
			}
			return failure
		}))
		iban := fill(`{"iban":"DE89"}`)
		p.call(decline)
		p.gets("done 1", yes, iban)
		if r.wantIn(p.asked[0].Message, "last declined"); strings.Contains(p.asked[0].Message, "confirmed") {
			r.Error(p.asked[0].Message)
		}
		failure = errors.New("no funds")
		p.call(yes, iban)
		r.wantIn(p.asked[0].Message, "already confirmed", " UTC", "finished", "\nSure?")
		p.call(decline)
		r.wantIn(p.asked[0].Message, "already", "failed")
		p.call(decline)
		r.wantIn(p.asked[0].Message, "already", "failed", "finished or may have", "last declined") // a no never hides a yes
		if r.first.Arguments = `{"amount":"2"}`; !r.isResource() {
			if p.call(decline); p.asked[0].Message != "Sure?" {
				r.Error(p.asked)
			}
		}
	})
	onTools(t, func(r *rig) {
		r.serve(keeping(), new(action).after(require))
		r.finishes(r.confirmed(), "done 1")
		if r.first.User = "bob"; strings.Contains(r.asks(r.first, "confirm").Body, "already") {
			r.Error("bob was told of alice's yes")
		}
	})
}

// A countingStore counts round trips, and can be made to fail those for records.
type countingStore struct {
	replay.Memory
	trips action
	down  action
}

func (s *countingStore) trip() error {
	if s.trips.Add(1); s.down.Load() > 0 {
		return errors.New("the store is down")
	}
	return nil
}

func (s *countingStore) Claim(ctx context.Context, id string, ttl time.Duration) (bool, error) {
	s.trips.Add(1)
	return s.Memory.Claim(ctx, id, ttl)
}

func (s *countingStore) Get(ctx context.Context, id string) ([]byte, error) {
	if err := s.trip(); err != nil {
		return nil, err
	}
	return s.Memory.Get(ctx, id)
}

func (s *countingStore) Swap(ctx context.Context, id string, old, value []byte, ttl time.Duration) (bool, error) {
	if err := s.trip(); err != nil {
		return false, err
	}
	return s.Memory.Swap(ctx, id, old, value, ttl)
}

func TestRoundTripsOfAKeptCall(t *testing.T) {
	onEach(t, withRelay(kinds[:1]), func(r *rig) {
		config, store := keeping(), new(countingStore)
		config.Replay = store
		takes := func(want int32, what string) {
			r.Helper()
			if got := store.trips.Swap(0); got != want {
				r.Errorf("%s took %d round trips, want %d", what, got, want)
			}
		}
		r.serve(config, new(action).after(nothing))
		r.finishes(r.first, "done 1")
		takes(0, "a plain call")

		r.serve(config, r.askFirst(require, new(action).run))
		retry := r.confirmed()
		r.finishes(retry, "done 1")
		takes(7, "a confirmed call")
		r.finishes(retry, "done 1")
		takes(2, "a retry")
		r.finishes(r.confirmed(), "done 2")
		takes(10, "the same call anew")

		store.down.Add(1)
		r.finishes(r.confirmed(), "done 3") // records that fail stop nothing
		r.logged("not kept")

		config.Policy.KeepResult = 0
		store.trips.Store(0)
		r.serve(config, r.askFirst(require, new(action).run))
		r.finishes(r.confirmed(), "done 1")
		takes(1, "a call that is not kept")
	})
}

func TestAHandlerThatAHangUpCutShortHasAnUnknownOutcome(t *testing.T) {
	onEach(t, []string{"mcpgo/tool", "relay/tool"}, func(r *rig) { // go-sdk does not tell a handler by default
		ctx, hangUp := context.WithCancel(r.Context())
		defer hangUp()
		r.serve(keeping(), r.askFirst(require, func(ctx context.Context, _ input) (output, error) {
			hangUp() // the bank has the order, and its answer is on the way
			select {
			case <-ctx.Done():
				return output{}, ctx.Err()
			case <-time.After(time.Minute):
				return output{Text: "paid"}, nil
			}
		}))
		retry := r.first.Retry(r.asks(r.first, "confirm"), giveConfirm)
		_, _ = rawclient.Send(ctx, http.DefaultClient, r.url, retry)
		r.send(retry) // waits for the handler
		if q := string(r.asks(r.first, "confirm").Result.InputRequests["confirm"]); !strings.Contains(q, "unknown") {
			r.Errorf("%s\n%s", q, r.log)
		}
	})
}

func TestACallIsNotToldOfItsOwnYes(t *testing.T) {
	onEach(t, kinds[:1], func(r *rig) {
		var a action
		var runs atomic.Int32
		r.version = modern
		p := r.talk(keeping(), a.after(func(ctx context.Context) error {
			n := runs.Add(1)
			if _, err := ask.Form[account](ctx, "account", "Which?", ask.Validate(func(account) error {
				if n == 4 {
					return errors.New("closed meanwhile")
				}
				return nil
			})); err != nil {
				return err
			}
			if err := ask.Require(ctx, "confirm", "Pay?"); err != nil {
				return err
			}
			return ask.Confirm(ctx, "tip", "Tip?")
		}))
		iban := fill(`{"iban":"DE89"}`)
		p.call(iban, yes, yes, iban, yes, yes)
		if m := p.asked[4].Message; m != "Pay?" {
			r.Errorf("nothing ran, and the user reads %q", m)
		}
	})
}

func TestALaterFailureDoesNotHideAnEarlierSuccess(t *testing.T) {
	onEach(t, withRelay(kinds[:1]), func(r *rig) {
		var fail atomic.Bool
		r.version = modern
		p := r.talk(keeping(), r.askFirst(require, func(context.Context, input) (output, error) {
			if fail.Swap(true) {
				return output{}, errors.New("bank down")
			}
			return output{Text: "paid"}, nil
		}))
		p.call(yes)
		p.call(yes)
		p.call(decline)
		if m := p.asked[0].Message; !strings.Contains(m, "finished") {
			r.Errorf("the first call paid, and the user reads %q", m)
		}
	})
}
