//go:build unix

package main

import (
	"regexp"
	"strings"

	"github.com/roundseal/roundseal/internal/testkit/rawclient"
)

const internalError = -32603

// An end is what an attempt left its client with. Of the replies to a race, the
// one that comes last in this list counts.
type end int

const (
	endNone end = iota // the reply has a link, or is of no use yet

	// After these two the user tries again.
	endUnknown
	endFailed // the bank got no key

	endLost     // the reply did not come, and the call is not safe to send again
	endFinished // the call is known to have finished, but not its receipt
	endQuoted   // a later call quotes the receipt
	endResult
	endNotRun
	endWithdrawn
	endOther
)

func (e end) leavesItOpen() bool { return e == endUnknown || e == endFailed }

// These are the parts of the server's texts that the client acts on.
const (
	saysUnknown  = "outcome is unknown"
	saysFailed   = "That call already ran, and failed"
	saysFinished = "That call already ran, and finished"
	saysDeclined = "Nothing after the question ran"
	saysNoTaken  = "another call has already taken that answer" // of a no on a page
	saysWithdrew = "the user withdrew its approval request"
	saysEarlier  = "Tell the user about an earlier call"

	saysRunning      = "call is still running"
	saysNoRecordYet  = "has no record yet"
	saysCannotLookUp = "cannot look up right now"
	saysCrowded      = "calls are already waiting for an approval"
)

var (
	linkPattern    = regexp.MustCompile(`http://\S+`)
	receiptPattern = regexp.MustCompile(`(?:^|The result of that earlier call was: ")` + receiptPrefix + `(\w+)`)
)

// receiptIn returns the receipt that a text is or quotes, or "".
func receiptIn(text string) string {
	if match := receiptPattern.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}

func endOf(reply rawclient.Response) end {
	text := reply.Text()
	says := func(part string) bool { return strings.Contains(text, part) }
	switch {
	case !reply.Result.IsError && strings.HasPrefix(text, receiptPrefix):
		return endResult
	case !reply.Result.IsError:
		return endOther
	case receiptIn(text) != "":
		return endQuoted
	case linkPattern.MatchString(text):
		return endNone
	case says(saysUnknown):
		return endUnknown
	case says(saysFailed), strings.HasPrefix(text, noKeyPrefix):
		return endFailed
	case says(saysFinished):
		return endFinished
	case says(saysWithdrew):
		return endWithdrawn
	case says(saysDeclined), says(saysNoTaken):
		return endNotRun
	}
	return endOther
}

// comeBack reports whether the same request is worth sending again in a moment.
func comeBack(reply rawclient.Response) bool {
	text := reply.Text()
	return reply.Error.Code == internalError || strings.Contains(text, saysCannotLookUp) || strings.Contains(text, saysCrowded) ||
		strings.Contains(text, saysNoRecordYet) || strings.Contains(text, saysRunning) && !linkPattern.MatchString(text)
}
