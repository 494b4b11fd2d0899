package browser

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/network"

	"github.com/roundseal/roundseal/approve/oidc"
)

const notYours = "not yours"

func TestAPersonSignsInOverHTTPSAndIsThenRemembered(t *testing.T) {
	t.Parallel()
	b, o := newPrivateTab(t), newOffice(t, nil)
	wantHostCookies := func() {
		t.Helper()
		cookies := b.cookies(o.inbox)
		if len(cookies) == 0 {
			t.Error("the pages have no cookies")
		}
		for _, c := range cookies {
			if !strings.HasPrefix(c.Name, "__Host-") || !c.Secure || !c.HTTPOnly || c.SameSite != network.CookieSameSiteLax {
				t.Errorf("a cookie is %+v", c)
			}
		}
	}
	link := o.ask(clerkID, smallPayment)
	b.open(link)
	wantHostCookies()
	b.enter("clerk")
	b.wantSignedIn(link, "clerk")
	wantHostCookies()

	b.loseCookies(o.inbox)
	b.open(link)
	b.wantSignedIn(link, "clerk")
	o.wantExchanges(2)
	b.press("accept")
	o.wantAnswers("approved by " + clerkID)
	if told := o.call(clerkID, smallPayment); told != "Paid." {
		t.Errorf("the assistant is told: %s", told)
	}
}

func TestMaxAgeAsksARememberedPersonAgain(t *testing.T) {
	t.Parallel()
	const maxAge = 16 * time.Second
	b, o := newPrivateTab(t), newOffice(t, func(options *oidc.Options) { options.MaxAge = maxAge })
	link := o.ask(clerkID, smallPayment)
	b.open(link)
	b.enter("clerk")
	b.wantSignedIn(link, "clerk")
	time.Sleep(maxAge)

	o.lax.Store(true)
	b.open(link)
	b.wantWaysOn("stale", "A fresh sign-in is needed", accountWays...)
	o.lax.Store(false)
	b.choose(tryAgain)
	b.enter("clerk")
	b.wantSignedIn(link, "clerk")
}

func TestAPairwiseSubjectIsNotTheCallers(t *testing.T) {
	t.Parallel()
	b, o := newPrivateTab(t), newOffice(t, func(options *oidc.Options) { options.SubjectClaim, options.Scopes = "", nil })
	b.open(o.ask(clerkID, smallPayment))
	b.enter("clerk")
	b.wantHeading(notYours)
	b.wantText("clerk@bank.example")
	o.wantLogged("pairwise", true)
	o.wantLogged(twoNames, false) // without the scope staff, nothing tells
}

const twoNames = "one person under two names"

func TestOnePersonUnderTwoNamesIsNoSecondPerson(t *testing.T) {
	t.Parallel()
	for claim, subject := range map[string]string{"uid": managerID, "email": "manager@bank.example"} {
		t.Run(claim, func(t *testing.T) {
			b, o := newPrivateTab(t), newOffice(t, func(options *oidc.Options) { options.SubjectClaim = "" })
			own, others := o.ask(subject, largePayment), o.ask(clerkID, largePayment)
			b.open(others)
			b.enter("manager")
			o.wantLogged(twoNames, false)

			// The form of a request that they may answer, sent to their own.
			eval[any](b, `document.querySelector("[value=accept]").form.setAttribute("action", "`+own+`"); null`)
			if status := b.press("accept"); status != http.StatusForbidden {
				t.Errorf("the click got %d", status)
			}
			if b.open(own); b.offers("Approve") {
				t.Error("the page lets them approve their own call")
			}
			o.wantLogged(twoNames, true)
			o.wantLogged(subject, false)
			b.open(o.inbox)
			if boxes := eval[[]string](b, `[...document.getElementsByName("request")].map(e => e.value)`); len(boxes) != 1 || o.inbox+boxes[0] != others {
				t.Errorf("the inbox lets them answer %q, want only %s", boxes, others)
			}
			o.wantAnswers()
			if b.open(others); !b.offers("Approve") {
				t.Error("they cannot approve another's call")
			}
		})
	}
}

func TestAClickCountsBehindAProxyThatDropsFetchMetadata(t *testing.T) {
	t.Parallel()
	b, o := newPrivateTab(t), newOffice(t, nil)
	o.tamper.Store(new(func(r *http.Request) { r.Header.Del("Sec-Fetch-Site") }))
	link, listed := o.ask(clerkID, largePayment), o.ask(directorID, largePayment)
	b.open(link)
	b.enter("manager")
	b.press("decline")
	b.open(o.inbox)
	b.tickLink(listed)
	b.press("accept")
	o.wantAnswers("declined by "+managerID, "approved by "+managerID)
	b.open(o.inbox)
	b.choose("Sign out")
	b.wantHeading(signedOut)
}

func TestAClaimThatAuthParamsAskForSaysHowStrongASignInIs(t *testing.T) {
	t.Parallel()
	b, o := newPrivateTab(t), newOffice(t, func(options *oidc.Options) {
		options.AuthParams = map[string]string{"claims": `{"id_token":{"amr":null}}`} // or this provider leaves it out
		options.ACRClaim, options.ACRValues = "amr", []string{"otp"}
	})
	b.open(o.inbox)
	b.enter("guest")
	b.wantHeading(tooWeak)
	b.choose(anotherAccount)
	b.enter("clerk")
	b.wantSignedIn(o.inbox, "clerk")
}
