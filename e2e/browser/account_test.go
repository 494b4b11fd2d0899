package browser

import (
	"net/http"
	"testing"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
)

// This file has signing out, and changing accounts.

const signedOut = "You are signed out"

func TestSigningOutEndsTheSignInAndMakesTheProviderAsk(t *testing.T) {
	t.Parallel()
	b, o := newPrivateTab(t), newOffice(t, nil)
	link := o.ask(clerkID, smallPayment)
	b.open(link)
	b.enter("clerk")
	b.inspect("signed-in", "Send the money?")
	copied := newPrivateTab(t)
	for _, c := range b.cookies(link) {
		call(copied, network.SetCookie, network.SetCookieParams{Name: c.Name, Value: c.Value, URL: link, Path: "/", Secure: new(true)})
	}
	copied.open(link)
	copied.wantSignedIn(link, "clerk")

	b.choose("Sign out")
	b.wantWaysOn("signed-out", signedOut, "Sign in again", signOutThere)
	if status := copied.press("accept"); status != http.StatusForbidden {
		t.Errorf("a click with a copy of the cookie got %d", status)
	}
	o.wantAnswers()

	b.load(chromedp.NavigateBack())
	b.wantHeading(providersForm)
	b.open(link)
	b.enter("clerk")
	b.wantSignedIn(link, "clerk")

	b.open(o.inbox)
	b.inspect("signed-in-inbox", "Inbox")
	b.choose("Sign out")
	b.choose("Sign in again")
	b.enter("manager")
	b.wantSignedIn(o.inbox, "manager")

	// The address of this page holds the link, which the provider must not get.
	b.open(o.ask(directorID, largePayment))
	b.choose("Sign out")
	b.choose(signOutThere)
	b.wantHeading("Leave the provider?")
}

func TestAClickDoesNotCountForTheAccountOfAnotherTab(t *testing.T) {
	t.Parallel()
	page, o := newPrivateTab(t), newOffice(t, nil)
	inbox, other := openTab(t, page.ctx), openTab(t, page.ctx)
	link := o.ask(clerkID, largePayment)
	page.open(link)
	page.enter("manager")
	inbox.open(o.inbox)
	inbox.wantSignedIn(o.inbox, "manager")
	inbox.tickLink(link)

	other.open(o.inbox)
	other.choose("Sign out")
	other.choose("Sign in again")
	other.enter("director")

	for name, b := range map[string]*tab{"other-account": page, "other-account-inbox": inbox} {
		b.front()
		if status := b.press("accept"); status != http.StatusConflict {
			t.Errorf("%s: the click got %d", name, status)
		}
		b.wantText("Nothing was", "director@bank.example")
		b.inspect(name, "account")
	}
	o.wantAnswers()

	page.choose("Open the request again")
	page.wantSignedIn(link, "director")
	page.press("accept")
	o.wantAnswers("approved by " + directorID)
}
