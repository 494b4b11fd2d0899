//go:build unix

package mixed

import "testing"

// A waiting call finds a no while the click is still reporting it.
func testNoAtOnce(t *testing.T, f *fleet) {
	f.assign(t, "park wait click", func(u *user, on assignment) {
		link := u.linkIn(u.call(on["park"]))
		check(u.t, u.books.Set(u.t.Context(), "audit-slow:"+u.name, "yes", 0).Err())
		// The release cannot see that a new replica is at it.
		u.auditRepeats = on["wait"] == f.old && on["click"] == f.new
		told := u.startWaiting(on["wait"])
		u.want(u.click(on["click"], link, "decline"), saysDeclined)
		u.want(<-told, toldDeclined)
		for _, r := range f.both() {
			u.want(u.view(r, link), saysDeclined)
		}
		u.wantBooks(0, "bill declined")
	})
}

// A no that a new replica could not report at the click is reported by either pick-up.
func testAuditDown(t *testing.T, f *fleet) {
	f.assign(t, "park pick-up", func(u *user, on assignment) {
		link := u.linkIn(u.call(on["park"]))
		check(u.t, u.books.Set(u.t.Context(), "audit-down:"+u.name, "yes", 0).Err())
		u.want(u.click(f.new, link, "decline"), saysDeclined)
		u.wantBooks(0)
		check(u.t, u.books.Del(u.t.Context(), "audit-down:"+u.name).Err())
		u.want(u.call(on["pick-up"]), toldDeclined)
		u.wantBooks(0, "bill declined")
		for _, r := range f.both() {
			u.want(u.view(r, link), saysDeclined)
		}
		u.wantBooks(0, "bill declined")
	})
}
