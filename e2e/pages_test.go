package e2e

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/ask"
	"github.com/roundseal/roundseal/e2e/internal/fixture"
	"github.com/roundseal/roundseal/gate"
	"github.com/roundseal/roundseal/internal/testkit/rawclient"
)

const urlOnly = `{"elicitation":{"url":{}}}`

// later is an answer to the prompt that neither opens the link nor refuses it.
const later = `{"action":"later"}`

// atOnce makes request a retry after that answer, which does not wait for the page.
func atOnce(request rawclient.Request) rawclient.Request {
	request.Capabilities, request.Answers = urlOnly, `{"roundseal.page":`+later+`}`
	return request
}

func TestAPageAnswersForOneCallOnce(t *testing.T) {
	onEach(t, kinds, func(r *rig) {
		var act action
		s := r.withPages(roundseal.Config{Audit: r.seen.audit, Policy: roundseal.Policy{Reusable: true, KeepResult: time.Hour}}, approve.Options{}, act.after(require))
		link := s.link(r.first)
		if again := s.link(atOnce(r.first)); again != link || len(link)-len(s.opts.BaseURL) > 27 {
			r.Errorf("%s, then %s", link, again)
		}
		s.press(link, "accept")

		bob, elsewhere, raised := r.first, r.first, r.first
		bob.User, elsewhere.Target, raised.Arguments = "bob", strings.Replace(r.first.Target, "op", "other", 1), `{"amount":"2"}`
		if s.link(bob) == link || s.link(elsewhere) == link || !r.isResource() && s.link(raised) == link {
			r.Error("another call got the link")
		}
		r.ran(&act, 0)
		if got := r.finishes(r.first, "done 1").Result; r.isResource() && (*got.TTLMs != 0 || got.CacheScope != "private") {
			r.Error("an approved read may be cached")
		}

		anew := s.link(r.first, "already confirmed", "finished")
		if page, _ := browse(anew, "alice", ""); anew == link || !strings.Contains(page, "already confirmed") {
			r.Errorf("a call anew got %s", page)
		}
		_, _ = browse(link, "alice", "accept") // the old link does not answer the new request
		s.link(atOnce(r.first))
		r.ran(&act, 1)
		if d := r.seen.decisions; len(d) != 1 || !d[0].OnPage || d[0].Approver.Subject != "alice" || d[0].Verdict != roundseal.VerdictApproved {
			r.Errorf("%+v", d)
		}
		r.neverLogged(link[len(link)-20:])
	})
}

func TestANoOnAPageIsDeliveredOnceAndBeforeTheHandler(t *testing.T) {
	onEach(t, withRelayTools(threeKinds), func(r *rig) {
		var inUse atomic.Bool
		var act action
		s := r.withPages(roundseal.Config{Audit: r.seen.audit}, approve.Options{}, r.askFirst(func(ctx context.Context) error {
			if inUse.Load() {
				return require(ctx)
			}
			return nil
		}, act.run))
		inUse.Store(true)
		s.press(s.link(r.first), "decline")
		if r.seen.verdicts() != "confirm=declined" {
			r.Error("the no is not on record before a call collects it")
		}
		inUse.Store(false)
		r.told(r.send(r.first), "declined", "Do not try again")
		r.ran(&act, 0)
		if r.finishes(r.first, "done 1"); r.seen.verdicts() != "confirm=declined" {
			r.Error(r.seen.verdicts())
		}
	})
}

func TestOneYesIsOneRunAmong64Retries(t *testing.T) {
	t.Parallel() // a late retry starts anew, and waits for its own page
	onEach(t, kinds[:1], func(r *rig) {
		r.Parallel()
		for _, config := range []roundseal.Config{{Policy: roundseal.Policy{Reusable: true}}, keeping()} {
			for _, waiting := range []bool{false, true} {
				var act action
				s := r.withPages(config, approve.Options{}, act.after(func(ctx context.Context) error { return ask.Confirm(ctx, "c", "?") }))
				r.first.Arguments = fmt.Sprintf(`{"waiting":%t}`, waiting)
				link := s.link(r.first)
				if !waiting {
					s.press(link, "accept")
				}
				var wg sync.WaitGroup
				var results action
				for range 64 {
					wg.Go(func() {
						if got := r.send(r.first); got.Text() == "done 1" {
							results.Add(1)
						} else if !got.Result.IsError {
							r.Error(got.Body)
						}
					})
				}
				if waiting {
					time.Sleep(100 * time.Millisecond)
					s.press(link, "accept")
				}
				wg.Wait()
				r.ran(&act, 1)
				r.ran(&results, 1)
			}
		}
	})
}

func TestACallThatLosesTheAnswersDoesNotStartAnew(t *testing.T) {
	onTools(t, func(r *rig) {
		var act action
		running, release := make(chan struct{}), make(chan struct{})
		s := r.withPages(roundseal.Config{}, approve.Options{}, act.after(func(ctx context.Context) error {
			err := require(ctx)
			if err == nil {
				close(running)
				<-release
			}
			return err
		}))
		s.press(s.link(r.first), "accept")
		var wg sync.WaitGroup
		wg.Go(func() { r.wantIn(r.send(r.first).Text(), "done 1") })
		<-running
		r.wantIn(r.send(r.first).Text(), "already used the approval")
		close(release)
		wg.Wait()
	})
}

func TestSimultaneousFirstCallsShareOneRequest(t *testing.T) {
	onEach(t, kinds[:1], func(r *rig) {
		var notified action
		s := r.withPages(roundseal.Config{}, approve.Options{Notify: func(context.Context, approve.Request) error {
			notified.Add(1)
			return nil
		}}, new(action).after(require))
		var links sync.Map
		var wg sync.WaitGroup
		for range 16 {
			wg.Go(func() {
				got := r.send(atOnce(r.first))
				if prompt := got.Result.InputRequests["roundseal.page"]; prompt != nil {
					links.Store(fixture.Convert[struct{ Params asked }](prompt).Params.URL, true)
				} else {
					links.Store(linkPattern.FindString(got.Text()), true)
				}
			})
		}
		wg.Wait()
		for link := range links.Range {
			if link != s.link(atOnce(r.first)) {
				r.Errorf("a second link: %q", link)
			}
		}
		r.ran(&notified, 1)
	})
}

func TestAClientThatOpensLinksIsPromptedOnce(t *testing.T) {
	inEachEra(t, threeKinds, func(r *rig) {
		var link atomic.Value
		s := r.newSite(approve.Options{Notify: func(_ context.Context, request approve.Request) error {
			link.Store(request.URL)
			return nil
		}})
		r.first.Capabilities = urlOnly
		server := s.replica(roundseal.Config{}, new(action).after(require))
		p := r.connect(signedIn{server})
		r.told(p.call(later), link.Load().(string))
		if p.asked[0].URL != link.Load() || p.asked[0].ElicitationID == "" {
			r.Error(p.asked)
		}
		time.AfterFunc(300*time.Millisecond, func() { _, _ = browse(link.Load().(string), "alice", "accept") })
		p.gets("done 1") // it waits, and is not prompted again
	})
}

func TestAnEmptyAcceptLeadsToAPageAndANoNeverDoes(t *testing.T) {
	inEachEra(t, withRelay(kinds[:1]), func(r *rig) {
		r.first.Capabilities = `{"elicitation":{"form":{}}}`
		s := r.newSite(approve.Options{})
		var act action
		p := r.connect(signedIn{s.replica(roundseal.Config{Audit: r.seen.audit}, r.askFirst(require, act.run))})
		r.told(p.call(unticked), "declined")
		r.told(p.call(fill(`{"confirm":"yes"}`)), "no yes or no")
		s.press(p.linkAfter(fill("{}")), "accept")
		if p.gets("done 1"); r.seen.verdicts() != "confirm=declined confirm=canceled confirm=approved" {
			r.Error(r.seen.verdicts())
		}
	})
}

func TestAFormThatValidateRefusesComesBackOnAPage(t *testing.T) {
	onTools(t, func(r *rig) {
		s := r.withPages(roundseal.Config{}, approve.Options{}, new(action).after(func(ctx context.Context) error {
			_, err := ask.Form[account](ctx, "account", "?", ask.Validate(func(account) error { return errors.New("that account is closed") }))
			return err
		}))
		s.press(s.link(r.first), "accept")
		r.first.Capabilities = `{"elicitation":{}}`
		page, _ := browse(s.link(r.first), "alice", "")
		r.wantIn(page, "that account is closed", `value="DE89"`)
	})
}

func TestOnlyAPageAnswersAnApproval(t *testing.T) {
	onTools(t, func(r *rig) {
		var act action
		handler := act.after(func(ctx context.Context) error {
			_, err := ask.Form[account](ctx, "account", "Which account?")
			return errors.Join(err, approve.Require(ctx, "confirm", "Sure?"))
		})
		config := fleet()
		r.serve(config, handler)
		r.fails(r.first, "Options.Pages")

		r.serve(config, act.after(require))
		yesFromTheClient := r.confirmed()
		s := r.newSite(approve.Options{})
		s.replica(config, handler)
		r.first.Capabilities, yesFromTheClient.Capabilities = `{"elicitation":{}}`, `{"elicitation":{}}`
		link := s.link(yesFromTheClient)
		if page, _ := browse(link, "alice", ""); strings.Contains(page, "Which account?") {
			r.Error("the approval is not alone on its page")
		}
		s.press(link, "accept")
		r.finishes(r.first.Retry(r.asks(r.first, "account"), giveAccount), "done 1")
	})
}

func TestALongConfirmationGoesToAPage(t *testing.T) {
	onEach(t, withRelay(kinds[:2]), func(r *rig) {
		r.options.Gate = gate.Destructive
		s := r.withPages(roundseal.Config{}, approve.Options{}, new(action).after(nothing))
		r.first.Capabilities = `{"elicitation":{}}`
		r.asks(r.first, gateKey)
		r.first.Arguments = `{"ids":[` + strings.Repeat("123456789,", 2000) + `1]}`
		s.press(s.link(r.first), "accept")
		r.finishes(r.first, "done 1")
	})
}

func TestASecondPersonApprovesLater(t *testing.T) {
	onEach(t, kinds[:1], func(r *rig) {
		var requests []approve.Request
		config := roundseal.Config{Audit: r.seen.audit, Policy: roundseal.Policy{TTL: time.Millisecond}, Adjust: func(_ roundseal.Call, p roundseal.Policy) roundseal.Policy {
			p.TTL = 48 * time.Hour
			return p
		}}
		s := r.withPages(config, approve.Options{
			Allow: func(_ context.Context, _ approve.Request, person roundseal.Principal) (bool, error) {
				return person.Subject == "carol", nil
			},
			Notify: func(_ context.Context, request approve.Request) error {
				if requests = append(requests, request); len(requests) == 1 {
					return errors.New("cannot post " + request.URL)
				}
				return nil
			},
		}, new(action).after(func(ctx context.Context) error { return approve.Require(ctx, "big", "Send it?") }))

		r.told(r.send(r.first), "has not run", "could not be notified")
		link := s.link(atOnce(r.first))
		s.link(atOnce(r.first))
		if len(requests) != 2 || requests[1].URL != link || requests[1].Call.Token != "" || time.Until(requests[1].ExpiresAt) < 47*time.Hour {
			r.Fatalf("%+v", requests)
		}
		r.logged("cause=notify", "cannot post")
		r.neverLogged(link)
		if _, err := browse(link, "alice", "accept"); err == nil {
			r.Error("the caller approved her own call")
		}
		must(browse(link, "carol", "accept"))
		if r.finishes(r.first, "done 1"); r.seen.decisions[0].Approver.Subject != "carol" || r.seen.decisions[0].Call.Principal.Subject != "alice" {
			r.Errorf("%+v", r.seen.decisions)
		}
	})
}

func TestWhoMayParkAndHowMuch(t *testing.T) {
	onEach(t, kinds[:1], func(r *rig) {
		s := r.withPages(roundseal.Config{}, approve.Options{}, new(action).after(require))
		for _, user := range []string{"", ".nobody"} {
			request := r.first
			request.User = user
			r.refuses(request, -32021, "", `{"requiredCapabilities":{"elicitation":{"form":{}}}}`, "Options.Principal")
		}

		r.first.Arguments = `{"text":"` + strings.Repeat("x", 1<<20) + `"}`
		r.told(r.send(r.first), "1 MiB")
		var link string
		for i := range 32 {
			r.first.Arguments = fmt.Sprintf(`{"amount":%d}`, i)
			link = s.link(r.first)
		}
		r.first.Arguments = `{"text":"` + strings.Repeat("x", 1<<20-2000) + `"}`
		r.told(r.send(r.first), "32 approval requests")
		s.press(link, "decline")
		s.link(r.first)
		r.first.User = "bob"
		s.link(r.first)
	})
}

func TestAYesDoesNotOutliveItsToken(t *testing.T) {
	onEach(t, kinds[:1], func(r *rig) {
		var act action
		s := r.withPages(roundseal.Config{Policy: roundseal.Policy{TTL: 500 * time.Millisecond}}, approve.Options{}, act.after(require))
		link := s.link(r.first)
		_, _ = browse(link, "alice", "accept")
		time.Sleep(500 * time.Millisecond)
		if s.link(r.first) == link {
			r.Error("the expired link came again")
		}
		r.ran(&act, 0)
	})
}

func TestPagesCostAPlainCallOneReadAndSurviveItsFailure(t *testing.T) {
	onEach(t, withRelay(threeKinds), func(r *rig) {
		config, store := fleet(), new(countingStore)
		config.Replay = store
		s := r.withPages(config, approve.Options{}, new(action).after(nothing))
		r.finishes(r.first, "done 1")
		r.ran(&store.trips, 1)
		if store.down.Add(1); r.first.Method == "tools/call" { // which has no annotations
			r.told(r.send(r.first), "did not run", "try again")
			return
		}
		r.finishes(r.first, "done 2")
		pausing := new(action).after(require)
		if r.sdk == relay {
			pausing = askByHand
		}
		s.replica(config, pausing)
		r.fails(r.first)
		r.logged("cause=store")
	})
}

func TestWaitingCallsLeaveNoGoroutineWhenTheirClientsHangUp(t *testing.T) {
	onEach(t, kinds[:1], func(r *rig) {
		s := r.newSite(approve.Options{})
		r.seeHangUps(s.replica(roundseal.Config{}, new(action).after(require)))
		r.first.Capabilities = `{}`
		s.link(r.first)
		r.first.Capabilities = urlOnly
		waiting := func() int { return goroutinesIn("approval.(*Lot).Await(") }
		ctx, hangUp := context.WithCancel(r.Context())
		var wg sync.WaitGroup
		for range 100 {
			wg.Go(func() { _, _ = rawclient.Send(ctx, http.DefaultClient, r.url, r.first) })
		}
		eventually(r.T, func() bool { time.Sleep(200 * time.Millisecond); return waiting() == 100 })
		hangUp()
		wg.Wait()
		eventually(r.T, func() bool { time.Sleep(200 * time.Millisecond); return waiting() == 0 })
		r.neverLogged("canceled")
	})
}

func goroutinesIn(function string) int {
	stacks := make([]byte, 64<<20)
	return strings.Count(string(stacks[:runtime.Stack(stacks, true)]), function)
}
