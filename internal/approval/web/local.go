package web

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/approval"
	"github.com/roundseal/roundseal/internal/text"
)

const (
	// openerPatience is how long an opener has to fail. One that is still running
	// then is taken to be the browser itself.
	openerPatience = 5 * time.Second

	// closePatience lets a page that is being sent arrive.
	closePatience = time.Second

	// reopenAfter is when a call opens its page again, as the tab may have been closed.
	reopenAfter = 2 * time.Minute
)

// NewLocal returns a lot whose pages listen on loopback from first use, and are
// shown by open. The link is their credential.
func NewLocal(guard *roundseal.Guard, always bool, open func(url string) error) (_ *approval.Lot, err error) {
	site := &localSite{open: open}
	site.lot, err = approval.New(guard, site, always)
	return site.lot, err
}

// errVisited ends the wait for an opener whose browser has asked for the page.
var errVisited = errors.New("visited")

// localSite serves itself.
type localSite struct {
	lot     *approval.Lot
	open    func(string) error
	opening sync.Map // by a page's path, what ends the wait for its opener

	mu      sync.Mutex
	closed  bool
	server  *http.Server // nil until first use
	handler *handler
}

func (*localSite) Name() string                           { return "local" }
func (*localSite) Offer(string) string                    { return "" }
func (*localSite) Announces() bool                        { return true }
func (*localSite) NeedsAnnouncing(*approval.Request) bool { return true }
func (*localSite) Zone() *time.Location                   { return time.Local }

func (*localSite) Admits(caller *roundseal.Principal) bool {
	return caller == nil || caller.Subject != ""
}

// Any other host is a site whose name now leads to loopback.
func (*localSite) servesHost(x *exchange) bool             { return x.r.Host == x.base.Host }
func (*localSite) signIn(*exchange) bool                   { return true }
func (*localSite) admit(*exchange, *approval.Request) bool { return true }

// The server may exit right after the call's result, and then no reload would find it.
func (*localSite) afterClick() time.Duration { return 500 * time.Millisecond }

func (s *localSite) URL(link string) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return "", errors.New("the pages are closed")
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
	if end, ok := s.opening.Load(r.URL.Path); ok {
		end.(context.CancelCauseFunc)(errVisited)
	}
	handler.ServeHTTP(w, r)
}

// Announce returns when the opener ends, the browser asks for the page, or
// patience runs out. A failure after that can only be logged.
func (s *localSite) Announce(ctx context.Context, request *approval.Request) (time.Duration, error) {
	address, err := s.URL(request.Link)
	if err != nil {
		return 0, err
	}
	limited, cancel := context.WithTimeout(ctx, openerPatience)
	defer cancel()
	waiting, end := context.WithCancelCause(limited)
	defer end(nil)
	s.opening.Store("/"+request.Link, end)
	defer s.opening.Delete("/" + request.Link)

	ended := make(chan error)
	go func() {
		err := recovered(func() error { return s.open(address) })
		if err != nil {
			err = fmt.Errorf("no browser opened (set the BROWSER variable to the command of one): %s",
				text.Printable(strings.ReplaceAll(err.Error(), request.Link, "...")))
		}
		select {
		case ended <- err:
		case <-waiting.Done():
			if err != nil && !errors.Is(context.Cause(waiting), errVisited) {
				s.lot.Guard().Fail(context.WithoutCancel(ctx), request.Call(), roundseal.CauseNotify, fmt.Errorf("roundseal: %w", err))
			}
		}
	}()
	select {
	case err := <-ended:
		return reopenAfter, err
	case <-waiting.Done():
		return reopenAfter, nil
	}
}

func (s *localSite) Close() error {
	s.mu.Lock()
	server := s.server
	s.closed = true
	s.mu.Unlock()
	if server == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), closePatience)
	defer cancel()
	if server.Shutdown(ctx) == nil {
		return nil
	}
	return server.Close()
}
