//go:build unix

package mixed

import (
	"crypto/rand"
	"net/http"
	"testing"
)

// rewriteIndex has the release park another call, and so erase what it does not know of the user's index.
func (u *user) rewriteIndex() {
	u.t.Helper()
	u.linkIn(u.with(`{"approve":["other"],"note":"` + rand.Text() + `"}`).call(u.old))
}

func testErasedIndex(t *testing.T, f *fleet) {
	f.assign(t, "click pick-up", func(u *user, on assignment) {
		boss := u.needBoss()
		link := u.linkIn(u.call(f.new))
		u.rewriteIndex()
		u.page(on["click"], http.MethodPost, link, "action=accept", http.StatusForbidden)
		u.answerTicked("accept", link)
		boss.wantWaiting(link)

		boss.click(on["click"], link, "accept")
		u.want(u.click(f.new, link, "withdraw"), saysWithdrawn)
		u.rewriteIndex()
		u.want(u.call(on["pick-up"]), toldWithdrawn+"|"+oldToldWithdrawn)
		u.want(u.view(f.new, link), saysWithdrawn)
		u.wantBooks(0, "bill canceled")
	})
}

// The release rewrites a no that it collects. That costs the comment, and nothing else.
func testErasedComment(t *testing.T, f *fleet) {
	f.assign(t, "park pick-up", func(u *user, on assignment) {
		link := u.linkIn(u.call(on["park"]))
		u.want(u.click(f.new, link, "decline&comment=Overpriced"), saysDeclined, "Overpriced")
		told := u.call(on["pick-up"])
		u.want(told, toldDeclined)
		page := u.clickLate(f.new, link, "accept")
		u.want(page, saysDeclined)
		for _, text := range []string{told, page} {
			u.wantIf(on["pick-up"] == f.new, text, "Overpriced")
		}
		u.wantBooks(0, "bill declined")
	})
}

// A request from before a grant, and its no, still decide their call.
func testErasedUnderAGrant(t *testing.T, f *fleet) {
	for button, audited := range map[string]string{"decline": "bill declined", "withdraw": "bill canceled"} {
		u := f.newUser(t).with(`{"grant":"bill"}`)
		giver := u.with(`{"grant":"bill","note":"another"}`)
		link := u.linkIn(u.call(f.new))
		u.click(f.new, u.linkIn(giver.call(f.new)), "grant")
		u.want(giver.call(f.new), toldPaid)

		u.rewriteIndex()
		told := u.startWaiting(f.new)
		u.click(f.new, link, button)
		u.want(<-told, toldDeclined+"|"+toldWithdrawn)
		u.rewriteIndex()
		u.wantIf(false, u.call(f.new), "receipt") // a call that waited may have left unseen, so this one is told too
		u.linkIn(u.call(f.new))
		u.wantBooks(1, "bill approved", audited)
	}
}
