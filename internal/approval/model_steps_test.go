package approval_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/approval"
	"github.com/roundseal/roundseal/internal/format/journal"
	"github.com/roundseal/roundseal/internal/format/kept"
	"github.com/roundseal/roundseal/internal/format/parked"
	"github.com/roundseal/roundseal/internal/history"
	"github.com/roundseal/roundseal/internal/testkit/faulty"
)

// This file uses a lot as packages serve and web do: it calls, clicks and views.

func callOf(target string) roundseal.Call {
	return roundseal.Call{
		Method: "tools/call", ProtocolVersion: "2026-07-28", Target: target, Arguments: []byte(`{"amount":5}`),
		Principal: &roundseal.Principal{Issuer: "https://id.example", Subject: "alice"},
	}
}

// call parks, or else goes on with the request that is parked.
func (w *world) call(on *replica, target string, patience time.Duration) {
	ctx, client := faulty.NewClient()
	began := time.Now()
	place, err := on.lot.Find(ctx, "", callOf(target))
	if err == nil && place.Link == "" {
		place, err = w.park(ctx, on, target, place)
	}
	if err != nil {
		w.checkError(on, client, err)
		return
	}
	stored, status, err := on.lot.Collect(ctx, place)
	if err != nil {
		if w.checkError(on, client, err); w.Failing() {
			w.Reach(failureAfterLookup)
		}
		return
	}
	if stored == nil {
		w.Failf("the index lists a link that leads nowhere")
		return
	}
	r := w.check(on, stored, status, began, false)
	if status.State == approval.Open {
		err := on.Announce(ctx, place, stored)
		if w.checkError(on, client, err); err == nil && !on.Dead() {
			w.do(func() { w.checkWasAnnounced(r) })
		}
		if patience > 0 {
			status = on.lot.Await(ctx, stored, time.Now().Add(patience))
			w.do(func() {
				w.checkAwaited(r, status, client.Gone() || on.Dead() || client.Hit.Load() && w.Struck(faulty.Stall))
			})
		}
	}
	if status.Decision != nil && status.State != approval.Lapsed {
		w.pickUp(ctx, client, on, r, &approval.PickUp{Place: place, Request: stored, Status: status})
	}
}

func (w *world) park(ctx context.Context, on *replica, target string, from *approval.Place) (*approval.Place, error) {
	pause := approval.Pause{Call: callOf(target), Questions: []parked.Question{{Key: "go", Message: "Go on?", Kind: journal.Approve}}}
	var err error
	if pause.Round, err = on.lot.Guard().Begin(ctx, pause.Call); err != nil {
		return nil, err
	}
	if pause.Token, err = pause.Round.Pause(ctx, roundseal.Pause{State: "parked"}); err != nil {
		return nil, err
	}
	place, err := on.lot.Park(ctx, pause, from)
	if err == nil && place.Parked == nil {
		w.Reach(joinedAnother)
	}
	return place, err
}

// pickUp claims an answer and runs its round, or waits for the call that was first.
func (w *world) pickUp(ctx context.Context, client *faulty.Client, on *replica, r *request, page *approval.PickUp) {
	if on.lot.ReportNo(ctx, page.Request, page.Status); !on.Dead() {
		w.do(func() { w.checkNoWasAudited(r) })
	}
	call, writer := page.Request.Call(), &history.Writer{Attended: true, FromPage: true}
	call.Token = page.Request.Token
	var err error = new(roundseal.Repeat)
	if page.Status.State != approval.Taken {
		_, err = on.lot.Guard().Resume(history.With(ctx, writer), call, nil)
	}
	if _, second := errors.AsType[*roundseal.Repeat](err); second {
		w.awaitWinner(ctx, client, on, r, page)
		return
	} else if err != nil {
		return
	}

	ending := history.Finished
	if !page.Status.Decision.Accepted {
		ending = history.Failed
	}
	w.do(func() { w.checkWinner(r, on, page.Status.Decision); r.client = client })
	page.Begin(ctx)
	w.do(func() { r.began, r.ending = time.Now(), ending })
	time.Sleep(w.work)
	w.do(func() { r.returned = time.Now() })
	writer.End(context.WithoutCancel(ctx), kept.Round{Ending: string(ending)})
	w.leave(r, client, func() { page.End(ctx, ending, func() {}) })
	w.do(func() { r.ended = time.Now() })
	w.Notef("a round ends as %q (dead: %t)", ending, on.Dead())
}

func (w *world) awaitWinner(ctx context.Context, client *faulty.Client, on *replica, r *request, page *approval.PickUp) {
	status, err := on.lot.AwaitEnding(ctx, page.Request, page.Status, time.Now().Add(time.Second))
	round := status.Round
	w.Notef("a call that came second is told %q, %v", round.State, err)
	if w.checkError(on, client, err); err != nil || on.Dead() || client.Gone() {
		return
	}
	w.do(func() { w.checkRound(r, round.State, time.Now().Add(-time.Second-slack)) })
	if round.State != history.Running && round.State != history.NotStarted {
		w.leave(r, client, func() { page.Leave(ctx) })
	}
}

// leave lets a call leave its place. That must stay listed if its client has hung up by the end.
func (w *world) leave(r *request, client *faulty.Client, leave func()) {
	w.do(func() { r.leavers++ })
	leave()
	if client.Gone() {
		w.Reach(leftUnheard)
		w.do(func() { r.leavers-- })
	}
}

// open returns the newest request to pay, or nil.
func (w *world) open(ctx context.Context, client *faulty.Client, on *replica) (*request, *approval.Request) {
	var r *request
	if w.do(func() { r = w.newest("pay") }); r == nil {
		return nil, nil
	}
	stored, err := on.lot.Open(ctx, r.link)
	if errors.Is(err, approval.ErrUnknownLink) && time.Since(r.expires) >= history.Linger {
		return nil, nil
	}
	w.checkError(on, client, err)
	return r, stored
}

func (w *world) click(on *replica, accepted bool) {
	ctx, client := faulty.NewClient()
	r, stored := w.open(ctx, client, on)
	if stored == nil {
		return
	}
	c := &click{accepted: accepted, began: time.Now()}
	w.do(func() { w.clicks++; c.by, r.clicks = fmt.Sprint("approver ", w.clicks), append(r.clicks, c) })
	ours, err := on.lot.Decide(ctx, stored, parked.Decision{Accepted: accepted, Approver: &parked.Person{Subject: c.by}})
	w.Notef("%s says %t, and is told %t, %v", c.by, accepted, ours, err)
	w.checkError(on, client, err)
	w.do(func() { w.checkClick(r, c, ours, err) })
}

func (w *world) view(on *replica) {
	ctx, client := faulty.NewClient()
	_, stored := w.open(ctx, client, on)
	if stored == nil {
		return
	}
	began := time.Now()
	status, err := on.lot.Show(ctx, stored)
	if w.checkError(on, client, err); err == nil {
		w.check(on, stored, status, began, true)
		w.do(func() { w.shown = append(w.shown, nameOf(status)) })
	}
}

// forget drops the request from its index, as a replica does that lacks the index's key.
func (w *world) forget() {
	if place, err := w.observer.Find(w.Context(), "", callOf("pay")); err == nil && place.Link != "" {
		place.Forget(w.Context())
		w.do(func() { w.newest("pay").leavers++ })
	}
}

func nameOf(s approval.Status) string {
	if s.State == approval.Taken {
		return string(s.Round.State)
	}
	return map[approval.State]string{
		approval.Open: "open", approval.Approved: "approved", approval.Declined: "declined",
		approval.Expired: "expired", approval.Lapsed: "lapsed", approval.Lost: "lost",
	}[s.State]
}
