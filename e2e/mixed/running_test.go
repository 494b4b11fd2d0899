//go:build unix

package mixed

import (
	"context"
	"strings"
	"testing"
	"time"
)

// startHeld has an approved call enter its handler, where it stays until letGo.
func (u *user) startHeld(ctx context.Context, park, run *replica) (link string, told <-chan string) {
	u.t.Helper()
	u.request.Arguments = strings.Replace(u.request.Arguments, "{", `{"hold":true,`, 1)
	link = u.linkIn(u.call(park))
	u.click(park, link, "accept")
	told = u.startCall(ctx, run)
	u.awaitEvent("running")
	return link, told
}

func (u *user) letGo() { check(u.t, u.books.RPush(u.t.Context(), "go:"+u.name, "now").Err()) }

// A call that is identical to a running one is turned away by the release, and waits on a new replica.
func testRunning(t *testing.T, f *fleet) {
	f.assign(t, "park run identical", func(u *user, on assignment) {
		link, first := u.startHeld(u.t.Context(), on["park"], on["run"])
		for _, r := range f.both() {
			u.want(u.view(r, link), saysRunning)
		}
		if on["identical"] == f.old {
			u.want(u.call(f.old), toldTaken)
			u.letGo()
		} else {
			second := u.startWaiting(f.new)
			u.letGo()
			told := <-second
			u.want(told, toldTaken, "already ran, and finished")
			u.wantIf(f.keeps && on["run"] == f.new, told, `"receipt 1"`)
		}
		u.want(<-first, toldPaid)
		for _, r := range f.both() {
			u.want(u.view(r, link), saysFinished)
		}
		u.wantBooks(1, "bill approved")
	})
}

// The release renews no lease, and its call is still not taken for dead.
func testStillRunning(t *testing.T, f *fleet) {
	u := f.newUser(t)
	link, first := u.startHeld(t.Context(), f.new, f.old)
	u.want(u.call(f.new), toldTaken, "still running")
	u.want(u.view(f.new, link), saysRunning)
	u.letGo()
	u.want(<-first, toldPaid)
	u.wantBooks(1, "bill approved")
}

// A new replica leaves a request listed if its client hung up, even one that it has
// stripped of its token. Either release must then run nothing, and say so once.
func testHangUp(t *testing.T, f *fleet) {
	f.assign(t, "park next", func(u *user, on assignment) {
		u.request.Arguments = `{"approve":["bill"],"note":"` + strings.Repeat("lengthy ", 3<<10) + `"}`
		ctx, hangUp := context.WithCancel(u.t.Context())
		defer hangUp()
		link, _ := u.startHeld(ctx, on["park"], f.new)
		hangUp()
		u.awaitEvent("hung up")
		u.letGo()
		for end := time.Now().Add(time.Minute); strings.Contains(u.view(f.old, link), "lengthy") && time.Now().Before(end); {
			time.Sleep(20 * time.Millisecond)
		}
		u.want(u.view(f.old, link), saysFinished)
		u.want(u.call(on["next"]), toldTaken)
		u.want(u.view(f.old, u.linkIn(u.call(on["next"]))), saysOpen)
		u.wantBooks(1, "bill approved")
	})
}
