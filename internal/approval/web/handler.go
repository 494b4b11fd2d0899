// Package web is the web side of approval pages: it shows a parked request to
// a person who may see it, and takes their answer.
package web

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/approval"
	"github.com/roundseal/roundseal/internal/flood"
	"github.com/roundseal/roundseal/internal/text"
)

// A Handler serves the pages of one lot.
type Handler struct {
	// SignIn and Allow are those of approve.Options. Local pages use neither.
	SignIn func(http.ResponseWriter, *http.Request) (*roundseal.Principal, error)
	Allow  func(context.Context, *approval.Request, roundseal.Principal) (bool, error)

	lot     *approval.Lot
	base    *url.URL
	origins http.CrossOriginProtection
	flood   flood.Limiter
}

// New returns the handler for the pages below base, which has no slash at its end.
func New(lot *approval.Lot, base *url.URL) *Handler {
	h := &Handler{lot: lot, base: base}
	// Behind a proxy that rewrites Host, our own origin would look foreign.
	_ = h.origins.AddTrustedOrigin(base.Scheme + "://" + strings.ToLower(base.Host)) // it has both, and nothing else
	return h
}

// Address returns the URL of a link's page.
func (h *Handler) Address(link string) string { return h.base.String() + "/" + link }

func (h *Handler) path(link string) string { return h.base.EscapedPath() + "/" + link }

// links matches whatever could be a link.
var links = regexp.MustCompile(`[a-z2-7]{26,}`)

// An exchange is one HTTP request to the pages.
type exchange struct {
	*Handler
	w       http.ResponseWriter
	r       *http.Request
	visitor *Visitor
	person  *roundseal.Principal // nil on a local page
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	x := &exchange{Handler: h, w: w}
	x.visitor = &Visitor{
		Guard: h.lot.Guard(), BaseURL: h.base.String(),
		Problem: func(w http.ResponseWriter, status int, title, advice string) {
			h.render(w, status, view{Outcome: &outcome{trouble, title, advice}})
		},
	}
	x.r = r.WithContext(WithVisitor(r.Context(), x.visitor))
	setCommonHeaders(w.Header())
	if refusal := x.screen(); refusal != nil {
		x.refuse(refusal)
		return
	}
	// This comes first, since a SignIn that reads the form would swallow the error.
	posted, unreadable := x.readPost()
	if !h.lot.Terms().Local && !x.signIn() {
		return
	}

	link := x.link()
	if link == "" {
		x.refuse(unknownLink)
		return
	}
	request, decision, err := h.lot.Open(x.r.Context(), link)
	switch {
	case err != nil:
		x.fail(storeDown, "the store", err)
	case request == nil:
		x.refuse(unknownLink)
	case !h.lot.Terms().Local && !x.admit(request, decision):
	case r.Method != http.MethodPost:
		x.show(http.StatusOK, request, x.awaitEnding(link, decision), "")
	case unreadable != nil:
		x.refuse(unreadable)
	default:
		x.answer(request, decision, posted)
	}
}

// link returns the link in the request's path, or "" if that has none.
func (x *exchange) link() string {
	if link, below := strings.CutPrefix(x.r.URL.Path, x.base.Path+"/"); below && links.FindString(link) == link {
		return link
	}
	return ""
}

// accessToken matches the credentials of an OAuth client, bound to a key or not.
var accessToken = regexp.MustCompile(`(?i)^\s*(bearer|dpop)\b`)

// screen refuses what no person's browser would send from a page of ours.
func (x *exchange) screen() *problem {
	r := x.r
	switch {
	case x.lot.Terms().Local && r.Host != x.base.Host: // a site whose name now leads to loopback
		return wrongHost
	case slices.ContainsFunc(r.Header.Values("Authorization"), accessToken.MatchString):
		x.log(slog.LevelWarn, "bearer", "an approval page refused a request with a bearer token, which is what an agent holds; if a proxy adds that header, stop it for the pages")
		return hasBearer
	case r.Method != http.MethodGet && r.Method != http.MethodHead && r.Method != http.MethodPost:
		x.w.Header().Set("Allow", "GET, HEAD, POST")
		return wrongMethod
	case !strings.HasPrefix(r.URL.Path+"/", x.base.Path+"/"):
		x.log(slog.LevelWarn, "path", "approval pages got a request outside the path of Options.BaseURL: mount them at that path, with no prefix stripped")
		return unknownLink
	}
	if err := x.origins.Check(r); err != nil {
		x.log(slog.LevelWarn, "origin", "an approval page refused an answer that did not come from the page itself", slog.String("error", err.Error()))
		return crossOrigin
	}
	return nil
}

// fail logs what went wrong, and shows a page that does not quote it.
func (x *exchange) fail(p *problem, culprit string, err error) {
	x.logFailure(culprit, err)
	x.refuse(p)
}

func (x *exchange) logFailure(culprit string, err error) {
	// Anyone can hang up, so that is worth a line only if it may have cost an answer.
	answering := x.r.Method == http.MethodPost && (x.person != nil || x.lot.Terms().Local)
	if answering || !errors.Is(x.r.Context().Err(), context.Canceled) {
		x.log(slog.LevelError, culprit, "an approval page failed because of "+culprit,
			slog.String("error", text.Printable(links.ReplaceAllString(err.Error(), "..."))))
	}
}

func (x *exchange) log(level slog.Level, kind, message string, attrs ...slog.Attr) {
	x.flood.Log(x.r.Context(), x.lot.Guard().Logger(), "page:"+kind, level, "roundseal: "+message, attrs...)
}

// Recovered calls a user's function, and turns its panic into an error.
func Recovered(f func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("panic: %v", value)
		}
	}()
	return f()
}
