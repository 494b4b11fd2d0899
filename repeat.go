package roundseal

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/roundseal/roundseal/internal/history"
)

// A Repeat is the error from [Guard.Resume] for a retry of a round that has
// already run. The handler must not run again. It is not a rejection.
type Repeat struct {
	Ending Ending
	Reply  []byte // as given to [Round.Keep]; nil if it was not kept

	// ID and Pause are those of the round, for the log of an unknown outcome.
	ID    string
	Pause Pause
}

// Error implements error.
func (r *Repeat) Error() string { return "roundseal: this round has already run: " + string(r.Ending) }

// findReply returns a [*Repeat], or else rejection, which says that the token is
// spent or expired. Answers is the hash of the retry's.
func (r *Round) findReply(ctx context.Context, answers string, rejection error, event *Event) error {
	book, until := r.guard.book, time.Now().Add(history.Patience)
	read := func(ctx context.Context) (history.Round, error) {
		return book.Round(ctx, r.opened.ID, history.Hearsay{Since: r.opened.ExpiresAt.Add(-r.policy.TTL)})
	}
	round, err := read(ctx)
	if round.State == history.NotStarted && !errors.Is(rejection, ReasonReplayed) {
		return cmp.Or(err, rejection)
	}
	if !round.Settled() {
		r.history.Waiting()
	}
	round, err = book.Await(ctx, round, until, read)
	if err != nil && (r.history.Attended || errors.Is(ctx.Err(), context.Canceled)) {
		return storeFailure(ctx, err)
	}

	repeat := &Repeat{Ending: EndingUnknown, ID: r.opened.ID, Pause: r.resumed}
	switch {
	case round.State == history.Running && r.history.Attended:
		event.Outcome = OutcomeRepeated
	case !round.Settled() || round.State == history.Unknown:
		event.Outcome = OutcomeUnknown
	case round.Answers != answers:
		return rejection
	case round.State == history.Paused && !round.NextOnPage && (round.Reply == nil || time.Now().UnixMilli() >= round.NextExpiresAtMs):
		return rejection
	default:
		event.Outcome, repeat.Ending, repeat.Reply = OutcomeRepeated, Ending(round.State), round.Reply
	}
	r.history.Found = round
	return repeat
}
