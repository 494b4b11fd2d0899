package e2e

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/ask"
	"github.com/roundseal/roundseal/e2e/internal/fixture"
)

func TestARefusalReachesTheClient(t *testing.T) {
	onEach(t, kinds, func(r *rig) {
		r.serve(roundseal.Config{}, transferWithAsk)
		for answer, want := range map[string]string{
			`{"action":"decline"}`:                            "the user declined",
			`{"action":"accept","content":{"confirm":false}}`: "the user declined",
			`{"action":"cancel","content":{"confirm":true}}`:  "the user canceled",
		} {
			final := r.final()
			final.Answers = `{"confirm":` + answer + `}`
			if got := r.send(final); !strings.Contains(got.Body, want) || got.Error.Code == 0 && !got.Result.IsError {
				r.Errorf("%s: %s", answer, got.Body)
			}
		}
	})
}

func TestARewordedQuestionVoidsWhatFollowed(t *testing.T) {
	onEach(t, kinds, func(r *rig) {
		var wording, quotes atomic.Int32
		r.serve(roundseal.Config{}, func(ctx context.Context, _ input) (output, error) {
			if _, err := ask.Form[account](ctx, "account", fmt.Sprint("Wording ", wording.Load())); err != nil {
				return output{}, err
			}
			if err := ask.Confirm(ctx, "confirm", "Sure?"); err != nil {
				return output{}, err
			}
			quote, err := ask.Memo(ctx, "quote", func() (int32, error) { return quotes.Add(1), nil })
			return output{Text: fmt.Sprint("quote ", quote)}, errors.Join(err, ask.Confirm(ctx, "last", "Really?"))
		})
		giveLast := strings.Replace(giveConfirm, "confirm", "last", 1)
		r.finishes(r.first.Retry(r.asks(r.final(), "last"), giveLast), "quote 1")

		pause := r.asks(r.final(), "last")
		wording.Add(1)
		pause = r.asks(r.first.Retry(pause, giveLast), "account")
		pause = r.asks(r.first.Retry(pause, giveAccount), "confirm")
		pause = r.asks(r.first.Retry(pause, giveConfirm), "last")
		r.finishes(r.first.Retry(pause, giveLast), "quote 3")
	})
}

func TestHandlerBugsFailLoudly(t *testing.T) {
	onEach(t, kinds, func(r *rig) {
		r.serve(roundseal.Config{}, func(ctx context.Context, _ input) (output, error) {
			_ = ask.Confirm(ctx, "ignored", "Sure?")
			return output{Text: "sent"}, nil
		})
		r.fails(r.first, `\"ignored\"`)

		r.serve(roundseal.Config{}, func(ctx context.Context, _ input) (output, error) {
			return output{}, errors.Join(ask.Confirm(ctx, "twice", "Sure?"), ask.Confirm(ctx, "twice", "Sure?"))
		})
		r.fails(r.first, `\"twice\" is used twice`)
	})
	onTools(t, func(r *rig) {
		r.serve(roundseal.Config{}, func(ctx context.Context, _ input) (output, error) {
			_ = ask.Confirm(ctx, "pending", "Sure?")
			return output{State: "by hand"}, nil
		})
		r.fails(r.first, `\"pending\"`)
	})
}

func TestTheLogExplainsLimits(t *testing.T) {
	onTools(t, func(r *rig) {
		var clock atomic.Int32
		r.serve(roundseal.Config{}, func(ctx context.Context, _ input) (output, error) {
			return output{}, ask.Confirm(ctx, "confirm", fmt.Sprint("It is ", clock.Add(1), ". Sure?"))
		})
		request := r.first
		for range 10 {
			request = request.Retry(r.asks(request, "confirm"), giveConfirm)
		}
		r.fails(request, `\"confirm\" changed`, "ask.Memo", "cause=round_limit")

		r.serve(roundseal.Config{}, func(ctx context.Context, _ input) (output, error) {
			for key, size := range map[string]int{"small": 15_000, "report": 20_000, "other": 15_000} {
				must(ask.Memo(ctx, key, func() (string, error) { return strings.Repeat("z", size), nil }))
			}
			return output{}, ask.Confirm(ctx, "confirm", "Sure?")
		})
		r.fails(r.first, `largest entry is \"report\", with 20002 bytes`, "cause=too_large")
		if strings.Contains(r.log.String(), "zzz") {
			r.Error("the log holds a memo")
		}
	})
}

func TestQuestionsFromSeveralGoroutines(t *testing.T) {
	onEach(t, kinds, func(r *rig) {
		keys := strings.Split("abcdefgh", "")
		r.serve(roundseal.Config{}, func(ctx context.Context, _ input) (output, error) {
			got, errs := make([]string, len(keys)), make([]error, len(keys))
			var wg sync.WaitGroup
			for i, key := range keys {
				wg.Go(func() {
					to, err := ask.Form[account](ctx, key, "Which?", ask.Choices("iban", key))
					if errs[i] = err; err == nil {
						got[i], errs[i] = ask.Memo(ctx, "memo "+key, func() (string, error) { return to.IBAN, nil })
					}
				})
			}
			wg.Wait()
			return output{Text: strings.Join(got, "")}, errors.Join(errs...)
		})
		answer := func(keys []string) string {
			var all []string
			for _, key := range keys {
				all = append(all, fmt.Sprintf(`%q:{"action":"accept","content":{"iban":%[1]q}}`, key))
			}
			return "{" + strings.Join(all, ",") + "}"
		}
		pause := r.asks(r.first.Retry(r.asks(r.first, keys...), answer(keys[:5])), keys[5:]...)
		r.finishes(r.first.Retry(pause, answer(keys[5:])), "abcdefgh")
	})
}

func TestVisit(t *testing.T) {
	onEach(t, kinds, func(r *rig) {
		var checks atomic.Int32
		r.serve(roundseal.Config{}, func(ctx context.Context, _ input) (output, error) {
			return output{Text: "paid"}, ask.Visit(ctx, "pay", "Please pay", "https://pay.example/1",
				func(context.Context) (bool, error) { return checks.Add(1) > 2, nil })
		})
		formsOnly := r.first
		formsOnly.Capabilities = `{"elicitation":{}}`
		r.refuses(formsOnly, -32021, "", `{"requiredCapabilities":{"elicitation":{"url":{}}}}`)
		pause := r.asks(r.first, "pay")
		params := fixture.Convert[struct{ Params map[string]string }](pause.Result.InputRequests["pay"]).Params
		if id := params["elicitationId"]; id == "" || fmt.Sprint(params) != "map[elicitationId:"+id+" message:Please pay mode:url url:https://pay.example/1]" {
			r.Error(params)
		}
		r.finishes(r.first.Retry(pause, `{"pay":{"action":"accept"}}`), "paid")
	})
}

// mixed asks with ask, then by hand, then with ask again.
func mixed(ctx context.Context, in input) (output, error) {
	to, err := ask.Form[account](ctx, "account", "Which account?")
	if err != nil {
		return output{}, err
	}
	if in.Answers["account"] != nil || in.Answers["confirm"] != nil {
		return output{Text: "ask's answers leaked"}, nil
	}
	if in.Answers["roots"] == nil {
		return output{State: "own", Questions: questions{"roots": fixture.Roots()}}, nil
	}
	return output{Text: in.State + " " + to.IBAN}, ask.Confirm(ctx, "confirm", "Sure?")
}

func TestBothStylesInOneHandler(t *testing.T) {
	onTools(t, func(r *rig) {
		r.serve(roundseal.Config{}, mixed)
		pause := r.asks(r.first.Retry(r.asks(r.first, "account"), giveAccount), "roots")
		pause = r.asks(r.first.Retry(pause, `{"roots":{"roots":[]}}`), "confirm")
		r.finishes(r.first.Retry(pause, giveConfirm), "own DE89")
	})
}

func TestFieldsKeepTheirOrderOnTheWire(t *testing.T) {
	onEach(t, kinds, func(r *rig) {
		r.serve(roundseal.Config{}, func(ctx context.Context, _ input) (output, error) {
			_, err := ask.Form[struct{ Z, A, M bool }](ctx, "form", "Fill in")
			return output{}, err
		})
		if got := r.asks(r.first, "form").Body; !strings.Contains(got, `{"Z":{"type":"boolean"},"A":{"type":"boolean"},"M":`) {
			r.Error(got)
		}
	})
}
