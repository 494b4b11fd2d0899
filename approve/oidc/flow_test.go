package oidc_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/roundseal/roundseal/approve/oidc"
	"github.com/roundseal/roundseal/internal/approval/web"
	"github.com/roundseal/roundseal/keys"
)

const signedIn = "GET by subject-1 of " + issuer

func TestSignInReturnsToThePage(t *testing.T) {
	inWorld(t, oidc.Options{}, func(w *world) {
		if got := w.sees("GET", link+"?next=https://elsewhere.test", signedIn); got.url != link {
			w.Errorf("the browser is at %s", got.url)
		}
		w.sees("POST", link, "POST by subject-1")
		w.sees("GET", baseURL+"/another", signedIn)

		request := w.provider.lastRequest()
		for name, want := range map[string]string{
			"response_type": "code", "scope": "openid profile email", "code_challenge_method": "S256",
			"redirect_uri": baseURL + "/oidc/callback", "prompt": "", "max_age": "", "acr_values": "",
		} {
			if got := request.Get(name); got != want {
				w.Errorf("%s is %q, want %q", name, got, want)
			}
		}
		if len(w.provider.requests) != 1 || w.log.Len() != 0 || len(w.cookies) != 3 {
			w.Errorf("%d sign-ins, %d cookies, and the log %q", len(w.provider.requests), len(w.cookies), &w.log)
		}
		for _, c := range w.cookies {
			if !c.Secure || !c.HttpOnly || c.SameSite != http.SameSiteLaxMode || c.MaxAge == 0 || c.MaxAge > 16*60 || !strings.HasPrefix(c.Name, "__Host-") {
				w.Errorf("the cookie %s", c)
			}
		}
	})
}

func TestOpeningALinkStoresNothingAndTellsTheProviderNothing(t *testing.T) {
	inWorld(t, oidc.Options{}, func(w *world) {
		w.browser.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
		first, second := w.send("GET", link).header, w.send("GET", link).header
		verifier, _, _ := strings.Cut(w.cookies[0].Value, ":")
		to := first.Get("Location")
		if !strings.HasPrefix(to, issuer) || strings.Contains(to, "the-Link") || strings.Contains(to, verifier) ||
			to == second.Get("Location") || first.Get("Referrer-Policy") != "no-referrer" || w.store.writes != 0 {
			w.Errorf("%d writes, and the headers %v", w.store.writes, first)
		}
	})
}

func TestTwoTabsSignInAtOnce(t *testing.T) {
	inWorld(t, oidc.Options{}, func(w *world) {
		one, two := w.step(baseURL+"/one"), w.step(baseURL+"/two")
		if two, one = w.sees("GET", two, signedIn).url, w.sees("GET", one, signedIn).url; one != baseURL+"/one" || two != baseURL+"/two" {
			w.Errorf("the tabs are at %s and %s", one, two)
		}
	})
}

func TestUnfinishedSignInsDoNotPileUp(t *testing.T) {
	inWorld(t, oidc.Options{}, func(w *world) {
		var last string
		for range 50 {
			last = w.step(link)
		}
		if n := len(w.browser.Jar.Cookies(must(url.Parse(link)))); n != 8 {
			w.Errorf("the browser has %d cookies", n)
		}
		w.sees("GET", last, signedIn)
	})
}

func TestAnAnswerCountsOnlyForTheSignInThatAskedForIt(t *testing.T) {
	const title, logged = "cannot be finished", "reason=no_cookie"
	for name, test := range map[string]func(w *world, callback string){
		"in another browser": func(w *world, callback string) {
			w.browser = w.newBrowser()
			w.step(link)
			w.refused(callback, title, logged)
		},
		"too late": func(w *world, callback string) {
			time.Sleep(11 * time.Minute)
			w.refused(callback, title, logged)
		},
		"twice": func(w *world, callback string) {
			w.sees("GET", callback, signedIn)
			w.sees("GET", callback, title)
		},
		"with no state": func(w *world, callback string) {
			w.refused(strings.Replace(callback, "state=", "x=", 1), title, logged)
		},
		"with another verifier": func(w *world, callback string) {
			w.cookies[0].Value = "x" + w.cookies[0].Value
			w.browser.Jar.SetCookies(must(url.Parse(link)), w.cookies[:1])
			w.refused(callback, title, logged)
		},
		"with a page elsewhere": func(w *world, callback string) {
			w.cookies[0].Value += "/../../elsewhere"
			w.browser.Jar.SetCookies(must(url.Parse(link)), w.cookies[:1])
			w.refused(callback, title, logged)
		},
		"with the code of another": func(w *world, callback string) {
			w.provider.answer = url.Values{"code": must(url.Parse(callback)).Query()["code"]}
			w.refused(link, "not possible", "invalid_grant")
			w.provider.ignoresPKCE = true
			w.refused(link, "could not be verified", "nonce")
		},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, oidc.Options{}, func(w *world) { test(w, w.step(w.step(link))) })
		})
	}
}

func TestOnlyPagesAreReturnedTo(t *testing.T) {
	inWorld(t, oidc.Options{}, func(w *world) {
		for _, path := range []string{"//elsewhere.test", "/../x", "/%2e%2e/x", "/%5Celsewhere", "@elsewhere.test", ".test/x", "x", "/a%0Ab", "/a%3Fb", "/" + strings.Repeat("a", 200)} {
			w.sees("GET", baseURL+path, "not known")
			w.sees("GET", baseURL+"/oidc/switch"+path, "not known")
			if w.sees("POST", baseURL+"/oidc/sign-out"+path, "not known"); len(w.ways) != 1 || w.ways["Open the inbox"] != inbox {
				w.Errorf("the page leads on to %v", w.ways)
			}
		}
		w.sees("POST", baseURL+"/oidc/switch/page", "not known")
		w.sees("POST", baseURL+"/oidc/callback", "not known")
	})
}

func TestSwitchingAccounts(t *testing.T) {
	for prompt, metadata := range map[string]object{"login": nil, "select_account": {"prompt_values_supported": []string{"login", "select_account"}}} {
		inWorld(t, oidc.Options{}, func(w *world) {
			w.provider.metadata = metadata
			w.sees("GET", link, signedIn)
			w.provider.claims, w.provider.userInfo = object{"sub": "subject-2"}, object{"sub": "subject-2"}
			got := w.sees("GET", web.VisitorIn(w.allowed).SwitchURL, "by subject-2")
			if got.url != link || w.provider.lastRequest().Get("prompt") != prompt {
				w.Errorf("the browser is at %s after the request %v", got.url, w.provider.lastRequest())
			}
		})
	}
}

func TestALapsedSignInAnswersNothing(t *testing.T) {
	for life, options := range map[time.Duration]oidc.Options{15 * time.Minute: {}, 3 * time.Minute: {MaxAge: 5 * time.Minute}} {
		inWorld(t, options, func(w *world) {
			w.provider.signedInAt = time.Now().Add(-2 * time.Minute)
			w.sees("GET", link, signedIn)
			time.Sleep(life - time.Second)
			w.sees("POST", link, "POST by subject-1")
			time.Sleep(time.Second)
			kept := *w.cookies[len(w.cookies)-1] // by a browser that ignores Max-Age
			w.browser.Jar.SetCookies(must(url.Parse(link)), []*http.Cookie{&kept})
			if got := w.sees("POST", link, "not recorded"); got.header.Get("Refresh") != "5; url="+link {
				w.Errorf("the headers are %v", got.header)
			}
			w.sees("GET", link, signedIn)
			w.sees("POST", link, "POST by subject-1")
		})
	}
}

func TestASignInOnLaxerTermsDoesNotCount(t *testing.T) {
	for _, stricter := range []oidc.Options{{MaxAge: time.Hour}, {ACRValues: []string{"mfa"}}, {SubjectClaim: "oid"}} {
		inWorld(t, oidc.Options{}, func(w *world) {
			w.sees("GET", link, signedIn)
			time.Sleep(time.Minute)
			w.deploy(oidc.Options{ClientSecret: "rotated"})
			w.sees("POST", link, "POST by subject-1")
			w.deploy(stricter)
			w.sees("POST", link, "not recorded")
		})
	}
}

func TestFaultsEndOnAPageAndNotInALoop(t *testing.T) {
	const failed = "not possible right now"
	for _, c := range []struct {
		title, logged string
		breakIt       func(*world)
	}{
		{"cannot be finished", "blocks cookies", func(w *world) { w.browser.Jar = nil }},
		{"not signed in", "access_denied", func(w *world) { w.provider.answer = url.Values{"error": {"access_denied"}} }},
		{failed, "the error invalid_scope", func(w *world) { w.provider.answer = url.Values{"error": {"invalid_scope"}} }},
		{failed, "no code", func(w *world) { w.provider.answer = url.Values{"code": nil} }},
		{"not be verified", "another issuer", func(w *world) { w.provider.answer = url.Values{"iss": {"https://other.test"}} }},
		{"not be verified", "has no iss", func(w *world) {
			w.provider.metadata, w.provider.answer = object{"authorization_response_iss_parameter_supported": true}, url.Values{"iss": nil}
		}},
		{"stronger sign-in", "unmet_authentication", func(w *world) { w.provider.answer = url.Values{"error": {"unmet_authentication_requirements"}} }},
		{failed, "takes neither", func(w *world) {
			w.provider.metadata = object{"token_endpoint_auth_methods_supported": []string{"private_key_jwt"}}
		}},
		{failed, "did not match", func(w *world) { w.provider.metadata = object{"issuer": issuer + "/"} }},
		{failed, "not https", func(w *world) { w.provider.metadata = object{"token_endpoint": "http://id.test/token"} }},
		{failed, "answered 503", func(w *world) { w.provider.down = "/token" }},
		{"not be verified", "fetching keys", func(w *world) { w.provider.down = "/keys" }},
		{failed, "invalid_client", func(w *world) { w.deploy(oidc.Options{ClientSecret: clientSecret + "-old"}) }},
		{"not kept", "same Config.Keys", func(w *world) {
			w.keys = keys.Ephemeral()
			w.replicas[0] = w.newReplica(oidc.Options{})
		}},
	} {
		t.Run(c.logged, func(t *testing.T) {
			inWorld(t, oidc.Options{}, func(w *world) {
				c.breakIt(w)
				w.refused(link, c.title, c.logged)
			})
		})
	}
}

func TestOutagesPass(t *testing.T) {
	inWorld(t, oidc.Options{}, func(w *world) {
		w.provider.down = "/.well-known/openid-configuration"
		w.deploy(oidc.Options{})
		w.refused(link, "not possible right now", "discovery failed")
		w.provider.down, w.store.down = "", true
		if w.sees("GET", link, "could not be stored"); w.ways["Try again"] != link {
			w.Errorf("the page leads on to %v", w.ways)
		}
		w.sees("GET", link, "store: true")
		w.store.down = false
		w.sees("GET", link, signedIn)
		w.store.down = true
		w.sees("POST", link, "could not be read")
		w.sees("GET", link, "store: true")
		w.store.down = false
		w.sees("POST", link, "POST by subject-1")
	})
}

func TestMistakesInOptionsAreNamed(t *testing.T) {
	_, err := oidc.New(oidc.Options{Scopes: []string{"profile email"}, ACRValues: []string{""}, MaxAge: 300,
		AuthParams: map[string]string{"redirect_uri": "x", "claims": "%7B%7D"}})
	if _, err := oidc.New(oidc.Options{ACRClaim: "amr"}); !strings.Contains(fmt.Sprint(err), "Options.ACRClaim") {
		t.Errorf("a claim with no values: %v", err)
	}
	for _, field := range []string{"Issuer", "ClientID", "ClientSecret", "Scopes", "ACRValues", "MaxAge", `AuthParams has "redirect_uri"`, `AuthParams has "claims"`} {
		if !strings.Contains(fmt.Sprint(err), "Options."+field) {
			t.Errorf("%s is not named in: %v", field, err)
		}
	}
	for address, good := range map[string]bool{
		issuer + "/realms/a/": true, "http://127.0.0.1:1": true, "http://[::1]:1": true, "http://localhost:1": true,
		"http://id.test": false, "http://localhost.id.test": false, "id.test": false, issuer + "?a": false,
		"https://user:password@id.test": false, issuer + "/.well-known/openid-configuration": false,
	} {
		if _, err := oidc.New(oidc.Options{Issuer: address, ClientID: clientID, ClientSecret: clientSecret}); (err == nil) != good {
			t.Errorf("%s: %v", address, err)
		}
	}
	signIn := must(oidc.New(oidc.Options{Issuer: issuer, ClientID: clientID, ClientSecret: clientSecret}))
	if _, err := signIn(httptest.NewRecorder(), httptest.NewRequest("GET", link, nil)); !strings.Contains(fmt.Sprint(err), "approve.Options.SignIn") {
		t.Errorf("outside the pages: %v", err)
	}
}

func TestAnAnswerNeedsAnIssuerOnlyIfDiscoveryPromisesOne(t *testing.T) {
	for promised, answer := range map[bool]url.Values{true: nil, false: {"iss": nil}} {
		inWorld(t, oidc.Options{}, func(w *world) {
			w.provider.metadata, w.provider.answer = object{"authorization_response_iss_parameter_supported": promised}, answer
			w.sees("GET", link, signedIn)
		})
	}
}
