package web

import (
	"slices"
	"time"

	"github.com/roundseal/roundseal/internal/approval"
	"github.com/roundseal/roundseal/internal/format/kept"
	"github.com/roundseal/roundseal/internal/format/parked"
	"github.com/roundseal/roundseal/internal/history"
)

// reloadFor is how long into a round its page goes on reloading itself.
const reloadFor = time.Minute

// checkPatience is how long the page after a form waits for a call to check the answer.
// One that is waiting notices a click within that.
const checkPatience = 500 * time.Millisecond

// A tone is the icon and the colour of an outcome.
type tone string

const (
	good    tone = "good"
	stopped tone = "stopped"
	neutral tone = "neutral"
	waiting tone = "waiting"
	late    tone = "late"
	locked  tone = "locked"
	trouble tone = "trouble"
)

// An outcome says what happened, and what to do next.
type outcome struct {
	Tone          tone
	Title, Advice string
}

const (
	titleLost      = "This request is no longer valid"
	advicePastAYes = " " + history.TextPastAYes + ", so check before it is tried again."
)

// outcomeOf describes a request that the reader cannot answer now, and claims only what
// the records show. Own is set if the reader made the call, and linked if the page leads
// on to that call's next. Pending is set if there may be more to tell later.
func outcomeOf(request *approval.Request, status approval.Status, own, linked bool) (_ outcome, pending bool) {
	to := func(caller, others string) string {
		if own {
			return caller
		}
		return others
	}
	again := to(" If you still want it, ask your assistant to try again.", " Whoever made the request can make it again.")
	var pastAYes string
	if status.Round.PastAYes {
		again, pastAYes = advicePastAYes, advicePastAYes
	}
	switch {
	case status.State == approval.Open:
		return outcome{waiting, "Waiting for an approver", "Nothing has run yet, since someone else has to approve your request. " +
			"You can pass this link to them. Once they have answered, ask your assistant to try again."}, false
	case status.State == approval.Withdrawn:
		return outcome{stopped, "Withdrawn", to("You took this request back", "Whoever made this request took it back") + ", so the action will not run." + pastAYes}, false
	case status.State == approval.Expired && time.Since(request.ExpiresAt) > history.Linger: // an earlier release keeps no answer for longer
		return outcome{late, "This request has expired", "There is no record of an answer." + again}, false
	case status.State == approval.Expired:
		return outcome{late, "This request has expired", "Nobody answered in time, so the call did not go on." + again}, false
	case status.State == approval.Lost && status.Decision != nil:
		return outcome{trouble, titleLost, "No call can find it any more, so its answer will not be used. If the call is made again, it starts from the beginning."}, false
	case status.State == approval.Lost:
		return outcome{late, titleLost, "No call can find it any more, so it takes no answer." + again}, false
	case status.Decision.Canceled && request.EndsOn(status.Decision):
		return outcome{stopped, "Canceled", "The prompt to open this page was refused in the assistant, so the action will not run." + again}, false
	case request.EndsOn(status.Decision):
		return outcome{stopped, "Declined", "The action will not run."}, false
	}

	answered, finished, partly := "Answered", good, " Part of it may have happened, so check before it is tried again."
	if !status.Decision.Accepted { // the handler runs again, and sees the no
		if answered, finished, partly = "Declined", neutral, ""; status.Decision.Canceled {
			answered = "Canceled"
		}
	} else if request.Decisions() != nil {
		answered = "Approved"
	}
	switch round := status.Round; {
	case status.State == approval.Declined:
		return outcome{stopped, answered, "Your answer is no. Go back to your assistant to see what it does next."}, !request.Expired()
	case status.State == approval.Lapsed:
		return outcome{late, answered + ", but not used in time", "There is no record that the call came back for this answer before it expired." + again}, false
	case status.Again.Why != "":
		return notTaken(status, linked), false
	case status.State == approval.Approved && needsCheck(request):
		return outcome{waiting, answered + ", but not checked yet", "Your answer has not been checked yet, and nothing has run. " +
			"Go back to your assistant. If it does not go on by itself, ask it to try again before this expires. If the answer does not pass, you are asked again."}, true
	case status.State == approval.Approved:
		return outcome{waiting, answered + ", and waiting for the call", "Nothing has run yet. " +
			to("Go back to your assistant. If it does not go on by itself, ask it to try again before this expires.",
				"Tell whoever made the request. It runs when their assistant tries again, which must be before this expires.")}, true
	case round.State == history.Running && round.ID == request.TokenID && status.Decision.Accepted && hasVisit(request):
		return outcome{waiting, answered + ", and being checked", "The call first checks that the step on the other site is finished. If it is, the call goes on, and if not, you are asked again."}, true
	case round.State == history.Running:
		return outcome{waiting, answered + ", and now running", "The call has started, and has not ended yet."}, true
	case round.State == history.Finished:
		return outcome{finished, answered + ", and the call has finished", to("Your assistant can tell you what it did.", "Whoever made the request can tell you what it did.")}, false
	case round.Withdrawn:
		return outcome{stopped, answered + ", but a later question was withdrawn", "The call ended at that question, and nothing after it ran." + again}, false
	case round.State == history.Failed && round.NotEntered:
		return outcome{stopped, answered + ", but the call was stopped", "It ended at a question or a check, and nothing after that ran." + again}, false
	case round.State == history.Failed:
		return outcome{trouble, answered + ", but the call failed", "It ended with an error." + partly}, false
	case round.State == history.Paused && round.Next != "" && time.Now().UnixMilli() >= round.NextExpiresAtMs:
		return outcome{late, answered + ", but a later question expired", "There is no record that the call went past that question." + again}, false
	case round.State == history.Paused && round.Ending == "" && time.Since(request.ExpiresAt) > history.Linger:
		return outcome{neutral, answered + ", and the call went on", "It had another question. How it ended is no longer on record."}, false
	case round.State == history.Paused && linked:
		return outcome{neutral, answered + ", and there is another question", "The call went on to ask more, and waits for that answer."}, false
	case round.State == history.Paused:
		return outcome{neutral, answered + ", and there is another question",
			"The call went on to ask more." + to(" Go back to your assistant for the next step.", "")}, round.Next != ""
	}
	return outcome{trouble, answered + ", but the outcome is unknown",
		"The call started, and has not said how it ended. Check whether it happened before it is tried again."}, status.Round.Ending == ""
}

// notTaken describes an answer that its call found wanting. What that call did later
// rests on another answer, and is not this page's to tell.
func notTaken(status approval.Status, linked bool) outcome {
	o := outcome{trouble, "Your answer did not fit", "It did not pass the server's check."}
	switch status.Again.Why {
	case kept.Changed:
		o.Title, o.Advice = "Approved, but it has changed since", "When the call came back, it would no longer have done what is shown here."
	case kept.NotDone:
		o.Title, o.Advice = "That step was not finished", "The server could not find that it was done."
	}
	if status.Again.Later {
		o.Advice += " The call had gone on from this answer before that, so part of it may have happened."
	} else {
		o.Advice += " So this answer was not used."
	}
	switch {
	case linked:
		o.Advice += " The question was asked again."
	case status.Round.State == history.Failed && status.Round.Again != nil:
		if o.Advice += " The call ended at this question, and nothing after that ran."; status.Round.PastAYes {
			o.Advice += advicePastAYes
		}
	default:
		o.Advice += " The assistant has the next step."
	}
	return o
}

// needsCheck reports whether request has a form or a visit, whose answer only its call can judge.
func needsCheck(request *approval.Request) bool {
	return len(request.Decisions()) < len(request.Questions)
}

func hasVisit(request *approval.Request) bool {
	return slices.ContainsFunc(request.Questions, func(q parked.Question) bool { return q.URL != "" })
}

// reloads reports whether a page that has more to tell should fetch that by itself:
// while its call runs, and once after a click, for a call that was waiting.
func reloads(status approval.Status) bool {
	if status.Round.State == history.Running {
		return time.Since(status.Round.At) < reloadFor
	}
	return time.Since(status.Decision.Time).Abs() < approval.JustNow
}

// awaitEnding gives a call that was waiting a moment to end, so that the page after
// a click can already say that it has.
func (x *exchange) awaitEnding(request *approval.Request, status approval.Status) approval.Status {
	patience := x.site.afterClick()
	if needsCheck(request) {
		patience = checkPatience
	}
	for (status.State == approval.Approved || status.Round.State == history.Running) && time.Since(status.Decision.Time).Abs() < patience {
		time.Sleep(patience / 10)
		later, err := x.lot.Show(x.r.Context(), request)
		if err != nil {
			break
		}
		status = later
	}
	return status
}
