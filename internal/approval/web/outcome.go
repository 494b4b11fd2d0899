package web

import (
	"slices"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/approval"
	"github.com/roundseal/roundseal/internal/format/parked"
)

const (
	// runningFor is how long a call that has not reported back is said to be running.
	runningFor = time.Minute

	endingPatience = 500 * time.Millisecond
)

// A tone is the icon and the colour of an outcome.
type tone string

const (
	good    tone = "good"
	stopped tone = "stopped"
	neutral tone = "neutral"
	late    tone = "late"
	locked  tone = "locked"
	trouble tone = "trouble"
)

// An outcome says what happened, and what to do next.
type outcome struct {
	Tone          tone
	Title, Advice string
}

// outcomeOf describes a request that is answered or has expired, and claims only
// what the records show. Own is set if the reader made the call. Pending is set
// if there may be more to tell later.
func outcomeOf(request *approval.Request, decision *parked.Decision, own bool) (_ outcome, pending bool) {
	next := func(forCaller, forOthers string) string {
		if own {
			return forCaller
		}
		return forOthers
	}
	const mayClose = " You can close this page."
	again := next(" If you still want it, ask your assistant to try again.", " Whoever made the request can make it again.")
	if decision == nil {
		return outcome{late, "This request has expired", "Nobody answered in time, so the call did not go on." + again}, false
	}
	yes := "Answered"
	if slices.ContainsFunc(request.Questions, func(q parked.Question) bool { return q.Kind != "" }) {
		yes = "Approved"
	}
	ending, taken := roundseal.Ending(decision.Ending), !decision.TakenAt.IsZero()
	switch {
	case !decision.Accepted && slices.ContainsFunc(request.Questions, func(q parked.Question) bool { return q.Kind.Required() }):
		return outcome{stopped, "Declined", "The action will not run." + mayClose}, false
	case !decision.Accepted: // the handler runs again, and sees the no
		return outcome{stopped, "Declined", "Your answer is no. Go back to your assistant to see what it does next."}, false
	case ending == roundseal.EndingFinished:
		return outcome{good, yes + " and carried out", "The call has finished." + mayClose}, false
	case ending == roundseal.EndingFailed:
		return outcome{trouble, yes + ", but the call failed", "It ended with an error. Part of it may have happened, so check before it is tried again."}, false
	case ending == roundseal.EndingPaused:
		return outcome{neutral, yes + ", and there is another question",
			"The call has not finished." + next(" Go back to your assistant for the next step.", mayClose)}, false
	case taken && ending == "" && time.Since(decision.TakenAt) < runningFor:
		return outcome{good, yes + ", and now running", "The call has started." + mayClose}, true
	case taken:
		return outcome{trouble, yes + ", but the outcome is unknown",
			"The call started, and has not reported back. It may still be running. Check whether it happened before it is tried again."}, ending == ""
	case request.Expired():
		return outcome{late, yes + ", but not used in time", "There is no record that the call came back for this answer before it expired." + again}, false
	}
	return outcome{good, yes, next("Go back to your assistant. If it does not go on by itself, ask it to try again before this expires.",
		"Tell whoever made the request. It runs when their assistant tries again, which must be before this expires.")}, true
}

// awaitEnding gives the call that waits behind a local page a moment to finish, so
// that the page after a click can already say that it has.
func (x *exchange) awaitEnding(link string, decision *parked.Decision) *parked.Decision {
	for x.lot.Terms().Local && decision != nil && decision.Accepted && decision.Ending == "" && time.Since(decision.Time).Abs() < endingPatience {
		time.Sleep(endingPatience / 10)
		_, later, _ := x.lot.Open(x.r.Context(), link)
		if later == nil {
			break
		}
		decision = later
	}
	return decision
}
