package approve_test

import (
	"errors"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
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

func TestALocalPageChecksHost(t *testing.T) {
	request := pagetest.Local(t, nil).Park(pagetest.Pause{})
	_, port, _ := net.SplitHostPort(hostOf(request.URL))
	for _, host := range []string{"rebound.example:" + port, "127.0.0.1.rebound.example:" + port, "127.0.0.1:1"} {
		get(t, request.URL, "", "Host", host).want(403).wantNoRequest()
		post(t, request.URL, "", yes, "Host", host).want(403)
	}
	wantUndecided(t, request)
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
		request := pagetest.Local(t, &approve.LocalOptions{Open: open}).Park(pagetest.Pause{})
		err := request.Announce()
		wantError(t, err, "no browser opened", "BROWSER")
		lacks(t, err.Error(), request.Link)
	}
}

func TestABrowserInTheForegroundIsNotWaitedFor(t *testing.T) {
	t.Parallel()
	for _, visits := range []bool{true, false} {
		quit := make(chan struct{})
		site := pagetest.Local(t, &approve.LocalOptions{Open: func(url string) error {
			if visits {
				get(t, url, "")
			}
			<-quit
			return errors.New("crashed at " + url)
		}})
		request := site.Park(pagetest.Pause{})
		if err := request.Announce(); err != nil {
			t.Error(err)
		}
		close(quit)
		for deadline := time.Now().Add(time.Minute); !visits && !strings.Contains(site.Log(), "crashed") && time.Now().Before(deadline); {
			time.Sleep(time.Millisecond)
		}
		if logged := strings.Contains(site.Log(), "crashed"); logged == visits {
			t.Errorf("visits is %v, and the log is %q", visits, site.Log())
		}
		lacks(t, site.Log(), request.Link)
	}
}

func TestTheBrowserVariableIsHonoured(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the opener is a shell script")
	}
	dir := t.TempDir()
	for _, name := range []string{"opener", "my opener"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\necho \"$@\" >\"${0%/*}/got\"\n"), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	for variable, want := range map[string]string{
		"DIR/opener":                 "URL",
		"DIR/my opener":              "URL",
		"DIR/opener --new-tab":       "--new-tab URL",
		"DIR/opener --app=%s -x":     "--app=URL -x",
		"DIR/none::false:DIR/opener": "URL",
		"false":                      "",
		"DIR/none":                   "",
	} {
		t.Setenv("BROWSER", strings.ReplaceAll(variable, "DIR", dir))
		_ = os.Remove(filepath.Join(dir, "got"))
		request := pagetest.Local(t, nil).Park(pagetest.Pause{})
		err := request.Announce()
		got, _ := os.ReadFile(filepath.Join(dir, "got"))
		if (err != nil) != (want == "") || strings.TrimSpace(string(got)) != strings.ReplaceAll(want, "URL", request.URL) {
			t.Errorf("BROWSER=%s ran with %q: %v", variable, got, err)
		}
	}
}
