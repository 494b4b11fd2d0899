package browser

import (
	"net/http"
	"slices"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/roundseal/roundseal/approve/oidc"
	"github.com/roundseal/roundseal/internal/testkit/testserver"
)

// This file has the sign-ins that fail, and the way on from each.

const (
	tryAgain, anotherAccount, signOutThere = "Try again", "Use another account", "Sign out at your provider"

	unfinished, tooWeak = "This sign-in cannot be finished", "A stronger sign-in is needed"
)

// accountWays are offered where the account is at fault.
var accountWays = []string{anotherAccount, tryAgain, signOutThere}

// wantWaysOn inspects the page, and wants it to offer just these ways on.
func (b *tab) wantWaysOn(name, heading string, ways ...string) {
	b.t.Helper()
	b.wantHeading(heading)
	if got := b.labels(); !slices.Equal(got, ways) {
		b.t.Errorf("the page offers %q, want %q", got, ways)
	}
	b.inspect("sign-in-"+name, heading)
}

func TestBackAfterASignInLeadsToTheRequestAgain(t *testing.T) {
	t.Parallel()
	b, o := newPrivateTab(t), newOffice(t, nil)
	link := o.ask(clerkID, smallPayment)
	b.open(link)
	b.enter("clerk")
	b.load(chromedp.NavigateBack())
	b.wantWaysOn("back", unfinished, tryAgain)
	b.load(chromedp.Reload())
	b.choose(tryAgain)
	b.wantSignedIn(link, "clerk")
	o.wantExchanges(1)
}

func TestASignInThatTookTooLongLeadsToTheInbox(t *testing.T) {
	t.Parallel()
	b, o := newPrivateTab(t), newOffice(t, nil)
	link := o.ask(clerkID, smallPayment)
	b.open(link)
	b.loseCookies(o.inbox)
	b.enter("clerk")
	b.wantHeading(unfinished)
	b.choose(tryAgain)
	b.wantSignedIn(o.inbox, "clerk")
	b.tickLink(link)
	b.press("accept")
	o.wantAnswers("approved by " + clerkID)
}

func TestASignInThatAMailProgramBeganLeadsToTheInbox(t *testing.T) {
	t.Parallel()
	b, o := newPrivateTab(t), newOffice(t, nil)
	link := o.ask(clerkID, largePayment)
	mail := *o.client
	mail.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	response, err := mail.Get(link)
	testserver.Require(t, err)
	testserver.Require(t, response.Body.Close())

	b.open(response.Header.Get("Location"))
	b.enter("manager")
	b.wantHeading(unfinished)
	b.choose(tryAgain)
	b.wantSignedIn(o.inbox, "manager")
	b.tickLink(link)
	b.press("accept")
	o.wantAnswers("approved by " + managerID)
}

func TestAWeakAccountGivesWayToAnother(t *testing.T) {
	t.Parallel()
	b, o := newPrivateTab(t), newOffice(t, func(options *oidc.Options) { options.ACRValues = []string{"two-factors"} })
	link := o.ask(clerkID, smallPayment)
	b.open(link)
	b.enter("guest")
	b.wantWaysOn("weak", tooWeak, accountWays...)
	b.choose(tryAgain) // the provider remembers the guest
	b.wantHeading(tooWeak)
	b.choose(anotherAccount)
	b.enter("clerk")
	b.wantSignedIn(link, "clerk")
}

func TestACanceledSignInAndAnAccountWithNoSubjectLeadOn(t *testing.T) {
	t.Parallel()
	b, o := newPrivateTab(t), newOffice(t, nil)
	link := o.ask(clerkID, smallPayment)
	b.open(link)
	b.choose("Cancel")
	b.wantWaysOn("canceled", "You were not signed in", accountWays...)
	b.choose(tryAgain)
	b.enter("guest")
	b.wantWaysOn("no-subject", "Your account could not be identified", accountWays...)
	b.choose(signOutThere)
	b.choose("Leave")
	b.wantHeading("You have left the provider")
	b.open(link)
	b.enter("clerk")
	b.wantSignedIn(link, "clerk")
}

func TestAnAnswerThatWasChangedOnItsWayIsRefused(t *testing.T) {
	t.Parallel()
	b, o := newPrivateTab(t), newOffice(t, nil)
	replace := func(name string, values ...string) {
		o.tamper.Store(new(func(r *http.Request) {
			if query := r.URL.Query(); query.Has(name) {
				query[name] = values
				r.URL.RawQuery = query.Encode()
			}
		}))
	}
	link := o.ask(clerkID, smallPayment)
	replace("iss")
	b.open(link)
	b.enter("clerk")
	b.wantWaysOn("unverified", "Your sign-in could not be verified", tryAgain)
	o.wantLogged("has no iss", true)
	o.wantExchanges(0)

	replace("code", "made-up")
	b.choose(tryAgain)
	b.wantWaysOn("provider-failed", "Signing in is not possible right now", tryAgain)
	o.wantLogged("invalid_grant", true)
	o.wantExchanges(1)

	o.tamper.Store(nil)
	b.choose(tryAgain)
	b.wantSignedIn(link, "clerk")
}

func TestADeadStoreIsNotAFailedSignIn(t *testing.T) {
	t.Parallel()
	b, o := newPrivateTab(t), newOffice(t, nil)
	link := o.ask(clerkID, smallPayment)
	b.open(link)
	o.store.FailWrites.Store(true)
	b.enter("clerk")
	b.wantWaysOn("store-down", "right now", tryAgain)
	o.store.FailWrites.Store(false)
	b.choose(tryAgain)
	b.wantSignedIn(link, "clerk")
}
