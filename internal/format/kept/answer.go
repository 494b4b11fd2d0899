package kept

import (
	"encoding/json"
	"time"
)

// An Answer is the value of the record that says how a question was last answered.
type Answer struct {
	Version int       `json:"v"`
	Time    time.Time `json:"time,omitzero"`   // of the last yes
	Round   string    `json:"round,omitempty"` // the id of the token that brought it; none for a grant's use in a first round

	// Acted is the time of the last earlier yes whose call may have acted.
	Acted time.Time `json:"acted,omitzero"`

	// Declined is the time of the last no, if that came after the yes. Withdrawn is set
	// if that was a withdrawal.
	Declined  time.Time `json:"declined,omitzero"`
	Withdrawn bool      `json:"withdrawn,omitempty"`
	Said      Said      `json:"said,omitzero"`

	// Copy marks a record.Yes that is also a record.Answer, where it is found more exactly.
	Copy bool `json:"copy,omitempty"`
}

// Said is who gave a no on a page, and what they wrote with it.
type Said struct {
	Issuer  string `json:"issuer,omitempty"`
	Subject string `json:"subject,omitempty"`
	Comment string `json:"comment,omitempty"`
}

// Encode returns the record's value.
func (a Answer) Encode() []byte {
	a.Version = version
	value, _ := json.Marshal(a) // the times are about the present
	return value
}

// DecodeAnswer is the inverse of [Answer.Encode]. What it cannot read is no answer.
func DecodeAnswer(value []byte) (a Answer) {
	if json.Unmarshal(value, &a) != nil || a.Version != version {
		return Answer{}
	}
	return a
}

// An Action is the value of the record behind ask.IdempotencyKey.
type Action struct {
	Version int   `json:"v"`
	Uses    []Use `json:"uses"` // the last 32, oldest first
}

// A Use is one call's key.
type Use struct {
	Yes   string `json:"yes"`   // the id of the call's own yes
	ID    string `json:"id"`    // what its key is made from: Yes, or an earlier call's
	Round string `json:"round"` // the id of the token in whose round it last took the key
}

// Encode returns the record's value.
func (a Action) Encode() []byte {
	a.Version = version
	value, _ := json.Marshal(a) // strings cannot fail
	return value
}

// DecodeAction is the inverse of [Action.Encode].
func DecodeAction(value []byte) (a Action, ok bool) {
	ok = json.Unmarshal(value, &a) == nil && a.Version == version && len(a.Uses) > 0
	return a, ok
}
