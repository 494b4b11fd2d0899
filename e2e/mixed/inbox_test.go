//go:build unix

package mixed

import (
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const inbox = "/approve/"

// offered returns the values of the inbox's boxes or buttons with this name.
func (u *user) offered(on *replica, name string) (values []string) {
	u.t.Helper()
	status, page := u.browse(on, http.MethodGet, inbox, "")
	if status != http.StatusOK {
		u.t.Fatalf("the inbox has status %d: %.1000s", status, textIn(page))
	}
	for _, match := range regexp.MustCompile(`name="`+name+`" value="([^"]+)"`).FindAllStringSubmatch(page, -1) {
		values = append(values, match[1])
	}
	return values
}

func boxesOf(links []string) (values []string) {
	for _, link := range links {
		values = append(values, strings.TrimPrefix(link, inbox))
	}
	return values
}

// wantWaiting checks all that the user can tick.
func (u *user) wantWaiting(links ...string) {
	u.t.Helper()
	if got := u.offered(u.new, "request"); !slices.Equal(got, boxesOf(links)) {
		u.t.Fatalf("the inbox has boxes for %q, want %q", got, links)
	}
}

func (u *user) answerTicked(button string, links ...string) string {
	u.t.Helper()
	return u.page(u.new, http.MethodPost, inbox, url.Values{"action": {button}, "request": boxesOf(links)}.Encode(), http.StatusOK)
}

// needBoss moves the user to pages whose Allow accepts only the person that it returns.
func (u *user) needBoss() *user {
	second := *u.fleet
	second.path += "/second"
	u.fleet = &second
	boss := *u
	boss.name = "boss-of-" + u.name
	return &boss
}

func (u *user) wantPending(should bool, link string) {
	u.t.Helper()
	u.wantIf(should, u.view(u.new, "/pending"), link)
}

func testBatch(t *testing.T, f *fleet) {
	u := f.newUser(t)
	var calls []*user
	var links []string
	for _, key := range []string{"bill", "tip", "fee", "tax", "rent"} {
		call := u.with(`{"approve":["` + key + `"]}`)
		calls, links = append(calls, call), append(links, u.linkIn(call.call(f.new)))
	}
	u.wantWaiting(links...)
	u.click(f.old, links[2], "decline") // after the inbox was loaded
	u.want(u.answerTicked("accept", links[:3]...), "Approved", "Declined")
	u.want(u.answerTicked("decline", links[3]), "Declined")
	u.wantWaiting(links[4])

	for i, told := range []string{toldPaid, "^receipt 2$", toldDeclined, toldDeclined} {
		u.want(calls[i].call(f.old), told)
	}
	u.want(u.view(f.old, links[4]), saysOpen)
	u.wantBooks(2, "fee declined", "tax declined", "bill approved", "tip approved")
}

// The release writes no list, and the first call that a new replica gets makes that good.
func testInboxFinds(t *testing.T, f *fleet) {
	for _, hasBoss := range []bool{false, true} {
		u := f.newUser(t)
		approver := u
		if hasBoss {
			approver = u.needBoss()
		}
		link := u.linkIn(u.call(f.old))
		approver.wantWaiting()
		told := u.startWaiting(f.new)
		approver.wantWaiting(link)
		if hasBoss {
			u.wantPending(true, link)
		}
		approver.answerTicked("accept", link)
		u.want(<-told, toldPaid)
		u.wantBooks(1, "bill approved")
	}
}

// A click on the release leaves the request in its lists, which then must not lead to it.
func testInboxDrops(t *testing.T, f *fleet) {
	for _, button := range []string{"accept", "decline"} {
		u := f.newUser(t)
		link := u.linkIn(u.call(f.new))
		u.wantWaiting(link)
		u.click(f.old, link, button)
		u.wantWaiting()

		boss := u.needBoss()
		link = u.linkIn(u.call(f.new))
		boss.wantWaiting(link)
		u.wantPending(true, link)
		boss.click(f.old, link, button)
		for range 2 { // before and after the pick-up
			boss.wantWaiting()
			u.wantPending(false, link)
			u.call(f.old)
		}
	}
}
