package e2e

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/ask"
	"github.com/roundseal/roundseal/gate"
)

func TestEachDecisionIsAuditedOnce(t *testing.T) {
	inEachEra(t, withRelayTools(threeKinds), func(r *rig) {
		long := "a" + strings.Repeat("é", 1000)
		p := r.talk(roundseal.Config{Audit: r.seen.audit}, r.askFirst(func(ctx context.Context) error {
			if err := ask.Require(ctx, "first", long); err != nil {
				return err
			}
			if err := ask.Confirm(ctx, "tip", "Tip?"); errors.Is(err, ask.ErrPaused) {
				return err
			}
			if _, err := ask.Form[account](ctx, "account", "Which account?"); err != nil {
				return err
			}
			return ask.Require(ctx, "last", long)
		}, new(action).run))
		iban := fill(`{"iban":"DE89"}`)
		p.gets("done 1", yes, unticked, iban, yes)
		p.call(yes, yes, iban, decline)
		p.call(yes, dismiss, decline)
		p.call(empty)
		want := "first=approved tip=declined last=approved first=approved tip=approved last=declined first=approved tip=canceled first=canceled"
		if got := r.seen.verdicts(); got != want || r.seen.count(roundseal.OutcomeDecided) != 9 || r.seen.count(roundseal.VerdictApproved) != 5 {
			r.Errorf("%s, in %d events", got, r.seen.count(roundseal.OutcomeDecided))
		}
		ids := map[string]bool{}
		for _, d := range r.seen.decisions {
			message := map[bool]string{true: long, false: long[:1023]}[d.Verdict == roundseal.VerdictApproved]
			if d.Key == "tip" {
				message = "Tip?"
			}
			if ids[d.ID] || d.ID == "" || d.Time.IsZero() || d.Message != message || !utf8.ValidString(d.Message) ||
				d.Call.Token != "" || d.Call.Target != r.first.Target || d.OnPage || d.Approver != nil {
				r.Errorf("%.200v", d)
			}
			ids[d.ID] = true
		}
	})
}

func TestANoIsAuditedEvenIfItIsNeverRead(t *testing.T) {
	onTools(t, func(r *rig) {
		config := fleet()
		config.Audit = r.seen.audit
		r.serve(config, new(action).after(func(ctx context.Context) error {
			return errors.Join(ask.Confirm(ctx, "a", "?"), ask.Confirm(ctx, "b", "?"))
		}))
		retry := r.first.Retry(r.asks(r.first, "a", "b"), `{"a":`+yes+`,"b":`+unticked+`}`)
		r.serve(config, new(action).after(nothing))
		if r.finishes(retry, "done 1"); r.seen.verdicts() != "b=declined" || r.seen.decisions[0].Call.Principal.Subject != "alice" {
			r.Error(r.seen.decisions)
		}
	})
}

func TestAYesThatCannotBeAuditedDoesNotCount(t *testing.T) {
	inEachEra(t, withRelay(kinds[:2]), func(r *rig) {
		var act action
		for _, audit := range []func(context.Context, roundseal.Decision) error{
			func(context.Context, roundseal.Decision) error { return errors.New("the table is full") },
			func(context.Context, roundseal.Decision) error { panic("the table is full") },
		} {
			for _, rule := range []gate.Rule{nil, func(ctx context.Context, call gate.Call) error {
				if err := gate.Destructive(ctx, call); errors.Is(err, ask.ErrPaused) {
					return err
				}
				return nil // a careless rule
			}} {
				r.options.Gate = rule
				handler := act.after(nothing)
				if rule == nil {
					handler = r.askFirst(require, handler)
				}
				p := r.talk(roundseal.Config{Audit: audit}, handler)
				if got := p.call(yes); got.Error.Message != "Internal error" || strings.Contains(got.Body, "table") {
					r.Error(got.Body)
				}
				r.told(p.call(decline), "declined")
			}
		}
		r.ran(&act, 0)
		if r.logged("the table is full", "cause=audit"); r.seen.count(roundseal.VerdictApproved) != 0 {
			r.Error("a yes was counted")
		}
	})
}

func TestAReusableConfirmIsAuditedAgainUnderOneID(t *testing.T) {
	onTools(t, func(r *rig) {
		r.serve(roundseal.Config{Policy: roundseal.Policy{Reusable: true}, Audit: r.seen.audit}, transferWithAsk)
		final := r.final()
		r.finishes(final, "to DE89")
		r.finishes(final, "to DE89")
		if d := r.seen.decisions; len(d) != 2 || d[0].ID != d[1].ID {
			r.Error(d)
		}
	})
}

func TestWithoutAuditAConfirmAddsNoEvent(t *testing.T) {
	onTools(t, func(r *rig) {
		r.serve(roundseal.Config{}, transferWithAsk)
		if r.finishes(r.final(), "to DE89"); len(r.seen.events) != 4 {
			r.Error(r.seen.events)
		}
	})
}

func TestAnOldClientsNoIsAuditedThoughItThenFallsSilent(t *testing.T) {
	onEach(t, withRelay(kinds[:1]), func(r *rig) {
		var a action
		r.version = old
		c := fleet()
		c.Audit, c.Policy.TTL = r.seen.audit, 500*time.Millisecond
		r.talk(c, r.askFirst(func(ctx context.Context) error {
			return errors.Join(ask.Confirm(ctx, "a", "A?"), ask.Confirm(ctx, "b", "B?"))
		}, a.run)).call(decline, silence)
		if got := r.seen.verdicts(); got != "a=declined" {
			r.Errorf("audit has %q", got)
		}
	})
}
