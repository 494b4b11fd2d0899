package serve

import (
	"fmt"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/asking"
	"github.com/roundseal/roundseal/internal/format/journal"
)

// These are all the texts that a model or a user gets from us. Each says what
// happened, whether the action ran, and what to do next.
const (
	textNotRun       = "The action has not run."
	textNothingRan   = "Nothing after the question ran."
	textCallAgain    = "make the same call again with the same arguments."
	textLocalWaiting = textNotRun + " The user is being asked in their browser. Once they have answered there, " + textCallAgain
	textOthers       = "\nAn earlier request for this with other arguments is still open or answered, and does not cover this call. If you meant that one, call again with exactly its arguments."
	textPrompt       = "This needs your answer on a web page. Nothing runs until you have given it there."
	textPromptOthers = " An earlier request with other arguments does not cover this one."
	textRequestGone  = textNotRun + " Its approval request has expired or is no longer valid. If the user still wants it, " + textCallAgain
	textGateFailed   = textNotRun + " The server could not check whether it is allowed."
	textGateInTask   = textNotRun + " It needs the user's confirmation, which cannot be asked in a task. If the tool allows it, call it without a task."
	textTooLong      = textNotRun + " Its confirmation is over 16,000 characters, which is too long to show. Split it into smaller calls."
	textAlreadyStart = "This was already confirmed "
	textCaveat       = " (or the client did, without showing the question)"
	textOnlyPages    = textNotRun + " This server asks the user only on a page, and this question cannot be shown there. Tell the user."
	textOtherFlow    = textNotRun + " Another request for this same call is already waiting on a page, so the answers given here were not used. To go on with that one, " + textCallAgain
	textUnknown      = "This call was started, but its outcome is unknown: the action may or may not have happened. Check whether it did before repeating it, and tell the user."
)

func textLink(url string) string {
	return textNotRun + " Show the user this link, which they must open to answer:\n" + url + "\nOnce it is answered there, " + textCallAgain
}

func textNotAnnounced(local bool) string {
	if local {
		return textNotRun + " It needs the user's answer in a browser, but no browser could be opened. Tell the user; the server's log says why."
	}
	return textNotRun + " It needs an approval, but the approver could not be notified. To try again, " + textCallAgain
}

func textPickedUp(accepted bool) string {
	if !accepted {
		return "This call did not run: the user declined on the approval page, and another call has already taken that answer. Do not try again unless the user asks."
	}
	return "This call did not run: another call with the same arguments has already used the approval. Check its outcome before repeating it."
}

func textStopped(stop asking.Stop, onPage bool) string {
	var what string
	switch {
	case onPage:
		what = "The request was declined on the approval page."
	case stop.Action == journal.Decline:
		what = "The user declined, or the client did without showing the question."
	case stop.Action == journal.Cancel:
		what = "The user dismissed the question, or the client canceled it without showing it."
	default:
		what = "The client's answer had no yes or no in it, so it may not have shown the question."
	}
	return what + " " + textNothingRan + " Do not try again unless the user asks."
}

func textMisfits(q asking.Question) string {
	return fmt.Sprintf("The question %q got %d answers in a row that did not fit, so the call was ended. %s %s Tell the user, and do not try again unless they ask: their client may be unable to show this form.",
		q.Key, maxMisfits, q.Misfit.Notice, textNothingRan)
}

// textEnded is for the retry of a round whose reply was not kept.
func textEnded(ending roundseal.Ending) string {
	switch ending {
	case roundseal.EndingFinished:
		return "This call has already finished, but its reply was not kept. Do not repeat it."
	case roundseal.EndingFailed:
		return "This call has already finished with an error, but its reply was not kept. Do not repeat it without checking what it did."
	}
	return "This call went on to another question, which was not kept. If the user still wants it, " + textCallAgain
}

// textAlready is the notice for a yes that was given before. If its call came to
// nothing, doubt is when an earlier one was given whose call may have acted.
func textAlready(given time.Time, ending roundseal.Ending, doubt time.Time) string {
	outcome := "The outcome of that call is unknown: check before you confirm again."
	switch ending {
	case roundseal.EndingFinished:
		outcome = "That call finished, so confirming again does it a second time."
	case roundseal.EndingFailed:
		outcome = "That call failed."
	case roundseal.EndingPaused:
		outcome = "That call stopped at a later question."
	}
	if doubt.Before(given) && !doubt.IsZero() {
		outcome += " But an earlier one, confirmed " + howLong(time.Since(doubt)) + " ago, finished or may have."
	}
	return textAlreadyStart + howLong(time.Since(given)) + " ago. " + outcome
}

func howLong(d time.Duration) string {
	switch {
	case d < 2*time.Second:
		return "1 second"
	case d < 2*time.Minute:
		return fmt.Sprintf("%d seconds", d/time.Second)
	case d < 2*time.Hour:
		return fmt.Sprintf("%d minutes", d/time.Minute)
	}
	return fmt.Sprintf("%d hours", d/time.Hour)
}
