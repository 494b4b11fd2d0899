package approval_test

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/roundseal/roundseal/internal/testkit/faulty"
)

// A story is one caller's calls and clicks. Whatever fails in it, all that the lot
// says is held against what has really happened.
type story struct {
	steps string        // see world.step
	rival string        // the step that overtakes a write, on the other replica
	work  time.Duration // that a call takes once it has an answer
	want  string        // what the views show if nothing fails
}

const slow = 18 * time.Second // longer than a lease

// The situations that only this package can tell.
const (
	failureAfterLookup faulty.Situation = "the store fails for a call that is known to be parked"
	joinedAnother      faulty.Situation = "a call loses the race to park, and gets the winner's link"
	clickLost          faulty.Situation = "a click comes second"
	clickUnsure        faulty.Situation = "a click cannot tell whether it was stored"
	deathIsLogged      faulty.Situation = "a dead winner's round is logged as unknown"
	claimOnly          faulty.Situation = "a token is spent, and its round has no record"
	leftUnheard        faulty.Situation = "a client leaves after its call has taken an answer"
	noReportedLater    faulty.Situation = "a no reaches the audit log at a second try"
)

func TestStoriesUnderEachFault(t *testing.T) {
	type reach = []faulty.Situation
	for name, c := range map[string]struct {
		story
		reach
	}{
		"two identical calls park at once": {
			story{steps: "call view", rival: "call", want: "open"},
			reach{faulty.LostSwap, joinedAnother},
		},
		"another call changes the index": {
			story{steps: "call yes call view", rival: "other", want: "finished"},
			reach{faulty.LostSwap, failureAfterLookup, faulty.DeadWinner, deathIsLogged},
		},
		"a no overtakes a yes": {
			story{steps: "call | yes view no view", rival: "no", want: "approved approved"},
			reach{faulty.LostSwap, clickLost, clickUnsure},
		},
		"a yes overtakes a no": {
			story{steps: "call | no view call view", rival: "yes", want: "declined failed"},
			reach{faulty.LostSwap, clickLost, noReportedLater, faulty.DeadWinner},
		},
		"a call overtakes the report of a no": {
			story{steps: "call | no view", rival: "call", want: "declined"},
			reach{faulty.LostSwap},
		},
		"two calls come for one yes": {
			story{steps: "call yes | call view", rival: "call", want: "finished"},
			reach{faulty.LostClaim, claimOnly, leftUnheard, failureAfterLookup, faulty.DeadWinner, deathIsLogged},
		},
		"a call waits for the click": {
			story{steps: "call | wait yes 1s view", want: "finished"},
			reach{failureAfterLookup, faulty.DeadWinner},
		},
		"a slow call runs past the expiry": {
			story{steps: "call yes 9m50s | wait 16s view call 3s view", work: slow, want: "running finished"},
			reach{faulty.DeadWinner, deathIsLogged},
		},
		"nobody answers": {story: story{steps: "call 10m | yes view", want: "expired"}},
		"no call comes":  {story: story{steps: "call yes 10m | view call", want: "lapsed"}},
		"no call can find it": {
			story: story{steps: "call forget | yes view", want: "lost"},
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
	words := strings.Fields("call call call wait wait other yes yes yes no no view view view 1s 16s 5m 10m")
	faulty.Random(t, 30, func(r *rand.Rand) func(*faulty.Run) {
		s := story{steps: "call", rival: []string{"call", "other", "yes", "no"}[r.IntN(4)], work: []time.Duration{0, 2 * time.Second, slow}[r.IntN(3)]}
		for range 10 {
			s.steps += " " + words[r.IntN(len(words))]
		}
		return s.play
	})
}

func (s story) play(run *faulty.Run) {
	w := newWorld(run, s)
	w.Notef("%+v", s)
	if s.rival != "" {
		w.Rival = func(struck *faulty.Replica) { w.step(w.Other(struck), s.rival) }
	}
	for word := range strings.FieldsSeq(s.steps) {
		w.step(w.Pick(), word)
		w.checkIndex()
	}
	w.Wait()
	if got := strings.Join(w.shown, " "); run.Fault.Kind == "" && s.want != "" && got != s.want {
		w.Failf("the views showed %q, want %q", got, s.want)
	}
	if run.Fault.Kind != "" { // see what is said once every lease has lapsed
		for _, word := range []string{"16s", "view", "call"} {
			w.step(w.Pick(), word)
		}
		if r := w.newest("pay"); r != nil && !r.noticed.IsZero() {
			w.Reach(claimOnly)
			w.step(w.Pick(), "22s")
			w.step(w.Pick(), "call")
			w.step(w.Pick(), "view")
		}
	}
	w.checkIndex()
}

// step does what one word of a story says.
func (w *world) step(on *replica, word string) {
	w.Notef("-- %s", word)
	switch word {
	case "|":
		w.SpareSoFar()
	case "call":
		w.call(on, "pay", 0)
	case "wait": // a call that waits for the click, while the story goes on
		w.Go(func() { w.call(on, "pay", 2*time.Second) })
		time.Sleep(time.Second / 2)
	case "other": // a different call of the same caller
		w.call(on, "refund", 0)
	case "yes", "no":
		w.click(on, word == "yes")
	case "view":
		w.view(on)
	case "forget":
		w.forget()
	default:
		pause, err := time.ParseDuration(word)
		if err != nil {
			w.Fatal(err)
		}
		time.Sleep(pause)
	}
}
