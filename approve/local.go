package approve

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
	"github.com/roundseal/roundseal/internal/approval/web"
	"github.com/roundseal/roundseal/internal/text"
)

const (
	// openerPatience is how long an opener has to fail. One that is still running
	// then is taken to be the browser itself.
	openerPatience = 5 * time.Second

	// closePatience lets a page that is being sent arrive.
	closePatience = time.Second
)

// LocalOptions configure [Local]. The zero value is complete.
type LocalOptions struct {
	// Open shows a page to the user. Whoever has the address can answer, so keep
	// it from the client and from standard output and error. The default runs the
	// command in the BROWSER variable or, without one, the system's browser.
	Open func(url string) error

	// Always sends every question to a page, also for clients that say they can ask.
	Always bool
}

// Local returns pages for a server on the user's own machine, such as one over
// stdio. They need no sign-in and no address: from first use they listen on a
// free loopback port, and they open the user's browser themselves. Options may
// be nil.
//
// The link is the credential, so neither the client nor the log gets it. That
// does not hold against an agent that can drive the user's browser or read their
// processes. Do not use Local on a server that other people call.
func Local(guard *roundseal.Guard, options *LocalOptions) (*Pages, error) {
	if guard == nil {
		return nil, errNoGuard
	}
	if options == nil {
		options = new(LocalOptions)
	}
	site := &localSite{open: options.Open}
	if site.open == nil {
		site.open = openBrowser
	}
	lot, err := approval.New(guard, approval.Terms{Always: options.Always, Announces: true, Local: true}, func(lot *approval.Lot) approval.Site {
		site.lot = lot
		return site
	})
	return (*Pages)(lot), err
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
	handler *web.Handler
}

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
		s.handler = web.New(s.lot, &url.URL{Scheme: "http", Host: listener.Addr().String()})
		s.server = &http.Server{
			Handler: s, ReadTimeout: 30 * time.Second, WriteTimeout: time.Minute,
			ErrorLog: slog.NewLogLogger(s.lot.Guard().Logger().Handler(), slog.LevelError),
		}
		go s.server.Serve(listener) //nolint:errcheck // it ends with Close
	}
	return s.handler.Address(link), nil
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
func (s *localSite) Announce(ctx context.Context, request *approval.Request, address string) error {
	limited, cancel := context.WithTimeout(ctx, openerPatience)
	defer cancel()
	waiting, end := context.WithCancelCause(limited)
	defer end(nil)
	s.opening.Store("/"+request.Link, end)
	defer s.opening.Delete("/" + request.Link)

	ended := make(chan error)
	go func() {
		err := web.Recovered(func() error { return s.open(address) })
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
		return err
	case <-waiting.Done():
		return nil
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
