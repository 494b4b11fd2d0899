//go:build unix

package mixed

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
)

// granting returns a new user who has paid once, with a yes that gave a grant.
func (f *fleet) granting(t *testing.T) *user {
	u := f.newUser(t).with(`{"grant":"bill"}`)
	u.click(f.new, u.linkIn(u.call(f.new)), "grant")
	u.want(u.call(f.new), toldPaid)
	return u.with(`{"grant":"bill","note":"another"}`)
}

func (u *user) revoke(on *replica) {
	u.t.Helper()
	u.page(on, http.MethodPost, inbox, url.Values{"revoke": u.offered(on, "revoke")}.Encode(), http.StatusOK)
}

func testGrant(t *testing.T, f *fleet) {
	u := f.granting(t)
	u.want(u.call(f.peer), "^receipt 2$")
	u.want(u.call(f.new), "^receipt 3$")
	u.revoke(f.peer)
	u.linkIn(u.call(f.new))
	u.linkIn(u.with(`{"grant":"bill","note":"a third"}`).call(f.peer))
	u.wantBooks(3, "bill approved", "bill granted", "bill granted")
}

func testGrantInTheRelease(t *testing.T, f *fleet) {
	// It neither collects the yes that would give a grant, nor takes that button.
	u := f.newUser(t).with(`{"grant":"bill"}`)
	u.click(f.new, u.linkIn(u.call(f.new)), "grant")
	u.page(f.old, http.MethodPost, u.linkIn(u.call(f.old)), "action=grant", http.StatusBadRequest)
	u.wantBooks(0)

	// A use has no round that it could look up, and it must not raise an alarm for that.
	u = f.granting(t)
	u.want(u.call(f.new), "^receipt 2$")
	u.wantIf(false, u.view(f.old, u.linkIn(u.call(f.old))), "unknown")

	// It asks in spite of a grant, and the answer then decides the call on either replica.
	f.assign(t, "click pick-up", func(u *user, on assignment) {
		u = f.granting(u.t)
		link := u.linkIn(u.call(f.old))
		u.wantBooks(1, "bill approved")
		u.click(on["click"], link, "decline")
		u.want(u.call(on["pick-up"]), toldDeclined)
		u.wantBooks(1, "bill approved", "bill declined")
	})
}

// The release drops a use from the journal. The last round then needs the grant anew, and is audited again.
func testGrantInRounds(t *testing.T, f *fleet) {
	for _, last := range []string{"new", "revoked", "old"} {
		t.Run(last, func(t *testing.T) {
			u := f.granting(t).with(`{"grant":"bill","confirm":["tip","fee"]}`)
			u.request.Capabilities = showsForms
			yes := func(key string) string { return strings.Replace(yesToBill, "bill", key, 1) }
			middle := u.send(f.old, u.request.Retry(u.send(f.new, u.request), yes("tip")))
			answer, audited := u.request.Retry(middle, yes("fee")), []string{"bill approved", "bill granted", "tip approved"}
			u.wantBooks(1, audited...)
			switch last {
			case "new":
				u.want(textOf(u.send(f.new, answer)), "^receipt 2$")
				for _, r := range f.both() {
					u.send(r, answer)
				}
				u.wantBooks(2, append(audited, "bill granted", "fee approved")...)
			case "revoked":
				u.revoke(f.peer)
				u.linkIn(textOf(u.send(f.new, answer)))
				u.wantBooks(1, audited...)
			case "old":
				u.linkIn(textOf(u.send(f.old, answer)))
				u.wantBooks(1, append(audited, "fee approved")...)
			}
		})
	}
}
