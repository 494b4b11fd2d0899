package oidc

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/oauth2"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/approval/web"
	"github.com/roundseal/roundseal/internal/flood"
	"github.com/roundseal/roundseal/internal/text"
)

// These addresses are below the pages' BaseURL. Users register the first with
// their provider, so it never changes.
const (
	callbackPath = "/oidc/callback"
	switchPath   = "/oidc/switch" // followed by the page to come back to
)

// A client is what one SignIn keeps between requests.
type client struct {
	options Options // with every default filled in
	found   atomic.Pointer[provider]
	flood   flood.Limiter
}

// A visit is one request to the pages.
type visit struct {
	*client
	visitor *web.Visitor
	w       http.ResponseWriter
	r       *http.Request
}

func (c *client) signIn(w http.ResponseWriter, r *http.Request) (*roundseal.Principal, error) {
	v := &visit{client: c, visitor: web.VisitorIn(r.Context()), w: w, r: r}
	if v.visitor == nil {
		return nil, errors.New("oidc: the request did not come through approval pages: give this function to approve.Options.SignIn")
	}
	person, err := v.route()
	if f, ok := errors.AsType[fault](err); ok {
		v.show(f)
		return nil, nil
	}
	return person, err
}

func (v *visit) route() (*roundseal.Principal, error) {
	base, err := url.Parse(v.visitor.BaseURL)
	if err != nil {
		return nil, fmt.Errorf("oidc: %w", err)
	}
	path := strings.TrimPrefix(v.r.URL.Path, base.Path)
	page, switching := strings.CutPrefix(path, switchPath)
	posted := v.r.Method == http.MethodPost
	switch {
	case !isPage(page), posted && (switching || path == callbackPath):
		return nil, fault{problem: noSuchPage}
	case path == callbackPath:
		return nil, v.finish()
	case switching:
		return nil, v.begin(page, askForAccount)
	}

	s, err := v.currentSession()
	switch {
	case err != nil:
		return nil, err
	case s != nil:
		v.visitor.Name, v.visitor.Claims, v.visitor.SwitchURL = s.Name, s.Claims, v.visitor.BaseURL+switchPath+page
		return &roundseal.Principal{Issuer: v.options.Issuer, Subject: s.Subject}, nil
	case posted:
		// A redirect would let the person believe that their answer counted, and a
		// page's form may not lead to another site.
		v.w.Header().Set("Refresh", "5; url="+v.visitor.BaseURL+page)
		return nil, fault{problem: lapsed}
	}
	return nil, v.begin(page, askIfNeeded)
}

// A prompt is what the provider should ask of a person whom it knows already.
type prompt int

const (
	askIfNeeded prompt = iota
	askForAccount
	askAgain
)

// begin sends the browser to the provider. It stores nothing, since whoever has
// a link can get this far.
func (v *visit) begin(page string, ask prompt) error {
	p, err := v.provider()
	if err != nil {
		return err
	}
	a := attempt{verifier: oauth2.GenerateVerifier(), page: page, askedAgain: ask == askAgain}
	params := []oauth2.AuthCodeOption{v.redirectURI(), oauth2.S256ChallengeOption(a.verifier), oauth2.SetAuthURLParam("nonce", a.nonce())}
	add := func(wanted bool, name, value string) {
		if wanted {
			params = append(params, oauth2.SetAuthURLParam(name, value))
		}
	}
	add(v.options.MaxAge != 0, "max_age", strconv.FormatInt(int64(v.options.MaxAge/time.Second), 10))
	add(len(v.options.ACRValues) != 0, "acr_values", strings.Join(v.options.ACRValues, " "))
	add(ask == askForAccount, "prompt", p.accountPrompt)
	add(ask == askAgain, "prompt", "login")
	v.keepAttempt(a)
	v.redirect(p.oauth.AuthCodeURL(a.state(), params...))
	return nil
}

// finish takes the provider's answer, and returns the person to their page.
func (v *visit) finish() error {
	answer := v.r.URL.Query()
	a, ok := v.takeAttempt(answer.Get("state"))
	switch code := answer.Get("error"); {
	case !ok:
		return because(noAttempt, "the browser came back without the cookie of its sign-in: it blocks cookies, or the sign-in is old or was finished already")
	case answer.Has("iss") && answer.Get("iss") != v.options.Issuer: // RFC 9207
		return because(unverified.unproven(), "the answer names another issuer than Options.Issuer")
	case code == "access_denied":
		return because(denied, "the provider answered access_denied: the person canceled, or may not use this client")
	case code != "" || answer.Get("code") == "":
		return because(providerFailed.unproven(), "the browser came back with no code and %s: if the provider's log has that too, check Options.Scopes and Options.ACRValues", nameError(code))
	}
	s, err := v.identify(answer.Get("code"), a)
	if f, _ := errors.AsType[fault](err); f.problem == stale && !a.askedAgain {
		return v.begin(a.page, askAgain)
	}
	if err != nil {
		return err
	}
	if err := v.keepSession(s); err != nil {
		return err
	}
	v.redirect(v.visitor.BaseURL + a.page)
	return nil
}

func (v *visit) redirectURI() oauth2.AuthCodeOption {
	return oauth2.SetAuthURLParam("redirect_uri", v.visitor.BaseURL+callbackPath)
}

func (v *visit) redirect(to string) {
	v.w.Header().Set("Referrer-Policy", "no-referrer") // the provider must not learn the link
	v.w.Header().Set("Cache-Control", "no-store")
	v.w.Header().Set("Location", to)
	v.w.WriteHeader(http.StatusSeeOther)
}

// show tells the person what happened, and the log why.
func (v *visit) show(f fault) {
	if errors.Is(v.r.Context().Err(), context.Canceled) { // hanging up makes any request to the provider fail
		f.problem = f.unproven()
	}
	if f.cause != "" {
		v.log(f.level, f.reason, "roundseal: sign-in failed", slog.String("reason", f.reason), slog.String("error", f.cause))
	}
	v.visitor.Problem(v.w, f.status, f.title, f.advice)
}

func (v *visit) log(level slog.Level, kind, message string, attrs ...slog.Attr) {
	attrs = append(attrs, slog.String("issuer", text.Printable(v.options.Issuer)))
	v.flood.Log(v.r.Context(), v.visitor.Guard.Logger(), "sign-in:"+kind, level, message, attrs...)
}
