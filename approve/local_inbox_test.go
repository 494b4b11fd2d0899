//go:build unix

package approve_test

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/internal/testkit/pagetest"
	"github.com/roundseal/roundseal/internal/testkit/testserver"
)

// A desktop has local pages with the default opener, whose browser only notes each address.
type desktop struct {
	*pagetest.Site
	t    *testing.T
	file string
}

func newDesktop(t *testing.T) *desktop {
	dir := t.TempDir()
	testserver.Require(t, os.WriteFile(filepath.Join(dir, "browser"), []byte("#!/bin/sh\necho \"$1\" >>\"$0.tabs\"\n"), 0o755))
	t.Setenv("BROWSER", filepath.Join(dir, "browser"))
	t.Setenv("DISPLAY", ":0")
	return &desktop{pagetest.Local(t, nil), t, filepath.Join(dir, "browser.tabs")}
}

func (d *desktop) tabs() []string {
	opened, _ := os.ReadFile(d.file)
	return strings.Fields(string(opened))
}

// openTab announces requests at once, and fetches the one new tab that this must open.
func (d *desktop) openTab(requests ...*pagetest.Request) (url string) {
	d.t.Helper()
	before := len(d.tabs())
	var calls sync.WaitGroup
	for _, request := range requests {
		calls.Go(func() {
			if err := request.Announce(); err != nil {
				d.t.Error(err)
			}
		})
	}
	testserver.Eventually(d.t, func() error {
		if len(d.tabs()) == before {
			return errors.New("no tab has opened")
		}
		return nil
	})
	url = d.tabs()[before]
	get(d.t, url, "")
	if calls.Wait(); len(d.tabs()) != before+1 {
		d.t.Errorf("%d tabs have opened", len(d.tabs())-before)
	}
	return url
}

// anchor returns the address behind the link with this text, or "".
func (r response) anchor(from, text string) string {
	match := regexp.MustCompile(`href="(/\w+)">` + text + `<`).FindStringSubmatch(r.body)
	if match == nil {
		return ""
	}
	return from[:strings.LastIndex(from, "/")] + match[1]
}

func TestTenCallsAtOnceTakeOneTab(t *testing.T) {
	d := newDesktop(t)
	var requests []*pagetest.Request
	for i := range 10 {
		requests = append(requests, d.Park(paying(i)))
	}
	tab := d.openTab(requests...)
	eleventh := d.List(paying(10)) // while that tab is unanswered
	for _, request := range append(requests, eleventh) {
		if d.Lot.Site().InInbox(request.Link) != (request.URL != tab) {
			t.Error("a call says the wrong thing of where it waits")
		}
	}
	inbox := get(t, tab, "").want(200, "10 more requests wait").anchor(tab, "Inbox")

	if to := post(t, tab, "", no).want(303).header.Get("Location"); !strings.HasSuffix(tab, to) {
		t.Errorf("an answer leads to %s", to)
	}
	outcome := get(t, tab, "").want(200, "Declined")
	next := outcome.anchor(tab, "Open the next request")
	if get(t, next, "").want(200, "Your approval is needed"); outcome.header.Get("Refresh") != "" {
		t.Error("the outcome does not stay")
	}

	boxes := get(t, inbox, "").want(200).boxes()
	post(t, inbox, "", yes+"&request="+strings.Join(boxes, "&request=")).want(303)
	if len(boxes) != 10 || !eleventh.Decision().Accepted || len(d.tabs()) != 1 {
		t.Errorf("%d boxes, and %d tabs", len(boxes), len(d.tabs()))
	}
	d.openTab(d.Park(paying(11))) // no tab waits for an answer now
}

func TestARequestThatIsNotInTheInboxGetsItsOwnTab(t *testing.T) {
	d := newDesktop(t)
	d.openTab(d.Park(paying(1)))
	request := d.Park(paying(2))
	d.Store.FailWrites.Store(true)
	d.openTab(request)
}

func TestOnlyALiveLinkOfTheDefaultOpenerLeadsToTheLocalInbox(t *testing.T) {
	d := newDesktop(t)
	waiting := d.Park(paying(1))
	d.openTab(waiting)
	brief := d.List(pagetest.Pause{TTL: 2 * time.Second})
	d.List(paying(3)).Lose()
	inbox := get(t, brief.URL, "").want(200, "1 more request waits").anchor(brief.URL, "Inbox")
	secret := filepath.Base(inbox)
	get(t, inbox, "").want(200).wantBoxes(waiting, brief)
	get(t, inbox, "", "Host", "rebound.example").want(403)

	root := strings.TrimSuffix(inbox, secret)
	for _, url := range []string{root, root + strings.Repeat("a", 26), root + "?sent=" + waiting.Link + ".ok", d.Park(paying(2)).URL, brief.Expire().URL} {
		lacks(t, get(t, url, "").body, secret, waiting.Link)
	}
	post(t, root, "", yes+"&request="+waiting.Link).want(404)
	post(t, brief.URL, "", "action=nothing").want(400)
	wantUndecided(t, waiting)
	lacks(t, d.Log(), secret)

	second := newDesktop(t)
	request := second.Park(paying(1))
	lacks(t, get(t, second.openTab(request), "").body, secret)
}

func TestTheUsersOwnOpenerGetsEveryLinkAndNoInbox(t *testing.T) {
	var opened []string
	site := pagetest.Local(t, &approve.LocalOptions{Open: func(url string) error {
		opened = append(opened, url)
		return nil
	}})
	first := site.List(paying(1))
	get(t, first.URL, "").want(200)
	second := site.List(paying(2))
	post(t, first.URL, "", no).want(303)
	if lacks(t, get(t, first.URL, "").body, "nbox", second.Link); len(opened) != 2 {
		t.Error(opened)
	}
}
