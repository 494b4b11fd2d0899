package e2e

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/ask"
	"github.com/roundseal/roundseal/gate"
	"github.com/roundseal/roundseal/internal/testkit/rawclient"
	"github.com/roundseal/roundseal/replay"
)

// A provider notes the key of each payment, and then times out if it is told to.
type provider struct {
	mu       sync.Mutex
	keys     []string
	timesOut bool
}

func (p *provider) pay(ctx context.Context) error {
	key, err := ask.IdempotencyKey(ctx)
	if err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.keys = append(p.keys, key); p.timesOut {
		return errors.New("timed out")
	}
	return nil
}

func (p *provider) timeOut(on bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.timesOut = on
}

// wantKeys wants the keys so far to be alike where the letters of pattern are.
func (r *rig) wantKeys(p *provider, pattern string) {
	r.Helper()
	p.mu.Lock()
	defer p.mu.Unlock()
	letters, got := map[string]rune{}, ""
	for _, key := range p.keys {
		if !regexp.MustCompile(`^[0-9a-f]{32}$`).MatchString(key) {
			r.Errorf("the key is %q", key)
		}
		if letters[key] == 0 {
			letters[key] = 'a' + rune(len(letters))
		}
		got += string(letters[key])
	}
	if got != pattern {
		r.Errorf("the keys are %s, want %s\n%s", got, pattern, r.log)
	}
}

func TestAKeyIsInheritedUntilACallFinishes(t *testing.T) {
	inEachEra(t, kinds[:1], func(r *rig) {
		r.options.Gate = gate.Destructive
		bank := &provider{timesOut: true}
		p := r.talk(keeping(), new(action).after(bank.pay))
		p.call(yes)
		p.call(decline)
		p.call(yes)
		bank.timeOut(false)
		p.call(yes)
		p.call(yes)
		r.wantKeys(bank, "aaab")

		bank = &provider{timesOut: true}
		p = r.talk(fleet(), new(action).after(bank.pay))
		p.call(yes)
		p.call(yes)
		r.wantKeys(bank, "ab") // without KeepResult
	})
}

func TestAKeyIsInheritedThroughPagesAndOnlyByAnIdenticalCall(t *testing.T) {
	onEach(t, kinds[:1], func(r *rig) {
		r.options.Gate = gate.Destructive
		bank, config := &provider{timesOut: true}, keeping()
		s := r.withPages(config, approve.Options{}, new(action).after(bank.pay))
		bob, elsewhere, raised := r.first, r.first, r.first
		bob.User, elsewhere.Target, raised.Arguments = "bob", "other", `{"amount":2}`
		confirm := func(request rawclient.Request) {
			must(browse(s.link(request), request.User, "accept"))
			r.send(request)
		}
		for _, request := range []rawclient.Request{r.first, bob, elsewhere, raised, r.first} {
			confirm(request)
		}
		r.options.Scope = "staging"
		s.replica(config, new(action).after(bank.pay))
		confirm(r.first)
		r.wantKeys(bank, "abcdae")
	})
}

func TestAKeyCoversTheFormsAndHoldsThroughLaterRounds(t *testing.T) {
	inEachEra(t, kinds[:1], func(r *rig) {
		bank, fails := new(provider), true
		p := r.talk(keeping(), new(action).after(func(ctx context.Context) error {
			if _, err := ask.Form[account](ctx, "account", "Which account?"); err != nil {
				return err
			}
			if err := require(ctx); err != nil {
				return err
			}
			if err := errors.Join(bank.pay(ctx), ask.Confirm(ctx, "receipt", "Mail a receipt?")); err != nil || !fails {
				return err
			}
			return errors.New("timed out")
		}))
		german, french := fill(`{"iban":"DE89"}`), fill(`{"iban":"FR14"}`)
		p.call(german, yes, yes)
		fails = false
		p.call(french, yes, yes)
		p.call(german, yes, yes)
		p.call(german, yes, yes)
		r.wantKeys(bank, "aabbaacc")
	})
}

func TestAStoreThatIsFullOfResultsStillLetsARepeatAct(t *testing.T) {
	r := newRig(t, "gosdk", "tool")
	bank, config := new(provider), keeping()
	config.Replay = &replay.Memory{RecordBudget: 256 << 10}
	r.serve(config, new(action).after(require))
	for n := 0; !strings.Contains(r.log.String(), "is not kept"); n++ {
		r.first.Arguments = fmt.Sprintf(`{"n":%d}`, n)
		r.send(r.confirmed())
	}
	r.serve(config, new(action).after(func(ctx context.Context) error {
		if err := require(ctx); err != nil {
			return err
		}
		return bank.pay(ctx)
	}))
	for range 3 {
		r.send(r.confirmed())
	}
	r.wantKeys(bank, "abc")
}

func TestAYesThatTheRunHasNotPassedGivesNoKey(t *testing.T) {
	onEach(t, kinds[:1], func(r *rig) {
		var runs action
		r.version = modern
		p := r.talk(keeping(), new(action).after(func(ctx context.Context) error {
			if runs.Add(1) > 2 {
				return new(provider).pay(ctx)
			}
			if err := require(ctx); err != nil {
				return err
			}
			return ask.Confirm(ctx, "tip", "Tip?")
		}))
		r.wantIn(p.call(yes, decline).Body, "needs a yes")
	})
}

func TestThereIsNoKeyWithoutAYesOrWhileTheStoreCannotSay(t *testing.T) {
	onEach(t, kinds[:1], func(r *rig) {
		bank := new(provider)
		config, store := hooked(keeping())
		r.version = modern
		r.wantIn(r.talk(config, new(action).after(bank.pay)).call().Body, "needs a yes")
		p := r.talk(config, new(action).after(func(ctx context.Context) error {
			if err := ask.Confirm(ctx, "tip", "Tip?"); errors.Is(err, ask.ErrPaused) {
				return err
			}
			return bank.pay(ctx)
		}))
		r.wantIn(p.call(decline).Body, "needs a yes")
		for _, failing := range []string{"get", "swap"} {
			store.always(func(_ context.Context, operation string) error {
				return map[string]error{failing: errStoreDown}[operation]
			})
			got := p.call(yes).Body
			r.wantIn(got, "no idempotency key")
			r.lacks(got, errStoreDown.Error())
		}
		if r.wantKeys(bank, ""); r.seen.count(roundseal.CauseStore) != 2 {
			r.Error(r.log)
		}
		store.hook.Store(nil)
		p.gets("done 1", yes)
	})
}
