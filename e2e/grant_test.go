package e2e

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"sync/atomic"
	"testing"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/ask"
	"github.com/roundseal/roundseal/gate"
	"github.com/roundseal/roundseal/internal/format/arghash"
	"github.com/roundseal/roundseal/internal/format/parked"
	"github.com/roundseal/roundseal/internal/format/record"
	"github.com/roundseal/roundseal/internal/history"
	"github.com/roundseal/roundseal/internal/testkit/rawclient"
	"github.com/roundseal/roundseal/replay"
)

func offering(grantFor time.Duration) func(context.Context) error {
	return approve.Question{Key: "delete", Message: "Delete it?", By: approve.ByCaller, GrantFor: grantFor}.Require
}

// paying returns the rig's call with this amount.
func (r *rig) paying(amount int) rawclient.Request {
	call := r.first
	call.Arguments = fmt.Sprintf(`{"amount":"%d"}`, amount)
	return call
}

func (s *site) inbox() string { return s.opts.BaseURL + "/" }

var revokePattern = regexp.MustCompile(`name="revoke" value="([^"]+)"`)

// revoke presses the first such button on a page.
func (s *site) revoke(page string) {
	s.Helper()
	button := revokePattern.FindStringSubmatch(s.shows(page, `name="revoke"`))
	s.lacks(must(postAs(page, "alice", url.Values{"revoke": button[1:]})), `name="revoke"`)
}

// grant gives one, with the first call that finishes.
func (s *site) grant() (link string) {
	s.Helper()
	link = s.link(s.paying(0))
	s.press(link, "grant")
	s.finishes(s.paying(0), "done 1")
	return link
}

func TestThirtyCallsTakeOneClickAndAreEachAudited(t *testing.T) {
	onEach(t, kinds[:3], func(r *rig) {
		var act action
		bank := new(provider)
		s := r.withPages(r.audited(), approve.Options{}, act.after(func(ctx context.Context) error {
			if err := offering(90 * time.Minute)(ctx); err != nil {
				return err
			}
			return bank.pay(ctx)
		}))
		s.shows(s.link(r.paying(0)), `value="grant"`, "with any arguments for 1 hour 30 minutes")
		s.press(s.link(atOnce(r.paying(0))), "grant")
		for i := range 30 {
			r.finishes(r.paying(i/2), fmt.Sprint("done ", i+1))
		}
		ids, first := map[string]bool{}, r.seen.decisions[0]
		for i, d := range r.seen.decisions {
			ids[d.ID], ids[bank.keys[i]] = true, true
			if d.Verdict != roundseal.VerdictApproved || !d.OnPage || d.Approver.Subject != "alice" || d.Message != "Delete it?" ||
				string(d.Call.Arguments) != r.paying(i/2).Arguments || i > 0 && d.GrantID != first.ID {
				r.Errorf("decision %d is %+v", i, d)
			}
		}
		if len(ids) != 60 || first.GrantID != "" {
			r.Errorf("there are %d ids and keys, and the first decision is %+v", len(ids), first)
		}
	})
}

func TestAGrantCoversOneCallerScopeToolAndKey(t *testing.T) {
	r := newRig(t, "gosdk", "tool")
	var act action
	var key atomic.Value
	key.Store("delete")
	handler := act.after(func(ctx context.Context) error {
		return approve.Question{Key: key.Load().(string), By: approve.ByCaller, GrantFor: time.Hour}.Require(ctx)
	})
	config := r.audited()
	s := r.withPages(config, approve.Options{}, handler)
	s.grant()
	for _, change := range []func(*rawclient.Request){
		func(call *rawclient.Request) { call.User = "bob" },
		func(call *rawclient.Request) { call.Target = "other" },
		func(call *rawclient.Request) { call.Method = "prompts/get" },
	} {
		call := r.paying(1)
		change(&call)
		r.wantIn(r.send(call).Body, "has not run")
	}
	key.Store("purge")
	s.link(r.paying(2))
	key.Store("delete")
	r.options.Scope = "production"
	s.replica(config, handler)
	s.link(r.paying(3))
	r.options.Scope = ""
	s.replica(config, handler)
	r.finishes(r.paying(4), "done 2")

	// Another person neither sees nor revokes it.
	button := revokePattern.FindStringSubmatch(s.shows(s.inbox()))
	r.lacks(s.shows(s.inbox()+"?revoked=x"), "is revoked")
	r.lacks(must(postAs(s.inbox(), "bob", url.Values{"revoke": button[1:]})), `name="revoke"`)
	r.finishes(r.paying(5), "done 3")
}

func TestOnlyAnOfferedClaimedAndAuditedYesGrants(t *testing.T) {
	r := newRig(t, "gosdk", "tool")
	var act action
	var auditFails atomic.Bool
	var offer atomic.Int64
	config := r.audited()
	config.Audit = func(context.Context, roundseal.Decision) error {
		if auditFails.Load() {
			return errors.New("the disk is full")
		}
		return nil
	}
	s := r.withPages(config, approve.Options{}, act.after(func(ctx context.Context) error { return offering(time.Duration(offer.Load()))(ctx) }))
	amount := 0
	asks := func() string { amount++; return s.link(r.paying(amount)) }

	link := asks()
	r.lacks(s.shows(link), `value="grant"`)
	if _, err := browse(link, "alice", "grant"); err == nil {
		r.Error("a grant that was not offered is taken")
	}
	offer.Store(int64(time.Hour))
	s.press(asks(), "accept")
	r.finishes(r.paying(amount), "done 1")

	link = asks()
	s.press(link, "grant")
	asks() // no call has come for that yes
	s.press(link, "withdraw")

	s.press(asks(), "grant")
	offer.Store(int64(2 * time.Hour)) // which is another question
	s.link(r.paying(amount), "has changed")

	s.press(asks(), "grant")
	auditFails.Store(true)
	r.fails(r.paying(amount))
	auditFails.Store(false)

	s.press(asks(), "grant")
	r.finishes(r.paying(amount), "done 2")
	auditFails.Store(true)
	r.fails(r.paying(0)) // nor does a use count that is not audited
	r.ran(&act, 2)
}

func TestAGrantLastsForTheShorterOfItsTimeAndTheOffer(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ granted, offered time.Duration }{
		"it runs out": {2 * time.Second, time.Hour}, "the offer shrinks": {time.Hour, 2 * time.Second}, "the offer is gone": {time.Hour, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, "gosdk", "tool")
			var offer atomic.Int64
			offer.Store(int64(c.granted))
			s := r.withPages(fleet(), approve.Options{}, new(action).after(func(ctx context.Context) error { return offering(time.Duration(offer.Load()))(ctx) }))
			s.grant()
			if offer.Store(int64(c.offered)); c.offered > 0 {
				r.finishes(r.paying(1), "done 2")
				time.Sleep(2 * time.Second)
			}
			s.link(r.paying(2))
		})
	}
}

func TestACallWithARequestOrANoIsDecidedByThat(t *testing.T) {
	for _, config := range []roundseal.Config{fleet(), keeping()} {
		r := newRig(t, "mcpgo", "tool")
		var act action
		s := r.withPages(config, approve.Options{}, act.after(offering(time.Hour)))
		open, declined, withdrawn := s.link(r.paying(1)), s.link(r.paying(2)), s.link(r.paying(3))
		s.press(declined, "decline")
		s.press(withdrawn, "withdraw")
		s.grant()
		if s.link(atOnce(r.paying(1))) != open {
			r.Error("the request is gone")
		}
		r.told(r.send(r.paying(2)), "declined")
		r.told(r.send(r.paying(3)), "withdrew")
		s.link(r.paying(3), "was withdrawn")
		s.press(s.link(r.paying(2), "last declined"), "accept") // a model that tries again does not get past the no
		r.finishes(r.paying(2), "done 2")
		r.finishes(r.paying(2), "done 3") // but a later yes ends that
	}
}

// grantThenForm has the gate offer a grant, and the handler ask for a form through the client.
func (r *rig) grantThenForm(config roundseal.Config, bank *provider) *site {
	r.options.Gate = func(ctx context.Context, _ gate.Call) error {
		if err := offering(time.Hour)(ctx); err != nil {
			return err
		}
		return bank.pay(ctx)
	}
	s := r.withPages(config, approve.Options{}, new(action).after(func(ctx context.Context) error {
		_, err := ask.Form[account](ctx, "account", "Which account?")
		return err
	}))
	r.first.Capabilities = formsOnly
	s.press(s.link(r.paying(0)), "grant")
	r.finishes(r.paying(0).Retry(r.asks(r.paying(0), "account"), giveAccount), "done 1")
	return s
}

func TestACallIsOneUseAndReadsItsGrantInEveryRound(t *testing.T) {
	onEach(t, kinds[:1], func(r *rig) {
		config, bank := fleet(), new(provider)
		config.Audit, config.Policy.Reusable = r.seen.audit, true
		s := r.grantThenForm(config, bank)
		second := r.paying(1).Retry(r.asks(r.paying(1), "account"), giveAccount)
		r.finishes(second, "done 2")
		r.rejects(second, roundseal.ReasonReplayed) // or one audited use would run twice
		if r.wantKeys(bank, "aabb"); r.seen.verdicts() != "delete=approved delete=approved" {
			r.Error(r.seen.verdicts())
		}

		second = r.paying(2).Retry(r.asks(r.paying(2), "account"), giveAccount)
		s.revoke(s.inbox())
		s.link(second)
	})
}

func TestARoundWithATokenHeedsARequestForTheSameCall(t *testing.T) {
	r := newRig(t, "gosdk", "tool")
	var act action
	s := r.withPages(fleet(), approve.Options{}, act.after(func(ctx context.Context) error {
		if _, err := ask.Form[account](ctx, "account", "Which account?"); err != nil {
			return err
		}
		return offering(time.Hour)(ctx)
	}))
	r.first.Capabilities = formsOnly
	second := func(amount int) rawclient.Request {
		return r.paying(amount).Retry(r.asks(r.paying(amount), "account"), giveAccount)
	}
	twin := second(1)
	s.link(second(1))
	s.press(s.link(second(0)), "grant")
	r.finishes(r.paying(0), "done 1")
	r.told(r.send(twin), "already on a page")
	r.finishes(second(2), "done 2")
}

func TestIfTheStoreCannotSayThereIsNoGrant(t *testing.T) {
	r := newRig(t, "gosdk", "tool")
	var act action
	config, store := hooked(fleet())
	s := r.withPages(config, approve.Options{}, act.after(offering(time.Hour)))
	s.grant()
	for failing := range int32(3) { // the index, the grant, and the last answer
		var reads atomic.Int32
		store.always(func(_ context.Context, operation string) error {
			if operation == "get" && reads.Add(1) == failing+1 {
				return errStoreDown
			}
			return nil
		})
		r.send(r.paying(int(failing) + 1))
	}
	r.ran(&act, 1)
	r.logged("cannot say whether a grant")
}

func TestARevocationAlsoEndsAGrantThatWasClickedBeforeIt(t *testing.T) {
	onEach(t, []string{"gosdk/tool", "relay/tool"}, func(r *rig) {
		s := r.withPages(fleet(), approve.Options{}, r.askFirst(offering(time.Hour), new(action).run))
		s.press(s.link(r.paying(1)), "grant")
		s.revoke(s.grant()) // on the request's own page
		r.finishes(r.paying(1), "done 2")
		s.press(s.link(r.paying(2)), "grant")
		r.finishes(r.paying(2), "done 3")
		r.finishes(r.paying(3), "done 4")
	})
}

func TestAGrantNeedsByCaller(t *testing.T) {
	for _, q := range []approve.Question{{GrantFor: time.Hour}, {By: approve.BySecondPerson, GrantFor: time.Hour}, {By: approve.ByCaller, GrantFor: -1}} {
		r := newRig(t, "gosdk", "typed")
		q.Key = "delete"
		r.withPages(fleet(), approve.Options{Allow: everyone}, new(action).after(q.Require))
		r.told(r.send(r.first), "set By to ByCaller")
	}
}

func TestANoThatCannotBeNotedStillKeepsAGrantOut(t *testing.T) {
	for button, told := range map[string]string{"decline": "declined", "withdraw": "withdrew"} {
		r := newRig(t, "gosdk", "tool")
		var act action
		config, failing := withFailingRecords(fleet())
		s := r.withPages(config, approve.Options{}, act.after(offering(time.Hour)))
		link := s.link(r.paying(1))
		s.grant()
		failing.Store(true)
		s.press(link, button)
		for _, fails := range []bool{true, true, false} {
			failing.Store(fails)
			r.told(r.send(r.paying(1)), told)
		}
		s.link(r.paying(1))
		r.ran(&act, 1)
		r.logged("may not know of this no")
	}
}

// A yes that an earlier release takes is not in the record that has the no before it.
func TestAWithdrawalCountsAfterAYesThatIsOnlyInTheReleasedRecord(t *testing.T) {
	r := newRig(t, "gosdk", "tool")
	var act action
	config, failing := withFailingRecords(keeping())
	s := r.withPages(config, approve.Options{}, act.after(offering(time.Hour)))
	s.press(s.link(r.paying(1)), "decline")
	r.told(r.send(r.paying(1)), "declined")
	s.press(s.link(r.paying(1)), "accept")
	failing.Store(true)
	r.finishes(r.paying(1), "done 1")
	failing.Store(false)
	s.press(s.link(r.paying(1)), "withdraw")
	r.told(r.send(r.paying(1)), "withdrew")
	s.press(s.link(r.paying(0)), "grant")
	r.finishes(r.paying(0), "done 2")
	s.shows(s.link(r.paying(1), "was withdrawn"), "Withdrawn by <bdi>alice")
	r.ran(&act, 2)
}

func TestTheOldPageOfANoDoesNotUndoALaterYes(t *testing.T) {
	r := newRig(t, "gosdk", "tool")
	s := r.withPages(fleet(), approve.Options{}, new(action).after(offering(time.Hour)))
	declined := s.link(r.paying(0))
	s.press(declined, "decline")
	r.told(r.send(r.paying(0)), "declined")
	s.grant()
	s.shows(declined, "Declined")
	r.finishes(r.paying(0), "done 2")
}

// failingRecords refuses the record of the answer to the call with the amount 1.
type failingRecords struct {
	replay.RecordStore
	audience string
	failing  *atomic.Bool
}

func withFailingRecords(config roundseal.Config) (_ roundseal.Config, failing *atomic.Bool) {
	failing = new(atomic.Bool)
	config.Replay = failingRecords{config.Replay.(replay.RecordStore), config.Audience, failing}
	return config, failing
}

func (s failingRecords) Swap(ctx context.Context, id string, old, value []byte, ttl time.Duration) (bool, error) {
	call := history.Call{Caller: &parked.Person{Subject: "alice"}, Method: "tools/call", Target: "op", Arguments: arghash.Sum([]byte(`{"amount":"1"}`))}
	if s.failing.Load() && id == record.Digest(s.audience, record.Answer, call.Question("delete", record.Digest(), "").ID) {
		return false, errStoreDown
	}
	return s.RecordStore.Swap(ctx, id, old, value, ttl)
}

func TestANoIsNotedInAStoreThatTakesNoMoreReplies(t *testing.T) {
	r, config := newRig(t, "gosdk", "tool"), fleet()
	config.Replay = &replay.Memory{RecordBudget: 1 << 20}
	s := r.withPages(config, approve.Options{Allow: everyone}, new(action).after(secondPerson))
	link := s.link(r.first)
	must(config.Replay.(replay.RecordStore).Swap(r.Context(), "others' replies", nil, make([]byte, 800<<10), time.Hour))
	s.decline(link, "bob", "Wrong account")
	r.told(r.send(r.first), "declined")
	s.link(r.first, "last declined")
}

func TestARealYesKeepsItsKeyBehindAGrant(t *testing.T) {
	r, bank := newRig(t, "gosdk", "tool"), new(provider)
	r.options.Gate = func(ctx context.Context, _ gate.Call) error { return offering(time.Hour)(ctx) }
	s := r.withPages(keeping(), approve.Options{}, new(action).after(func(ctx context.Context) error {
		if err := require(ctx); err != nil {
			return err
		}
		return bank.pay(ctx)
	}))
	s.press(s.link(r.paying(0)), "grant")
	s.link(r.paying(0))
	for _, timesOut := range []bool{true, false} {
		bank.timeOut(timesOut)
		s.press(s.link(r.paying(1)), "accept")
		r.send(r.paying(1))
	}
	r.wantKeys(bank, "aa")
}

func TestAKeyBehindAGrantIsTheSameInEveryRound(t *testing.T) {
	r, bank := newRig(t, "gosdk", "tool"), new(provider)
	r.first.Capabilities = `{}`
	s := r.withPages(fleet(), approve.Options{}, new(action).after(func(ctx context.Context) error {
		confirm := func(ctx context.Context) error { return ask.Confirm(ctx, "tip", "Tip?") }
		for _, step := range []func(context.Context) error{offering(time.Hour), confirm, bank.pay, require} {
			if err := step(ctx); err != nil {
				return err
			}
		}
		return ask.Confirm(ctx, "receipt", "Receipt?")
	}))
	s.press(s.link(r.paying(0)), "grant")
	for amount := range 2 {
		for range 3 {
			s.press(s.link(r.paying(amount)), "accept")
		}
		r.send(r.paying(amount))
	}
	r.wantKeys(bank, "aaabbb")
}
