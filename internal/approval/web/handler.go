// Package web is the web side of approval pages: it shows a parked request to
// a person who may see it, and takes their answer.
package web

import (
	"context"
	"crypto/subtle"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/approval"
	"github.com/roundseal/roundseal/internal/deadline"
	"github.com/roundseal/roundseal/internal/flood"
	"github.com/roundseal/roundseal/internal/panics"
	"github.com/roundseal/roundseal/internal/text"
)

// A Site is one of the two kinds of pages, public or local. Nothing else in this
// package or above it knows which.
type Site interface {
	approval.Site
	http.Handler
	Close() error

	// URL returns the address of a link's page.
	URL(link string) (string, error)

	// servesHost reports whether the request's Host is one of the site's.
	servesHost(*exchange) bool

	// signIn finds the person. If it returns false, it has answered the HTTP request.
	signIn(*exchange) bool

	// roleOf says what the person may do with a request. Its error is a *failure.
	roleOf(context.Context, *exchange, *approval.Request) (role, error)

	// service returns what to call the server, or "" for its audience or its program's name.
	service() string

	// displayName returns what to call someone, or "".
	displayName(*exchange, roundseal.Principal) string

	// inbox is the last segment of the inbox's address. leadsOn says whether a link's
	// page may give that away, and whether it also tells what else is waiting.
	inbox() string
	leadsOn(link string) (toInbox, toNext bool)

	// visited is told that a browser has fetched a link's page, or an inbox that lists it.
	visited(link string)

	// afterClick is how long the page after a yes waits for the call to end.
	afterClick() time.Duration

	// expect is told that a browser is sent to a link's page after this time, and
	// reports whether that will still be served.
	expect(x *exchange, link string, after time.Duration) bool
}

// SiteOf returns the site of a lot from [NewPublic] or [NewLocal].
func SiteOf(lot *approval.Lot) Site { return lot.Site().(Site) }

// A handler serves the pages of one lot.
type handler struct {
	lot     *approval.Lot
	site    Site
	base    *url.URL
	origins http.CrossOriginProtection
	flood   flood.Limiter
}

// defaultPorts are those that a browser leaves out of an origin.
var defaultPorts = map[string]string{"http": ":80", "https": ":443"}

// newHandler returns the handler for the pages below base, which has no slash at its end.
func newHandler(lot *approval.Lot, site Site, base *url.URL) *handler {
	h := &handler{lot: lot, site: site, base: base}
	// Behind a proxy that rewrites Host, our own origin would look foreign.
	host := strings.TrimSuffix(strings.ToLower(base.Host), defaultPorts[base.Scheme])
	_ = h.origins.AddTrustedOrigin(base.Scheme + "://" + host) // it has both, and nothing else
	return h
}

func (h *handler) address(link string) string { return h.base.String() + "/" + link }

func (h *handler) path(link string) string { return h.base.EscapedPath() + "/" + link }

// links matches whatever could be a link.
var links = regexp.MustCompile(`[a-z2-7]{26,}`)

// pastedLink matches a link with what chat programs append to it, such as "**" or ").".
var pastedLink = regexp.MustCompile(`^(` + links.String() + `)[\pP\pS\pZ]*$`)

// An exchange is one HTTP request to the pages.
type exchange struct {
	*handler
	w       http.ResponseWriter
	r       *http.Request
	visitor *Visitor
	person  *roundseal.Principal // nil on a local page

	signedIn bool
	names    sync.Map // of people, by principal
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	x := &exchange{handler: h, w: w}
	x.visitor = &Visitor{
		Guard: h.lot.Guard(), BaseURL: h.base.String(),
		Tell: func(w http.ResponseWriter, status int, title, advice string, ways ...Anchor) {
			tone := trouble
			if status == http.StatusOK {
				tone = locked
			}
			x.render(w, status, view{Outcome: &outcome{tone, title, advice}, Ways: ways})
		},
	}
	x.r = r.WithContext(WithVisitor(r.Context(), x.visitor))
	setCommonHeaders(w.Header())
	if refusal := x.screen(); refusal != nil {
		x.refuse(refusal)
		return
	}
	link := x.link()
	if link != "" { // so that a sign-in comes back to the link without its tail
		x.r.URL = new(*r.URL)
		x.r.URL.Path, x.r.URL.RawPath = h.base.Path+"/"+link, h.path(link)
	}
	// This comes first, since a SignIn that reads the form would swallow the error.
	posted, unreadable := x.readPost()
	if x.signedIn = h.site.signIn(x); !x.signedIn {
		return
	}

	switch {
	case !x.shownToReader(posted):
		x.refuse(otherAccount)
	case x.atInbox() && r.Method != http.MethodPost:
		x.showInbox()
	case x.atInbox() && unreadable != nil:
		x.refuse(unreadable)
	case x.atInbox():
		x.answerInInbox(posted)
	case link == "":
		x.refuse(unknownLink)
	default:
		x.serveRequest(link, posted, unreadable)
	}
}

// serveRequest serves a link's page. Unreadable is what is wrong with a POST, if anything.
func (x *exchange) serveRequest(link string, posted url.Values, unreadable *problem) {
	request, err := x.lot.Open(x.r.Context(), link)
	if err != nil {
		x.explain(err)
		return
	}
	x.site.visited(link)
	if x.madeBySelf(request) && (posted.Get(buttonName) == withdraw || revokes(posted)) {
		x.takeBack(request, posted) // whatever Allow says, or fails to
		return
	}
	role := x.admit(request)
	switch answering := x.r.Method == http.MethodPost; {
	case role == stranger:
	case answering && role == answerer && unreadable != nil:
		x.refuse(unreadable)
	case answering && role == answerer:
		x.answer(request, posted)
	default:
		if status, ok := x.status(request); ok {
			x.show(request, role, x.awaitEnding(request, status), x.warningOn(status, answering))
		}
	}
}

func (x *exchange) atInbox() bool {
	rest := strings.TrimPrefix(strings.TrimPrefix(x.r.URL.Path, x.base.Path), "/")
	return subtle.ConstantTimeCompare([]byte(rest), []byte(x.site.inbox())) == 1
}

// status reads what has become of request. If it returns false, it has answered the HTTP request.
func (x *exchange) status(request *approval.Request) (approval.Status, bool) {
	status, err := x.lot.Show(x.r.Context(), request)
	if err != nil {
		x.explain(err)
	}
	return status, err == nil
}

// A failure is an error, and whose it is.
type failure struct {
	problem *problem
	culprit string
	error
}

// explain shows the page for an error.
func (x *exchange) explain(err error) { x.refuse(x.problemOf(err)) }

// problemOf logs an error of the lot's or a failure, and returns what a person is told of it.
func (x *exchange) problemOf(err error) *problem {
	failed, ok := errors.AsType[*failure](err)
	switch {
	case ok:
	case errors.Is(err, approval.ErrUnknownLink):
		return unknownLink
	case errors.Is(err, approval.ErrUnreadable):
		x.log(slog.LevelWarn, "unreadable", "an approval page cannot be shown, because "+err.Error())
		return noLongerValid
	case errors.Is(err, approval.ErrUnsure):
		failed = &failure{unsure, "the store", err}
	default:
		failed = &failure{storeDown, "the store", err}
	}
	x.logFailure(failed.culprit, failed.error)
	return failed.problem
}

// link returns the link in the request's path, or "" if that has none.
func (x *exchange) link() string {
	rest, below := strings.CutPrefix(x.r.URL.Path, x.base.Path+"/")
	if match := pastedLink.FindStringSubmatch(rest); below && match != nil {
		return match[1]
	}
	return ""
}

// accessToken matches the credentials of an OAuth client, bound to a key or not.
var accessToken = regexp.MustCompile(`(?i)^\s*(bearer|dpop)\b`)

// screen refuses what no person's browser would send from a page of ours.
func (x *exchange) screen() *problem {
	r := x.r
	switch {
	case !x.site.servesHost(x):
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
	answering := x.r.Method == http.MethodPost && x.signedIn
	if answering || !errors.Is(x.r.Context().Err(), context.Canceled) {
		x.log(slog.LevelError, culprit, "an approval page failed because of "+culprit,
			slog.String("error", forLog(err)))
	}
}

// forLog returns err as printable text with no link in it.
func forLog(err error) string { return text.Printable(links.ReplaceAllString(err.Error(), "...")) }

func (x *exchange) log(level slog.Level, kind, message string, attrs ...slog.Attr) {
	x.flood.Log(x.r.Context(), x.lot.Guard().Logger(), "page:"+kind, level, "roundseal: "+message, attrs...)
}

// onceFor returns what f made at the first call with this key in m. Other calls wait for that.
func onceFor[T any](m *sync.Map, key any, f func() T) T {
	first, _ := m.LoadOrStore(key, sync.OnceValue(f))
	return first.(func() T)()
}

// within calls a user's function, and gives up on it when ctx ends.
func within[T any](ctx context.Context, f func() (T, error)) (T, error) {
	return deadline.Enforce(ctx, func() (T, error) { return panics.Call("it", f) })
}

// recovered calls a user's function, and turns its panic into an error.
func recovered(f func() error) (err error) {
	defer panics.Catch(&err, "it")
	return f()
}
