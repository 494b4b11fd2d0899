package oidc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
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
// their provider, so it never changes. The others are followed by the page to come back to.
const (
	callbackPath = "/oidc/callback"
	switchPath   = "/oidc/switch"
	signOutPath  = "/oidc/sign-out"

	inboxPage = "/"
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
	page    string // to come back to, below BaseURL
}

// address returns that of a path that comes back to the page or, for "", of the page.
func (v *visit) address(path string) string { return v.visitor.BaseURL + path + v.page }

func (c *client) signIn(w http.ResponseWriter, r *http.Request) (*roundseal.Principal, error) {
	v := &visit{client: c, visitor: web.VisitorIn(r.Context()), w: w, r: r, page: inboxPage}
	if v.visitor == nil {
		return nil, errors.New("oidc: the request did not come through approval pages: give this function to approve.Options.SignIn")
	}
	person, err := v.route()
	if f, ok := errors.AsType[fault](err); ok {
		v.show(f)
		return nil, nil
	}
	v.visitor.RetryURL = v.address("")
	return person, err
}

func (v *visit) route() (*roundseal.Principal, error) {
	base, err := url.Parse(v.visitor.BaseURL)
	if err != nil {
		return nil, fmt.Errorf("oidc: %w", err)
	}
	path, page := splitRoute(strings.TrimPrefix(v.r.URL.Path, base.Path))
	posted := v.r.Method == http.MethodPost
	if !isPage(page) || posted && (path == switchPath || path == callbackPath) {
		return nil, fault{problem: noSuchPage}
	}
	v.page = cmp.Or(page, inboxPage)
	switch {
	case path == callbackPath:
		return nil, v.finish()
	case path == switchPath:
		return nil, v.begin(askForAccount)
	case path == signOutPath && posted:
		v.signOut()
		return nil, nil
	case path == signOutPath: // only a button signs out
		v.redirect(v.address(""))
		return nil, nil
	}

	s, err := v.currentSession()
	switch {
	case err != nil:
		return nil, err
	case s != nil:
		v.visitor.Name, v.visitor.Claims, v.visitor.Aliases = s.Name, s.Claims, aliases(s.Claims)
		v.visitor.SwitchURL, v.visitor.SignOutURL = v.address(switchPath), v.address(signOutPath)
		return &roundseal.Principal{Issuer: v.options.Issuer, Subject: s.Subject}, nil
	case posted:
		// A redirect would let the person believe that their answer counted, and a
		// page's form may not lead to another site.
		v.w.Header().Set("Refresh", "5; url="+v.address(""))
		return nil, fault{problem: lapsed}
	case v.signedOut():
		return nil, v.begin(askForAccount)
	}
	return nil, v.begin(askIfNeeded)
}

// splitRoute returns the path of ours, if any, that an address below BaseURL starts with, and the rest.
func splitRoute(below string) (path, page string) {
	for _, path := range []string{callbackPath, switchPath, signOutPath} {
		if page, ok := strings.CutPrefix(below, path); ok {
			return path, page
		}
	}
	return "", below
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
func (v *visit) begin(ask prompt) error {
	p, err := v.provider()
	if err != nil {
		return err
	}
	a := attempt{verifier: oauth2.GenerateVerifier(), page: v.page, askedAgain: ask == askAgain}
	params := []oauth2.AuthCodeOption{v.redirectURI(), oauth2.S256ChallengeOption(a.verifier), oauth2.SetAuthURLParam("nonce", a.nonce())}
	add := func(wanted bool, name, value string) {
		if wanted {
			params = append(params, oauth2.SetAuthURLParam(name, value))
		}
	}
	for name, value := range v.options.AuthParams {
		add(true, name, value)
	}
	add(v.options.MaxAge != 0, "max_age", strconv.FormatInt(int64(v.options.MaxAge/time.Second), 10))
	add(len(v.options.ACRValues) != 0 && v.options.ACRClaim == "acr", "acr_values", strings.Join(v.options.ACRValues, " "))
	add(ask != askIfNeeded, "prompt", p.prompts[ask])
	v.keepAttempt(a)
	v.redirect(p.oauth.AuthCodeURL(a.state(), params...))
	return nil
}

// finish takes the provider's answer, and returns the person to their page.
func (v *visit) finish() error {
	answer := v.r.URL.Query()
	a, ok := v.takeAttempt(answer.Get("state"))
	v.page = cmp.Or(a.page, inboxPage)
	if !ok {
		return because(noAttempt, "the browser came back without the cookie of its sign-in: that is old, was finished already or began in another program, or the browser blocks cookies")
	}
	p, err := v.provider()
	if err != nil {
		return err
	}
	switch code := answer.Get("error"); {
	case answer.Has("iss") && answer.Get("iss") != v.options.Issuer: // RFC 9207
		return because(unverified.unproven(), "the answer names another issuer than Options.Issuer")
	case !answer.Has("iss") && p.namesItself:
		return because(unverified.unproven(), "the answer has no iss, which the provider's discovery document promises: see that no proxy drops it")
	case code == "unmet_authentication_requirements":
		return because(weak, "the provider answered unmet_authentication_requirements: the person's account has no sign-in of Options.ACRValues")
	case code == "access_denied":
		return because(denied, "the provider answered access_denied: the person canceled, or may not use this client")
	case code != "" || answer.Get("code") == "":
		return because(providerFailed.unproven(), "the browser came back with no code and %s: if the provider's log has that too, check Options.Scopes, Options.ACRValues and Options.AuthParams", nameError(code))
	}
	s, err := v.identify(p, answer.Get("code"), a)
	if f, _ := errors.AsType[fault](err); f.problem == stale && !a.askedAgain {
		return v.begin(askAgain)
	}
	if err != nil {
		return err
	}
	if err := v.keepSession(s); err != nil {
		return err
	}
	v.redirect(v.address(""))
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
	ways := []web.Anchor{web.TryAgain(v.address(""))}
	switch f.mend {
	case byInbox:
		ways[0].Text = "Open the inbox"
	case byAccount:
		ways = slices.Concat([]web.Anchor{{URL: v.address(switchPath), Text: "Use another account"}}, ways, v.signOutThere())
	}
	v.visitor.Tell(v.w, f.status, f.title, f.advice, ways...)
}

func (v *visit) log(level slog.Level, kind, message string, attrs ...slog.Attr) {
	attrs = append(attrs, slog.String("issuer", text.Printable(v.options.Issuer)))
	v.flood.Log(v.r.Context(), v.visitor.Guard.Logger(), "sign-in:"+kind, level, message, attrs...)
}
