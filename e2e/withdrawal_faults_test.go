package e2e

import (
	"context"
	"net/url"
	"sync/atomic"
	"testing"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/ask"
)

func TestAWithdrawalThatGotOnlyIntoTheHistoryIsAuditedByWhoeverLearnsOfIt(t *testing.T) {
	const reason = "Only a typo"
	withdraw := url.Values{"action": {"withdraw"}, "comment": {reason}}
	for _, next := range []string{"the same call", "a retry with a token", "a second click"} {
		t.Run(next, func(t *testing.T) {
			r := newRig(t, "gosdk", "tool")
			var act action
			var claimed, dead atomic.Bool
			config, store := hooked(r.audited())
			audit := config.Audit
			config.Policy.KeepResult, config.Audit = time.Hour, func(ctx context.Context, d roundseal.Decision) error {
				if dead.Load() {
					return errStoreDown
				}
				return audit(ctx, d)
			}
			s := r.withPages(config, approve.Options{}, act.after(func(ctx context.Context) error {
				if err := ask.Require(ctx, "confirm", "Sure?"); err != nil {
					return err
				}
				return approve.Require(ctx, "bill", "Pay the bill?")
			}))
			r.first.Capabilities = formsOnly
			retry := r.first.Retry(r.asks(r.first, "confirm"), `{"confirm":`+yes+`}`)
			link := s.link(retry)
			s.press(link, "accept")
			store.always(func(_ context.Context, operation string) error {
				if dead.Load() {
					return errStoreDown
				}
				claimed.CompareAndSwap(false, operation == "claim")
				dead.Store(claimed.Load() && operation == "swap") // the replica dies once the round's ending is written
				return nil
			})
			_, _ = postAs(link, "alice", withdraw)
			if store.hook.Store(nil); !dead.Swap(false) || r.seen.verdicts() != "confirm=approved" {
				r.Fatal("the replica lived on:", r.seen.verdicts())
			}
			switch next {
			case "the same call":
				r.told(r.send(r.first), "withdrew", reason)
			case "a retry with a token":
				r.told(r.send(retry), "withdrew", reason)
			default:
				page, _ := postAs(link, "alice", withdraw)
				r.wantIn(page, "<title>Withdrawn", reason)
			}
			if r.ran(&act, 0); r.seen.verdicts() != "confirm=approved bill=canceled" || r.seen.decisions[1].Comment != reason {
				r.Error(r.seen.decisions)
			}
		})
	}
}

func TestACallThatLosesToAWithdrawalWithNoHistoryIsNotToldThatItRan(t *testing.T) {
	r := newRig(t, "gosdk", "tool")
	var act action
	config, store := hooked(r.audited())
	s := r.withPages(config, approve.Options{}, act.after(require))
	link := s.link(r.first)
	s.press(link, "accept")
	store.once("claim", func(context.Context) error { // the call has read the yes
		var claimed bool
		var ending time.Time // the deadline that every try to write the round's ending shares
		store.always(func(ctx context.Context, operation string) error {
			deadline, _ := ctx.Deadline()
			if claimed = claimed || operation == "claim"; claimed && operation == "swap" && ending.IsZero() {
				ending = deadline
			}
			if !ending.IsZero() && deadline.Equal(ending) {
				return errStoreDown
			}
			return nil
		})
		page, _ := browse(link, "alice", "withdraw")
		r.wantIn(page, "<title>Withdrawn", "outcome is unknown")
		store.hook.Store(nil)
		return nil
	})
	r.told(r.send(r.first), "did not run", "withdrew")
	if r.ran(&act, 0); r.seen.verdicts() != "confirm=canceled" {
		r.Error(r.seen.verdicts())
	}
}
