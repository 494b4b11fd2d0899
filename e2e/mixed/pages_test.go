//go:build unix

package mixed

import (
	"net/http"
	"strings"
	"testing"
)

// What a page or a text says, in the words of either release.
const (
	saysOpen     = "Your approval is needed"
	saysApproved = "Approved.* Go back to your assistant. If it does not go on"
	saysRunning  = "Approved, and now running"
	saysFinished = "Approved and carried out|Approved, and the call has finished"
	saysMore     = "Approved, and there is another question"
	saysDeclined = "Declined .*The action will not run"
	saysAlready  = `This was already confirmed [^.]*\. That call finished`

	toldPaid     = "^receipt 1$"
	toldDeclined = "declined on the approval page"
	toldTaken    = "^This call did not run: .* has already used the approval"
)

const everyStep = "park view click pick-up after anew"

func testYes(t *testing.T, f *fleet) {
	f.assign(t, everyStep, func(u *user, on assignment) {
		link := u.linkIn(u.call(on["park"]))
		u.want(u.view(on["view"], link), saysOpen, "Pay the bill")
		u.want(u.click(on["click"], link, "accept"), saysApproved)
		u.want(u.view(on["view"], link), saysApproved)
		u.wantBooks(0)
		u.want(u.call(on["pick-up"]), toldPaid)
		u.want(u.view(on["after"], link), saysFinished)

		told := u.call(on["anew"])
		u.wantIf(f.keeps, told, saysAlready)
		// The release neither keeps a page's reply nor quotes one.
		u.wantIf(f.keeps && on["pick-up"] == f.new && on["anew"] == f.new, told, `"receipt 1"`)
		u.wantIf(false, told, link)
		page := u.view(on["view"], u.linkIn(told))
		u.want(page, saysOpen)
		u.wantIf(f.keeps, page, saysAlready)
		u.wantBooks(1, "bill approved")
	})
}

func testNo(t *testing.T, f *fleet) {
	f.assign(t, everyStep, func(u *user, on assignment) {
		link := u.linkIn(u.call(on["park"]))
		u.want(u.view(on["view"], link), saysOpen, "Pay the bill")
		u.want(u.click(on["click"], link, "decline"), saysDeclined)
		u.wantBooks(0, "bill declined")
		u.want(u.clickLate(on["view"], link, "accept"), saysDeclined, "was not used")
		u.want(u.call(on["pick-up"]), toldDeclined)
		u.want(u.view(on["after"], link), saysDeclined)

		told := u.call(on["anew"])
		u.wantIf(false, told, "already confirmed|"+link)
		// The release neither notes a no nor tells of one.
		noted := on["pick-up"] == f.new || on["park"] == f.new && on["click"] == f.new
		page := u.view(on["view"], u.linkIn(told))
		u.want(page, saysOpen)
		u.wantIf(f.keeps && noted && on["anew"] == f.new, page, "This was last declined")
		u.wantBooks(0, "bill declined")
	})
}

func testWait(t *testing.T, f *fleet) {
	f.assign(t, "park wait click", func(u *user, on assignment) {
		link := u.linkIn(u.call(on["park"]))
		told := u.startWaiting(on["wait"])
		u.wantBooks(0)
		u.click(on["click"], link, "accept")
		u.want(<-told, toldPaid)
		for _, r := range f.both() {
			u.want(u.view(r, link), saysFinished)
		}
		u.wantBooks(1, "bill approved")
	})
}

func testTwoPages(t *testing.T, f *fleet) {
	f.assign(t, "park click next click2 pick-up", func(u *user, on assignment) {
		u.request.Arguments = `{"approve":["bill","tip"]}`
		first := u.linkIn(u.call(on["park"]))
		u.want(u.click(on["click"], first, "accept"), saysApproved)
		second := u.linkIn(u.call(on["next"]))
		for _, r := range f.both() {
			u.want(u.view(r, first), saysMore)
			u.want(u.view(r, second), saysOpen, "Pay the tip")
		}
		u.want(u.click(on["click2"], second, "accept"), saysApproved)
		u.wantBooks(0, "bill approved")
		u.want(u.call(on["pick-up"]), toldPaid)
		for _, r := range f.both() {
			u.want(u.view(r, second), saysFinished)
		}
		// The first page follows the call to its end only if both rounds have a history.
		if on["next"] == f.new && on["pick-up"] == f.new {
			u.want(u.view(f.new, first), saysFinished)
		}
		u.want(u.view(f.new, first), saysMore+"|"+saysFinished)
		u.want(u.view(f.old, first), saysMore)
		u.wantBooks(1, "bill approved", "tip approved")
	})
}

// A new replica drops the arguments and the token of a request of over 16 KiB, once it has run.
func testLargeRequest(t *testing.T, f *fleet) {
	f.assign(t, "park click pick-up anew", func(u *user, on assignment) {
		u.request.Arguments = `{"approve":["bill"],"note":"` + strings.Repeat("lengthy ", 3<<10) + `"}`
		link := u.linkIn(u.call(on["park"]))
		u.want(u.click(on["click"], link, "accept"), saysApproved, "lengthy")
		u.want(u.call(on["pick-up"]), toldPaid)
		for _, r := range f.both() {
			page := u.view(r, link)
			u.want(page, saysFinished)
			// The release would ask Allow without the arguments, so it is left no question to show.
			u.wantIf(on["pick-up"] == f.old || r == f.new, page, "Pay the bill")
			u.wantIf(on["pick-up"] == f.old, page, "lengthy")
			u.want(u.clickLate(r, link, "decline"), saysFinished, "was not used")
		}
		told := u.call(on["anew"])
		u.want(u.view(on["click"], u.linkIn(told)), saysOpen, "lengthy")
		u.wantIf(f.keeps, told, saysAlready)
		u.wantBooks(1, "bill approved")
	})
}

// The release has no Scope, so its /scoped is a server without one.
func testScope(t *testing.T, f *fleet) {
	u := f.newUser(t)
	u.endpoint = "/scoped"
	scoped := u.linkIn(u.call(f.new))
	for _, method := range []string{http.MethodGet, http.MethodPost} {
		u.page(f.old, method, scoped, "action=accept", http.StatusNotFound)
	}
	u.want(u.view(f.new, scoped), saysOpen, "staging")
	u.want(u.click(f.new, scoped, "accept"), saysApproved)

	told := u.call(f.old)
	u.wantIf(false, told, scoped+"|earlier request")
	u.wantBooks(0)
	u.want(u.click(f.old, u.linkIn(told), "decline"), saysDeclined)

	// Each gets the answer to its own request.
	u.want(u.call(f.new), toldPaid)
	u.want(u.call(f.old), toldDeclined)
	u.wantIf(false, u.call(f.old), "already confirmed")
	u.wantIf(f.keeps, u.call(f.new), saysAlready)
	u.wantBooks(1, "bill declined", "bill approved")
}

func testQuestion(t *testing.T, f *fleet) {
	u := f.newUser(t)
	u.request.Arguments = `{"preview":"14 to destroy"}`
	question := u.linkIn(u.call(f.new))
	for _, method := range []string{http.MethodGet, http.MethodPost} {
		u.page(f.old, method, question, "action=accept", http.StatusNotFound)
	}
	u.want(u.view(f.new, question), saysOpen, "14 to destroy")
	u.want(u.click(f.new, question, "decline"), saysDeclined)

	// The release asks with no preview, and rewrites the caller's index twice.
	plain := u.linkIn(u.call(f.old))
	u.want(u.click(f.old, plain, "decline"), saysDeclined)
	u.want(u.call(f.old), toldDeclined)
	u.want(u.call(f.new), toldDeclined)

	// A yes that was given with no preview does not pass for one with it.
	u.click(f.old, u.linkIn(u.call(f.old)), "accept")
	u.want(u.view(f.new, u.linkIn(u.call(f.new))), saysOpen, "14 to destroy", "has changed")
	u.wantBooks(0, "plan declined", "plan declined")
}
