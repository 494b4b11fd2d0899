package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/e2e/internal/fixture"
	"github.com/roundseal/roundseal/internal/testkit/rawclient"
)

// A site is one address for approval pages, in front of whichever replica was made last.
type site struct {
	*rig
	opts    approve.Options
	local   bool
	current atomic.Pointer[approve.Pages]
}

// newSite has local pages on the relay, since public ones take no anonymous caller.
func (r *rig) newSite(opts approve.Options) *site {
	if r.sdk != relay {
		return r.newPublicSite(opts)
	}
	r.opened = make(chan string, 100)
	return &site{rig: r, opts: opts, local: true}
}

func (r *rig) newPublicSite(opts approve.Options) *site {
	s := &site{rig: r, opts: opts}
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) { s.current.Load().ServeHTTP(w, req) }))
	r.Cleanup(front.Close)
	s.opts.BaseURL = front.URL + "/approve"
	s.opts.SignIn = func(_ http.ResponseWriter, req *http.Request) (*roundseal.Principal, error) {
		return &roundseal.Principal{Subject: req.Header.Get("Signed-In-As")}, nil
	}
	return s
}

// replica starts a new replica, which gets all requests from now on.
func (s *site) replica(config roundseal.Config, handler fixture.Handler) fixture.Server {
	guard := s.guard(config)
	if opened := s.opened; s.local {
		s.useLocalPages(guard, approve.LocalOptions{Always: s.opts.Always, Open: func(link string) error { opened <- link; return nil }})
	} else {
		s.options.Pages = must(approve.New(guard, s.opts))
	}
	s.current.Store(s.options.Pages)
	server := s.server(guard, handler)
	s.listen(server.HTTP(false))
	return server
}

// withPages serves handler to a client that declares no elicitation.
func (r *rig) withPages(config roundseal.Config, opts approve.Options, handler fixture.Handler) *site {
	r.first.Capabilities = `{}`
	s := r.newSite(opts)
	s.replica(config, handler)
	return s
}

var linkPattern = regexp.MustCompile(`(?m)^http\S+$`)

// link wants request to be told to have a link opened, and returns that. A local page
// opens by itself, and must show the phrases.
func (s *site) link(request rawclient.Request, phrases ...string) string {
	s.Helper()
	if s.local {
		wait, hangUp := s.start(request)
		link := s.leaveAtPage(func() string { return wait().Body }, hangUp)
		s.shows(link, phrases...)
		return link
	}
	return linkPattern.FindString(s.told(s.send(request), append(phrases, "has not run", "link", "same call again with the same arguments")...))
}

// browse opens link as person, and presses a button if action is not empty. It
// fills in what any form of these tests asks for.
func browse(link, person, action string) (page string, err error) {
	if action == "" {
		return postAs(link, person, nil)
	}
	return postAs(link, person, url.Values{
		"action": {action}, "iban": {"DE89"}, "email": {"ada@example.com"}, "day": {"2026-12-25"}, "seats": {"3"},
		"agree": {"true"}, "confirm": {"true"}, "size": {"m"}, "speed": {"fast"}, "colors": {"red", "blue"}, "extras": {"x"},
	})
}

// postAs posts values to link as person, or gets it if there are none.
func postAs(link, person string, values url.Values) (page string, err error) {
	if !strings.HasPrefix(link, "http://127.0.0.1:") {
		return "", fmt.Errorf("%q is not a page of this test", link)
	}
	request := must(http.NewRequest(http.MethodGet, link, nil))
	if values != nil {
		request = must(http.NewRequest(http.MethodPost, link, strings.NewReader(values.Encode())))
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	request.Header.Set("Signed-In-As", person)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		err = fmt.Errorf("the page answered %s", response.Status)
	}
	return string(body), err
}

func (s *site) press(link, action string) {
	s.Helper()
	if page, err := browse(link, "alice", action); err != nil {
		s.Fatalf("%v\n%s\n%s", err, page, s.log)
	}
}
