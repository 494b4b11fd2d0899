package asking

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/roundseal/roundseal/internal/format/journal"
	"github.com/roundseal/roundseal/internal/format/kept"
	"github.com/roundseal/roundseal/internal/format/parked"
)

// MaxShownMessage is the longest Require, in characters, that a client is trusted to show whole.
const MaxShownMessage = 16_000

// ErrTooLarge is for a rule to refuse arguments that neither a client nor a page could show.
var ErrTooLarge = errors.New("the arguments are too large to confirm")

// MaxKeptMessage is how much of an open confirmation's message the journal carries
// unless it is given the whole, and how much the report of a no has.
const MaxKeptMessage = 1024

var (
	confirmSchema = json.RawMessage(`{"type":"object","properties":{"confirm":{"type":"boolean"}},"required":["confirm"]}`)
	// One client sends "cancel" for Accept with the box unticked. Another preselects
	// true unless there is a default.
	confirmSent = json.RawMessage(`{"type":"object","properties":{"confirm":{"type":"boolean","title":"Tick this box to confirm","default":false}},"required":["confirm"]}`)
	confirmed   = json.RawMessage(`{"confirm":true}`)

	confirmMisfit = Unfit(`"confirm" needs true or false. Tick the box to confirm, or decline.`, "confirm")
)

// ErrUnrecorded is the fault of a run in which the [Witness] refused a yes. It
// says no more than that, since a handler may pass it on to the client.
var ErrUnrecorded = errors.New("ask: the confirmation could not be recorded, so it does not count")

// A Witness is told of each decision once, and knows of earlier calls.
type Witness interface {
	// Decided returns nil if a yes may count. The entry has its Action, Message and
	// Decision. Forms is the digest of those that were filled in before it was asked.
	Decided(ctx context.Context, e journal.Entry, forms string) error

	// Granted returns the grant that covers q in this call, or nil. Forms is as for Decided.
	Granted(ctx context.Context, q Question, forms string) *Grant

	// Inherit returns the id to make an idempotency key from, given that of the call's own yes.
	Inherit(ctx context.Context, yes, forms string) (string, error)
}

func confirmation(kind journal.Kind, key, message string) Question {
	return Question{Key: key, Message: message, Kind: kind, Schema: confirmSchema, Sent: confirmSent}
}

// Confirm asks for a yes in the run that ctx belongs to.
func Confirm(ctx context.Context, kind journal.Kind, key, message string) error {
	return confirm(ctx, confirmation(kind, key, message))
}

// Approve is Confirm for an approve.Question.
func Approve(ctx context.Context, key, message string, terms parked.Terms) error {
	q := confirmation(journal.Approve, key, message)
	q.Terms = &terms
	return confirm(ctx, q)
}

func confirm(ctx context.Context, q Question) error {
	r, err := From(ctx)
	if err != nil {
		return err
	}
	r.settleUntickedBox(q.Key)
	outdated, asked := r.outdatedYes(q), r.wasAsked(q.Key) // which Recall may discard
	answer, err := r.Recall(q)
	switch {
	case errors.Is(err, ErrDeclined) || errors.Is(err, ErrCanceled):
		_ = r.reportOnce(ctx, q) // a no stands either way
		return err
	case err != nil:
		return err
	case answer == nil && !asked && q.Terms != nil && q.Terms.GrantFor > 0:
		return r.passByGrant(ctx, q)
	case answer == nil:
		return r.Reject(q, outdated)
	case answer.AsConfirmation() != journal.Accept:
		return r.Reject(q, confirmMisfit)
	case q.Kind.Required() && !r.input.Claimed:
		// A replica of an earlier release has carried the yes into a reusable token.
		return r.Note(q)
	case q.Kind == journal.Approve && !r.input.FromPage && r.isOpen(q.Key):
		return r.Note(q)
	}
	r.Record(q, confirmed)
	return r.reportOnce(ctx, q)
}

// outdatedYes returns a misfit if q is an approve.Question that has changed since its yes.
func (r *Run) outdatedYes(q Question) Misfit {
	if q.Terms == nil {
		return Misfit{}
	}
	shown := q.fingerprint()
	r.mu.Lock()
	defer r.mu.Unlock()
	e := r.byKey[q.Key]
	if e == nil || e.Kind != journal.Approve || e.Shown == shown || e.arrived == nil && e.Action != journal.Accept {
		return Misfit{}
	}
	return Misfit{Why: kept.Changed, InARow: e.Misfits, Notice: "What this would do has changed since it was approved, so that yes does not count. Check it again."}
}

// settleUntickedBox turns {"action":"accept","content":{"confirm":false}} into a
// no. Start does that for an entry with a Kind, but the first release wrote none.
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
	e.Decision, e.Message = journal.DecisionID(r.input.RoundID, e.Key), message
	return r.input.Witness.Decided(ctx, e, r.resumed.FormsBefore(e.Key))
}

// startOf cuts a message to what the journal carries, between characters.
func startOf(message string) string {
	return strings.ToValidUTF8(message[:min(len(message), MaxKeptMessage)], "")
}
