package oidc_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/roundseal/roundseal/approve/oidc"
)

func TestAStrangerRaisesOnlyWarningsAndIsNotQuoted(t *testing.T) {
	callback := func(query string) func(*world, string) {
		return func(w *world, state string) { w.send("GET", baseURL+"/oidc/callback?state="+state+query) }
	}
	for name, stage := range map[string]func(w *world, state string){
		"an error":       callback("&error=stranger"),
		"no code":        callback(""),
		"a made-up code": callback("&code=stranger"),
		"another issuer": callback("&code=1&iss=stranger"),
		"a made-up cookie": func(w *world, state string) {
			name := strings.TrimSuffix(w.cookies[0].Name, "-"+state)
			w.browser.Jar.SetCookies(must(url.Parse(link)), []*http.Cookie{{Name: name, Value: fmt.Sprint(time.Now().Unix(), ".stranger")}})
			w.send("GET", link)
		},
		"hanging up": func(w *world, _ string) {
			ctx, hangUp := context.WithCancel(w.Context())
			hangUp()
			w.provider.down = "/.well-known/openid-configuration" // the mock does not watch the context
			w.newReplica(oidc.Options{}).ServeHTTP(httptest.NewRecorder(), httptest.NewRequestWithContext(ctx, "GET", link, nil))
		},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, oidc.Options{}, func(w *world) {
				stage(w, must(url.Parse(w.step(link))).Query().Get("state"))
				w.logged("level=WARN")
				if log := w.log.String(); strings.Contains(log, "level=ERROR") || strings.Contains(log, "stranger") {
					w.Errorf("the log is:\n%s", log)
				}
			})
		})
	}
}

func TestAWrongClientSecretIsAnError(t *testing.T) {
	inWorld(t, oidc.Options{ClientSecret: "wrong"}, func(w *world) { w.refused(link, "not possible", "level=ERROR") })
}

func TestTryingAgainLeadsToTheRequestOrElseTheInbox(t *testing.T) {
	for name, c := range map[string]struct {
		before func(w *world, callback string)
		want   string
	}{
		"after Back":           {func(w *world, callback string) { w.sees("GET", callback, signedIn) }, link},
		"after ten minutes":    {func(*world, string) { time.Sleep(11 * time.Minute) }, inbox},
		"after a mail program": {func(w *world, _ string) { w.browser = w.newBrowser() }, inbox},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, oidc.Options{}, func(w *world) {
				callback := w.step(w.step(link))
				c.before(w, callback)
				w.sees("GET", callback, "cannot be finished")
				w.sees("GET", callback, "cannot be finished") // a reload
				if got := w.sees("GET", w.ways["Try again"], signedIn); got.url != c.want {
					w.Errorf("the browser is at %s", got.url)
				}
			})
		})
	}
}

func TestTooWeakAnAccountCanBeChanged(t *testing.T) {
	inWorld(t, oidc.Options{ACRValues: []string{"mfa"}}, func(w *world) {
		w.provider.metadata = object{"end_session_endpoint": issuer + "/leave?realm=1"}
		w.refused(link, "stronger sign-in", "acr is missing")
		if there := w.ways["Sign out at your provider"]; there != issuer+"/leave?client_id=pages&realm=1" {
			w.Errorf("the provider's sign-out is at %q", there)
		}
		w.provider.claims = object{"acr": "mfa"}
		if got := w.sees("GET", w.ways["Use another account"], signedIn); got.url != link || w.provider.lastRequest().Get("prompt") != "login" {
			w.Errorf("the browser is at %s after the request %v", got.url, w.provider.lastRequest())
		}
	})
}
