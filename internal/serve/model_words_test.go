package serve_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/roundseal/roundseal/internal/testkit/faulty"
)

// This file holds what the model and the person are told against what has happened.

// kinds sorts replies by the first of these that they contain. Final ones tell how a flow ended.
var kinds = []struct {
	words, kind string
	final       bool
}{
	{baseURL, "link", false}, {"asks: ", "asks", true}, {"still running", "running", false}, {"unknown for now", "pending", false},
	{"declined", "declined", true}, {"outcome is unknown", "unknown", true}, {"an earlier call with the same", "earlier", true},
	{"paid in flow", "paid", true}, {"the provider failed", "failed", true}, {"Invalid or expired", "rejected", false}, {"", "other", false},
}

// checkReply checks a request that has ended. Asks is the question that it brings, or nil.
func (w *world) checkReply(x *request, text string, asks *question) {
	x.ended, x.endedAt = true, time.Now()
	w.Notef("a call ends (dead: %t, gone: %t, vanished: %t): %q", x.on.Dead(), x.Gone(), x.vanished, text)
	if x.ClaimedWhenGone.Load() {
		w.Failf("a call took an answer after its client had gone")
	}
	if x.on.Dead() {
		return
	}
	f := x.flow
	if asks != nil {
		f = asks.flow
	} else if f != nil && len(f.questions) > 0 && !slices.Contains(w.asked, f.questions[0]) && strings.Contains(text, "an earlier call with the same") {
		f = last(w.asked).flow // it lost the race to park, and joined the winner's page
	}
	own, _, _ := strings.Cut(text, "Tell the user about an earlier call")
	kind := kinds[0]
	for i := 1; !strings.Contains(own, kind.words); i++ {
		kind = kinds[i]
	}
	arrives := !x.Gone() && !x.vanished
	if x.Gone() && x.Claimed.Load() {
		w.Reach(leftWhileRunning)
	}
	if x.Hit.Load() && x.Operations.Load() > 1 && w.Failing(faulty.Get) && strings.Contains(text, "cannot look up") {
		w.Reach(failureAfterLookup)
	}
	if arrives {
		w.Reach(told(kind.kind))
		if w.heard = append(w.heard, kind.kind); asks != nil && !slices.Contains(w.asked, asks) {
			w.asked = append(w.asked, asks)
		}
	}
	if f == nil {
		return
	}
	if kind.kind == "paid" && (!f.finished || text != fmt.Sprintf("paid in flow %d", f.id) || f.runner != x && x.answers == nil) {
		w.Failf("the result of another call is passed off as this one's")
	}
	if strings.Contains(own, "This call did not run") && f.runner == x {
		w.Failf("a call that ran says that it did not")
	}
	if f.runner == x && !f.acted.IsZero() {
		x.began = time.Now() // it knows what it has done itself
	}
	w.checkWords(text, f, x.began)

	// Of the replies that are lost unseen, the design covers only a no that was waited for over HTTP.
	unseen := x.vanished && !x.Gone()
	q := f.answered()
	switch ends := kind.final || x.Claimed.Load() && asks == nil; {
	case q == nil || !ends:
	case unseen && w.http && q.answer == "decline" && x.began.Before(q.sent.Add(-time.Second/2)):
		f.heldUntil = q.sent.Add(time.Minute)
	case arrives || unseen:
		f.told = true
	}
}

// checkWords holds a page, or a text for the model, against flow f. A request that began
// before the action cannot be blamed for missing it.
func (w *world) checkWords(text string, f *flow, began time.Time) {
	// A notice is about earlier flows.
	text, notice, _ := strings.Cut(text, "This was already confirmed")
	text, _, _ = strings.Cut(text, "This was last declined")
	if strings.Contains(notice, "That call finished") && !slices.ContainsFunc(w.flows, func(f *flow) bool { return f.finished }) {
		w.Failf("a notice says that a call finished, and none did")
	}
	never := func(wrong bool, truth string, phrases ...string) {
		for _, phrase := range phrases {
			if wrong && strings.Contains(text, phrase) {
				w.Failf("%q is said of flow %d, which %s", phrase, f.id, truth)
			}
		}
	}
	never(!f.acted.IsZero() && !f.acted.After(began), "has acted", "has not run", "Nothing has run yet", "nothing after that ran",
		"Nothing after the question ran", "will not run", "will not be used", "not used in time", "did not go on", "Your approval is needed")
	never(!f.acted.IsZero() && !f.acted.After(began) && !w.endingMayBeLost(f), "has acted", "there is another question", "went on to another question")
	never(f.runner != nil && f.runner.ended && !f.runner.endedAt.After(began) && !w.endingMayBeLost(f), "has ended", "still running", "now running")
	never(f.runner != nil && f.runner.on.DeadFor(15*time.Second+time.Since(began)), "died over 15 s ago", "still running", "now running")
	never(f.runner != nil && !f.passed.After(began), "got past its questions", "nothing after that ran")
	never(!f.finished, "did not finish", "and finished", "has finished", "already finished, but")
	never(f.cutShort, "was cut short", "the call failed", "and failed", "finished with an error")
	never(f.finished, "finished", "the call failed", "and failed", "finished with an error")
	never(f.runner == nil, "got past no question", "it may have happened", "already ran")
	never(!w.unknowable(f) && !strings.Contains(text, "unknown for now"), "is healthy", "outcome is unknown")
	never(w.Fault.Kind == "", "has met no fault", "unknown for now")
	never(!slices.ContainsFunc(f.questions, func(q *question) bool { return q.answer == "decline" }), "got no no", "declined on", "user declined", "Declined")
}
