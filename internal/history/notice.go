package history

import (
	"strings"
	"time"

	"github.com/roundseal/roundseal/internal/format/journal"
)

// Notice tells a person how a question was answered before. Round is what became
// of the last yes. It is empty if there is nothing to tell.
func Notice(earlier journal.Earlier, round Round, zone *time.Location) string {
	if earlier.Own {
		return ""
	}
	var sentences []string
	if !earlier.Time.IsZero() {
		// A replica of an earlier release knows a notice by "This was already confirmed".
		sentences = append(sentences, "This was already confirmed "+Clock(earlier.Time, zone)+".", outcomes(round))
		// If it paid at 10:00 and failed at 10:05, "that call failed" alone would invite a second payment.
		if !earlier.Acted.IsZero() && round.State != Finished {
			sentences = append(sentences, "But an earlier one, confirmed "+Clock(earlier.Acted, zone)+", finished or may have.")
		}
	}
	if earlier.Withdrawn {
		sentences = append(sentences, "An earlier request for this was withdrawn "+Clock(earlier.Declined, zone)+".")
	} else if !earlier.Declined.IsZero() {
		sentences = append(sentences, "This was last declined "+Clock(earlier.Declined, zone)+".")
	}
	return strings.Join(sentences, " ")
}

// TextPastAYes is for a round that has PastAYes: the bill may be paid, although the tip was declined.
const TextPastAYes = "What was approved before that may have been done"

func outcomes(round Round) string {
	switch round.State {
	case Running:
		return "That call is still running, so confirming again may do it a second time."
	case Finished:
		return "That call finished, so confirming again does it a second time."
	case Failed:
		const stopped = "That call failed at a question or a check, and nothing after that ran."
		if round.PastAYes {
			return stopped + " " + TextPastAYes + "."
		}
		if round.NotEntered {
			return stopped
		}
		return "That call failed, perhaps after doing part of it."
	case Paused:
		return "That call stopped at a later question."
	case Unknown:
		return "The outcome of that call is unknown: check before you confirm again."
	}
	return "How that call ended is not on record: check before you confirm again."
}

// Clock says when something was, in words that still hold hours later.
func Clock(t time.Time, zone *time.Location) string {
	return t.In(zone).Format("on 2 Jan 2006 at 15:04 MST")
}
