package approve_test

import (
	"context"
	"errors"
	"net"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/internal/format/kept"
	"github.com/roundseal/roundseal/internal/format/parked"
	"github.com/roundseal/roundseal/internal/testkit/pagetest"
)

func hostOf(url string) string { return strings.Split(url, "/")[2] }

func TestALocalPageNeedsOnlyItsLink(t *testing.T) {
	var opened []string
	site := pagetest.Local(t, &approve.LocalOptions{Open: func(url string) error {
		opened = append(opened, url)
		return nil
	}})
	request := site.Park(pagetest.Pause{})
	if err := errors.Join(request.Announce(), request.Announce()); err != nil || len(opened) != 1 || !strings.HasPrefix(opened[0], "http://127.0.0.1:") {
		t.Fatalf("it opened %q: %v", opened, err)
	}
	lacks(t, get(t, opened[0], "").want(200, "Send the money?", "on this computer").text(), "Signed in")
	get(t, "http://"+hostOf(opened[0])+"/", "").want(404).wantNoRequest()
	post(t, opened[0], "", yes, "Sec-Fetch-Site", "same-site").want(403)
	post(t, opened[0], "", yes).want(303)
	if decision := request.Decision(); !decision.Accepted || decision.Approver != nil {
		t.Errorf("the decision is %+v", decision)
	}
	lacks(t, site.Log(), request.Link)
}

func TestALocalPageTakesAnyLoopbackHostAndNoOther(t *testing.T) {
	request := pagetest.Local(t, nil).Park(pagetest.Pause{})
	_, port, _ := net.SplitHostPort(hostOf(request.URL))
	for _, host := range []string{"rebound.example:" + port, "127.0.0.1.rebound.example:" + port, "localhost.rebound.example", "rebound.localhost", "0.0.0.0:" + port, "192.0.2.1:" + port} {
		get(t, request.URL, "", "Host", host).want(403).wantNoRequest()
		post(t, request.URL, "", yes, "Host", host).want(403)
	}
	wantUndecided(t, request)
	for _, host := range []string{"localhost:" + port, "LocalHost", "127.0.0.1:1", "127.0.0.2:8080", "[::1]:8080", "[::1]"} {
		get(t, request.URL, "", "Host", host).want(200, "Send the money?")
	}
	post(t, request.URL, "", yes, "Host", "localhost:8080", "Origin", "http://localhost:9090").want(403)
	if to := post(t, request.URL, "", yes, "Host", "localhost:8080", "Origin", "http://localhost:8080").want(303).header.Get("Location"); to != "/"+request.Link {
		t.Errorf("the answer leads to %q, which is not forwarded", to)
	}
}

func TestLocalPagesAreNotToBeMounted(t *testing.T) {
	shown := httptest.NewRecorder()
	pagetest.Local(t, nil).Pages.ServeHTTP(shown, httptest.NewRequest("GET", "/", nil))
	contains(t, shown.Body.String(), "serve themselves")
}

func TestThePageAfterALocalClickWaitsForTheCall(t *testing.T) {
	site := pagetest.Local(t, nil)
	// On a busy machine a call can miss that moment, so one success in a few will do.
	for range 10 {
		request := site.Park(pagetest.Pause{}).Settle(parked.Decision{Accepted: true, Time: time.Now()})
		time.AfterFunc(100*time.Millisecond, func() { request.Ran(kept.Round{Ending: "finished"}) })
		if strings.Contains(get(t, request.URL, "").body, "has finished") {
			return
		}
	}
	t.Error("it never waited")
}

func TestCloseEndsTheListener(t *testing.T) {
	site := pagetest.Local(t, &approve.LocalOptions{Open: func(string) error { return nil }})
	request := site.Park(pagetest.Pause{})
	idle, err := net.Dial("tcp", hostOf(request.URL)) // as a browser keeps one
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = idle.Close() }()
	get(t, request.URL, "").want(200)
	if err := errors.Join(site.Pages.Close(), site.Pages.Close()); err != nil {
		t.Fatal(err)
	}
	_ = idle.SetReadDeadline(time.Now().Add(10 * time.Second))
	if _, err := idle.Read(make([]byte, 1)); errors.Is(err, os.ErrDeadlineExceeded) {
		t.Error("a connection stays open")
	}
	if conn, err := net.Dial("tcp", hostOf(request.URL)); err == nil {
		_ = conn.Close()
		t.Error("it still listens")
	}
	wantError(t, request.Announce(), "closed")
}

func TestAFailedOpenerIsReportedWithoutTheLink(t *testing.T) {
	for _, open := range []func(string) error{
		func(url string) error { return errors.New("cannot open " + url) },
		func(url string) error { panic(url) },
	} {
		site := pagetest.Local(t, &approve.LocalOptions{Open: open})
		request := site.Park(pagetest.Pause{})
		err := request.Announce()
		wantError(t, err, "no browser opened")
		contains(t, site.Log(), "cause=notify", "no browser opened")
		lacks(t, err.Error()+site.Log(), request.Link)
	}
}

func TestAPageThatIsFetchedHasOpenedWhateverItsOpenerSays(t *testing.T) {
	quit, ended := make(chan struct{}), make(chan struct{})
	site := pagetest.Local(t, &approve.LocalOptions{Open: func(url string) error {
		defer close(ended) // which would panic on a second tab
		get(t, url, "")
		<-quit
		return errors.New("crashed")
	}})
	request := site.Park(pagetest.Pause{})
	first := request.Announce()
	close(quit)
	<-ended
	if err := errors.Join(first, request.Announce()); err != nil {
		t.Error(err)
	}
	lacks(t, site.Log(), "crashed")
}

func TestAFailureThatNoCallWaitedForIsTheNextCallsAndThenTriedAgain(t *testing.T) {
	outcomes := make(chan error)
	site := pagetest.Local(t, &approve.LocalOptions{Open: func(string) error { return <-outcomes }})
	request := site.Park(pagetest.Pause{})
	gone, leave := context.WithCancel(t.Context())
	leave()
	if err := site.Lot.Site().Announce(gone, nil, request.Request); err != nil {
		t.Error(err)
	}
	outcomes <- errors.New("crashed")
	wantError(t, request.Announce(), "crashed")

	go func() { outcomes <- errors.New("crashed again") }()
	wantError(t, request.Announce(), "crashed again")
	get(t, request.URL, "").want(200) // it opened after all
	close(outcomes)
	if err := request.Announce(); err != nil || strings.Count(site.Log(), "crashed") != 2 {
		t.Errorf("%v\n%s", err, site.Log())
	}
}

func TestCloseWaitsForTheRedirectAndTheReloadAfterAClick(t *testing.T) {
	t.Parallel()
	for _, reload := range []bool{false, true} {
		site := pagetest.Local(t, nil)
		request := site.Park(pagetest.Pause{})
		post(t, request.URL, "", yes).want(303)
		if reload && get(t, request.URL, "").header.Get("Refresh") == "" {
			t.Fatal("the page does not reload")
		}
		closed := make(chan error)
		go func() { closed <- site.Pages.Close() }()
		time.Sleep(200 * time.Millisecond)
		if get(t, request.URL, "").want(200, "Approved").header.Get("Refresh") != "" {
			t.Error("a page reloads from a server that is closing")
		}
		if err := <-closed; err != nil {
			t.Error(err)
		}
	}
}
