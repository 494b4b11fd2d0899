package e2e

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/ask"
	"github.com/roundseal/roundseal/gate"
)

const alert = "its outcome is unknown"

func (r *rig) lacks(text string, phrases ...string) {
	r.Helper()
	for _, phrase := range phrases {
		if strings.Contains(text, phrase) {
			r.Errorf("want no %q in %q", phrase, text[max(0, strings.Index(text, "<main>")):])
		}
	}
}

// reloads reports whether the page asks the browser to fetch it again.
func reloads(link string) bool {
	request := must(http.NewRequest(http.MethodGet, link, nil))
	request.Header.Set("Signed-In-As", "alice")
	response := must(http.DefaultClient.Do(request)) //nolint:bodyclose // it is closed below
	_ = response.Body.Close()
	return response.Header.Get("Refresh") != ""
}

func TestASlowCallIsRunningAndADeadOneIsUnknown(t *testing.T) {
	t.Parallel() // a retry waits 20 s
	onEach(t, kinds[:1], func(r *rig) {
		r.Parallel()
		slow, config := r.slowAction(), keeping()
		config.Audit = r.seen.audit
		doomed, store := hooked(config)
		onPage, byToken := r.first, r.first
		onPage.Capabilities, onPage.Arguments, byToken.Arguments = `{}`, `{"n":1}`, `{"n":2}`
		s := r.newSite(approve.Options{})
		s.replica(doomed, slow.handler())
		link := s.link(onPage)
		s.press(link, "accept")
		r.start(onPage)
		<-slow.running
		r.start(byToken.Retry(r.asks(byToken, "confirm"), giveConfirm))
		<-slow.running
		store.always(func(context.Context, string) error { return errStoreDown }) // to the others, it has died

		s.replica(config, slow.handler())
		healthy := r.confirmed()
		r.start(healthy)
		<-slow.running
		s.shows(link, "now running")
		r.neverLogged(alert)

		r.told(r.send(healthy), "still running") // after longer than a lease lasts
		r.wantIn(r.asks(r.first, "confirm").Body, "still running")
		if r.neverLogged(alert); r.seen.count(roundseal.OutcomeUnknown) != 0 {
			r.Error("a healthy call was counted as unknown")
		}

		s.shows(link, "outcome is unknown")
		r.logged(alert, r.seen.decisions[0].ID)
		r.told(r.send(onPage), "outcome is unknown")
		r.wantIn(r.asks(byToken, "confirm").Body, "is unknown")
		if r.logged(r.seen.decisions[1].ID); strings.Count(r.log.String(), alert) != 2 {
			r.Error(r.log)
		}
	})
}

func TestAPageSaysWhetherPartOfItMayHaveHappened(t *testing.T) {
	onEach(t, withRelay(kinds[:2]), func(r *rig) {
		failing := fleet()
		failing.Audit = func(context.Context, roundseal.Decision) error { return errors.New("the table is full") }
		closed := ask.Validate(func(account) error { return errors.New("closed") })
		for name, c := range map[string]struct {
			config  roundseal.Config
			rule    gate.Rule
			asks    func(context.Context) error
			entered bool
		}{
			"audit at the gate":    {config: failing, rule: gate.Destructive, asks: nothing},
			"audit in the handler": {config: failing, asks: require},
			"the rule refuses": {config: fleet(), asks: nothing, rule: func(ctx context.Context, call gate.Call) error {
				if err := gate.Destructive(ctx, call); err != nil {
					return err
				}
				return errors.New("not today")
			}},
			"third misfit": {config: fleet(), asks: func(ctx context.Context) error {
				_, err := ask.Form[account](ctx, "account", "?", closed)
				return err
			}},
			"the handler fails": {config: fleet(), rule: gate.Destructive, asks: func(context.Context) error { return errors.New("no funds") }, entered: true},
		} {
			if c.rule == nil && r.sdk == relay {
				continue // the handler asks
			}
			r.options.Gate = c.rule
			s := r.withPages(c.config, approve.Options{}, new(action).after(c.asks))
			var links []string
			for link := s.link(r.first); link != ""; link = linkPattern.FindString(r.send(r.first).Text()) {
				s.press(link, "accept")
				links = append(links, link)
			}
			for _, link := range links {
				if page := s.shows(link); strings.Contains(page, "may have happened") != c.entered || strings.Contains(page, "nothing after that ran") == c.entered || strings.Contains(page, "may have been done") {
					r.Errorf("%s: %s", name, page)
				}
			}
		}
	})
}

func TestAPageFollowsItsCallFromTheClickToTheEnd(t *testing.T) {
	onEach(t, kinds[:1], func(r *rig) {
		slow := r.slowAction()
		s := r.withPages(fleet(), approve.Options{}, slow.handler())
		link := s.link(r.first)
		s.press(link, "accept")
		r.lacks(s.shows(link, "Nothing has run yet"), `class="outcome good"`)
		result, _ := r.start(r.first)
		<-slow.running
		if r.lacks(s.shows(link, "now running"), `class="outcome good"`); !reloads(link) {
			r.Error("a running call's page does not reload")
		}
		slow.finish()
		result()
		if r.lacks(s.shows(link, "the call has finished"), "carried out", "done 1"); reloads(link) {
			r.Error("a finished call's page reloads")
		}
	})
}

func TestEachPageOfACallSaysHowItEnded(t *testing.T) {
	onEach(t, kinds[:1], func(r *rig) {
		for _, tipOnPage := range []bool{true, false} {
			s := r.withPages(fleet(), approve.Options{}, new(action).after(func(ctx context.Context) error {
				if err := approve.Require(ctx, "bill", "Pay the bill?"); err != nil {
					return err
				}
				if _, err := ask.Form[account](ctx, "account", "Which account?"); err != nil {
					return err
				}
				if err := ask.Confirm(ctx, "tip", "Add a tip?"); errors.Is(err, ask.ErrPaused) {
					return err
				}
				return nil
			}))
			bill := s.link(r.first)
			s.press(bill, "accept")
			last := r.first
			if tipOnPage {
				s.press(s.link(r.first), "accept")
				tip := s.link(r.first)
				s.press(tip, "decline")
				defer s.shows(tip, "Declined, and the call has finished")
			} else {
				last.Capabilities = formsOnly
				last = last.Retry(r.asks(last.Retry(r.asks(last, "account"), giveAccount), "tip"), `{"tip":`+decline+`}`)
			}
			s.shows(bill, "another question")
			r.finishes(last, "done 1")
			s.shows(bill, "Approved, and the call has finished")
			if !tipOnPage { // a history is not a kept reply
				r.rejects(last, roundseal.ReasonReplayed)
			}
		}
	})
}

func TestNobodyIsInvitedToRepeatACallThatStoppedAfterItsFirstYes(t *testing.T) {
	onEach(t, kinds[:1], func(r *rig) {
		s := r.withPages(keeping(), approve.Options{}, new(action).after(func(ctx context.Context) error {
			if err := approve.Require(ctx, "bill", "Pay the bill?"); err != nil {
				return err
			}
			return ask.Require(ctx, "tip", "Add a tip?")
		}))
		bill := s.link(r.first)
		s.press(bill, "accept")
		s.press(s.link(r.first), "decline")
		r.told(r.send(r.first), "declined")
		r.lacks(s.shows(bill, "was stopped", "may have been done"), "ask your assistant to try again")
		s.link(r.first, "may have been done")
	})
}

func TestAYesThatAnotherCallHasVoidedIsAskedAgainWithANotice(t *testing.T) {
	onEach(t, kinds[:1], func(r *rig) {
		var paid action
		r.serve(keeping(), paid.after(func(ctx context.Context) error {
			return ask.Require(ctx, "confirm", fmt.Sprint("Pay 10? The balance is ", 100-10*paid.Load()))
		}))
		second := r.confirmed()
		r.finishes(r.confirmed(), "done 1")
		r.wantIn(r.asks(second, "confirm").Body, "already confirmed", "finished", "balance is 90")
	})
}

func TestATokensRetryFollowsItsCallThroughAPage(t *testing.T) {
	onEach(t, threeKinds, func(r *rig) {
		var act action
		s := r.withPages(keeping(), approve.Options{}, act.after(require))
		r.first.Capabilities = formsOnly
		retry := r.first.Retry(r.asks(r.first, "confirm"), `{"confirm":`+empty+`}`)
		link := s.link(retry)
		again := atOnce(retry)
		again.Answers = `{"confirm":` + empty + `,"roundseal.page":` + later + `}`
		if s.link(again) != link {
			r.Error("the retry got another link")
		}
		s.press(link, "accept")
		r.finishes(r.first, "done 1")
		r.finishes(retry, "done 1")
		r.ran(&act, 1)
	})
}

func TestOnlyItsOwnCallersModelIsQuotedAnEarlierResult(t *testing.T) {
	onEach(t, threeKinds, func(r *rig) {
		result := "receipt 77\nhttp://127.0.0.1:1/fake " + strings.Repeat("x", 2000)
		s := r.withPages(keeping(), approve.Options{}, func(ctx context.Context, _ input) (output, error) { return output{Text: result}, require(ctx) })
		first := s.link(r.first)
		s.press(first, "accept")
		r.finishes(r.first, result)

		text := r.told(r.send(r.first), "has not run", "already confirmed", `earlier call began: "receipt 77\nhttp`)
		if links := linkPattern.FindAllString(text, -1); len(links) != 1 || len(text) > 1200 {
			r.Error(text)
		}
		anew := linkPattern.FindString(text)
		r.lacks(s.shows(anew, "already confirmed on ", " UTC. That call finished")+s.shows(first), "receipt 77")
		s.press(anew, "decline")
		r.told(r.send(r.first), "declined", "receipt 77")

		r.first.Capabilities, r.first.User = formsOnly, ""
		r.finishes(r.confirmed(), result)
		pause := r.asks(r.first, "confirm")
		r.lacks(pause.Body+r.told(r.send(r.first.Retry(pause, `{"confirm":`+decline+`}`)), "already confirmed"), "receipt 77")
	})
}

func TestANoticeOnAPageKeepsUpWithTheEarlierCall(t *testing.T) {
	onEach(t, kinds[:1], func(r *rig) {
		slow := r.slowAction()
		s := r.withPages(keeping(), approve.Options{}, slow.handler())
		asked := r.first
		asked.Capabilities = formsOnly
		result, _ := r.start(asked.Retry(r.asks(asked, "confirm"), giveConfirm))
		<-slow.running
		link := s.link(r.first, "still running")
		s.shows(link, "still running")
		slow.finish()
		result()
		r.lacks(s.shows(link, "That call finished"), "still running", " ago")
		s.link(atOnce(r.first), "That call finished", `"done 1"`)
	})
}

func TestANoticeGoesByTheFormsAndNotByTheMessage(t *testing.T) {
	inEachEra(t, kinds[:1], func(r *rig) {
		var calls atomic.Int32
		p := r.talk(keeping(), new(action).after(func(ctx context.Context) error {
			if _, err := ask.Form[account](ctx, "account", "Which account?"); err != nil {
				return err
			}
			return ask.Require(ctx, "confirm", fmt.Sprint("Pay? The balance is ", 100-calls.Load()))
		}))
		german, french := fill(`{"iban":"DE89"}`), fill(`{"iban":"FR14"}`)
		p.gets("done 1", german, yes)
		p.call(french, dismiss)
		r.lacks(p.asked[1].Message, "already")
		calls.Add(1)
		p.call(german, dismiss)
		r.wantIn(p.asked[1].Message, "already confirmed", "99")
	})
}

func TestANoThatNoCallCollectedGetsANotice(t *testing.T) {
	onEach(t, kinds[:1], func(r *rig) {
		r.Parallel()
		config := keeping()
		config.Policy.TTL = 2 * time.Second
		s := r.withPages(config, approve.Options{}, new(action).after(require))
		s.press(s.link(r.first), "decline")
		time.Sleep(config.Policy.TTL)
		s.shows(s.link(r.first, "last declined"), "last declined")
	})
}
