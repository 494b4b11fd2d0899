package browser

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
)

// This file has what a person does and sees on the way through a sign-in.

const providersForm = "Who are you?"

// arrive waits for a page that stays. When the account changes, the provider
// first shows one that posts itself.
func (b *tab) arrive() {
	b.t.Helper()
	b.awaitScript(`document.readyState == "complete" && !!document.querySelector("h1")`)
}

// enter fills in the provider's form.
func (b *tab) enter(account string) {
	b.t.Helper()
	b.wantHeading(providersForm)
	b.do(chromedp.SendKeys(field("account"), account))
	b.choose("Continue")
}

// choose clicks the link or button with this label, and returns the next page's status.
func (b *tab) choose(label string) int64 {
	b.t.Helper()
	if !b.offers(label) {
		b.t.Fatalf("the page does not offer %q:\n%s", label, eval[string](b, "document.body.innerText"))
	}
	eval[any](b, fmt.Sprintf(`%s.find(e => e.innerText.trim() == %q).dataset.chosen = ""; null`, controls, label))
	b.front()
	status := b.load(chromedp.Click(chromedp.CSS("[data-chosen]")))
	b.arrive()
	return status
}

const controls = `[...document.querySelectorAll("a[href], button")]`

func (b *tab) labels() []string {
	b.t.Helper()
	return eval[[]string](b, controls+`.map(e => e.innerText.trim())`)
}

func (b *tab) offers(label string) bool { return slices.Contains(b.labels(), label) }

func (b *tab) front() { call(b, page.BringToFront, cdp.Empty{}) }

func (b *tab) wantHeading(part string) {
	b.t.Helper()
	if !strings.Contains(eval[string](b, `document.querySelector("h1")?.innerText ?? ""`), part) {
		b.t.Fatalf("the heading lacks %q:\n%s", part, eval[string](b, "document.body.innerText"))
	}
}

// wantSignedIn wants the page at url, shown to that account.
func (b *tab) wantSignedIn(url, account string) {
	b.t.Helper()
	if at := eval[string](b, "location.href"); at != url {
		b.t.Fatalf("the browser is at %s, want %s:\n%s", at, url, eval[string](b, "document.body.innerText"))
	}
	b.wantText(account + "@bank.example")
}

func (b *tab) cookies(url string) []*network.Cookie {
	b.t.Helper()
	return call(b, network.GetCookies, network.GetCookiesParams{URLs: []string{url}}).Cookies
}

// loseCookies does what time does to the cookies of the site at url.
func (b *tab) loseCookies(url string) {
	b.t.Helper()
	for _, cookie := range b.cookies(url) {
		call(b, network.DeleteCookies, network.DeleteCookiesParams{Name: cookie.Name, URL: url})
	}
}

// tickLink ticks the request of that link in the inbox.
func (b *tab) tickLink(link string) {
	b.t.Helper()
	b.do(chromedp.Click(chromedp.CSS(`[name=request][value="` + path.Base(link) + `"]`)))
}
