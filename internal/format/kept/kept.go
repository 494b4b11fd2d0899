// Package kept is the values of the records that say what became of a call. That
// of a [Round] is its JSON, a line feed and the reply, which may be empty. Records must open in every later
// release, so members may be added, and any other change needs a new "v".
package kept

import (
	"bytes"
	"encoding/json"
)

const version = 1

// A Round is what is known of one resumed round.
type Round struct {
	Version int `json:"v"`

	// Ending is a roundseal.Ending. It is empty while the handler runs.
	Ending string `json:"ending,omitempty"`

	// Answers is the hash of the answers that the round was given.
	Answers string `json:"answers"`

	// Next is the id of the token that the round paused with. A round that failed
	// has one if it sealed a pause that it may not have delivered.
	Next            string `json:"next,omitempty"`
	NextExpiresAtMs int64  `json:"nextExpiresAtMs,omitempty"`
	NextOnPage      bool   `json:"nextOnPage,omitempty"` // that token waits at a page
	NextLink        string `json:"nextLink,omitempty"`   // of that page

	// Again has the key of each question whose answer the round did not take, and why.
	Again map[string]Again `json:"again,omitempty"`

	// RenewedAtMs is when the lease was last renewed, and zero if there is none.
	StartedAtMs int64 `json:"startedAtMs,omitempty"`
	RenewedAtMs int64 `json:"renewedAtMs,omitempty"`
	EndedAtMs   int64 `json:"endedAtMs,omitempty"`

	// NotEntered is set if the round failed before its handler was entered, or at
	// one of the handler's questions.
	NotEntered bool `json:"notEntered,omitempty"`

	// PastAYes is set beside NotEntered if the call had gone on from a yes before that.
	PastAYes bool `json:"pastAYes,omitempty"`

	// Withdrawn is set beside NotEntered if no call claimed the token, but its caller's withdrawal.
	// Comment came with that, so that whoever reports it has all of it.
	Withdrawn bool   `json:"withdrawn,omitempty"`
	Comment   string `json:"comment,omitempty"`

	// Decisions has the id of each confirmation that the round rests on.
	Decisions []string `json:"decisions,omitempty"`

	Reply []byte `json:"-"`
}

// Again is why a question is asked again, although it had an answer.
type Again string

// The reasons to ask again.
const (
	Unfit   Again = "unfit"    // the answer did not pass a check
	Changed Again = "changed"  // the yes was to an approve.Question that is now another
	NotDone Again = "not-done" // the visit was not finished
)

// Encode returns the record's value.
func (r Round) Encode() []byte {
	r.Version = version
	header, _ := json.Marshal(r) // strings and integers cannot fail
	return append(append(header, '\n'), r.Reply...)
}

// Decode is the inverse of Encode. The reply points into value.
func Decode(value []byte) (r Round, ok bool) {
	header, reply, found := bytes.Cut(value, []byte("\n"))
	if !found || json.Unmarshal(header, &r) != nil || r.Version != version {
		return Round{}, false
	}
	if len(reply) > 0 {
		r.Reply = reply
	}
	return r, true
}
