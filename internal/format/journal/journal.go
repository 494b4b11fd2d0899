// Package journal is the JSON in which a token carries what package ask has
// asked and learned in one call.
package journal

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/roundseal/roundseal/internal/format/arghash"
	"github.com/roundseal/roundseal/internal/format/kept"
	"github.com/roundseal/roundseal/internal/format/record"
)

const version = 1

// A Document is the journal as it travels in a token. Tokens in flight must open
// in every later release. So a member may be added if the journal is still safe
// when a replica of an earlier release drops it, and any other change, also to a
// fingerprint, needs a new version. The first release knows only Entries, with their
// Key, Shown, Action and Value, and Carried, so no yes depends on the others alone.
type Document struct {
	Version int      `json:"v"`
	Entries []*Entry `json:"entries,omitempty"`

	// Carried holds the answers to a hand-written pause while ask's own
	// questions are out, so that the handler runs again with the same input.
	Carried map[string]json.RawMessage `json:"carried,omitempty"`

	// Forms holds the keys of the forms with a field that this pause sent to a
	// client, if there are pages to fall back on.
	Forms []string `json:"forms,omitempty"`

	// Discarded holds the keys of confirmations whose yes this call had and lost,
	// so that it is not taken for an earlier call's.
	Discarded []string `json:"discarded,omitempty"`

	// Followed is set once a page has answered in this call, and so will want to
	// know how its later rounds end.
	Followed bool `json:"followed,omitempty"`

	// SentAtMs is when this pause went to a client that may refuse it unseen, if a
	// page could take it instead. Without it, a refusal stands.
	SentAtMs int64 `json:"sentAtMs,omitempty"`

	// ByHand then holds the questions of a hand-written pause, so that they can move
	// to the page with no further run.
	ByHand []Elicitation `json:"byHand,omitempty"`

	// Uses are those of grants that this call has had audited.
	Uses []Use `json:"uses,omitempty"`

	// Scope is that of the page which has answered in this call, and may be empty. In
	// another, no yes counts.
	Scope *string `json:"scope,omitempty"`
}

// A Use keeps a call of several rounds from being audited for a grant more than
// once. It allows nothing: the grant itself is read in every round.
type Use struct {
	Key      string `json:"key"`
	Grant    string `json:"grant"`    // the id of the yes that gave it
	Decision string `json:"decision"` // the id of the use
}

// An Elicitation is a form or, if URL is set, a page to visit.
type Elicitation struct {
	Key     string          `json:"key"`
	Message string          `json:"message"`
	URL     string          `json:"url,omitempty"`
	Schema  json.RawMessage `json:"schema,omitempty"`
}

// An Entry is a question or a memo, in the order first met.
type Entry struct {
	Key string `json:"key"`
	// Shown is a question's [Fingerprint], to which parked.Terms.Bind adds the terms of an
	// approve.Question. It is empty for a memo.
	Shown string `json:"shown,omitempty"`
	// Action is empty until a question has a valid answer.
	Action string          `json:"action,omitempty"`
	Value  json.RawMessage `json:"value,omitempty"`

	Kind Kind `json:"kind,omitempty"`
	// Message is the first 1,024 bytes of an open confirmation's, for the report of a no.
	// It is whole for a Require that may have to move from the client to a page.
	Message string `json:"message,omitempty"`
	// Decision is the id under which the yes or no was reported.
	Decision string `json:"decision,omitempty"`
	// Misfits counts the answers in a row that did not fit, or were to previews that then changed.
	Misfits int     `json:"misfits,omitempty"`
	Earlier Earlier `json:"earlier,omitzero"`
}

// Earlier is what an open confirmation knows of earlier answers to the same thing.
type Earlier struct {
	// Time is that of the last yes, Round the id of the token that brought it, and
	// Ending the history.State of its call when the question was asked.
	Time   time.Time `json:"time,omitzero"`
	Round  string    `json:"round,omitempty"`
	Ending string    `json:"ending,omitempty"`

	// Own is set if that yes was given in this same call, and so is no news.
	Own bool `json:"own,omitempty"`

	// Acted is the time of the last yes before that one whose call may have acted.
	Acted time.Time `json:"acted,omitzero"`

	// Declined is the time of the last no, if that came after the yes. Withdrawn is set
	// if that was a withdrawal. Said is in no token.
	Declined  time.Time `json:"declined,omitzero"`
	Withdrawn bool      `json:"withdrawn,omitempty"`
	Said      kept.Said `json:"said,omitzero"`
}

// Unanswered reports whether e is a question that is still open.
func (e *Entry) Unanswered() bool { return e.Shown != "" && e.Action == "" }

// IsYes reports whether e is a confirmation whose yes has counted.
func (e *Entry) IsYes() bool { return e.Kind != "" && e.Action == Accept && e.Decision != "" }

// Refused reports whether e is a question that the user said no to.
func (e *Entry) Refused() bool { return e.Action == Decline || e.Action == Cancel }

// A Kind tells the confirmations apart. It is empty for any other entry.
type Kind string

// The kinds of confirmation.
const (
	Confirm Kind = "confirm" // the handler sees a no
	Require Kind = "require" // a no ends the call
	Approve Kind = "approve" // a Require that only a page can answer
)

// Required reports whether anything but a yes ends the call.
func (k Kind) Required() bool { return k == Require || k == Approve }

// Fingerprint stands for a question as the handler asked it.
func Fingerprint(kind Kind, message, url string, schema []byte) string {
	if kind == Approve { // so that no yes from a client can pass for it
		return record.Digest(message, url, string(schema), string(kind))
	}
	return record.Digest(message, url, string(schema))
}

// DecisionID names the decision on the question with this key in the token with this id.
func DecisionID(tokenID, key string) string { return record.Digest(tokenID, key)[:22] }

// Decisions returns the id of each yes in d, and of each that the token with this id may bring.
func (d Document) Decisions(tokenID string) (ids []string) {
	for _, e := range d.Entries {
		if e.Kind != "" && !e.Refused() {
			ids = append(ids, cmp.Or(e.Decision, DecisionID(tokenID, e.Key)))
		}
	}
	for _, use := range d.Uses {
		ids = append(ids, use.Decision)
	}
	return ids
}

// HadAYes reports whether a yes has counted in the call.
func (d Document) HadAYes() bool {
	return len(d.Discarded) > 0 || len(d.Uses) > 0 || slices.ContainsFunc(d.Entries, (*Entry).IsYes)
}

// FormsBefore returns a digest of the forms that were filled in before the question with this key.
func (d Document) FormsBefore(key string) string {
	if at := slices.IndexFunc(d.Entries, func(e *Entry) bool { return e.Key == key }); at >= 0 {
		return Forms(d.Entries[:at])
	}
	return Forms(d.Entries)
}

// Forms returns a digest of the filled-in forms among entries, in whichever order those are.
func Forms(entries []*Entry) string {
	var forms []string
	for _, e := range entries {
		if e.Shown != "" && e.Kind == "" && e.Action == Accept && len(e.Value) > 0 {
			forms = append(forms, record.Digest(e.Key, arghash.Sum(e.Value)))
		}
	}
	slices.Sort(forms)
	return record.Digest(forms...)
}

// Decode reads a journal.
func Decode(text json.RawMessage) (Document, error) {
	var doc Document
	if len(text) == 0 {
		return doc, nil
	}
	if json.Unmarshal(text, &doc) != nil || slices.Contains(doc.Entries, nil) || doc.Version != version {
		return Document{}, errors.New("the token's journal is not one that this release can read: run the same release on every replica")
	}
	return doc, nil
}

// Encode is the inverse of [Decode]. An empty journal is nil.
func (d Document) Encode() (json.RawMessage, error) {
	if len(d.Entries) == 0 && len(d.Forms) == 0 && len(d.Uses) == 0 && !d.Followed && d.SentAtMs == 0 {
		return nil, nil
	}
	d.Version = version
	return Marshal(d)
}

// Marshal is json.Marshal without the escapes for HTML, which can make a value
// six times as long.
func Marshal(value any) (json.RawMessage, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSpace(out.Bytes()), err
}
