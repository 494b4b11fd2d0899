package oidc

import (
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/roundseal/roundseal/internal/format/record"
)

const (
	attemptLife = 10 * time.Minute
	maxAttempts = 8 // in one browser, so that unfinished ones cannot outgrow a proxy's limit on headers
	maxPage     = 200
)

// An attempt is a sign-in under way. It lives in a cookie of its own, named after
// its state, so that two tabs do not disturb each other:
//
//	value = PKCE verifier, ":", "true" or "false" for askedAgain, ":", page
//
// The cookie needs no key. State and nonce are hashes of the verifier, as OpenID
// Connect Core suggests in section 15.5.2, so having seen them is no help in making one.
type attempt struct {
	verifier   string
	askedAgain bool   // the provider was told to ignore an earlier sign-in
	page       string // below BaseURL
}

func (a attempt) state() string { return record.Digest("roundseal sign-in state", a.verifier) }
func (a attempt) nonce() string { return record.Digest("roundseal sign-in nonce", a.verifier) }

var pagePattern = regexp.MustCompile(`^(/[\w-]+)*/?$`)

// isPage reports whether BaseURL followed by page is an address below BaseURL,
// however a browser reads it.
func isPage(page string) bool { return len(page) <= maxPage && pagePattern.MatchString(page) }

func (v *visit) attemptPrefix() string { return v.cookieName() + "-" }

func (v *visit) keepAttempt(a attempt) {
	others, cookies := 0, v.r.Cookies()
	for i := len(cookies) - 1; i >= 0; i-- { // browsers send the oldest first
		if strings.HasPrefix(cookies[i].Name, v.attemptPrefix()) {
			if others++; others >= maxAttempts {
				v.dropCookie(cookies[i].Name)
			}
		}
	}
	v.setCookie(v.attemptPrefix()+a.state(), a.verifier+":"+strconv.FormatBool(a.askedAgain)+":"+a.page, attemptLife)
}

// takeAttempt returns the attempt that this browser began with state, once. After
// that it returns only its page, for whoever comes again by the Back button.
func (v *visit) takeAttempt(state string) (a attempt, ok bool) {
	cookie, err := v.r.Cookie(v.attemptPrefix() + state)
	if err != nil {
		return attempt{}, false
	}
	verifier, rest, _ := strings.Cut(cookie.Value, ":")
	askedAgain, page, _ := strings.Cut(rest, ":")
	if !isPage(page) {
		return attempt{}, false
	}
	v.setCookie(cookie.Name, "::"+page, attemptLife)
	a = attempt{verifier: verifier, askedAgain: askedAgain == "true", page: page}
	return a, a.state() == state
}

// cookieName differs between the pages of one host. Its prefix keeps a sibling
// domain from setting the cookie; not every browser takes that over loopback http.
func (v *visit) cookieName() string {
	name := "roundseal-" + record.Digest(v.visitor.BaseURL)[:8]
	if strings.HasPrefix(v.visitor.BaseURL, "http:") {
		return name
	}
	return "__Host-" + name
}

func (v *visit) setCookie(name, value string, life time.Duration) {
	http.SetCookie(v.w, &http.Cookie{
		Name: name, Value: value, Path: "/", MaxAge: int(life / time.Second), Secure: true, HttpOnly: true,
		SameSite: http.SameSiteLaxMode, // links and the provider's answer both come from other sites
	})
}

func (v *visit) dropCookie(name string) { v.setCookie(name, "", -time.Second) }
