package serve_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/roundseal/roundseal/internal/testkit/faulty"
)

// A story is one user's identical calls. Whatever fails in it, all that the model,
// the person and the operator are told is held against what the handler really did.
type story struct {
	asks  string // a letter for each question: p on a page, q there with a preview, t through the client's token
	keep  bool   // Policy.KeepResult
	http  bool
	work  time.Duration // that the action takes
	steps string        // see world.step
	want  string        // the replies that arrive if nothing fails; see kinds
}

// The situations that only this package can tell.
const (
	failureAfterLookup faulty.Situation = "the store fails for a call that is known to be parked"
	leftWhileRunning   faulty.Situation = "a client leaves after its call has taken an answer"
	deathIsLogged      faulty.Situation = "a dead winner's lease lapses, and the log says so"
	keyInherited       faulty.Situation = "a call inherits an idempotency key"
)

func told(kind string) faulty.Situation { return faulty.Situation("the model is told: " + kind) }

func TestStoriesUnderEachFault(t *testing.T) {
	const slow = 18 * time.Second // longer than a lease
	type reach = []faulty.Situation
	for name, c := range map[string]struct {
		story
		reach
	}{
		"a yes": {
			story{asks: "p", steps: "yes gone call view", want: "link paid"},
			reach{failureAfterLookup, leftWhileRunning, faulty.DeadWinner, deathIsLogged, faulty.LostSwap, faulty.LostClaim, told("earlier"), told("unknown")},
		},
		"a yes that is waited for": {
			story{asks: "p", keep: true, steps: "call | start yes 1s", want: "link paid"},
			reach{failureAfterLookup, faulty.DeadWinner, faulty.LostClaim},
		},
		"a no": {
			story{asks: "p", steps: "call | no idle gone call call", want: "link declined paid"},
			reach{failureAfterLookup, leftWhileRunning, faulty.DeadWinner, faulty.LostClaim},
		},
		"a no after an unseen exit": {
			story{asks: "p", keep: true, http: true, steps: "call start vanish | no idle 30s call 40s call", want: "link declined paid"},
			reach{failureAfterLookup, faulty.DeadWinner},
		},
		"two pages": {
			story{asks: "pp", steps: "yes | yes call view", want: "link link paid"},
			reach{failureAfterLookup, faulty.DeadWinner, faulty.LostClaim},
		},
		"a no to a preview": {
			story{asks: "q", steps: "call no idle | gone call call", want: "link declined paid"},
			reach{failureAfterLookup, faulty.DeadWinner, faulty.LostClaim},
		},
		"a page, then a preview": {
			story{asks: "pq", steps: "yes | yes call view", want: "link link paid"},
			reach{failureAfterLookup, faulty.DeadWinner, faulty.LostClaim},
		},
		"a preview, then a no": {
			story{asks: "qp", keep: true, steps: "yes no idle call view", want: "link link declined"},
			reach{failureAfterLookup, faulty.DeadWinner},
		},
		"a yes, then a no": {
			story{asks: "pp", keep: true, steps: "yes no idle | call view", want: "link link declined"},
			reach{failureAfterLookup, faulty.DeadWinner},
		},
		"a slow call is left": {
			story{asks: "p", work: slow, steps: "yes | start leave 16s view call", want: "link earlier"},
			reach{leftWhileRunning, deathIsLogged, told("unknown")},
		},
		"a slow token": {
			story{asks: "t", keep: true, work: slow, steps: "call | yes retry", want: "asks paid paid"},
			reach{deathIsLogged, faulty.LostClaim, told("unknown")},
		},
		"a token": {
			story{asks: "t", steps: "yes retry", want: "asks paid rejected"},
			reach{faulty.DeadWinner, faulty.LostClaim},
		},
		"a token, then a page": {
			story{asks: "tp", keep: true, steps: "yes yes call | retry", want: "asks link paid paid"},
			reach{faulty.LostClaim},
		},
		"a second and a third yes": {
			story{asks: "t", keep: true, steps: "failing yes yes yes", want: "asks failed asks paid asks paid"},
			reach{keyInherited, faulty.DeadWinner},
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
	words := strings.Fields("yes yes yes yes no call call call start start start gone leave vanish retry view view idle failing 1s 16s 70s 11m")
	faulty.Random(t, 30, func(r *rand.Rand) func(*faulty.Run) {
		s := story{
			asks: []string{"p", "p", "pp", "t", "tp", "pt", "q", "pq", "qp"}[r.IntN(9)], keep: r.IntN(2) == 0, http: r.IntN(2) == 0,
			work: []time.Duration{0, 0, 2 * time.Second, 18 * time.Second}[r.IntN(4)], steps: "call",
		}
		for range 10 {
			s.steps += " " + words[r.IntN(len(words))]
		}
		return s.play
	})
}

func (s story) play(run *faulty.Run) {
	w := newWorld(run, s)
	w.Notef("%+v", s)
	for word := range strings.FieldsSeq(s.steps) {
		w.step(word)
	}
	w.Wait()
	if got := strings.Join(w.heard, " "); run.Fault.Kind == "" && s.want != "" && got != s.want {
		w.Failf("the model heard %q, want %q", got, s.want)
	}
	// The model does as it is told, and calls again until nothing is left to collect.
	for try := 0; slices.ContainsFunc(w.flows, (*flow).owes); try++ {
		if try == 4 {
			w.Failf("no call is ever told what became of an answer")
			break
		}
		if try == 2 {
			w.step("20s") // which a winner has to write its start
		}
		w.step("call")
		w.Wait()
	}
	if run.Fault.Kind != "" {
		w.step("16s")
		w.step("view")
		w.Wait()
	}
	w.checkNoAnswerIsLost()
}
