package oidc_test

import (
	"net/url"
	"testing"

	"github.com/roundseal/roundseal/approve/oidc"
	"github.com/roundseal/roundseal/internal/approval/web"
)

func TestSigningOut(t *testing.T) {
	inWorld(t, oidc.Options{}, func(w *world) {
		w.provider.metadata = object{"end_session_endpoint": "javascript:alert(1)"}
		w.sees("GET", link, signedIn)
		at, signOut := must(url.Parse(link)), web.VisitorIn(w.allowed).SignOutURL
		w.sees("GET", signOut, signedIn) // only a button signs out
		old := w.browser.Jar.Cookies(at)

		w.sees("POST", signOut, "You are signed out")
		again := w.ways["Sign in again"]
		if len(w.ways) != 1 {
			w.Errorf("the page leads on to %v", w.ways)
		}
		w.sees("POST", link, "not recorded")
		if prompt := must(url.Parse(w.step(link))).Query().Get("prompt"); prompt != "login" {
			w.Errorf("the next link has the prompt %q", prompt)
		}
		if got := w.sees("GET", again, signedIn); got.url != link {
			w.Errorf("the browser is at %s", got.url)
		}

		w.browser = w.newBrowser()
		w.browser.Jar.SetCookies(at, old)
		w.sees("POST", link, "not recorded")
	})
}

func TestSigningOutWhileTheStoreIsDown(t *testing.T) {
	inWorld(t, oidc.Options{}, func(w *world) {
		w.sees("GET", link, signedIn)
		w.store.down = true
		w.sees("POST", web.VisitorIn(w.allowed).SignOutURL, "You are signed out")
		w.logged("a copy of its cookie")
		w.store.down = false
		w.sees("POST", link, "not recorded")
	})
}
