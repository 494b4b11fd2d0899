package web

import (
	"context"
	"crypto/rand"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/approval"
	"github.com/roundseal/roundseal/internal/format/parked"
)

// Local has the options of pages on the user's own machine.
type Local struct {
	Always bool
	Open   Opener

	// SparesTabs is set if Open need not be told of a page that a tab finds by itself, or
	// leads to through the inbox. Without it there is no inbox.
	SparesTabs bool

	// Service, if set, returns what the pages call the server, or "" if that is not known yet.
	Service func() string
}

// NewLocal returns a lot whose pages listen on loopback from first use. The link is their credential.
func NewLocal(guard *roundseal.Guard, options Local) (_ *approval.Lot, err error) {
	site := &localSite{secret: strings.ToLower(rand.Text()), named: options.Service, tabs: tabs{opener: options.Open, spares: options.SparesTabs}}
	site.lot, err = approval.New(guard, site, options.Always)
	return site.lot, err
}

// localSite serves itself.
type localSite struct {
	lot     *approval.Lot
	secret  string // the last segment of the inbox's address
	named   func() string
	tabs    tabs
	traffic traffic

	mu      sync.Mutex
	closed  bool
	server  *http.Server // nil until first use
	handler *handler
}

func (*localSite) Name() string         { return "local" }
func (*localSite) Offer(string) string  { return "" }
func (*localSite) Announces() bool      { return true }
func (*localSite) HasAllow() bool       { return false }
func (*localSite) Zone() *time.Location { return time.Local }

func (*localSite) Admits(caller *roundseal.Principal) bool {
	return caller == nil || caller.Subject != ""
}

// IsLoopback reports whether a host name can only mean the browser's own machine.
func IsLoopback(host string) bool {
	address, _ := netip.ParseAddr(host)
	return address.IsLoopback() || strings.EqualFold(host, "localhost")
}

// A remote editor forwards the page under another port. Any other name is a site
// that now leads to loopback.
func (*localSite) servesHost(x *exchange) bool {
	return IsLoopback((&url.URL{Host: x.r.Host}).Hostname())
}

func (*localSite) signIn(*exchange) bool { return true }

func (*localSite) roleOf(context.Context, *exchange, *approval.Request) (role, error) {
	return answerer, nil
}

func (*localSite) displayName(*exchange, roundseal.Principal) string { return "" }

func (s *localSite) service() string {
	if s.named == nil {
		return ""
	}
	return s.named()
}

func (s *localSite) visited(link string) {
	s.tabs.noteFetch(link)
	s.traffic.arrived(link)
}

func (s *localSite) inbox() string            { return s.secret }
func (s *localSite) InInbox(link string) bool { return s.tabs.isSpared(link) }

// The inbox leads to every request, so a link must not be worth that for longer than
// it can be answered, or if the user's own opener may have sent it elsewhere.
func (s *localSite) leadsOn(link string) (toInbox, toNext bool) {
	ours := s.tabs.knows(link)
	return ours, ours
}

// All callers are one person here. The list is this process's, but a grant holds wherever the store is shared.
func (s *localSite) Whose(string) (list, grants string) { return s.secret, "" }

func (s *localSite) Answered(_ context.Context, request *approval.Request, _ *parked.Decision) {
	s.tabs.noteAnswer(request.Link)
}

// This saves most calls a reload, which their reply would wait for.
func (*localSite) afterClick() time.Duration { return 500 * time.Millisecond }

func (s *localSite) expect(x *exchange, link string, after time.Duration) bool {
	return s.traffic.expect(x.r, link, after)
}

func (s *localSite) AwaitTab(ctx context.Context, link string, waiting func()) {
	s.traffic.awaitTab(ctx, link, waiting)
}

func (s *localSite) URL(link string) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return "", errClosed
	}
	if s.server == nil {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return "", err
		}
		s.handler = newHandler(s.lot, s, &url.URL{Scheme: "http", Host: listener.Addr().String()})
		s.server = &http.Server{
			Handler: s, ReadTimeout: 30 * time.Second, WriteTimeout: time.Minute,
			ErrorLog: slog.NewLogLogger(s.lot.Guard().Logger().Handler(), slog.LevelError),
		}
		go s.server.Serve(listener) //nolint:errcheck // it ends with Close
	}
	return s.handler.address(link), nil
}

func (s *localSite) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	handler := s.handler
	s.mu.Unlock()
	if handler == nil {
		http.Error(w, "Local approval pages serve themselves, and are not to be mounted.", http.StatusNotFound)
		return
	}
	defer s.traffic.serve()()
	handler.ServeHTTP(w, r)
}

func (s *localSite) Announce(ctx context.Context, _ *approval.Place, request *approval.Request) error {
	address, err := s.URL(request.Link)
	if err != nil {
		return request.Unannounced(ctx, err)
	}
	return s.tabs.show(ctx, opening{request, address, s.lot.List(ctx, request) == nil})
}

// closePatience lets a page that is being sent arrive.
const closePatience = time.Second

func (s *localSite) Close() error {
	s.mu.Lock()
	server := s.server
	s.closed = true
	s.mu.Unlock()
	if server == nil {
		return nil
	}
	s.tabs.close()
	s.traffic.drain()
	ctx, cancel := context.WithTimeout(context.Background(), closePatience)
	defer cancel()
	if server.Shutdown(ctx) == nil {
		return nil
	}
	return server.Close()
}
