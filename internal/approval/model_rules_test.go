package approval_test

import (
	"errors"
	"slices"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/approval"
	"github.com/roundseal/roundseal/internal/format/parked"
	"github.com/roundseal/roundseal/internal/history"
	"github.com/roundseal/roundseal/internal/testkit/faulty"
)

// This file has what has really happened in a story, and the rules that hold for it.

const (
	lease = 15 * time.Second
	slack = time.Second / 2 // in which a waiting call must notice a change
)

// A request is one that a call has got the link of. Each time is zero until then.
type request struct {
	link, target string
	expires      time.Time
	announced    int

	clicks   []*click
	standing *click // the decision, as far as anyone has been told of one
	decided  time.Time
	audited  int

	winner                 *replica
	client                 *faulty.Client // the winner's
	ending                 history.State
	began, returned, ended time.Time // of the winner's round
	silent                 bool      // the winner died before it wrote its start
	noticed                time.Time // its claim, by another call
	toldUnknown            time.Time // from then on, a page must not say that nothing has run
	leavers                int       // that have taken it out of the index, or are doing so
}

type click struct {
	by       string
	accepted bool
	began    time.Time
	refused  bool // it was told that it is not the decision
}

func by(event, t time.Time) bool { return !event.IsZero() && !event.After(t) }

func (w *world) know(stored *approval.Request) *request {
	i := slices.IndexFunc(w.requests, func(r *request) bool { return r.link == stored.Link })
	if i >= 0 {
		return w.requests[i]
	}
	if r := w.newest(stored.Target); r != nil && w.mustBeListed(r) {
		w.Failf("one call has two requests, so the answer to the first is lost")
	}
	w.requests = append(w.requests, &request{link: stored.Link, target: stored.Target, expires: stored.ExpiresAt})
	return w.requests[len(w.requests)-1]
}

func (w *world) newest(target string) *request {
	for _, r := range slices.Backward(w.requests) {
		if r.target == target {
			return r
		}
	}
	return nil
}

// mustBeListed reports whether an identical call must find r. While its round runs that
// holds past the expiry, unless the one write that says so has stalled.
func (w *world) mustBeListed(r *request) bool {
	running := by(r.began, r.expires.Add(-time.Second)) && r.returned.IsZero() && !r.winner.Dead()
	stalled := running && r.client.Hit.Load() && w.Struck(faulty.Stall, faulty.Swap)
	return r.leavers == 0 && (time.Now().Before(r.expires) || running && !stalled)
}

// checkIndex checks that no request has been lost, whoever else has changed the index.
func (w *world) checkIndex() {
	w.do(func() {
		for _, r := range w.requests {
			place, err := w.observer.Find(w.Context(), "", callOf(r.target))
			if w.mustBeListed(r) && (err != nil || place.Link != r.link) {
				w.Failf("a call to %s no longer finds its request (error: %v)", r.target, err)
			}
		}
	})
}

// checkError checks that only a failure of the store, or a hang-up, fails a step.
func (w *world) checkError(on *replica, client *faulty.Client, err error) {
	if err != nil && !on.Dead() && !client.Gone() && !w.Failing() {
		w.Failf("with a healthy store: %v", err)
	}
}

// checkDecision checks that the first decision stands, and that its click was not told otherwise.
func (w *world) checkDecision(r *request, d *parked.Decision) {
	i := slices.IndexFunc(r.clicks, func(c *click) bool { return c.by == d.Approver.Subject && c.accepted == d.Accepted })
	switch {
	case i < 0 || r.clicks[i].refused || !r.clicks[i].began.Before(r.expires):
		w.Failf("the decision is that of %s, whose click does not count", d.Approver.Subject)
	case r.standing == nil:
		r.standing, r.decided = r.clicks[i], time.Now()
	case r.standing != r.clicks[i]:
		w.Failf("the decision of %s has replaced that of %s", d.Approver.Subject, r.standing.by)
	}
}

func (w *world) checkClick(r *request, c *click, ours bool, err error) {
	switch {
	case ours:
		if w.checkDecision(r, &parked.Decision{Accepted: c.accepted, Approver: &parked.Person{Subject: c.by}}); r.leavers > 0 && r.winner == nil {
			w.Failf("a request that no call can find has taken an answer")
		}
	case errors.Is(err, approval.ErrUnsure):
		if w.Failing() {
			w.Reach(clickUnsure)
		}
	case r.standing == c:
		w.Failf("the click that counts is told that it does not")
	case err == nil && len(r.clicks) == 1 && w.mustBeListed(r):
		w.Failf("the first click is refused")
	default:
		if c.refused = true; err == nil && len(r.clicks) > 1 {
			w.Reach(clickLost)
		}
	}
}

// check holds a status, whose reading began then, against the truth. Only a page
// must be exact about a round: a call learns of one from its claim.
func (w *world) check(on *replica, stored *approval.Request, s approval.Status, began time.Time, onPage bool) (r *request) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.Notef("a request to %s is %s (on a page: %t)", stored.Target, nameOf(s), onPage)
	if r = w.know(stored); on.Dead() {
		return r
	}
	if s.Decision != nil {
		w.checkDecision(r, s.Decision)
	}
	unused := !by(r.began, began) || r.winner.Dead() // which may have died with nothing written
	unused = unused && !by(r.toldUnknown, began)
	var right bool
	switch s.State {
	case approval.Open:
		right = !by(r.decided, began) && began.Before(r.expires) && (!onPage || r.leavers == 0)
	case approval.Expired:
		right = !by(r.decided, began) && by(r.expires, time.Now())
	case approval.Approved:
		right = s.Decision.Accepted && (unused || !onPage) && began.Before(r.expires)
	case approval.Declined:
		right = !s.Decision.Accepted && (unused || !onPage)
	case approval.Lapsed:
		right = s.Decision.Accepted && unused && by(r.expires, time.Now())
	case approval.Lost:
		right = r.leavers > 0 && unused
	case approval.Taken:
		right = true
		w.checkRound(r, s.Round.State, began)
		if onPage && s.Round.State == history.Unknown && w.unknowns == 0 {
			w.Failf("a page says that the outcome is unknown, and the log does not")
		}
	}
	if !right {
		w.Failf("the request is not %s", nameOf(s))
	}
	if onPage && s.Decision != nil && w.Fault.Kind != faulty.Death && time.Since(r.decided) > lease && !w.Failing() {
		w.checkNoWasAudited(r)
	}
	return r
}

// spentInSilence reports whether a token may be spent, with nobody left to say what came of it.
func (w *world) spentInSilence(r *request) bool {
	return r.winner != nil && r.winner.Dead() || r.winner == nil && w.Struck(faulty.ErrorAfter, faulty.Claim)
}

func (w *world) checkRound(r *request, state history.State, began time.Time) {
	var right bool
	switch state {
	case history.NotStarted: // only its claim is known, for 20 s from when a call was first told so
		if r.noticed.IsZero() {
			r.noticed = time.Now()
		}
		right = (r.winner == nil || r.silent) && began.Sub(r.noticed) < history.Patience
	case history.Running:
		right = r.winner != nil && (r.winner.Dead() || !by(r.ended, began)) && !r.winner.DeadFor(lease+time.Since(began))
	case history.Unknown:
		if right = w.spentInSilence(r); r.toldUnknown.IsZero() {
			r.toldUnknown = time.Now()
		}
	default:
		right = state == r.ending && !r.returned.IsZero()
	}
	if !right {
		w.Failf("the round is not %q", state)
	}
}

// checkAwaited checks that a call which waits notices a click, unless it is excused.
func (w *world) checkAwaited(r *request, s approval.Status, excused bool) {
	if s.Decision != nil {
		w.checkDecision(r, s.Decision)
	} else if !excused && by(r.decided, time.Now().Add(-slack)) && !w.Struck(faulty.Stall, faulty.Get) {
		w.Failf("a call that was waiting has missed the click")
	}
}

func (w *world) checkWinner(r *request, on *replica, d *parked.Decision) {
	if r.winner != nil {
		w.Failf("two calls have taken one answer")
	}
	r.winner, r.silent = on, on.Dead()
	w.checkDecision(r, d)
}

func (w *world) checkUnknownLine() {
	w.Notef("the log says that an outcome is unknown")
	if w.unknowns++; !slices.ContainsFunc(w.requests, w.spentInSilence) {
		w.Failf("the operator is woken for a healthy call")
	} else if w.Struck(faulty.Death) {
		w.Reach(deathIsLogged)
	}
}

// inDoubt reports whether something may be done twice, since once too often is better than never.
func (w *world) inDoubt() bool { return w.Failing() || w.Struck(faulty.Death) }

func (w *world) checkAudited(d roundseal.Decision) {
	for _, r := range w.requests {
		if slices.ContainsFunc(r.clicks, func(c *click) bool { return c.by == d.Approver.Subject }) {
			w.checkDecision(r, &parked.Decision{Accepted: d.Verdict != roundseal.VerdictDeclined, Approver: (*parked.Person)(d.Approver)})
			if r.audited++; r.audited > 1 && !w.inDoubt() {
				w.Failf("one no is audited twice")
			}
			if w.Struck(faulty.ErrorBefore, opAudit) {
				w.Reach(noReportedLater)
			}
		}
	}
}

func (w *world) checkNoWasAudited(r *request) {
	if !r.standing.accepted && r.audited == 0 {
		w.Failf("a no has not reached the audit log")
	}
}

func (w *world) checkAnnounced(r *request) {
	if r.announced++; r.announced > 1 && !w.inDoubt() {
		w.Failf("one request is announced twice")
	}
}

// checkWasAnnounced allows for a call that holds the lease, and is slow or has lost track of it.
func (w *world) checkWasAnnounced(r *request) {
	leased := w.Struck(faulty.Death) || w.Struck(faulty.Overtaken) || w.Struck(faulty.Unsure) || w.Struck(faulty.Stall, opAnnounce)
	if r.announced == 0 && !leased {
		w.Failf("a call has come for an open request, and nobody has been told of it")
	}
}
