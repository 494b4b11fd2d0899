package roundseal

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"

	"github.com/roundseal/roundseal/internal/format/arghash"
	"github.com/roundseal/roundseal/internal/format/kept"
	"github.com/roundseal/roundseal/internal/format/record"
	"github.com/roundseal/roundseal/internal/storehint"
)

const maxKeptReply = 1 << 20

// An Ending says how a round ended.
type Ending string

// The endings of a round.
const (
	EndingFinished Ending = "finished" // with a result
	EndingFailed   Ending = "failed"   // with an error, or a result that is one
	EndingPaused   Ending = "paused"   // with another pause
	EndingUnknown  Ending = "unknown"  // it was started, and no more is known
)

// keeping is what a round needs to keep its reply.
type keeping struct {
	records *Records
	answers string // their hash
	started Record
}

// Resume is [Guard.Begin] for an adapter that honours [Policy.KeepResult].
// Answers are the request's, by key. End the round with [Round.Keep], or each
// retry waits and is then told that the outcome is unknown.
//
// If the token has already resumed its call, and this retry passes every check
// but expiry, the error is a [*Repeat]. Resume waits up to 20 seconds for a round
// that is still running.
func (g *Guard) Resume(ctx context.Context, call Call, answers map[string]json.RawMessage) (*Round, error) {
	return g.begin(ctx, call, func(r *Round, ctx context.Context, event *Event) error {
		if r.policy.KeepResult == 0 {
			return r.spend(ctx, event)
		}
		records, err := g.Records(record.Reply)
		if err != nil {
			return failure{CauseMisuse, err}
		}
		if err := ctx.Err(); err != nil {
			return storeFailure(ctx, err)
		}
		r.keeping = &keeping{records: records, answers: hashAnswers(r.resumed.Asked, answers)}
		// A claim that is called off half-way could spend the token with nothing to show for it.
		err = r.spend(context.WithoutCancel(ctx), event)
		if errors.Is(err, ReasonReplayed) || errors.Is(err, ReasonExpired) {
			return r.findReply(ctx, err, event)
		}
		if err == nil { // claims cannot be read, so a late retry needs this to learn of the claim
			r.keeping.started, _, _ = r.store(ctx, Record{}, kept.Round{})
		}
		return err
	})
}

// hashAnswers covers the answers that were asked for, however they are spelled.
func hashAnswers(asked map[string]string, answers map[string]json.RawMessage) string {
	hashes := make(map[string]string, len(asked))
	for key := range asked {
		if answer, ok := answers[key]; ok {
			hashes[key] = arghash.Sum(answer)
		}
	}
	all, _ := json.Marshal(hashes) // strings cannot fail
	return arghash.Sum(all)
}

// Keep stores how a round from [Guard.Resume] ended, with the reply for a retry.
// Call it before the reply is sent, even if ctx has ended. The reply is nil for
// a token that never left the server, and one over 1 MiB or of a reusable token
// is left out. Keep does nothing without [Policy.KeepResult], and a failure is only logged.
func (r *Round) Keep(ctx context.Context, ending Ending, reply []byte) {
	if r.keeping == nil {
		return
	}
	round := kept.Round{Ending: string(ending)}
	if ending == EndingPaused {
		round.Next, round.NextExpiresAtMs = r.sealed.ID, r.sealed.ExpiresAt.UnixMilli()
	}
	if len(reply) <= maxKeptReply && r.singleUse {
		round.Reply = reply
	}
	err := r.replace(ctx, round)
	// After any other error the reply may be stored, and a retry is better served by it.
	if len(round.Reply) > 0 && (errors.Is(err, storehint.ErrNoRoom) || errors.Is(err, storehint.ErrShare)) {
		round.Reply = nil // there may be room for the ending alone
		_ = r.replace(ctx, round)
	}
}

// replace puts round in the place of "started", which may have been stored
// although its write seemed to fail.
func (r *Round) replace(ctx context.Context, round kept.Round) error {
	_, stored, err := r.store(ctx, r.keeping.started, round)
	if stored || err != nil {
		return err
	}
	current, err := r.keeping.records.Get(context.WithoutCancel(ctx), r.opened.ID)
	if err != nil {
		r.notKept(ctx, err)
		return err
	}
	_, _, err = r.store(ctx, current, round)
	return err
}

func (r *Round) store(ctx context.Context, old Record, round kept.Round) (Record, bool, error) {
	ctx = storehint.For(context.WithoutCancel(ctx), r.call.Principal, storehint.Expendable)
	round.Answers = r.keeping.answers
	life := max(r.policy.KeepResult, claimLife(r.opened.ExpiresAt))
	written, stored, err := r.keeping.records.Swap(ctx, r.opened.ID, old, round.Encode(), life)
	if err != nil {
		r.notKept(ctx, err)
	}
	return written, stored, err
}

func (r *Round) notKept(ctx context.Context, err error) {
	r.guard.log(ctx, slog.LevelWarn, "roundseal: a reply is not kept, so a retry would not get it", r.call,
		slog.Bool("kept", false), slog.String("error", err.Error()))
}

func endingOf(round kept.Round) Ending {
	switch ending := Ending(round.Ending); ending {
	case EndingFinished, EndingFailed, EndingPaused:
		return ending
	}
	return EndingUnknown
}
