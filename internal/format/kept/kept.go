// Package kept is the value of the record that says what became of a resumed round:
//
//	{"v": 1, "ending": string, "answers": string, "next": string, "nextExpiresAtMs": integer} LF reply
//
// The reply is the adapter's, and may be empty. Records must open in every later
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

	// Next is the id of the token that the round paused with.
	Next            string `json:"next,omitempty"`
	NextExpiresAtMs int64  `json:"nextExpiresAtMs,omitempty"`

	Reply []byte `json:"-"`
}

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
