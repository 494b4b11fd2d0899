//go:build unix

package bench

import (
	"context"
	"fmt"
	"regexp"
	"testing"
	"time"

	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/gate"
	"github.com/roundseal/roundseal/replay"
)

func secondPerson(ctx context.Context, call gate.Call) error {
	return approve.Question{Key: "pay", Message: call.Describe(), By: approve.BySecondPerson}.Require(ctx)
}

// fill parks n requests of many clerks, which only bob may answer.
func (d desk) fill(n int) desk {
	for i := range n {
		call := newPageCall()
		call.User = fmt.Sprint("clerk", i/25)
		d.park(call)
	}
	return d
}

// BenchmarkInbox compares the inbox among 1,000 open requests with a full page among 33.
func BenchmarkInbox(b *testing.B) {
	onEachStore(b, func(b *testing.B, store replay.RecordStore) {
		few := newDesk(b, store, deskOptions{sdk: "gosdk", gate: secondPerson, site: "few"}).fill(33)
		many := newDesk(b, store, deskOptions{sdk: "gosdk", gate: secondPerson, site: "many"}).fill(1000)
		times := race(b, median, 1,
			func() { few.load("bob", few.inbox, "", "Next page") },
			func() { many.load("bob", many.inbox, "", "Next page") },
			func() { many.load("alice", many.inbox, "", "Nothing is waiting") },
			func() {
				if n := len(must(many.pages.Pending(b.Context()))); n != 1000 {
					b.Fatal(n)
				}
			})
		b.ReportMetric(times[0]/1e6, "ms-among-33")
		for i, name := range []string{"among-1000", "allowed-none", "pending"} {
			b.ReportMetric(times[i+1]/times[0], "x-"+name)
		}
	})
}

var boxes = regexp.MustCompile(`name="request" value="(\w+)"`)

func TestTripsOfTheInbox(t *testing.T) {
	countTrips(t, deskOptions{gate: secondPerson}, func(t *testing.T, d desk, count meter) {
		count("parking for a second person", 9, func() { d.fill(1) })
		d.fill(999)
		var page string
		count("a full page among 1,000", 117, func() { page = d.load("bob", d.inbox, "", "Next page") })
		count("a person who may answer none", 1018, func() { d.load("alice", d.inbox, "", "") })
		count("Pending", 3016, func() { must(d.pages.Pending(t.Context())) })
		ticked := "action=accept"
		for _, box := range boxes.FindAllStringSubmatch(page, 10) {
			ticked += "&request=" + box[1]
		}
		count("a batch of ten", 110, func() { d.load("bob", d.inbox, ticked, "Approved") })
	})
}

func TestTripsOfAGrantAndAWithdrawal(t *testing.T) {
	offer := func(ctx context.Context, _ gate.Call) error {
		return approve.Question{Key: "wipe", By: approve.ByCaller, GrantFor: time.Hour}.Require(ctx)
	}
	countTrips(t, deskOptions{gate: offer}, func(_ *testing.T, d desk, count meter) {
		link := d.park(newPageCall())
		d.click("alice", link, "accept", "Approved")
		count("withdrawing a yes", 19, func() { d.click("alice", link, "withdraw", "Withdrawn") })
		first := newPageCall()
		d.click("alice", d.park(first), "grant", "Approved")
		d.call(first, "done")
		count("a call under a grant", 5, func() { d.call(newPageCall(), "done") })
	})
}
