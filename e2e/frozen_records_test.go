package e2e

import (
	"context"
	"encoding/json"
	"testing"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/ask"
	"github.com/roundseal/roundseal/e2e/internal/fixture"
)

// frozenStore returns a config whose store holds the claims and records of a file.
func frozenStore(r *rig, file string) (config roundseal.Config, retry string) {
	var sample struct {
		Retry   string
		Claims  []string
		Records map[string][]byte
	}
	if err := json.Unmarshal([]byte(frozen(file)), &sample); err != nil {
		r.Fatal(err)
	}
	store := new(countingStore)
	for _, id := range sample.Claims {
		must(store.Claim(r.Context(), id, time.Hour))
	}
	for id, value := range sample.Records {
		must(store.Swap(r.Context(), id, nil, value, time.Hour))
	}
	config = frozenConfig()
	config.Replay, config.Policy.KeepResult, config.Audit = store, time.Hour, r.seen.audit
	return config, sample.Retry
}

func TestAFrozenReplyAndYesOpen(t *testing.T) {
	onEach(t, kinds[:1], func(r *rig) {
		var act action
		config, token := frozenStore(r, "records.json")
		r.serve(config, act.after(require))
		retry := r.first
		retry.State, retry.Answers = token, giveConfirm
		r.finishes(retry, "done 1")
		r.ran(&act, 0)
		r.wantIn(r.asks(r.first, "confirm").Body, "already confirmed", "finished")
	})
}

func TestAFrozenPageOpens(t *testing.T) {
	onEach(t, kinds[:1], func(r *rig) {
		config, _ := frozenStore(r, "records.json")
		r.first.Target = "other"
		r.withPages(config, approve.Options{}, transferWithAsk)
		if r.finishes(r.first, "sent 1 to DE89"); r.seen.decisions[0].Approver.Subject != "alice" {
			r.Error(r.seen.decisions)
		}
	})
}

// everyNewMember leaves a journal with a reported yes, a misfit, and an open Require.
func everyNewMember(ctx context.Context) error {
	if err := ask.Require(ctx, "first", "First?"); err != nil {
		return err
	}
	_, err := ask.Form[account](ctx, "account", "Which account?")
	if required := require(ctx); err == nil {
		return required
	}
	return err
}

func TestAFrozenRequireResumes(t *testing.T) {
	onEach(t, kinds[:1], func(r *rig) {
		retry := r.first
		retry.State = frozen("require.token")
		answer := func(answers string) string {
			config := frozenConfig()
			config.Audit, retry.Answers = r.seen.audit, answers
			r.serve(config, new(action).after(everyNewMember))
			return r.send(retry).Text()
		}
		r.wantIn(answer(giveBoth), "done 1")
		r.wantIn(answer(`{"account":`+empty+`}`), "3 answers in a row")
		r.wantIn(answer(`{"confirm":`+decline+`}`), "declined")
		if got := r.seen.verdicts(); got != "confirm=approved confirm=declined" || r.seen.decisions[1].Message != "Sure?" {
			r.Error(r.seen.decisions)
		}
	})
}

// In history.json, a call in the scope "production" took an idempotency key and
// failed. Made anew, it was declined, and then approved on a page. Retry is the
// token that follows that page, for the tip. A fourth call's page is still open.
func billThenTip(bank *provider) fixture.Handler {
	return new(action).after(func(ctx context.Context) error {
		if err := approve.Require(ctx, "bill", "Pay the bill?"); err != nil {
			return err
		}
		if err := ask.Confirm(ctx, "tip", "Add a tip?"); err != nil {
			return err
		}
		return bank.pay(ctx)
	})
}

func TestAFrozenHistoryOpens(t *testing.T) {
	onEach(t, kinds[:1], func(r *rig) {
		config, token := frozenStore(r, "history.json")
		config.Policy.KeepResult = century
		sample := fixture.Convert[struct{ Key, Failed, Approved, Open string }](json.RawMessage(frozen("history.json")))
		bank := new(provider)
		r.options.Scope = "production"
		s := r.withPages(config, approve.Options{}, billThenTip(bank))
		page := func(link string) string { return s.opts.BaseURL + "/" + link }
		s.shows(page(sample.Failed), "production", "may have happened")
		s.shows(page(sample.Open), "already confirmed")
		if s.link(atOnce(r.first), "already confirmed") != page(sample.Open) {
			r.Error("the open request was not found")
		}

		r.first.State, r.first.Answers = token, `{"tip":`+yes+`}`
		if r.finishes(r.first, "done 1"); len(bank.keys) != 1 || bank.keys[0] != sample.Key {
			r.Errorf("the keys are %q", bank.keys)
		}
		s.shows(page(sample.Approved), "has finished")
	})
}

const century = 100 * 365 * 24 * time.Hour

// askByHand pauses once.
func askByHand(_ context.Context, in input) (output, error) {
	if in.State == "" {
		return output{State: "asked", Questions: questions{"sure": fixture.Form("Really?", "confirm", "boolean")}}, nil
	}
	return output{Text: fixture.Convert[struct{ Action string }](in.Answers["sure"]).Action}, nil
}

func TestAFrozenSendingTimePromptAndCancelOpen(t *testing.T) {
	onEach(t, kinds[:1], func(r *rig) {
		config, token := frozenStore(r, "clients.json")
		sample := fixture.Convert[struct{ Canceled string }](json.RawMessage(frozen("clients.json")))
		s := r.withPages(config, approve.Options{}, askByHand)
		s.shows(s.opts.BaseURL+"/"+sample.Canceled, "Canceled")

		r.first.Client, r.first.Capabilities = codex, ""
		late, prompted := r.first, r.first
		late.State, late.Answers = token, `{"sure":`+decline+`}`
		r.finishes(late, "decline")
		prompted.Target, prompted.Answers = "other", `{"roundseal.page":`+decline+`}`
		r.finishes(prompted, "cancel")
	})
}
