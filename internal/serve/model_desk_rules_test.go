package serve_test

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/approval"
	"github.com/roundseal/roundseal/internal/format/parked"
	"github.com/roundseal/roundseal/internal/history"
	"github.com/roundseal/roundseal/internal/testkit/faulty"
)

// This file has what has really happened in a deskStory, and the rules that hold for it.

// An errand is a call that was started anew, through all of its rounds. Each time is zero until then.
type errand struct {
	id     int
	branch string
	token  *question // that its client has yet to answer

	place    *approval.Place // of its request, if it has one
	link     string
	parked   time.Time
	expires  time.Time
	unlisted bool // a call has failed to list it

	first     *click    // that was stored
	decided   time.Time // when that was first seen
	refused   time.Time // a page or a call has said that it has a no, or is withdrawn
	withdrawn time.Time // anyone was told that it is
	told      bool      // the model, of the withdrawal

	answered, audited map[roundseal.Verdict]int
	yesID             string    // once Audit has taken its yes
	uses              []*errand // whose grants Audit has taken a use of

	entered bool // its handler, with the page's answer
	passes  int  // of the page's question
	key     string
}

// A click is one POST.
type click struct {
	action    string
	on        []*errand
	client    *faulty.Client
	began     time.Time
	confirmed time.Time // of a revocation
}

func (c *click) isYes() bool { return c != nil && (c.action == "accept" || c.action == "grant") }

func before(event, t time.Time) bool { return !event.IsZero() && !event.After(t) }

// onlyAListFailed reports whether the fault is one that must cost nothing but a way to a request.
func (d *desk) onlyAListFailed() bool { return d.Failing() && d.StruckIn("approval.list.") }

// spared reports whether all must go as if there were no fault.
func (d *desk) spared() bool { return d.Fault.Kind == "" || d.onlyAListFailed() }

// inDoubt reports whether something may be said twice, or left undone.
func (d *desk) inDoubt() bool { return d.Failing() && !d.onlyAListFailed() || d.Struck(faulty.Death) }

// spentInSilence reports whether a token may be spent, with nobody left to say what came of it.
func (d *desk) spentInSilence() bool {
	return d.Struck(faulty.Death) || d.Struck(faulty.ErrorAfter, faulty.Claim) || d.Struck(faulty.Stall, faulty.Swap) && d.StruckIn("history.(*Writer)")
}

// parkedFor returns the errand whose request a call would find now, or nil.
func (d *desk) parkedFor(branch string) *errand {
	place, err := d.observer.Find(d.Context(), "", deletion(branch))
	if err != nil || place.Link == "" {
		return nil
	}
	request, err := d.observer.Open(d.Context(), place.Link)
	if err != nil {
		d.Fatal(err)
	}
	e := d.errandIn(request.Questions[0].Message)
	if e.link == "" {
		if e.place, e.link, e.parked, e.expires = place, place.Link, time.Now(), request.ExpiresAt; len(e.uses) > 0 {
			d.Reach(revokedMidCall)
		}
	}
	return e
}

// decision returns the click that was first stored for e, or nil. It checks that this was
// meant for e and in time, and that nothing but the withdrawal of a yes replaces it.
func (d *desk) decision(e *errand) *click {
	if e.place == nil {
		return nil
	}
	_, status, _ := d.observer.Collect(d.Context(), e.place)
	stored := status.Decision
	if stored == nil || stored.Withdrawn && e.first.isYes() {
		return e.first
	}
	n, _ := strconv.Atoi(stored.Approver.Client)
	switch c := d.clicks[n]; {
	case !slices.Contains(c.on, e) || c.isYes() != stored.Accepted || !c.began.Before(e.expires):
		d.Failf("errand %d is decided by a click that does not count for it", e.id)
	case e.first == nil:
		e.first, e.decided = c, time.Now()
	case e.first != c:
		d.Failf("the first decision of errand %d is replaced", e.id)
	}
	return e.first
}

func (d *desk) checkDecisions() {
	for _, e := range d.errands {
		d.decision(e)
	}
}

// checkWithdrawn is for whoever says that e is withdrawn.
func (d *desk) checkWithdrawn(e *errand) {
	first := d.decision(e)
	won := slices.ContainsFunc(d.clicks, func(c *click) bool { // over a yes, only by its token
		return c.action == "withdraw" && c.on[0] == e && (c == first || first.isYes() && c.client.Claimed.Load())
	})
	switch {
	case !won || e.entered || e.audited[roundseal.VerdictApproved] > 0:
		d.Failf("errand %d is said to be withdrawn, and no withdrawal has won", e.id)
	case first.isYes():
		d.Reach(withdrawnYes)
	default:
		d.Reach(withdrawnOpen)
	}
	e.withdrawn = cmp.Or(e.withdrawn, time.Now())
}

func (d *desk) checkVerdict(e *errand, verdict roundseal.Verdict) {
	switch first := d.decision(e); {
	case verdict == roundseal.VerdictCanceled:
		d.checkWithdrawn(e)
	case first == nil || first.action == "withdraw" || first.isYes() != (verdict == roundseal.VerdictApproved):
		d.Failf("errand %d is reported as %s, and is not", e.id, verdict)
	}
}

// checkAnswered checks that each request is decided once.
func (d *desk) checkAnswered(said roundseal.Decision) {
	d.mu.Lock()
	defer d.mu.Unlock()
	e := d.errandIn(said.Message)
	d.checkVerdict(e, said.Verdict)
	if e.answered[said.Verdict]++; e.answered[said.Verdict] > 1 {
		d.Failf("Options.Answered is told twice that errand %d is %s", e.id, said.Verdict)
	}
}

// checkAudit is for a call of Config.Audit that has returned err, and may have written all the same.
func (d *desk) checkAudit(said roundseal.Decision, written bool, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	e := d.errandIn(said.Message)
	d.Notef("Audit gets errand %d as %s (a use: %t), and returns %v", e.id, said.Verdict, said.GrantID != "", err)
	if other := d.auditIDs[said.ID]; other != nil && (other != e || said.GrantID != "") {
		d.Failf("errand %d is audited under an ID that errand %d has had", e.id, other.id)
	}
	if d.auditIDs[said.ID] = e; said.GrantID != "" {
		d.checkUse(e, said, err)
		return
	}
	d.checkVerdict(e, said.Verdict)
	if written {
		e.audited[said.Verdict]++
	}
	switch {
	case e.audited[said.Verdict] > 1 && !d.inDoubt():
		d.Failf("errand %d is audited twice", e.id)
	case said.Verdict != roundseal.VerdictApproved:
	case !e.withdrawn.IsZero():
		d.Failf("errand %d is withdrawn, and audited as approved", e.id)
	case err == nil:
		e.yesID = said.ID
	case e.first.action == "grant":
		d.Reach(grantUnaudited)
	}
}

func (d *desk) checkUse(e *errand, said roundseal.Decision, err error) {
	switch giver := d.auditIDs[said.GrantID]; {
	case giver == nil || giver.yesID != said.GrantID || giver.first.action != "grant" || said.Verdict != roundseal.VerdictApproved:
		d.Failf("errand %d uses a grant that no audited yes has given", e.id)
	case slices.Contains(e.uses, giver):
		d.Failf("errand %d is two uses of one grant", e.id)
	case err != nil:
		d.Reach(useUnaudited)
	default:
		e.uses = append(e.uses, giver)
	}
}

// startAnew checks that a withdrawal is not skipped: the next call is told of it.
func (d *desk) startAnew(c *deskCall) int {
	d.mu.Lock()
	defer d.mu.Unlock()
	// The reply that tells it may be on its way.
	beingTold := slices.ContainsFunc(d.calls, func(other *deskCall) bool { return other != c && other.branch == c.branch && !other.ended })
	for _, e := range d.errands {
		if e.branch == c.branch && before(e.withdrawn, c.began) && !e.told && time.Now().Before(e.expires) && !beingTold {
			d.Failf("a call starts anew, and no client has been told that errand %d is withdrawn", e.id)
		}
	}
	d.errands = append(d.errands, &errand{id: len(d.errands), branch: c.branch, answered: map[roundseal.Verdict]int{}, audited: map[roundseal.Verdict]int{}})
	return len(d.errands) - 1
}

func (d *desk) checkEntry(id int) *errand {
	d.mu.Lock()
	defer d.mu.Unlock()
	e := d.errands[id]
	if e.entered = e.link != ""; !e.withdrawn.IsZero() {
		d.Failf("the handler runs for errand %d, which is withdrawn", id)
	}
	return e
}

// checkPass is for each round that gets past the page's question. That takes the
// errand's own yes, or else a grant that was live when the round's request began.
func (d *desk) checkPass(c *deskCall, e *errand) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.Notef("errand %d gets past its question", e.id)
	if e.passes++; e.link != "" {
		if !d.decision(e).isYes() || e.yesID == "" {
			d.Failf("errand %d has a request, and passes without an audited yes to it", e.id)
		}
		return
	}
	giver := last(e.uses)
	if giver == nil {
		d.Failf("errand %d passes with no yes, and no audited use of a grant", e.id)
		return
	}
	if e.passes > 1 {
		d.Reach(grantInRounds)
	}
	never := func(wrong bool, truth string) {
		if wrong {
			d.Failf("errand %d passes under a grant, although %s", e.id, truth)
		}
	}
	never(before(giver.decided.Add(grantFor), c.began), "that has run out")
	never(slices.ContainsFunc(d.clicks, func(r *click) bool { return before(r.confirmed, c.began) && before(giver.decided, r.began) }), "that is revoked")
	// With KeepResult the history is also read for what only a notice needs.
	never(c.Hit.Load() && d.Failing(faulty.Get) && (!d.keep || !d.StruckIn("history.")), "the store has failed it")
	for _, other := range d.errands {
		if other.branch == e.branch {
			never(before(other.parked, c.began) && d.decision(other) == nil && time.Now().Before(other.expires), "its call has an open request")
			never(before(other.refused, c.began) && d.stillRefused(other), "its call has a no or a withdrawal")
		}
	}
}

// stillRefused reports whether e's no is still on its page, and is the last word on its call.
func (d *desk) stillRefused(e *errand) bool {
	return time.Since(e.expires) < history.Linger && !slices.ContainsFunc(d.errands, func(later *errand) bool {
		return later.branch == e.branch && later.entered && later.first.isYes() && later.decided.After(e.decided)
	})
}

// checkRun checks that an errand acts once, and that each use of a grant has a key of its own.
func (d *desk) checkRun(e *errand, key string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if e.key != "" {
		d.Failf("errand %d runs twice", e.id)
	}
	if e.link == "" {
		if d.Reach(grantUsed); slices.ContainsFunc(d.errands, func(other *errand) bool { return other.key == key }) {
			d.Failf("errand %d runs under a grant, with the idempotency key of another", e.id)
		}
	}
	e.key = key
}

func (d *desk) checkUnknownLine() {
	if d.Notef("the log says that an outcome is unknown"); !d.spentInSilence() {
		d.Failf("the operator is woken for a healthy call or withdrawal")
	}
}

// checkListed is for a call that has found e open, or parked it.
func (d *desk) checkListed(c *deskCall, e *errand) {
	has := func(items []parked.Item, _ error) bool {
		return slices.ContainsFunc(items, func(item parked.Item) bool { return item.Link == e.link })
	}
	switch listed := has(d.observer.Listed(d.Context(), &alice)) && (d.asks != "a" || has(d.observer.Shared(d.Context()))); {
	case listed && e.unlisted:
		d.Reach(listedAgain)
	case listed || d.decision(e) != nil:
	case c.Hit.Load() && d.onlyAListFailed():
		e.unlisted = true
	default:
		d.Failf("a call has come for errand %d, and an inbox lacks its request", e.id)
	}
}

// isOwed reports whether a call could still collect a yes or a withdrawal.
func (d *desk) isOwed(e *errand) bool {
	first := d.decision(e)
	return first != nil && first.action != "decline" && !e.entered && !e.told && time.Until(e.expires) > time.Second
}

// checkEndings checks that no answer is lost, and that a yes has gone to a call or to a withdrawal.
func (d *desk) checkEndings() {
	for _, e := range d.errands {
		switch first := d.decision(e); {
		case first == nil || time.Since(e.expires) >= history.Linger:
		case !e.withdrawn.IsZero() && e.audited[roundseal.VerdictCanceled] == 0, first.action == "decline" && e.audited[roundseal.VerdictDeclined] == 0:
			d.Failf("the no or the withdrawal of errand %d never reached Audit", e.id)
		case len(e.answered) == 0 && !d.inDoubt():
			d.Failf("Options.Answered was never told of errand %d", e.id)
		case d.isOwed(e) && (!e.withdrawn.IsZero() || !d.spentInSilence() && !d.Failing(opAudit)):
			d.Failf("no call has got the answer to errand %d", e.id)
		}
	}
}
