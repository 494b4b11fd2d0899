// Package pagetest serves approval pages on loopback and parks requests on them,
// with no SDK in between.
package pagetest

import (
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/internal/approval"
	"github.com/roundseal/roundseal/internal/approval/web"
	"github.com/roundseal/roundseal/internal/format/journal"
	"github.com/roundseal/roundseal/internal/format/kept"
	"github.com/roundseal/roundseal/internal/format/parked"
	"github.com/roundseal/roundseal/internal/format/record"
	"github.com/roundseal/roundseal/keys"
)

// Issuer is that of every caller and person, and Caller makes every call.
const (
	Issuer = "https://id.example"
	Caller = "user-4711"
)

// Cookie names the cookie whose value [SignIn] takes for the subject.
const Cookie = "user"

// SignIn believes a cookie, and redirects a browser that has none.
func SignIn(w http.ResponseWriter, r *http.Request) (*roundseal.Principal, error) {
	if cookie, _ := r.Cookie(Cookie); cookie != nil {
		return &roundseal.Principal{Issuer: Issuer, Subject: cookie.Value}, nil
	}
	http.Redirect(w, r, "/sign-in", http.StatusSeeOther)
	return nil, nil
}

// A Site is pages with a guard and a store of their own.
type Site struct {
	Pages   *approve.Pages
	Lot     *approval.Lot
	Store   *Store
	BaseURL string // empty for local pages

	t         testing.TB
	guard     *roundseal.Guard
	mu        sync.Mutex
	ttl       time.Duration
	log       strings.Builder
	decisions []roundseal.Decision
}

func newSite(t testing.TB) *Site {
	s := &Site{t: t, Store: new(Store)}
	var err error
	s.guard, err = roundseal.NewGuard(roundseal.Config{
		Keys: keys.Ephemeral(), Replay: s.Store, Audience: "Example Bank", Logger: slog.New(slog.NewTextHandler(s, nil)),
		Adjust: func(_ roundseal.Call, policy roundseal.Policy) roundseal.Policy {
			policy.TTL = cmp.Or(s.ttl, policy.TTL)
			return policy
		},
		Audit: func(_ context.Context, decision roundseal.Decision) error {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.decisions = append(s.decisions, decision)
			return nil
		},
	})
	s.check(err)
	return s
}

// New serves pages at /approve. SignIn defaults to [SignIn].
func New(t testing.TB, options approve.Options) *Site {
	s := newSite(t)
	server := httptest.NewUnstartedServer(nil)
	t.Cleanup(server.Close)
	s.BaseURL = "http://" + server.Listener.Addr().String() + "/approve"
	options.BaseURL = cmp.Or(options.BaseURL, s.BaseURL)
	if options.SignIn == nil {
		options.SignIn = SignIn
	}
	s.use(approve.New(s.guard, options))
	server.Config.Handler = s.Pages
	server.Start()
	return s
}

// Local returns local pages.
func Local(t testing.TB, options *approve.LocalOptions) *Site {
	s := newSite(t)
	s.use(approve.Local(s.guard, options))
	return s
}

func (s *Site) use(pages *approve.Pages, err error) {
	s.check(err)
	s.Pages, s.Lot = pages, (*approval.Lot)(pages)
	s.t.Cleanup(func() { s.check(pages.Close()) })
}

func (s *Site) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// Write takes the guard's log.
func (s *Site) Write(line []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.Write(line)
}

// Log returns all that the guard has logged.
func (s *Site) Log() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.String()
}

// Audited returns all that Audit has got.
func (s *Site) Audited() []roundseal.Decision {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.decisions
}

// A Pause is what to park. The zero Pause is an approval of a small transfer.
type Pause struct {
	Scope, Tool, Arguments string
	Caller, Client         string // default to [Caller], through "chat-app"
	Questions              []parked.Question
	About                  parked.Tool
	TTL                    time.Duration
}

// Form returns a pause with one form.
func Form(schema string) Pause {
	return Pause{Questions: []parked.Question{{Key: "form", Message: "Tell us more.", Schema: json.RawMessage(schema)}}}
}

// A Request is a parked pause.
type Request struct {
	*approval.Request
	URL string

	site  *Site
	place *approval.Place
}

// Park parks a pause, in the place of any earlier one of the same call. It is
// not for use from several goroutines.
func (s *Site) Park(pause Pause) *Request {
	s.t.Helper()
	ctx := s.t.Context()
	call := roundseal.Call{
		Method: "tools/call", ProtocolVersion: "2026-07-28", Target: cmp.Or(pause.Tool, "transfer"),
		Arguments: json.RawMessage(cmp.Or(pause.Arguments, `{"amount":250,"to":"ACME-7731"}`)),
	}
	if s.BaseURL != "" {
		call.Principal = &roundseal.Principal{Issuer: Issuer, Subject: cmp.Or(pause.Caller, Caller), Client: cmp.Or(pause.Client, "chat-app")}
	}
	if pause.Questions == nil {
		pause.Questions = []parked.Question{{Key: "sure", Message: "Send the money?", Kind: journal.Approve}}
	}
	s.ttl = pause.TTL
	round, err := s.guard.Begin(ctx, call)
	s.check(err)
	token, err := round.Pause(ctx, roundseal.Pause{SingleUse: true})
	s.check(err)
	earlier, err := s.Lot.Find(ctx, pause.Scope, call)
	s.check(err)
	r := &Request{site: s}
	r.place, err = s.Lot.Park(ctx, approval.Pause{Scope: pause.Scope, Call: call, Round: round, Token: token, Questions: pause.Questions, Tool: pause.About}, earlier)
	s.check(err)
	r.Request = r.place.Parked
	if r.URL = s.BaseURL + "/" + r.Link; s.BaseURL == "" {
		r.URL, err = web.SiteOf(s.Lot).URL(r.Link)
		s.check(err)
	}
	return r
}

// List parks a pause, and sees that the inbox has it.
func (s *Site) List(pause Pause) *Request {
	s.t.Helper()
	r := s.Park(pause)
	s.check(r.Announce())
	return r
}

// Answer decides the request, as a click of this subject's would.
func (r *Request) Answer(decision parked.Decision, subject string) *Request {
	r.site.t.Helper()
	decision.Approver = &parked.Person{Issuer: Issuer, Subject: subject}
	if ours, err := r.site.Lot.Decide(r.site.t.Context(), r.Request, decision); !ours {
		r.site.t.Fatal("it was not decided: ", err)
	}
	return r
}

// Grant stores the caller's yes with a grant, as a call that has finished leaves it.
func (r *Request) Grant() *Request {
	r.site.t.Helper()
	yes := r.Answer(parked.Decision{Accepted: true, Grants: true}, Caller).Decision()
	r.site.check(r.site.Lot.Grant(r.site.t.Context(), r.Request, yes))
	r.site.put(record.Reply, r.TokenID, kept.Round{Ending: "finished", EndedAtMs: time.Now().UnixMilli()}.Encode())
	return r.Lose()
}

// Announce does what a call does when it finds the request unanswered.
func (r *Request) Announce() error {
	return r.site.Lot.Site().Announce(r.site.t.Context(), r.place, r.Request)
}

// Decision returns what the store holds, or nil.
func (r *Request) Decision() *parked.Decision {
	r.site.t.Helper()
	status, err := r.site.Lot.Show(r.site.t.Context(), r.Request)
	r.site.check(err)
	return status.Decision
}

// Settle stores a decision as it is, even after the request has expired. Unless it
// has a time, it was made a while ago.
func (r *Request) Settle(decision parked.Decision) *Request {
	r.site.t.Helper()
	if decision.Time.IsZero() {
		decision.Time = time.Now().Add(-approval.JustNow)
		if !decision.TakenAt.IsZero() {
			decision.Time = decision.TakenAt
		}
	}
	value, err := parked.Encode(&decision)
	r.site.check(err)
	r.site.put(record.PageDecision, record.Digest(r.site.Lot.Site().Name(), r.Link), value)
	return r
}

// Ran stores a yes, and round as the history of the call that took it.
func (r *Request) Ran(round kept.Round) *Request {
	r.site.t.Helper()
	r.site.put(record.Reply, r.TokenID, round.Encode())
	return r.Settle(parked.Decision{Accepted: true, TakenAt: time.Now()})
}

func (s *Site) put(purpose, id string, value []byte) {
	s.t.Helper()
	records, err := s.guard.Records(purpose)
	s.check(err)
	old, err := records.Get(s.t.Context(), id)
	s.check(err)
	_, _, err = records.Swap(s.t.Context(), id, old, value, time.Hour)
	s.check(err)
}

// Lose takes the request out of its index.
func (r *Request) Lose() *Request {
	r.place.Forget(r.site.t.Context())
	return r
}

// Expire waits until the request has expired.
func (r *Request) Expire() *Request {
	time.Sleep(time.Until(r.ExpiresAt) + time.Millisecond)
	return r
}
