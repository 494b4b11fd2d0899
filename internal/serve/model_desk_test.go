package serve_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/roundseal/roundseal/internal/testkit/faulty"
)

// A deskStory is one user's different calls, which they approve in batches, withdraw
// and grant. Whatever fails in it, all that is said is held against what really happened.
type deskStory struct {
	// A letter for each question. One is on a page: g offers a grant, c is a Confirm, and
	// Allow decides a. A t goes through the client's token.
	asks  string
	keep  bool   // Policy.KeepResult
	steps string // see desk.step
	rival string // the steps that overtake a write, on the other replica
	want  string // the replies that arrive if nothing fails, or only a list; see deskKinds
}

const (
	withdrawalBeatsCall faulty.Situation = "a withdrawal takes a yes from a call that has found it"
	withdrawalLate      faulty.Situation = "a withdrawal is told that a call was first"
	withdrawalExpired   faulty.Situation = "a withdrawal is told that the request has expired"
	withdrawalUnsure    faulty.Situation = "a withdrawal cannot tell whether it has won"
	withdrawnYes        faulty.Situation = "a yes is withdrawn"
	withdrawnOpen       faulty.Situation = "an open request is withdrawn"

	grantUsed        faulty.Situation = "a call runs under a grant"
	grantInRounds    faulty.Situation = "a call passes under a grant in two rounds"
	grantUnaudited   faulty.Situation = "Audit fails for a yes that would give a grant"
	grantUnread      faulty.Situation = "the store cannot say whether there is a grant, and the call asks"
	useUnaudited     faulty.Situation = "Audit fails for a use"
	revoked          faulty.Situation = "a grant is revoked"
	revokedMidCall   faulty.Situation = "a call that has used a grant asks in a later round"
	revocationUnsure faulty.Situation = "a revocation cannot tell whether it was stored"

	batchSplit   faulty.Situation = "one answer of a batch counts, and another does not"
	batchLate    faulty.Situation = "a batch is told that another click was first"
	batchExpired faulty.Situation = "a batch is told that a request has expired"
	batchUnsure  faulty.Situation = "a batch cannot tell whether an answer was stored"
	listFailed   faulty.Situation = "a list cannot be written"
	listedAgain  faulty.Situation = "a call lists a request that an earlier one could not"
)

func TestDeskStoriesUnderEachFault(t *testing.T) {
	type reach = []faulty.Situation
	for name, c := range map[string]struct {
		deskStory
		reach
	}{
		"a yes overtakes a withdrawal": {
			deskStory{asks: "g", steps: "call:a | withdraw:a call:a", rival: "grant:a call:a call:b", want: "link withdrawn"},
			reach{withdrawnOpen, withdrawalLate, withdrawalUnsure, faulty.LostSwap},
		},
		"a call overtakes the withdrawal of a yes": {
			deskStory{asks: "g", keep: true, steps: "call:a grant:a | withdraw:a call:a call:b", rival: "call:a", want: "link withdrawn link"},
			reach{withdrawnYes, withdrawalLate, withdrawalUnsure, faulty.LostClaim, faulty.DeadWinner},
		},
		"a withdrawal overtakes a call": {
			deskStory{asks: "c", steps: "call:a yes:a | call:a withdraw:a", rival: "withdraw:a", want: "link done"},
			reach{withdrawalBeatsCall, withdrawalLate, faulty.LostClaim},
		},
		"a Confirm is withdrawn while its call waits": {
			deskStory{asks: "c", steps: "call:a start:a | withdraw:a 1s", rival: "withdraw:a", want: "link withdrawn"},
			reach{withdrawnOpen, faulty.LostSwap},
		},
		"a yes is withdrawn at the expiry": {
			deskStory{asks: "c", steps: "call:a yes:a until:200ms | withdraw:a 1s withdraw:a", rival: "call:a", want: "link"},
			reach{withdrawnYes, withdrawalExpired, withdrawalLate},
		},
		"an open request is withdrawn at the expiry": {
			deskStory{asks: "g", steps: "call:a until:200ms | withdraw:a 1s withdraw:a", rival: "yes:a 300ms view:a", want: "link"},
			reach{withdrawnOpen, withdrawalExpired},
		},

		"a grant is given and used": {
			deskStory{asks: "g", keep: true, steps: "call:a grant:a | call:a call:b call:b", want: "link done done done"},
			reach{grantUsed, grantUnaudited, grantUnread, useUnaudited, faulty.DeadWinner},
		},
		"a grant counts from the click": {
			deskStory{asks: "g", steps: "call:a grant:a 4m call:a | call:b 61s call:b", want: "link done done link"},
			reach{grantUsed, grantUnread},
		},
		"a call overtakes a revocation": {
			deskStory{asks: "g", steps: "call:a call:b grant:a grant:b call:a | revoke call:c call:b call:d", rival: "call:b", want: "link link done link done link"},
			reach{revoked, revocationUnsure, grantUsed, faulty.LostSwap},
		},
		"a revocation overtakes a second grant": {
			deskStory{asks: "g", steps: "call:a call:b grant:a grant:b call:a | call:b call:c", rival: "revoke", want: "link link done done done"},
			reach{revoked, faulty.LostSwap},
		},
		"a granted call has two rounds": {
			deskStory{asks: "gt", steps: "call:a grant:a call:a | call:b call:c go:b revoke go:c", rival: "revoke", want: "link asks asks asks done link"},
			reach{grantInRounds, revokedMidCall},
		},
		"a grant does not cover a request": {
			deskStory{asks: "tg", steps: "call:a call:a go:a call:b go:b grant:b call:b | go:a call:a", want: "asks asks link asks link done other link"},
			reach{told("other")},
		},
		"a grant does not cover a no": {
			deskStory{asks: "g", steps: "call:a call:b grant:a call:a | no:b call:b call:b", want: "link link done declined link"},
			reach{told("declined"), grantUnread},
		},
		"a grant does not cover a withdrawal": {
			deskStory{asks: "g", steps: "call:a call:b grant:a call:a | withdraw:b call:b call:b", want: "link link done withdrawn link"},
			reach{told("withdrawn"), grantUnread},
		},
		"a grant does not cover a no that expires uncollected": {
			deskStory{asks: "g", steps: "call:b 9m call:a grant:a call:a | no:b 2m call:b", want: "link link done link"},
			reach{grantUnread},
		},

		"a no overtakes a batch": {
			deskStory{asks: "g", steps: "call:a call:b call:c | tick-yes:aba . call:a call:b call:c call:d", rival: "no:b", want: "link link link done done link link"},
			reach{batchSplit, batchLate, batchUnsure, listFailed, faulty.LostSwap},
		},
		"a withdrawal overtakes a batch": {
			deskStory{asks: "c", steps: "call:a call:b | tick-no:ab . call:a", rival: "withdraw:a", want: "link link declined"},
			reach{batchSplit, batchLate, withdrawnOpen, listFailed},
		},
		"a batch at the expiry": {
			deskStory{asks: "g", steps: "call:a 30s call:b until:30200ms | tick-yes:ab . call:b", rival: "tick-no:ab", want: "link link done"},
			reach{batchSplit, batchLate},
		},
		"a batch after the expiry": {
			deskStory{asks: "g", steps: "call:a 1m call:b until:30s | tick-yes:ab . call:b", want: "link link done"},
			reach{batchSplit, batchExpired},
		},
		"a list cannot be written": {
			deskStory{asks: "a", steps: "call:a . call:a tick-yes:a call:a", want: "link link done"},
			reach{listFailed, listedAgain},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			faulty.Each(t, c.play, c.reach...)
		})
	}
}

func TestRandomDeskStories(t *testing.T) {
	t.Parallel()
	words := strings.Fields("call: call: call: call: call: start: go: go: yes: no: grant: grant: withdraw: withdraw: revoke " +
		"tick-yes:c tick-no:b view: 1s 16s 3m until:5ms until:200ms")
	faulty.Random(t, 40, func(r *rand.Rand) func(*faulty.Run) {
		word := func(words []string) string {
			word := words[r.IntN(len(words))]
			if strings.HasSuffix(word, ":") || strings.HasPrefix(word, "tick") {
				word += string("aabbc"[r.IntN(5)])
			}
			return " " + word
		}
		s := deskStory{asks: []string{"g", "g", "g", "gt", "tg", "c"}[r.IntN(6)], keep: r.IntN(2) == 0, steps: "call:a go:a call:b go:b", rival: word(words[:17])}
		if r.IntN(2) == 0 {
			s.steps += " grant:a call:a"
		}
		s.steps += " |"
		for range 14 {
			s.steps += word(words)
		}
		return s.play
	})
}

func (s deskStory) play(run *faulty.Run) {
	d := newDesk(run, s)
	d.Notef("%+v", s)
	for word := range strings.FieldsSeq(s.steps) {
		d.step(d.Pick(), word)
	}
	d.Wait()
	if d.onlyAListFailed() {
		d.Reach(listFailed)
	}
	if got := strings.Join(d.heard, " "); d.spared() && s.want != "" && got != s.want {
		d.Failf("the model heard %q, want %q", got, s.want)
	}
	// Once every lease has lapsed, the model collects what is left, and the person looks again.
	d.SpareTheRest()
	d.step(d.Pick(), "21s")
	for _, e := range d.errands {
		if d.isOwed(e) {
			d.step(d.Pick(), "call:"+e.branch)
		}
	}
	for _, e := range d.errands {
		if e.link != "" {
			d.view(d.Pick(), e)
		}
	}
	d.checkEndings()
}
