package approve

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/approval"
	"github.com/roundseal/roundseal/internal/approval/web"
)

// Pages are the approval pages of one guard. Make them with [New] or [Local],
// and give them to the adapter's Options.Pages.
type Pages approval.Lot

// Options configure [New]. BaseURL and SignIn are required.
type Options struct {
	// BaseURL is where people reach the pages, such as
	// https://bank.example/approve. It is https, or http on loopback. Keep it
	// short: a link is 27 characters longer. Pages with the same path, store, keys
	// and audience share their requests, so give them the same SignIn and Allow.
	BaseURL string

	// SignIn returns the person at the browser. It returns nil, nil once it has
	// answered the request itself, as with a redirect. It is called for every GET
	// and POST below BaseURL, and must accept no credential that the agent holds.
	// Package approve/oidc has a ready one.
	SignIn func(http.ResponseWriter, *http.Request) (*roundseal.Principal, error)

	// Allow says who may see and decide a [Require], or a [Question] that is not
	// [ByCaller]. It is asked when the page is opened, and again at the click. An
	// inbox asks it about each open request, several at once, and gives it 2 seconds,
	// or 5 for a ticked one. The default, and the rule for every other question, is the
	// caller: the same issuer and subject.
	Allow func(ctx context.Context, request Request, person roundseal.Principal) (bool, error)

	// Notify, if set, is told once of each new request, to pass its link on; only a
	// failure of the store can make that twice. If it fails, the next call tries
	// again, and the client gets the link only if the caller is the one to answer.
	// The context ends after 30 seconds.
	Notify func(context.Context, Request) error

	// Always sends every question to a page, also for clients that say they can ask.
	Always bool

	// Answered, if set, is told of each yes, no or withdrawal of a confirmation when it is
	// given, such as to tell the caller. It cannot undo it, and does not say whether a call
	// has run. It is not told again if the replica or the store fails just then, so keep
	// your records in Config.Audit. The page waits for it for 2 seconds, and its context
	// ends after 30.
	Answered func(context.Context, Request, roundseal.Decision)

	// DisplayName returns what to call a person on a page. The default is the subject, which
	// also stands in for an empty name, and for one that takes over a second. Return
	// no name that people can choose for themselves, since approvers go by it.
	DisplayName func(context.Context, roundseal.Principal) string
}

// A Request is a paused call that waits for a person.
type Request struct {
	// Call is what waits. It has no Token.
	Call roundseal.Call

	// Key and Message are those of its first question. The message may quote
	// what a model wrote, so escape it wherever you show it.
	Key, Message string

	// URL is the address of its page.
	URL string

	// ExpiresAt is when it is too late to answer, or to call again with the answer.
	ExpiresAt time.Time

	// By says who answers. It is [ByCaller] for every question that Allow does not decide.
	By By
}

var errNoGuard = errors.New("approve: the guard is nil: check the error from roundseal.NewGuard")

// New returns pages for a server that people reach over the network. Mount them
// at the path of BaseURL on every replica, with no prefix stripped and outside
// any middleware that asks for a bearer token. The guard's store must be a
// replay.RecordStore, and the adapter must know its callers.
//
// A call that is made again while its page is open waits for the click: for 25
// seconds, or for 4 in an unknown client that cannot prompt its user to open a link.
func New(guard *roundseal.Guard, options Options) (*Pages, error) {
	if guard == nil {
		return nil, errNoGuard
	}
	base, err := parseBaseURL(options.BaseURL)
	if options.SignIn == nil {
		err = errors.Join(err, errors.New("approve: Options.SignIn is not set: use package approve/oidc or your own sign-in or, for a stdio server, approve.Local"))
	}
	if err != nil {
		return nil, err
	}
	public := web.Public{Base: base, Always: options.Always, SignIn: options.SignIn, DisplayName: options.DisplayName}
	if options.Allow != nil {
		public.Allow = func(ctx context.Context, request *approval.Request, url string, person roundseal.Principal) (bool, error) {
			return options.Allow(ctx, exported(request, url), person)
		}
	}
	if options.Notify != nil {
		public.Notify = func(ctx context.Context, request *approval.Request, url string) error {
			return options.Notify(ctx, exported(request, url))
		}
	}
	if options.Answered != nil {
		public.OnAnswer = func(ctx context.Context, request *approval.Request, url string, decision roundseal.Decision) {
			options.Answered(ctx, exported(request, url), decision)
		}
	}
	lot, err := web.NewPublic(guard, public)
	return (*Pages)(lot), err
}

// Pending returns the open requests that Options.Allow decides, oldest first, for reminders
// and dashboards. It does not ask Allow, so check for yourself who may see them. Each request
// costs three reads of the store, and comes with its arguments. If a read fails, so does Pending.
func (p *Pages) Pending(ctx context.Context) ([]Request, error) {
	lot := (*approval.Lot)(p)
	open, err := lot.Pending(ctx)
	if err != nil {
		return nil, fmt.Errorf("approve: cannot list the open requests: %w", err)
	}
	var requests []Request
	for _, request := range open {
		requests = append(requests, exported(request, lot.Site().Offer(request.Link)))
	}
	return requests, nil
}

// ServeHTTP shows a request's page or, at BaseURL and a slash, the person's inbox, and takes their answers.
func (p *Pages) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	web.SiteOf((*approval.Lot)(p)).ServeHTTP(w, r)
}

// Close ends the listener of [Local] pages, after which they cannot ask. It first
// gives a tab that was just answered a few seconds to load its outcome. It does
// nothing to pages from [New], whose server is yours.
func (p *Pages) Close() error { return web.SiteOf((*approval.Lot)(p)).Close() }

// parseBaseURL does not quote the address in its errors, since it may hold a password.
func parseBaseURL(address string) (*url.URL, error) {
	base, err := url.Parse(strings.TrimRight(address, "/"))
	switch {
	case err != nil || base.Hostname() == "":
		return nil, errors.New("approve: Options.BaseURL is not a full address: give one such as https://bank.example/approve")
	case base.Scheme != "https" && (base.Scheme != "http" || !web.IsLoopback(base.Hostname())):
		return nil, errors.New("approve: Options.BaseURL must be https, or http on localhost, 127.0.0.1 or [::1]")
	case base.User != nil || strings.ContainsAny(address, "?#"):
		return nil, errors.New("approve: Options.BaseURL has a user, query or fragment: give only a host and a path")
	case base.Path != "" && base.Path != path.Clean(base.Path):
		return nil, errors.New("approve: the path of Options.BaseURL has an empty or dotted segment: write it plainly, such as /approve")
	}
	return base, nil
}

func exported(request *approval.Request, address string) Request {
	first := request.Questions[0]
	return Request{
		Call: request.Call(), Key: first.Key, Message: first.Message, URL: address, ExpiresAt: request.ExpiresAt,
		By: By(slices.Index(stored, request.By())),
	}
}
