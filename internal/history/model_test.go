package history_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/roundseal/roundseal/internal/history"
	"github.com/roundseal/roundseal/internal/testkit/faulty"
)

// A story is identical calls, one after the other. Each has a yes, and then rounds
// until one does not pause. Whatever fails, all that the book says is held against
// what the rounds really did.
type story []plan

// A plan is what one round does.
type plan struct {
	work       time.Duration
	ending     history.State
	notEntered bool
	retried    bool // its token comes a second time while it works
}

const slow = 22 * time.Second // longer than a lease, and than a retry waits

// The situations that only this package can tell.
const (
	leaseLapses   faulty.Situation = "a dead winner's round becomes unknown"
	neverStarted  faulty.Situation = "a retry gives up on a winner that never wrote its start"
	writeFails    faulty.Situation = "a write fails after the claim"
	cannotSay     faulty.Situation = "the store cannot say which key to use"
	keyInherited  faulty.Situation = "a call inherits a key"
	endingRenewed faulty.Situation = "a renewal meets an ending"
)

func seen(s history.State) faulty.Situation { return faulty.Situation("a round is seen as " + s) }

func TestStoriesUnderEachFault(t *testing.T) {
	type reach = []faulty.Situation
	for name, c := range map[string]struct {
		story
		reach
	}{
		"a retry waits for the ending": {
			story{{work: time.Second, ending: history.Finished, retried: true}},
			reach{faulty.DeadWinner, faulty.LostClaim, leaseLapses, neverStarted, writeFails, seen(history.Finished)},
		},
		"a slow round": {
			story{{work: slow, ending: history.Finished, retried: true}},
			reach{faulty.DeadWinner, leaseLapses, writeFails, seen(history.Running)},
		},
		"a pause, and a failure at a check": {
			story{{ending: history.Paused}, {ending: history.Failed, notEntered: true}},
			reach{faulty.DeadWinner, seen(history.Paused), seen(history.Failed)},
		},
		"a key lasts until a call finishes": {
			story{{ending: history.Unknown}, {ending: history.Failed}, {ending: history.Paused}, {ending: history.Finished}, {ending: history.Finished}},
			reach{faulty.LostSwap, keyInherited, cannotSay, seen(history.Unknown)},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			faulty.Each(t, c.play, c.reach...)
		})
	}
}

func TestRandomStories(t *testing.T) {
	t.Parallel()
	endings := []history.State{history.Finished, history.Finished, history.Failed, history.Paused, history.Unknown}
	faulty.Random(t, 20, func(r *rand.Rand) func(*faulty.Run) {
		s := make(story, 4)
		for i := range s {
			s[i] = plan{ending: endings[r.IntN(len(endings))], retried: r.IntN(4) == 0}
			s[i].notEntered = s[i].ending == history.Failed && r.IntN(2) == 0
			s[i].work = time.Duration(r.IntN(2)*r.IntN(int(slow/time.Millisecond))) * time.Millisecond
		}
		return s.play
	})
}

func (s story) play(run *faulty.Run) {
	w := newWorld(run)
	w.Notef("%s", strings.ReplaceAll(fmt.Sprintf("%+v", s), "} {", "}\n\t{"))
	w.Rival = func(struck *faulty.Replica) { w.inherit(w.Other(struck), w.newRound(plan{}, nil)) }
	var previous *round
	for _, p := range s {
		if previous != nil && previous.next == "" {
			previous = nil
		}
		r := w.newRound(p, previous)
		w.play(r)
		previous = r
	}
}

// A reusable token has one record for all of its uses.
func TestARenewalNeverReplacesAnEnding(t *testing.T) {
	t.Parallel()
	story := func(run *faulty.Run) {
		w := newWorld(run)
		w.Rival = func(struck *faulty.Replica) { w.useQuickly(w.Other(struck)) }
		w.Go(func() {
			time.Sleep(7 * time.Second)
			w.useQuickly(w.Servers[1])
		})
		ctx, _ := faulty.NewClient()
		writer := w.writer(ctx, w.Servers[0], "reusable")
		writer.Start(ctx)
		ended := false
		for range 37 {
			time.Sleep(time.Second / 2)
			switch got := w.observe("reusable"); {
			case got.State == history.Finished:
				ended = true
			case ended:
				w.Failf("a round that had finished is %q again", got.State)
			}
		}
		if ended && !w.Servers[0].Dead() {
			w.Reach(endingRenewed)
		}
		writer.End(ctx, endingOf(history.Finished))
	}
	faulty.Each(t, story, endingRenewed, faulty.LostSwap)
}

func (w *world) useQuickly(on *replica) {
	writer := w.writer(w.Context(), on, "reusable")
	writer.Start(w.Context())
	writer.End(w.Context(), endingOf(history.Finished))
}
