package approve_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/internal/approval/web"
	"github.com/roundseal/roundseal/internal/format/journal"
	"github.com/roundseal/roundseal/internal/format/parked"
	"github.com/roundseal/roundseal/internal/testkit/pagetest"
)

const other = "user-0815"

type signIn = func(http.ResponseWriter, *http.Request) (*roundseal.Principal, error)

func always(person *roundseal.Principal) signIn {
	return func(http.ResponseWriter, *http.Request) (*roundseal.Principal, error) { return person, nil }
}

func allowAll(context.Context, approve.Request, roundseal.Principal) (bool, error) { return true, nil }

func TestNothingIsShownOrReadBeforeSignIn(t *testing.T) {
	site := pagetest.New(t, approve.Options{})
	request := site.Park(pagetest.Pause{})
	reads := site.Store.Reads.Load()
	for _, url := range []string{request.URL, site.BaseURL, site.BaseURL + "/", site.BaseURL + "/callback?code=1", site.BaseURL + "/" + strings.Repeat("a", 26)} {
		for _, got := range []response{get(t, url, ""), post(t, url, "", yes), post(t, url, "", "%")} {
			if to := got.want(303).wantNoRequest().header.Get("Location"); to != "/sign-in" {
				t.Errorf("%s leads to %q", url, to)
			}
			lacks(t, got.body, "<html")
		}
	}
	if site.Store.Reads.Load() != reads {
		t.Error("the store was read")
	}
	wantUndecided(t, request)
}

func TestABearerTokenIsRefusedEvenWithASignIn(t *testing.T) {
	for _, site := range []*pagetest.Site{pagetest.New(t, approve.Options{}), pagetest.Local(t, nil)} {
		request := site.Park(pagetest.Pause{})
		for _, credentials := range []string{"Bearer s3cret", "bearer s3cret", "BEARER\ts3cret", "DPoP s3cret"} {
			get(t, request.URL, caller, "Authorization", credentials).want(403, "for a person").wantNoRequest()
			post(t, request.URL, caller, yes, "Authorization", credentials).want(403)
		}
		wantUndecided(t, request)
		lacks(t, site.Log(), "s3cret", request.Link)
		get(t, request.URL, caller, "Authorization", "Basic dTpw").want(200) // a browser can send that
	}
}

func TestAnotherPersonIsRefusedAndTheLogSaysHowTheyDiffer(t *testing.T) {
	for _, c := range []struct {
		person roundseal.Principal
		logged []string
	}{
		{roundseal.Principal{Issuer: pagetest.Issuer, Subject: other}, []string{"differs=subject", "pairwise"}},
		{roundseal.Principal{Issuer: pagetest.Issuer + "/", Subject: caller}, []string{"differs=issuer", "person_issuer=https://id.example/ "}},
		{roundseal.Principal{Subject: other}, []string{`differs="issuer and subject"`, "pairwise"}},
	} {
		site := pagetest.New(t, approve.Options{SignIn: always(&c.person)})
		request := site.Park(pagetest.Pause{})
		get(t, request.URL, "").want(403, "not yours", "signed in as "+c.person.Subject).wantNoRequest()
		post(t, request.URL, "", yes).want(403)
		post(t, request.URL, "", no).want(403)
		wantUndecided(t, request)
		get(t, request.Settle(parked.Decision{Accepted: true}).URL, "").want(403).wantNoRequest()
		contains(t, site.Log(), c.logged...)
		lacks(t, site.Log(), caller, other, request.Link)
	}
}

func TestTheLogOfRefusalsIsLimited(t *testing.T) {
	site := pagetest.New(t, approve.Options{})
	request := site.Park(pagetest.Pause{})
	for range 120 {
		get(t, request.URL, other)
	}
	if lines := strings.Count(site.Log(), "is not the caller"); lines != 100 {
		t.Errorf("%d lines", lines)
	}
}

func TestSignInAndAllowShareAVisitor(t *testing.T) {
	var site *pagetest.Site
	site = pagetest.New(t, approve.Options{
		SignIn: func(w http.ResponseWriter, r *http.Request) (*roundseal.Principal, error) {
			v := web.VisitorIn(r.Context())
			if v.Guard != site.Lot.Guard() || v.BaseURL != site.BaseURL {
				t.Errorf("the visitor is %+v", v)
			}
			if strings.HasSuffix(r.URL.Path, "/callback") {
				v.Tell(w, 400, "It <lapsed>", "Start again.")
				return nil, nil
			}
			v.Name, v.SwitchURL, v.Claims = "<ops>@bank.example", v.BaseURL+"/switch?to=1", []byte(`{}`)
			return pagetest.SignIn(w, r)
		},
		Allow: func(ctx context.Context, _ approve.Request, _ roundseal.Principal) (bool, error) {
			return web.VisitorIn(ctx).Claims == nil, nil
		},
	})
	get(t, site.BaseURL+"/callback", "").want(400, "It <lapsed>", "Start again.", "Example Bank")
	refused := get(t, site.Park(pagetest.Pause{}).URL, other).want(403, "signed in as <ops>@bank.example")
	contains(t, refused.body, `href="`+site.BaseURL+`/switch?to=1"`)
}

func TestAllowIsAskedAgainAtTheClick(t *testing.T) {
	var revoked atomic.Bool
	var asked atomic.Pointer[approve.Request]
	site := pagetest.New(t, approve.Options{Allow: func(_ context.Context, request approve.Request, person roundseal.Principal) (bool, error) {
		asked.Store(&request)
		return person.Subject != request.Call.Principal.Subject && !revoked.Load(), nil
	}})
	request := site.Park(pagetest.Pause{})
	post(t, request.URL, caller, yes).want(403, "someone else has to approve").wantNoQuestion()
	get(t, request.URL, other).want(200, "Requested by"+caller)
	if r := asked.Load(); r.URL != request.URL || r.Key != "sure" || r.Message != "Send the money?" || r.Call.Token != "" || !r.ExpiresAt.Equal(request.ExpiresAt) {
		t.Errorf("Allow got %+v", r)
	}
	revoked.Store(true)
	post(t, request.URL, other, yes).want(403, "not yours")
	wantUndecided(t, request)

	revoked.Store(false)
	post(t, request.URL, other, yes).want(303)
	get(t, request.URL, other).want(200, "Answered by"+other, "Tell whoever made the request")
	post(t, request.URL, "user-0007", yes).want(409, "was not used")
	if approver := request.Decision().Approver; approver.Subject != other {
		t.Errorf("the approver is %+v", approver)
	}
}

func TestACallerWhoMayNotApproveIsToldTheOutcome(t *testing.T) {
	site := pagetest.New(t, approve.Options{Allow: func(context.Context, approve.Request, roundseal.Principal) (bool, error) { return false, nil }})
	told := func(request *pagetest.Request, status int, outcome string) {
		t.Helper()
		lacks(t, get(t, request.URL, caller).want(status, outcome).wantNoQuestion().text(), "pass this link")
		post(t, request.URL, caller, yes).want(403, outcome, "was not used").wantNoQuestion()
		lacks(t, get(t, request.URL, other).want(403, "not yours").text(), outcome)
	}
	told(site.Park(pagetest.Pause{}).Settle(parked.Decision{}), 200, "Declined")
	told(site.Park(pagetest.Pause{}).Settle(parked.Decision{Accepted: true}), 200, "Approved")
	told(site.Park(pagetest.Pause{}).Settle(parked.Decision{Accepted: true}), 200, "Expires")
	told(site.Park(pagetest.Pause{TTL: 20 * time.Millisecond}).Expire(), 410, "has expired")
}

func TestAStrangerWhoHangsUpLogsNoError(t *testing.T) {
	site := pagetest.New(t, approve.Options{SignIn: func(_ http.ResponseWriter, r *http.Request) (*roundseal.Principal, error) {
		return nil, r.Context().Err()
	}})
	ctx, hangUp := context.WithCancel(t.Context())
	hangUp()
	site.Pages.ServeHTTP(httptest.NewRecorder(), httptest.NewRequestWithContext(ctx, http.MethodPost, site.BaseURL+"/", nil))
	lacks(t, site.Log(), "ERROR")
}

func TestAllowHasNoSayInOtherQuestions(t *testing.T) {
	site := pagetest.New(t, approve.Options{Allow: func(_ context.Context, _ approve.Request, person roundseal.Principal) (bool, error) {
		return person.Subject == other, nil
	}})
	for _, kind := range []journal.Kind{"", journal.Confirm, journal.Require} {
		request := site.Park(pagetest.Pause{Questions: []parked.Question{{Key: "k", Message: "Sure?", Kind: kind}}})
		post(t, request.URL, other, yes).want(403)
		post(t, request.URL, caller, yes).want(303)
	}
}

func TestAFailingSignInOrAllowDecidesNothing(t *testing.T) {
	person := &roundseal.Principal{Issuer: pagetest.Issuer, Subject: caller}
	for name, c := range map[string]struct {
		options       approve.Options
		status        int
		shown, logged string
	}{
		"SignIn fails": {approve.Options{SignIn: func(_ http.ResponseWriter, r *http.Request) (*roundseal.Principal, error) {
			return person, fmt.Errorf("boom at %s", r.URL)
		}}, 500, "Signing in did not work", "boom at /approve/..."},
		"SignIn panics": {approve.Options{SignIn: func(http.ResponseWriter, *http.Request) (*roundseal.Principal, error) {
			panic("boom")
		}}, 500, "Signing in did not work", "it panicked in"},
		"SignIn refuses, and forgets to return": {approve.Options{SignIn: func(w http.ResponseWriter, _ *http.Request) (*roundseal.Principal, error) {
			http.Error(w, "go away", http.StatusUnauthorized)
			return person, nil
		}}, 401, "go away", ""},
		"SignIn does nothing": {approve.Options{SignIn: always(nil), Allow: allowAll}, 403, "not signed in", "returned no person"},
		"no subject":          {approve.Options{SignIn: always(&roundseal.Principal{Issuer: pagetest.Issuer}), Allow: allowAll}, 403, "not signed in", "no subject"},
		"Allow fails": {approve.Options{Allow: func(_ context.Context, r approve.Request, _ roundseal.Principal) (bool, error) {
			return true, errors.New("boom at " + r.URL)
		}}, 500, "could not be checked", "Options.Allow"},
		"Allow panics": {approve.Options{Allow: func(context.Context, approve.Request, roundseal.Principal) (bool, error) {
			panic("boom")
		}}, 500, "could not be checked", "it panicked in"},
	} {
		t.Run(name, func(t *testing.T) {
			site := pagetest.New(t, c.options)
			request := site.Park(pagetest.Pause{})
			lacks(t, get(t, request.URL, caller).want(c.status, c.shown).wantNoRequest().body, "boom")
			post(t, request.URL, caller, yes).want(c.status, c.shown)
			wantUndecided(t, request)
			contains(t, site.Log(), c.logged)
			lacks(t, site.Log(), request.Link)
		})
	}
}
