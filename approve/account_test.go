package approve_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/internal/approval/web"
	"github.com/roundseal/roundseal/internal/format/journal"
	"github.com/roundseal/roundseal/internal/format/parked"
	"github.com/roundseal/roundseal/internal/testkit/pagetest"
)

var hiddenField = regexp.MustCompile(`<input type="hidden" name="([^"]*)" value="([^"]*)">`)

// hidden returns what each of the page's forms adds to a click, and wants that in all of them.
func (r response) hidden() string {
	r.t.Helper()
	fields := hiddenField.FindAllStringSubmatch(r.body, -1)
	if forms := strings.Count(r.body, "<form"); forms == 0 || len(fields) != forms {
		r.t.Fatalf("%d forms have %d hidden fields", forms, len(fields))
	}
	return "&" + fields[0][1] + "=" + fields[0][2]
}

func anyone(context.Context, approve.Request, roundseal.Principal) (bool, error) { return true, nil }

func onTerms(terms parked.Terms) pagetest.Pause {
	return pagetest.Pause{Questions: []parked.Question{{Key: "k", Message: "Sure?", Kind: journal.Approve, Terms: &terms}}}
}

func TestAClickCountsOnlyForTheAccountThatWasShown(t *testing.T) {
	site := pagetest.New(t, approve.Options{Allow: anyone})
	request := site.List(paying(1))
	for _, address := range []string{request.URL, site.BaseURL + "/"} {
		shown := get(t, address, other).hidden()
		for _, button := range []string{yes, no, "action=withdraw"} {
			post(t, address, caller, button+"&request="+request.Link+shown).want(409, "another account", "signed in as "+caller, "Nothing was decided").wantNoRequest()
			wantUndecided(t, request)
		}
	}
	post(t, request.URL, other, yes+get(t, request.URL, other).hidden()).want(303)
	if d := request.Decision(); d == nil || d.Approver.Subject != other {
		t.Errorf("the decision is %+v", d)
	}
	post(t, request.URL, caller, "action=withdraw"+get(t, request.URL, caller).want(200, "Withdraw").hidden()).want(303)
}

func TestARevocationCountsOnlyForTheAccountThatWasShown(t *testing.T) {
	site := pagetest.New(t, approve.Options{})
	request := site.List(onTerms(parked.Terms{By: parked.ByCaller, GrantFor: time.Hour}))
	request.Grant()
	revoke := "revoke=" + request.Covers() + inbox(t, site, caller).hidden()
	post(t, site.BaseURL+"/", other, revoke).want(409)
	post(t, site.BaseURL+"/", caller, revoke).want(303)
}

func TestAFormsFieldMayBeNamedLikeTheAccounts(t *testing.T) {
	site := pagetest.New(t, approve.Options{})
	request := site.Park(pagetest.Form(`{"type":"object","properties":{"roundseal-account":{"type":"string"}}}`))
	post(t, request.URL, caller, yes+get(t, request.URL, caller).hidden()+"&roundseal-account_=savings").want(303)
	if got := string(request.Decision().Contents["form"]); got != `{"roundseal-account":"savings"}` {
		t.Errorf("the answer is %s", got)
	}
}

func TestOnePersonUnderTwoNamesIsLoggedAndIsNoSecondPerson(t *testing.T) {
	const login = "Alice@bank.example"
	site := pagetest.New(t, approve.Options{Allow: anyone, SignIn: func(w http.ResponseWriter, r *http.Request) (*roundseal.Principal, error) {
		person, err := pagetest.SignIn(w, r)
		if person.Subject == "alices-id" {
			web.VisitorIn(r.Context()).Aliases = map[string]string{strings.ToLower(login): "preferred_username", "alices-id": "sub"}
		}
		return person, err
	}})
	pause := onTerms(parked.Terms{By: parked.BySecondPerson})
	pause.Caller = login
	request := site.List(pause)
	get(t, request.URL, other).want(200, "Sure?")
	get(t, site.List(pagetest.Pause{Caller: "alices-id"}).URL, "alices-id").want(200)
	lacks(t, site.Log(), "two names")

	post(t, request.URL, "alices-id", yes).want(403, "not yours")
	batch(t, site, "alices-id", yes, request).want(200, "not yours")
	wantUndecided(t, request)
	contains(t, site.Log(), "one person under two names", "preferred_username")
	lacks(t, strings.ToLower(site.Log()), "alice")

	before := strings.Count(site.Log(), "two names")
	get(t, site.List(pagetest.Pause{Caller: login, Tool: "other"}).URL, "alices-id").want(200, "Send the money?") // Allow decides
	if strings.Count(site.Log(), "two names") == before {
		t.Error("nothing is logged where Allow decides")
	}
}

func TestAFailedSignInLeadsOnAndBlamesTheRightPart(t *testing.T) {
	for _, c := range []struct {
		err           error
		status        int
		title, logged string
	}{
		{errors.New("broken"), 500, "Signing in did not work", "because of Options.SignIn"},
		{fmt.Errorf("%w: down", web.ErrStore), 503, "cannot be loaded right now", "because of the store"},
		{nil, 403, "You are not signed in", "returned no person"},
	} {
		site := pagetest.New(t, approve.Options{SignIn: func(_ http.ResponseWriter, r *http.Request) (*roundseal.Principal, error) {
			web.VisitorIn(r.Context()).RetryURL = r.URL.RawQuery
			return nil, c.err
		}})
		link := "/" + site.Park(pagetest.Pause{}).Link
		for from, to := range map[string]string{link: link, "/": "/", "/callback": "/", "/callback?/approve/back": "/back"} {
			contains(t, get(t, site.BaseURL+from, "").want(c.status, c.title).body, `href="/approve`+to+`">Try again`)
		}
		contains(t, site.Log(), c.logged)
	}
}

func TestOurOriginIsKnownBehindAProxy(t *testing.T) {
	for _, base := range []string{"https://Bank.example/approve", "https://bank.example:443/approve"} {
		site := pagetest.New(t, approve.Options{BaseURL: base})
		request := site.Park(pagetest.Pause{})
		post(t, request.URL, caller, yes, "Origin", "https://bank.example:8443").want(403)
		post(t, request.URL, caller, yes, "Origin", "https://bank.example").want(303)
	}
}
