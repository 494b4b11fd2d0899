package serve_test

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/testkit/faulty"
)

// This file has what has really happened in a story, and the rules that hold for it.

// A flow is a call that was started anew, through all of its rounds.
type flow struct {
	id        int
	questions []*question
	runs      [3]int // by how many questions the handler got past

	runner                      *request // whose handler got past them all
	running, finished, cutShort bool
	passed, acted               time.Time
	key                         string

	told      bool      // a client has heard the last of its pages, or has missed that unseen
	heldUntil time.Time // if set, its no need not stand for longer
}

type question struct {
	flow              *flow
	onPage, previewed bool
	link, key, token  string
	expires           time.Time

	answer  string
	sent    time.Time
	saved   bool // a page has said so
	audited bool
}

// answered returns the last of its questions that was answered on a page, or nil.
func (f *flow) answered() (last *question) {
	for _, q := range f.questions {
		if q.onPage && q.answer != "" {
			last = q
		}
	}
	return last
}

// owes reports whether the next identical call must be led to this flow.
func (f *flow) owes() bool {
	q := f.answered()
	return q != nil && q.saved && !f.told && time.Now().Before(cmp.Or(f.heldUntil, q.expires)) && !slices.ContainsFunc(f.questions, func(q *question) bool { return q.link != "" && q.answer == "" })
}

// startAnew checks that an answer is never lost: a handler that has stopped asking would now act.
func (w *world) startAnew(x *request) int {
	// The reply that settles it may be on its way.
	beingTold := slices.ContainsFunc(w.requests, func(other *request) bool { return other != x && !other.ended && !other.on.Dead() })
	for _, f := range w.flows {
		if f.owes() && (!beingTold || f.running && f.runner.answers == nil) {
			w.Failf("a call starts anew, and no client has been told what became of the answer in flow %d", f.id)
		}
	}
	f := &flow{id: len(w.flows)}
	for _, where := range w.asks {
		if !w.idle {
			f.questions = append(f.questions, &question{flow: f, onPage: where != 't', previewed: where == 'q'})
		}
	}
	w.flows = append(w.flows, f)
	return f.id
}

// checkRun checks that one yes is at most one run, and comes after its audit.
func (w *world) checkRun(x *request, passed int) {
	f := x.flow
	w.Notef("flow %d gets past %d questions", f.id, passed)
	if f.runs[passed]++; f.runs[passed] > 1 {
		w.Failf("one yes has run flow %d twice", f.id)
	}
	for _, q := range f.questions[:passed] {
		if q.answer != "accept" || !q.audited {
			w.Failf("flow %d got past a question with the answer %q, audited: %t", f.id, q.answer, q.audited)
		}
	}
}

func (w *world) checkDecision(q *question, verdict roundseal.Verdict) {
	if q.audited = true; verdict != map[string]roundseal.Verdict{"accept": roundseal.VerdictApproved, "decline": roundseal.VerdictDeclined}[q.answer] {
		w.Failf("the answer %q is audited as %s", q.answer, verdict)
	}
}

// checkKey checks that a call inherits the last one's key unless that one finished.
func (w *world) checkKey(f *flow, key string) {
	before := w.keyed
	f.key, w.keyed = key, f
	switch {
	case before == nil:
	case w.keep && !before.finished:
		if w.Reach(keyInherited); key != before.key {
			w.Failf("flow %d did not finish, and flow %d has another key", before.id, f.id)
		}
	case w.keep && key == before.key && (w.endingMayBeLost(before) || !before.runner.ended):
		// To the store it has not finished, and acting once too few is the safe side.
	case slices.ContainsFunc(w.flows, func(other *flow) bool { return other != f && other.key == key }):
		w.Failf("flow %d has the key of an earlier flow, so a deliberate repeat does nothing", f.id)
	}
}

// endingMayBeLost reports whether the store may never have learned how one of f's rounds ended.
func (w *world) endingMayBeLost(f *flow) bool {
	return slices.ContainsFunc(w.requests, func(x *request) bool {
		return x.flow == f && x.Claimed.Load() && (x.on.Dead() || x.stalledAtTheEnd())
	})
}

// stalledAtTheEnd reports whether the write of its round's ending may have stalled. A
// write is tried again after an error, but a stall uses up its time.
func (x *request) stalledAtTheEnd() bool {
	return x.Claimed.Load() && x.Hit.Load() && !x.hitEarly && x.w.Struck(faulty.Stall, faulty.Swap)
}

// unknowable reports whether nobody can know what became of f. The design calls that
// unknown even if no handler was entered: a claim cannot be read, and a lapsed lease
// does not say how far its round came.
func (w *world) unknowable(f *flow) bool {
	return f.cutShort || w.endingMayBeLost(f) || w.Struck(faulty.ErrorAfter, faulty.Claim)
}

func (w *world) checkUnknownLine() {
	w.Notef("the log says that an outcome is unknown")
	if w.unknowns++; !slices.ContainsFunc(w.flows, w.unknowable) {
		w.Failf("the operator is woken for a healthy call")
	}
}

// checkDeathIsLogged looks at a dead winner's call as soon as its lease is over.
func (w *world) checkDeathIsLogged(dead *faulty.Replica) {
	x := locked(w, func() *request {
		for _, f := range w.flows {
			if f.runner != nil && f.runner.on.Replica == dead && !f.runner.ended && !f.finished && f.acted.IsZero() && len(f.questions) > 0 {
				return f.runner
			}
		}
		return nil
	})
	if x == nil {
		return
	}
	time.Sleep(15*time.Second + 10*time.Millisecond)
	if q := locked(w, x.flow.answered); q != nil {
		w.fetch(w.Other(dead), q, http.MethodGet)
	} else if w.keep {
		w.send(w.newRequest(w.Other(dead), x.answers))
	} else {
		return // only a page's round has a history without KeepResult
	}
	if w.Reach(deathIsLogged); locked(w, func() int { return w.unknowns }) == 0 || time.Since(x.began) > w.work+45*time.Second {
		w.Failf("the winner of flow %d died 15 s ago, and the log does not say so", x.flow.id)
	}
}

// checkNoAnswerIsLost runs when the model has collected all that it can.
func (w *world) checkNoAnswerIsLost() {
	for _, f := range w.flows {
		if f.cutShort && f.answered() != nil && !f.runner.on.Dead() && w.unknowns == 0 {
			w.Failf("flow %d was cut short, and the log does not say so", f.id)
		}
		for i, q := range f.questions {
			switch {
			case !q.saved:
			case q.answer == "decline":
				if !q.audited {
					w.Failf("the no in flow %d never reached Audit", f.id)
				}
			case f.runs[i+1] > 0:
			case time.Now().After(q.expires): // it lapsed
			case w.Failing(opAudit): // a yes counts only once it is audited
			case w.unknowable(f) && w.unknowns > 0 && !w.Struck(faulty.Stall): // its claim was spent, and the operator knows
			default:
				w.Failf("a yes in flow %d is lost", f.id)
			}
		}
	}
}
