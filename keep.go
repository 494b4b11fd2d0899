package roundseal

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"time"

	"github.com/roundseal/roundseal/internal/format/arghash"
	"github.com/roundseal/roundseal/internal/format/kept"
	"github.com/roundseal/roundseal/internal/format/parked"
	"github.com/roundseal/roundseal/internal/history"
)

// An Ending says how a round ended, for adapters.
type Ending string

// The endings of a round.
const (
	EndingFinished Ending = "finished" // with a result
	EndingFailed   Ending = "failed"   // with an error, or a result that is one
	EndingPaused   Ending = "paused"   // with another pause
	EndingUnknown  Ending = "unknown"  // it was started, and no more is known
)

// Resume is for adapters. It is a [Guard.Begin] that honours [Policy.KeepResult].
// Answers are the request's, by key. End the round with [Round.Keep], or each
// retry waits and is then told that the outcome is unknown.
//
// If the token has already resumed its call, and this retry passes every check
// but expiry, the error is a [*Repeat]. Resume waits up to 20 seconds for a round
// that is still running.
func (g *Guard) Resume(ctx context.Context, call Call, answers map[string]json.RawMessage) (*Round, error) {
	return g.begin(ctx, call, func(r *Round, ctx context.Context, event *Event) error {
		terms := r.historyTerms(ctx, answers)
		if r.history = history.For(ctx, terms); r.policy.KeepResult == 0 && !r.history.Followed() {
			return r.spend(ctx, event)
		}
		if err := ctx.Err(); err != nil {
			return storeFailure(ctx, err)
		}
		// A claim that is called off half-way could spend the token with nothing to show for it.
		err := r.spend(context.WithoutCancel(ctx), event)
		replayed := errors.Is(err, ReasonReplayed)
		switch {
		case err == nil: // claims cannot be read, so a late retry needs this to learn of the claim
			r.history.Start(ctx)
		case r.history.FromPage && replayed:
			event.Outcome = OutcomeRepeated
			return &Repeat{Ending: EndingUnknown, ID: r.opened.ID, Pause: r.resumed}
		case !r.history.FromPage && terms.KeepsReply && (replayed || errors.Is(err, ReasonExpired)):
			return r.findReply(ctx, terms.Answers, err, event)
		}
		return err
	})
}

func (r *Round) historyTerms(ctx context.Context, answers map[string]json.RawMessage) history.Terms {
	terms := history.Terms{
		Book: r.guard.book, ID: r.opened.ID, Caller: (*parked.Person)(r.call.Principal), Journal: r.resumed.Journal,
		KeepsReply: r.policy.KeepResult > 0 && r.singleUse,
		KeepFor:    r.policy.KeepResult,
		ClaimLife:  func() time.Duration { return claimLife(r.opened.ExpiresAt) },
		Failed: func(err error) {
			r.guard.log(ctx, slog.LevelWarn, "roundseal: a round's progress or reply is not kept, so a retry or a page may not learn of it", r.call,
				slog.Bool("kept", false), slog.String("error", err.Error()))
		},
	}
	if terms.KeepsReply {
		terms.Answers = hashAnswers(r.resumed.Asked, answers)
	}
	return terms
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
	if r.history == nil {
		return
	}
	round := kept.Round{Ending: string(ending), Reply: reply}
	if ending == EndingPaused {
		round.Next, round.NextExpiresAtMs = r.sealed.ID, r.sealed.ExpiresAt.UnixMilli()
	}
	r.history.End(context.WithoutCancel(ctx), round)
}
