package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/ask"
	"github.com/roundseal/roundseal/e2e/internal/fixture"
	"github.com/roundseal/roundseal/gate"
	"github.com/roundseal/roundseal/internal/format/record"
	"github.com/roundseal/roundseal/internal/testkit/rawclient"
)

// direct hands each request to a handler with no socket, so that it can run on a fake clock.
type direct struct{ http.Handler }

func (d direct) RoundTrip(r *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	d.ServeHTTP(recorder, r.Clone(r.Context()))
	return recorder.Result(), nil
}

// onAFakeClock gives test a way to call, and to get a link's page or press a button there.
func onAFakeClock(t *testing.T, keep time.Duration, asking func(context.Context) error, test func(r *rig, call func(amount int) string, page func(link, action string) string)) {
	synctest.Test(t, func(t *testing.T) {
		r, config := newRig(t, "gosdk", "tool"), fleet()
		r.first.Capabilities, config.Policy.KeepResult = `{}`, keep
		guard := r.guard(config)
		r.options.Pages = must(approve.New(guard, approve.Options{BaseURL: "http://127.0.0.1/approve", SignIn: func(http.ResponseWriter, *http.Request) (*roundseal.Principal, error) {
			return &roundseal.Principal{Subject: "alice"}, nil
		}}))
		client := &http.Client{Transport: direct{r.server(guard, new(action).after(asking)).HTTP(false)}}
		test(r, func(amount int) string {
			return linkPattern.FindString(must(rawclient.Send(t.Context(), client, "http://127.0.0.1/", r.paying(amount))).Text())
		}, func(link, action string) string {
			form := "action=" + action
			if action == "revoke" {
				form = "revoke=this"
			}
			request, page := httptest.NewRequest(http.MethodGet, link, strings.NewReader(form)), httptest.NewRecorder()
			if request.Header.Set("Content-Type", "application/x-www-form-urlencoded"); action != "" {
				request.Method = http.MethodPost
			}
			r.options.Pages.ServeHTTP(page, request)
			return page.Body.String()
		})
	})
}

func TestAPageTellsItsOutcomeForKeepResultAfterTheExpiry(t *testing.T) {
	const ttl = 10 * time.Minute
	for keep, lasts := range map[time.Duration]time.Duration{0: 15 * time.Minute, time.Minute: 15 * time.Minute, 24 * time.Hour: 24 * time.Hour} {
		stopsAfterItsYes := func(ctx context.Context) error {
			if err := require(ctx); err != nil {
				return err
			}
			return ask.Require(ctx, "again", "Really?")
		}
		onAFakeClock(t, keep, stopsAfterItsYes, func(r *rig, call func(int) string, page func(link, action string) string) {
			outcomes := map[string]string{"has expired": call(1), "Declined": call(2), "Withdrawn": call(3), "not used in time": call(4), "later question expired": call(5)}
			page(outcomes["Declined"], "decline")
			page(outcomes["Withdrawn"], "withdraw")
			page(outcomes["not used in time"], "accept")
			page(outcomes["later question expired"], "accept")
			call(5)
			time.Sleep(ttl + lasts - time.Second)
			for outcome, link := range outcomes {
				r.wantIn(page(link, ""), outcome)
				r.wantIn(page("http://127.0.0.1/approve/", ""), outcome)
			}
			time.Sleep(2 * time.Second)
			r.wantIn(page(outcomes["Declined"], ""), "not known")
			r.lacks(page("http://127.0.0.1/approve/", ""), "Recent answers")
		})
	}
}

// A replica of an earlier release keeps a decision for only 15 minutes after the expiry.
func TestAPageWhoseDecisionIsGoneDoesNotSayThatNobodyAnswered(t *testing.T) {
	onAFakeClock(t, 24*time.Hour, require, func(r *rig, call func(int) string, page func(link, action string) string) {
		link, decisions := call(1), must(guardOf(r.options.Pages).Records(record.PageDecision))
		page(link, "accept")
		call(1)
		id := record.Digest("/approve/", link[strings.LastIndex(link, "/")+1:])
		stored := must(decisions.Get(r.Context(), id))
		if _, ok, err := decisions.Swap(r.Context(), id, stored, stored.Value, 25*time.Minute); !ok {
			r.Fatal(errors.Join(err, errors.New("there is no decision")))
		}
		time.Sleep(time.Hour)
		r.wantIn(page(link, ""), "not known")
	})
}

func TestAGrantThatWasClickedBeforeARevocationNeverStarts(t *testing.T) {
	var offer atomic.Int64
	onAFakeClock(t, 0, func(ctx context.Context) error { return offering(time.Duration(offer.Load()))(ctx) }, func(r *rig, call func(int) string, page func(link, action string) string) {
		offer.Store(int64(time.Hour))
		long := call(1)
		page(long, "grant")
		offer.Store(int64(time.Minute))
		short := call(2)
		page(short, "grant")
		call(2)
		time.Sleep(time.Second)
		page(short, "revoke")
		time.Sleep(5 * time.Minute)
		r.wantIn(page(long, ""), "Not in force")
		if offer.Store(int64(time.Hour)); call(1) != "" || call(3) == "" {
			r.Error("the yes did not count for its own call alone")
		}

		// A grant also ends by its own time, while the record of a revocation lasts.
		page(call(4), "grant")
		call(4)
		offer.Store(int64(2 * time.Hour))
		if time.Sleep(time.Hour); call(5) == "" {
			r.Error("the grant has not ended")
		}
	})
}

func TestAPageThatOutlivesItsHistorySaysSo(t *testing.T) {
	onAFakeClock(t, 0, func(ctx context.Context) error {
		if err := offering(8 * time.Hour)(ctx); err != nil {
			return err
		}
		return require(ctx)
	}, func(r *rig, call func(int) string, page func(link, action string) string) {
		link := call(1)
		page(link, "grant")
		page(call(1), "accept")
		call(1)
		time.Sleep(time.Hour)
		r.wantIn(page(link, ""), "no longer on record", `name="revoke"`)
	})
}

func TestAGrantsPageCanRevokeItForAsLongAsItLasts(t *testing.T) {
	onAFakeClock(t, 0, offering(8*time.Hour), func(r *rig, call func(int) string, page func(link, action string) string) {
		link := call(1)
		time.Sleep(5 * time.Minute)
		page(link, "grant")
		time.Sleep(4 * time.Minute)
		call(1)
		time.Sleep(8*time.Hour - 4*time.Minute - time.Second)
		if r.wantIn(page(link, ""), `name="revoke"`); call(2) != "" {
			r.Error("the grant has ended early")
		}
		time.Sleep(2 * time.Second)
		if r.wantIn(page(link, ""), "Not in force"); call(3) == "" {
			r.Error("the grant does not count from its click")
		}
	})
}

// lastingRequests asks a second person about a call to "other". Any other offers a grant, and then asks a form.
func lastingRequests(r *rig, config roundseal.Config) *site {
	r.options.Gate = func(ctx context.Context, call gate.Call) error {
		if call.Tool == "other" {
			return secondPerson(ctx)
		}
		return offering(century)(ctx)
	}
	s := r.withPages(config, approve.Options{Allow: everyone}, new(action).after(func(ctx context.Context) error {
		_, err := ask.Form[account](ctx, "account", "Which account?")
		return err
	}))
	r.first.Capabilities = formsOnly
	return s
}

// In lasting.json, alice gave a grant. Retry is the second round of a call under it, with the
// amount 1. Her calls to "other" have a no with a comment (1), a withdrawn yes (2), and no answer (3).
func TestFrozenListsGrantsAndWithdrawalsOpen(t *testing.T) {
	onEach(t, kinds[:1], func(r *rig) {
		config, token := frozenStore(r, "lasting.json")
		sample := fixture.Convert[struct{ Grant, Open string }](json.RawMessage(frozen("lasting.json")))
		s := lastingRequests(r, config)
		s.shows(s.inbox(), "Waiting for an approver", "Withdrawn", "Wrong account", `name="revoke"`)
		if pending := must(r.options.Pages.Pending(r.Context())); len(pending) != 1 || !strings.HasSuffix(pending[0].URL, sample.Open) {
			r.Error(pending)
		}
		second := r.paying(1)
		second.State, second.Answers = token, giveAccount
		r.finishes(second, "done 1")
		if r.asks(r.paying(2), "account"); len(r.seen.decisions) != 1 || r.seen.decisions[0].GrantID != sample.Grant {
			r.Error(r.seen.decisions)
		}
		r.first.Target = "other"
		r.told(r.send(r.paying(2)), "withdrew")
		r.told(r.send(r.paying(1)), "declined", "Wrong account")
		s.link(r.paying(1), "last declined", "Wrong account")
	})
}
