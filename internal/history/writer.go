package history

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/roundseal/roundseal/internal/format/journal"
	"github.com/roundseal/roundseal/internal/format/kept"
	"github.com/roundseal/roundseal/internal/format/parked"
	"github.com/roundseal/roundseal/internal/shelf"
	"github.com/roundseal/roundseal/internal/storehint"
)

const maxReply = 1 << 20

// Linger is how long at least a page can still say what became of a request that has expired.
const Linger = 15 * time.Minute

// A Writer writes the history of one round. Package serve hands its own to
// Guard.Resume in the context, since the root exports nothing for it. Any other
// adapter gets the zero Writer, which renews no lease, as it may never be ended.
type Writer struct {
	// Attended is set if End is sure to be called, and Found is read.
	Attended bool

	// FromPage is set if the token is a page's. That is claimed whatever the
	// client does, and Resume leaves it to its caller to wait for another's round.
	FromPage bool

	// Withdraws is set beside FromPage if the token is claimed so that no call can.
	// The round then ends as it starts, with the Comment.
	Withdraws bool
	Comment   string

	// Waiting is called before Resume waits for another's round.
	Waiting func()

	// Found is that round, if Resume returns a Repeat for a client's token.
	Found Round

	terms    Terms
	followed bool         // a page tells of this round
	pastAYes bool         // the call had gone on from one before this round
	keyed    atomic.Bool  // it has taken an idempotency key
	round    kept.Round   // as started
	stored   shelf.Record // as last written
	stop     func()       // ends the renewals; nil until started
}

// Terms are what the guard knows of a round.
type Terms struct {
	Book    *Book // nil if the store keeps no records
	ID      string
	Caller  *parked.Person
	Journal []byte // that it resumed
	Answers string // their hash

	KeepFor   time.Duration        // Policy.KeepResult
	ClaimLife func() time.Duration // how long the token's claim lasts from now

	KeepsReply bool
	Failed     func(error) // is told of a write that failed
}

type contextKey struct{}

// With returns a context that carries w.
func With(ctx context.Context, w *Writer) context.Context {
	return context.WithValue(ctx, contextKey{}, w)
}

// For returns the writer in ctx, or a new one, bound to a round.
func For(ctx context.Context, terms Terms) *Writer {
	w, ok := ctx.Value(contextKey{}).(*Writer)
	if !ok || w.terms.ID != "" {
		w = &Writer{Waiting: func() {}}
	}
	doc, _ := journal.Decode(terms.Journal) // without one there was no confirmation
	w.terms, w.followed, w.pastAYes = terms, w.FromPage || w.Attended && doc.Followed, doc.HadAYes()
	w.round = kept.Round{Answers: terms.Answers, Decisions: doc.Decisions(terms.ID)}
	return w
}

// Followed reports whether a page tells of this round or an earlier one of its
// call. Then it has a history even without Policy.KeepResult.
func (w *Writer) Followed() bool { return w.followed }

// Keyed notes that the round has taken an idempotency key. A full store must then
// still take its ending, or a deliberate repeat would inherit that key.
func (w *Writer) Keyed() { w.keyed.Store(true) }

// Started reports whether the round has a history.
func (w *Writer) Started() bool { return w.stop != nil }

// Stored reports whether a write of that history has succeeded.
func (w *Writer) Stored() bool { return w.stored.Version != nil }

// Decisions returns the ids of the confirmations that the round rests on.
func (w *Writer) Decisions() []string { return w.round.Decisions }

// KeepsReply reports whether End has a use for the reply.
func (w *Writer) KeepsReply() bool { return w.terms.KeepsReply }

// Start writes the start of a round that has claimed its token, and renews its
// lease until End. A failure stops nothing, and the next renewal makes it good.
func (w *Writer) Start(ctx context.Context) {
	if w.terms.Book == nil {
		return
	}
	w.round.StartedAtMs = time.Now().UnixMilli()
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	if w.stop = cancel; w.Withdraws {
		w.End(context.WithoutCancel(ctx), kept.Round{Ending: string(Failed), NotEntered: true, PastAYes: w.pastAYes, Withdrawn: true, Comment: w.Comment})
		return
	}
	if w.renew(ctx); !w.Attended {
		return
	}
	stopped := make(chan struct{})
	w.stop = func() { cancel(); <-stopped }
	go func() {
		defer close(stopped)
		for ticks := time.Tick(renewEvery); ; {
			select {
			case <-ctx.Done():
				return
			case <-ticks:
				w.renew(ctx)
			}
		}
	}()
}

// renew never replaces an ending, such as that of a reusable token's first use.
func (w *Writer) renew(ctx context.Context) {
	round := w.round
	if w.Attended {
		round.RenewedAtMs = time.Now().UnixMilli()
	}
	err := w.write(ctx, round, func(old kept.Round) bool { return old.Ending == "" })
	if err != nil && ctx.Err() == nil {
		w.terms.Failed(err)
	}
}

// End stores how the round ended, if it was started. Of ending it takes the
// members that say so, and the reply if that is to be kept.
func (w *Writer) End(ctx context.Context, ending kept.Round) {
	if !w.Started() {
		return
	}
	w.stop()
	ending.Answers, ending.Decisions = w.round.Answers, w.round.Decisions
	ending.StartedAtMs, ending.EndedAtMs = w.round.StartedAtMs, time.Now().UnixMilli()
	if len(ending.Reply) > maxReply || !w.terms.KeepsReply {
		ending.Reply = nil
	}
	always := func(kept.Round) bool { return true }
	err := w.write(ctx, ending, always)
	if err == nil {
		return
	}
	w.terms.Failed(err)
	// After any other error the reply may be stored, and a retry is better served by it.
	if len(ending.Reply) > 0 && (errors.Is(err, storehint.ErrNoRoom) || errors.Is(err, storehint.ErrShare)) {
		ending.Reply = nil // there may be room for the ending alone
		_ = w.write(ctx, ending, always)
	}
}

func (w *Writer) write(ctx context.Context, round kept.Round, replaces func(old kept.Round) bool) error {
	rank, life := storehint.Expendable, max(w.terms.KeepFor, w.terms.ClaimLife())
	if w.followed { // for as long as its page
		life = max(life, w.terms.ClaimLife()+max(w.terms.KeepFor, Linger)) // max, against an overflow
	}
	if len(round.Reply) == 0 && (w.followed || w.keyed.Load()) {
		rank = storehint.Vital
	}
	value := round.Encode()
	stored, err := shelf.Update(storehint.For(ctx, (*storehint.Who)(w.terms.Caller), rank), w.terms.Book.rounds, w.terms.ID, &w.stored,
		func(record shelf.Record) ([]byte, time.Duration, error) {
			if old, _ := kept.Decode(record.Value); !replaces(old) {
				return nil, 0, nil
			}
			return value, life, nil
		})
	if err == nil {
		w.stored = stored
	}
	return err
}
