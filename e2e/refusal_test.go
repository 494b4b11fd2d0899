package e2e

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/ask"
	"github.com/roundseal/roundseal/e2e/internal/fixture"
	"github.com/roundseal/roundseal/internal/testkit/rawclient"
)

func require(ctx context.Context) error { return ask.Require(ctx, "confirm", "Sure?") }

func TestAnyAnswerToARequireButYesEndsTheCall(t *testing.T) {
	inEachEra(t, withRelayTools(threeKinds), func(r *rig) {
		var runs atomic.Int32
		var act action
		p := r.talk(roundseal.Config{}, r.askFirst(func(ctx context.Context) error {
			if runs.Add(1) == 1 { // such as "if inUse()", which then turns false
				return require(ctx)
			}
			return nil
		}, act.run))
		for answer, what := range map[string]string{
			decline: "declined", unticked: "declined", dismiss: "dismissed",
			`{"action":"cancel","content":{"confirm":true}}`: "dismissed",
			`{"action":"reject","content":{"confirm":true}}`: "no yes or no",
			empty: "no yes or no", fill("{}"): "no yes or no", fill("null"): "no yes or no",
			`{"action":null}`:          "no yes or no",
			fill(`{"confirm":"true"}`): "no yes or no", fill(`{"Confirm":true}`): "no yes or no",
		} {
			runs.Store(0)
			r.told(p.call(answer), what, "client", "Nothing after the question ran", "Do not try again")
			if runs.Load() != 1 {
				r.Errorf("%s: the handler ran again", answer)
			}
		}
		r.ran(&act, 0)
	})
}

func TestARequireWithNoAnswerIsAskedAgain(t *testing.T) {
	onEach(t, withRelayTools(kinds), func(r *rig) {
		r.serve(roundseal.Config{}, r.askFirst(require, new(action).run))
		pause := r.asks(r.first.Retry(r.asks(r.first, "confirm"), ""), "confirm")
		r.finishes(r.first.Retry(pause, giveConfirm), "done 1")
	})
}

func TestAnOldClientIsNotAskedOnAfterANo(t *testing.T) {
	onEach(t, withRelay(kinds[:2]), func(r *rig) {
		r.version = old
		p := r.talk(roundseal.Config{}, r.askFirst(func(ctx context.Context) error {
			return errors.Join(require(ctx), ask.Confirm(ctx, "tip", "Tip?"))
		}, new(action).run))
		r.told(p.call(decline), "declined")
	})
}

func TestARequireIsSingleUseUnderReusable(t *testing.T) {
	onTools(t, func(r *rig) {
		config := fleet()
		config.Policy.Reusable = true
		var act action
		handler := act.after(func(ctx context.Context) error {
			if err := require(ctx); err != nil {
				return err
			}
			_, err := ask.Form[account](ctx, "account", "Which account?")
			return err
		})
		r.serve(config, handler)
		open := r.first.Retry(r.asks(r.first, "confirm"), giveConfirm)
		answered := r.first.Retry(r.asks(open, "account"), giveAccount)
		r.finishes(answered, "done 1")
		r.rejects(open, roundseal.ReasonReplayed)
		r.rejects(answered, roundseal.ReasonReplayed)

		// A yes that came in a reusable token does not satisfy a Require.
		r.serve(config, act.after(func(ctx context.Context) error { return ask.Confirm(ctx, "confirm", "Sure?") }))
		reusable := r.first.Retry(r.asks(r.first, "confirm"), giveConfirm)
		r.serve(config, act.after(require))
		r.asks(reusable, "confirm")

		config.Replay = nil
		r.serve(config, handler)
		r.fails(r.first, "set Config.Replay")
	})
}

func TestARefusalOrFormThatIsNeverReadIsLogged(t *testing.T) {
	inEachEra(t, kinds[:1], func(r *rig) {
		var runs atomic.Int32
		p := r.talk(roundseal.Config{}, new(action).after(func(ctx context.Context) error {
			if runs.Add(1) > 1 {
				return nil
			}
			_, err := ask.Form[account](ctx, "account", "Which account?")
			return errors.Join(err, ask.Confirm(ctx, "agreed", "?"), ask.Confirm(ctx, "refused", "?"))
		}))
		if r.version == modern {
			p.gets("done 1", fill(`{"iban":"DE89"}`), yes, unticked)
		} else {
			p.gets("done 1", fill(`{"iban":"DE89"}`), yes, decline)
		}
		r.logged("key=account", "key=refused", "ask.Memo")
		r.neverLogged("key=agreed", "DE89")
	})
}

func TestARefusalStandsForItsKey(t *testing.T) {
	inEachEra(t, kinds[:2], func(r *rig) {
		var clock atomic.Int32
		p := r.talk(roundseal.Config{}, func(ctx context.Context, _ input) (output, error) {
			now := fmt.Sprint("It is ", clock.Add(1))
			_, form := ask.Form[account](ctx, "a", now)
			visit := ask.Visit(ctx, "b", now, "https://pay.example", func(context.Context) (bool, error) { return false, nil })
			tip := ask.Confirm(ctx, "c", now)
			if errors.Is(tip, ask.ErrPaused) {
				return output{}, tip
			}
			return output{Text: fmt.Sprint(form, "|", visit, "|", tip)}, ask.Confirm(ctx, "d", "Sure?")
		})
		p.gets("the user canceled|the user declined|the user declined", dismiss, decline, unticked, yes)
	})
}

func TestARefusalOutlivesAnEarlierQuestionThatChanged(t *testing.T) {
	onTools(t, func(r *rig) {
		var wording atomic.Int32
		r.serve(roundseal.Config{}, func(ctx context.Context, _ input) (output, error) {
			if _, err := ask.Form[account](ctx, "account", fmt.Sprint(wording.Load())); err != nil {
				return output{}, err
			}
			return output{}, ask.Confirm(ctx, "confirm", "Sure?")
		})
		refused := r.final()
		refused.Answers = `{"confirm":` + decline + `}`
		wording.Add(1)
		r.wantIn(r.send(r.first.Retry(r.asks(refused, "account"), giveAccount)).Body, "the user declined")
	})
}

func TestAReturnedRefusalAllowsThatNothingWasShown(t *testing.T) {
	inEachEra(t, kinds[:4], func(r *rig) {
		p := r.talk(roundseal.Config{}, new(action).after(func(ctx context.Context) error { return ask.Confirm(ctx, "confirm", "Sure?") }))
		r.wantIn(p.call(decline).Body, "the user declined", " (or the client did, without showing the question)")
	})
}

func TestNamesInAnAnswerAreExact(t *testing.T) {
	onEach(t, withRelay(kinds[:2]), func(r *rig) {
		var act action
		handlers := []fixture.Handler{
			act.after(require),
			act.after(func(ctx context.Context) error { return ask.Confirm(ctx, "confirm", "Sure?") }),
			func(_ context.Context, in input) (output, error) {
				if in.State == "" {
					return output{State: "asked", Questions: questions{"confirm": fixture.Form("Sure?", "confirm", "boolean")}}, nil
				}
				if strings.Contains(string(in.Answers["confirm"]), `"accept","content":{"confirm":true}`) {
					act.Add(1)
				}
				return output{}, nil
			},
		}
		if r.sdk == relay {
			handlers = handlers[2:]
		}
		for _, handler := range handlers {
			r.serve(roundseal.Config{}, handler)
			answers := []string{
				`{"action":"decline","Action":"accept","content":{"confirm":true}}`,
				`{"action":"accept","content":{"confirm":false},"CONTENT":{"confirm":true}}`,
			}
			if r.sdk != "gosdk" { // go-sdk keeps the last before we see them
				answers = append(answers, `{"action":"decline","action":"accept","content":{"confirm":true}}`)
			}
			for _, answer := range answers {
				r.send(r.first.Retry(r.asks(r.first, "confirm"), `{"confirm":`+answer+`}`))
			}
			r.ran(&act, 0)
			r.send(r.first.Retry(r.asks(r.first, "confirm"), giveConfirm))
			r.ran(&act, 1)
			act.Store(0)
		}
	})
}

func TestAnUnknownActionEndsTheCall(t *testing.T) {
	inEachEra(t, withRelay(kinds[:3]), func(r *rig) {
		for _, handler := range r.styles(transferWithAsk, transferByHand) {
			r.told(r.talk(roundseal.Config{}, handler).call(`{"action":"reject","content":{"iban":"DE89"}}`), "no yes or no")
		}
		r.neverLogged("DE89")
	})
}

func TestAnAnswerOfNoKnownShapeEndsARequire(t *testing.T) {
	for _, answer := range []string{`{"Action":"decline"}`, `{"content":{"confirm":false}}`, `{}`, `false`, `{"action":"decline","roots":[]}`} {
		onEach(t, withRelay(kinds[:1]), func(r *rig) {
			var a action
			var free atomic.Bool
			c := fleet()
			c.Audit = r.seen.audit
			r.serve(c, r.askFirst(func(ctx context.Context) error {
				if free.Swap(true) {
					return nil
				}
				return ask.Require(ctx, "confirm", "In use. Delete?")
			}, a.run))
			request := r.first.Retry(r.asks(r.first, "confirm"), `{"confirm":`+answer+`}`)
			if _, _ = rawclient.Send(r.Context(), http.DefaultClient, r.url, request); a.Load() != 0 {
				r.Errorf("ran after %s; audit %q", answer, r.seen.verdicts())
			}
		})
	}
}

func TestANullActionIsUnknown(t *testing.T) {
	r := newRig(t, "mcpgo", "tool")
	r.serve(fleet(), transferWithAsk)
	response, n := r.send(r.first), 0
	for ; response.Result.RequestState != ""; n++ {
		response = r.send(r.first.Retry(response, `{"account":{"action":null}}`))
	}
	if n > 1 {
		t.Errorf("asked %d times, then %s", n, response.Body)
	}
}
