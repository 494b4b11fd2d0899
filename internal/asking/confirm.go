package asking

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/roundseal/roundseal/internal/format/journal"
)

// maxKeptMessage is how much of an open confirmation's message the journal carries.
const maxKeptMessage = 1024

var (
	confirmSchema = json.RawMessage(`{"type":"object","properties":{"confirm":{"type":"boolean"}},"required":["confirm"]}`)
	// One client sends "cancel" for Accept with the box unticked.
	confirmSent = json.RawMessage(`{"type":"object","properties":{"confirm":{"type":"boolean","title":"Tick this box to confirm"}},"required":["confirm"]}`)
	confirmed   = json.RawMessage(`{"confirm":true}`)

	confirmMisfit = Misfit{
		Fields: []string{"confirm"},
		Notice: `The last answer did not fit: "confirm" needs true or false. Tick the box to confirm, or decline.`,
	}
)

// ErrUnrecorded is the fault of a run in which the [Witness] refused a yes. It
// says no more than that, since a handler may pass it on to the client.
var ErrUnrecorded = errors.New("ask: the confirmation could not be recorded, so it does not count")

// A Witness is told of each decision once.
type Witness interface {
	// Decided returns nil if a yes may count. The entry has its Action and Decision.
	Decided(ctx context.Context, e journal.Entry, message string) error
}

// Confirm asks for a yes in the run that ctx belongs to.
func Confirm(ctx context.Context, kind journal.Kind, key, message string) error {
	r, err := From(ctx)
	if err != nil {
		return err
	}
	q := Question{Key: key, Message: message, Kind: kind, Schema: confirmSchema, Sent: confirmSent}
	r.settleUntickedBox(key)
	answer, err := r.Recall(q)
	switch {
	case errors.Is(err, ErrDeclined) || errors.Is(err, ErrCanceled):
		_ = r.reportOnce(ctx, q) // a no stands either way
		return err
	case err != nil:
		return err
	case answer == nil:
		return r.Note(q)
	case answer.AsConfirmation() != journal.Accept:
		return r.Reject(q, confirmMisfit)
	case kind.Required() && !r.input.Claimed:
		// A replica of an earlier release has carried the yes into a reusable token.
		return r.Note(q)
	case kind == journal.Approve && !r.input.FromPage && !r.input.PlaysPages && r.isOpen(key):
		return r.Note(q)
	}
	r.Record(q, confirmed)
	return r.reportOnce(ctx, q)
}

// settleUntickedBox makes a refusal of a "false" that an earlier release, which
// marks no confirmations, asked for or recorded.
func (r *Run) settleUntickedBox(key string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	e := r.byKey[key]
	if e == nil || e.Kind != "" {
		return
	}
	answer := journal.Answer{Action: e.Action, Content: e.Value}
	if e.Unanswered() && e.arrived != nil {
		answer = *e.arrived
	}
	if answer.AsConfirmation() == journal.Decline {
		e.Action, e.Value = journal.Decline, nil
	}
}

func (r *Run) isOpen(key string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	e := r.byKey[key]
	return e == nil || e.Unanswered()
}

// reportOnce reports the decision on q, unless an earlier round has.
func (r *Run) reportOnce(ctx context.Context, q Question) error {
	r.mu.Lock()
	e := r.byKey[q.Key]
	if e == nil { // another goroutine has voided it
		r.mu.Unlock()
		return r.Note(q)
	}
	e.Kind = q.Kind
	decided := e.Entry
	r.mu.Unlock()
	if decided.Decision != "" {
		return nil
	}
	err := r.report(ctx, decided, q.Message)

	r.mu.Lock()
	defer r.mu.Unlock()
	if err != nil && !decided.Refused() {
		r.fault = ErrUnrecorded
		return r.fault
	}
	e.Decision, r.answered = journal.DecisionID(r.input.RoundID, q.Key), append(r.answered, q.Key)
	return nil
}

func (r *Run) report(ctx context.Context, e journal.Entry, message string) error {
	e.Decision = journal.DecisionID(r.input.RoundID, e.Key)
	return r.input.Witness.Decided(ctx, e, message)
}

// startOf cuts a message to what the journal carries, between characters.
func startOf(message string) string {
	return strings.ToValidUTF8(message[:min(len(message), maxKeptMessage)], "")
}
