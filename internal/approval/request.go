package approval

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/describe"
	"github.com/roundseal/roundseal/internal/format/journal"
	"github.com/roundseal/roundseal/internal/format/kept"
	"github.com/roundseal/roundseal/internal/format/parked"
	"github.com/roundseal/roundseal/internal/format/record"
	"github.com/roundseal/roundseal/internal/history"
	"github.com/roundseal/roundseal/internal/report"
	"github.com/roundseal/roundseal/internal/shelf"
)

// The errors for a link that leads to no request that this replica can serve.
var (
	ErrUnknownLink = errors.New("no request has this link")
	ErrUnreadable  = errors.New("a record of the request is damaged, or under a key that this replica lacks: unless that key was revoked, give every replica the newest keyring")
)

var errLaterRelease = errors.New("roundseal: a later release wrote a record of this caller's approval requests, so this replica cannot say what waits there: run one release on every replica")

// decode returns nil if there is no record.
func decode[T parked.Value](stored shelf.Record) (*T, error) {
	switch value := parked.Decode[T](stored.Value); {
	case value != nil || stored.Version == nil:
		return value, nil
	case unreadable(stored):
		return nil, ErrUnreadable
	}
	return nil, errLaterRelease
}

// unreadable reports whether there is a record that is damaged, or under a key that this replica lacks.
func unreadable(stored shelf.Record) bool {
	return stored.Version != nil && stored.Value == nil && !record.IsLater(stored.Version)
}

// A Request is a parked pause, and the link that leads to it.
type Request struct {
	parked.Request
	Link string

	wing   wing
	index  *index
	stored shelf.Record
}

// Open returns the request behind a link.
func (l *Lot) Open(ctx context.Context, link string) (*Request, error) {
	wings := []wing{l.scoped, l.plain} // an earlier release starts a link with any letter
	if !strings.HasPrefix(link, l.scoped.initial) {
		wings = wings[1:]
	}
	for _, w := range wings {
		stored, err := w.requests.Get(ctx, l.id(link))
		if err != nil {
			return nil, err
		}
		decoded, err := decode[parked.Request](stored)
		switch {
		case err != nil:
			return nil, err
		case decoded == nil:
			continue
		case len(decoded.Questions) == 0:
			return nil, ErrUnreadable
		}
		decoded.Questions[0].Message = cmp.Or(decoded.Questions[0].Trimmed, decoded.Questions[0].Message)
		r := &Request{Request: *decoded, Link: link, wing: w, stored: stored}
		r.index = l.indexOf(r.Scope, r.Call())
		r.index.id = cmp.Or(r.Index, r.index.id)
		return r, nil
	}
	return nil, ErrUnknownLink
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
func (r *Request) IsCaller(person roundseal.Principal) bool { return r.Owner == OwnerOf(&person) }

// By returns who answers. That is ByCaller for every request that Allow does not decide.
func (r *Request) By() parked.By {
	switch q := r.Questions[0]; { // an approval is parked alone
	case len(r.Questions) > 1 || q.Kind != journal.Approve:
	case q.Terms != nil && q.Terms.By != parked.ByAllow:
		return q.Terms.By
	case r.index.lot.site.HasAllow():
		return parked.ByAllow
	}
	return parked.ByCaller
}

// OthersAnswer reports whether the request may be for someone other than its caller.
func (r *Request) OthersAnswer() bool { return r.By() != parked.ByCaller }

// Again returns why the request asks what had an answer before, or "".
func (r *Request) Again() (why kept.Again) {
	for _, q := range r.Questions {
		why = cmp.Or(why, q.Again)
	}
	return why
}

// Subject returns the call, to describe it.
func (r *Request) Subject() describe.Subject {
	return describe.About(r.Target, r.Tool.Title, r.Arguments)
}

// EndsOn reports whether decision is a no that ends the call. After any other no,
// the handler runs and sees it.
func (r *Request) EndsOn(decision *parked.Decision) bool {
	return decision.Withdrawn || !decision.Accepted && slices.ContainsFunc(r.Questions, func(q parked.Question) bool { return q.Kind.Required() })
}

// Expired reports whether it is too late to decide.
func (r *Request) Expired() bool { return !time.Now().Before(r.ExpiresAt) }

// Until returns deadline, or the expiry if that comes first.
func (r *Request) Until(deadline time.Time) time.Time {
	if r.ExpiresAt.Before(deadline) {
		return r.ExpiresAt
	}
	return deadline
}

// GrantFor returns how long a grant the request offers, or zero.
func (r *Request) GrantFor() time.Duration {
	return cmp.Or(r.Questions[0].Terms, new(parked.Terms)).GrantFor
}

// lingersUntil returns how long any release tells what became of the request.
func (r *Request) lingersUntil() time.Time { return r.ExpiresAt.Add(history.Linger) }

// goneAt returns when the request's page stops telling that, and offering to revoke its grant.
func (r *Request) goneAt() time.Time {
	return r.ExpiresAt.Add(max(history.Linger, time.Duration(r.KeepForMs)*time.Millisecond, r.GrantFor()))
}

// life returns how long the request's records must last from now.
func (r *Request) life() time.Duration { return time.Until(r.goneAt()) }

// Decisions returns the id of the decision on each confirmation.
func (r *Request) Decisions() (ids []string) {
	for _, q := range r.Questions {
		if q.Kind != "" {
			ids = append(ids, journal.DecisionID(r.TokenID, q.Key))
		}
	}
	return ids
}

// Reports returns decision as the answer to each confirmation.
func (r *Request) Reports(decision *parked.Decision) (answers []report.Answer) {
	for _, q := range r.Questions {
		if q.Kind != "" {
			answers = append(answers, report.Answer{Page: decision, Entry: journal.Entry{
				Key: q.Key, Kind: q.Kind, Message: q.Message, Action: decision.Action(), Decision: journal.DecisionID(r.TokenID, q.Key),
			}})
		}
	}
	return answers
}

// Answers returns the decision as the answers of an elicitation client.
func (r *Request) Answers(decision *parked.Decision) map[string]json.RawMessage {
	answers := make(map[string]json.RawMessage, len(r.Questions))
	for _, q := range r.Questions {
		answer := journal.Answer{Action: decision.Action()}
		switch {
		case !decision.Accepted:
		case q.Kind != "":
			answer.Content = json.RawMessage(`{"confirm":true}`)
		default:
			answer.Content = decision.Contents[q.Key]
		}
		answers[q.Key], _ = journal.Marshal(answer) // the contents came from JSON
	}
	return answers
}
