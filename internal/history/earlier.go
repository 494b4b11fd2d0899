package history

import (
	"context"
	"errors"
	"time"

	"github.com/roundseal/roundseal/internal/format/journal"
	"github.com/roundseal/roundseal/internal/format/kept"
	"github.com/roundseal/roundseal/internal/format/parked"
	"github.com/roundseal/roundseal/internal/format/record"
	"github.com/roundseal/roundseal/internal/shelf"
	"github.com/roundseal/roundseal/internal/storehint"
)

// noticeTimeout bounds store work that only serves a notice, and so gives up quietly.
const noticeTimeout = time.Second

// A Call stands for all the calls that are identical.
type Call struct {
	Caller                *parked.Person
	Scope, Method, Target string
	Arguments             string        // their hash
	KeepFor               time.Duration // Policy.KeepResult
}

// A Question stands for one confirmation in all the calls that are identical.
type Question struct {
	Caller  *parked.Person
	ID      string
	KeepFor time.Duration
	OnPage  bool // where a no can keep a grant or another approver from overruling it

	yesID string // its id among the record.Yes, which know no scope
}

// Question returns the confirmation with this key, after the forms with this
// digest. The message is no part of it, since it may hold a balance or a time.
func (c Call) Question(key, forms, message string) Question {
	q := Question{Caller: c.Caller, KeepFor: c.KeepFor, ID: record.Digest(c.Caller.ID(), c.Scope, c.Method, c.Target, c.Arguments, key, forms)}
	if c.Scope == "" && c.KeepFor > 0 {
		q.yesID = record.Digest(c.Caller.ID(), c.Method, c.Target, c.Arguments, key, message)
	}
	return q
}

// Earlier returns how q was last answered, and what became of the last yes. It
// leaves out what the store cannot say in time. An error means that this may be a no.
func (b *Book) Earlier(ctx context.Context, q Question) (journal.Earlier, Round, error) {
	limited, cancel := context.WithTimeout(ctx, noticeTimeout)
	defer cancel()
	stored, err := b.answers.Get(limited, q.ID)
	last := kept.DecodeAnswer(stored.Value)
	if err == nil && stored.Version != nil && last.Version == 0 {
		err = errors.New("roundseal: the record of a question's last answer is damaged, from a later release, or under a key that this replica lacks")
	}
	if !last.Declined.IsZero() && time.Since(last.Time) >= q.KeepFor { // a later no has kept the record past the yes's time
		last.Time, last.Round = time.Time{}, ""
	}
	if q.yesID != "" {
		stored, _ = b.yeses.Get(limited, q.yesID)
		if yes := kept.DecodeAnswer(stored.Value); !yes.Copy && yes.Time.After(last.Time) {
			// A replica of an earlier release took a later yes, which is only on this shelf.
			last.Time, last.Round, last.Acted = yes.Time, yes.Round, later(yes.Acted, last.Time)
		}
	}
	earlier := journal.Earlier{Time: last.Time, Round: last.Round}
	if time.Since(last.Acted) < q.KeepFor {
		earlier.Acted = last.Acted
	}
	if !last.Declined.Before(last.Time) {
		earlier.Declined, earlier.Withdrawn, earlier.Said = last.Declined, last.Withdrawn, last.Said
	}
	round := b.After(ctx, earlier)
	earlier.Ending = string(round.State)
	return earlier, round, err
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// After returns what has become of an earlier yes by now. A notice may be read
// long after it was made, when the call has ended or its record is gone.
func (b *Book) After(ctx context.Context, earlier journal.Earlier) Round {
	if earlier.Round == "" {
		return Round{}
	}
	ctx, cancel := context.WithTimeout(ctx, noticeTimeout)
	defer cancel()
	round, err := b.Follow(ctx, earlier.Round, Hearsay{Since: earlier.Time})
	if err == nil && round.State != NotStarted {
		return round
	}
	if then := State(earlier.Ending); then == Finished || then == Failed {
		return Round{State: then}
	}
	return Round{}
}

// NoteYes stores that the round with this id has a yes to q. Seen is what the
// question knew when it was asked. Without Policy.KeepResult, that only ends a no.
func (b *Book) NoteYes(ctx context.Context, q Question, round string, seen journal.Earlier) {
	yes := kept.Answer{Time: time.Now(), Round: round, Acted: seen.Acted}
	if then := State(seen.Ending); then != Failed && then != Paused && !seen.Own {
		yes.Acted = later(yes.Acted, seen.Time)
	}
	replace := func(old kept.Answer) (kept.Answer, bool) {
		if q.KeepFor == 0 {
			return kept.Answer{}, true
		}
		own := yes
		if old.Round != round && old.Time.After(seen.Time) { // given while this question was open
			own.Acted = old.Time
		}
		return own, true
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), noticeTimeout)
	defer cancel()
	yes.Copy = note(ctx, b.answers, q, q.ID, storehint.Expendable, seen, replace) == nil
	// A grant's use may have no round, and an earlier release would raise the alarm of an unknown outcome.
	if q.yesID != "" && round != "" {
		_ = note(ctx, b.yeses, q, q.yesID, storehint.Expendable, seen, replace)
	}
}

// NoteNo stores that q was declined or withdrawn, beside any yes. A withdrawal does not
// replace a no, or a caller could hide that from the next approver.
func (b *Book) NoteNo(ctx context.Context, q Question, no *parked.Decision, seen journal.Earlier) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), noticeTimeout)
	defer cancel()
	rank, said := storehint.Expendable, kept.Said{Comment: no.Comment}
	if q.OnPage {
		rank = storehint.Vital
	}
	if no.Approver != nil {
		said.Issuer, said.Subject = no.Approver.Issuer, no.Approver.Subject
	}
	return note(ctx, b.answers, q, q.ID, rank, seen, func(answer kept.Answer) (kept.Answer, bool) {
		news := no.Time.After(answer.Declined)
		if standing := !answer.Withdrawn && answer.Declined.After(later(answer.Time, seen.Time)); !standing || !no.Withdrawn {
			answer.Declined, answer.Withdrawn, answer.Said = no.Time, no.Withdrawn, said
		}
		return answer, news
	})
}

func note(ctx context.Context, on shelf.Shelf, q Question, id string, rank storehint.Rank, seen journal.Earlier, change func(kept.Answer) (_ kept.Answer, changed bool)) error {
	var guess *shelf.Record
	if seen == (journal.Earlier{}) {
		guess = new(shelf.Record)
	}
	_, err := shelf.Update(storehint.For(ctx, (*storehint.Who)(q.Caller), rank), on, id, guess, func(old shelf.Record) ([]byte, time.Duration, error) {
		if answer, changed := change(kept.DecodeAnswer(old.Value)); changed {
			return answer.Encode(), q.KeepFor, nil
		}
		return nil, 0, nil
	})
	return err
}
