package asking

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/roundseal/roundseal/internal/format/journal"
)

// Input is what the run of a resumed call starts from.
type Input struct {
	Journal json.RawMessage
	Answers map[string]json.RawMessage // only those that were asked for

	Scope    string
	RoundID  string
	Claimed  bool // the token was single-use
	FromPage bool // a page gave the answers
	HasPages bool // a question that the client cannot show can go to a page
	Audits   bool // a Confirm is reported too

	// Unseen, if set, reports whether the refusals among Answers came too soon after
	// a pause that was sent at this time to be a person's.
	Unseen func(sent time.Time) bool

	Witness Witness
}

// A Stop is an answer that ends the call before the handler runs.
type Stop struct {
	Key    string
	Action string // journal.Decline, journal.Cancel, or "" for neither yes nor no

	Earlier journal.Earlier // that the question's notice told of
}

// Err returns what the handler would have been told.
func (s Stop) Err() error { return refusal(s.Action) }

// The origins of a first call with no witness.
var firstOrigin, firstAuditedOrigin = origin{}, origin{input: Input{Audits: true}}

// First begins the run of a first call. Witness is nil if there can be no grant.
func First(audits bool, witness Witness) *Run {
	switch {
	case witness != nil:
		return &Run{origin: &origin{input: Input{Audits: audits, Witness: witness}}}
	case audits:
		return &Run{origin: &firstAuditedOrigin}
	}
	return &Run{origin: &firstOrigin}
}

// Start begins the run of a resumed call, and reports each no that has just arrived. If there is a
// stop, the handler must not run.
func Start(ctx context.Context, input Input) (*Run, *Stop, error) {
	doc, err := journal.Decode(input.Journal)
	if err != nil {
		return nil, nil, err
	}
	if doc.Scope != nil && *doc.Scope != input.Scope { // the client has taken the token to another server
		doc.Entries, doc.Scope = slices.DeleteFunc(doc.Entries, (*journal.Entry).IsYes), nil
	}
	if input.FromPage {
		doc.Scope = new(input.Scope)
	}
	r := &Run{origin: &origin{input: input, resumed: doc}, answers: input.Answers, answered: doc.Discarded, uses: slices.Clip(doc.Uses)}
	for _, e := range doc.Entries {
		if e.Decision != "" {
			r.answered = append(r.answered, e.Key)
		}
	}
	if input.HasPages && !input.FromPage {
		r.divert(doc)
	}
	if !slices.ContainsFunc(doc.Entries, (*journal.Entry).Unanswered) {
		for _, kept := range doc.Entries {
			r.add(&entry{Entry: *kept})
		}
		r.moving = r.unseen != nil && doc.ByHand != nil
		return r, r.unknownAction(), nil
	}

	// The pause was ask's, so its answers are not the handler's to read.
	answers := r.answers
	r.answers = doc.Carried
	var first *Stop
	for _, kept := range doc.Entries {
		e := &entry{Entry: *kept}
		r.add(e)
		if raw, ok := answers[e.Key]; ok && e.Unanswered() {
			if stop := r.receive(ctx, e, journal.ParseAnswer(raw)); first == nil {
				first = stop
			}
		}
	}
	if first == nil {
		r.moveToPage()
	}
	return r, first, nil
}

// unknownAction looks through the answers to a hand-written pause, whose handler
// might take anything but "decline" for a yes.
func (r *Run) unknownAction() *Stop {
	for key, raw := range r.answers {
		if answer := journal.ParseAnswer(raw); answer.Action != "" && !answer.Known() {
			return &Stop{Key: key}
		}
	}
	return nil
}

// receive takes in the answer to an open question. A refusal is recorded at once,
// so that it stands even if the handler never comes to that question again.
func (r *Run) receive(ctx context.Context, e *entry, answer journal.Answer) (stop *Stop) {
	action, ends := judge(e.Kind, answer)
	switch {
	case action == journal.Decline || action == journal.Cancel:
		e.Action = action
	case ends:
		e.Action = journal.Cancel
	case answer.Action == journal.Accept:
		e.arrived = &answer
	}
	if ends {
		stop = &Stop{Key: e.Key, Action: action, Earlier: e.Earlier}
	}
	if e.Kind != "" && e.Refused() {
		_ = r.report(ctx, e.Entry, startOf(e.Message)) // a no stands either way
		e.Decision = journal.DecisionID(r.input.RoundID, e.Key)
	}
	return stop
}

// judge returns what an answer says, or "" if that is unclear, and whether it ends the call.
func judge(kind journal.Kind, answer journal.Answer) (action string, ends bool) {
	if kind != "" {
		action = answer.AsConfirmation()
	} else if answer.Known() {
		action = answer.Action
	}
	return action, kind.Required() && action != journal.Accept || answer.Action != "" && !answer.Known()
}

// EndsOn reports whether this answer to a question of the run's pause will end
// the call or send the question to a page, so that the rest need not be asked.
func (r *Run) EndsOn(key string, raw json.RawMessage) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	var kind journal.Kind
	if e := r.byKey[key]; e != nil && e.noted {
		kind = e.Kind
	}
	_, ends := judge(kind, journal.ParseAnswer(raw))
	return ends
}

// ReportNoes reports the refusals among the answers to this run's pause, for a
// pause that will never resume. TokenID is that pause's.
func (r *Run) ReportNoes(ctx context.Context, witness Witness, tokenID string, answers map[string]json.RawMessage) {
	for _, e := range r.entries {
		refused := e.Entry
		if refused.Action = journal.ParseAnswer(answers[e.Key]).AsConfirmation(); e.noted && e.Kind != "" && refused.Refused() {
			refused.Decision = journal.DecisionID(tokenID, e.Key)
			_ = witness.Decided(ctx, refused, r.Journal(r.pending).FormsBefore(e.Key)) // a no stands either way
		}
	}
}

// HadAnswered reports whether the call has ever decided the confirmation with this key.
func (r *Run) HadAnswered(key string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Contains(r.answered, key) || slices.ContainsFunc(r.uses, func(use journal.Use) bool { return use.Key == key })
}

// HandlerAnswers returns the answers to the handler's own input requests.
func (r *Run) HandlerAnswers() map[string]json.RawMessage { return r.answers }
