package e2e

import (
	"context"
	"fmt"
	"path"
	"strings"
	"sync"
	"testing"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/gate"
	"github.com/roundseal/roundseal/internal/approval"
	"github.com/roundseal/roundseal/internal/format/record"
	"github.com/roundseal/roundseal/replay"
)

func TestACallPastItsCallersBoundIsToldAtOnceToCallAgain(t *testing.T) {
	onEach(t, kinds[:1], func(r *rig) {
		var act action
		s := r.withPages(fleet(), approve.Options{}, act.after(require))
		link, patient := s.link(r.first), r.first
		patient.Capabilities = urlOnly
		var wg sync.WaitGroup
		for range approval.MaxWaiting {
			wg.Go(func() { r.send(patient) })
		}
		eventually(r.T, func() bool { return goroutinesIn("approval.(*Lot).Await(") >= approval.MaxWaiting })
		r.told(r.send(patient), "did not run", "too many", "same call again")
		r.logged("cause=caller_limit")
		bob := r.first
		bob.User = "bob"
		s.link(bob)
		s.press(link, "decline")
		wg.Wait()
		r.told(r.send(r.first), "declined")
	})
}

func TestFinishedRequestsGiveTheirRoomBack(t *testing.T) {
	r := newRig(t, "mcpgo", "tool")
	config := keeping()
	config.Replay = &replay.Memory{RecordBudget: 2 << 20}
	r.options.Gate = func(ctx context.Context, _ gate.Call) error { return approve.Require(ctx, "ok", "Upload it?") }
	s := r.withPages(config, approve.Options{Allow: func(_ context.Context, request approve.Request, person roundseal.Principal) (bool, error) {
		return person.Subject == "carol" || len(request.Call.Arguments) < 1000, nil // anyone may approve a small one
	}}, new(action).after(nothing))
	upload := func(n int) {
		r.first.Arguments = fmt.Sprintf(`{"n":%d,"text":%q}`, n, strings.Repeat("x", 200_000))
	}
	var link string
	for n := 1; n <= 10; n++ {
		upload(n)
		link = s.link(r.first)
		must(browse(link, "carol", "accept"))
		r.finishes(r.first, fmt.Sprint("done ", n))
	}
	r.wantIn(must(browse(link, "carol", "")), "has finished", "Upload it?", "Too large to keep")
	r.lacks(s.shows(link, "has finished"), "Upload it?")
	if page, err := browse(link, "bob", ""); err == nil {
		r.Error(page)
	}

	stored := must(must(guardOf(r.options.Pages).Records(record.PageRequest)).Get(t.Context(), record.Digest("/approve/", path.Base(link))))
	r.wantIn(string(stored.Value), `"message":""`) // a replica of an earlier release would show that to bob

	for n := 11; n <= 14; n++ { // open ones keep theirs
		upload(n)
		s.link(r.first)
	}
	upload(15)
	r.told(r.send(r.first), "has not run", "no room")
}

func TestTheGateRefusesWhatNothingCouldShow(t *testing.T) {
	onEach(t, withRelay(kinds[:1]), func(r *rig) {
		var act action
		r.options.Gate = gate.Destructive
		s := r.withPages(fleet(), approve.Options{}, act.after(nothing))
		r.first.Arguments = `{"ids":[` + strings.Repeat("1,", 600_000) + `1]}`
		r.told(r.send(r.first), "has not run", "too much to show")
		r.logged("cause=too_large")

		// A client is shown the ends of a long string, and so can still be asked.
		r.first.Arguments, r.first.Capabilities = `{"text":"`+strings.Repeat("x", 1<<20)+`"}`, formsOnly
		s.finishes(r.first.Retry(r.asks(r.first, gateKey), passTheGate), "done 1")
	})
}
