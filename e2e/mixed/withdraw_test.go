//go:build unix

package mixed

import (
	"fmt"
	"net/http"
	"testing"
	"time"
)

const (
	saysWithdrawn = "^Withdrawn ·"
	toldWithdrawn = "^This call did not run: the user withdrew"

	// The release takes a withdrawal for a no that another call has collected.
	oldSaysWithdrawn = "^Declined ·"
	oldToldWithdrawn = "^This call did not run: .*declined.* already"
)

// eachKind runs test for a Require and for a Confirm, whose handler would pay after a mere no.
func eachKind(t *testing.T, test func(t *testing.T, arguments string)) {
	for kind, arguments := range map[string]string{"Require": `{"approve":["bill"]}`, "Confirm": `{"offer":"bill"}`} {
		t.Run(kind, func(t *testing.T) { test(t, arguments) })
	}
}

// wantWithdrawn checks what a call was told and what each page says, and that only
// the call that parked the request has entered the handler.
func (u *user) wantWithdrawn(link string, on *replica, told string) {
	u.t.Helper()
	u.wantIf(on == u.old, told, oldToldWithdrawn)
	u.wantIf(on == u.new, told, toldWithdrawn)
	u.want(u.view(u.old, link), oldSaysWithdrawn)
	u.want(u.view(u.new, link), saysWithdrawn)
	u.want(u.books.Get(u.t.Context(), "entered:"+u.name).Val(), "^1$")
	u.wantBooks(0, "bill canceled")
}

func testWithdrawOpen(t *testing.T, f *fleet) {
	eachKind(t, func(t *testing.T, arguments string) {
		f.assign(t, "park pick-up", func(u *user, on assignment) {
			u.request.Arguments = arguments
			link := u.linkIn(u.call(on["park"]))
			u.want(u.click(f.new, link, "withdraw"), saysWithdrawn)
			u.want(u.clickLate(f.old, link, "accept"), oldSaysWithdrawn, "was not used")
			u.wantWithdrawn(link, on["pick-up"], u.call(on["pick-up"]))
		})
	})
}

func testWithdrawYes(t *testing.T, f *fleet) {
	eachKind(t, func(t *testing.T, arguments string) {
		f.assign(t, "park click pick-up", func(u *user, on assignment) {
			u.request.Arguments = arguments
			link := u.linkIn(u.call(on["park"]))
			u.click(on["click"], link, "accept")
			u.page(f.old, http.MethodPost, link, "action=withdraw", http.StatusBadRequest)
			u.want(u.click(f.new, link, "withdraw"), saysWithdrawn)
			u.wantWithdrawn(link, on["pick-up"], u.call(on["pick-up"]))
			u.wantIf(false, u.linkIn(u.call(f.old)), link)
			u.wantBooks(0, "bill canceled")
		})
	})
}

func testWithdrawWaiting(t *testing.T, f *fleet) {
	eachKind(t, func(t *testing.T, arguments string) {
		f.assign(t, "park", func(u *user, on assignment) {
			u.request.Arguments = arguments
			link := u.linkIn(u.call(on["park"]))
			told := u.startWaiting(f.old)
			u.want(u.click(f.new, link, "withdraw"), saysWithdrawn)
			u.wantWithdrawn(link, f.old, <-told)
		})
	})
}

// approved returns a new user, and the link of a yes that no call has taken.
func (f *fleet) approved(t *testing.T, arguments string) (u *user, link string) {
	u = f.newUser(t).with(arguments)
	link = u.linkIn(u.call(f.old))
	u.click(f.old, link, "accept")
	return u, link
}

// startStalled has a released call stop "before" or "after" its claim, until letGo.
func (u *user) startStalled(when string) <-chan string {
	stalled := *u
	stalled.endpoint += "?" + when + "=" + u.name
	told := stalled.startCall(u.t.Context(), u.old)
	u.awaitEvent("running")
	return told
}

// These are the closest finishes of a race, in which the loser has read a yes that seemed free.
func testWithdrawAtTheClaim(t *testing.T, f *fleet) {
	eachKind(t, func(t *testing.T, arguments string) {
		u, link := f.approved(t, arguments)
		told := u.startStalled("before")
		u.want(u.click(f.new, link, "withdraw"), saysWithdrawn)
		u.letGo()
		u.want(<-told, toldTaken) // the release cannot tell who has the claim
		u.wantWithdrawn(link, f.old, u.call(f.old))

		// The withdrawal has written nothing yet, so the call that loses may rewrite the yes as taken.
		u, link = f.approved(t, arguments)
		page := make(chan string, 1)
		go func() {
			_, body, err := u.fetch(f.new, http.MethodPost, link+"?after="+u.name, "action=withdraw")
			page <- fmt.Sprint(textIn(body), err)
		}()
		u.awaitEvent("running")
		if f.keeps { // then it waits for the winner's ending
			told = u.startWaiting(f.old)
			u.letGo()
			u.want(<-told, toldTaken)
		} else {
			u.want(u.call(f.old), toldTaken)
			u.letGo()
		}
		u.want(<-page, saysWithdrawn)
		u.wantWithdrawn(link, f.old, u.call(f.old))

		u, link = f.approved(t, arguments)
		told = u.startStalled("after")
		u.wantIf(false, u.clickLate(f.new, link, "withdraw"), saysWithdrawn)
		u.letGo()
		u.want(<-told, toldPaid)
		u.want(u.view(f.new, link), saysFinished)
		u.wantBooks(1, "bill approved")
	})
}

// Whoever wins starts later the next time, so the races stay close on any machine.
func testWithdrawInARace(t *testing.T, f *fleet) {
	const races, step = 50, 200 * time.Microsecond
	var lead time.Duration // of the calls
	var withdrawals int
	for range races {
		u, link := f.approved(t, `{"approve":["bill"]}`)
		told := make(chan string, 1)
		time.AfterFunc(-lead, func() {
			first, second := u.startCall(t.Context(), f.old), u.startCall(t.Context(), f.old)
			told <- <-first + "\n" + <-second
		})
		time.Sleep(lead)
		status, page := u.browse(f.new, http.MethodPost, link, "action=withdraw")
		withdrawn := status == http.StatusOK
		u.wantIf(withdrawn, textIn(page), saysWithdrawn)
		u.wantIf(!withdrawn, <-told, "(?m)"+toldPaid)
		if page := u.view(f.new, link); withdrawn {
			u.want(page, saysWithdrawn)
			u.wantBooks(0, "bill canceled")
			lead, withdrawals = lead+step, withdrawals+1
		} else {
			u.want(page, saysFinished)
			u.wantBooks(1, "bill approved")
			lead -= step
		}
	}
	t.Logf("the withdrawal won %d of %d races", withdrawals, races)
}
