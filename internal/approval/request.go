package approval

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/format/journal"
	"github.com/roundseal/roundseal/internal/format/parked"
	"github.com/roundseal/roundseal/internal/format/record"
	"github.com/roundseal/roundseal/internal/storehint"
)

// pollInterval lets a waiting call go on well within half a second of the click.
const pollInterval = 200 * time.Millisecond

// ErrExpired is the error for a decision that comes too late.
var ErrExpired = errors.New("the request has expired")

// A Request is a parked pause, and the link that leads to it.
type Request struct {
	parked.Request
	Link string
}

func newRequest(call roundseal.Call, round *roundseal.Round, token string, questions []parked.Question) *parked.Request {
	request := &parked.Request{
		Method: call.Method, ProtocolVersion: call.ProtocolVersion, Target: call.Target, Arguments: call.Arguments,
		Caller: (*parked.Person)(call.Principal), Token: token, Questions: questions,
	}
	request.TokenID, request.ExpiresAt = round.Next()
	request.ExpiresAt = request.ExpiresAt.Truncate(time.Millisecond) // as in the token
	if caller := call.Principal; caller != nil {
		request.Owner = record.Digest(caller.Issuer, caller.Subject)
	}
	return request
}

// Call returns a copy of the call, with no token.
func (r *Request) Call() roundseal.Call {
	call := roundseal.Call{Method: r.Method, ProtocolVersion: r.ProtocolVersion, Target: r.Target, Arguments: append([]byte(nil), r.Arguments...)}
	if r.Caller != nil {
		call.Principal = new(roundseal.Principal(*r.Caller))
	}
	return call
}

// IsCaller reports whether person has the caller's issuer and subject.
func (r *Request) IsCaller(person roundseal.Principal) bool {
	return r.Owner == record.Digest(person.Issuer, person.Subject)
}

// IsApproval reports whether the request is an approve.Require, which is parked alone.
func (r *Request) IsApproval() bool {
	return len(r.Questions) == 1 && r.Questions[0].Kind == journal.Approve
}

// Expired reports whether it is too late to decide.
func (r *Request) Expired() bool { return !time.Now().Before(r.ExpiresAt) }

// Answers returns the decision as the answers of an elicitation client.
func (r *Request) Answers(decision *parked.Decision) map[string]json.RawMessage {
	answers := make(map[string]json.RawMessage, len(r.Questions))
	for _, q := range r.Questions {
		answer := journal.Answer{Action: journal.Accept, Content: decision.Contents[q.Key]}
		switch {
		case !decision.Accepted:
			answer = journal.Answer{Action: journal.Decline}
		case q.Kind != "":
			answer.Content = json.RawMessage(`{"confirm":true}`)
		}
		answers[q.Key], _ = journal.Marshal(answer) // the contents came from JSON
	}
	return answers
}

// Open returns the request behind a link, or nil, and its decision, or nil.
// An error means that the store could not tell.
func (l *Lot) Open(ctx context.Context, link string) (*Request, *parked.Decision, error) {
	stored, err := l.requests.Get(ctx, l.id(link))
	request := parked.Decode[parked.Request](stored.Value)
	if request == nil || len(request.Questions) == 0 {
		return nil, nil, err
	}
	decided, err := l.decisions.Get(ctx, l.id(link))
	decision := parked.Decode[parked.Decision](decided.Value)
	if err != nil || decided.Version != nil && decision == nil {
		return nil, nil, err // a decision that cannot be read must not be made again
	}
	return &Request{Request: *request, Link: link}, decision, nil
}

// Decide makes proposal the request's decision, unless it has one: the first
// stands. It returns the one that stands and whether that is this one, and reports
// a no to the guard's Audit. The caller has checked who may decide, and the
// contents. After an error other than [ErrExpired], only Open can tell whether the
// decision was stored.
func (l *Lot) Decide(ctx context.Context, request *Request, proposal parked.Decision) (standing *parked.Decision, ours bool, _ error) {
	if request.Expired() {
		return nil, false, ErrExpired
	}
	call := request.Call()
	ctx = storehint.For(context.WithoutCancel(ctx), call.Principal, storehint.Vital)
	proposal.Time = time.Now()
	value, err := parked.Encode(&proposal)
	if err != nil {
		return nil, false, err
	}
	_, ours, err = l.decisions.Swap(ctx, l.id(request.Link), roundseal.Record{}, value, time.Until(request.ExpiresAt)+linger)
	if !ours {
		if standing, _ = l.decision(ctx, request.Link); standing == nil {
			return nil, false, errors.Join(errors.New("roundseal: cannot tell whether the decision was stored"), err)
		}
		// A write that seemed to fail may have gone through.
		if ours = err != nil && standing.Time.Equal(proposal.Time); !ours {
			return standing, false, nil
		}
		// Being readable is not being safe: the write may have failed for want of a replica.
		if err := l.editDecision(ctx, request, func(*parked.Decision) bool { return true }); err != nil {
			return nil, false, err
		}
	}
	l.ReportNo(ctx, request, &proposal)
	// This only makes room for another request, so a failure loses nothing.
	_ = l.editEntry(ctx, call.Principal, request.Link, func(e *parked.Entry) bool {
		e.Answered = true
		return true
	})
	return &proposal, true, nil
}

// ReportNo gives a refusal to the guard's Audit, unless that has been done. Decide
// calls it, since no call may come to collect the no, and so does that call, in
// case Decide was cut short.
func (l *Lot) ReportNo(ctx context.Context, request *Request, decision *parked.Decision) {
	if decision.Accepted || decision.Reported {
		return
	}
	first := false
	err := l.editDecision(context.WithoutCancel(ctx), request, func(stored *parked.Decision) bool {
		first, stored.Reported = !stored.Reported, true
		return first
	})
	if !first && err == nil { // in doubt, a report too many is better than none
		return
	}
	for _, q := range request.Questions {
		if q.Kind.Required() || q.Kind != "" && l.guard.Audits() {
			_ = l.guard.Audit(ctx, roundseal.Decision{ // a no stands either way
				ID: journal.DecisionID(request.TokenID, q.Key), Time: decision.Time, Call: request.Call(), Key: q.Key, Message: q.Message,
				Verdict: roundseal.VerdictDeclined, OnPage: true, Approver: (*roundseal.Principal)(decision.Approver),
			})
		}
	}
}

func (l *Lot) decision(ctx context.Context, link string) (*parked.Decision, error) {
	stored, err := l.decisions.Get(ctx, l.id(link))
	return parked.Decode[parked.Decision](stored.Value), err
}

// Await returns the request's decision, or nil if there is none by the deadline
// or ctx ends. It waits through an outage of the store.
func (l *Lot) Await(ctx context.Context, request *Request, deadline time.Time) *parked.Decision {
	if request.ExpiresAt.Before(deadline) {
		deadline = request.ExpiresAt
	}
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	for ctx.Err() == nil {
		if decision, _ := l.decision(ctx, request.Link); decision != nil {
			return decision
		}
		select {
		case <-ctx.Done():
		case <-time.After(pollInterval):
		}
	}
	return nil
}

// Progress notes that a call has picked up the decision and, if ending is not
// empty, how its round ended. The token's claim is what makes that once.
func (l *Lot) Progress(ctx context.Context, request *Request, ending roundseal.Ending) error {
	return l.editDecision(ctx, request, func(decision *parked.Decision) bool {
		if ending == "" && !decision.TakenAt.IsZero() {
			return false
		}
		if decision.TakenAt.IsZero() {
			decision.TakenAt = time.Now()
		}
		decision.Ending = string(ending)
		return true
	})
}

// editDecision changes the request's decision, if it has one and edit returns true.
func (l *Lot) editDecision(ctx context.Context, request *Request, edit func(*parked.Decision) bool) error {
	ctx = storehint.For(ctx, (*roundseal.Principal)(request.Caller), storehint.Vital)
	return update(ctx, l.decisions, l.id(request.Link), func(decision *parked.Decision) (*parked.Decision, time.Duration, error) {
		if decision == nil || !edit(decision) {
			return nil, 0, nil
		}
		return decision, time.Until(request.ExpiresAt) + linger, nil
	})
}
