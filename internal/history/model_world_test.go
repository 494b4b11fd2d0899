package history_test

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/format/journal"
	"github.com/roundseal/roundseal/internal/format/kept"
	"github.com/roundseal/roundseal/internal/history"
	"github.com/roundseal/roundseal/internal/shelf"
	"github.com/roundseal/roundseal/internal/testkit/faulty"
	"github.com/roundseal/roundseal/keys"
	"github.com/roundseal/roundseal/replay"
)

// This file has the actors of a story: a winner, a retry, and an observer.

var call = history.Call{Method: "tools/call", Target: "pay", Arguments: "hash", KeepFor: time.Hour}

// A world is two replicas, and what has really happened on them.
type world struct {
	*faulty.Run
	faulty.Pair[*replica]
	observer *history.Book // whose reads take no time, and never fail

	mu     sync.Mutex
	rounds []*round
	keyed  *round // the last that got a key
}

type replica struct {
	*faulty.Replica
	book *history.Book
}

func (p *replica) claim(ctx context.Context, id string) (first bool, _ error) {
	ctx, cancel := context.WithTimeout(ctx, shelf.Timeout)
	defer cancel()
	return p.Claim(ctx, id, time.Hour)
}

func newWorld(run *faulty.Run) *world {
	w, shared := &world{Run: run}, keys.Ephemeral()
	open := func(store replay.Store) *history.Book {
		guard, err := roundseal.NewGuard(roundseal.Config{Keys: shared, Replay: store, Audience: "bank", Logger: slog.New(slog.DiscardHandler)})
		if err != nil {
			w.Fatal(err)
		}
		return history.Open(shelf.Of(guard.Records))
	}
	w.Pair = faulty.NewPair(run, func(p *faulty.Replica) *replica { return &replica{p, open(p)} })
	w.observer = open(run.Store)
	return w
}

func (w *world) do(f func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	f()
}

// newRound returns the round after previous, or else the first of a call.
func (w *world) newRound(p plan, previous *round) *round {
	r := &round{plan: p}
	r.ctx, r.client = faulty.NewClient()
	w.do(func() {
		r.id, r.first = fmt.Sprint("round ", len(w.rounds)), r
		if previous != nil {
			r.id, r.first, previous.after = previous.next, previous.first, r
		}
		w.rounds = append(w.rounds, r)
	})
	return r
}

func (w *world) writer(ctx context.Context, on *replica, id string) *history.Writer {
	return history.For(history.With(ctx, &history.Writer{Attended: true}), history.Terms{
		Book: on.book, ID: id, KeepsReply: true, ClaimLife: func() time.Duration { return time.Hour },
		Failed: func(err error) {
			w.Notef("a write of %s fails: %v", id, err)
			if !on.Dead() {
				w.Reach(writeFails)
			}
		},
	})
}

func endingOf(s history.State) kept.Round { return kept.Round{Ending: string(s)} }

// play runs r while the observer watches, until the book has had time to know its fate.
func (w *world) play(r *round) {
	on, done := w.Pick(), make(chan struct{})
	w.do(func() { r.on = on })
	w.Go(func() { defer close(done); w.win(r) })
	for watching := true; watching; {
		select {
		case <-done:
			watching = false
		case <-time.After(time.Second):
		}
		w.watch(r)
	}
	w.Wait()
	for again := 0; again < 16 && w.observe(r.id).State == history.Running; again++ {
		time.Sleep(time.Second)
		w.watch(r)
	}
}

// win does with a round what package serve does.
func (w *world) win(r *round) {
	question := call.Question("confirm", "", "Pay?")
	var earlier journal.Earlier
	if r.first == r {
		earlier = w.recall(r, question)
	}
	if first, _ := r.on.claim(context.WithoutCancel(r.ctx), r.id); !first {
		return
	}
	w.do(func() { r.claimed = time.Now() })
	if r.retried {
		w.Go(func() { w.retry(r) })
	}
	writer := w.writer(r.ctx, r.on, r.id)
	writer.Start(r.ctx)
	w.do(func() { r.started, r.startLost = time.Now(), w.stalled(r) })
	if r.first == r {
		r.on.book.NoteYes(r.ctx, question, r.id, earlier)
		w.do(func() { r.noted = !r.on.Dead() && !w.Struck(faulty.Stall) })
		w.inherit(r.on, r)
	}
	time.Sleep(r.work)

	ending, stalledEarlier := endingOf(r.ending), w.stalled(r)
	ending.NotEntered, ending.Reply = r.notEntered, []byte("the reply of "+r.id)
	if r.ending == history.Paused {
		ending.Next = r.id + "+"
	}
	w.do(func() { r.returned, r.next = time.Now(), ending.Next })
	writer.End(context.WithoutCancel(r.ctx), ending)
	w.do(func() { r.ended, r.endingLost = time.Now(), r.on.Dead() || w.stalled(r) && !stalledEarlier })
	w.Notef("%s ends as %q (dead: %t)", r.id, r.ending, r.on.Dead())
}

// stalled reports whether r has lost a write. One is tried again after an error, but
// a stall uses up its time.
func (w *world) stalled(r *round) bool {
	return r.client.Hit.Load() && w.Struck(faulty.Stall, faulty.Swap)
}

// retry brings r's token to the other replica, and waits there for r.
func (w *world) retry(r *round) {
	time.Sleep(time.Microsecond) // so that the clock, and not the scheduler, puts it after the winner
	on, began := w.Other(r.on.Replica), time.Now()
	ctx, client := faulty.NewClient()
	if _, err := on.claim(ctx, r.id); err != nil {
		return
	}
	read := func(ctx context.Context) (history.Round, error) { return on.book.Round(ctx, r.id, history.Hearsay{}) }
	got, _ := read(ctx)
	got, err := on.book.Await(ctx, got, began.Add(history.Patience), read)
	w.Notef("a retry of %s gets %q, %v", r.id, got.State, err)
	if !on.Dead() {
		w.do(func() { w.checkRetry(r, got, err, client, began) })
	}
}

func (w *world) recall(r *round, question history.Question) journal.Earlier {
	began := time.Now()
	earlier, got, _ := r.on.book.Earlier(r.ctx, question)
	w.Notef("%s has the notice %q", r.id, history.Notice(earlier, got, time.UTC))
	if !r.on.Dead() {
		w.do(func() { w.checkNotice(r, earlier, got, began) })
	}
	return earlier
}

func (w *world) inherit(on *replica, r *round) {
	began := time.Now()
	key, err := on.book.Inherit(r.ctx, call, "", "yes of "+r.id, r.id)
	w.Notef("%s gets the key %q, %v", r.id, key, err)
	w.do(func() { w.checkKey(r, key, err, began) })
}

func (w *world) observe(id string) history.Round {
	got, err := w.observer.Round(w.Context(), id, history.Hearsay{})
	if err != nil {
		w.Failf("%v", err)
	}
	return got
}

// watch checks what the book says of r, and of the call that r belongs to.
func (w *world) watch(r *round) {
	got := w.observe(r.id)
	last, _ := w.observer.Follow(w.Context(), r.first.id, history.Hearsay{})
	w.do(func() {
		w.checkState(r, got, time.Now())
		w.checkFollowed(r.first, last, time.Now())
	})
}
