package approve_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/internal/testkit/pagetest"
)

func TestAClickDecidesAndTheLinkThenShowsIt(t *testing.T) {
	for button, shown := range map[string]string{yes: "Approved", no: "Declined"} {
		site := pagetest.New(t, approve.Options{})
		request := site.Park(pagetest.Pause{})
		open := get(t, request.URL, caller).want(200, "Example Bank", "Send the money?", "transfer", caller, "chat-app", "250", `"ACME-7731"`,
			request.ExpiresAt.UTC().Format("15:04 UTC"), "in about 10 minutes")
		contains(t, open.body, `name="action" value="accept"`, `name="action" value="decline"`)
		lacks(t, hiddenField.ReplaceAllString(open.body, ""), "<input", "autofocus", "<script", request.Token)

		if to := post(t, request.URL, caller, button).want(303).header.Get("Location"); to != "/approve/"+request.Link {
			t.Errorf("it redirects to %q", to)
		}
		if d := request.Decision(); d == nil || d.Accepted != (button == yes) || d.Approver.Subject != caller || d.Approver.Issuer != pagetest.Issuer {
			t.Fatalf("%s: the decision is %+v", button, d)
		}
		lacks(t, get(t, request.URL, caller).want(200, shown, "Answered by", `"ACME-7731"`).body, answerButtons...)
	}
}

func TestOnlyAPostDecides(t *testing.T) {
	site := pagetest.New(t, approve.Options{})
	request := site.Park(pagetest.Pause{})
	writes := site.Store.Writes.Load()
	for method, status := range map[string]int{"GET": 200, "HEAD": 200, "PUT": 405, "DELETE": 405, "OPTIONS": 405} {
		send(t, method, request.URL+"?"+yes, caller, yes).want(status)
	}
	if site.Store.Writes.Load() != writes {
		t.Error("the store was written to")
	}
}

func TestOnlyASameOriginPostDecides(t *testing.T) {
	for _, c := range []struct {
		site, origin string
		status       int
	}{
		{"cross-site", "https://other.example", 403}, {"same-site", "https://www.bank.example", 403}, {"cross-site", "null", 403},
		{"", "https://other.example", 403}, {"", "null", 403},
		{"same-origin", "null", 303},      // a proxy has set no-referrer
		{"", "https://bank.example", 303}, // through a proxy that has rewritten Host
	} {
		request := pagetest.New(t, approve.Options{BaseURL: "https://bank.example/approve"}).Park(pagetest.Pause{})
		post(t, request.URL, caller, yes, "Sec-Fetch-Site", c.site, "Origin", c.origin).want(c.status).wantNoRequest()
		if decided := request.Decision() != nil; decided != (c.status == 303) {
			t.Errorf("%+v: decided is %v", c, decided)
		}
	}
}

func TestABadPostDecidesNothing(t *testing.T) {
	// This SignIn reads the form, which makes a later ParseForm report no error.
	site := pagetest.New(t, approve.Options{SignIn: func(w http.ResponseWriter, r *http.Request) (*roundseal.Principal, error) {
		r.FormValue("code")
		return pagetest.SignIn(w, r)
	}})
	request := site.Park(pagetest.Pause{})
	for _, body := range []string{"", "action=", "action=yes", "action=ACCEPT", "Action=accept", yes + "&" + no, yes + "&x=%zz", yes + "&x=%ff", yes + ";x"} {
		post(t, request.URL+"?"+yes, caller, body).want(400, "could not be read", "Nothing was decided", "Open the request again")
	}
	post(t, request.URL, caller, `{"action":"accept"}`, "Content-Type", "application/json").want(400)
	post(t, request.URL, caller, yes, "Content-Type", "text/plain").want(400)
	post(t, request.URL, caller, yes+"&x="+strings.Repeat("a", 256<<10)).want(413, "too long", "256 KiB")
	wantUndecided(t, request)
}

func TestTheLargestAnswerFitsTheStore(t *testing.T) {
	request := pagetest.New(t, approve.Options{}).Park(pagetest.Form(`{"properties":{"x":{"type":"string"}}}`))
	post(t, request.URL, caller, yes+"&x="+strings.Repeat("\x01", 256<<10-len(yes+"&x="))).want(303)
}

func TestTheFirstDecisionStands(t *testing.T) {
	site := pagetest.New(t, approve.Options{})
	for _, c := range []struct{ first, second, shown string }{{yes, no, "Approved"}, {no, yes, "Declined"}} {
		request := site.Park(pagetest.Pause{})
		post(t, request.URL, caller, c.first).want(303)
		post(t, request.URL, caller, c.first).want(303) // a double click is no fault
		post(t, request.URL, caller, c.second).want(409, c.shown, "was not used")
		if request.Decision().Accepted != (c.first == yes) {
			t.Errorf("%s replaced %s", c.second, c.first)
		}
	}
	request := site.Park(pagetest.Form(`{"properties":{"n":{"type":"integer"},"s":{"type":"string"}}}`))
	post(t, request.URL, caller, yes+"&n=1&s=%3C%26").want(303)
	post(t, request.URL, caller, yes+"&n=1&s=%3C%26").want(303)
	post(t, request.URL, caller, yes+"&n=2").want(409, "was not used")
	post(t, request.URL, caller, yes+"&n=x").want(409, "was not used")
}

func TestRacingClicksAreEachToldTheTruth(t *testing.T) {
	site := pagetest.New(t, approve.Options{})
	declined := 0
	for range 20 {
		request := site.Park(pagetest.Pause{})
		buttons, statuses := []string{yes, no, yes, no, no, yes}, make([]int, 6)
		var clicks sync.WaitGroup
		for i, button := range buttons {
			clicks.Go(func() { statuses[i] = post(t, request.URL, caller, button).status })
		}
		clicks.Wait()
		accepted := request.Decision().Accepted
		for i, button := range buttons {
			if want := map[bool]int{true: 303, false: 409}[accepted == (button == yes)]; statuses[i] != want {
				t.Errorf("accepted is %v, and %s got %d", accepted, button, statuses[i])
			}
		}
		if !accepted {
			declined++
		}
	}
	if audited := len(site.Audited()); audited != declined {
		t.Errorf("%d requests were declined, and Audit got %d", declined, audited)
	}
}

func TestAClickAtExpiryCountsOrSaysThatItDoesNot(t *testing.T) {
	site := pagetest.New(t, approve.Options{})
	var clicks sync.WaitGroup
	for i := range 20 {
		request := site.Park(pagetest.Pause{Arguments: fmt.Sprintf(`{"n":%d}`, i), TTL: 300 * time.Millisecond})
		clicks.Go(func() {
			time.Sleep(time.Until(request.ExpiresAt) + time.Duration(i-15)*time.Millisecond)
			late := request.Expired()
			clicked := post(t, request.URL, caller, yes)
			if late || request.Decision() == nil {
				clicked.want(410, "has expired", "too late")
				wantUndecided(t, request)
			} else {
				clicked.want(303)
			}
		})
	}
	clicks.Wait()
}

func TestAnOldLinkNeverShowsOrAnswersANewerPause(t *testing.T) {
	site := pagetest.New(t, approve.Options{})
	old := site.Park(pagetest.Pause{})
	newer := site.Park(pagetest.Form(`{"properties":{"x":{"type":"string"}}}`))
	lacks(t, get(t, old.URL, caller).text(), "Tell us more")
	post(t, old.URL, caller, yes)
	wantUndecided(t, newer)
}

func TestAStoreOutageLosesAndMakesNoDecision(t *testing.T) {
	site := pagetest.New(t, approve.Options{})
	request := site.Park(pagetest.Pause{})

	site.Store.FailReads.Store(true)
	get(t, request.URL, caller).want(503, "cannot be loaded", "Try again").wantNoRequest()
	post(t, request.URL, caller, yes).want(503, "Nothing was changed")
	site.Store.FailReads.Store(false)

	site.Store.FailWrites.Store(true)
	lacks(t, post(t, request.URL, caller, yes).want(503, "may not have been saved", "Open the request again").body, "is down")
	site.Store.FailWrites.Store(false)
	wantUndecided(t, request)
	contains(t, site.Log(), "the store is down")

	site.Store.LoseReply.Store(true)
	post(t, request.URL, caller, no).want(303)
	get(t, request.URL, caller).want(200, "Declined")
}
